//! A `Batch` that borrows its columns from NumPy.

use numpy::{Element, IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use super::sides::{Sides, Vector};
use crate::matches::{self, Batch, Labels, Periods, Side};
use crate::prepare;

type Column<'py, T = f64> = PyReadonlyArray1<'py, T>;

/// The fields of `eloforge.data.batch.Batch`.
#[derive(FromPyObject)]
pub struct BatchArg<'py> {
    rows: usize,
    sides: Bound<'py, Sides>,
    score: Option<Column<'py>>,
    weight: Option<Column<'py>>,
    time: Option<Column<'py>>,
    ticks_per_day: f64,
    order: Option<Column<'py>>,
    period: Option<PeriodArg<'py>>,
    numbers: Vec<Column<'py>>,
    labels: Vec<(Column<'py, i32>, Vec<String>)>,
    input_rows: Option<Column<'py, i64>>,
    cache: Option<Bound<'py, Cache>>,
}

#[derive(FromPyObject)]
enum PeriodArg<'py> {
    Numbers(Column<'py>),
    Labels(usize),
}

pub fn optional<'a, T: Element>(column: &'a Option<Column<T>>) -> PyResult<Option<&'a [T]>> {
    Ok(column.as_ref().map(Column::as_slice).transpose()?)
}

/// The prepared rows of one batch under one plan.
#[pyclass(frozen, module = "eloforge._core")]
#[derive(Default)]
pub struct Cache(prepare::Cache);

#[pymethods]
impl Cache {
    #[new]
    fn new() -> Self {
        Self::default()
    }
}

/// The hash of each row, or 0 if it would not be rated.
#[pyfunction]
pub fn row_hashes<'py>(py: Python<'py>, batch: BatchArg) -> PyResult<Vector<'py, u64>> {
    Ok(batch
        .with(|sides, batch| Ok(py.detach(|| prepare::row_hashes(sides, batch))?))?
        .into_pyarray(py))
}

impl BatchArg<'_> {
    pub fn cache(&self) -> Option<&prepare::Cache> {
        self.cache.as_ref().map(|cache| &cache.get().0)
    }

    pub fn with<T>(
        &self,
        work: impl FnOnce(&matches::Sides, &Batch) -> PyResult<T>,
    ) -> PyResult<T> {
        let sides = &self.sides.get().0;
        let numbers = self.numbers.iter().map(Column::as_slice).collect::<Result<Vec<_>, _>>()?;
        let labels =
            self.labels.iter().map(|(codes, names)| Ok(Labels { codes: codes.as_slice()?, names }));
        let batch = Batch {
            rows: self.rows,
            sides: sides.sides.each_ref().map(Side::view),
            score: optional(&self.score)?,
            weight: optional(&self.weight)?,
            time: optional(&self.time)?,
            ticks_per_day: self.ticks_per_day,
            order: optional(&self.order)?,
            periods: match &self.period {
                None => None,
                Some(PeriodArg::Numbers(values)) => Some(Periods::Numbers(values.as_slice()?)),
                Some(PeriodArg::Labels(column)) => Some(Periods::Labels(*column)),
            },
            numbers: &numbers,
            labels: &labels.collect::<PyResult<Vec<_>>>()?,
            input_rows: optional(&self.input_rows)?,
        };
        work(sides, &batch)
    }
}
