//! Side a's count, with the mean e^gap.

use super::{Evidence, Likelihood, Row};
use crate::math::{Real, exp};

#[inline(always)]
pub fn chances<R: Real>(gap: R) -> (R, R) {
    (exp(gap), R::zero())
}

#[inline(always)]
pub fn likelihood<R: Real>(row: &Row<R>) -> Likelihood<R> {
    let chances = chances(row.gap);
    Likelihood::of_gap(evidence(chances.0, row.score), chances)
}

/// The curvature is raised for a count above the mean, so that a Newton step never takes the mean
/// past the count, not even after a 31-0.
#[inline(always)]
pub fn evidence<R: Real>(mean: R, count: R) -> Evidence<R> {
    Evidence { gradient: count - mean, curvature: mean.max((mean + count) * 0.5) }
}
