//! Names that differ only in case, spaces or punctuation, and so are probably one name.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::{Id, Ids};
use crate::error::Result;
use crate::memory;

/// An index of a growing list of ids by their letters and digits. It catches up when it is used.
#[derive(Clone, Default)]
pub struct LookAlikes {
    /// The hash and the code of the first id with each spelling.
    index: HashTable<(u32, u32)>,
    indexed: usize,
    hasher: RandomState,
    spelling: Vec<u8>,
}

impl LookAlikes {
    /// The codes of each id that looks like an earlier one, and of that one.
    pub fn among(ids: &Ids) -> Result<Vec<[u32; 2]>> {
        let mut pairs = Vec::new();
        Self::default().catch_up(ids, |pair| {
            memory::reserve(&mut pairs, 1)?;
            pairs.push(pair);
            Ok(())
        })?;
        Ok(pairs)
    }

    /// The code of one of `ids` that looks like `id`.
    pub fn find(&mut self, ids: &Ids, id: Id) -> Result<Option<u32>> {
        self.catch_up(ids, |_| Ok(()))?;
        Ok(self.spell(id).and_then(|hash| self.search(ids, hash)))
    }

    fn catch_up(&mut self, ids: &Ids, mut found: impl FnMut([u32; 2]) -> Result<()>) -> Result<()> {
        if ids.iter().next().is_none_or(|id| id.as_integer().is_some()) {
            return Ok(());
        }
        self.index.try_reserve(ids.len() - self.indexed, |entry| spread(entry.0))?;
        for code in self.indexed as u32..ids.len() as u32 {
            let Some(hash) = self.spell(ids.get(code as usize)) else { continue };
            match self.search(ids, hash) {
                Some(earlier) => found([code, earlier])?,
                None => drop(self.index.insert_unique(spread(hash), (hash, code), |e| spread(e.0))),
            }
        }
        self.indexed = ids.len();
        Ok(())
    }

    /// Sets `spelling` and returns its hash, unless nothing is left of the id.
    fn spell(&mut self, id: Id) -> Option<u32> {
        id.with_text(|text| simplify(text, &mut self.spelling))?;
        let mut hasher = self.hasher.build_hasher();
        hasher.write(&self.spelling);
        (!self.spelling.is_empty()).then(|| hasher.finish() as u32)
    }

    fn search(&self, ids: &Ids, hash: u32) -> Option<u32> {
        let alike = |&(known, code): &(u32, u32)| {
            let mut spelling = Vec::new();
            known == hash
                && ids.get(code as usize).with_text(|text| simplify(text, &mut spelling)).is_some()
                && spelling == self.spelling
        };
        self.index.find(spread(hash), alike).map(|entry| entry.1)
    }
}

/// The table reads both ends of a hash.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// Whether two different texts look alike.
pub fn look_alike(one: &str, other: &str) -> bool {
    let [ours, theirs] = [one, other].map(|text| {
        let mut spelling = Vec::new();
        simplify(text.as_bytes(), &mut spelling);
        spelling
    });
    one != other && !ours.is_empty() && ours == theirs
}

/// Lower case, without spaces and punctuation. One mark stays where it changes a number, as in 3.5
/// and −1. Signs such as + and # stay too, as they tell models and languages apart.
fn simplify(text: &[u8], spelling: &mut Vec<u8>) {
    spelling.clear();
    let (mut after_mark, mut after_space) = (false, false);
    let mut add = |letter: char| {
        if letter.is_ascii_digit() {
            let in_number = spelling.last().map(u8::is_ascii_digit);
            if in_number.map_or(after_mark, |in_number| in_number && (after_mark || after_space)) {
                spelling.push(b'.');
            }
        }
        let (mark, space) = (is_mark(letter), letter.is_whitespace());
        (after_mark, after_space) = (mark, space);
        if !(mark || space) {
            match u8::try_from(letter) {
                Ok(byte) => spelling.push(byte),
                Err(_) => spelling.extend(letter.encode_utf8(&mut [0; 4]).bytes()),
            }
        }
    };
    if text.is_ascii() {
        text.iter().for_each(|byte| add(byte.to_ascii_lowercase().into()));
    } else {
        String::from_utf8_lossy(text)
            .chars()
            .map(half_width)
            .flat_map(char::to_lowercase)
            .for_each(add);
    }
}

/// East Asian keyboards also type ASCII in full-width forms.
fn half_width(letter: char) -> char {
    match letter {
        '\u{ff01}'..='\u{ff5e}' => char::from((u32::from(letter) - 0xfee0) as u8),
        _ => letter,
    }
}

#[inline(always)]
fn is_mark(letter: char) -> bool {
    matches!(
        letter,
        '.' | ','
            | '\''
            | '"'
            | '-'
            | '_'
            | '/'
            | '('
            | ')'
            | ':'
            | ';'
            | '!'
            | '?'
            | '`'
            | '´'
            | '\u{200b}'..='\u{201f}' | '\u{feff}'
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_spaces_and_punctuation_do_not_count_but_numbers_and_signs_do() {
        let alike = [("St. Pauli", "st pauli"), ("MÜLLER", "müller "), ("O’Neil", "O'Neil")];
        assert!(alike.iter().all(|(one, other)| look_alike(one, other)));
        let apart = [("gpt-3.5", "gpt-35"), ("-1", "1"), ("r+", "r"), ("?", "-"), ("a", "a")];
        assert!(apart.iter().all(|(one, other)| !look_alike(one, other)));
    }

    #[test]
    fn each_later_spelling_is_paired_with_the_first() {
        let mut ids = Ids::default();
        for name in ["Ann Lee", "Bo", "ann lee", "AnnLee"] {
            ids.push(Id::text(name)).unwrap();
        }
        assert_eq!(LookAlikes::among(&ids), Ok(vec![[2, 0], [3, 0]]));
    }
}
