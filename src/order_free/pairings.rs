//! Rows become pairings, and their order is forgotten.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::error::{Error, Result};
use crate::matches::Batch;
use crate::memory;
use crate::threads::Workers;

/// Rows between two looks at the workers.
const SLICE: usize = 1 << 16;
const UNSEEN: u32 = u32::MAX;

#[derive(Default)]
pub struct Pairings {
    /// The lower code comes first, and `values` and `wins` are as that side sees them.
    pub pairs: Vec<[u32; 2]>,
    pub values: Vec<f64>,
    /// The weighted wins of both sides of each pairing. A draw is half a win for each.
    pub wins: Vec<[f64; 2]>,
    /// Each entity's number of rated rows.
    pub matches: Vec<i64>,
    /// If asked for, where each row's side a is in the flattened `wins`. −1 is an unrated row.
    pub places: Vec<i64>,
}

/// Numbers things as they are first seen. The caller keeps the things themselves.
#[derive(Default)]
struct Numbering {
    table: HashTable<[u32; 2]>,
    hashes: RandomState,
}

impl Numbering {
    /// The number of the thing with this hash that `is_it`, or else the next number.
    #[inline(always)]
    fn number(&mut self, hash: u64, is_it: impl Fn(usize) -> bool) -> Result<usize> {
        // Half of the hash is kept, so that growing the table never looks at the things.
        let widen = |half: u32| u64::from(half) << 32 | u64::from(half);
        let (half, next) = (hash as u32, self.table.len());
        let found = self.table.find(widen(half), |&[kept, at]| kept == half && is_it(at as usize));
        if let Some(&[_, number]) = found {
            return Ok(number as usize);
        }
        self.table.try_reserve(1, |&[kept, _]| widen(kept))?;
        self.table.insert_unique(widen(half), [half, next as u32], |&[kept, _]| widen(kept));
        Ok(next)
    }
}

/// Sums the rated rows, which have a regressor in each of their `numbers`.
pub fn pairings(
    batch: &Batch,
    entities: usize,
    with_places: bool,
    workers: &Workers,
) -> Result<Pairings> {
    if batch.has_teams() {
        return Err(Error::input("a leaderboard takes one entity a side, and these are teams"));
    }
    let mut found = Pairings { matches: memory::zeros(entities)?, ..Pairings::default() };
    found.places = memory::filled(if with_places { batch.rows } else { 0 }, -1)?;
    let mut numbering = Numbering::default();
    // Where rows outnumber the possible pairs, a square of pairing numbers saves hashing most rows.
    let crowded = batch.numbers.is_empty() && entities.saturating_mul(entities) <= batch.rows;
    let mut square = memory::filled(if crowded { entities * entities } else { 0 }, UNSEEN)?;
    for_rated_rows(batch, workers, |row| {
        let [a, b] = batch.sides.map(|side| side.members[row] as usize);
        let pairing = match square.get_mut(a * entities + b) {
            Some(&mut pairing) if pairing != UNSEEN => pairing as usize,
            place => {
                let pairing = found.pairing_of(batch, row, &mut numbering)?;
                place.into_iter().for_each(|place| *place = pairing as u32);
                pairing
            }
        };
        let (side, (score, weight)) = (usize::from(a > b), batch.result(row));
        found.wins[pairing][side] += weight * score;
        found.wins[pairing][1 - side] += weight * (1.0 - score);
        found.matches[a] += 1;
        found.matches[b] += 1;
        if with_places {
            found.places[row] = (2 * pairing + side) as i64;
        }
        Ok(())
    })?;
    Ok(found)
}

impl Pairings {
    /// The row's pairing, which is added if it is new.
    fn pairing_of(&mut self, batch: &Batch, row: usize, pairings: &mut Numbering) -> Result<usize> {
        let [a, b] = batch.sides.map(|side| side.members[row]);
        let (pair, sign) = ([a.min(b), a.max(b)], if a > b { -1.0 } else { 1.0 });
        // Adding 0 turns −0 into 0, so that equal values have equal bits.
        let values = || batch.numbers.iter().map(|column| column[row] * sign + 0.0);
        let (mut hasher, width) = (pairings.hashes.build_hasher(), batch.numbers.len());
        hasher.write_u64(bytemuck::cast(pair));
        values().for_each(|value| hasher.write_u64(value.to_bits()));
        let pairing = pairings.number(hasher.finish(), |pairing| {
            self.pairs[pairing] == pair
                && values().zip(&self.values[pairing * width..]).all(|(ours, &kept)| ours == kept)
        })?;
        if pairing == self.pairs.len() {
            memory::grow(&mut self.pairs, pairing + 1, pair)?;
            memory::grow(&mut self.wins, pairing + 1, [0.0; 2])?;
            memory::reserve(&mut self.values, width)?;
            self.values.extend(values());
        }
        Ok(pairing)
    }
}

/// The first of each set of rated rows with one pairing, result and weight, and the set's size.
pub fn repeats(batch: &Batch, places: &[i64], workers: &Workers) -> Result<Vec<[i64; 2]>> {
    let key = |row: usize| {
        let (score, weight) = batch.result(row);
        let score = if places[row] % 2 == 0 { score } else { 1.0 - score };
        (places[row] / 2, score.to_bits(), weight.to_bits())
    };
    let (mut numbering, mut sets) = (Numbering::default(), Vec::<[i64; 2]>::new());
    for_rated_rows(batch, workers, |row| {
        let ours = key(row);
        let hash = numbering.hashes.hash_one(ours);
        let set = numbering.number(hash, |at| key(sets[at][0] as usize) == ours)?;
        memory::grow(&mut sets, set + 1, [row as i64, 0])?;
        sets[set][1] += 1;
        Ok(())
    })?;
    Ok(sets)
}

#[inline(always)]
fn for_rated_rows(
    batch: &Batch,
    workers: &Workers,
    mut visit: impl FnMut(usize) -> Result<()>,
) -> Result<()> {
    for first in (0..batch.rows).step_by(SLICE) {
        for row in first..batch.rows.min(first + SLICE) {
            if batch.result(row).1 > 0.0 {
                visit(row)?;
            }
        }
        workers.progress(0)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matches::SideView;

    const SIDES: [[u32; 5]; 2] = [[0, 1, 1, 0, 0], [1, 0, 0, 1, 1]];

    fn batch<'a>(numbers: &'a [&'a [f64]]) -> Batch<'a> {
        let fixtures = Batch::fixtures([SideView::of(&SIDES[0]), SideView::of(&SIDES[1])]);
        Batch { score: Some(&[1.0, 0.0, 0.5, f64::NAN, 0.0]), numbers, ..fixtures }
    }

    #[test]
    fn mirrored_rows_share_a_pairing_with_or_without_the_square() {
        let (batch, workers) = (batch(&[]), Workers::unwatched(1));
        for entities in [2, 100] {
            let found = pairings(&batch, entities, true, &workers).unwrap();
            assert_eq!((found.pairs, found.wins), (vec![[0, 1]], vec![[2.5, 1.5]]));
            assert_eq!(found.places, [0, 1, 1, -1, 0]);
            assert_eq!(repeats(&batch, &found.places, &workers).unwrap(), [[0, 2], [2, 1], [4, 1]]);
        }
    }

    #[test]
    fn a_regressor_changes_sign_with_the_sides() {
        let numbers: [&[f64]; 1] = [&[2.0, -2.0, 0.0, 9.0, 0.0]];
        let found = pairings(&batch(&numbers), 2, false, &Workers::unwatched(1)).unwrap();
        assert_eq!((found.values, found.wins), (vec![2.0, 0.0], vec![[2.0, 0.0], [0.5, 1.5]]));
    }
}
