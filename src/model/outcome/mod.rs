//! From a gap to a forecast, and from a result back to a gradient. Each outcome has a file.

mod binary;
mod curve;
mod draws;
mod goals;
mod poisson;

use serde::Deserialize;

pub use self::binary::Logistic;
use self::binary::Probit;
use self::curve::Curve;
use self::draws::Draws;
use self::goals::Goals;
pub use self::goals::scorelines;
use super::{Input, Params};
use crate::math::Real;

#[derive(Clone, Copy, Deserialize)]
#[serde(tag = "kind")]
pub enum Outcome {
    Logistic,
    Probit,
    Poisson,
    Draws(Draws),
    Goals(Goals),
}

/// What a forecast is a forecast of, which decides how it is scored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Binary,
    ThreeWay,
    Count,
}

/// Side a's forecast. An outcome leaves at 0 what it does not speak of.
#[derive(Clone, Copy)]
pub struct Forecast<R> {
    pub expected: R,
    /// Kept apart from `expected`, which rounds to 1 for a heavy favourite.
    pub loss: R,
    pub win: R,
    pub draw: R,
    pub goals: [R; 2],
    /// The chance that it gave the goals that were scored.
    pub scoreline: R,
}

/// What an outcome is given of a row.
#[derive(Clone, Copy)]
pub struct Row<R> {
    pub gap: R,
    pub pace: R,
    pub score: R,
    /// Each side's, if the outcome reads them.
    pub points: [R; 2],
}

/// The slope of a row's log-likelihood, and how fast that slope falls.
#[derive(Clone, Copy)]
pub struct Evidence<R> {
    pub gradient: R,
    pub curvature: R,
}

/// What an outcome makes of a result.
#[derive(Clone, Copy)]
pub struct Likelihood<R> {
    pub gap: Evidence<R>,
    pub pace: Evidence<R>,
    /// How much the gap's gradient rises with the score.
    pub per_score: R,
    /// The forecast's `expected` and `loss`, where it has no more and the gap is certain.
    pub chances: (R, R),
}

impl<R: Real> Forecast<R> {
    #[inline(always)]
    pub fn binary((win, loss): (R, R)) -> Self {
        let zero = R::zero();
        Self { expected: win, loss, win, draw: zero, goals: [zero; 2], scoreline: zero }
    }

    #[inline(always)]
    pub fn three_way(win: R, draw: R, loss: R) -> Self {
        Self { expected: (win - loss) * 0.5 + 0.5, draw, ..Self::binary((win, loss)) }
    }
}

impl<R: Real> Evidence<R> {
    #[inline(always)]
    pub fn none() -> Self {
        Self { gradient: R::zero(), curvature: R::zero() }
    }

    #[inline(always)]
    pub fn times(self, factor: R) -> Self {
        Self { gradient: self.gradient * factor, curvature: self.curvature * factor }
    }

    /// The same about x, if this is about `factor` · x.
    #[inline(always)]
    pub fn through(self, factor: R) -> Self {
        Self { gradient: self.gradient * factor, curvature: self.curvature * (factor * factor) }
    }
}

impl<R: Real> Likelihood<R> {
    #[inline(always)]
    fn of_gap(gap: Evidence<R>, chances: (R, R)) -> Self {
        Self { gap, pace: Evidence::none(), per_score: R::one(), chances }
    }
}

impl Outcome {
    #[inline(always)]
    pub fn kind(self) -> Kind {
        match self {
            Self::Logistic | Self::Probit => Kind::Binary,
            Self::Poisson => Kind::Count,
            Self::Draws(_) | Self::Goals(_) => Kind::ThreeWay,
        }
    }

    /// Where both sides' points are, if it reads them. Such an outcome also has a pace, and its
    /// steps with a fixed K are damped as a Kalman step is, or high scores would overshoot.
    #[inline(always)]
    pub fn points(self) -> Option<[Input; 2]> {
        if let Self::Goals(goals) = self { Some(goals.points) } else { None }
    }

    /// It is void if the gap has diverged.
    #[inline(always)]
    pub fn forecast<R: Real>(self, p: &Params<R>, row: &Row<R>) -> Forecast<R> {
        match self {
            Self::Logistic => Forecast::binary(Logistic::chances(row.gap)),
            Self::Probit => Forecast::binary(Probit::chances(row.gap)),
            Self::Poisson => Forecast::binary(poisson::chances(row.gap)),
            Self::Draws(draws) => draws.forecast(p, row.gap),
            Self::Goals(goals) => goals.forecast(p, row),
        }
    }

    /// `variance` is the gap's, if it has one.
    #[inline(always)]
    pub fn likelihood<R: Real>(
        self,
        p: &Params<R>,
        row: &Row<R>,
        variance: Option<R>,
    ) -> Likelihood<R> {
        match self {
            Self::Logistic => Logistic.likelihood(p, row, variance),
            Self::Probit => Probit.likelihood(p, row, variance),
            Self::Draws(draws) => draws.likelihood(p, row, variance),
            // Moment matching does not make a count's intervals any truer.
            Self::Poisson => poisson::likelihood(row),
            Self::Goals(goals) => goals.likelihood(p, row),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::{Cpu, Job, Level};
    use crate::model::Sets;

    /// The mean and the variance of a gap after a win, by quadrature.
    fn posterior(mean: f64, variance: f64) -> (f64, f64) {
        let moment = |power: i32| -> f64 {
            let at = |step: i32| {
                let z = f64::from(step) / 100.0;
                let gap = mean + variance.sqrt() * z;
                gap.powi(power) * (-z * z / 2.0).exp() / (1.0 + (-gap).exp())
            };
            (-800..=800).map(at).sum()
        };
        let mean = moment(1) / moment(0);
        (mean, moment(2) / moment(0) - mean * mean)
    }

    struct CheckLikelihoods;

    impl Job for CheckLikelihoods {
        type Output = ();

        fn run<C: Cpu>(self) {
            let p = Params::<C::One>::new(Sets { values: &[0.0], width: 1 });
            let [zero, one] = [0.0, 1.0].map(C::One::splat);
            for (mean, variance) in [(0.0, 0.5), (0.0, 8.0), (-1.5, 4.0), (2.0, 2.0)] {
                let row = Row { gap: zero + mean, pace: zero, score: one, points: [zero; 2] };
                let found = Outcome::Logistic.likelihood(&p, &row, Some(zero + variance)).gap;
                let after = 1.0 / (1.0 / variance + found.curvature.lane(0));
                let exact = posterior(mean, variance);
                assert!((mean + after * found.gradient.lane(0) - exact.0).abs() < 0.15);
                assert!((after / exact.1 - 1.0).abs() < 0.2, "{after} for {}", exact.1);
            }
        }
    }

    #[test]
    fn a_moment_matched_step_lands_near_the_exact_posterior() {
        Level::best().run(CheckLikelihoods);
    }
}
