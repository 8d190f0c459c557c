//! Rows become cells, and their order is forgotten.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::error::Result;
use crate::matches::Batch;
use crate::memory;
use crate::threads::Crew;

/// Rows between two looks at the crew.
const SLICE: usize = 1 << 16;

#[derive(Default)]
pub struct Tally {
    /// The lower code comes first, and `values` and `wins` are as that side sees them.
    pub pairs: Vec<[u32; 2]>,
    pub values: Vec<f64>,
    /// The weighted wins of both sides of each cell. A draw is half a win for each.
    pub wins: Vec<[f64; 2]>,
    /// Each entity's number of rated rows.
    pub matches: Vec<i64>,
    /// If asked for, where each row's side a is in the flattened `wins`. −1 is an unrated row.
    pub slots: Vec<i64>,
}

/// Numbers things as they are first seen. The caller keeps the things themselves.
#[derive(Default)]
struct Numbering(HashTable<[u32; 2]>);

impl Numbering {
    /// The number of the thing with this hash that `is_it`, or else the next number.
    #[inline(always)]
    fn number(&mut self, hash: u64, is_it: impl Fn(usize) -> bool) -> Result<usize> {
        // Half of the hash is kept, so that growing the table never looks at the things.
        let widen = |half: u32| u64::from(half) << 32 | u64::from(half);
        let (half, next) = (hash as u32, self.0.len());
        let found = self.0.find(widen(half), |&[kept, at]| kept == half && is_it(at as usize));
        if let Some(&[_, number]) = found {
            return Ok(number as usize);
        }
        self.0.try_reserve(1, |&[kept, _]| widen(kept))?;
        self.0.insert_unique(widen(half), [half, next as u32], |&[kept, _]| widen(kept));
        Ok(next)
    }
}

/// Sums the rated rows, which have one entity a side and a regressor in each of their `numbers`.
pub fn tally(batch: &Batch, entities: usize, with_slots: bool, crew: &Crew) -> Result<Tally> {
    let mut tally = Tally { matches: memory::zeros(entities)?, ..Tally::default() };
    tally.slots = memory::filled(if with_slots { batch.rows } else { 0 }, -1)?;
    let (mut cells, hashes, width) =
        (Numbering::default(), RandomState::default(), batch.numbers.len());
    for row in (0..batch.rows).filter(|&row| batch.teaches(row)) {
        let [a, b] = batch.sides.map(|side| side.members[row]);
        let (pair, side) = ([a.min(b), a.max(b)], usize::from(a > b));
        // Adding 0 turns −0 into 0, so that equal values have equal bits.
        let values = || batch.numbers.iter().map(|column| column[row] * [1.0, -1.0][side] + 0.0);
        let mut hasher = hashes.build_hasher();
        hasher.write_u64(bytemuck::cast(pair));
        values().for_each(|value| hasher.write_u64(value.to_bits()));
        let cell = cells.number(hasher.finish(), |cell| {
            tally.pairs[cell] == pair
                && values().zip(&tally.values[cell * width..]).all(|(ours, &kept)| ours == kept)
        })?;
        if cell == tally.pairs.len() {
            memory::grow(&mut tally.pairs, cell + 1, pair)?;
            memory::grow(&mut tally.wins, cell + 1, [0.0; 2])?;
            memory::reserve(&mut tally.values, width)?;
            tally.values.extend(values());
        }
        let (score, weight) = (batch.score(row), batch.weight(row));
        tally.wins[cell][side] += weight * score;
        tally.wins[cell][1 - side] += weight * (1.0 - score);
        tally.matches[a as usize] += 1;
        tally.matches[b as usize] += 1;
        if with_slots {
            tally.slots[row] = (2 * cell + side) as i64;
        }
        if row % SLICE == 0 {
            crew.progress(0)?;
        }
    }
    Ok(tally)
}

/// The first of each set of rated rows with one cell, result and weight, and the size of the set.
pub fn repeats(batch: &Batch, slots: &[i64], crew: &Crew) -> Result<Vec<[i64; 2]>> {
    let key = |row: usize| {
        let score = if slots[row] % 2 == 0 { batch.score(row) } else { 1.0 - batch.score(row) };
        (slots[row] / 2, score.to_bits(), batch.weight(row).to_bits())
    };
    let (mut numbering, hashes) = (Numbering::default(), RandomState::default());
    let mut sets: Vec<[i64; 2]> = Vec::new();
    for row in (0..batch.rows).filter(|&row| batch.teaches(row)) {
        let ours = key(row);
        let set =
            numbering.number(hashes.hash_one(ours), |at| key(sets[at][0] as usize) == ours)?;
        memory::grow(&mut sets, set + 1, [row as i64, 0])?;
        sets[set][1] += 1;
        if row % SLICE == 0 {
            crew.progress(0)?;
        }
    }
    Ok(sets)
}
