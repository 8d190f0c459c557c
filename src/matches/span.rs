//! What checks need to know about a column of numbers, found while it is copied.

use crate::error::Result;
use crate::memory;
use crate::threads::Workers;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    /// The least and the greatest value, leaving NaNs out.
    pub low: f64,
    pub high: f64,
    pub has_nan: bool,
}

impl Span {
    const EMPTY: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY, has_nan: false };

    fn of(values: &[f64]) -> Self {
        // Separate running values for each place in a run of eight let the loop vectorize.
        let (mut low, mut high, mut nans) =
            ([Self::EMPTY.low; 8], [Self::EMPTY.high; 8], [0u64; 8]);
        let mut see = |run: &[f64]| {
            for (place, &value) in run.iter().enumerate() {
                low[place] = if value < low[place] { value } else { low[place] };
                high[place] = if value > high[place] { value } else { high[place] };
                nans[place] |= if value.is_nan() { u64::MAX } else { 0 };
            }
        };
        let (runs, rest) = values.as_chunks::<8>();
        runs.iter().for_each(|run| see(run));
        see(rest);
        let spans = (0..8).map(|at| Self { low: low[at], high: high[at], has_nan: nans[at] != 0 });
        spans.fold(Self::EMPTY, Self::union)
    }

    fn union(self, other: Self) -> Self {
        let (low, high) = (self.low.min(other.low), self.high.max(other.high));
        Self { low, high, has_nan: self.has_nan | other.has_nan }
    }
}

pub fn copy_with_span(values: &[f64], workers: &Workers) -> Result<(Vec<f64>, Span)> {
    const TASK: usize = 1 << 18;
    const IN_CACHE: usize = 1 << 11;
    let mut copy = memory::zeros(values.len())?;
    let mut spans = vec![Span::EMPTY; values.len().div_ceil(TASK)];
    let tasks = values.chunks(TASK).zip(copy.chunks_mut(TASK)).zip(&mut spans);
    workers.each(values.len(), tasks, |((from, to), span)| {
        for (from, to) in from.chunks(IN_CACHE).zip(to.chunks_mut(IN_CACHE)) {
            to.copy_from_slice(from);
            *span = span.union(Span::of(from));
        }
        Ok(())
    })?;
    Ok((copy, spans.into_iter().fold(Span::EMPTY, Span::union)))
}
