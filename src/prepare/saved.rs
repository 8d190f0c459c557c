//! State as named columns. Names and layouts here are the format of saved ratings: a change needs
//! a new format version and a migration.

use std::collections::BTreeMap;

use super::Preparer;
use super::clock::Clock;
use super::digest::Digests;
use super::feature::{FeatureState, Total};
use super::roster::Record;
use crate::error::{Error, Result};
use crate::matches::{Ids, Interner};
use crate::memory;
use crate::undo::Logged;

pub enum SavedColumn {
    Ids(Ids),
    Numbers(Vec<f64>),
    Digests(Vec<u64>),
}

#[derive(Default)]
pub struct Saved(pub BTreeMap<String, SavedColumn>);

impl Saved {
    pub fn put(&mut self, name: String, numbers: Vec<f64>) {
        self.0.insert(name, SavedColumn::Numbers(numbers));
    }

    pub fn take(&mut self, name: &str) -> Result<Vec<f64>> {
        match self.0.remove(name) {
            Some(SavedColumn::Numbers(numbers)) => Ok(numbers),
            _ => Err(Self::damaged(name)),
        }
    }

    pub fn damaged(name: &str) -> Error {
        Error::input(format!("the saved state does not fit its model, at {name:?}"))
    }

    fn put_rows<T: Flat<N>, const N: usize>(&mut self, name: String, rows: &[T]) -> Result<()> {
        self.put(name, memory::collect(rows.iter().map(T::flatten))?.into_flattened());
        Ok(())
    }

    fn take_rows<T: Flat<N>, const N: usize>(&mut self, name: &str) -> Result<Logged<T>> {
        match self.take(name)?.as_chunks() {
            (rows, []) => Ok(Logged::new(memory::collect(rows.iter().map(T::restore))?)),
            _ => Err(Self::damaged(name)),
        }
    }

    fn take_ids(&mut self, name: &str) -> Result<Interner> {
        match self.0.remove(name) {
            Some(SavedColumn::Ids(ids)) => Ok(Interner::from_distinct(ids)),
            _ => Err(Self::damaged(name)),
        }
    }
}

impl Preparer {
    pub fn save(&self, saved: &mut Saved) -> Result<()> {
        for (index, roster) in self.rosters.iter().enumerate() {
            let keys = roster.keys.ids().try_clone()?;
            saved.put_rows(format!("roster{index}.records"), &roster.records[..keys.len()])?;
            saved.0.insert(format!("roster{index}.keys"), SavedColumn::Ids(keys));
        }
        for (index, feature_states) in self.feature_states.iter().enumerate() {
            let used =
                feature_states.iter().rposition(|state| state.tie_group > 0).map_or(0, |at| at + 1);
            saved.put_rows(format!("feature{index}"), &feature_states[..used])?;
        }
        for (index, values) in self.last_values.iter().enumerate() {
            let used = values.iter().rposition(|value| !value.is_nan()).map_or(0, |at| at + 1);
            saved.put_rows(format!("pair{index}"), &values[..used])?;
        }
        let used = self.seasons.iter().rposition(|&count| count > 0).map_or(0, |at| at + 1);
        saved.put_rows("seasons".into(), &self.seasons[..used])?;
        saved.0.insert("digests".into(), SavedColumn::Digests(self.rated_rows().1.to_vec()));
        saved.0.insert("labels".into(), SavedColumn::Ids(self.labels.ids().try_clone()?));
        saved.put_rows("clock".into(), &self.clock)
    }

    pub fn load(&mut self, saved: &mut Saved) -> Result<()> {
        for (index, roster) in self.rosters.iter_mut().enumerate() {
            roster.keys = saved.take_ids(&format!("roster{index}.keys"))?;
            roster.records = saved.take_rows(&format!("roster{index}.records"))?;
            if roster.records.len() != roster.keys.ids().len() {
                return Err(Saved::damaged("records"));
            }
        }
        for (index, feature_states) in self.feature_states.iter_mut().enumerate() {
            *feature_states = saved.take_rows(&format!("feature{index}"))?;
        }
        for (index, values) in self.last_values.iter_mut().enumerate() {
            *values = saved.take_rows(&format!("pair{index}"))?;
        }
        self.seasons = saved.take_rows("seasons")?;
        if self.seasons.len() > self.entities().len() {
            return Err(Saved::damaged("seasons"));
        }
        self.labels = saved.take_ids("labels")?;
        self.clock = saved.take_rows("clock")?;
        let &[clock] = &*self.clock else { return Err(Saved::damaged("clock")) };
        let digests = match saved.0.remove("digests") {
            Some(SavedColumn::Digests(values)) => Digests::restore(clock.rated, values),
            _ => None,
        };
        self.digests = digests.ok_or_else(|| Saved::damaged("digests"))?;
        Ok(())
    }
}

/// A row of `N` numbers. Counts are exact in an `f64`.
trait Flat<const N: usize>: Copy {
    fn flatten(&self) -> [f64; N];
    fn restore(row: &[f64; N]) -> Self;
}

macro_rules! flat {
    ($type:ident, $len:literal: $($field:ident),+) => {
        impl Flat<$len> for $type {
            fn flatten(&self) -> [f64; $len] {
                [$(self.$field as f64),+]
            }

            fn restore(&[$($field),+]: &[f64; $len]) -> Self {
                Self { $($field: $field as _),+ }
            }
        }
    };
}

flat!(Record, 6: played, played_before_period, period, season, last_played, aged_to);
flat!(
    Clock, 11: now, ticks_per_day, open_period, periods, tie_group, season, played,
    played_before_period, order, idle_until, rated
);

impl Flat<1> for f64 {
    fn flatten(&self) -> [f64; 1] {
        [*self]
    }

    fn restore(&[value]: &[f64; 1]) -> Self {
        value
    }
}

impl Flat<1> for u32 {
    fn flatten(&self) -> [f64; 1] {
        [(*self).into()]
    }

    fn restore(&[value]: &[f64; 1]) -> Self {
        value as Self
    }
}

impl Flat<5> for FeatureState {
    fn flatten(&self) -> [f64; 5] {
        let Self { latest, before_ties, tie_group } = *self;
        [latest.value, latest.time, before_ties.value, before_ties.time, tie_group as f64]
    }

    fn restore(row: &[f64; 5]) -> Self {
        let total = |at: usize| Total { value: row[at], time: row[at + 1] };
        Self { latest: total(0), before_ties: total(2), tie_group: row[4] as u64 }
    }
}
