//! The running mean of the ratings in play, from which newcomers start.

use super::cells::Cells;
use super::chunk::{Chunk, Columns};
use super::layout::{Layout, OneRow};
use super::rule::{FixedK, Rule, Step};
use crate::math::Real;
use crate::model::Belief;
use crate::model::outcome::Evidence;

/// Its step is damped, so that the rows of a long period cannot overshoot between them.
pub const RULE: FixedK = FixedK { damped: true };

/// Before this row, or before the period that it `continues`.
#[inline(always)]
pub fn level<R: Real>(pool: &Cells<R>, continues: bool) -> R {
    match continues {
        true => pool.read_period::<OneRow<R>, 1>(RULE, 0).mean,
        false => pool.read::<OneRow<R>, _, 1>(RULE, &[0]).mean,
    }
}

/// The K and the step that move the pool a share `rate` of the way to a row's mean rating.
#[inline(always)]
fn step<R: Real>(start: Belief<R>, rate: R, (mean, weight): (R, f64)) -> (R, Step<R>) {
    let k = rate / (-rate + 1.0);
    let evidence = Evidence { gradient: (mean - start.mean) * weight, ..Evidence::none() };
    (k, Step::new(evidence, k * weight))
}

/// Takes in one row. A row in a period says whether it `continues` it.
#[inline(always)]
pub fn learn<R: Real>(pool: &mut Cells<R>, rate: R, row: (R, f64), continues: Option<bool>) {
    let start = Belief::certain(level(pool, continues == Some(true)));
    let (k, mut step) = step(start, rate, row);
    if let Some(continues) = continues {
        step = pool.add_to_period::<OneRow<R>, 1>(RULE, (0, continues), start, step);
    }
    pool.write::<OneRow<R>, _, 1>(RULE, (&[0], &[0]), RULE.learn(start, k, &step));
}

/// Rows in lanes are out of order, so the pool takes them in only when it is needed: those before
/// row `end`, which have all been rated by then.
#[inline(always)]
pub fn catch_up<L: Layout>(
    Chunk { model, p, tile, .. }: &Chunk<L>,
    pool: &mut Cells<L::Cell>,
    columns: &mut Columns<L::Real>,
    end: usize,
) {
    let Some(newcomers) = model.newcomers else { return };
    let (rate, mut level) = (L::cell(&p[newcomers.rate], 0), Belief::certain(level(pool, false)));
    for &position in &tile.positions[std::mem::replace(&mut columns.pooled, end)..end] {
        let (position, weight) = (position as usize, tile.weight[position as usize]);
        if weight > 0.0 {
            let mean = L::cell(&columns.mean_ratings[position / L::ROWS], position % L::ROWS);
            let (k, step) = step(level, rate, (mean, weight));
            level = RULE.learn(level, k, &step);
        }
    }
    pool.write::<OneRow<L::Cell>, _, 1>(RULE, (&[0], &[0]), level);
}
