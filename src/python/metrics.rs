//! Sums over forecasts that were made earlier.

use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::batch::optional;
use super::call::{detached, level};
use crate::metrics::{Census, Recorded, Totals, Window};
use crate::model::outcome::Kind;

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

pub fn flatten(Totals { loss, squared, hits, ranked }: Totals) -> [f64; 4] {
    [loss, squared, hits, ranked]
}

/// The sums of loss, squared error, hits and ranked probability score.
#[pyfunction]
pub fn totals(
    py: Python,
    kind: &str,
    forecasts: PyReadonlyArray2<f64>,
    scores: PyReadonlyArray1<f64>,
    window: WindowArg,
) -> PyResult<[f64; 4]> {
    let recorded = Recorded {
        kind: kind_named(kind),
        forecasts: forecasts.as_slice()?,
        width: forecasts.shape()[1],
        scores: scores.as_slice()?,
        window: window.window()?,
    };
    let level = level()?;
    detached(py, None, None, |crew| recorded.totals(level, crew).map(flatten))
}

/// The numbers of scored and of decisive rows, Σ ln y!, and the least possible loss.
#[pyfunction]
pub fn census(
    py: Python,
    kind: &str,
    scores: PyReadonlyArray1<f64>,
    window: WindowArg,
) -> PyResult<[f64; 4]> {
    let (kind, scores, window) = (kind_named(kind), scores.as_slice()?, window.window()?);
    let census = py.detach(|| Census::of(kind, scores, window));
    Ok([census.rows as f64, census.decisive as f64, census.log_factorials, census.least_loss])
}
