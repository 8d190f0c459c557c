//! Elo's step along the gradient: mean += K · gradient. The prior is K.

use super::{Rule, Step, Sum};
use crate::engine::case::Case;
use crate::math::Real;
use crate::model::outcome::Evidence;
use crate::model::{Belief, Model};

#[derive(Clone, Copy)]
pub struct FixedK {
    /// Whether the step is divided by 1 + damping.
    pub damped: bool,
}

impl FixedK {
    #[inline(always)]
    pub fn of<C: Case>(model: &Model) -> Self {
        Self { damped: C::PACE && model.outcome.points().is_some() }
    }
}

impl Rule<1> for FixedK {
    #[inline(always)]
    fn unpack<R: Real>([mean]: [R; 1]) -> Belief<R> {
        Belief::certain(mean)
    }

    #[inline(always)]
    fn pack<R: Real>(belief: Belief<R>) -> [R; 1] {
        [belief.mean]
    }

    #[inline(always)]
    fn period_width(self) -> usize {
        2 + usize::from(self.damped)
    }

    #[inline(always)]
    fn start<R: Real>(self, belief: Belief<R>, _: R) -> Belief<R> {
        Belief::certain(belief.mean)
    }

    #[inline(always)]
    fn add<R: Real>(self, sum: &mut Sum<R>, belief: Belief<R>, k: R, x: f64) {
        sum.mean += belief.mean * x;
        if self.damped {
            sum.gain += k * x.abs();
        }
    }

    /// Each member of a team takes the whole step.
    #[inline(always)]
    fn share<R: Real>(self, of_sum: &Step<R>, x: f64) -> Step<R> {
        let gradient = of_sum.evidence.gradient * 1f64.copysign(x);
        Step { evidence: Evidence { gradient, ..of_sum.evidence }, ..*of_sum }
    }

    #[inline(always)]
    fn learn<R: Real>(self, belief: Belief<R>, k: R, step: &Step<R>) -> Belief<R> {
        let k = if self.damped { k * step.damped } else { k };
        Belief::certain(k.mul_add(step.evidence.gradient, belief.mean))
    }
}
