//! Scores from 0 to 1, forecast by a logistic or a normal curve.

use std::f64::consts::{FRAC_PI_8, LN_10, SQRT_2};

use super::{Curve, Evidence, Likelihood};
use crate::math::{Real, logistic_of_bounded, normal_cdf};
use crate::model::Params;

#[derive(Clone, Copy)]
pub struct Logistic;

impl Logistic {
    /// Of a win and of a loss.
    #[inline(always)]
    pub fn chances<R: Real>(gap: R) -> (R, R) {
        logistic_of_bounded(gap)
    }

    #[inline(always)]
    pub fn of_certain_gap<R: Real>(gap: R, score: R) -> Likelihood<R> {
        likelihood(Self::chances(gap), score)
    }
}

impl Curve for Logistic {
    /// MacKay's value.
    const SPREAD: f64 = FRAC_PI_8;

    #[inline(always)]
    fn at<R: Real>(self, _: &Params<R>, gap: R, score: R, _: Option<R>) -> Likelihood<R> {
        Self::of_certain_gap(gap, score)
    }
}

#[derive(Clone, Copy)]
pub struct Probit;

impl Probit {
    /// Elo's own curve: each side's performance has a standard deviation of half a scale.
    const SLOPE: f64 = SQRT_2 / LN_10;

    #[inline(always)]
    pub fn chances<R: Real>(gap: R) -> (R, R) {
        normal_cdf(gap * Self::SLOPE)
    }
}

impl Curve for Probit {
    const SPREAD: f64 = Self::SLOPE * Self::SLOPE;

    #[inline(always)]
    fn at<R: Real>(self, _: &Params<R>, gap: R, score: R, _: Option<R>) -> Likelihood<R> {
        likelihood(Self::chances(gap), score)
    }
}

/// Elo's step, y − E, whatever the curve.
#[inline(always)]
fn likelihood<R: Real>(chances: (R, R), score: R) -> Likelihood<R> {
    let (win, _) = chances;
    Likelihood::of_gap(Evidence { gradient: score - win, curvature: win * (-win + 1.0) }, chances)
}
