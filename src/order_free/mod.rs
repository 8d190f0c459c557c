//! Bradley-Terry by maximum likelihood: the regression that Elo steps through, solved all at once.
//!
//! Rows are [`tally`]'d into cells, and everything after that takes time and memory in proportion
//! to the cells. One lane is a [`fit`], and many lanes are the resamples of a [`bootstrap`].
//! Ratings and weights are on the natural scale, in one vector with the ratings first.

mod bootstrap;
mod direction;
mod newton;
mod regions;
mod tally;

pub use bootstrap::{Units, bootstrap};
pub use newton::fit;
pub use tally::{Tally, repeats, tally};

use crate::math::Real;

/// Who met whom. A cell is a pair of entities with one value of each regressor.
#[derive(Clone, Copy)]
pub struct Design<'a> {
    pub entities: usize,
    pub pairs: &'a [[u32; 2]],
    /// The regressors' values, cell after cell.
    pub values: &'a [f64],
    /// For each regressor, the λ₁ and λ₂ of its penalty λ₁|w| + λ₂w².
    pub penalties: &'a [[f64; 2]],
}

impl Design<'_> {
    pub fn unknowns(&self) -> usize {
        self.entities + self.penalties.len()
    }

    #[inline(always)]
    fn values_of(&self, cell: usize) -> &[f64] {
        &self.values[cell * self.penalties.len()..][..self.penalties.len()]
    }

    #[inline(always)]
    fn gap<R: Real>(&self, cell: usize, unknowns: &[R]) -> R {
        let [a, b] = self.pairs[cell];
        let mut gap = unknowns[a as usize] - unknowns[b as usize];
        for (&value, &weight) in self.values_of(cell).iter().zip(&unknowns[self.entities..]) {
            gap += weight * value;
        }
        gap
    }

    /// The transpose of [`Self::gap`]: hands `amount` to every unknown in the cell's gap.
    #[inline(always)]
    fn spread<R: Real>(&self, cell: usize, amount: R, sums: &mut [R]) {
        let [a, b] = self.pairs[cell];
        sums[a as usize] += amount;
        sums[b as usize] += -amount;
        for (&value, sum) in self.values_of(cell).iter().zip(&mut sums[self.entities..]) {
            *sum += amount * value;
        }
    }
}
