//! A Kalman filter without covariances. The prior is the variance that a slot has gained since its
//! last match, or starts with.

use super::{Rule, Step, Sum};
use crate::math::Real;
use crate::model::Belief;
use crate::model::outcome::Evidence;

#[derive(Clone, Copy)]
pub struct Kalman;

impl Rule<2> for Kalman {
    #[inline(always)]
    fn unpack<R: Real>([mean, variance]: [R; 2]) -> Belief<R> {
        Belief { mean, variance }
    }

    #[inline(always)]
    fn pack<R: Real>(belief: Belief<R>) -> [R; 2] {
        [belief.mean, belief.variance]
    }

    #[inline(always)]
    fn period_width(self) -> usize {
        5
    }

    #[inline(always)]
    fn start<R: Real>(self, belief: Belief<R>, gained: R) -> Belief<R> {
        Belief { variance: belief.variance + gained, ..belief }
    }

    #[inline(always)]
    fn add<R: Real>(self, sum: &mut Sum<R>, belief: Belief<R>, _: R, x: f64) {
        sum.mean += belief.mean * x;
        sum.variance += belief.variance * (x * x);
    }

    #[inline(always)]
    fn share<R: Real>(self, of_sum: &Step<R>, x: f64) -> Step<R> {
        let Evidence { gradient, curvature } = of_sum.evidence;
        Step {
            evidence: Evidence { gradient: gradient * x, curvature: curvature * (x * x) },
            ..*of_sum
        }
    }

    #[inline(always)]
    fn learn<R: Real>(
        self,
        Belief { mean, variance }: Belief<R>,
        _: R,
        step: &Step<R>,
    ) -> Belief<R> {
        let gain = variance * step.damped;
        let left = (-gain).mul_add(variance * step.evidence.curvature, variance);
        Belief { mean: gain.mul_add(step.evidence.gradient, mean), variance: left.max(R::zero()) }
    }
}
