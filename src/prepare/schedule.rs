//! Puts rows that share no entity side by side, so that one parameter set can fill SIMD lanes.
//!
//! Each row goes into the first step with a free lane after every earlier row of its entities. An
//! entity then meets its matches in their order, so every bit is as if the rows went one by one.

use super::Tile;
use crate::error::Result;
use crate::matches::ABSENT;
use crate::memory;

pub const ROWS_IN_LANES: usize = 8;
/// Entities share these by their low bits, which at worst makes a row wait for no reason.
const BUCKETS: usize = 1 << 14;

#[derive(Default)]
pub struct Schedule {
    /// The first step in which a bucket's entities are free.
    ready: Vec<u16>,
    /// How many rows each step has, and a bit for each step that is full.
    filled: Vec<u8>,
    full: Vec<u64>,
}

impl Schedule {
    /// Sets the tile's `steps`, `positions` and `row_at`, unless lanes would be too empty to pay.
    /// Each row comes with its entities, and with whether it must follow all the rows before it.
    pub fn arrange(
        &mut self,
        rows: impl ExactSizeIterator<Item = ([u32; 2], bool)>,
        tile: &mut Tile,
    ) -> Result<bool> {
        let most_steps = (rows.len() * 2 / 5).min(u16::MAX.into());
        memory::refill(&mut self.ready, BUCKETS, 0)?;
        memory::refill(&mut self.filled, most_steps, 0)?;
        memory::refill(&mut self.full, most_steps / 64 + 2, 0)?;
        memory::refill(&mut tile.positions, rows.len(), 0)?;
        let (ready, mut steps) = (&mut self.ready[..BUCKETS], 0);
        for ((entities, follows_all), position) in rows.zip(&mut tile.positions) {
            let [a, b] = entities.map(|entity| entity as usize % BUCKETS);
            let earliest = if follows_all { steps } else { ready[a].max(ready[b]).into() };
            let step = first_clear_bit(&self.full, earliest);
            let Some(filled) = self.filled.get_mut(step) else { return Ok(false) };
            *position = (step * ROWS_IN_LANES) as u32 + u32::from(*filled);
            *filled += 1;
            self.full[step / 64] |= u64::from(usize::from(*filled) == ROWS_IN_LANES) << (step % 64);
            (ready[a], ready[b]) = (step as u16 + 1, step as u16 + 1);
            steps = steps.max(step + 1);
        }
        tile.steps = steps;
        memory::refill(&mut tile.row_at, steps * ROWS_IN_LANES, ABSENT)?;
        (0..)
            .zip(&tile.positions)
            .for_each(|(row, &position)| tile.row_at[position as usize] = row);
        Ok(true)
    }
}

#[inline(always)]
fn first_clear_bit(words: &[u64], from: usize) -> usize {
    let (mut word, mut clear) = (from / 64, !words[from / 64] & (u64::MAX << (from % 64)));
    while clear == 0 {
        word += 1;
        clear = !words[word];
    }
    word * 64 + clear.trailing_zeros() as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_follows_the_earlier_rows_of_its_entities_and_a_debut_follows_all() {
        let rows: Vec<_> =
            (0..4000u32).map(|row| ([row * 7 % 61, 61 + row * 11 % 53], row % 97 == 0)).collect();
        let mut tile = Tile::default();
        assert_eq!(Schedule::default().arrange(rows.iter().copied(), &mut tile), Ok(true));
        let step = |row: usize| tile.positions[row] as usize / ROWS_IN_LANES;
        for (row, (entities, follows_all)) in rows.iter().enumerate() {
            assert_eq!(tile.row_at[tile.positions[row] as usize], row as u32);
            for (earlier, (others, _)) in rows[..row].iter().enumerate() {
                let waits = *follows_all || others.iter().any(|other| entities.contains(other));
                assert!(!waits || step(earlier) < step(row));
            }
        }
        assert!(tile.steps < 600);
    }

    #[test]
    fn one_entity_in_every_row_is_not_worth_lanes() {
        let rows = (1..1000).map(|row| ([0, row], false));
        assert_eq!(Schedule::default().arrange(rows, &mut Tile::default()), Ok(false));
    }
}
