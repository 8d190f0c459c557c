//! What every call into the engine shares: its errors, its threads and CPU level, and Ctrl-C.

use std::cell::Cell;
use std::sync::{LazyLock, Mutex, MutexGuard, OnceLock, PoisonError, TryLockError};

use pyo3::exceptions::{
    PyException, PyKeyboardInterrupt, PyMemoryError, PyRuntimeError, PyValueError,
};
use pyo3::prelude::*;
use pyo3::sync::MutexExt;

use crate::error::{Error, Result};
use crate::math::Level;
use crate::threads::Workers;

pyo3::import_exception!(eloforge.errors, InputError);
// Python words these, as it knows where the row came from.
pyo3::create_exception!(eloforge._core, Late, PyException, "(row, time, last rated time)");
pyo3::create_exception!(eloforge._core, Diverged, PyException, "(row, parameter to lower)");
pyo3::create_exception!(eloforge._core, UnknownValue, PyException, "(row,)");

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Input(message) => InputError::new_err(message),
            Error::Late { row, time, now } => Late::new_err((row, time, now)),
            Error::Diverged { row, lower } => Diverged::new_err((row, lower)),
            Error::UnknownValue { row } => UnknownValue::new_err((row,)),
            Error::OutOfMemory => PyMemoryError::new_err("not enough memory for these ratings"),
            Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        }
    }
}

/// The instruction sets that this CPU has, the fastest last.
#[pyfunction]
pub fn simd_levels() -> Vec<&'static str> {
    Level::available().into_iter().map(|(name, _)| name).collect()
}

/// The instruction set in use: the fastest, or the one that `ELOFORGE_SIMD` names.
#[pyfunction]
pub fn simd_level() -> PyResult<&'static str> {
    Ok(chosen_level()?.0)
}

pub fn level() -> PyResult<Level> {
    Ok(chosen_level()?.1)
}

fn chosen_level() -> PyResult<(&'static str, Level)> {
    let wanted = std::env::var("ELOFORGE_SIMD").unwrap_or_default();
    let found =
        Level::available().into_iter().rfind(|(name, _)| wanted.is_empty() || *name == wanted);
    found.ok_or_else(|| {
        let levels = simd_levels().join(", ");
        PyValueError::new_err(format!("ELOFORGE_SIMD is {wanted:?}, but this CPU has: {levels}"))
    })
}

/// How many threads a call uses: `ELOFORGE_THREADS`, or one for each core.
#[pyfunction]
pub fn threads() -> PyResult<usize> {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    match std::env::var("ELOFORGE_THREADS").unwrap_or_default().as_str() {
        "" => Ok(*CORES),
        text => text.parse().ok().filter(|&threads| threads > 0).ok_or_else(|| {
            PyValueError::new_err(format!("ELOFORGE_THREADS is {text:?}, not a number above 0"))
        }),
    }
}

#[pyfunction]
pub fn threads_started() -> u64 {
    crate::threads::STARTED.load(std::sync::atomic::Ordering::Relaxed)
}

thread_local! {
    /// Whether this thread is running signal handlers in the middle of a call.
    static POLLING: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` without the GIL. An exception from a signal handler or from `progress`, which is
/// called with the work done so far, stops it.
pub fn detached<T: Send>(
    py: Python,
    most_threads: Option<usize>,
    progress: Option<&Py<PyAny>>,
    work: impl FnOnce(&Workers) -> Result<T> + Send,
) -> PyResult<T> {
    let threads = most_threads.map_or_else(threads, Ok)?;
    let raised = OnceLock::new();
    let poll = |done: u64| {
        let outer = POLLING.replace(true);
        let polled = Python::try_attach(|py| {
            py.check_signals()?;
            progress.map_or(Ok(()), |progress| progress.call1(py, (done,)).map(drop))
        });
        POLLING.set(outer);
        polled.is_none_or(|polled| polled.map_err(|error| raised.set(error)).is_ok())
    };
    let result = py.detach(|| work(&Workers::new(threads, &poll)));
    result.map_err(|error| raised.into_inner().unwrap_or_else(|| error.into()))
}

/// Waits for a lock without holding the GIL, which its holder may need.
#[inline(always)]
pub fn lock<'a, T>(py: Python, mutex: &'a Mutex<T>) -> PyResult<MutexGuard<'a, T>> {
    match mutex.try_lock() {
        Ok(guard) => Ok(guard),
        Err(TryLockError::WouldBlock) if POLLING.get() => {
            Err(PyRuntimeError::new_err("a signal handler cannot use ratings in mid-update"))
        }
        Err(_) => Ok(mutex.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)),
    }
}
