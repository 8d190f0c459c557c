//! Stage 1: what no parameter can change, worked out once for all lanes. Who is who, how many
//! matches each has played, how long each was idle, and where periods and seasons begin.
//!
//! A [`Preparer`] reads a batch a stretch at a time and writes [`Tile`]s, which the engine rates.

mod cache;
mod clock;
mod digest;
mod feature;
mod pair;
mod passes;
mod pipeline;
mod plain;
mod plan;
mod roster;
mod saved;
mod schedule;
#[cfg(test)]
mod tests;
mod tile;

pub use self::cache::Cache;
use self::clock::Clock;
use self::digest::Digests;
pub use self::digest::{DIGEST_BASE, row_hashes};
use self::feature::FeatureState;
pub use self::pipeline::{Pipeline, Tiling};
pub use self::plan::{Input, Plan};
pub use self::roster::Record;
use self::roster::Roster;
pub use self::saved::{Saved, SavedColumn};
pub use self::schedule::ROWS_IN_LANES;
pub use self::tile::{Participants, PlainRow, Shape, Tile};
use crate::error::{Error, Result};
use crate::matches::{ABSENT, Batch, Id, Ids, Interner, Sides};
use crate::memory;
use crate::undo::{Logged, Undo, Version};

/// Prepares rows from what it knows of the rated matches, which is all but their results.
#[derive(Clone)]
pub struct Preparer {
    pub plan: Plan,
    /// Roster 0 is the entities'.
    rosters: Vec<Roster>,
    /// For each entity, how often it has played in another season than its last.
    seasons: Logged<u32>,
    /// For each feature, a state for each slot of its roster.
    feature_states: Vec<Logged<FeatureState>>,
    /// For each pair of columns, each entity's last value, or NaN.
    last_values: Vec<Logged<f64>>,
    /// The values of contexts, seasons and periods.
    labels: Interner,
    /// A table of one, for the sake of its undo log.
    clock: Logged<Clock>,
    digests: Digests,
    /// Our code for each of the batch's, for entities (unless they are the same) and for labels.
    entity_codes: Option<Vec<u32>>,
    label_codes: Vec<Vec<u32>>,
}

/// What a pass over a batch may do to the state.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// Nothing: even the batch's newcomers leave no trace.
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

impl Preparer {
    /// `seeded` are the entities that have an initial rating of their own.
    pub fn new(plan: Plan, seeded: Ids) -> Result<Self> {
        let mut labels = Interner::default();
        let mut rosters = vec![Roster::of_entities(seeded)?];
        for context in &plan.contexts {
            rosters.push(Roster::of_context(context, &mut labels)?);
        }
        Ok(Self {
            rosters,
            seasons: Logged::default(),
            feature_states: vec![Logged::default(); plan.features.len()],
            last_values: vec![Logged::default(); plan.pairs.len()],
            labels,
            clock: Logged::new(vec![Clock::START]),
            digests: Digests::default(),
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

    pub fn advance_to(&mut self, time: f64) {
        self.clock[0].idle_until = time;
    }

    /// Our code for one entity: [`ABSENT`] for a newcomer under [`Access::Read`].
    #[inline(always)]
    pub fn entity(&mut self, id: Id, access: Access) -> Result<u32> {
        self.entities().check_kind(id)?;
        self.rosters[0].slot(id, access)
    }

    /// [`Self::entity`], or `None` for a newcomer whose name looks like a known one.
    #[inline(always)]
    pub fn entity_unless_misspelt(&mut self, id: Id, access: Access) -> Result<Option<u32>> {
        match self.rosters[0].keys.find(id)? {
            ABSENT if self.look_alike(id, false)?.is_some() => Ok(None),
            ABSENT => self.entity(id, access).map(Some),
            code => Ok(Some(code)),
        }
    }

    pub fn knows(&mut self, id: Id) -> Result<bool> {
        Ok(!self.entities().is_empty() && self.rosters[0].keys.find(id)? != ABSENT)
    }

    /// The known entity, or label, that a new one looks like.
    pub fn look_alike(&mut self, id: Id, is_label: bool) -> Result<Option<Id<'_>>> {
        let known = if is_label { &mut self.labels } else { &mut self.rosters[0].keys };
        if known.ids().is_empty() || id.as_integer().is_some() || known.find(id)? != ABSENT {
            return Ok(None);
        }
        Ok(known.look_alike(id)?.map(|code| known.ids().get(code as usize)))
    }

    /// Gets ready for a batch whose sides are in our own codes already.
    #[inline]
    pub fn expect_own_codes(&mut self) {
        self.entity_codes = None;
    }

    /// Gets ready for a batch with these sides.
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

    /// Checks a batch's kind of time, and finds our codes for its labels.
    #[inline(always)]
    fn begin(&mut self, batch: &Batch, access: Access) -> Result<()> {
        let clock = self.clock.edit(0, access.version())?;
        if batch.time.is_some() && batch.ticks_per_day != clock.ticks_per_day {
            if !clock.now.is_nan() {
                return Err(Error::input(
                    "times must be all dates or all numbers, not some of each. To keep numbers such \
                     as 20240131 as numbers, pass time_unit=\"day\".",
                ));
            }
            if access != Access::Read {
                clock.ticks_per_day = batch.ticks_per_day;
            }
        }
        self.digests.truncate(clock.rated);
        self.label_codes.resize_with(batch.labels.len(), Vec::new);
        for (codes, column) in self.label_codes.iter_mut().zip(batch.labels) {
            codes.clear();
            memory::reserve(codes, column.names.len())?;
            for name in column.names {
                // A label that was never rated differs from all that were, and from a null.
                codes.push(access.code(&mut self.labels, Id::text(name))?.min(ABSENT - 1));
            }
        }
        if access != Access::Read {
            self.rosters[0].keys.hash_new_ids()?;
            self.labels.hash_new_ids()?;
        }
        Ok(())
    }

    /// Our code for one of the batch's entities.
    #[inline(always)]
    fn entity_code(&self, theirs: u32) -> u32 {
        self.entity_codes.as_ref().map_or(theirs, |codes| codes[theirs as usize])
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
        visit(&mut self.seasons);
        self.feature_states.iter_mut().for_each(|feature_states| visit(feature_states));
        self.last_values.iter_mut().for_each(|values| visit(values));
        visit(&mut self.labels);
        visit(&mut self.clock);
    }

    /// Nothing done so far can be undone any more.
    pub fn forget(&mut self) {
        self.each_log(&mut |log| log.forget());
        self.digests.truncate(self.clock[0].rated);
        self.digests.forget();
    }

    pub fn bytes(&mut self) -> usize {
        let mut bytes = self.digests.bytes();
        self.each_log(&mut |log| bytes += log.bytes());
        bytes
    }
}
