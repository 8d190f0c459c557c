//! Undo logs. They make an update all or nothing, and let an old run see the ratings as they were.

use std::ops::{Deref, DerefMut, Range};

use crate::error::Result;
use crate::memory;

/// Updates are numbered. Rewinding to a version undoes that update and all later ones.
pub type Version = u64;

/// State that logs what its updates overwrite.
pub trait Undo {
    fn rewind(&mut self, version: Version);
    /// Empties the log: nothing done so far can be undone any more.
    fn forget(&mut self);
    /// Roughly the memory held, with the log.
    fn bytes(&self) -> usize;
}

/// A growing array with an undo log. New items are blank, and a blank item means "never used", so
/// growth needs no undoing.
#[derive(Clone)]
pub struct Logged<T> {
    items: Vec<T>,
    log: Vec<(Version, usize, T)>,
}

impl<T: Copy> Logged<T> {
    pub fn new(items: Vec<T>) -> Self {
        Self { items, log: Vec::new() }
    }

    #[inline(always)]
    pub fn grow(&mut self, len: usize, blank: T) -> Result<()> {
        memory::grow(&mut self.items, len, blank)
    }

    /// Logs items that update `version` is about to overwrite.
    #[inline(always)]
    pub fn remember(&mut self, indices: Range<usize>, version: Version) -> Result<()> {
        if indices.is_empty() {
            return Ok(());
        }
        memory::reserve(&mut self.log, indices.len())?;
        for index in indices {
            self.log.push((version, index, self.items[index]));
        }
        Ok(())
    }

    /// Logs an item if the update has a version, and hands it over to be changed.
    #[inline(always)]
    pub fn edit(&mut self, index: usize, version: Option<Version>) -> Result<&mut T> {
        if let Some(version) = version {
            self.remember(index..index + 1, version)?;
        }
        Ok(&mut self.items[index])
    }
}

impl<T> Default for Logged<T> {
    fn default() -> Self {
        Self { items: Vec::new(), log: Vec::new() }
    }
}

impl<T> Undo for Logged<T> {
    fn rewind(&mut self, version: Version) {
        while let Some((_, index, old)) = self.log.pop_if(|entry| entry.0 >= version) {
            self.items[index] = old;
        }
    }

    fn forget(&mut self) {
        self.log.clear();
        self.log.shrink_to(256);
    }

    fn bytes(&self) -> usize {
        size_of_val(self.items.as_slice()) + size_of_val(self.log.as_slice())
    }
}

impl<T> Deref for Logged<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T> DerefMut for Logged<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rewinding_restores_the_oldest_value_since_the_version() {
        let mut table = Logged::new(vec![0, 0]);
        for (version, value) in [(1, 10), (2, 20), (2, 21), (3, 30)] {
            table.remember(0..1, version).unwrap();
            table[0] = value;
        }
        table.rewind(3);
        assert_eq!(*table, [21, 0]);
        table.rewind(2);
        assert_eq!(*table, [10, 0]);
    }
}
