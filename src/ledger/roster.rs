//! A roster gives a slot to each entity, or to each pair of an entity and a context that it played.

use serde::Deserialize;

use super::clock::When;
use super::{Access, Appearance};
use crate::error::Result;
use crate::journal::Table;
use crate::matches::{ABSENT, Id, Ids, Interner};
use crate::memory;

#[derive(Clone, Deserialize)]
pub struct Context {
    /// A column of labels.
    pub column: usize,
    /// Pairs of labels (from, to): what is learnt on the first counts on the second.
    pub carries: Vec<(String, String)>,
}

#[derive(Clone)]
pub struct Roster {
    pub keys: Interner,
    pub records: Table<Record>,
    pub carries: Vec<(u32, u32)>,
}

/// The history of one slot. What a plain model needs comes first, so it is in one cache line.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Record {
    pub last_played: f64,
    pub played: u32,
    pub(super) played_before_period: u32,
    /// The low bits of the number of the last period played in, or 0.
    pub(super) period: u32,
    pub(super) season: u32,
    /// The time up to which idleness has been applied: within a period, that of the first match.
    pub(super) aged_to: f64,
}

impl Record {
    pub const BLANK: Self = Self {
        played: 0,
        played_before_period: 0,
        period: 0,
        season: ABSENT,
        last_played: f64::NAN,
        aged_to: f64::NAN,
    };

    #[inline(always)]
    pub(super) fn appearance(&self, slot: u32, share: f64, when: &When) -> Appearance {
        let seated = when.period.is_some_and(|period| period as u32 == self.period);
        Appearance {
            slot,
            played: if seated { self.played_before_period } else { self.played },
            share,
            idle: when.days_since(self.aged_to),
            seated,
            debut: self.played == 0,
            new_season: self.played > 0 && self.season != when.season,
            carry: None,
        }
    }

    #[inline(always)]
    pub(super) fn count(&mut self, appearance: &Appearance, when: &When) {
        if !appearance.seated {
            if let Some(period) = when.period {
                self.period = period as u32;
                self.played_before_period = self.played;
            }
            self.season = when.season;
            self.aged_to = when.time;
        }
        self.tally(when.time);
    }

    /// Counts a match, and returns the count before it.
    #[inline(always)]
    pub(super) fn tally(&mut self, time: f64) -> u32 {
        let before = self.played;
        (self.played, self.last_played) = (before.saturating_add(1), time);
        before
    }
}

impl Roster {
    pub fn of_entities(ids: Ids) -> Result<Self> {
        let records = Table::new(memory::filled(ids.len(), Record::BLANK)?);
        Ok(Self { keys: Interner::from_distinct(ids), records, carries: Vec::new() })
    }

    pub fn of_context(context: &Context, labels: &mut Interner) -> Result<Self> {
        let mut carries = Vec::new();
        for (from, to) in &context.carries {
            carries.push((labels.intern(Id::text(from))?, labels.intern(Id::text(to))?));
        }
        Ok(Self { keys: Interner::default(), records: Table::default(), carries })
    }

    #[inline(always)]
    pub fn slot(&mut self, key: Id, access: Access) -> Result<u32> {
        let slot = access.code(&mut self.keys, key)?;
        self.records.grow(self.keys.ids().len(), Record::BLANK)?;
        Ok(slot)
    }

    #[inline(always)]
    pub fn slot_in_context(&mut self, entity: u32, label: u32, access: Access) -> Result<u32> {
        self.slot(Id::integer(i64::from(entity) << 32 | i64::from(label)), access)
    }

    /// A slot's appearance in a row, as it stood before the row.
    #[inline(always)]
    pub fn read(&self, slot: u32, share: f64, when: &When) -> Appearance {
        self.records.get(slot as usize).unwrap_or(&Record::BLANK).appearance(slot, share, when)
    }

    /// [`Self::read`], and the match is counted unless `access` is to read.
    #[inline(always)]
    pub fn appear(
        &mut self,
        slot: u32,
        share: f64,
        when: &When,
        access: Access,
    ) -> Result<Appearance> {
        if access == Access::Read {
            return Ok(self.read(slot, share, when));
        }
        let index = slot as usize;
        if let Some(version) = access.version() {
            self.records.remember(index..index + 1, version)?;
        }
        let record = &mut self.records[index];
        let appearance = record.appearance(slot, share, when);
        record.count(&appearance, when);
        Ok(appearance)
    }
}
