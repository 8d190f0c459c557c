//! One wave of a sweep, and one pass for a gradient.

use std::sync::Mutex;

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use super::batch::BatchArg;
use super::call::{detached, level, lock};
use super::metrics::WindowArg;
use super::program::ProgramArg;
use super::sides::Vector;
use crate::engine::{self, Group, Sweep, Width};
use crate::memory;
use crate::metrics::Totals;

#[pyclass(frozen, module = "eloforge._core")]
pub struct Wave {
    sweep: Mutex<Sweep>,
    threads: usize,
}

#[pymethods]
impl Wave {
    /// `budget` is the most bytes, and the most blocks, to keep from one tile to the next.
    #[new]
    fn new(
        program: ProgramArg,
        single: bool,
        threads: usize,
        budget: (usize, usize),
    ) -> PyResult<Self> {
        let (preparer, mut groups) = program.unpack()?;
        let Group { model, sets, .. } = groups.swap_remove(0);
        let width = Width::choose(level()?, single, sets.count().div_ceil(threads));
        Ok(Self { sweep: Mutex::new(Sweep::new(preparer, model, sets, width, budget)?), threads })
    }

    /// `progress` is called now and then with the rows done so far, times the sets.
    #[pyo3(signature = (batch, window, last, progress=None))]
    fn score(
        &self,
        py: Python,
        batch: BatchArg,
        window: WindowArg,
        last: bool,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<()> {
        let (sweep, window, cache) =
            (&mut *lock(py, &self.sweep)?, window.window()?, batch.cache());
        batch.with(|sides, batch| {
            detached(py, Some(self.threads), progress.as_ref(), |workers| {
                sweep.score((sides, batch), cache, (window, last), workers)
            })
        })
    }

    /// Five totals for each set that is still in the wave.
    fn totals<'py>(&self, py: Python<'py>) -> PyResult<Vector<'py, f64>> {
        let totals =
            memory::collect(lock(py, &self.sweep)?.totals().iter().copied().map(Totals::to_array))?;
        Ok(totals.into_flattened().into_pyarray(py))
    }

    /// How many sets the budget holds for this many entities, each with one slot in every roster.
    fn capacity(&self, py: Python, entities: usize, periods: bool) -> PyResult<usize> {
        Ok(lock(py, &self.sweep)?.capacity(entities, periods))
    }
}

#[pyclass(frozen, module = "eloforge._core")]
pub struct Gradient {
    gradient: Mutex<engine::Gradient>,
    threads: usize,
}

#[pymethods]
impl Gradient {
    /// The program's first set is the point, and each of the others a direction. `total` says which
    /// of the five totals is differentiated.
    #[new]
    fn new(program: ProgramArg, total: usize, threads: usize) -> PyResult<Self> {
        let (preparer, mut groups) = program.unpack()?;
        let Group { model, sets, .. } = groups.swap_remove(0);
        let gradient = engine::Gradient::new(preparer, model, sets, total, level()?)?;
        Ok(Self { gradient: Mutex::new(gradient), threads })
    }

    fn score(&self, py: Python, batch: BatchArg, window: WindowArg) -> PyResult<()> {
        let (gradient, window, cache) =
            (&mut *lock(py, &self.gradient)?, window.window()?, batch.cache());
        batch.with(|sides, batch| {
            detached(py, Some(self.threads), None, |workers| {
                gradient.score((sides, batch), cache, window, workers)
            })
        })
    }

    /// The totals, the gradient, and the sum of each row's gradient times its transpose.
    fn sums<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<([f64; 5], Vector<'py, f64>, Vector<'py, f64>)> {
        let gradient = lock(py, &self.gradient)?;
        let sums = gradient.sums();
        Ok((
            sums.totals.to_array(),
            PyArray1::from_slice(py, &sums.gradient),
            PyArray1::from_slice(py, &sums.outer),
        ))
    }
}
