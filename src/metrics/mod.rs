//! How good forecasts were. Sums run in lanes; what no parameter can change is counted once.

mod counts;
mod sums;

pub use self::counts::ResultCounts;
pub use self::sums::{SLICE, Sums, Totals};
use crate::error::Result;
use crate::math::{Cpu, Job, Level, Real};
use crate::model::outcome::{Forecast, Kind};
use crate::threads::Workers;

/// The rows that count: those from `first` on that have a result and that `mask` lets through.
#[derive(Clone, Copy)]
pub struct Window<'a> {
    pub first: usize,
    pub mask: Option<&'a [bool]>,
}

impl Window<'_> {
    #[inline(always)]
    pub fn scores(&self, row: usize, score: f64) -> bool {
        row >= self.first && !score.is_nan() && self.mask.is_none_or(|mask| mask[row])
    }
}

/// Forecasts that were made earlier: for each result, the first `width` of expected, loss, win,
/// draw, each side's goals and the chance of the score.
pub struct Recorded<'a> {
    pub kind: Kind,
    pub forecasts: &'a [f64],
    pub width: usize,
    pub scores: &'a [f64],
    pub window: Window<'a>,
}

impl Recorded<'_> {
    pub fn totals(&self, level: Level, workers: &Workers) -> Result<Totals> {
        const TASK: usize = 64 * SLICE;
        let rows = self.window.first..self.scores.len();
        let mut parts = vec![Totals::default(); rows.len().div_ceil(TASK)];
        workers.each(
            rows.len(),
            rows.clone().step_by(TASK).zip(&mut parts),
            |(start, totals)| {
                for start in (start..rows.end.min(start + TASK)).step_by(SLICE) {
                    let rows = start..rows.end.min(start + SLICE);
                    *totals += level.run(Slice(self, rows));
                }
                workers.progress(0)
            },
        )?;
        let mut totals = Totals::default();
        parts.into_iter().for_each(|part| totals += part);
        Ok(totals)
    }

    #[inline(always)]
    fn forecast<R: Real>(&self, row: usize) -> Forecast<R> {
        let at = |column: usize| R::splat(self.forecasts[row * self.width + column]);
        match self.width {
            1 => Forecast::binary((at(0), -at(0) + 1.0)),
            2 => Forecast::binary((at(0), at(1))),
            7 => Forecast { scoreline: at(6), ..Forecast::three_way(at(2), at(3), at(1)) },
            _ => Forecast::three_way(at(2), at(3), at(1)),
        }
    }
}

struct Slice<'a>(&'a Recorded<'a>, std::ops::Range<usize>);

impl Job for Slice<'_> {
    type Output = Totals;

    fn run<C: Cpu>(self) -> Totals {
        let Self(recorded, rows) = self;
        C::One::vectorize(
            #[inline(always)]
            || {
                let mut sums = Sums::<C::One>::empty();
                for row in rows {
                    let score = recorded.scores[row];
                    if recorded.window.scores(row, score) {
                        sums.add(recorded.kind, &recorded.forecast(row), score);
                    }
                }
                let mut totals = [Totals::default()];
                sums.add_to(&mut totals);
                totals[0]
            },
        )
    }
}
