//! What is kept from a pass. Replays, histories, leaderboards and sweeps differ in nothing else.

use std::ops::Range;

use super::sums::Sum;
use crate::matches::Batch;
use crate::math::Real;
use crate::metrics::{Sums, Window};
use crate::model::outcome::{Forecast, Kind};
use crate::model::{Belief, Regressor, Skill};

/// Rows and seats are counted from the start of the tape.
pub trait Recorder<R> {
    /// Whether one diverged lane ends the pass.
    const STRICT: bool;

    /// Whether the batch's row needs its forecast.
    fn wants(&self, index: usize, score: f64) -> bool;
    fn forecast(&mut self, row: usize, kind: Kind, forecast: &Forecast<R>, score: f64);

    #[inline(always)]
    fn before(&mut self, _seat: usize, _: &Skill, _: Belief<R>) {}
    #[inline(always)]
    fn after(&mut self, _seat: usize, _: &Skill, _: Belief<R>) {}
    #[inline(always)]
    fn skill(&mut self, _row: usize, _: &Skill, _: &Sum<R>) {}
    #[inline(always)]
    fn weight(&mut self, _row: usize, _: &Regressor, _: &R) {}
}

/// For the rows before a window.
pub struct Unscored;

impl<R> Recorder<R> for Unscored {
    const STRICT: bool = false;

    #[inline(always)]
    fn wants(&self, _: usize, _: f64) -> bool {
        false
    }

    #[inline(always)]
    fn forecast(&mut self, _: usize, _: Kind, _: &Forecast<R>, _: f64) {}
}

/// Each lane's metrics over a window.
pub struct Scorer<'a, R> {
    pub window: Window<'a>,
    pub sums: Sums<R>,
}

impl<R: Real> Recorder<R> for Scorer<'_, R> {
    const STRICT: bool = false;

    #[inline(always)]
    fn wants(&self, index: usize, score: f64) -> bool {
        self.window.scores(index, score)
    }

    #[inline(always)]
    fn forecast(&mut self, _: usize, kind: Kind, forecast: &Forecast<R>, score: f64) {
        self.sums.add(kind, forecast, score);
    }
}

/// A table to fill with means over the members of an ensemble, or with one model's values.
#[derive(Clone, Copy, PartialEq)]
pub enum Want {
    /// For each row, this many of: expected, loss, win, draw, and each side's goals.
    Forecasts(usize),
    /// For each member of each row: the rating before, the rating after, and its variance after.
    Ratings,
    /// For each row, the mean and the variance of the sides' sum of each of this many skills.
    Skills(usize),
    /// For each row, this many regressors' weights after it.
    Weights(usize),
}

impl Want {
    /// Where these rows are in the table.
    #[inline]
    pub fn span(self, batch: &Batch, rows: Range<usize>) -> Range<usize> {
        let before = |row| match self {
            Self::Forecasts(width) | Self::Weights(width) => row * width,
            Self::Ratings => batch.seats_before(row) * 3,
            Self::Skills(skills) => row * skills * 2,
        };
        before(rows.start)..before(rows.end)
    }
}

/// Fills a [`Want`]'s table, which starts as zeros. Without `TRACES`, only forecasts are looked for.
pub struct Sheet<'a, R, const TRACES: bool> {
    pub want: Want,
    /// Each lane's weight in the mean.
    pub shares: R,
    pub table: &'a mut [f64],
}

impl<R: Real, const TRACES: bool> Sheet<'_, R, TRACES> {
    #[inline(always)]
    fn mean(&self, value: R) -> f64 {
        (value * self.shares).sum()
    }

    #[inline(always)]
    fn add(&mut self, at: usize, value: R) {
        self.table[at] += self.mean(value);
    }

    /// A rating is the sum of the skills that count in every match.
    #[inline(always)]
    fn traces(&self, skill: &Skill) -> bool {
        TRACES && self.want == Want::Ratings && skill.roster == 0 && !skill.pace
    }
}

impl<R: Real, const TRACES: bool> Recorder<R> for Sheet<'_, R, TRACES> {
    const STRICT: bool = true;

    #[inline(always)]
    fn wants(&self, _: usize, _: f64) -> bool {
        !TRACES || matches!(self.want, Want::Forecasts(_))
    }

    #[inline(always)]
    fn forecast(&mut self, row: usize, _: Kind, forecast: &Forecast<R>, _: f64) {
        let Forecast { expected, loss, win, draw, goals: [a, b] } = *forecast;
        match self.want {
            Want::Forecasts(1) => self.table[row] = self.mean(expected),
            Want::Forecasts(width) => {
                for (column, value) in [expected, loss, win, draw, a, b].into_iter().enumerate() {
                    if column < width {
                        self.table[row * width + column] = self.mean(value);
                    }
                }
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn before(&mut self, seat: usize, skill: &Skill, belief: Belief<R>) {
        if self.traces(skill) {
            self.add(3 * seat, belief.mean);
        }
    }

    #[inline(always)]
    fn after(&mut self, seat: usize, skill: &Skill, belief: Belief<R>) {
        if self.traces(skill) {
            self.add(3 * seat + 1, belief.mean);
            if skill.kalman().is_some() {
                self.add(3 * seat + 2, belief.variance);
            }
        }
    }

    #[inline(always)]
    fn skill(&mut self, row: usize, skill: &Skill, sum: &Sum<R>) {
        if TRACES && let Want::Skills(skills) = self.want {
            let at = 2 * (row * skills + skill.column);
            self.add(at, sum.mean);
            self.add(at + 1, sum.variance);
        }
    }

    #[inline(always)]
    fn weight(&mut self, row: usize, regressor: &Regressor, weight: &R) {
        if TRACES && let Want::Weights(width) = self.want {
            self.add(row * width + regressor.column, *weight);
        }
    }
}
