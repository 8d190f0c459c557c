//! Arrow columns of ids, without nulls, become codes.

use std::cell::Cell;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int32Type, Int64Type, UInt64Type};
use arrow_array::{
    Array, ArrayRef, GenericStringArray, OffsetSizeTrait, StringViewArray, downcast_integer_array,
};
use arrow_buffer::ArrowNativeType;
use arrow_schema::DataType;

use super::{ABSENT, Id, Interner};
use crate::error::{Error, Result};
use crate::memory;
use crate::threads::Workers;

/// Rows between two checks for a stop.
const SLICE: usize = 1 << 16;

/// Encodes both sides with one numbering, which carries on from the ids in `interner`.
pub fn encode_sides(
    columns: [&[ArrayRef]; 2],
    interner: &mut Interner,
    workers: &Workers,
) -> Result<[Vec<u32>; 2]> {
    let [a, b] = columns;
    // Numbering b apart pays only where most rows repeat an id, as merging costs a look-up an id.
    if rows(a) < SLICE || workers.threads == 1 || !interner.ids().is_empty() {
        return Ok([encode(a, interner, workers)?, encode(b, interner, workers)?]);
    }
    let (mut codes_a, mut codes_b, mut apart) = (Vec::new(), Vec::new(), Interner::default());
    workers.join(
        || encode(a, interner, workers).map(|codes| codes_a = codes),
        || encode(b, &mut apart, workers).map(|codes| codes_b = codes),
    )?;
    let mut merged = memory::zeros(apart.ids().len())?;
    interner.intern_all(&mut merged, |index| apart.ids().get(index))?;
    workers.each(codes_b.len(), codes_b.chunks_mut(SLICE), |codes| {
        codes.iter_mut().for_each(|code| *code = merged[*code as usize]);
        Ok(())
    })?;
    Ok([codes_a, codes_b])
}

pub fn encode(chunks: &[ArrayRef], interner: &mut Interner, workers: &Workers) -> Result<Vec<u32>> {
    let mut codes = memory::zeros(rows(chunks))?;
    let mut rest = codes.as_mut_slice();
    let mut dictionary = Dictionary::default();
    for chunk in chunks {
        for start in (0..chunk.len()).step_by(SLICE) {
            let slice = chunk.slice(start, SLICE.min(chunk.len() - start));
            let out;
            (out, rest) = rest.split_at_mut(slice.len());
            match slice.as_any_dictionary_opt() {
                Some(array) => dictionary.encode(array, interner, out)?,
                None => encode_values(&slice, 0, interner, out)?,
            }
            workers.progress(0)?;
        }
    }
    Ok(codes)
}

fn rows(chunks: &[ArrayRef]) -> usize {
    chunks.iter().map(Array::len).sum()
}

/// Encodes as many values from `first` on as `out` holds.
fn encode_values(
    array: &ArrayRef,
    first: usize,
    interner: &mut Interner,
    out: &mut [u32],
) -> Result<()> {
    match array.data_type() {
        DataType::Int32 => {
            interner.intern_integers(out, &array.as_primitive::<Int32Type>().values()[first..])
        }
        DataType::Int64 => {
            interner.intern_integers(out, &array.as_primitive::<Int64Type>().values()[first..])
        }
        DataType::UInt64 => {
            interner.intern_integers(out, &array.as_primitive::<UInt64Type>().values()[first..])
        }
        DataType::Utf8 => encode_strings(array.as_string::<i32>(), first, interner, out),
        DataType::LargeUtf8 => encode_strings(array.as_string::<i64>(), first, interner, out),
        DataType::Utf8View => encode_views(array.as_string_view(), first, interner, out),
        other => Err(Error::input(format!("ids must be integers or strings, not {other}"))),
    }
}

fn encode_strings<O: OffsetSizeTrait>(
    array: &GenericStringArray<O>,
    first: usize,
    interner: &mut Interner,
    out: &mut [u32],
) -> Result<()> {
    let (offsets, text) = (&array.value_offsets()[first..][..=out.len()], array.value_data());
    let rising = offsets.iter().zip(&offsets[1..]).fold(true, |rising, (a, b)| rising & (a <= b));
    if !rising || offsets[0] < O::zero() || offsets[out.len()].as_usize() > text.len() {
        return Err(damaged());
    }
    interner.intern_all(
        out,
        #[inline(always)]
        |row| {
            let (start, end) = (offsets[row].as_usize(), offsets[row + 1].as_usize());
            memory::prefetch(text, start + 2048);
            memory::prefetch(offsets, row + 256);
            Id::text_at(&text[start..], end - start)
        },
    )
}

fn encode_views(
    array: &StringViewArray,
    first: usize,
    interner: &mut Interner,
    out: &mut [u32],
) -> Result<()> {
    let (views, buffers) = (&array.views()[first..], array.data_buffers());
    let whole = Cell::new(true);
    interner.intern_all(
        out,
        #[inline(always)]
        |row| {
            // A view is the length in four bytes, then the text itself if that fits in twelve, or
            // else its first four bytes, its buffer and its place there.
            let view = views[row];
            let [len, _, buffer, start] = [0, 32, 64, 96].map(|bit| (view >> bit) as u32 as usize);
            memory::prefetch(views, row + 128);
            if len <= 12 {
                return Id::short_text(view >> 32, len);
            }
            match buffers.get(buffer).and_then(|text| text.get(start..)) {
                Some(text) if len <= text.len() => Id::text_at(text, len),
                _ => {
                    whole.set(false);
                    Id::text("")
                }
            }
        },
    )?;
    if whole.get() { Ok(()) } else { Err(damaged()) }
}

fn damaged() -> Error {
    Error::input("an Arrow array of ids is damaged: it points outside its own values")
}

/// The codes of a dictionary's values, found as rows use them. Chunks often share one dictionary.
#[derive(Default)]
struct Dictionary {
    values: Option<ArrayRef>,
    codes: Vec<u32>,
}

impl Dictionary {
    fn encode(
        &mut self,
        array: &dyn arrow_array::AnyDictionaryArray,
        interner: &mut Interner,
        out: &mut [u32],
    ) -> Result<()> {
        let values = array.values();
        if !self.values.as_ref().is_some_and(|known| known.to_data().ptr_eq(&values.to_data())) {
            self.values = Some(values.clone());
            self.codes = memory::filled(values.len(), ABSENT)?;
        }
        let keys = array.keys();
        downcast_integer_array!(
            keys => self.look_up(keys.values().iter().map(|key| key.to_usize()), values, interner, out),
            _ => Err(damaged())
        )
    }

    fn look_up(
        &mut self,
        keys: impl Iterator<Item = Option<usize>>,
        values: &ArrayRef,
        interner: &mut Interner,
        out: &mut [u32],
    ) -> Result<()> {
        for (key, out) in keys.zip(out) {
            let key = key.filter(|&key| key < self.codes.len()).ok_or_else(damaged)?;
            let code = &mut self.codes[key];
            if *code == ABSENT {
                encode_values(values, key, interner, std::slice::from_mut(code))?;
            }
            *out = *code;
        }
        Ok(())
    }
}
