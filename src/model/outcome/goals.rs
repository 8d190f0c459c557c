//! Both sides' counts, as Poisson variables with the means rate · e^(pace ± gap/2).

use std::sync::LazyLock;

use serde::Deserialize;

use super::{Evidence, Forecast, Likelihood, Row, poisson};
use crate::math::{Cpu, Job, Level, Mask, Real, exp, ln};
use crate::model::{Input, Param, Params};

/// Chances are worked out for means up to this, which keeps their sum short.
const MOST_GOALS: f64 = 2000.0;

#[derive(Clone, Copy, Deserialize)]
pub struct Goals {
    rate: Param,
    /// Dixon and Coles's ρ: below 0, it moves chance from 1-0 and 0-1 to 0-0 and 1-1.
    low_score: Param,
    pub(super) points: [Input; 2],
}

impl Goals {
    #[inline(always)]
    fn means<R: Real>(self, p: &Params<R>, row: &Row<R>) -> [R; 2] {
        let half = row.gap * 0.5;
        [p[self.rate] * exp(row.pace + half), p[self.rate] * exp(row.pace - half)]
    }

    #[inline(always)]
    pub(super) fn forecast<R: Real>(self, p: &Params<R>, row: &Row<R>) -> Forecast<R> {
        let goals = self.means(p, row);
        let shrink = (R::splat(MOST_GOALS) / goals[0].max(goals[1])).min(R::one());
        let a = (goals[0] * shrink).clamp(0.0, MOST_GOALS);
        let b = (goals[1] * shrink).clamp(0.0, MOST_GOALS);
        let (wins, losses) = odds_against_a_draw(a, b);
        let draw = (wins + losses + 1.0).recip();
        let moved = low_score_correction(p[self.low_score], [a, b]);
        let (win, loss) = (wins.mul_add(draw, moved), losses.mul_add(draw, moved));
        let (win, loss) = (win.max(R::zero()), loss.max(R::zero()));
        let scoreline = chance_of(row.points, goals, moved);
        Forecast { goals, scoreline, ..Forecast::three_way(win, draw - moved - moved, loss) }
    }

    #[inline(always)]
    pub(super) fn likelihood<R: Real>(self, p: &Params<R>, row: &Row<R>) -> Likelihood<R> {
        let means = self.means(p, row);
        let a = poisson::evidence(means[0], row.points[0]);
        let b = poisson::evidence(means[1], row.points[1]);
        let curvature = a.curvature + b.curvature;
        let gap = Evidence { gradient: a.gradient - b.gradient, curvature }.through(R::splat(0.5));
        let pace = Evidence { gradient: a.gradient + b.gradient, curvature };
        Likelihood { pace, ..Likelihood::of_gap(gap, (R::zero(), R::zero())) }
    }
}

/// What 1-0 and 0-1 each gain, and 0-0 and 1-1 each lose. Within these limits on ρ, none of them
/// turns negative.
#[inline(always)]
fn low_score_correction<R: Real>(rho: R, [a, b]: [R; 2]) -> R {
    let rho = rho.max(-a.max(b).recip()).min((a * b).max(R::one()).recip());
    rho * a * b * exp(-(a + b))
}

/// The chance of one score.
#[inline(always)]
fn chance_of<R: Real>([x, y]: [R; 2], [a, b]: [R; 2], correction: R) -> R {
    let tiny = R::splat(R::TINY);
    let (of_x, of_y) = (x.value(), y.value());
    let factorials = R::Value::from_fn(
        #[inline(always)]
        |lane| ln_factorial(of_x.lane(lane)) + ln_factorial(of_y.lane(lane)),
    );
    let powers = x * ln(a.max(tiny)) + y * ln(b.max(tiny));
    let independent = exp(powers - a - b - R::zero().chain(factorials, R::Value::zero()));
    let change = R::select((x - y).abs().lt(R::splat(0.5)), -correction, correction);
    // At its limit ρ takes all of one score's chance, and that match would swamp the metric.
    (independent + R::select(x.max(y).lt(R::splat(1.5)), change, R::zero())).max(independent * 1e-3)
}

#[inline(always)]
fn ln_factorial(count: f64) -> f64 {
    static SMALL: LazyLock<[f64; 256]> =
        LazyLock::new(|| std::array::from_fn(|count| libm::lgamma(count as f64 + 1.0)));
    let whole = count as u8;
    if f64::from(whole) == count { SMALL[usize::from(whole)] } else { libm::lgamma(count + 1.0) }
}

/// P(win) / P(draw) and P(loss) / P(draw).
///
/// A lead of j is a·d(j + 1) / d(j) times as likely as one of j − 1, where d(j) = j·d(j + 1) +
/// a·b·d(j + 2): the recurrence of the Bessel functions in Skellam's distribution. Summing from the
/// far tail inwards needs no exponential, so nothing underflows at basketball's scores.
#[inline(always)]
fn odds_against_a_draw<R: Real>(a: R, b: R) -> (R, R) {
    /// The steps that d and the sums can take between two divisions by d, without overflow.
    const UNSCALED: u32 = 4;
    let reach = (a - b).abs() + (a + b).sqrt() * 7.0 + 8.0;
    let mut groups = 2;
    while R::splat((groups * UNSCALED + 1).into()).lt(reach).any() {
        groups += 1;
    }
    let (product, ceiling) = (a * b, R::splat(if R::SINGLE { 1e20 } else { 1e270 }));
    let (mut ratio, mut wins, mut losses) = (R::zero(), R::zero(), R::zero());
    for group in (0..groups).rev() {
        let (mut d, mut d_before) = (R::one(), ratio);
        for lead in (1..=UNSCALED).rev() {
            (wins, losses) = (a * (wins + d), b * (losses + d));
            (d, d_before) = (product.mul_add(d_before, d * f64::from(group * UNSCALED + lead)), d);
        }
        // Each lane starts at its own reach, so that its neighbours change none of its bits.
        let within = R::splat((group * UNSCALED + 1).into()).lt(reach);
        let scale = R::select(within, d.recip(), R::zero());
        ratio = d_before * scale;
        (wins, losses) = ((wins * scale).min(ceiling), (losses * scale).min(ceiling));
    }
    (wins, losses)
}

/// Fills a square table for each pair of `means`, with the chances of the scores up to `most`. The
/// last row and column are for `most` or more, so each table adds up to 1.
pub fn scorelines(means: &[[f64; 2]], rho: f64, most: usize, tables: &mut [f64], level: Level) {
    struct Correction(f64, [f64; 2]);

    impl Job for Correction {
        type Output = f64;

        fn run<C: Cpu>(self) -> f64 {
            low_score_correction(C::One::splat(self.0), self.1.map(C::One::splat)).lane(0)
        }
    }

    let side = most + 1;
    let mut chances = [vec![0.0; side], vec![0.0; side]];
    for (&means, table) in means.iter().zip(tables.chunks_mut(side * side)) {
        for (chances, mean) in chances.iter_mut().zip(means) {
            let ln_mean = mean.max(f64::MIN_POSITIVE).ln();
            for (count, chance) in chances.iter_mut().enumerate() {
                *chance = (count as f64 * ln_mean - mean - ln_factorial(count as f64)).exp();
            }
            chances[most] = (1.0 - chances[..most].iter().sum::<f64>()).max(0.0);
        }
        for (row, of_a) in table.chunks_mut(side).zip(&chances[0]) {
            row.iter_mut().zip(&chances[1]).for_each(|(cell, of_b)| *cell = of_a * of_b);
        }
        if most > 0 {
            let moved = level.run(Correction(rho, means));
            for (cell, change) in [(0, -moved), (1, moved), (side, moved), (side + 1, -moved)] {
                table[cell] = (table[cell] + change).max(0.0);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_of_scores_is_a_distribution() {
        for (means, rho) in [([1.5, 1.0], 0.0), ([3.7, 0.5], -0.3), ([9.0, 0.1], 0.4)] {
            let mut table = [0.0; 121];
            scorelines(&[means], rho, 10, &mut table, Level::best());
            assert!(table.iter().all(|&chance| chance >= 0.0));
            assert!((table.iter().sum::<f64>() - 1.0).abs() < 1e-14);
            assert!(rho != 0.0 || (table[0] - 0.082085).abs() < 1e-6);
        }
    }
}
