//! A running digest of the rated rows, by which rows that come again can be recognised.
//!
//! The digest of n rows is that of n − 1 times [`DIGEST_BASE`], plus the hash of row n. Saved
//! ratings hold digests, so none of this arithmetic may change.

use std::ops::Range;

use super::passes::Rows;
use super::{Access, Preparer};
use crate::error::{Error, Result};
use crate::matches::{Batch, Id, Periods, SideView, Sides, mix};
use crate::memory;

pub const DIGEST_BASE: u64 = 0x9e37_79b9_7f4a_7c15;
/// Only so many of the latest digests are kept.
const RECENT: usize = 1 << 14;

/// The clock says how many of them count, so undoing an update needs no log here.
#[derive(Clone, Default)]
pub struct Digests {
    /// How many rows came before the first of `values`.
    dropped: u64,
    values: Vec<u64>,
}

impl Digests {
    /// `values` end with that of `rated` rows.
    pub fn restore(rated: u64, values: Vec<u64>) -> Option<Self> {
        let dropped = rated.checked_sub(values.len() as u64)?;
        (rated == 0 || !values.is_empty()).then_some(Self { dropped, values })
    }

    #[inline(always)]
    pub fn truncate(&mut self, rated: u64) {
        self.values.truncate((rated - self.dropped) as usize);
    }

    #[inline(always)]
    pub fn last(&self) -> u64 {
        self.values.last().copied().unwrap_or(0)
    }

    /// Returns how many rows there are now.
    #[inline(always)]
    pub fn extend(&mut self, digests: &[u64], access: Access) -> Result<u64> {
        if access == Access::Write {
            self.forget();
        }
        memory::reserve(&mut self.values, digests.len())?;
        self.values.extend_from_slice(digests);
        Ok(self.dropped + self.values.len() as u64)
    }

    /// Drops old digests, which is worth it only now and then.
    #[inline(always)]
    pub fn forget(&mut self) {
        if self.values.len() > 4 * RECENT {
            self.dropped += self.values.drain(..self.values.len() - RECENT).len() as u64;
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.values.as_slice())
    }
}

impl Preparer {
    pub(super) fn add_digests(&mut self, rows: &Rows, hashes: &mut Vec<u64>) -> Result<()> {
        if rows.access == Access::Read {
            return Ok(());
        }
        memory::refill(hashes, rows.when.len(), 0)?;
        let ids = self.rosters[0].keys.hashes();
        let id_hash = |theirs| ids[self.entity_code(theirs) as usize];
        let label_hash = |column, row| {
            self.labels.hashes().get(self.label(rows.batch, column, row) as usize).copied()
        };
        hash_rows(rows.batch, rows.range.clone(), (id_hash, label_hash), hashes);
        let (mut when, mut digest) = (rows.when.iter(), self.digests.last());
        hashes.retain(|_| when.next().is_some_and(|when| when.rated));
        for hash in hashes.iter_mut() {
            digest = next_digest(digest, *hash);
            *hash = digest;
        }
        self.clock[0].rated = self.digests.extend(hashes, rows.access)?;
        Ok(())
    }

    /// How many rows have been rated, and the latest digests.
    pub fn rated_rows(&self) -> (u64, &[u64]) {
        let rated = self.clock[0].rated;
        let values = &self.digests.values[..(rated - self.digests.dropped) as usize];
        (rated, &values[values.len().saturating_sub(RECENT)..])
    }
}

#[inline(always)]
pub(super) fn next_digest(digest: u64, hash: u64) -> u64 {
    digest.wrapping_mul(DIGEST_BASE).wrapping_add(hash)
}

/// The hash of each row of a batch, or 0 if it would not be rated.
pub fn row_hashes(sides: &Sides, batch: &Batch) -> Result<Vec<u64>> {
    if sides.first_code > 0 {
        return Err(Error::input("only the first batch of a stream knows all of its ids"));
    }
    let ids = memory::collect(sides.ids.iter().map(Id::stable_hash))?;
    let labels = batch.labels.iter().map(|column| {
        memory::collect(column.names.iter().map(|name| Id::text(name).stable_hash()))
    });
    let (labels, mut hashes) = (labels.collect::<Result<Vec<_>>>()?, memory::zeros(batch.rows)?);
    let label_hash = |column: usize, row: usize| {
        labels[column].get(batch.labels[column].codes[row] as usize).copied()
    };
    hash_rows(batch, 0..batch.rows, (|code| ids[code as usize], label_hash), &mut hashes);
    for (row, hash) in hashes.iter_mut().enumerate() {
        *hash *= u64::from(batch.result(row).1 > 0.0);
    }
    Ok(hashes)
}

/// Everything that the models read of a row goes into its hash. `label_hash` takes a column and a
/// row.
#[inline(always)]
fn hash_rows(
    batch: &Batch,
    rows: Range<usize>,
    (id_hash, label_hash): (impl Fn(u32) -> u32, impl Fn(usize, usize) -> Option<u32>),
    hashes: &mut [u64],
) {
    let team = |side: SideView, row| {
        side.team(row).iter().fold(0u32, |sum, &member| sum.wrapping_add(id_hash(member)))
    };
    for (row, hash) in rows.clone().zip(&mut *hashes) {
        let sides = match batch.has_teams() {
            true => batch.sides.map(|side| team(side, row)),
            false => batch.sides.map(|side| id_hash(side.members[row])),
        };
        let (score, weight) = batch.result(row);
        *hash = hash_result(sides, score, weight, batch.time_of(row));
    }
    let periods = if let Some(Periods::Numbers(periods)) = batch.periods { periods } else { &[] };
    for column in
        batch.numbers.iter().chain([&periods]).filter_map(|column| column.get(rows.clone()))
    {
        hashes.iter_mut().zip(column).for_each(|(hash, &x)| *hash = mix(*hash, bits(x)));
    }
    // A period's labels are among these.
    for column in 0..batch.labels.len() {
        for (row, hash) in rows.clone().zip(&mut *hashes) {
            *hash = mix(*hash, label_hash(column, row).map_or(u64::MAX, u64::from));
        }
    }
}

/// The whole hash of a row that has no further columns.
#[inline(always)]
pub(super) fn hash_result([a, b]: [u32; 2], score: f64, weight: f64, time: f64) -> u64 {
    let result = mix((score + 0.0).to_bits(), weight.to_bits());
    mix(u64::from(a) << 32 | u64::from(b), result ^ bits(time))
}

/// The same for all NaNs, and for both zeros.
#[inline(always)]
fn bits(value: f64) -> u64 {
    if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() }
}
