//! Writes the tape for plain models, which need nothing of the past but the number of matches.

use std::ops::Range;

use super::{Access, Duel, Ledger, Record};
use crate::error::Result;
use crate::matches::Batch;
use crate::memory;

impl Ledger {
    /// Returns the highest count that it wrote. It goes over a few rows at a time in short passes,
    /// most of which most batches skip.
    #[inline(always)]
    pub(super) fn write_duels(
        &mut self,
        duels: &mut [Duel],
        batch: &Batch,
        rows: Range<usize>,
        access: Access,
    ) -> Result<u32> {
        const AT_A_TIME: usize = 32;
        let mut most = 0;
        let (records, clock) = (&mut self.rosters[0].records, &mut self.clock[0]);
        let far = memory::outgrows_cache(records);
        let mut times = [clock.now; AT_A_TIME];
        for (index, duels) in duels[..rows.len()].chunks_mut(AT_A_TIME).enumerate() {
            let start = rows.start + index * AT_A_TIME;
            let rows = start..start + duels.len();
            let later = start + 8 * AT_A_TIME..start + 9 * AT_A_TIME;
            if later.start < batch.rows {
                memory::prefetch_all(batch.score.unwrap_or_default(), later.clone());
                memory::prefetch_all(batch.sides[0].members, later.clone());
                memory::prefetch_all(batch.sides[1].members, later);
                (0..AT_A_TIME).step_by(2).for_each(|row| memory::claim(duels, 2 * AT_A_TIME + row));
            }
            let (a, b) =
                (&batch.sides[0].members[rows.clone()], &batch.sides[1].members[rows.clone()]);
            for ((row, duel), (&a, &b)) in rows.clone().zip(&mut *duels).zip(a.iter().zip(b)) {
                let (score, weight) = batch.result(row);
                *duel = Duel { slots: [a, b], played: [0; 2], score, weight };
            }
            if let Some(codes) = &self.entity_codes {
                for duel in &mut *duels {
                    duel.slots = duel.slots.map(|code| codes[code as usize]);
                }
            }
            if far {
                for &Duel { slots: [a, b], .. } in &*duels {
                    memory::prefetch(records, a as usize);
                    memory::prefetch(records, b as usize);
                }
            }
            if let Some(version) = access.version() {
                for &Duel { slots: [a, b], .. } in &*duels {
                    records.remember(a as usize..a as usize + 1, version)?;
                    records.remember(b as usize..b as usize + 1, version)?;
                }
            }
            if let Some(given) = batch.time {
                for ((row, duel), time) in rows.zip(&*duels).zip(&mut times) {
                    clock.check(given[row], batch, row)?;
                    if duel.weight > 0.0 && !given[row].is_nan() {
                        clock.now = given[row];
                    }
                    *time = clock.now;
                }
            }
            if let Some(played) = count(duels, &times, records) {
                (most, clock.open_period) = (played.max(most), f64::NAN);
            }
        }
        Ok(most)
    }
}

/// Counts the rows that teach. Returns the highest count before one of them, if there are any.
#[inline(always)]
fn count(duels: &mut [Duel], times: &[f64], records: &mut [Record]) -> Option<u32> {
    let (mut most, mut taught) = (0, false);
    for (duel, &time) in duels.iter_mut().zip(times).filter(|(duel, _)| duel.weight > 0.0) {
        duel.played = duel.slots.map(|slot| records[slot as usize].tally(time));
        (most, taught) = (most.max(duel.played[0]).max(duel.played[1]), true);
    }
    taught.then_some(most)
}
