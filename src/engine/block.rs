//! One model's state for as many parameter sets as a [`Real`] has lanes.

use std::ops::Range;
use std::sync::Arc;

use super::case::General;
use super::cells::Cells;
use super::chunk::{Chunk, Columns, Soundness};
use super::k_table::{self, KTable};
use super::layout::OneRow;
use super::rule::{FixedK, Rule, with_rule};
use super::sink::Sink;
use super::{plain, pool};
use crate::error::Result;
use crate::math::Real;
use crate::memory;
use crate::model::{Model, Params, Sets};
use crate::prepare::{Shape, Tile};
use crate::undo::Version;

#[derive(Clone)]
pub struct Block<R> {
    pub model: Arc<Model>,
    pub learnt: Learnt<R>,
    columns: Columns<R>,
}

/// The parameters, and what has been learnt under them.
#[derive(Clone)]
pub struct Learnt<R> {
    pub p: Arc<Params<R>>,
    pub skills: Vec<SkillState<R>>,
    /// A slot and a K for each regressor.
    pub weights: Cells<R>,
    pub regressor_k: Vec<KTable<R>>,
    /// One slot.
    pub pool: Cells<R>,
}

#[derive(Clone)]
pub struct SkillState<R> {
    pub cells: Cells<R>,
    pub k: Option<KTable<R>>,
}

impl<R: Real> Block<R> {
    pub fn new(model: &Arc<Model>, sets: Sets) -> Result<Self> {
        let p = Params::<R>::new(sets);
        let seed = |points: f64| match R::SINGLE {
            // The difference would round away the digits of a rating.
            true => R::from_fn(|lane| {
                (points - sets.get(lane, model.initial)) * sets.get(lane, model.per_point)
            }),
            false => (-p[model.initial] + points) * p[model.per_point],
        };
        let seeds =
            memory::collect(model.seeds.iter().map(|points| points.map_or(R::zero(), seed)))?;
        let skills = model.skills.iter().enumerate().map(|(index, skill)| {
            let means = if index == 0 { seeds.as_slice() } else { &[] };
            let cells = with_rule!(General, model, skill, |rule| Cells::new(rule, means))?;
            Ok(SkillState { cells, k: skill.schedule().map(KTable::new) })
        });
        let weights: Vec<_> =
            model.regressors.iter().map(|regressor| p[regressor.initial]).collect();
        let learnt = Learnt {
            skills: skills.collect::<Result<_>>()?,
            weights: Cells::new(FixedK::of::<General>(model), &weights)?,
            regressor_k: model.regressors.iter().map(|each| KTable::new(&each.k_factor)).collect(),
            pool: Cells::new(pool::RULE, &[R::zero()])?,
            p: Arc::new(p),
        };
        Ok(Self { model: model.clone(), learnt, columns: Columns::default() })
    }

    /// Makes room for everything in a tile. With a version, it logs what the tile will overwrite.
    #[inline(always)]
    pub fn make_room(&mut self, tile: &Tile, version: Option<Version>) -> Result<()> {
        let Learnt { p, skills, weights, regressor_k, pool } = &mut self.learnt;
        let periods = tile.shape == Shape::General && tile.has_periods();
        for (skill, SkillState { cells, k }) in self.model.skills.iter().zip(skills) {
            cells.grow(tile.slots[skill.roster], periods)?;
            if let Some(k) = k.as_mut().filter(|_| tile.shape != Shape::Lanes) {
                k.extend_to(tile.most_played, p);
            }
            let Some(version) = version else { continue };
            if tile.shape == Shape::Plain {
                let mut slots = tile.plain.iter().flat_map(|row| row.slots);
                slots.try_for_each(|slot| cells.remember(slot, false, version))?;
            } else {
                let mut slots = tile.rosters[skill.roster].own.slots.iter();
                slots.try_for_each(|&slot| cells.remember(slot, periods, version))?;
            }
        }
        if tile.shape == Shape::Plain {
            return Ok(());
        }
        regressor_k.iter_mut().for_each(|k| k.extend_to(tile.most_played, p));
        for (cells, slots) in
            [(weights, regressor_k.len()), (pool, usize::from(self.model.newcomers.is_some()))]
        {
            cells.grow(slots, periods)?;
            if let Some(version) = version {
                (0..slots as u32).try_for_each(|slot| cells.remember(slot, periods, version))?;
            }
        }
        Ok(())
    }

    /// Rates some rows of a tile that has one in each step.
    #[inline(always)]
    pub fn rate(
        &mut self,
        tile: &Tile,
        steps: Range<usize>,
        sink: &mut impl Sink<R>,
    ) -> Result<Soundness<R>> {
        if tile.shape == Shape::Plain {
            return Ok(plain::rate(tile, steps, &mut self.learnt, sink));
        }
        let p = &self.learnt.p.clone();
        let chunk = Chunk::<OneRow<R>> { model: &self.model, p, tile, steps };
        chunk.run(&mut self.learnt, &mut self.columns, sink)
    }

    /// Every table under its saved name.
    pub fn named_cells(&mut self) -> impl Iterator<Item = (String, &mut Cells<R>)> {
        let names = (0..self.learnt.skills.len()).map(|index| format!("skill{index}"));
        names.chain(["weights", "pool"].map(String::from)).zip(self.cells())
    }

    pub fn cells(&mut self) -> impl Iterator<Item = &mut Cells<R>> {
        let Learnt { skills, weights, pool, .. } = &mut self.learnt;
        skills.iter_mut().map(|state| &mut state.cells).chain([weights, pool])
    }
}

/// The most bytes that a block holds, given the slots in each roster and the bytes in a number.
pub fn footprint(model: &Model, slots: &[usize], periods: bool, bytes: usize) -> usize {
    fn per_slot<const N: usize>(rule: impl Rule<N>, periods: bool) -> usize {
        N + if periods { rule.period_width() } else { 0 }
    }
    let numbers = model.skills.iter().map(|skill| {
        slots[skill.roster] * with_rule!(General, model, skill, |rule| per_slot(rule, periods))
    });
    let of_skills = model.skills.iter().filter_map(|skill| skill.schedule());
    let schedules = of_skills.chain(model.regressors.iter().map(|regressor| &regressor.k_factor));
    let k_tables = schedules.filter(|schedule| schedule.settles_at() > 0).count();
    let columns = if model.is_plain() { 4096 } else { (1 + model.skills.len()) << 15 };
    numbers.sum::<usize>() * bytes + k_tables * k_table::MOST_BYTES + columns
}
