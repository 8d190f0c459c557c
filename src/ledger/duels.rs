//! Writes the tape for plain models, which need nothing of the past but the number of matches.

use std::ops::Range;

use super::clock::Clock;
use super::{Access, Duel, Ledger};
use crate::error::Result;
use crate::matches::Batch;

impl Ledger {
    /// Returns the highest count that it wrote. Each pass is short enough for the CPU to overlap
    /// the cache misses of many rows.
    #[inline]
    pub(super) fn write_duels(
        &mut self,
        duels: &mut [Duel],
        batch: &Batch,
        rows: Range<usize>,
        clock: &mut Clock,
        access: Access,
    ) -> Result<u32> {
        const IN_CACHE: usize = 512;
        let (batch, mut most) = (&{ *batch }, 0);
        let records = &mut self.rosters[0].records;
        for (start, duels) in
            rows.clone().step_by(IN_CACHE).zip(duels[..rows.len()].chunks_mut(IN_CACHE))
        {
            let [a, b] = batch.sides.map(|side| &side.members[start..]);
            for ((row, duel), (&a, &b)) in (start..).zip(&mut *duels).zip(a.iter().zip(b)) {
                let (score, weight) = batch.result(row);
                *duel = Duel { slots: [a, b], played: [0; 2], score, weight };
            }
            if let Some(codes) = &self.entity_codes {
                duels
                    .iter_mut()
                    .for_each(|duel| duel.slots = duel.slots.map(|code| codes[code as usize]));
            }
            if let Some(version) = access.version() {
                for slot in duels.iter().flat_map(|duel| duel.slots) {
                    records.remember(slot as usize..slot as usize + 1, version)?;
                }
            }
            let (records, mut now) = (&mut **records, *clock);
            for (row, duel) in (start..).zip(duels) {
                let time = batch.time.map_or(f64::NAN, |times| times[row]);
                now.check(time, batch, row)?;
                if duel.weight > 0.0 {
                    now.skip_to(time);
                    duel.played = duel.slots.map(|slot| records[slot as usize].tally(now.now));
                    most = most.max(duel.played[0]).max(duel.played[1]);
                }
            }
            (clock.now, clock.open_period) = (now.now, now.open_period);
        }
        Ok(most)
    }
}
