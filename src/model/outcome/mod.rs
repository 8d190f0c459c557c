//! From a gap to a forecast, and from a result back to a gradient.

mod goals;

use serde::Deserialize;

use self::goals::Goals;
use super::{Param, Params};
use crate::math::{Real, exp, logistic, logistic_of_bounded, normal_cdf};

#[derive(Clone, Copy, Deserialize)]
#[serde(tag = "kind")]
pub enum Outcome {
    Logistic,
    Probit,
    Poisson,
    /// An ordered logit: a draw is a performance within `threshold` of level.
    Draws {
        threshold: Param,
    },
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
}

/// The slope of a row's log-likelihood, and how fast that slope falls.
#[derive(Clone, Copy)]
pub struct Evidence<R> {
    pub gradient: R,
    pub curvature: R,
}

impl<R: Real> Forecast<R> {
    #[inline(always)]
    pub fn binary((win, loss): (R, R)) -> Self {
        Self { expected: win, loss, win, draw: R::zero(), goals: [R::zero(); 2] }
    }

    #[inline(always)]
    pub fn three_way(win: R, draw: R, loss: R) -> Self {
        Self { expected: (win - loss) * 0.5 + 0.5, draw, ..Self::binary((win, loss)) }
    }
}

impl<R: Real> Evidence<R> {
    #[inline(always)]
    pub fn times(self, factor: R) -> Self {
        Self { gradient: self.gradient * factor, curvature: self.curvature * factor }
    }

    /// For a count with mean `rate`. The curvature is raised for a count above the mean, so that a
    /// Newton step never takes the rate past the count, not even after a 31-0.
    #[inline(always)]
    fn of_count(rate: R, count: R) -> Self {
        Self { gradient: count - rate, curvature: rate.max((rate + count) * 0.5) }
    }
}

/// Elo's own curve: each side's performance has a standard deviation of half a scale.
const PROBIT_SLOPE: f64 = std::f64::consts::SQRT_2 / std::f64::consts::LN_10;

impl Outcome {
    #[inline(always)]
    pub fn kind(self) -> Kind {
        match self {
            Self::Logistic | Self::Probit => Kind::Binary,
            Self::Poisson => Kind::Count,
            Self::Draws { .. } | Self::Goals(_) => Kind::ThreeWay,
        }
    }

    /// Whether it reads a second sum beside the gap.
    #[inline(always)]
    pub fn has_pace(self) -> bool {
        matches!(self, Self::Goals(_))
    }

    /// Whether every step is damped as a Kalman step is. High scores would overshoot otherwise.
    #[inline(always)]
    pub fn damps(self) -> bool {
        matches!(self, Self::Goals(_))
    }

    /// As much of the forecast as learning needs. It is void if a sum is past [`super::BOUND`].
    #[inline(always)]
    pub fn expect<R: Real>(self, p: &Params<R>, gap: R, pace: R) -> Forecast<R> {
        match self {
            Self::Logistic => Forecast::binary(logistic_of_bounded(gap)),
            Self::Probit => Forecast::binary(normal_cdf(gap * PROBIT_SLOPE)),
            Self::Poisson => Forecast::binary((exp(gap), R::zero())),
            Self::Draws { threshold } => {
                let (win, no_win) = logistic(gap - p[threshold]);
                let (loss, no_loss) = logistic(-gap - p[threshold]);
                // Subtract from the smaller tail, where nothing has been rounded away.
                let draw = R::select(gap.lt(R::zero()), no_loss - win, no_win - loss);
                Forecast::three_way(win, draw, loss)
            }
            Self::Goals(goals) => goals.expect(p, gap, pace),
        }
    }

    /// The whole forecast, for the rows that someone looks at.
    #[inline(always)]
    pub fn complete<R: Real>(self, p: &Params<R>, forecast: Forecast<R>) -> Forecast<R> {
        if let Self::Goals(goals) = self { goals.complete(p, forecast.goals) } else { forecast }
    }

    /// What a result says about the gap, and about the pace.
    #[inline(always)]
    pub fn evidence<R: Real>(
        self,
        forecast: &Forecast<R>,
        score: R,
        number: impl Fn(usize) -> f64,
    ) -> [Evidence<R>; 2] {
        let Forecast { expected, win, loss, .. } = *forecast;
        let gradient = score - expected;
        let about_gap = match self {
            Self::Logistic | Self::Probit => Evidence { gradient, curvature: win * (-win + 1.0) },
            Self::Poisson => Evidence::of_count(expected, score),
            Self::Draws { .. } => {
                Evidence { gradient, curvature: (win * (-win + 1.0) + loss * (-loss + 1.0)) * 0.5 }
            }
            Self::Goals(goals) => return goals.evidence(forecast.goals, number),
        };
        [about_gap, Evidence { gradient: R::zero(), curvature: R::zero() }]
    }
}
