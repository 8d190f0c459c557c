//! The regressors' part in a row. Every row depends on their weights, so a model that has any never
//! has rows in lanes.

use super::Match;
use crate::engine::block::Learnt;
use crate::engine::case::Case;
use crate::engine::chunk::Chunk;
use crate::engine::layout::Layout;
use crate::engine::rule::{FixedK, Rule, Step, Sum};
use crate::model::{Belief, Size};

impl<L: Layout, C: Case> Match<'_, L, C> {
    #[inline(always)]
    pub(super) fn add_regressors(
        &self,
        learnt: &Learnt<L::Cell>,
        weights: &mut [[L::Real; 2]],
        sums: &mut [Sum<L::Real>; 2],
    ) {
        let Chunk { model, tile, .. } = *self.chunk;
        if const { L::ROWS > 1 } || model.regressors.is_empty() {
            return;
        }
        let (rule, at) = (FixedK::of::<C>(model), self.step - self.chunk.steps.start);
        let weights = &mut weights[at * model.regressors.len()..];
        for ((slot, regressor), weight) in (0..).zip(&model.regressors).zip(weights) {
            let (x, sum) =
                (tile.inputs[regressor.input][self.step], &mut sums[Self::sum_of(regressor.pace)]);
            let latest = learnt.weights.read::<L, _, 1>(rule, &[slot]).mean;
            weight[0] = match self.continues() {
                Some(true) => learnt.weights.read_period::<L, 1>(rule, slot).mean,
                _ => latest,
            };
            if !C::ONE_ON_ONE {
                weight[1] = latest;
            }
            sum.mean += weight[0] * x;
            if rule.damped {
                sum.gain += self.regressor_k(learnt, slot) * (x * x);
            }
        }
    }

    #[inline(always)]
    fn regressor_k(&self, learnt: &Learnt<L::Cell>, slot: u32) -> L::Real {
        let played = self.chunk.tile.played[self.step];
        L::from_cells(
            #[inline(always)]
            |_| learnt.regressor_k[slot as usize].get(played, &learnt.p),
        )
    }

    #[inline(always)]
    pub(super) fn update_regressors(
        &self,
        learnt: &mut Learnt<L::Cell>,
        weights: &mut [[L::Real; 2]],
        steps: &[Step<L::Real>; 2],
        size: &mut Size<L::Real>,
    ) {
        let Chunk { model, p, tile, .. } = *self.chunk;
        if const { L::ROWS > 1 } || model.regressors.is_empty() {
            return;
        }
        let (rule, at) = (FixedK::of::<C>(model), self.step - self.chunk.steps.start);
        let weights = &mut weights[at * model.regressors.len()..];
        for ((slot, regressor), weight) in (0..).zip(&model.regressors).zip(weights) {
            let (before, mut step) =
                (Belief::certain(weight[0]), steps[Self::sum_of(regressor.pace)]);
            let gradient = &mut step.evidence.gradient;
            *gradient = *gradient * tile.inputs[regressor.input][self.step];
            if let Some(penalty) = regressor.penalty {
                *gradient = *gradient - penalty.gradient(p, before.mean) * tile.weight[self.step];
            }
            if let Some(continues) = self.continues() {
                step = learnt.weights.add_to_period::<L, 1>(rule, (slot, continues), before, step);
            }
            let after = rule.learn(before, self.regressor_k(learnt, slot), &step);
            learnt.weights.write::<L, _, 1>(rule, (&[slot], &[0]), after);
            size.add(after.mean);
            if !C::ONE_ON_ONE {
                weight[1] = after.mean;
            }
        }
    }
}
