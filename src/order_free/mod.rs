//! Bradley-Terry by maximum likelihood: the regression that Elo steps through, solved all at once.
//!
//! Rows are summed into [`pairings`], and everything after that takes time and memory in proportion
//! to the pairings. One lane is a [`fit`], and many lanes are the resamples of a [`bootstrap`].
//! Ratings and weights are on the natural scale, in one vector with the ratings first.

mod bootstrap;
mod direction;
mod newton;
mod pairings;
mod regions;

pub use bootstrap::{Units, bootstrap};
pub use newton::fit;
pub use pairings::{Pairings, pairings, repeats};

use crate::math::Real;

/// Who met whom. A pairing is a pair of entities with one value of each regressor.
#[derive(Clone, Copy)]
pub struct Design<'a> {
    pub entities: usize,
    pub pairs: &'a [[u32; 2]],
    /// The regressors' values, pairing after pairing.
    pub values: &'a [f64],
    /// For each regressor, the λ₁ and λ₂ of its penalty λ₁|w| + λ₂w².
    pub penalties: &'a [[f64; 2]],
}

impl Design<'_> {
    pub fn unknowns(&self) -> usize {
        self.entities + self.penalties.len()
    }

    #[inline(always)]
    fn values_of(&self, pairing: usize) -> &[f64] {
        &self.values[pairing * self.penalties.len()..][..self.penalties.len()]
    }

    #[inline(always)]
    fn gap<R: Real>(&self, pairing: usize, unknowns: &[R]) -> R {
        let [a, b] = self.pairs[pairing];
        let mut gap = unknowns[a as usize] - unknowns[b as usize];
        for (&value, &weight) in self.values_of(pairing).iter().zip(&unknowns[self.entities..]) {
            gap += weight * value;
        }
        gap
    }

    /// The transpose of [`Self::gap`]: hands `amount` to every unknown in the pairing's gap.
    #[inline(always)]
    fn spread<R: Real>(&self, pairing: usize, amount: R, sums: &mut [R]) {
        let [a, b] = self.pairs[pairing];
        sums[a as usize] += amount;
        sums[b as usize] += -amount;
        for (&value, sum) in self.values_of(pairing).iter().zip(&mut sums[self.entities..]) {
            *sum += amount * value;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::Level;
    use crate::threads::Workers;

    fn solved(design: Design, wins: &[[f64; 2]]) -> Vec<f64> {
        let start = vec![0.0; design.unknowns()];
        fit(design, wins, &start, Level::best(), &Workers::unwatched(1)).unwrap()
    }

    #[test]
    fn each_rung_of_a_long_ladder_is_its_log_odds() {
        let pairs: Vec<_> = (0..2000).map(|rung| [rung, rung + 1]).collect();
        let wins: Vec<_> = (0..2000).map(|rung| [f64::from(1 + rung % 7), 3.0]).collect();
        let design = Design { entities: 2001, pairs: &pairs, values: &[], penalties: &[] };
        for (rung, [won, lost]) in solved(design, &wins).windows(2).zip(&wins) {
            assert!((rung[0] - rung[1] - (won / lost).ln()).abs() < 1e-8);
        }
    }

    #[test]
    fn a_step_to_the_same_loss_on_the_other_side_is_not_taken() {
        let design = Design { entities: 2, pairs: &[[0, 1]], values: &[], penalties: &[] };
        let found = fit(design, &[[1.0; 2]], &[4.0, 0.0], Level::best(), &Workers::unwatched(1));
        assert!(found.is_ok_and(|found| (found[0] - found[1]).abs() < 1e-9));
    }

    #[test]
    fn an_l1_penalty_takes_its_size_off_the_surplus_of_wins() {
        for (l1, odds) in [(0.0, 3.0_f64), (10.0, 50.0 / 30.0), (25.0, 1.0)] {
            let (pairs, penalties) = (&[[0, 1]; 2], &[[l1, 0.0]]);
            let design = Design { entities: 2, pairs, values: &[1.0, -1.0], penalties };
            assert!((solved(design, &[[30.0, 10.0], [10.0, 30.0]])[2] - odds.ln()).abs() < 1e-9);
        }
    }
}
