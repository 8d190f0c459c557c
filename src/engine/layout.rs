//! What the lanes of a step hold. The stages are written once, over this.

use std::marker::PhantomData;

use crate::math::Real;
use crate::memory;

pub trait Layout: 'static {
    /// A number in each lane of a step.
    type Real: Real;
    /// A number that one slot keeps.
    type Cell: Real;
    /// The rows in a step.
    const ROWS: usize;

    fn from_numbers(number_of_row: impl FnMut(usize) -> f64) -> Self::Real;
    fn from_cells(cell_of_row: impl FnMut(usize) -> Self::Cell) -> Self::Real;
    fn cell(value: &Self::Real, row: usize) -> Self::Cell;

    /// A column's items for one step, or for one participant of a step. The stages read too many
    /// columns, in too short stretches, for the CPU to see what they will read next.
    #[inline(always)]
    fn items<T>(column: &[T], at: usize) -> &[T] {
        memory::prefetch(column, (at + 40) * Self::ROWS);
        &column[at * Self::ROWS..][..Self::ROWS]
    }

    #[inline(always)]
    fn load<T: Copy + Into<f64>>(column: &[T], at: usize) -> Self::Real {
        let items = Self::items(column, at);
        Self::from_numbers(
            #[inline(always)]
            |row| items[row].into(),
        )
    }
}

/// One row, under a parameter set in each lane, or with a derivative in each.
pub struct OneRow<R>(PhantomData<R>);

impl<R: Real> Layout for OneRow<R> {
    type Real = R;
    type Cell = R;
    const ROWS: usize = 1;

    #[inline(always)]
    fn from_numbers(mut number_of_row: impl FnMut(usize) -> f64) -> R {
        R::splat(number_of_row(0))
    }

    #[inline(always)]
    fn from_cells(mut cell_of_row: impl FnMut(usize) -> R) -> R {
        cell_of_row(0)
    }

    #[inline(always)]
    fn cell(value: &R, _: usize) -> R {
        *value
    }
}

/// A row in each lane of `R`, under one parameter set.
pub struct RowsInLanes<R, Cell>(PhantomData<(R, Cell)>);

impl<R: Real, Cell: Real> Layout for RowsInLanes<R, Cell> {
    type Real = R;
    type Cell = Cell;
    const ROWS: usize = R::LANES;

    #[inline(always)]
    fn from_numbers(number_of_row: impl FnMut(usize) -> f64) -> R {
        R::from_fn(number_of_row)
    }

    #[inline(always)]
    fn from_cells(mut cell_of_row: impl FnMut(usize) -> Cell) -> R {
        R::from_fn(
            #[inline(always)]
            |row| cell_of_row(row).lane(0),
        )
    }

    #[inline(always)]
    fn cell(value: &R, row: usize) -> Cell {
        Cell::splat(value.lane(row))
    }
}
