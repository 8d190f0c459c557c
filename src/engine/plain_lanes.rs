//! Plain Elo with one parameter set leaves the lanes free, so consecutive rows take them. A row is
//! over so soon that guessing pays better than scheduling.
//!
//! The rows of a group are all rated from the ratings before the group. They are then kept in
//! order, up to the first that finds one of its ratings changed: the next group starts with that
//! one. So every bit is as if the rows had gone one by one.

use super::block::Learnt;
use super::plain::{rate_row, size_of_row};
use crate::math::{Mask, Real, inlined};
use crate::memory;
use crate::prepare::{PlainRow, Tile};

/// Rates from `row` for as long as that pays, and returns the first row that it left. It writes
/// each forecast times `share`.
#[inline(never)]
pub fn rate<W: Real, R: Real>(
    tile: &Tile,
    mut row: usize,
    learnt: &mut Learnt<R>,
    (forecasts, share): (&mut [f64], f64),
) -> usize {
    let (state, p) = (&mut learnt.skills[0], &learnt.p);
    let (Some(table), used) = (&state.k, state.cells.in_use().len()) else { return row };
    let (ratings, rows) = (&mut state.cells.values[..used], &tile.plain[..forecasts.len()]);
    let Some(last_slot) = ratings.len().checked_sub(1) else { return row };
    let constant_k = table.covering(u32::MAX).and_then(<[R]>::first).map(|k| k.lane(0));
    let far = memory::outgrows_cache(ratings);
    W::vectorize(
        #[inline(always)]
        || {
            // A group pays if about half of it is kept. This is how far ahead of that the last are.
            let mut credit = W::LANES;
            while let Some((group, later)) = rows[row..].split_at_checked(W::LANES) {
                if far {
                    for soon in later.iter().skip(W::LANES).take(W::LANES) {
                        soon.slots
                            .iter()
                            .for_each(|&slot| memory::prefetch(ratings, slot as usize));
                    }
                }
                let k = inlined(
                    #[inline(always)]
                    |side: usize| match constant_k {
                        Some(k) => W::splat(k),
                        None => W::from_fn(
                            #[inline(always)]
                            |lane| table.get(group[lane].played[side], p).lane(0),
                        ),
                    },
                );
                let rating = |lane: usize, side: usize| {
                    ratings[last_slot.min(group[lane].slots[side] as usize)].lane(0)
                };
                let before =
                    [W::from_fn(|lane| rating(lane, 0)), W::from_fn(|lane| rating(lane, 1))];
                let weight = W::from_fn(|lane| group[lane].weight);
                let score =
                    W::select(W::zero().lt(weight), W::from_fn(|lane| group[lane].score), weight);
                let ((forecast, _), after) = rate_row(before, [k(0), k(1)], score, weight);
                if !size_of_row(before, after).within_bound().all() {
                    break;
                }
                let forecast = forecast * share;
                for (lane, place) in forecasts[row..][..W::LANES].iter_mut().enumerate() {
                    *place = forecast.lane(lane);
                }
                let kept = keep(ratings, group, spread(&before), spread(&after));
                row += kept;
                let Some(left) = (credit + kept).checked_sub(W::LANES / 2) else { break };
                credit = left.min(4 * W::LANES);
            }
            row
        },
    )
}

/// Writes rows' ratings for as long as they are what the rows were rated from. Returns how many.
#[inline(always)]
fn keep<R: Real>(ratings: &mut [R], group: &[PlainRow], before: Spread, after: Spread) -> usize {
    for (lane, row) in group.iter().enumerate() {
        let [a, b] = row.slots.map(|slot| slot as usize);
        // A newcomer to a forecast has no slot, and goes alone.
        let unchanged = |slot: usize, before: f64| {
            ratings.get(slot).is_some_and(|now| now.lane(0).to_bits() == before.to_bits())
        };
        if !(unchanged(a, before[0][lane]) && unchanged(b, before[1][lane])) {
            return lane;
        }
        (ratings[a], ratings[b]) = (R::splat(after[0][lane]), R::splat(after[1][lane]));
    }
    group.len()
}

/// Each side's lanes as plain numbers, which a loop can index at no cost.
type Spread = [[f64; 16]; 2];

#[inline(always)]
fn spread<W: Real>(sides: &[W; 2]) -> Spread {
    let mut spread = Spread::default();
    for (numbers, side) in spread.iter_mut().zip(sides) {
        for (lane, number) in numbers[..W::LANES].iter_mut().enumerate() {
            *number = side.lane(lane);
        }
    }
    spread
}
