use crate::math::{LogSum, Real, ln};
use crate::model::outcome::{Forecast, Kind};

/// Rows that one [`Sums`] may take before it moves to `f64` totals, or `f32` would lose digits.
pub const SLICE: usize = 1024;

/// One forecaster's sums over the scored rows.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    /// The negative log-likelihood; for counts, without the ln y! that [`super::ResultCounts`] holds.
    pub loss: f64,
    pub squared: f64,
    pub hits: f64,
    pub ranked: f64,
    /// The negative log-likelihood of both sides' goals.
    pub scoreline_loss: f64,
}

impl Totals {
    pub fn to_array(self) -> [f64; 5] {
        [self.loss, self.squared, self.hits, self.ranked, self.scoreline_loss]
    }
}

impl std::ops::AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.loss += other.loss;
        self.squared += other.squared;
        self.hits += other.hits;
        self.ranked += other.ranked;
        self.scoreline_loss += other.scoreline_loss;
    }
}

/// [`Totals`] in lanes, for a slice of rows.
pub struct Sums<R> {
    likelihood: LogSum<R>,
    loss: R,
    squared: R,
    hits: R,
    ranked: R,
    scorelines: LogSum<R>,
}

impl<R: Real> Sums<R> {
    #[inline(always)]
    pub fn empty() -> Self {
        let (zero, none) = (R::zero(), LogSum::empty());
        Self {
            likelihood: none,
            loss: zero,
            squared: zero,
            hits: zero,
            ranked: zero,
            scorelines: none,
        }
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
                self.scorelines.add_log_of(forecast.scoreline);
            }
            Kind::Count => {
                self.loss += expected - floored_ln(expected) * y;
                self.squared += square(y - expected);
            }
        }
    }

    /// `metric` is an index into [`Totals::to_array`].
    #[inline(always)]
    pub fn total(&self, metric: usize) -> R {
        match metric {
            0 => self.loss - self.likelihood.total(),
            1 => self.squared,
            2 => self.hits,
            3 => self.ranked,
            _ => -self.scorelines.total(),
        }
    }

    #[inline(always)]
    pub fn merge(&mut self, other: &Self) {
        self.likelihood.merge(other.likelihood);
        self.scorelines.merge(other.scorelines);
        self.loss += other.loss;
        self.squared += other.squared;
        self.hits += other.hits;
        self.ranked += other.ranked;
    }

    /// Adds each lane to its totals.
    #[inline(always)]
    pub fn add_to(&self, totals: &mut [Totals]) {
        let sums = [self.total(0), self.total(1), self.total(2), self.total(3), self.total(4)];
        for (lane, totals) in totals.iter_mut().enumerate() {
            let [loss, squared, hits, ranked, scoreline_loss] =
                sums.each_ref().map(|sum| sum.lane(lane));
            *totals += Totals { loss, squared, hits, ranked, scoreline_loss };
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
