//! Updates that are all or nothing, and snapshots that cost nothing until they are opened.
//!
//! An update logs what it overwrites, so its cost follows the batch. A failure rewinds the log. A
//! snapshot is just a version: opening it rewinds a copy. When the log has grown as large as the
//! state it is dropped, after the old state has been left to the snapshots that still need it.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::State;
use crate::error::Result;
use crate::prepare::Access;
use crate::undo::Version;

/// Where a state goes, with its log, once the live one has moved on from it.
type Archive = Arc<OnceLock<Mutex<State>>>;

pub struct Live {
    pub state: State,
    /// The number of the next update.
    version: Version,
    /// Roughly how many rows are in the log.
    logged: usize,
    archive: Archive,
}

pub struct Snapshot {
    version: Version,
    archive: Archive,
}

impl Live {
    pub fn new(mut state: State) -> Self {
        state.forget();
        Self { state, version: 0, logged: 0, archive: Archive::default() }
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot { version: self.version, archive: self.archive.clone() }
    }

    /// A copy of the state as it was at one of this `Live`'s snapshots.
    pub fn open(&mut self, snapshot: &Snapshot) -> Result<Self> {
        let mut state = match snapshot.archive.get() {
            Some(archived) => {
                archived.lock().unwrap_or_else(PoisonError::into_inner).try_clone()?
            }
            None => self.state.try_clone()?,
        };
        state.rewind(snapshot.version);
        Ok(Self::new(state))
    }

    /// Runs `rate`, which takes in about `rows` rows. If it fails, nothing has changed.
    #[inline(always)]
    pub fn update<T>(
        &mut self,
        rows: usize,
        rate: impl FnOnce(&mut State, Access) -> Result<T>,
    ) -> Result<T> {
        let size = self.state.preparer.entities().len().max(1024);
        if rows > size {
            // A copy is cheaper than the log of so many rows.
            let mut copy = Self::new(self.state.try_clone()?);
            let rated = rate(&mut copy.state, Access::Write)?;
            self.move_on(copy);
            return Ok(rated);
        }
        let watched = || Arc::strong_count(&self.archive) > 1;
        if self.logged > 128 && !watched() {
            self.state.forget();
            self.logged = 0;
        } else if self.logged > size {
            let copy = Self::new(self.state.try_clone()?);
            self.move_on(copy);
        }
        let version = self.version;
        let rated = rate(&mut self.state, Access::Undoable(version));
        if rated.is_ok() {
            self.version += 1;
            self.logged += rows + 1;
        } else {
            self.state.rewind(version);
        }
        rated
    }

    fn move_on(&mut self, next: Self) {
        let version = self.version + 1;
        let old = std::mem::replace(self, Self { version, ..next });
        old.archive.get_or_init(|| Mutex::new(old.state));
    }
}
