//! Tapes kept for another pass over the same batch with the same plan, as tuning makes.

use super::{Access, Ledger, Reel, Tape};
use crate::error::Result;
use crate::matches::Batch;
use crate::threads::Crew;

/// A history whose tapes take more than this is written afresh for each pass.
const MOST_BYTES: usize = 512 << 20;

/// All of a batch's tapes, or none.
#[derive(Default)]
pub struct Shelf(Vec<Tape>);

impl Shelf {
    /// As [`Reel::unwind`] the first time. After that, `ledger` is left as it is.
    pub fn play(
        &mut self,
        ledger: &mut Ledger,
        batch: &Batch,
        (plain, tile): (bool, usize),
        crew: &Crew,
        mut play: impl FnMut(&Tape) -> Result<()>,
    ) -> Result<()> {
        if !self.0.is_empty() {
            return self.0.iter().try_for_each(play);
        }
        let (mut kept, mut bytes) = (Vec::new(), 0);
        Reel::default().unwind(ledger, batch, (Access::Write, plain, tile), crew, |tape| {
            play(tape)?;
            bytes += tape.bytes();
            if bytes <= MOST_BYTES {
                kept.push(std::mem::take(tape));
            } else {
                kept.clear();
            }
            Ok(())
        })?;
        self.0 = kept;
        Ok(())
    }
}
