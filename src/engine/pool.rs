//! The running mean of the ratings in play, from which newcomers start.

use super::cells::Cells;
use super::layout::OneRow;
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

/// Moves the pool a share `rate` of the way to a row's mean rating. A row in a period says whether
/// it `continues` it.
#[inline(always)]
pub fn learn<R: Real>(
    pool: &mut Cells<R>,
    rate: R,
    (mean, weight): (R, f64),
    continues: Option<bool>,
) {
    let start = Belief::certain(level(pool, continues == Some(true)));
    let k = rate / (-rate + 1.0);
    let evidence = Evidence { gradient: (mean - start.mean) * weight, ..Evidence::none() };
    let mut step = Step::new(evidence, k * weight);
    if let Some(continues) = continues {
        step = pool.add_to_period::<OneRow<R>, 1>(RULE, (0, continues), start, step);
    }
    pool.write::<OneRow<R>, _, 1>(RULE, (&[0], &[0]), RULE.learn(start, k, &step));
}
