//! Where forecasts go. Replays, sweeps and gradients differ in nothing else.

use std::ops::Range;

use super::chunk::{Chunk, Columns};
use super::layout::Layout;
use crate::math::Real;
use crate::metrics::{Sums, Window};
use crate::model::outcome::{Forecast, Kind};

/// Steps are counted from the start of the tile. `score` is that of a step's first row.
pub trait Sink<R: Real> {
    /// Whether one diverged lane ends the pass.
    #[inline(always)]
    fn is_strict(&self) -> bool {
        false
    }

    /// False only if it wants none of these steps.
    fn wants_any(&self, steps: Range<usize>) -> bool;
    fn wants(&self, step: usize, score: f64) -> bool;
    fn forecast(&mut self, step: usize, kind: Kind, forecast: &Forecast<R>, score: f64);

    /// Shown each chunk's columns when the stages are done with them.
    #[inline(always)]
    fn chunk<L: Layout<Real = R>>(&mut self, _: &Chunk<L>, _: &Columns<R>) {}
}

/// For the rows before a window.
pub struct Unscored;

impl<R: Real> Sink<R> for Unscored {
    #[inline(always)]
    fn wants_any(&self, _: Range<usize>) -> bool {
        false
    }

    #[inline(always)]
    fn wants(&self, _: usize, _: f64) -> bool {
        false
    }

    #[inline(always)]
    fn forecast(&mut self, _: usize, _: Kind, _: &Forecast<R>, _: f64) {}
}

/// Takes the forecasts of the rows that are scored.
pub struct Scored<'a, T> {
    pub window: Window<'a>,
    /// The tile's first row.
    pub first: usize,
    pub metrics: T,
}

pub trait Metrics<R> {
    fn add(&mut self, kind: Kind, forecast: &Forecast<R>, score: f64);
}

impl<R: Real> Metrics<R> for Sums<R> {
    #[inline(always)]
    fn add(&mut self, kind: Kind, forecast: &Forecast<R>, score: f64) {
        Sums::add(self, kind, forecast, score);
    }
}

impl<R: Real, T: Metrics<R>> Sink<R> for Scored<'_, T> {
    #[inline(always)]
    fn wants_any(&self, steps: Range<usize>) -> bool {
        let rows = self.first + steps.start..self.first + steps.end;
        rows.end > self.window.first
            && self.window.mask.is_none_or(|mask| mask[rows].contains(&true))
    }

    #[inline(always)]
    fn wants(&self, step: usize, score: f64) -> bool {
        self.window.scores(self.first + step, score)
    }

    #[inline(always)]
    fn forecast(&mut self, _: usize, kind: Kind, forecast: &Forecast<R>, score: f64) {
        self.metrics.add(kind, forecast, score);
    }
}
