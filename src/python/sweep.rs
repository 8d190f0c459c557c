//! One wave of a sweep.

use std::sync::Mutex;

use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::batch::BatchArg;
use super::call::{detached, level, lock};
use super::metrics::{WindowArg, flatten};
use super::program::ProgramArg;
use super::sides::Vector;
use crate::engine::Sweep;
use crate::ledger::{Access, Shelf};
use crate::memory;

#[pyclass(frozen, module = "eloforge._core")]
pub struct Wave {
    sweep: Mutex<Sweep>,
    threads: usize,
}

/// Spares the ledger's work where one model goes through one batch again and again.
#[pyclass(frozen, module = "eloforge._core")]
#[derive(Default)]
pub struct Tapes(Mutex<Shelf>);

#[pymethods]
impl Tapes {
    #[new]
    fn new() -> Self {
        Self::default()
    }
}

#[pymethods]
impl Wave {
    /// `budget` is the most bytes, and the most blocks, to keep from one tape to the next.
    #[new]
    fn new(
        program: ProgramArg,
        single: bool,
        threads: usize,
        budget: (usize, usize),
    ) -> PyResult<Self> {
        let (ledger, mut groups) = program.unpack()?;
        let group = groups.swap_remove(0);
        let numbers = Sweep::numbers(level()?, single, group.sets.count().div_ceil(threads));
        let sweep = Sweep::new(ledger, group.model, group.sets, numbers, budget)?;
        Ok(Self { sweep: Mutex::new(sweep), threads })
    }

    /// `progress` is called now and then with the rows done so far, times the sets.
    #[pyo3(signature = (batch, window, last, progress=None, tapes=None))]
    fn score(
        &self,
        py: Python,
        batch: BatchArg,
        window: WindowArg,
        last: bool,
        progress: Option<Py<PyAny>>,
        tapes: Option<&Tapes>,
    ) -> PyResult<()> {
        let (sweep, window) = (&mut *lock(py, &self.sweep)?, window.window()?);
        let mut tapes = tapes.map(|tapes| lock(py, &tapes.0)).transpose()?;
        let tapes = tapes.as_deref_mut();
        batch.with(|sides, batch| {
            detached(py, Some(self.threads), progress.as_ref(), |crew| {
                sweep.ledger.admit(sides, Access::Write)?;
                sweep.score(batch, window, last, tapes, crew)
            })
        })
    }

    /// Four totals for each set that is still in the wave.
    fn totals<'py>(&self, py: Python<'py>) -> PyResult<Vector<'py, f64>> {
        let totals = memory::collect(lock(py, &self.sweep)?.totals().iter().copied().map(flatten))?;
        Ok(totals.into_flattened().into_pyarray(py))
    }

    /// How many sets the budget holds for this many entities, each with one slot in every roster.
    fn capacity(&self, py: Python, entities: usize, periods: bool) -> PyResult<usize> {
        let sweep = lock(py, &self.sweep)?;
        Ok(sweep.capacity(&sweep.ledger.slots().map(|_| entities).collect::<Vec<_>>(), periods))
    }
}
