//! Ids in the form that is fastest to compare: whatever fits is one 128-bit word.

use std::sync::Arc;

use arrow_array::{ArrayRef, GenericStringArray, Int64Array, OffsetSizeTrait, UInt64Array};

use crate::error::{Error, Result};
use crate::memory;

/// The top byte of a word holds the length of a short text, or one of these.
const INTEGER: u8 = 0xff;
const LONG_TEXT: u8 = 0xfe;
/// The word of no id.
pub(super) const NO_WORD: u128 = 0xfd << 120;
const PAYLOAD: u128 = (1 << 120) - 1;

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Id<'a> {
    /// An integer, or text of up to 15 bytes.
    Word(u128),
    LongText(&'a [u8]),
}

impl<'a> Id<'a> {
    #[inline(always)]
    pub fn integer(value: impl Into<i128>) -> Self {
        Self::Word(tagged(value.into() as u128, INTEGER))
    }

    #[inline(always)]
    pub fn text(text: &'a str) -> Self {
        Self::text_at(text.as_bytes(), text.len())
    }

    /// The first `len` bytes of `buffer`. With more bytes behind it, short text is a single load.
    #[inline(always)]
    pub fn text_at(buffer: &'a [u8], len: usize) -> Self {
        if len > 15 {
            return Self::LongText(&buffer[..len]);
        }
        let word = match buffer.first_chunk() {
            Some(&bytes) => u128::from_le_bytes(bytes),
            None => buffer[..len].iter().rfold(0, |word, &byte| word << 8 | u128::from(byte)),
        };
        Self::short_text(word, len)
    }

    /// Text that fills the low `len` bytes of `word`.
    #[inline(always)]
    pub fn short_text(word: u128, len: usize) -> Self {
        /// Looked up, as a 128-bit shift by a variable takes many instructions.
        const LOW_BYTES: [u128; 16] = {
            let (mut masks, mut len) = ([0; 16], 0);
            while len < 16 {
                masks[len] = (1 << (8 * len)) - 1;
                len += 1;
            }
            masks
        };
        Self::Word(word & LOW_BYTES[len] | (len as u128) << 120)
    }

    #[inline(always)]
    pub fn as_integer(self) -> Option<i128> {
        match self {
            Self::Word(word) if tag(word) == INTEGER => Some((word << 8) as i128 >> 8),
            _ => None,
        }
    }

    /// The same in every process and every release, as saved ratings hold digests of it.
    #[inline]
    pub fn stable_hash(self) -> u32 {
        let hash = match self {
            Self::Word(word) => mix(word as u64, (word >> 64) as u64),
            Self::LongText(text) => text.chunks(8).fold(text.len() as u64, |hash, bytes| {
                mix(hash, bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)))
            }),
        };
        (mix(hash, 0) >> 32) as u32
    }

    /// Calls `read` with the text, unless the id is an integer.
    #[inline]
    pub fn with_text<T>(self, read: impl FnOnce(&[u8]) -> T) -> Option<T> {
        match self {
            Self::Word(word) => word.to_le_bytes().get(..tag(word).into()).map(read),
            Self::LongText(text) => Some(read(text)),
        }
    }
}

/// One round of a hash that never changes. The constants are digits of π.
#[inline(always)]
pub fn mix(hash: u64, word: u64) -> u64 {
    let product =
        u128::from(hash ^ 0x243f_6a88_85a3_08d3) * u128::from(word ^ 0x1319_8a2e_0370_7344);
    product as u64 ^ (product >> 64) as u64
}

#[inline(always)]
fn tagged(payload: u128, tag: u8) -> u128 {
    payload & PAYLOAD | u128::from(tag) << 120
}

#[inline(always)]
fn tag(word: u128) -> u8 {
    (word >> 120) as u8
}

/// A list of ids. The word of a long text holds its place in `text`.
#[derive(Clone, Default)]
pub struct Ids {
    words: Vec<u128>,
    text: Vec<u8>,
}

impl Ids {
    pub fn len(&self) -> usize {
        self.words.len()
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.words.as_slice()) + self.text.len()
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Id<'_> {
        self.unpack(self.words[index])
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Id<'_>> {
        self.words.iter().map(|&word| self.unpack(word))
    }

    pub(super) fn word(&self, index: usize) -> u128 {
        self.words[index]
    }

    #[inline(always)]
    pub(super) fn unpack(&self, word: u128) -> Id<'_> {
        if tag(word) != LONG_TEXT {
            return Id::Word(word);
        }
        Id::LongText(&self.text[word as u64 as usize..][..(word >> 64) as u32 as usize])
    }

    pub fn push(&mut self, id: Id) -> Result<()> {
        memory::reserve(&mut self.words, 1)?;
        match id {
            Id::Word(word) => self.words.push(word),
            Id::LongText(text) => {
                memory::reserve(&mut self.text, text.len())?;
                let place = self.text.len() as u128 | (text.len() as u128) << 64;
                self.text.extend_from_slice(text);
                self.words.push(tagged(place, LONG_TEXT));
            }
        }
        Ok(())
    }

    pub(super) fn pop(&mut self) {
        if let Some(word) = self.words.pop().filter(|&word| tag(word) == LONG_TEXT) {
            self.text.truncate(word as u64 as usize);
        }
    }

    pub fn try_clone(&self) -> Result<Self> {
        memory::clone(self, self.bytes())
    }

    /// The ids from `first` on.
    pub fn tail(&self, first: usize) -> Result<Self> {
        let mut tail = Self::default();
        (first..self.len()).try_for_each(|index| tail.push(self.get(index)))?;
        Ok(tail)
    }

    /// Refuses an id of the other kind: 7 and "7" would be two entities that look like one.
    #[inline(always)]
    pub fn check_kind(&self, id: Id) -> Result<()> {
        let kind = |id: Id| if id.as_integer().is_some() { "integers" } else { "strings" };
        match self.iter().next() {
            Some(first) if first.as_integer().is_some() != id.as_integer().is_some() => {
                let (known, given) = (kind(first), kind(id));
                Err(Error::input(format!(
                    "these ids are {given}, but the rated entities' and those in initial_ratings \
                     are {known}. Convert one kind to the other."
                )))
            }
            _ => Ok(()),
        }
    }

    pub fn to_arrow(&self) -> Result<ArrayRef> {
        if self.iter().next().is_some_and(|id| id.as_integer().is_some()) {
            let values = || self.iter().map(|id| id.as_integer().unwrap_or_default());
            return if values().all(|value| i64::try_from(value).is_ok()) {
                Ok(Arc::new(Int64Array::from(memory::collect(values().map(|v| v as i64))?)))
            } else if values().all(|value| u64::try_from(value).is_ok()) {
                Ok(Arc::new(UInt64Array::from(memory::collect(values().map(|v| v as u64))?)))
            } else {
                Err(Error::input("no 64-bit integer type holds all of these ids"))
            };
        }
        let (mut text, mut ends) = (Vec::<u8>::new(), vec![0i64]);
        memory::reserve(&mut text, self.bytes())?;
        memory::reserve(&mut ends, self.len())?;
        for id in self.iter() {
            id.with_text(|bytes| text.extend(bytes));
            ends.push(text.len() as i64);
        }
        match i32::try_from(text.len()) {
            Ok(_) => strings(memory::collect(ends.iter().map(|&end| end as i32))?, text),
            Err(_) => strings(ends, text),
        }
    }
}

fn strings<O: OffsetSizeTrait>(ends: Vec<O>, text: Vec<u8>) -> Result<ArrayRef> {
    let ends = arrow_buffer::OffsetBuffer::new(ends.into());
    let array = GenericStringArray::try_new(ends, text.into(), None);
    Ok(Arc::new(array.map_err(|_| Error::input("an id is not valid UTF-8"))?))
}
