//! Ways to learn from how much a match was won by. Where the margin is NaN, the result stands.
//!
//! Each is split in two: its terms, which need no rating, and what they do to the evidence.

use serde::Deserialize;

use super::outcome::Evidence;
use super::{Input, Param, Params};
use crate::math::{Real, ln, tanh};

/// A margin that adds to the evidence.
#[derive(Clone, Copy, Deserialize)]
#[serde(tag = "kind")]
pub enum Margin {
    /// The score becomes 0.5 ± base + slope · margin.
    SoftScore { input: Input, base: Param, slope: Param },
    /// A second observation, with the mean slope · gap.
    GaussianMargin { input: Input, weight: Param, slope: Param, cap: Option<Param> },
}

/// The sum of a row's [`Margin`]s.
#[derive(Clone, Copy)]
pub struct MarginTerms<R> {
    /// The soft score less the score.
    softening: R,
    /// What the second observations say at a gap of 0.
    observed: Evidence<R>,
}

impl Margin {
    #[inline(always)]
    pub fn input(self) -> Input {
        let (Self::SoftScore { input, .. } | Self::GaussianMargin { input, .. }) = self;
        input
    }

    #[inline(always)]
    pub fn add_to<R: Real>(self, terms: &mut MarginTerms<R>, p: &Params<R>, score: R, margin: R) {
        let known = margin.is_finite();
        match self {
            Self::SoftScore { base, slope, .. } => {
                let soft = p[base] * (score - 0.5).sign() + p[slope] * margin + 0.5;
                terms.softening += R::select(known, soft - score, R::zero());
            }
            Self::GaussianMargin { weight, slope, cap, .. } => {
                let mut margin = R::select(known, margin, R::zero());
                if let Some(cap) = cap {
                    margin = p[cap] * tanh(margin * p[cap].recip());
                }
                terms.observed.gradient += p[weight] * margin;
                terms.observed.curvature += R::select(known, p[weight] * p[slope], R::zero());
            }
        }
    }
}

impl<R: Real> MarginTerms<R> {
    #[inline(always)]
    pub fn none() -> Self {
        Self { softening: R::zero(), observed: Evidence::none() }
    }

    /// `per_score` is how much the result's gradient rises with the score.
    #[inline(always)]
    pub fn apply(&self, result: Evidence<R>, per_score: R, gap: R) -> Evidence<R> {
        let Evidence { gradient, curvature } = self.observed;
        let observed = (-curvature).mul_add(gap, gradient);
        Evidence {
            gradient: self.softening.mul_add(per_score, result.gradient + observed),
            curvature: result.curvature + curvature,
        }
    }
}

/// FiveThirtyEight's multiplier on the step, which is smaller when the favourite wins.
#[derive(Clone, Copy, Deserialize)]
pub struct Multiplier {
    pub input: Input,
    damping: Param,
    autocorrelation: Param,
}

/// The multiplier is numerator / (base + tilt · gap).
#[derive(Clone, Copy)]
pub struct MultiplierTerms<R> {
    numerator: R,
    base: R,
    tilt: R,
}

impl Multiplier {
    #[inline(always)]
    pub fn terms<R: Real>(self, p: &Params<R>, score: R, margin: R) -> MultiplierTerms<R> {
        let known = margin.is_finite();
        let winner = R::select(known, (score - 0.5).sign(), R::zero());
        let numerator = ln(margin.abs().max(R::one()) + 1.0) * p[self.damping];
        MultiplierTerms {
            numerator: R::select(known, numerator, R::one()),
            base: R::select(R::zero().lt(winner.abs()), p[self.damping], R::one()),
            tilt: p[self.autocorrelation] * winner,
        }
    }
}

impl<R: Real> MultiplierTerms<R> {
    #[inline(always)]
    pub fn none() -> Self {
        Self { numerator: R::one(), base: R::one(), tilt: R::zero() }
    }

    #[inline(always)]
    pub fn at(&self, gap: R) -> R {
        // The floor keeps the sign of the step after an upset of thousands of points.
        self.numerator / self.tilt.mul_add(gap, self.base).max(self.base * 0.1)
    }
}
