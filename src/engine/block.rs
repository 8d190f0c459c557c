//! One model's state for as many parameter sets as a [`Real`] has lanes.

use std::sync::Arc;

use super::cells::{Cells, Form};
use super::k_table::{self, KTable};
use super::play::Pass;
use super::rate::{Shared, SkillState, form_of};
use super::recorder::Want;
use crate::error::Result;
use crate::journal::{Table, Undo, Version};
use crate::ledger::{Pairs, Saved};
use crate::math::{Job, Level, Real, Width, with_real};
use crate::memory;
use crate::metrics::{Totals, Window};
use crate::model::outcome::Outcome;
use crate::model::{Model, Params, Sets};

/// A [`Block`] of whichever number type this CPU runs best.
pub trait AnyBlock: Send + Sync {
    /// Plays a tape and fills its part of a table. With a version, what it overwrites is logged.
    fn record(
        &mut self,
        pass: &Pass,
        version: Option<Version>,
        want: Want,
        table: &mut [f64],
    ) -> Result<()>;
    /// Plays a tape and adds to each set's totals. A diverged set's loss becomes NaN.
    fn score(&mut self, pass: Pass, window: Window, totals: &mut [Totals]) -> Result<()>;
    /// How many parameter sets it holds.
    fn sets(&self) -> usize;
    fn boxed_clone(&self) -> Box<dyn AnyBlock>;
    fn each_log(&mut self, visit: &mut dyn FnMut(&mut dyn Undo));
    /// Each set is saved by itself, as member `first` and on, so any CPU can load it.
    fn save(&mut self, first: usize, saved: &mut Saved) -> Result<()>;
    fn load(&mut self, first: usize, saved: &mut Saved) -> Result<()>;
}

impl Clone for Box<dyn AnyBlock> {
    fn clone(&self) -> Self {
        self.boxed_clone()
    }
}

/// The lanes in a block, and the bytes that one number takes in all of them.
pub fn shape(level: Level, width: Width) -> (usize, usize) {
    struct Shape;
    impl Job for Shape {
        type Output = (usize, usize);

        fn run<R: Real>(self) -> Self::Output {
            (R::LANES, size_of::<R>())
        }
    }
    with_real(level, width, Shape)
}

/// The most bytes that a block holds, given the slots in each roster and the bytes in a number.
pub fn footprint(model: &Model, slots: &[usize], periods: bool, bytes: usize) -> usize {
    let per_slot =
        |skill| form_of(model.outcome, Some(skill)).widths(periods).iter().sum::<usize>();
    let numbers: usize =
        model.skills.iter().map(|skill| slots[skill.roster] * per_slot(skill)).sum();
    let of_skills = model.skills.iter().filter_map(|skill| skill.schedule());
    let schedules = of_skills.chain(model.regressors.iter().map(|regressor| &regressor.k_factor));
    let k_tables = schedules.filter(|schedule| schedule.settles_at() > 0).count();
    numbers * bytes + k_tables * k_table::MOST_BYTES + 4096
}

/// The recipe for a block.
pub struct NewBlock<'a> {
    pub model: &'a Arc<Model>,
    pub sets: Sets<'a>,
    /// Each set's weight in recorded means.
    pub shares: &'a [f64],
}

impl Job for NewBlock<'_> {
    type Output = Result<Box<dyn AnyBlock>>;

    fn run<R: Real>(self) -> Self::Output {
        let Self { model, sets, shares } = self;
        let p = Params::<R>::new(sets);
        let offset = |points: f64, lane| {
            (points - sets.get(lane, model.initial)) * sets.get(lane, model.per_point)
        };
        let seed = |points: &Option<f64>| {
            R::from_fn(|lane| points.map_or(0.0, |points| offset(points, lane)))
        };
        let mut seeds = memory::collect(model.seeds.iter().map(seed))?;
        let skills = model.skills.iter().map(|skill| SkillState {
            // The overall skill comes first, and takes the seeds.
            cells: Cells::new(form_of(model.outcome, Some(skill)), std::mem::take(&mut seeds)),
            k: KTable::new(skill.schedule()),
        });
        let weights = model.regressors.iter().map(|regressor| p[regressor.initial]).collect();
        let shared = Shared {
            weights: Cells::new(form_of(model.outcome, None), weights),
            k: model.regressors.iter().map(|each| KTable::new(Some(&each.k_factor))).collect(),
            pool: Cells::new(Form::Damped, vec![R::zero()]),
        };
        Ok(Box::new(Block {
            model: model.clone(),
            sets: sets.count(),
            shares: R::from_fn(|lane| shares.get(lane).copied().unwrap_or(0.0)),
            skills: skills.collect(),
            shared,
            p,
        }))
    }
}

#[derive(Clone)]
pub struct Block<R> {
    pub model: Arc<Model>,
    pub sets: usize,
    pub shares: R,
    pub p: Params<R>,
    pub skills: Vec<SkillState<R>>,
    pub shared: Shared<R>,
}

impl<R: Real> Block<R> {
    /// Whether [`Pairs`] can play this pass.
    fn pairs(&self, pass: Pass) -> bool {
        matches!(self.model.outcome, Outcome::Logistic)
            && self.model.skills.iter().all(|skill| skill.transfer.is_empty())
            && !pass.batch.has_teams()
    }

    /// Every table under its saved name.
    fn named_tables(&mut self) -> impl Iterator<Item = (String, &mut Table<R>)> {
        let skills = self.skills.iter_mut().enumerate();
        let skills = skills.map(|(index, state)| (format!("skill{index}"), &mut state.cells));
        let shared = [("weights", &mut self.shared.weights), ("pool", &mut self.shared.pool)];
        skills.chain(shared.map(|(name, cells)| (name.to_owned(), cells))).flat_map(
            |(name, cells)| {
                let names = ["mean", "variance", "open"].map(|table| format!("{name}.{table}"));
                names.into_iter().zip(cells.tables())
            },
        )
    }
}

impl<R: Real> AnyBlock for Block<R> {
    fn record(
        &mut self,
        pass: &Pass,
        version: Option<Version>,
        want: Want,
        table: &mut [f64],
    ) -> Result<()> {
        let (pass, lineups) = (*pass, &pass.tape.lineups);
        // Here and in `score`, the constant keeps a loop that is never run from being compiled.
        if const { R::LANES > R::Wide::LANES } {
            unreachable!("the widest blocks are for sweeps");
        } else if pass.tape.plain {
            self.record_on::<_, false>(pass, pass.tape.duels.as_slice(), version, (want, table))
        } else if const { R::LANES == 1 } && matches!(want, Want::Forecasts(_)) && self.pairs(pass)
        {
            match pass.batch.periods {
                None => self.record_on::<_, false>(
                    pass,
                    Pairs::<false>(lineups),
                    version,
                    (want, table),
                ),
                Some(_) => {
                    self.record_on::<_, false>(pass, Pairs::<true>(lineups), version, (want, table))
                }
            }
        } else {
            self.record_on::<_, true>(pass, lineups, version, (want, table))
        }
    }

    fn score(&mut self, pass: Pass, window: Window, totals: &mut [Totals]) -> Result<()> {
        if const { R::LANES == 1 } {
            unreachable!("sweeps run in lanes");
        } else if pass.tape.plain {
            self.score_on(pass, pass.tape.duels.as_slice(), window, totals)
        } else if self.pairs(pass) && pass.batch.periods.is_none() {
            self.score_on(pass, Pairs::<false>(&pass.tape.lineups), window, totals)
        } else {
            self.score_on(pass, &pass.tape.lineups, window, totals)
        }
    }

    fn sets(&self) -> usize {
        self.sets
    }

    fn boxed_clone(&self) -> Box<dyn AnyBlock> {
        Box::new(self.clone())
    }

    fn each_log(&mut self, visit: &mut dyn FnMut(&mut dyn Undo)) {
        let skills = self.skills.iter_mut().map(|state| &mut state.cells);
        for cells in skills.chain([&mut self.shared.weights, &mut self.shared.pool]) {
            cells.tables().into_iter().for_each(|table| visit(table));
        }
    }

    fn save(&mut self, first: usize, saved: &mut Saved) -> Result<()> {
        let sets = self.sets;
        for (name, table) in self.named_tables() {
            for lane in 0..sets {
                // Trailing zeros are slots that were never used, and would make equal states differ.
                let used =
                    table.iter().rposition(|value| value.lane(lane) != 0.0).map_or(0, |at| at + 1);
                let numbers = memory::collect(table[..used].iter().map(|value| value.lane(lane)))?;
                saved.put(format!("member{}.{name}", first + lane), numbers);
            }
        }
        Ok(())
    }

    fn load(&mut self, first: usize, saved: &mut Saved) -> Result<()> {
        let sets = self.sets;
        for (name, table) in self.named_tables() {
            let lanes =
                (first..first + sets).map(|member| saved.take(&format!("member{member}.{name}")));
            let lanes = lanes.collect::<Result<Vec<_>>>()?;
            let len = lanes.iter().map(Vec::len).fold(table.len(), usize::max);
            let value = |at| R::from_fn(|lane| *lanes[lane.min(sets - 1)].get(at).unwrap_or(&0.0));
            *table = Table::new(memory::collect((0..len).map(value))?);
        }
        Ok(())
    }
}
