//! Plain Elo, with its stages in one loop. It gives the bits that the separate stages would.

use std::ops::Range;

use super::block::Learnt;
use super::chunk::Soundness;
use super::rule::{FixedK, Rule, Step};
use super::sink::Sink;
use crate::math::{Real, inlined};
use crate::model::outcome::{Forecast, Kind, Logistic};
use crate::model::{Belief, Size};
use crate::prepare::{PlainRow, Tile};

/// Both sides' chances, and their ratings after the row.
#[inline(always)]
pub fn rate_row<R: Real>([a, b]: [R; 2], k: [R; 2], score: R, weight: R) -> ((R, R), [R; 2]) {
    const RULE: FixedK = FixedK { damped: false };
    let likelihood = Logistic::of_certain_gap(a - b, score);
    let step = Step::undamped(likelihood.gap.times(weight));
    let a = RULE.learn(Belief::certain(a), k[0], &RULE.share(&step, 1.0));
    let b = RULE.learn(Belief::certain(b), k[1], &RULE.share(&step, -1.0));
    (likelihood.chances, [a.mean, b.mean])
}

#[inline(always)]
pub fn size_of_row<R: Real>([a, b]: [R; 2], after: [R; 2]) -> Size<R> {
    let mut size = Size::of(a - b);
    size.add(after[0]);
    size.add(after[1]);
    size
}

#[inline(never)]
pub fn rate<R: Real, S: Sink<R>>(
    tile: &Tile,
    rows: Range<usize>,
    learnt: &mut Learnt<R>,
    sink: &mut S,
) -> Soundness<R> {
    let (state, p) = (&mut learnt.skills[0], &learnt.p);
    let Some(table) = &state.k else { unreachable!("a plain model has a schedule") };
    let rows = (rows.start, &tile.plain[rows]);
    R::vectorize(
        #[inline(always)]
        || match table.covering(tile.most_played) {
            // Without a call in the loop, everything stays in registers.
            Some(ks @ [.., _]) => {
                let k = inlined(
                    #[inline(always)]
                    |played: u32| ks[(played as usize).min(ks.len() - 1)],
                );
                rate_rows(rows, &mut state.cells.values, k, sink)
            }
            _ => rate_rows(
                rows,
                &mut state.cells.values,
                #[inline(always)]
                |played| table.get(played, p),
                sink,
            ),
        },
    )
}

#[inline(always)]
fn rate_rows<R: Real, S: Sink<R>>(
    (first, rows): (usize, &[PlainRow]),
    cells: &mut [R],
    k: impl Fn(u32) -> R,
    sink: &mut S,
) -> Soundness<R> {
    let mut sound = Soundness::new();
    // The last of these is the spare slot that a newcomer to a forecast reads.
    let Some((_, ratings @ [.., _])) = cells.split_last_mut() else { return sound };
    for (step, &PlainRow { slots, played, score, weight }) in (first..).zip(rows) {
        let [a, b] = slots.map(|slot| (slot as usize).min(ratings.len() - 1));
        let before = [ratings[a], ratings[b]];
        let (chances, after) =
            rate_row(before, [k(played[0]), k(played[1])], R::splat(score), R::splat(weight));
        if sink.wants(step, score) {
            sink.forecast(step, Kind::Binary, &Forecast::binary(chances), score);
        }
        let mut size = Size::of(before[0] - before[1]);
        if weight > 0.0 {
            (ratings[a], ratings[b], size) = (after[0], after[1], size_of_row(before, after));
        }
        if sound.note(size.within_bound(), step, sink.is_strict()) {
            break;
        }
    }
    sound
}
