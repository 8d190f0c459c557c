use crate::math::{LogSum, Real, ln};
use crate::model::outcome::{Forecast, Kind};

/// Rows that one [`Sums`] may take before it moves to `f64` totals, or `f32` would lose digits.
pub const SLICE: usize = 1024;

/// One forecaster's sums over the scored rows.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    /// The negative log-likelihood; for counts, without the ln y! that [`super::Census`] holds.
    pub loss: f64,
    pub squared: f64,
    pub hits: f64,
    pub ranked: f64,
}

impl std::ops::AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.loss += other.loss;
        self.squared += other.squared;
        self.hits += other.hits;
        self.ranked += other.ranked;
    }
}

/// [`Totals`] in lanes, for a slice of rows.
pub struct Sums<R> {
    likelihood: LogSum<R>,
    loss: R,
    squared: R,
    hits: R,
    ranked: R,
}

impl<R: Real> Sums<R> {
    #[inline(always)]
    pub fn empty() -> Self {
        let zero = R::zero();
        Self { likelihood: LogSum::empty(), loss: zero, squared: zero, hits: zero, ranked: zero }
    }

    #[inline(always)]
    pub fn add(&mut self, kind: Kind, forecast: &Forecast<R>, score: f64) {
        let Forecast { expected, win, draw, loss, .. } = *forecast;
        // Masks and not branches: nobody can predict who won.
        let (y, half) = (R::splat(score), R::splat(0.5));
        let (won, lost) = (half.lt(y), y.lt(half));
        self.hits += R::count(R::zero().lt((expected - half) * (y - half)));
        match kind {
            Kind::Binary => {
                if score * (1.0 - score) == 0.0 {
                    self.likelihood.add_log_of(R::select(won, win, loss));
                } else {
                    self.loss += -(floored_ln(win) * y + floored_ln(loss) * (1.0 - score));
                }
                self.squared += square(y - expected);
            }
            Kind::ThreeWay => {
                self.likelihood.add_log_of(R::select(won, win, R::select(lost, loss, draw)));
                let (win_error, loss_error) = (win - R::count(won), loss - R::count(lost));
                let ends = square(win_error) + square(loss_error);
                self.squared += ends + square(win_error + loss_error);
                self.ranked += ends * 0.5;
            }
            Kind::Count => {
                self.loss += expected - floored_ln(expected) * y;
                self.squared += square(y - expected);
            }
        }
    }

    /// Adds each lane to its totals.
    #[inline(always)]
    pub fn add_to(self, totals: &mut [Totals]) {
        let loss = self.loss - self.likelihood.total();
        for (lane, totals) in totals.iter_mut().enumerate() {
            *totals += Totals {
                loss: loss.lane(lane),
                squared: self.squared.lane(lane),
                hits: self.hits.lane(lane),
                ranked: self.ranked.lane(lane),
            };
        }
    }
}

#[inline(always)]
fn square<R: Real>(x: R) -> R {
    x * x
}

#[inline(always)]
fn floored_ln<R: Real>(x: R) -> R {
    ln(x.max(R::splat(R::TINY)))
}
