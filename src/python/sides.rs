//! Ids and numbers on their way into `Matches`.

use std::sync::{Mutex, OnceLock};

use arrow_array::{Array, ArrayRef, make_array};
use arrow_data::ArrayData;
use arrow_pyarrow::{FromPyArrowUnchecked, PyArrowType};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::call::{detached, lock};
use super::texts::{MOST_LOOK_ALIKES, text_of};
use crate::error::{Error, Result};
use crate::matches::{self, Ids, Interner, LookAlikes, Side};
use crate::memory;
use crate::threads::Workers;

pub type Arrow = PyArrowType<ArrayData>;
pub type Vector<'py, T> = Bound<'py, PyArray1<T>>;

/// Distinct ids, in order.
pub fn ids_from(array: Arrow) -> PyResult<Ids> {
    let mut interner = Interner::default();
    matches::encode(&[make_array(array.0)], &mut interner, &Workers::unwatched(1))?;
    Ok(interner.into_ids())
}

pub fn ids_to_arrow(ids: &Ids) -> PyResult<Arrow> {
    Ok(PyArrowType(ids.to_arrow()?.into_data()))
}

/// One numbering for all the batches of a stream.
#[pyclass(frozen, module = "eloforge._core")]
#[derive(Default)]
pub struct Encoder(Mutex<Interner>);

#[pymethods]
impl Encoder {
    #[new]
    fn new() -> Self {
        Self::default()
    }
}

/// One side's ids in chunks and, for teams, where each row's begin and end.
#[derive(FromPyObject)]
struct SideColumn<'py>(Vec<Bound<'py, PyAny>>, Option<PyReadonlyArray1<'py, usize>>);

impl SideColumn<'_> {
    fn chunks(&self) -> PyResult<Vec<ArrayRef>> {
        let import = |chunk| {
            // SAFETY: it skips the pass over the values, which would take longer than the rating.
            // The buffers' sizes are checked next, and `matches::encode` reads them only as slices
            // of bytes and numbers, in which it checks every offset, view and key itself.
            let data = unsafe { ArrayData::from_pyarrow_bound_unchecked(chunk) }?;
            data.validate().map_err(|error| {
                Error::input(format!("an Arrow array of ids is damaged: {error}"))
            })?;
            Ok(make_array(data))
        };
        self.0.iter().map(import).collect()
    }
}

#[pyclass(frozen, module = "eloforge._core")]
pub struct Sides(pub matches::Sides, OnceLock<Vec<[u32; 2]>>);

impl Sides {
    fn of(sides: matches::Sides) -> Self {
        Self(sides, OnceLock::new())
    }

    /// See [`LookAlikes::among`].
    pub fn look_alike_codes(&self) -> Result<&[[u32; 2]]> {
        if self.1.get().is_none() {
            drop(self.1.set(LookAlikes::among(&self.0.ids)?));
        }
        Ok(self.1.get().map_or(&[], Vec::as_slice))
    }
}

#[pymethods]
impl Sides {
    #[new]
    #[pyo3(signature = (a, b, encoder=None))]
    fn new(py: Python, a: SideColumn, b: SideColumn, encoder: Option<&Encoder>) -> PyResult<Self> {
        let bounds = |bounds: Option<PyReadonlyArray1<usize>>| -> PyResult<_> {
            bounds
                .map(|bounds| Ok(memory::collect(bounds.as_slice()?.iter().copied())?))
                .transpose()
        };
        let (chunks_a, chunks_b) = (a.chunks()?, b.chunks()?);
        let (mut own, mut shared) =
            (Interner::default(), encoder.map(|each| lock(py, &each.0)).transpose()?);
        let interner = shared.as_deref_mut().unwrap_or(&mut own);
        let first_code = interner.ids().len();
        let [members_a, members_b] = detached(py, None, None, |workers| {
            matches::encode_sides([&chunks_a, &chunks_b], interner, workers)
        })?;
        let ids =
            shared.map_or_else(|| Ok(own.into_ids()), |shared| shared.ids().tail(first_code))?;
        let sides = [
            Side { members: members_a, bounds: bounds(a.1)? },
            Side { members: members_b, bounds: bounds(b.1)? },
        ];
        Ok(Self::of(matches::Sides { ids, first_code, sides }))
    }

    fn ids(&self) -> PyResult<Arrow> {
        ids_to_arrow(&self.0.ids)
    }

    /// A side's codes and, for teams, its rows' bounds.
    fn side<'py>(
        &self,
        py: Python<'py>,
        side: usize,
    ) -> (Vector<'py, u32>, Option<Vector<'py, usize>>) {
        let Side { members, bounds } = &self.0.sides[side];
        (
            PyArray1::from_slice(py, members),
            bounds.as_ref().map(|bounds| PyArray1::from_slice(py, bounds)),
        )
    }

    /// Each id that differs from an earlier one only in case, spaces or punctuation, with that one.
    fn look_alikes(&self) -> PyResult<Vec<[String; 2]>> {
        let text = |code: u32| text_of(self.0.ids.get(code as usize));
        Ok(self
            .look_alike_codes()?
            .iter()
            .take(MOST_LOOK_ALIKES)
            .map(|pair| pair.map(text))
            .collect())
    }

    /// How many `ids` there are.
    fn entities(&self) -> usize {
        self.0.ids.len()
    }

    /// How many entities appear in all the rows, counting repeats.
    fn participants(&self) -> usize {
        self.0.sides.iter().map(|side| side.members.len()).sum()
    }

    fn take(&self, py: Python, rows: PyReadonlyArray1<i64>) -> PyResult<Self> {
        let (rows, matches::Sides { ids, first_code, sides: [a, b] }) = (rows.as_slice()?, &self.0);
        detached(py, None, None, |_| {
            let sides = [a.take(rows)?, b.take(rows)?];
            Ok(Self::of(matches::Sides { ids: ids.try_clone()?, first_code: *first_code, sides }))
        })
    }

    /// The rows with an entity on both sides, and the first with one twice in a team.
    fn repeats<'py>(&self, py: Python<'py>) -> PyResult<(Vector<'py, i64>, Option<usize>)> {
        let (on_both_sides, listed_twice) = self.0.repeats()?;
        Ok((on_both_sides.into_pyarray(py), listed_twice))
    }
}

/// A copy, its least and greatest value, and whether it holds a NaN.
#[pyfunction]
pub fn copy_with_span<'py>(
    py: Python<'py>,
    values: PyReadonlyArray1<f64>,
) -> PyResult<(Vector<'py, f64>, f64, f64, bool)> {
    let values = values.as_slice()?;
    let (copy, span) =
        detached(py, None, None, |workers| matches::copy_with_span(values, workers))?;
    Ok((copy.into_pyarray(py), span.low, span.high, span.has_nan))
}

/// For each participant, its entity's rated matches before its horizon.
#[pyfunction]
pub fn played_before<'py>(
    py: Python<'py>,
    entities: PyReadonlyArray1<u32>,
    rated: PyReadonlyArray1<bool>,
    horizons: PyReadonlyArray1<i64>,
) -> PyResult<Vector<'py, i64>> {
    let (entities, rated, horizons) =
        (entities.as_slice()?, rated.as_slice()?, horizons.as_slice()?);
    Ok(py.detach(|| matches::played_before(entities, rated, horizons))?.into_pyarray(py))
}
