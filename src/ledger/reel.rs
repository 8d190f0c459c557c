//! Writes tapes, a few tiles ahead of the engine.

use std::ops::Range;

use super::{Access, Ledger, Tape};
use crate::error::Result;
use crate::matches::Batch;
use crate::memory;
use crate::threads::Crew;

/// One tape plays while the next are written. They are only scratch, so a clone is blank.
#[derive(Default)]
pub struct Reel([Tape; 3]);

impl Clone for Reel {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Reel {
    /// Takes the ledger through a batch, and hands `play` each tile's tape in order. `plain` says
    /// that [`super::Duel`]s would serve it.
    #[inline(always)]
    pub fn unwind(
        &mut self,
        ledger: &mut Ledger,
        batch: &Batch,
        (access, plain, tile): (Access, bool, usize),
        crew: &Crew,
        mut play: impl FnMut(&mut Tape) -> Result<()>,
    ) -> Result<()> {
        let plain = plain && batch.periods.is_none() && !batch.has_teams();
        ledger.begin(batch, access)?;
        if batch.rows <= tile {
            ledger.write(&mut self.0[0], batch, 0..batch.rows, access, plain)?;
            play(&mut self.0[0])?;
        } else {
            let mut rows = 0..0;
            let write = |tape: &mut Tape| {
                rows = rows.end..batch.rows.min(rows.end + tile);
                ledger.write(tape, batch, rows.clone(), access, plain)?;
                Ok(rows.end < batch.rows)
            };
            crew.relay(&mut self.0, write, play)?;
        }
        if batch.rows > 4096 {
            // Worth keeping for a stream of small updates, but not for as long as the ratings live.
            *self = Self::default();
        }
        Ok(())
    }
}

impl Ledger {
    #[inline(always)]
    fn write(
        &mut self,
        tape: &mut Tape,
        batch: &Batch,
        rows: Range<usize>,
        access: Access,
        plain: bool,
    ) -> Result<()> {
        (tape.rows, tape.plain) = (rows.clone(), plain);
        tape.most_played = if plain {
            memory::grow(&mut tape.duels, rows.len(), Default::default())?;
            self.write_duels(&mut tape.duels, batch, rows, access)?
        } else {
            self.write_lineups(&mut tape.lineups, batch, rows, access)?
        };
        tape.slots.clear();
        tape.slots.extend(self.slots());
        Ok(())
    }
}
