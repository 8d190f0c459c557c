//! Update rules: what a slot keeps, and how a result changes it. Each has a file.

mod fixed_k;
mod kalman;

pub use self::fixed_k::FixedK;
pub use self::kalman::Kalman;
use crate::math::Real;
use crate::model::Belief;
use crate::model::outcome::Evidence;

/// A rule whose slots keep `N` numbers. Each participant comes with one number from the expand
/// stage, its `prior`, which is the rule's to define.
pub trait Rule<const N: usize>: Copy {
    fn unpack<R: Real>(kept: [R; N]) -> Belief<R>;
    fn pack<R: Real>(belief: Belief<R>) -> [R; N];
    /// How many of [`super::cells::PeriodSums`] it needs.
    fn period_width(self) -> usize;

    /// The belief that a row starts from.
    fn start<R: Real>(self, belief: Belief<R>, prior: R) -> Belief<R>;
    /// Adds a participant whose coefficient in the sum is `x`.
    fn add<R: Real>(self, sum: &mut Sum<R>, belief: Belief<R>, prior: R, x: f64);
    /// That participant's part of what a result says about the sum.
    fn share<R: Real>(self, of_sum: &Step<R>, x: f64) -> Step<R>;
    fn learn<R: Real>(self, belief: Belief<R>, prior: R, step: &Step<R>) -> Belief<R>;
}

/// Evaluates an expression with a skill's rule, each in code of its own.
macro_rules! with_rule {
    ($case:ty, $model:expr, $skill:expr, |$rule:ident| $body:expr) => {
        if const { <$case as $crate::engine::case::Case>::KALMAN } && $skill.kalman().is_some() {
            let $rule = $crate::engine::rule::Kalman;
            $body
        } else {
            let $rule = $crate::engine::rule::FixedK::of::<$case>($model);
            $body
        }
    };
}

pub(super) use with_rule;

/// The gap or the pace, as it is summed.
#[derive(Clone, Copy)]
pub struct Sum<R> {
    pub mean: R,
    pub variance: R,
    /// How far a unit of gradient would move it through parts with a damped, fixed K.
    pub gain: R,
}

/// What a result says about a sum, or about one part of it.
#[derive(Clone, Copy)]
pub struct Step<R> {
    pub evidence: Evidence<R>,
    /// The sum's curvature times its variance and gain. A step is divided by 1 plus this.
    pub damping: R,
    /// 1 / (1 + damping), so that all parts share one division.
    pub damped: R,
}

impl<R: Real> Sum<R> {
    #[inline(always)]
    pub fn of(mean: R) -> Self {
        Self { mean, variance: R::zero(), gain: R::zero() }
    }

    #[inline(always)]
    pub fn damp(&self, evidence: Evidence<R>) -> Step<R> {
        Step::new(evidence, evidence.curvature * (self.variance + self.gain))
    }
}

impl<R: Real> Step<R> {
    #[inline(always)]
    pub fn new(evidence: Evidence<R>, damping: R) -> Self {
        Self { evidence, damping, damped: (damping + 1.0).recip() }
    }

    #[inline(always)]
    pub fn undamped(evidence: Evidence<R>) -> Self {
        Self { evidence, damping: R::zero(), damped: R::one() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::{Cpu, Job, Level};

    /// Side a's belief after a row of two equal participants.
    fn after<R: Real, const N: usize>(rule: impl Rule<N>, prior: f64, x: f64) -> [f64; 2] {
        let (prior, mut sum) = (R::splat(prior), Sum::of(R::zero()));
        let belief = rule.start(Belief::certain(R::one()), prior);
        rule.add(&mut sum, belief, prior, x);
        rule.add(&mut sum, belief, prior, -x);
        let evidence = Evidence { gradient: R::splat(0.5), curvature: R::splat(0.25) };
        let step = sum.damp(evidence);
        let learnt = rule.learn(belief, prior, &rule.share(&step, x));
        [learnt.mean.lane(R::LANES - 1), learnt.variance.lane(R::LANES - 1)]
    }

    struct CheckSteps;

    impl Job for CheckSteps {
        type Output = ();

        fn run<C: Cpu>(self) {
            // A member of a team of two takes the whole of a fixed step.
            assert_eq!(after::<C::One, 1>(FixedK { damped: false }, 2.0, 0.5), [2.0, 0.0]);
            assert_eq!(after::<C::Eight, 1>(FixedK { damped: true }, 2.0, 1.0), [1.5, 0.0]);
            assert_eq!(after::<C::One, 2>(Kalman, 2.0, 1.0), [1.5, 1.5]);
            assert_eq!(after::<C::Doubles, 2>(Kalman, 8.0, 0.5), [2.0, 6.0]);
        }
    }

    #[test]
    fn each_rule_takes_the_step_that_its_formula_gives() {
        Level::available().into_iter().for_each(|(_, level)| level.run(CheckSteps));
    }
}
