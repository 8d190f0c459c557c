//! The numbers that a model learns: a skill of each entity, the regressors' weights, the pool.

use super::layout::Layout;
use super::rule::{Rule, Step};
use crate::error::Result;
use crate::math::{Real, inlined};
use crate::memory;
use crate::model::Belief;
use crate::model::outcome::Evidence;
use crate::undo::{Logged, Version};

/// `values` are always up to date, an open period's steps included. So nothing happens when a
/// period closes, and a batch can end anywhere.
#[derive(Clone)]
pub struct Cells<R> {
    /// Each slot's numbers, then two spare slots. An absent slot reads the first of those, which
    /// stays 0, and writes to the second. So no row needs a branch.
    pub values: Logged<R>,
    /// For each slot that has played in the open period, the first few of [`PeriodSums`].
    pub period: Logged<R>,
    /// How many numbers a slot has in each of the two.
    pub widths: [usize; 2],
}

/// The belief from the start of a period, and the sums of the steps since.
pub enum PeriodSums {
    Mean,
    Gradient,
    Damping,
    Variance,
    Curvature,
}

const SPARE: usize = 2;

impl<R: Real> Cells<R> {
    pub fn new<const N: usize>(rule: impl Rule<N>, means: &[R]) -> Result<Self> {
        let mut values = memory::filled((means.len() + SPARE) * N, R::zero())?;
        values.iter_mut().step_by(N).zip(means).for_each(|(value, &mean)| *value = mean);
        let widths = [N, rule.period_width()];
        Ok(Self { values: Logged::new(values), period: Logged::default(), widths })
    }

    /// Takes over the values of some slots.
    pub fn replace(&mut self, mut values: Vec<R>, period: Vec<R>) -> Result<()> {
        let len = (values.len() + SPARE * self.widths[0]).max(self.values.len());
        memory::grow(&mut values, len, R::zero())?;
        (self.values, self.period) = (Logged::new(values), Logged::new(period));
        Ok(())
    }

    /// Without the spare slots.
    #[inline(always)]
    pub fn in_use(&self) -> &[R] {
        &self.values[..self.values.len() - SPARE * self.widths[0]]
    }

    pub fn mean(&self, slot: u32) -> Option<R> {
        self.in_use().get(slot as usize * self.widths[0]).copied()
    }

    #[inline(always)]
    pub fn grow(&mut self, slots: usize, periods: bool) -> Result<()> {
        if slots * self.widths[0] > self.in_use().len() || periods {
            self.make_room(slots, periods)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn make_room(&mut self, slots: usize, periods: bool) -> Result<()> {
        let (used, zero) = (self.in_use().len(), R::zero());
        self.values[used..].fill(zero);
        self.values.grow((slots + SPARE) * self.widths[0], zero)?;
        self.period.grow(if periods { slots * self.widths[1] } else { 0 }, zero)
    }

    /// Logs a slot that an update is about to change.
    #[inline(always)]
    pub fn remember(&mut self, slot: u32, periods: bool, version: Version) -> Result<()> {
        let (slot, [width, period_width]) = (slot as usize, self.widths);
        if slot * width < self.in_use().len() {
            self.values.remember(slot * width..(slot + 1) * width, version)?;
            if periods {
                self.period.remember(slot * period_width..(slot + 1) * period_width, version)?;
            }
        }
        Ok(())
    }

    /// Asks for the slots of a participant a few steps after the one `at`.
    #[inline(always)]
    pub fn prefetch<L: Layout, const N: usize>(&self, slots: &[u32], at: usize) {
        const AHEAD: usize = 6;
        if size_of_val(&*self.values) > memory::CACHE / 4
            && let Some(slots) = slots.get((at + AHEAD) * L::ROWS..(at + AHEAD + 1) * L::ROWS)
        {
            for &slot in slots {
                memory::prefetch_whole(self.values.as_chunks::<N>().0, slot as usize);
            }
        }
    }

    /// The slots as they were last written.
    #[inline(always)]
    pub fn read<L: Layout<Cell = R>, U: Rule<N>, const N: usize>(
        &self,
        _: U,
        slots: &[u32],
    ) -> Belief<L::Real> {
        let Some((_, cells @ [.., _])) = self.values.as_chunks::<N>().0.split_last() else {
            unreachable!("there are two spare slots")
        };
        let mut numbers = [L::Real::zero(); N];
        for (index, number) in numbers.iter_mut().enumerate() {
            *number = L::from_cells(
                #[inline(always)]
                |row| cells[(slots[row] as usize).min(cells.len() - 1)][index],
            );
        }
        U::unpack(numbers)
    }

    /// A slot as the open period found it.
    #[inline(always)]
    pub fn read_period<L: Layout<Cell = R>, const N: usize>(
        &self,
        rule: impl Rule<N>,
        slot: u32,
    ) -> Belief<L::Real> {
        let sums = &self.period[slot as usize * rule.period_width()..][..rule.period_width()];
        let variance = sums.get(PeriodSums::Variance as usize).copied().unwrap_or(R::zero());
        Belief {
            mean: L::from_cells(|_| sums[PeriodSums::Mean as usize]),
            variance: L::from_cells(|_| variance),
        }
    }

    /// Adds a step to a slot's period, which it `continues` or opens. Returns their sum.
    #[inline(always)]
    pub fn add_to_period<L: Layout<Cell = R>, const N: usize>(
        &mut self,
        rule: impl Rule<N>,
        (slot, continues): (u32, bool),
        start: Belief<L::Real>,
        step: Step<L::Real>,
    ) -> Step<L::Real> {
        let (first, width) = (slot as usize * rule.period_width(), rule.period_width());
        let Some(sums) = self.period.get_mut(first..first + width) else { return step };
        let mut put = inlined(
            #[inline(always)]
            |which: PeriodSums, mut value: L::Real, adds: bool| {
                if let Some(sum) = sums.get_mut(which as usize) {
                    if adds {
                        value += L::from_cells(|_| *sum);
                    }
                    *sum = L::cell(&value, 0);
                }
                value
            },
        );
        put(PeriodSums::Mean, start.mean, false);
        put(PeriodSums::Variance, start.variance, false);
        let evidence = Evidence {
            gradient: put(PeriodSums::Gradient, step.evidence.gradient, continues),
            curvature: put(PeriodSums::Curvature, step.evidence.curvature, continues),
        };
        Step::new(evidence, put(PeriodSums::Damping, step.damping, continues))
    }

    /// Rows that are `unrated` write nothing.
    #[inline(always)]
    pub fn write<L: Layout<Cell = R>, U: Rule<N>, const N: usize>(
        &mut self,
        _: U,
        (slots, unrated): (&[u32], &[u32]),
        belief: Belief<L::Real>,
    ) {
        let (cells, numbers) = (self.values.as_chunks_mut::<N>().0, U::pack(belief));
        let Some(last) = cells.len().checked_sub(1) else { return };
        for row in 0..L::ROWS {
            let cell = &mut cells[((slots[row] | unrated[row]) as usize).min(last)];
            for (cell, number) in cell.iter_mut().zip(&numbers) {
                *cell = L::cell(number, row);
            }
        }
    }
}
