//! Tiles that are kept for later passes over the same batch with the same plan.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use super::{Access, Pipeline, Preparer, Tile, Tiling};
use crate::error::Result;
use crate::matches::{Batch, Sides};
use crate::memory;
use crate::threads::Workers;

/// What all the caches of a process may hold. Beyond it, rows are prepared afresh for each pass.
const MOST_BYTES: usize = 1 << 30;
static BYTES: AtomicUsize = AtomicUsize::new(0);

/// For one batch and one new [`Preparer`], which the caller must see to.
#[derive(Default)]
pub struct Cache(Mutex<Vec<Arc<Entry>>>);

struct Entry {
    key: (Tiling, usize),
    tiles: Vec<Tile>,
    /// The preparer after them, with its size.
    end: (Preparer, usize),
    _bytes: Reservation,
}

/// A share of [`MOST_BYTES`].
#[derive(Default)]
struct Reservation(usize);

impl Reservation {
    /// A copy of `original`, if it fits.
    fn copy<T: Clone>(&mut self, original: &T, bytes: usize) -> Option<T> {
        self.0 += bytes;
        let fits = BYTES.fetch_add(bytes, Relaxed) + bytes <= MOST_BYTES;
        fits.then(|| memory::clone(original, bytes).ok())?
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        BYTES.fetch_sub(self.0, Relaxed);
    }
}

impl Cache {
    fn run(
        &self,
        preparer: &mut Preparer,
        job @ (_, batch, tiling): (&Sides, &Batch, Tiling),
        workers: &Workers,
        rate: &mut dyn FnMut(&Tile) -> Result<()>,
    ) -> Result<()> {
        let entries = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (tiling, batch.rows);
        let found = entries().iter().find(|entry| entry.key == key).cloned();
        if let Some(entry) = found {
            entry.tiles.iter().try_for_each(rate)?;
            *preparer = memory::clone(&entry.end.0, entry.end.1)?;
            return Ok(());
        }
        let mut kept = Some((Vec::new(), Reservation::default()));
        // The copies are made here, as the thread that prepares is the busier one.
        Self::run_or_prepare(None, preparer, job, workers, &mut |tile| {
            rate(tile)?;
            kept = kept.take().and_then(|(mut tiles, mut reservation)| {
                let whole = tile.bytes().saturating_mul(batch.rows) / tile.rows.len().max(1);
                tiles.push((whole <= MOST_BYTES).then(|| reservation.copy(tile, tile.bytes()))??);
                Some((tiles, reservation))
            });
            Ok(())
        })?;
        let bytes = preparer.bytes();
        if let Some((tiles, mut reservation)) = kept
            && let Some(end) = reservation.copy(preparer, bytes)
        {
            let mut entries = entries();
            // Another thread may have prepared the same rows meanwhile.
            entries.retain(|entry| entry.key != key);
            entries.push(Arc::new(Entry { key, tiles, end: (end, bytes), _bytes: reservation }));
        }
        Ok(())
    }

    /// Admits the sides and does as [`Pipeline::run`] does, from what is kept where it can.
    pub fn run_or_prepare(
        cache: Option<&Self>,
        preparer: &mut Preparer,
        job @ (sides, batch, tiling): (&Sides, &Batch, Tiling),
        workers: &Workers,
        rate: &mut dyn FnMut(&Tile) -> Result<()>,
    ) -> Result<()> {
        if let Some(cache) = cache {
            return cache.run(preparer, job, workers, rate);
        }
        preparer.admit(sides, Access::Write)?;
        Pipeline::default().run(preparer, (batch, Access::Write, tiling), workers, rate)
    }
}
