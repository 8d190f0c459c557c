//! Prepares rows for plain models, which need nothing of the past but the number of matches.

use super::digest::{hash_result, next_digest};
use super::{Access, PlainRow, Preparer, Roster, Shape, Tile};
use crate::error::Result;
use crate::matches::Batch;
use crate::memory;

impl Preparer {
    /// It goes over a few rows at a time in short passes, most of which most batches skip. They
    /// index and do not zip, as setting up a zip would slow `update_one`.
    #[inline(always)]
    pub(super) fn prepare_plain(
        &mut self,
        batch: &Batch,
        access: Access,
        tile: &mut Tile,
    ) -> Result<()> {
        const AT_A_TIME: usize = 32;
        (tile.shape, tile.most_played) = (Shape::Plain, 0);
        memory::grow(&mut tile.plain, tile.rows.len(), PlainRow::default())?;
        tile.plain.truncate(tile.rows.len());
        // Copies of the batch and the clock can stay in registers.
        let (Roster { keys, records, .. }, batch) = (&mut self.rosters[0], &{ *batch });
        let mut clock = self.clock[0];
        let ids = keys.hashes();
        let far = memory::outgrows_cache(records);
        let (mut digests, mut digest) = ([0; AT_A_TIME], self.digests.last());
        for (index, plain) in tile.plain.chunks_mut(AT_A_TIME).enumerate() {
            let start = tile.rows.start + index * AT_A_TIME;
            let rows = start..start + plain.len();
            let later = start + 8 * AT_A_TIME..start + 9 * AT_A_TIME;
            if later.start < batch.rows {
                memory::prefetch_all(batch.score.unwrap_or_default(), later.clone());
                memory::prefetch_all(batch.sides[0].members, later.clone());
                memory::prefetch_all(batch.sides[1].members, later);
                (0..AT_A_TIME)
                    .step_by(2)
                    .for_each(|row| memory::prefetch_to_write(plain, 2 * AT_A_TIME + row));
            }
            let (a, b) = (&batch.sides[0].members[rows.clone()], &batch.sides[1].members[rows]);
            for (at, plain) in plain.iter_mut().enumerate() {
                let (score, weight) = batch.result(start + at);
                *plain = PlainRow { slots: [a[at], b[at]], played: [0; 2], score, weight };
            }
            if let Some(codes) = &self.entity_codes {
                for plain in &mut *plain {
                    plain.slots = plain.slots.map(|code| codes[code as usize]);
                }
            }
            if far {
                for &PlainRow { slots: [a, b], .. } in &*plain {
                    memory::prefetch(ids, a as usize);
                    memory::prefetch(ids, b as usize);
                }
            }
            if let Some(version) = access.version() {
                for &PlainRow { slots: [a, b], .. } in &*plain {
                    records.remember(a as usize..a as usize + 1, version)?;
                    records.remember(b as usize..b as usize + 1, version)?;
                }
            }
            let (mut rated, mut times) = (0, [0.0; AT_A_TIME]);
            for (at, &PlainRow { slots: [a, b], score, weight, .. }) in plain.iter().enumerate() {
                let time = batch.time_of(start + at);
                clock.check(time, batch, start + at)?;
                if weight > 0.0 {
                    clock.now = if time.is_nan() { clock.now } else { time };
                    times[at] = clock.now;
                    memory::prefetch(records, a as usize);
                    memory::prefetch(records, b as usize);
                    let sides = [ids[a as usize], ids[b as usize]];
                    digest = next_digest(digest, hash_result(sides, score, weight, time));
                    digests[rated % AT_A_TIME] = digest;
                    rated += 1;
                }
            }
            // The records were asked for above, and have come meanwhile.
            let (records, mut most) = (&mut **records, tile.most_played);
            for (at, PlainRow { slots, played, weight, .. }) in plain.iter_mut().enumerate() {
                if *weight > 0.0 {
                    played[0] = records[slots[0] as usize].count(times[at]);
                    played[1] = records[slots[1] as usize].count(times[at]);
                    most = most.max(played[0]).max(played[1]);
                }
            }
            if rated > 0 {
                (tile.most_played, clock.open_period, clock.idle_until) =
                    (most, f64::NAN, f64::NAN);
                clock.rated = self.digests.extend(&digests[..rated], access)?;
            }
        }
        self.clock[0] = clock;
        Ok(())
    }
}
