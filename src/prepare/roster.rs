//! A roster gives a slot to each entity, or to each pair of an entity and a context that it played.

use super::Access;
use super::clock::{When, days_between};
use super::plan::Context;
use super::tile::Participant;
use crate::error::Result;
use crate::matches::{ABSENT, Id, Ids, Interner};
use crate::memory;
use crate::undo::Logged;

#[derive(Clone)]
pub struct Roster {
    pub keys: Interner,
    pub records: Logged<Record>,
    /// For each label, the labels whose skills count on it, and the index of each such transfer.
    transfers: Vec<Vec<(u32, u16)>>,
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
    /// An entity's last season. In a context, the entity's count of seasons at its last match there.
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

    /// The slot as a row finds it, after this many new `seasons`.
    #[inline(always)]
    pub(super) fn read(
        &self,
        slot: u32,
        when: &When,
        seasons: u32,
        ticks_per_day: f64,
    ) -> Participant {
        let in_period = when.period == Some(self.period);
        Participant {
            slot,
            played: if in_period { self.played_before_period } else { self.played },
            idle: days_between(self.aged_to, when.time, ticks_per_day),
            seasons: if self.played == 0 || in_period { 0 } else { seasons.min(0xffff) as u16 },
            in_period,
        }
    }

    #[inline(always)]
    pub(super) fn add_match(&mut self, when: &When, season: u32) {
        if when.period != Some(self.period) {
            if let Some(period) = when.period {
                (self.period, self.played_before_period) = (period, self.played);
            }
            (self.season, self.aged_to) = (season, when.time);
        }
        self.count(when.time);
    }

    /// Counts a match, and returns the count before it.
    #[inline(always)]
    pub(super) fn count(&mut self, time: f64) -> u32 {
        let before = self.played;
        (self.played, self.last_played) = (before.saturating_add(1), time);
        before
    }
}

impl Roster {
    pub fn of_entities(ids: Ids) -> Result<Self> {
        let records = Logged::new(memory::filled(ids.len(), Record::BLANK)?);
        Ok(Self { keys: Interner::from_distinct(ids), records, transfers: Vec::new() })
    }

    pub fn of_context(context: &Context, labels: &mut Interner) -> Result<Self> {
        let mut transfers = Vec::new();
        for (index, (from, to)) in (0..).zip(&context.transfers) {
            let (from, to) = (labels.intern(Id::text(from))?, labels.intern(Id::text(to))?);
            memory::grow(&mut transfers, to as usize + 1, Vec::new())?;
            transfers[to as usize].push((from, index));
        }
        Ok(Self { keys: Interner::default(), records: Logged::default(), transfers })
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

    #[inline(always)]
    pub fn record(&self, slot: u32) -> &Record {
        self.records.get(slot as usize).unwrap_or(&Record::BLANK)
    }

    #[inline(always)]
    pub fn transfers_to(&self, label: u32) -> &[(u32, u16)] {
        self.transfers.get(label as usize).map_or(&[], Vec::as_slice)
    }
}
