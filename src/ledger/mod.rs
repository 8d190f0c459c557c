//! What does not depend on the parameters, worked out once for all lanes: who is who, how many
//! matches each has played, how long each was idle, and where periods and seasons begin.
//!
//! The ledger reads a batch a tile at a time and writes a [`Tape`], which the engine plays.

mod clock;
mod duels;
mod feature;
mod lineups;
mod reel;
mod roster;
mod saved;
mod shelf;
mod tape;

use serde::Deserialize;

use self::clock::Clock;
use self::feature::{Feature, Memory};
pub use self::reel::Reel;
pub use self::roster::Record;
use self::roster::{Context, Roster};
pub use self::saved::{Saved, SavedColumn};
pub use self::shelf::Shelf;
pub use self::tape::{Appearance, Cast, Duel, Lineups, Pairs, Row, Tape, Track};
use crate::error::{Error, Result};
use crate::journal::{Table, Undo, Version};
use crate::matches::{ABSENT, Batch, Id, Ids, Interner, Sides};
use crate::memory;

/// What the models need the ledger to track.
#[derive(Clone, Default, Deserialize)]
pub struct Plan {
    /// A roster for each of these follows the roster of entities.
    pub contexts: Vec<Context>,
    pub features: Vec<Feature>,
    /// The label column that holds the season.
    pub season: Option<usize>,
    /// How many columns of numbers the models read.
    pub numbers: usize,
}

#[derive(Clone)]
pub struct Ledger {
    pub plan: Plan,
    /// Roster 0 is the entities'.
    rosters: Vec<Roster>,
    /// For each feature, a memory for each slot of its roster.
    memories: Vec<Table<Memory>>,
    /// The values of contexts, seasons and periods.
    labels: Interner,
    /// A table of one, for the sake of its undo log.
    clock: Table<Clock>,
    /// Our code for each of the batch's, for entities (unless they are the same) and for labels.
    entity_codes: Option<Vec<u32>>,
    label_codes: Vec<Vec<u32>>,
}

/// What a pass over a batch may do to the state.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// The batch has no results, and even its newcomers leave no trace.
    Read,
    Write,
    /// Write, and log what is overwritten.
    Undoable(Version),
}

impl Access {
    #[inline(always)]
    pub fn version(self) -> Option<Version> {
        if let Self::Undoable(version) = self { Some(version) } else { None }
    }

    #[inline(always)]
    fn code(self, interner: &mut Interner, id: Id) -> Result<u32> {
        if self == Self::Read { interner.find(id) } else { interner.intern_in(id, self.version()) }
    }
}

impl Ledger {
    /// `seeded` are the entities that have an initial rating of their own.
    pub fn new(plan: Plan, seeded: Ids) -> Result<Self> {
        let mut labels = Interner::default();
        let mut rosters = vec![Roster::of_entities(seeded)?];
        for context in &plan.contexts {
            rosters.push(Roster::of_context(context, &mut labels)?);
        }
        Ok(Self {
            rosters,
            memories: vec![Table::default(); plan.features.len()],
            labels,
            clock: Table::new(vec![Clock::START]),
            entity_codes: None,
            label_codes: Vec::new(),
            plan,
        })
    }

    pub fn entities(&self) -> &Ids {
        self.rosters[0].keys.ids()
    }

    pub fn labels(&self) -> &Ids {
        self.labels.ids()
    }

    /// A record for each of `entities`.
    pub fn records(&self) -> &[Record] {
        &self.rosters[0].records[..self.entities().len()]
    }

    /// How many slots each roster has.
    pub fn slots(&self) -> impl Iterator<Item = usize> {
        self.rosters.iter().map(|roster| roster.records.len())
    }

    /// The last rated time, or NaN, and its `ticks_per_day`.
    pub fn now(&self) -> (f64, f64) {
        (self.clock[0].now, self.clock[0].ticks_per_day)
    }

    /// Our code for one entity: [`ABSENT`] for a newcomer under [`Access::Read`].
    #[inline(always)]
    pub fn entity(&mut self, id: Id, access: Access) -> Result<u32> {
        self.entities().check_kind(id)?;
        self.rosters[0].slot(id, access)
    }

    /// Prepares for a batch whose sides are in our own codes already.
    #[inline]
    pub fn expect_own_codes(&mut self) {
        self.entity_codes = None;
    }

    /// Prepares for a batch with these sides.
    pub fn admit(&mut self, sides: &Sides, access: Access) -> Result<()> {
        if self.entities().is_empty() && access == Access::Write {
            self.rosters[0] = Roster::of_entities(sides.ids.try_clone()?)?;
            self.entity_codes = None;
            return Ok(());
        }
        let mut codes = self.entity_codes.take().filter(|_| sides.first_code > 0);
        for (theirs, id) in (sides.first_code as u32..).zip(sides.ids.iter()) {
            let ours = self.entity(id, access)?;
            if codes.is_none() && ours != theirs {
                codes = Some(memory::collect(0..theirs)?);
            }
            if let Some(codes) = &mut codes {
                memory::reserve(codes, 1)?;
                codes.push(ours);
            }
        }
        self.entity_codes = codes;
        Ok(())
    }

    #[inline(always)]
    fn begin(&mut self, batch: &Batch, access: Access) -> Result<()> {
        if let Some(version) = access.version() {
            self.clock.remember(0..1, version)?;
        }
        let clock = &mut self.clock[0];
        if batch.time.is_some() && batch.ticks_per_day != clock.ticks_per_day {
            if !clock.now.is_nan() {
                return Err(Error::input(
                    "times must be all dates or all numbers, not some of each",
                ));
            }
            clock.ticks_per_day = batch.ticks_per_day;
        }
        self.label_codes.resize_with(batch.labels.len(), Vec::new);
        for (codes, column) in self.label_codes.iter_mut().zip(batch.labels) {
            codes.clear();
            memory::reserve(codes, column.names.len())?;
            for name in column.names {
                // A label that was never rated differs from all that were, and from a null.
                codes.push(access.code(&mut self.labels, Id::text(name))?.min(ABSENT - 1));
            }
        }
        Ok(())
    }

    /// Our code for a row's label, or [`ABSENT`] for a null.
    #[inline(always)]
    fn label(&self, batch: &Batch, column: usize, row: usize) -> u32 {
        let code = batch.labels[column].codes[row];
        self.label_codes[column].get(code as usize).copied().unwrap_or(ABSENT)
    }

    pub fn each_log(&mut self, visit: &mut dyn FnMut(&mut dyn Undo)) {
        for roster in &mut self.rosters {
            visit(&mut roster.keys);
            visit(&mut roster.records);
        }
        self.memories.iter_mut().for_each(|memories| visit(memories));
        visit(&mut self.labels);
        visit(&mut self.clock);
    }
}
