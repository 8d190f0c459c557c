//! Prepares tiles a little ahead of the engine, on a second thread.

use std::ops::Range;

use super::passes::Scratch;
use super::{Access, Preparer, Tile};
use crate::error::Result;
use crate::matches::Batch;
use crate::threads::Workers;

/// How the engine wants its tiles.
#[derive(Clone, Copy, PartialEq)]
pub struct Tiling {
    /// The most rows in one.
    pub rows: usize,
    /// Whether they may be [`super::Shape::Plain`], and whether [`super::Shape::Lanes`].
    pub plain: bool,
    pub lanes: bool,
    /// Whether more than forecasts is wanted, which takes [`super::Shape::General`].
    pub detailed: bool,
}

impl Tiling {
    /// Drops what the batch does not allow, and picks the size for the shape that is left.
    pub fn of(batch: &Batch, plain: bool, [plain_rows, other_rows]: [usize; 2]) -> Self {
        let plain = plain && batch.periods.is_none() && !batch.has_teams();
        Self {
            rows: if plain { plain_rows } else { other_rows },
            plain,
            lanes: false,
            detailed: false,
        }
    }
}

/// One tile is rated while the next are written. They are only scratch, so a clone is blank.
#[derive(Default)]
pub struct Pipeline {
    tiles: [Tile; 3],
    scratch: Scratch,
}

impl Clone for Pipeline {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Pipeline {
    /// Takes the preparer through a batch that it has admitted, and hands `rate` each tile in order.
    #[inline(always)]
    pub fn run(
        &mut self,
        preparer: &mut Preparer,
        (batch, access, tiling): (&Batch, Access, Tiling),
        workers: &Workers,
        mut rate: impl FnMut(&Tile) -> Result<()>,
    ) -> Result<()> {
        let Self { tiles, scratch } = self;
        preparer.begin(batch, access)?;
        if batch.rows <= tiling.rows {
            preparer.prepare((batch, access, tiling), 0..batch.rows, scratch, &mut tiles[0])?;
            rate(&tiles[0])?;
        } else {
            preparer.prepare_ahead(
                (batch, access, tiling),
                (scratch, tiles),
                workers,
                &mut rate,
            )?;
        }
        if batch.rows > 4096 {
            // Worth keeping for a stream of small updates, but not for as long as the ratings live.
            *self = Self::default();
        }
        Ok(())
    }
}

impl Preparer {
    #[inline(never)]
    fn prepare_ahead(
        &mut self,
        job @ (batch, _, tiling): (&Batch, Access, Tiling),
        (scratch, tiles): (&mut Scratch, &mut [Tile]),
        workers: &Workers,
        rate: &mut dyn FnMut(&Tile) -> Result<()>,
    ) -> Result<()> {
        let mut rows = 0..0;
        let prepare = |tile: &mut Tile| {
            rows = rows.end..batch.rows.min(rows.end + tiling.rows);
            self.prepare(job, rows.clone(), scratch, tile)?;
            Ok(rows.end < batch.rows)
        };
        workers.pipeline(tiles, prepare, |tile| rate(tile))
    }

    #[inline(always)]
    fn prepare(
        &mut self,
        (batch, access, tiling): (&Batch, Access, Tiling),
        rows: Range<usize>,
        scratch: &mut Scratch,
        tile: &mut Tile,
    ) -> Result<()> {
        tile.rows = rows;
        if tiling.plain {
            self.prepare_plain(batch, access, tile)?;
        } else {
            self.prepare_columns(batch, access, tiling, scratch, tile)?;
        }
        tile.slots.clear();
        tile.slots.extend(self.slots());
        Ok(())
    }
}
