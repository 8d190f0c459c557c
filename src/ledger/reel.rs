//! Writes tapes, one tile ahead of the engine.

use std::ops::Range;

use super::{Access, Ledger, Tape};
use crate::error::Result;
use crate::matches::Batch;
use crate::memory;
use crate::threads::Crew;

/// Two tapes: one plays while the next is written. They are only scratch, so a clone is blank.
#[derive(Default)]
pub struct Reel([Tape; 2]);

impl Clone for Reel {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Reel {
    /// Takes the ledger through a batch, and hands `play` each tile's tape in order. `plain` says
    /// that [`super::Duel`]s would serve it.
    #[inline]
    pub fn unwind(
        &mut self,
        ledger: &mut Ledger,
        batch: &Batch,
        (access, plain, tile): (Access, bool, usize),
        crew: &Crew,
        mut play: impl FnMut(&Tape) -> Result<()>,
    ) -> Result<()> {
        let plain = plain && batch.periods.is_none() && !batch.has_teams();
        let from = |start: usize| start..batch.rows.min(start + tile);
        let [mut playing, mut next] = self.0.each_mut();
        ledger.begin(batch, access)?;
        ledger.write(playing, batch, from(0), access, plain)?;
        while playing.rows.end < batch.rows {
            let rows = from(playing.rows.end);
            crew.join(|| play(playing), || ledger.write(next, batch, rows.clone(), access, plain))?;
            std::mem::swap(&mut playing, &mut next);
        }
        play(playing)?;
        if batch.rows > 4096 {
            // Worth keeping for a stream of small updates, but not for as long as the ratings live.
            *self = Self::default();
        }
        Ok(())
    }
}

impl Ledger {
    #[inline]
    fn write(
        &mut self,
        tape: &mut Tape,
        batch: &Batch,
        rows: Range<usize>,
        access: Access,
        plain: bool,
    ) -> Result<()> {
        (tape.rows, tape.plain) = (rows.clone(), plain);
        let mut clock = self.clock[0];
        tape.most_played = if plain {
            memory::grow(&mut tape.duels, rows.len(), Default::default())?;
            self.write_duels(&mut tape.duels, batch, rows, &mut clock, access)?
        } else {
            self.write_lineups(&mut tape.lineups, batch, rows, &mut clock, access)?
        };
        self.clock[0] = clock;
        tape.slots.clear();
        tape.slots.extend(self.slots());
        Ok(())
    }
}
