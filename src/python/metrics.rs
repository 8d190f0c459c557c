//! Sums over forecasts that were made earlier.

use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray1, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::batch::optional;
use super::call::{detached, level};
use crate::metrics::{Recorded, ResultCounts, Totals, Window};
use crate::model::outcome::{self, Kind};

/// The first scored row, and a mask over all rows.
#[derive(FromPyObject)]
pub struct WindowArg<'py>(usize, Option<PyReadonlyArray1<'py, bool>>);

impl WindowArg<'_> {
    pub fn window(&self) -> PyResult<Window<'_>> {
        Ok(Window { first: self.0, mask: optional(&self.1)? })
    }
}

fn kind_named(name: &str) -> Kind {
    match name {
        "three_way" => Kind::ThreeWay,
        "count" => Kind::Count,
        _ => Kind::Binary,
    }
}

/// The sums of loss, squared error, hits, ranked probability score and the scorelines' loss.
#[pyfunction]
pub fn totals(
    py: Python,
    kind: &str,
    forecasts: PyReadonlyArray2<f64>,
    scores: PyReadonlyArray1<f64>,
    window: WindowArg,
) -> PyResult<[f64; 5]> {
    let recorded = Recorded {
        kind: kind_named(kind),
        forecasts: forecasts.as_slice()?,
        width: forecasts.shape()[1],
        scores: scores.as_slice()?,
        window: window.window()?,
    };
    let level = level()?;
    detached(py, None, None, |workers| recorded.totals(level, workers).map(Totals::to_array))
}

/// The numbers of scored and of decisive rows, Σ ln y!, and the least possible loss.
#[pyfunction]
pub fn result_counts(
    py: Python,
    kind: &str,
    scores: PyReadonlyArray1<f64>,
    window: WindowArg,
) -> PyResult<[f64; 4]> {
    let (kind, scores, window) = (kind_named(kind), scores.as_slice()?, window.window()?);
    let counts = py.detach(|| ResultCounts::of(kind, scores, window));
    Ok([counts.rows as f64, counts.decisive as f64, counts.log_factorials, counts.least_loss])
}

/// Fills `tables` with the chances of the scores up to `most`, for each pair of `means`.
#[pyfunction]
pub fn scorelines(
    py: Python,
    means: PyReadonlyArray1<f64>,
    rho: f64,
    most: usize,
    mut tables: PyReadwriteArray1<f64>,
) -> PyResult<()> {
    let (means, tables, level) =
        (means.as_slice()?.as_chunks().0, tables.as_slice_mut()?, level()?);
    py.detach(|| outcome::scorelines(means, rho, most, tables, level));
    Ok(())
}
