//! Allocation that fails with an error. Rust's default is to abort, and the interpreter with it,
//! so whatever grows with the input is reserved here first.

use crate::error::{Error, Result};

/// Makes room for `more` items.
#[inline]
pub fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    if items.capacity() - items.len() < more {
        items.try_reserve(more)?;
    }
    Ok(())
}

/// Lengthens `items` to at least `len` with copies of `blank`.
#[inline(always)]
pub fn grow<T: Clone>(items: &mut Vec<T>, len: usize, blank: T) -> Result<()> {
    if len > items.len() { lengthen(items, len, blank) } else { Ok(()) }
}

#[inline(never)]
fn lengthen<T: Clone>(items: &mut Vec<T>, len: usize, blank: T) -> Result<()> {
    reserve(items, len - items.len())?;
    items.resize(len, blank);
    Ok(())
}

/// Makes `items` into `len` copies of `blank`.
#[inline(always)]
pub fn refill<T: Clone>(items: &mut Vec<T>, len: usize, blank: T) -> Result<()> {
    // One live match after another finds the columns as long as it wants them.
    if let ([only], 1) = (items.as_mut_slice(), len) {
        *only = blank;
        return Ok(());
    }
    items.clear();
    grow(items, len, blank)
}

pub fn filled<T: Clone>(len: usize, blank: T) -> Result<Vec<T>> {
    let mut items = Vec::new();
    grow(&mut items, len, blank)?;
    Ok(items)
}

pub fn collect<T>(source: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut items = Vec::new();
    reserve(&mut items, source.len())?;
    items.extend(source);
    Ok(items)
}

/// Zeros that cost nothing until a thread writes over them.
pub fn zeros<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory)
}

/// A clone of something that holds about `bytes`, after a trial of whether they are to be had.
pub fn clone<T: Clone>(original: &T, bytes: usize) -> Result<T> {
    let mut trial = Vec::<u8>::new();
    trial.try_reserve(bytes + bytes / 4)?;
    drop(std::hint::black_box(trial));
    Ok(original.clone())
}

/// The bytes that a core can be expected to keep close at hand.
pub const CACHE: usize = 1 << 20;

/// Whether reading `items` at random is worth a [`prefetch`].
#[inline(always)]
pub fn outgrows_cache<T>(items: &[T]) -> bool {
    size_of_val(items) > CACHE
}

/// [`prefetch`] for a stretch of a column.
#[inline(always)]
pub fn prefetch_all<T>(items: &[T], indices: std::ops::Range<usize>) {
    indices.step_by((64 / size_of::<T>()).max(1)).for_each(|index| prefetch_whole(items, index));
}

/// [`prefetch`] for an item that may take several cache lines.
#[inline(always)]
pub fn prefetch_whole<T>(items: &[T], index: usize) {
    let first = items.as_ptr().wrapping_add(index).cast::<u8>();
    for line in 0..size_of::<T>().div_ceil(64) {
        prefetch_at(first.wrapping_add(64 * line));
    }
}

/// A hint that an item will soon be read. It does nothing for an index out of range.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    prefetch_at(items.as_ptr().wrapping_add(index));
}

#[inline(always)]
fn prefetch_at<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has this instruction, and it faults on no address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// A hint that an item will soon be written. Taking a line back from a core that has read it can
/// cost more than all the rest of a row.
#[inline(always)]
pub fn prefetch_to_write<T>(items: &[T], index: usize) {
    let address = items.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: it faults on no address, and the CPUs that lack it take it for a no-op. Rust's own
    // intrinsic would become a read unless the whole crate were built for it.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) address, options(nostack, preserves_flags, readonly));
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

#[cfg(test)]
mod tests {
    use crate::error::Error;

    #[test]
    fn an_impossible_size_is_an_error() {
        assert_eq!(super::filled(1 << 58, 0u64), Err(Error::OutOfMemory));
    }
}
