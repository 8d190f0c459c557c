//! The blocks of a model or an ensemble whose ratings are kept: they fill tables, undo and save.

use std::marker::PhantomData;
use std::sync::Arc;

use super::block::Block;
use super::chunk::{Chunk, Columns};
use super::layout::RowsInLanes;
use super::output::{ByPosition, Means, Output};
use super::plain_lanes;
use crate::error::{Error, Result};
use crate::matches::Batch;
use crate::math::{Cpu, Job, Mask, Real};
use crate::memory;
use crate::model::{Model, Sets};
use crate::prepare::{Saved, Shape, Tile};
use crate::undo::{Undo, Version};

/// A [`Block`] of whichever number type this CPU runs best.
pub trait Recorder: Send + Sync {
    /// Rates a tile and fills its part of a table. With a version, what it overwrites is logged.
    fn record(
        &mut self,
        rows: (&Batch, &Tile),
        version: Option<Version>,
        output: Output,
        table: &mut [f64],
    ) -> Result<()>;
    /// How many parameter sets it holds.
    fn sets(&self) -> usize;
    /// Whether it can take a tile with [`Shape::Lanes`].
    fn takes_rows_in_lanes(&self) -> bool;
    fn boxed_clone(&self) -> Box<dyn Recorder>;
    fn each_log(&mut self, visit: &mut dyn FnMut(&mut dyn Undo));
    /// Each set is saved by itself, as member `first` and on, so any CPU can load it.
    fn save(&mut self, first: usize, saved: &mut Saved) -> Result<()>;
    fn load(&mut self, first: usize, saved: &mut Saved) -> Result<()>;
}

impl Clone for Box<dyn Recorder> {
    fn clone(&self) -> Self {
        self.boxed_clone()
    }
}

/// Makes the recorders for some sets of one model. Each has a weight in the mean forecast, and one
/// in the mean rating.
pub struct NewRecorders<'a>(pub &'a Arc<Model>, pub Sets<'a>, pub &'a [[f64; 2]]);

impl Job for NewRecorders<'_> {
    type Output = Result<Vec<Box<dyn Recorder>>>;

    fn run<C: Cpu>(self) -> Self::Output {
        if self.1.count() == 1 { self.of::<C, C::One>() } else { self.of::<C, C::Doubles>() }
    }
}

impl NewRecorders<'_> {
    fn of<C: Cpu, R: Real>(self) -> Result<Vec<Box<dyn Recorder>>> {
        let Self(model, sets, shares) = self;
        let recorder = |(index, shares): (usize, &[[f64; 2]])| -> Result<Box<dyn Recorder>> {
            let lanes =
                |of: usize| R::from_fn(|lane| shares.get(lane).map_or(0.0, |both| both[of]));
            Ok(Box::new(Members::<C, R> {
                block: Block::new(model, sets.block(index, R::LANES))?,
                sets: shares.len(),
                shares: lanes(0),
                rating_shares: lanes(1),
                cpu: PhantomData,
            }))
        };
        shares.chunks(R::LANES).enumerate().map(recorder).collect()
    }
}

struct Members<C, R> {
    block: Block<R>,
    sets: usize,
    shares: R,
    rating_shares: R,
    cpu: PhantomData<C>,
}

impl<C: Cpu, R: Real> Members<C, R> {
    /// This and the next return the position of a row that diverged.
    #[inline(always)]
    fn record_rows(
        &mut self,
        tile: &Tile,
        output: Output,
        table: &mut [f64],
    ) -> Result<Option<usize>> {
        /// Where plain rows in lanes do not pay, this many go one by one before the next try.
        const ALONE: usize = 512;
        let (rows, mut row) = (tile.rows.len(), 0);
        let shares = match output {
            Output::Ratings | Output::Skills(_) => self.rating_shares,
            Output::Forecasts(_) | Output::Weights(_) => self.shares,
        };
        // A look-up puts an entity against nobody, so its own values, such as a year of birth, can
        // make a large gap that is no sign of divergence.
        let strict = tile.own_values.iter().all(Vec::is_empty) || tile.unrated.contains(&0);
        let mut sink = Means { output, shares, strict, table };
        while row < rows {
            if const { R::LANES == 1 && R::FUSED }
                && (tile.shape, output) == (Shape::Plain, Output::Forecasts(1))
                && rows - row > ALONE
            {
                let forecasts = (&mut *sink.table, self.shares.lane(0));
                row = plain_lanes::rate::<C::Doubles, R>(
                    tile,
                    row,
                    &mut self.block.learnt,
                    forecasts,
                );
            }
            let alone = row..rows.min(row + ALONE);
            row = alone.end;
            if let Some(step) = self.block.rate(tile, alone, &mut sink)?.step {
                return Ok(Some(step));
            }
        }
        Ok(None)
    }

    #[inline(never)]
    fn record_lanes(
        &mut self,
        tile: &Tile,
        width: usize,
        table: &mut [f64],
    ) -> Result<Option<usize>> {
        let Block { model, learnt, .. } = &mut self.block;
        let (zero, mut columns) = (C::Eight::zero(), Columns::default());
        columns.mean_ratings = memory::filled(tile.debuts.len(), zero)?;
        let mut sink = ByPosition { width, values: memory::filled(tile.steps * width, zero)? };
        let p = &learnt.p.widened();
        let chunk = Chunk::<RowsInLanes<C::Eight, R>> { model, p, tile, steps: 0..tile.steps };
        let sound = chunk.run(learnt, &mut columns, &mut sink)?;
        sink.copy_to(table, &tile.positions, self.shares.lane(0));
        let lane = || (0..C::Eight::LANES).find(|&lane| !sound.lanes.lane(lane)).unwrap_or(0);
        Ok(sound.step.map(|step| step * C::Eight::LANES + lane()))
    }

    /// Blames the largest of the parts in the row at a position.
    #[cold]
    fn diverged(&self, (batch, tile): (&Batch, &Tile), position: usize) -> Error {
        let Block { model, learnt, .. } = &self.block;
        let mut parts = Vec::new();
        if tile.shape != Shape::Plain {
            for (skill, state) in model.skills.iter().zip(&learnt.skills) {
                let slots = &tile.rosters[skill.roster].own.slots;
                let means =
                    tile.places(position).filter_map(|place| state.cells.mean(slots[place]));
                parts.extend(means.map(|mean| (mean, &skill.parameter)));
            }
            for (regressor, &weight) in model.regressors.iter().zip(learnt.weights.in_use()) {
                let x = tile.inputs[regressor.input][position];
                parts.push((weight * x.abs().max(1.0), &regressor.parameter));
            }
            for term in model.terms.iter().chain(&model.forecast_terms).chain(&model.slopes) {
                parts.push((
                    learnt.p[term.weight] * tile.inputs[term.input][position],
                    &term.parameter,
                ));
            }
        }
        let size = |value: R| (0..self.sets).map(|lane| value.lane(lane).abs()).sum::<f64>();
        let largest = parts.into_iter().max_by(|a, b| size(a.0).total_cmp(&size(b.0)));
        let lower = largest.map_or(&model.skills[0].parameter, |part| part.1).clone();
        let row =
            if tile.shape == Shape::Lanes { tile.row_at[position] as usize } else { position };
        Error::Diverged { row: batch.input_row(tile.rows.start + row), lower }
    }
}

/// The saved name of each number that a slot keeps.
const KEPT: [&str; 2] = ["mean", "variance"];

impl<C: Cpu, R: Real> Recorder for Members<C, R> {
    fn record(
        &mut self,
        (batch, tile): (&Batch, &Tile),
        version: Option<Version>,
        output: Output,
        table: &mut [f64],
    ) -> Result<()> {
        self.block.make_room(tile, version)?;
        let diverged = match (tile.shape, output) {
            (Shape::Lanes, Output::Forecasts(width)) if const { R::LANES == 1 && R::FUSED } => {
                self.record_lanes(tile, width, table)?
            }
            _ => self.record_rows(tile, output, table)?,
        };
        diverged.map_or(Ok(()), |position| Err(self.diverged((batch, tile), position)))
    }

    fn sets(&self) -> usize {
        self.sets
    }

    fn takes_rows_in_lanes(&self) -> bool {
        R::LANES == 1 && R::FUSED && self.block.model.regressors.is_empty()
    }

    fn boxed_clone(&self) -> Box<dyn Recorder> {
        Box::new(Self { block: self.block.clone(), ..*self })
    }

    fn each_log(&mut self, visit: &mut dyn FnMut(&mut dyn Undo)) {
        for cells in self.block.cells() {
            visit(&mut cells.values);
            visit(&mut cells.period);
        }
    }

    fn save(&mut self, first: usize, saved: &mut Saved) -> Result<()> {
        let sets = self.sets;
        for (name, cells) in self.block.named_cells() {
            let width = cells.widths[0];
            let kept = KEPT.into_iter().enumerate().map(|(index, kept)| {
                (
                    kept,
                    if index < width { cells.in_use().get(index..).unwrap_or(&[]) } else { &[] },
                    width,
                )
            });
            for (table, values, stride) in kept.chain([("open", &*cells.period, 1)]) {
                for lane in 0..sets {
                    let mut numbers =
                        memory::collect(values.iter().step_by(stride).map(|x| x.lane(lane)))?;
                    // Trailing zeros are slots that were never used, and would make equal states differ.
                    numbers
                        .truncate(numbers.iter().rposition(|&x| x != 0.0).map_or(0, |at| at + 1));
                    saved.put(format!("member{}.{name}.{table}", first + lane), numbers);
                }
            }
        }
        Ok(())
    }

    fn load(&mut self, first: usize, saved: &mut Saved) -> Result<()> {
        let sets = self.sets;
        for (name, cells) in self.block.named_cells() {
            let mut take = |table: &str| -> Result<Vec<Vec<f64>>> {
                (first..first + sets)
                    .map(|member| saved.take(&format!("member{member}.{name}.{table}")))
                    .collect()
            };
            let (kept, open) = ([take(KEPT[0])?, take(KEPT[1])?], take("open")?);
            let at = |lanes: &[Vec<f64>], index: usize| {
                R::from_fn(|lane| lanes[lane.min(sets - 1)].get(index).copied().unwrap_or(0.0))
            };
            let longest = |lanes: &[Vec<f64>]| lanes.iter().map(Vec::len).max().unwrap_or(0);
            let (slots, width) = (longest(&kept[0]).max(longest(&kept[1])), cells.widths[0]);
            let values = (0..slots * width).map(|index| at(&kept[index % width], index / width));
            let period = (0..longest(&open)).map(|index| at(&open, index));
            cells.replace(memory::collect(values)?, memory::collect(period)?)?;
        }
        Ok(())
    }
}
