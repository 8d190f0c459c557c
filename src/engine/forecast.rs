//! Stage 4: forecasts from the sums that the update noted, with what acts on the forecast alone.

use super::chunk::{Chunk, Columns, Soundness};
use super::layout::Layout;
use super::sink::Sink;
use super::update::row_of;
use crate::math::Real;
use crate::model::Size;
use crate::model::outcome::Forecast;

#[inline(never)]
pub fn forecast<L: Layout, S: Sink<L::Real>>(
    Chunk { model, p, tile, steps }: &Chunk<L>,
    columns: &mut Columns<L::Real>,
    sink: &mut S,
    sound: &mut Soundness<L::Real>,
) {
    L::Real::vectorize(
        #[inline(always)]
        || {
            let (rows, ready) = (&mut columns.sums[..steps.len()], model.forecasts_as_it_learns());
            if let Some(sharpness) = model.sharpness {
                rows.iter_mut().for_each(
                    #[inline(always)]
                    |row| row.means[0] = row.means[0] * p[sharpness],
                );
            }
            for term in &model.forecast_terms {
                let (weight, values) = (p[term.weight], &tile.inputs[term.input]);
                for (step, row) in steps.clone().zip(&mut *rows) {
                    let sum = &mut row.means[usize::from(term.pace)];
                    *sum = weight.mul_add(L::load(values, step), *sum);
                }
            }
            if !ready {
                for (row, terms) in rows.iter_mut().zip(&columns.terms) {
                    if !model.slopes.is_empty() {
                        row.means[0] = row.means[0] * terms.slope;
                    }
                    if let Some(shrinkage) = model.shrinkage {
                        let spread = p[shrinkage].mul_add(row.variance, L::Real::one());
                        row.means[0] = row.means[0] / spread.sqrt();
                    }
                }
            }
            for (step, row) in steps.clone().zip(&*rows) {
                let score = tile.score[step * L::ROWS];
                if !sink.wants(step, score) {
                    continue;
                }
                let forecast = if ready {
                    Forecast::binary(row.chances)
                } else {
                    let mut size = Size::of(row.means[0]);
                    size.add(row.means[1]);
                    if sound.note(size.within_bound(), step, sink.is_strict()) {
                        return;
                    }
                    model.outcome.forecast(p, &row_of::<L>(model.outcome, tile, step, row.means))
                };
                sink.forecast(step, model.outcome.kind(), &forecast, score);
            }
        },
    )
}
