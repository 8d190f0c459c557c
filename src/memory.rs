//! Allocation that fails with an error. Rust's default is to abort, and the interpreter with it,
//! so whatever grows with the input is reserved here first.

use crate::error::{Error, Result};

/// Makes room for `more` items.
#[inline]
pub fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    if items.capacity() - items.len() < more {
        items.try_reserve(more)?;
        prefer_huge_pages(items);
    }
    Ok(())
}

/// Lengthens `items` to at least `len` with copies of `blank`.
#[inline]
pub fn grow<T: Clone>(items: &mut Vec<T>, len: usize, blank: T) -> Result<()> {
    if len > items.len() {
        reserve(items, len - items.len())?;
        items.resize(len, blank);
    }
    Ok(())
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
    let mut items = bytemuck::allocation::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory)?;
    prefer_huge_pages(&mut items);
    Ok(items)
}

/// A clone of something that holds about `bytes`, after a trial of whether they are to be had.
pub fn clone<T: Clone>(original: &T, bytes: usize) -> Result<T> {
    let mut trial = Vec::<u8>::new();
    trial.try_reserve(bytes + bytes / 4)?;
    drop(std::hint::black_box(trial));
    Ok(original.clone())
}

/// Faulting in a large array 4 KiB at a time costs more than rating its rows.
#[cfg(target_os = "linux")]
fn prefer_huge_pages<T>(items: &mut Vec<T>) {
    const PAGE: usize = 4096;
    let bytes = items.capacity() * size_of::<T>();
    if bytes >= 4 << 20 {
        let start = items.as_mut_ptr().cast::<libc::c_void>();
        let into_page = start.addr() % PAGE;
        // SAFETY: the range is the pages of a live allocation, and advice changes no contents.
        unsafe {
            let page = start.wrapping_byte_sub(into_page);
            libc::madvise(page, bytes + into_page, libc::MADV_HUGEPAGE);
        }
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages<T>(_: &mut Vec<T>) {}

#[cfg(test)]
mod tests {
    use crate::error::Error;

    #[test]
    fn an_impossible_size_is_an_error() {
        assert_eq!(super::filled(1 << 58, 0u64), Err(Error::OutOfMemory));
    }
}
