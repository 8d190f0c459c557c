//! Ratings that threads can share. `eloforge.Ratings` derives from [`Engine`], so that a live
//! update runs no Python at all.

use std::collections::HashMap;
use std::sync::Mutex;

use numpy::{IntoPyArray, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt, PyString};

use super::batch::BatchArg;
use super::call::{detached, level, lock};
use super::program::ProgramArg;
use super::sides::{Arrow, Vector, ids_from, ids_to_arrow};
use crate::engine::{self, Live, State, Want};
use crate::ledger::{Access, Saved, SavedColumn};
use crate::matches::{ABSENT, Id, Labels, OneMatch};
use crate::memory;
use crate::threads::Crew;

#[pyclass(frozen, subclass, module = "eloforge._core")]
pub struct Engine {
    holder: Mutex<Holder>,
    bare: bool,
}

enum Holder {
    Own(Box<Live>),
    /// Another engine, which never changes. The first write takes a copy.
    Borrowed(Py<Engine>),
}

impl Holder {
    /// The ratings, to be changed.
    #[inline(always)]
    fn own(&mut self, py: Python) -> PyResult<&mut Live> {
        if let Self::Borrowed(parent) = self {
            *self = Self::Own(Box::new(parent.get().copy(py)?));
        }
        let Self::Own(live) = self else { unreachable!("they have just been copied") };
        Ok(live)
    }
}

#[pyclass(frozen, module = "eloforge._core")]
pub struct Snapshot(engine::Snapshot);

/// A [`Want`] as its name and its width.
#[derive(FromPyObject)]
struct WantArg(String, usize);

impl WantArg {
    fn want(&self) -> Want {
        match self.0.as_str() {
            "ratings" => Want::Ratings,
            "skills" => Want::Skills(self.1),
            "weights" => Want::Weights(self.1),
            _ => Want::Forecasts(self.1),
        }
    }
}

#[derive(FromPyObject)]
enum SavedArg<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    Ids(Arrow),
}

/// The rest of one match: its time, `ticks_per_day`, and the model's numbers and labels.
#[derive(FromPyObject)]
struct Details(Option<f64>, f64, Vec<f64>, Vec<Option<String>>);

impl Engine {
    fn owning(live: Live, bare: bool) -> Self {
        Self { holder: Mutex::new(Holder::Own(Box::new(live))), bare }
    }

    /// For work that leaves the ratings as they are.
    fn read<T>(&self, py: Python, work: impl FnOnce(&mut Live) -> PyResult<T>) -> PyResult<T> {
        match &mut *lock(py, &self.holder)? {
            Holder::Own(live) => work(live),
            Holder::Borrowed(parent) => parent.get().read(py, work),
        }
    }

    fn copy(&self, py: Python) -> PyResult<Live> {
        self.read(py, |live| Ok(Live::new(live.state.try_clone()?)))
    }

    /// Rates one match, or without a score forecasts it.
    #[inline(always)]
    fn one(&self, py: Python, one: &OneMatch) -> PyResult<f64> {
        if one.score.is_none() {
            return self.read(py, |live| Ok(live.state.rate_one(one, Access::Read)?));
        }
        let mut holder = lock(py, &self.holder)?;
        Ok(holder.own(py)?.update(
            1,
            #[inline(always)]
            |state, access| state.rate_one(one, access),
        )?)
    }

    /// The commonest call. Anything else, and any error, is left to Python's `_one`.
    #[inline(always)]
    fn bare_one(&self, a: &Bound<PyAny>, b: &Bound<PyAny>, score: Option<f64>) -> Option<f64> {
        let ids = [id_of(a)?, id_of(b)?];
        let usual =
            self.bare && ids[0] != ids[1] && score.is_none_or(|y| y * (y - 0.5) * (y - 1.0) == 0.0);
        if !usual {
            return None;
        }
        let one =
            OneMatch { ids, score, time: None, ticks_per_day: 1.0, numbers: &[], labels: &[] };
        self.one(a.py(), &one).ok()
    }
}

#[inline(always)]
fn id_of<'a>(value: &'a Bound<PyAny>) -> Option<Id<'a>> {
    match value.cast_exact::<PyString>() {
        Ok(text) => text.to_str().ok().map(Id::text),
        Err(_) => {
            let integer = value.cast_exact::<PyInt>().ok()?;
            integer
                .extract::<i64>()
                .map(Id::integer)
                .or_else(|_| integer.extract::<u64>().map(Id::integer))
                .ok()
        }
    }
}

#[pymethods]
impl Engine {
    /// Ratings equal to `parent`'s, which nobody may update from now on.
    #[new]
    fn new(parent: Py<Self>) -> Self {
        Self { bare: parent.get().bare, holder: Mutex::new(Holder::Borrowed(parent)) }
    }

    #[staticmethod]
    #[pyo3(signature = (program, saved=None))]
    fn _start(program: ProgramArg, saved: Option<HashMap<String, SavedArg>>) -> PyResult<Self> {
        let (ledger, groups) = program.unpack()?;
        let mut state = State::new(ledger, groups, level()?)?;
        if let Some(columns) = saved {
            let mut saved = Saved::default();
            for (name, column) in columns {
                let column = match column {
                    SavedArg::Numbers(numbers) => {
                        SavedColumn::Numbers(memory::collect(numbers.as_slice()?.iter().copied())?)
                    }
                    SavedArg::Ids(ids) => SavedColumn::Ids(ids_from(ids)?),
                };
                saved.0.insert(name, column);
            }
            state.load(saved)?;
        }
        Ok(Self::owning(Live::new(state), program.bare))
    }

    fn _save<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let columns = PyDict::new(py);
        for (name, column) in self.read(py, |live| Ok(live.state.save()?))?.0 {
            match column {
                SavedColumn::Numbers(numbers) => {
                    columns.set_item(name, numbers.into_pyarray(py))?
                }
                SavedColumn::Ids(ids) => columns.set_item(name, ids_to_arrow(&ids)?)?,
            }
        }
        Ok(columns)
    }

    /// An engine that holds today's ratings for good.
    fn _frozen(&self, py: Python) -> PyResult<Py<Self>> {
        if let Holder::Borrowed(parent) = &*lock(py, &self.holder)? {
            return Ok(parent.clone_ref(py));
        }
        Py::new(py, Self::owning(self.copy(py)?, self.bare))
    }

    fn _open(&self, py: Python, snapshot: &Snapshot) -> PyResult<Self> {
        self.read(py, |live| Ok(Self::owning(live.open(&snapshot.0)?, self.bare)))
    }

    /// Rates a batch, with no way back, or forecasts it if it has no scores. Fills `table`.
    #[pyo3(signature = (batch, want, table, progress=None))]
    fn _rate(
        &self,
        py: Python,
        batch: BatchArg,
        want: WantArg,
        mut table: PyReadwriteArray1<f64>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<()> {
        let (want, table) = (want.want(), table.as_slice_mut()?);
        batch.with(|sides, batch| {
            let access = if batch.score.is_some() { Access::Write } else { Access::Read };
            let mut rate = |live: &mut Live| {
                detached(py, None, progress.as_ref(), |crew| {
                    live.state.ledger.admit(sides, access)?;
                    live.state.rate(batch, access, want, table, crew)
                })
            };
            if access == Access::Write {
                rate(lock(py, &self.holder)?.own(py)?)
            } else {
                self.read(py, rate)
            }
        })
    }

    /// Like `_rate`, but all or nothing. Returns snapshots from before and after.
    #[pyo3(signature = (batch, want, table, progress=None))]
    fn _update(
        &self,
        py: Python,
        batch: BatchArg,
        want: WantArg,
        mut table: PyReadwriteArray1<f64>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<(Snapshot, Snapshot)> {
        let (want, table) = (want.want(), table.as_slice_mut()?);
        batch.with(|sides, batch| {
            let mut holder = lock(py, &self.holder)?;
            let live = holder.own(py)?;
            let before = Snapshot(live.snapshot());
            detached(py, None, progress.as_ref(), |crew| {
                live.update(batch.rows, |state, access| {
                    state.ledger.admit(sides, access)?;
                    state.rate(batch, access, want, table, crew)?;
                    crew.poll()
                })
            })?;
            Ok((before, Snapshot(live.snapshot())))
        })
    }

    /// One match of two different entities, checked by Python. `None` if the ids are of another type.
    fn _rate_one(
        &self,
        a: &Bound<PyAny>,
        b: &Bound<PyAny>,
        score: Option<f64>,
        details: Details,
    ) -> PyResult<Option<f64>> {
        let (Some(id_a), Some(id_b)) = (id_of(a), id_of(b)) else { return Ok(None) };
        let Details(time, ticks_per_day, numbers, labels) = &details;
        let labels = labels.iter().map(|name| Labels { codes: &[0], names: name.as_slice() });
        let one = OneMatch {
            ids: [id_a, id_b],
            score,
            time: *time,
            ticks_per_day: *ticks_per_day,
            numbers: &numbers.chunks(1).collect::<Vec<_>>(),
            labels: &labels.collect::<Vec<_>>(),
        };
        self.one(a.py(), &one).map(Some)
    }

    /// Rates one match, and returns side a's forecast from before it.
    ///
    /// `a` and `b` are ids, or lists of ids for teams. `score` is side a's result, or both sides'
    /// points as a pair. `values` holds the model's columns by name, as in `{"home": 1}`.
    #[pyo3(signature = (a, b, score, *, time=None, values=None))]
    fn update_one(
        this: &Bound<Self>,
        a: &Bound<PyAny>,
        b: &Bound<PyAny>,
        score: &Bound<PyAny>,
        time: Option<&Bound<PyAny>>,
        values: Option<&Bound<PyAny>>,
    ) -> PyResult<f64> {
        if time.is_none()
            && values.is_none()
            && let Ok(score) = score.extract()
            && let Some(forecast) = this.get().bare_one(a, b, Some(score))
        {
            return Ok(forecast);
        }
        this.call_method1(pyo3::intern!(this.py(), "_one"), (a, b, score, time, values))?.extract()
    }

    /// Side a's forecast for one match. It changes nothing. The arguments are `update_one`'s.
    #[pyo3(signature = (a, b, *, time=None, values=None))]
    fn predict_one(
        this: &Bound<Self>,
        a: &Bound<PyAny>,
        b: &Bound<PyAny>,
        time: Option<&Bound<PyAny>>,
        values: Option<&Bound<PyAny>>,
    ) -> PyResult<f64> {
        if time.is_none()
            && values.is_none()
            && let Some(forecast) = this.get().bare_one(a, b, None)
        {
            return Ok(forecast);
        }
        this.call_method1(pyo3::intern!(this.py(), "_one"), (a, b, None::<f64>, time, values))?
            .extract()
    }

    /// A row of `want` for one entity, or `None` if it is unknown. With no entity, a newcomer's.
    fn _inspect(
        &self,
        py: Python,
        entity: Option<&Bound<PyAny>>,
        labels: Vec<Option<String>>,
        want: WantArg,
    ) -> PyResult<Option<Vec<f64>>> {
        self.read(py, |Live { state, .. }| {
            let code =
                entity.and_then(id_of).and_then(|id| state.ledger.entity(id, Access::Read).ok());
            let code = code.unwrap_or(ABSENT);
            let inspect = || state.inspect(&[code], &labels, want.want(), &Crew::unwatched(1));
            Ok((code != ABSENT || entity.is_none()).then(inspect).transpose()?)
        })
    }

    /// Every entity's id, matches, last time played and row of `want`; and the last rated time.
    #[expect(clippy::type_complexity)]
    fn _standings<'py>(
        &self,
        py: Python<'py>,
        labels: Vec<Option<String>>,
        want: WantArg,
    ) -> PyResult<(Arrow, Vector<'py, i64>, Vector<'py, f64>, Vector<'py, f64>, f64)> {
        self.read(py, |Live { state, .. }| {
            let everyone = memory::collect(0..state.ledger.entities().len() as u32)?;
            let table = detached(py, None, None, |crew| {
                state.inspect(&everyone, &labels, want.want(), crew)
            })?;
            let records = state.ledger.records().iter();
            Ok((
                ids_to_arrow(state.ledger.entities())?,
                memory::collect(records.clone().map(|record| record.played.into()))?
                    .into_pyarray(py),
                memory::collect(records.map(|record| record.last_played))?.into_pyarray(py),
                table.into_pyarray(py),
                state.ledger.now().0,
            ))
        })
    }

    /// The values of contexts, seasons and periods so far.
    fn _labels(&self, py: Python) -> PyResult<Arrow> {
        self.read(py, |live| ids_to_arrow(live.state.ledger.labels()))
    }

    /// The last rated time, or NaN, and its `ticks_per_day`.
    fn _now(&self, py: Python) -> PyResult<(f64, f64)> {
        self.read(py, |live| Ok(live.state.ledger.now()))
    }
}
