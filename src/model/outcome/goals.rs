//! Both sides' counts, as Poisson variables with the means rate · e^(pace ± gap/2).

use serde::Deserialize;

use super::{Evidence, Forecast};
use crate::math::{Mask, Real, exp};
use crate::model::{Param, Params};

/// Chances are worked out for means up to this, which keeps their sum short.
const MOST_GOALS: f64 = 2000.0;

#[derive(Clone, Copy, Deserialize)]
pub struct Goals {
    rate: Param,
    /// Dixon and Coles's ρ: below 0, it moves chance from 1-0 and 0-1 to 0-0 and 1-1.
    low_score: Param,
    /// The columns of the two counts.
    points: [usize; 2],
}

impl Goals {
    #[inline(always)]
    pub(super) fn expect<R: Real>(self, p: &Params<R>, gap: R, pace: R) -> Forecast<R> {
        let half = gap * 0.5;
        let goals = [p[self.rate] * exp(pace + half), p[self.rate] * exp(pace - half)];
        Forecast { goals, ..Forecast::binary((R::zero(), R::zero())) }
    }

    #[inline(always)]
    pub(super) fn complete<R: Real>(self, p: &Params<R>, goals: [R; 2]) -> Forecast<R> {
        let shrink = (R::splat(MOST_GOALS) / goals[0].max(goals[1])).min(R::one());
        let [a, b] = [
            (goals[0] * shrink).clamp(0.0, MOST_GOALS),
            (goals[1] * shrink).clamp(0.0, MOST_GOALS),
        ];
        let (wins, losses) = odds_against_a_draw(a, b);
        let draw = (wins + losses + 1.0).recip();
        // Each of the four low scores changes by the same amount. Within these limits on ρ, none
        // of them turns negative.
        let rho = p[self.low_score].max(-a.max(b).recip()).min((a * b).max(R::one()).recip());
        let moved = rho * a * b * exp(-(a + b));
        let (win, loss) = (wins.mul_add(draw, moved), losses.mul_add(draw, moved));
        Forecast { goals, ..Forecast::three_way(win, draw - moved - moved, loss) }
    }

    #[inline(always)]
    pub(super) fn evidence<R: Real>(
        self,
        goals: [R; 2],
        number: impl Fn(usize) -> f64,
    ) -> [Evidence<R>; 2] {
        let a = Evidence::of_count(goals[0], R::splat(number(self.points[0])));
        let b = Evidence::of_count(goals[1], R::splat(number(self.points[1])));
        let curvature = a.curvature + b.curvature;
        [
            Evidence { gradient: (a.gradient - b.gradient) * 0.5, curvature: curvature * 0.25 },
            Evidence { gradient: a.gradient + b.gradient, curvature },
        ]
    }
}

/// P(win) / P(draw) and P(loss) / P(draw).
///
/// A lead of j is a·s(j) times as likely as one of j − 1, where s(j) = 1 / (j + a·b·s(j + 1)): the
/// recurrence of the Bessel functions in Skellam's distribution. Summing these ratios from the far
/// tail inwards needs no exponential, so nothing underflows at basketball's scores.
#[inline(always)]
fn odds_against_a_draw<R: Real>(a: R, b: R) -> (R, R) {
    let reach = (a - b).abs() + (a + b).sqrt() * 7.0 + 8.0;
    let mut farthest = 8.0;
    while R::splat(farthest).lt(reach).any() {
        farthest += 2.0;
    }
    let (product, ceiling) = (a * b, R::splat(if R::SINGLE { 1e30 } else { 1e290 }));
    let (mut ratio, mut wins, mut losses) = (R::zero(), R::zero(), R::zero());
    for lead in (1..farthest as u32).rev() {
        let lead = R::splat(lead.into());
        // Each lane starts at its own reach, so that its neighbours change none of its bits.
        ratio = R::select(lead.lt(reach), product.mul_add(ratio, lead).recip(), R::zero());
        wins = (a * ratio * (wins + 1.0)).min(ceiling);
        losses = (b * ratio * (losses + 1.0)).min(ceiling);
    }
    (wins, losses)
}
