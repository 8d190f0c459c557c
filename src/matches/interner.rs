//! Numbers ids in the order in which they first appear.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::ids::NO_WORD;
use super::{Id, Ids, LookAlikes};
use crate::error::{Error, Result};
use crate::memory;
use crate::undo::{Undo, Version};

/// The code of an id that has none.
pub const ABSENT: u32 = u32::MAX;
pub const MOST_IDS: usize = 2_000_000_000;

/// The id's word sits in the table itself, which saves a cache miss on every look-up.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Entry {
    word: u128,
    code: u32,
}

/// An id on its way to the index.
#[derive(Clone, Copy, Default)]
struct Key {
    word: u128,
    hash: u64,
}

impl Key {
    #[inline(always)]
    fn of(hasher: &RandomState, id: Id) -> Self {
        let word = if let Id::Word(word) = id { word } else { NO_WORD };
        Self { word, hash: hash(hasher, id) }
    }
}

#[derive(Clone, Default)]
pub struct Interner {
    ids: Ids,
    /// Covers the first `index.len()` ids. It catches up when it is first needed.
    index: HashTable<Entry>,
    hasher: RandomState,
    /// A cache in front of the index for small integers, which most integer ids are.
    small: Vec<u32>,
    look_alikes: LookAlikes,
    /// The [`Id::stable_hash`] of the first ids.
    hashes: Vec<u32>,
    /// How many ids there were before each update that added some.
    log: Vec<(Version, usize)>,
}

impl Interner {
    /// Takes over distinct ids without hashing them: most replays never look one up.
    pub fn from_distinct(ids: Ids) -> Self {
        Self { ids, ..Self::default() }
    }

    pub fn ids(&self) -> &Ids {
        &self.ids
    }

    pub fn into_ids(self) -> Ids {
        self.ids
    }

    /// The id's code, or [`ABSENT`].
    #[inline(always)]
    pub fn find(&mut self, id: Id) -> Result<u32> {
        if self.index.len() < self.ids.len() {
            self.catch_up()?;
        }
        Ok(self.search(id, hash(&self.hasher, id)))
    }

    /// As of the last [`Self::hash_new_ids`].
    #[inline(always)]
    pub fn hashes(&self) -> &[u32] {
        &self.hashes
    }

    #[inline(always)]
    pub fn hash_new_ids(&mut self) -> Result<()> {
        let new = self.hashes.len()..self.ids.len();
        if !new.is_empty() {
            memory::reserve(&mut self.hashes, new.len())?;
            self.hashes.extend(new.map(|code| self.ids.get(code).stable_hash()));
        }
        Ok(())
    }

    /// The code of an id that is spelt nearly as `id` is.
    pub fn look_alike(&mut self, id: Id) -> Result<Option<u32>> {
        self.look_alikes.find(&self.ids, id)
    }

    #[inline(always)]
    pub fn intern(&mut self, id: Id) -> Result<u32> {
        self.intern_hashed(id, hash(&self.hasher, id))
    }

    /// [`Self::intern`] as part of an update that may be undone.
    #[inline(always)]
    pub fn intern_in(&mut self, id: Id, version: Option<Version>) -> Result<u32> {
        let before = self.ids.len();
        let code = self.intern(id)?;
        if let Some(version) = version
            && self.ids.len() > before
            && self.log.last().is_none_or(|entry| entry.0 != version)
        {
            self.log.push((version, before));
        }
        Ok(code)
    }

    /// [`Self::intern_all`] for the first of `values`.
    pub fn intern_integers<T: Copy + Into<i128>>(
        &mut self,
        codes: &mut [u32],
        values: &[T],
    ) -> Result<()> {
        const AT_A_TIME: usize = 256;
        let place = |value: T| usize::try_from(value.into()).unwrap_or(usize::MAX);
        for (codes, values) in codes.chunks_mut(AT_A_TIME).zip(values.chunks(AT_A_TIME)) {
            let mut highest = 0;
            for (code, &value) in codes.iter_mut().zip(values) {
                *code = self.small.get(place(value)).copied().unwrap_or(ABSENT);
                highest = highest.max(*code);
            }
            memory::prefetch_all(values, 2 * AT_A_TIME..3 * AT_A_TIME);
            if highest != ABSENT {
                continue;
            }
            let (mut missed, mut misses) = ([0u8; AT_A_TIME], 0);
            for (index, &code) in codes.iter().enumerate() {
                missed[misses] = index as u8;
                misses += usize::from(code == ABSENT);
            }
            let (mut found, value) =
                ([0; AT_A_TIME], |miss: usize| values[usize::from(missed[miss])]);
            self.intern_all(&mut found[..misses], |miss| Id::integer(value(miss)))?;
            for (miss, &code) in found[..misses].iter().enumerate() {
                codes[usize::from(missed[miss])] = code;
                let place = place(value(miss));
                if place < 64 * self.ids.len() {
                    memory::grow(&mut self.small, place + 1, ABSENT)?;
                    self.small[place] = code;
                }
            }
        }
        Ok(())
    }

    /// Fills `codes` with the code of each index's id. It takes a few ids at a time through short
    /// loops, in which the CPU can overlap many look-ups.
    #[inline(always)]
    pub fn intern_all<'a>(
        &mut self,
        codes: &mut [u32],
        id: impl Fn(usize) -> Id<'a>,
    ) -> Result<()> {
        const AT_A_TIME: usize = 64;
        let mut keys = [Key::default(); AT_A_TIME];
        for (start, codes) in (0..).step_by(AT_A_TIME).zip(codes.chunks_mut(AT_A_TIME)) {
            let (keys, hasher) = (&mut keys[..codes.len()], self.hasher.clone());
            for (index, key) in (start..).zip(&mut *keys) {
                *key = Key::of(&hasher, id(index));
            }
            if self.look_up_words(keys, codes) {
                continue;
            }
            for ((index, key), code) in (start..).zip(keys).zip(codes) {
                if *code == ABSENT {
                    *code = self.intern_hashed(id(index), key.hash)?;
                }
            }
        }
        Ok(())
    }

    /// Leaves [`ABSENT`] for each newcomer and long text. Returns whether there were none.
    #[inline(never)]
    fn look_up_words(&self, keys: &[Key], codes: &mut [u32]) -> bool {
        if self.index.allocation_size() > memory::CACHE {
            // An entry's place follows from the hash, and entries that are asked for together
            // arrive in the time that one would take.
            for entry in keys.iter().filter_map(|key| self.index.find(key.hash, |_| true)) {
                memory::prefetch(std::slice::from_ref(entry), 0);
            }
        }
        let mut all = true;
        for (key, code) in keys.iter().zip(codes) {
            let found = self.index.find(key.hash, |entry| key.word == { entry.word });
            *code = found.map_or(ABSENT, |entry| entry.code);
            all &= found.is_some();
        }
        all
    }

    #[inline(always)]
    fn intern_hashed(&mut self, id: Id, hash: u64) -> Result<u32> {
        match self.search(id, hash) {
            ABSENT => self.add(id),
            code => Ok(code),
        }
    }

    #[inline(always)]
    fn search(&self, id: Id, hash: u64) -> u32 {
        let found = match id {
            Id::Word(word) => self.index.find(hash, move |entry| word == { entry.word }),
            Id::LongText(_) => self.index.find(hash, |entry| id == self.ids.unpack(entry.word)),
        };
        found.map_or(ABSENT, |entry| entry.code)
    }

    #[cold]
    fn add(&mut self, id: Id) -> Result<u32> {
        if self.index.len() < self.ids.len() {
            self.catch_up()?;
            return self.intern(id);
        }
        if self.ids.len() >= MOST_IDS {
            return Err(Error::input(format!("more than {MOST_IDS} distinct ids")));
        }
        self.ids.push(id)?;
        self.catch_up().inspect_err(|_| self.ids.pop())?;
        Ok(self.ids.len() as u32 - 1)
    }

    #[inline(never)]
    fn catch_up(&mut self) -> Result<()> {
        let Self { ids, index, hasher, .. } = self;
        let rehash = |entry: &Entry| hash(hasher, ids.unpack(entry.word));
        index.try_reserve(ids.len() - index.len(), rehash)?;
        for code in index.len()..ids.len() {
            let entry = Entry { word: ids.word(code), code: code as u32 };
            index.insert_unique(rehash(&entry), entry, rehash);
        }
        Ok(())
    }
}

#[inline(always)]
fn hash(hasher: &RandomState, id: Id) -> u64 {
    match id {
        Id::Word(word) => hasher.hash_one(word),
        Id::LongText(text) => hasher.hash_one(text),
    }
}

impl Undo for Interner {
    fn rewind(&mut self, version: Version) {
        while let Some((_, len)) = self.log.pop_if(|entry| entry.0 >= version) {
            self.small.clear();
            self.hashes.truncate(len);
            self.look_alikes = LookAlikes::default();
            for code in (len..self.ids.len()).rev() {
                let hash = hash(&self.hasher, self.ids.get(code));
                if let Ok(found) = self.index.find_entry(hash, |entry| entry.code == code as u32) {
                    found.remove();
                }
                self.ids.pop();
            }
        }
    }

    fn forget(&mut self) {
        self.log.clear();
    }

    fn bytes(&self) -> usize {
        self.ids.bytes() + self.index.allocation_size() + size_of_val(self.small.as_slice())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_that_share_a_prefix_stay_distinct_and_can_be_undone() {
        let names =
            ["", "\0", "a", "a\0", "fifteen bytes..", "fifteen bytes..!", "fifteen bytes..?"];
        let mut interner = Interner::default();
        for (code, name) in names.iter().enumerate().chain(names.iter().enumerate()) {
            assert_eq!(interner.intern_in(Id::text(name), Some(code as u64)), Ok(code as u32));
        }
        interner.rewind(6);
        assert_eq!(interner.find(Id::text(names[6])), Ok(ABSENT));
        assert_eq!(interner.find(Id::text(names[5])), Ok(5));
    }

    #[test]
    fn minus_one_is_not_the_largest_unsigned_integer() {
        let mut interner = Interner::default();
        let mut codes = [0; 3];
        interner.intern_integers(&mut codes, &[-1, 0, -1]).unwrap();
        assert_eq!(codes, [0, 1, 0]);
        assert_eq!(interner.intern(Id::integer(u64::MAX)), Ok(2));
    }
}
