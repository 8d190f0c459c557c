//! Order-free ratings. Tables cross as flat arrays, row after row.

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use super::batch::BatchArg;
use super::call::{detached, level};
use super::sides::Vector;
use crate::order_free::{self, Design, Units};

type Column<'py, T = f64> = PyReadonlyArray1<'py, T>;
type Pairings<'py> =
    (Vector<'py, u32>, Vector<'py, f64>, Vector<'py, f64>, Vector<'py, i64>, Vector<'py, i64>);

/// The number of entities, the pairs, the regressors' values and their penalties.
#[derive(FromPyObject)]
pub struct DesignArg<'py>(usize, Column<'py, u32>, Column<'py>, Column<'py>);

impl DesignArg<'_> {
    fn design(&self) -> PyResult<Design<'_>> {
        Ok(Design {
            entities: self.0,
            pairs: self.1.as_slice()?.as_chunks().0,
            values: self.2.as_slice()?,
            penalties: self.3.as_slice()?.as_chunks().0,
        })
    }
}

/// The pairings' pairs, values and wins, the entities' matches, and the rows' places.
#[pyfunction]
pub fn pairings<'py>(
    py: Python<'py>,
    batch: BatchArg,
    with_places: bool,
) -> PyResult<Pairings<'py>> {
    let found = batch.with(|sides, batch| {
        let entities = sides.first_code + sides.ids.len();
        detached(py, None, None, |workers| {
            order_free::pairings(batch, entities, with_places, workers)
        })
    })?;
    Ok((
        found.pairs.into_flattened().into_pyarray(py),
        found.values.into_pyarray(py),
        found.wins.into_flattened().into_pyarray(py),
        found.matches.into_pyarray(py),
        found.places.into_pyarray(py),
    ))
}

#[pyfunction]
pub fn repeated_rows<'py>(
    py: Python<'py>,
    batch: BatchArg,
    places: Column<i64>,
) -> PyResult<Vector<'py, i64>> {
    let places = places.as_slice()?;
    let sets = batch.with(|_, batch| {
        detached(py, None, None, |workers| order_free::repeats(batch, places, workers))
    })?;
    Ok(sets.into_flattened().into_pyarray(py))
}

#[pyfunction]
pub fn bradley_terry<'py>(
    py: Python<'py>,
    design: DesignArg,
    wins: Column,
    start: Column,
) -> PyResult<Vector<'py, f64>> {
    let (design, level) = (design.design()?, level()?);
    let (wins, start) = (wins.as_slice()?.as_chunks().0, start.as_slice()?);
    let found =
        detached(py, None, None, |workers| order_free::fit(design, wins, start, level, workers))?;
    Ok(found.into_pyarray(py))
}

/// `progress` is called now and then with the resamples done so far.
#[pyfunction]
pub fn bootstrap<'py>(
    py: Python<'py>,
    design: DesignArg,
    units: (Column, Column<i64>, Column<i64>, Column),
    estimate: Column,
    seeds: Column<u64>,
    threads: usize,
    progress: Option<Py<PyAny>>,
) -> PyResult<Vector<'py, f64>> {
    let (design, level) = (design.design()?, level()?);
    let (estimate, seeds) = (estimate.as_slice()?, seeds.as_slice()?);
    let units = Units {
        counts: units.0.as_slice()?,
        bounds: units.1.as_slice()?,
        places: units.2.as_slice()?,
        amounts: units.3.as_slice()?,
    };
    let found = detached(py, Some(threads), progress.as_ref(), |workers| {
        order_free::bootstrap(design, units, estimate, seeds, level, workers)
    })?;
    Ok(found.into_pyarray(py))
}
