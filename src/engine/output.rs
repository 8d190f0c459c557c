//! The tables that a replay can fill, with one model's values or with an ensemble's means.

use std::ops::Range;

use super::chunk::{Chunk, Columns};
use super::layout::Layout;
use super::sink::Sink;
use crate::matches::Batch;
use crate::math::Real;
use crate::model::Input;
use crate::model::outcome::{Forecast, Kind};

#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    /// For each row, this many of: expected, loss, win, draw, each side's goals, and the chance of
    /// the goals that were scored.
    Forecasts(usize),
    /// For each participant: its rating before, its rating after, and its variance after.
    Ratings,
    /// For each row, the mean and the variance of the sides' sum of each of this many skills, and
    /// then what the inputs add to the gap.
    Skills(usize),
    /// For each row, this many regressors' weights after it.
    Weights(usize),
}

impl Output {
    /// Where these rows are in the table.
    #[inline]
    pub fn span(self, batch: &Batch, rows: Range<usize>) -> Range<usize> {
        let before = |row| match self {
            Self::Forecasts(width) | Self::Weights(width) => row * width,
            Self::Ratings => batch.participants_before(row) * 3,
            Self::Skills(skills) => row * (2 * skills + 1),
        };
        before(rows.start)..before(rows.end)
    }
}

#[inline(always)]
fn each_column<R: Real>(forecast: &Forecast<R>, width: usize, mut visit: impl FnMut(usize, R)) {
    let Forecast { expected, loss, win, draw, goals: [a, b], scoreline } = *forecast;
    if width == 1 {
        return visit(0, expected);
    }
    for (column, value) in [expected, loss, win, draw, a, b, scoreline].into_iter().enumerate() {
        if column < width {
            visit(column, value);
        }
    }
}

/// Fills a tile's part of a table, which starts as zeros, with means over the lanes.
pub struct Means<'a, R> {
    pub output: Output,
    /// Each lane's weight.
    pub shares: R,
    pub strict: bool,
    pub table: &'a mut [f64],
}

impl<R: Real> Sink<R> for Means<'_, R> {
    #[inline(always)]
    fn is_strict(&self) -> bool {
        self.strict
    }

    #[inline(always)]
    fn wants_any(&self, _: Range<usize>) -> bool {
        matches!(self.output, Output::Forecasts(1..))
    }

    #[inline(always)]
    fn wants(&self, _: usize, _: f64) -> bool {
        true
    }

    #[inline(always)]
    fn forecast(&mut self, row: usize, _: Kind, forecast: &Forecast<R>, _: f64) {
        if let Output::Forecasts(width) = self.output {
            each_column(
                forecast,
                width,
                #[inline(always)]
                |column, value| {
                    self.table[row * width + column] = (value * self.shares).sum();
                },
            );
        }
    }

    #[inline(always)]
    fn chunk<L: Layout<Real = R>>(&mut self, chunk: &Chunk<L>, columns: &Columns<R>) {
        if !matches!(self.output, Output::Forecasts(_)) {
            self.add_details(chunk, columns);
        }
    }
}

impl<R: Real> Means<'_, R> {
    #[inline(always)]
    fn add(&mut self, at: usize, value: R) {
        self.table[at] += (value * self.shares).sum();
    }

    #[inline(never)]
    fn add_details<L: Layout<Real = R>>(&mut self, chunk: &Chunk<L>, columns: &Columns<R>) {
        let Chunk { model, tile, .. } = *chunk;
        R::vectorize(
            #[inline(always)]
            || {
                for (at, row) in chunk.steps.clone().enumerate() {
                    let weights = &columns.weights[at * model.regressors.len()..];
                    match self.output {
                        Output::Forecasts(_) => {}
                        Output::Ratings => self.ratings(chunk, columns, row, weights),
                        Output::Skills(skills) => {
                            let first = row * (2 * skills + 1);
                            for (skill, columns) in model.skills.iter().zip(&columns.skills) {
                                self.add(first + 2 * skill.column, columns.totals[at].mean);
                                self.add(first + 2 * skill.column + 1, columns.totals[at].variance);
                            }
                            let inputs =
                                weighted(chunk, weights, 0, |input| tile.inputs[input][row]);
                            self.add(first + 2 * skills, inputs);
                        }
                        Output::Weights(width) => {
                            for (regressor, [_, after]) in model.regressors.iter().zip(weights) {
                                self.add(row * width + regressor.column, *after);
                            }
                        }
                    }
                }
            },
        )
    }

    /// A rating is the sum of the skills, and of the entity's own inputs, that count in every match.
    #[inline(always)]
    fn ratings<L: Layout<Real = R>>(
        &mut self,
        chunk: &Chunk<L>,
        columns: &Columns<R>,
        row: usize,
        weights: &[[R; 2]],
    ) {
        let (Chunk { model, tile, .. }, first) = (chunk, chunk.participants().start);
        for who in tile.participants_before(row)..tile.participants_before(row + 1) {
            for when in 0..2 {
                let own =
                    |input: Input| tile.own_values[input].get(who).map_or(0.0, |both| both[when]);
                let (mut mean, mut variance) = (weighted(chunk, weights, when, own), R::zero());
                for (skill, columns) in model.skills.iter().zip(&columns.skills) {
                    if skill.roster == 0 && !skill.pace {
                        let belief = &columns.beliefs[who - first][when];
                        (mean, variance) = (mean + belief.mean, variance + belief.variance);
                    }
                }
                self.add(3 * who + when, mean);
                if when == 1 {
                    self.add(3 * who + 2, variance);
                }
            }
        }
    }
}

/// What inputs with these values add to the forecast's gap, in units of the ratings.
#[inline(always)]
fn weighted<L: Layout>(
    Chunk { model, p, .. }: &Chunk<L>,
    weights: &[[L::Real; 2]],
    when: usize,
    value: impl Fn(Input) -> f64,
) -> L::Real {
    let mut sum = L::Real::zero();
    for term in model.forecast_terms.iter().filter(|term| !term.pace) {
        sum += p[term.weight] * value(term.input);
    }
    if let Some(sharpness) = model.sharpness {
        sum = sum / p[sharpness];
    }
    for term in model.terms.iter().filter(|term| !term.pace) {
        sum += p[term.weight] * value(term.input);
    }
    for (regressor, weight) in model.regressors.iter().zip(weights).filter(|each| !each.0.pace) {
        sum += weight[when] * value(regressor.input);
    }
    sum
}

/// Keeps the forecasts of rows in lanes: `width` values for each step.
pub struct ByPosition<R> {
    pub width: usize,
    pub values: Vec<R>,
}

impl<R: Real> Sink<R> for ByPosition<R> {
    #[inline(always)]
    fn is_strict(&self) -> bool {
        true
    }

    #[inline(always)]
    fn wants_any(&self, _: Range<usize>) -> bool {
        self.width > 0
    }

    #[inline(always)]
    fn wants(&self, _: usize, _: f64) -> bool {
        true
    }

    #[inline(always)]
    fn forecast(&mut self, step: usize, _: Kind, forecast: &Forecast<R>, _: f64) {
        let values = &mut self.values[step * self.width..];
        each_column(
            forecast,
            self.width,
            #[inline(always)]
            |column, value| values[column] = value,
        );
    }
}

impl<R: Real> ByPosition<R> {
    /// Writes them in the order of the rows, times a member's `share`.
    pub fn copy_to(&self, table: &mut [f64], positions: &[u32], share: f64) {
        let (values, width) = (&self.values, self.width);
        if width == 1 {
            for (place, &at) in table.iter_mut().zip(positions) {
                *place = values[at as usize / R::LANES].lane(at as usize % R::LANES) * share;
            }
            return;
        }
        for (row, &at) in table.chunks_exact_mut(width.max(1)).zip(positions) {
            for (place, value) in row.iter_mut().zip(&values[at as usize / R::LANES * width..]) {
                *place = value.lane(at as usize % R::LANES) * share;
            }
        }
    }
}
