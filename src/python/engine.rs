//! Ratings that threads can share. `eloforge.Ratings` derives from [`Engine`], so that a live
//! update runs no Python at all.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::batch::BatchArg;
use super::call::{detached, level, lock};
use super::one_match::{Arguments, Reader, id_of};
use super::program::ProgramArg;
use super::sides::{Arrow, Sides, Vector, ids_from, ids_to_arrow};
use super::texts::{MOST_LOOK_ALIKES, text_of};
use crate::engine::{self, Live, Output, State};
use crate::matches::{ABSENT, Id};
use crate::memory;
use crate::prepare::{Access, Saved, SavedColumn};
use crate::threads::Workers;

#[pyclass(frozen, subclass, module = "eloforge._core")]
pub struct Engine {
    holder: Mutex<Holder>,
    pub(super) reader: Arc<Reader>,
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

/// An [`Output`] as its name and its width.
#[derive(FromPyObject)]
struct OutputArg(String, usize);

impl OutputArg {
    fn output(&self) -> Output {
        match self.0.as_str() {
            "ratings" => Output::Ratings,
            "skills" => Output::Skills(self.1),
            "weights" => Output::Weights(self.1),
            _ => Output::Forecasts(self.1),
        }
    }
}

#[derive(FromPyObject)]
enum SavedArg<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    Digests(PyReadonlyArray1<'py, u64>),
    Ids(Arrow),
}

impl Engine {
    fn owning(live: Live, reader: Arc<Reader>) -> Self {
        Self { holder: Mutex::new(Holder::Own(Box::new(live))), reader }
    }

    /// For work that leaves the ratings as they are.
    pub(super) fn read<T>(
        &self,
        py: Python,
        work: impl FnOnce(&mut Live) -> PyResult<T>,
    ) -> PyResult<T> {
        match &mut *lock(py, &self.holder)? {
            Holder::Own(live) => work(live),
            Holder::Borrowed(parent) => parent.get().read(py, work),
        }
    }

    #[inline(always)]
    pub(super) fn write<T>(
        &self,
        py: Python,
        work: impl FnOnce(&mut Live) -> PyResult<T>,
    ) -> PyResult<T> {
        work(lock(py, &self.holder)?.own(py)?)
    }

    fn copy(&self, py: Python) -> PyResult<Live> {
        self.read(py, |live| Ok(Live::new(live.state.try_clone()?)))
    }
}

#[pymethods]
impl Engine {
    /// Ratings equal to `parent`'s, which nobody may update from now on.
    #[new]
    fn new(parent: Py<Self>) -> Self {
        Self { reader: parent.get().reader.clone(), holder: Mutex::new(Holder::Borrowed(parent)) }
    }

    #[staticmethod]
    #[pyo3(signature = (program, saved=None))]
    fn _start(
        py: Python,
        program: ProgramArg,
        saved: Option<HashMap<String, SavedArg>>,
    ) -> PyResult<Self> {
        let (preparer, groups) = program.unpack()?;
        let mut state = State::new(preparer, groups, level()?)?;
        if let Some(columns) = saved {
            let mut saved = Saved::default();
            for (name, column) in columns {
                let column = match column {
                    SavedArg::Numbers(numbers) => {
                        SavedColumn::Numbers(memory::collect(numbers.as_slice()?.iter().copied())?)
                    }
                    SavedArg::Digests(digests) => {
                        SavedColumn::Digests(digests.as_slice()?.to_vec())
                    }
                    SavedArg::Ids(ids) => SavedColumn::Ids(ids_from(ids)?),
                };
                saved.0.insert(name, column);
            }
            state.load(saved)?;
        }
        Ok(Self::owning(Live::new(state), Arc::new(Reader::new(py, &program.reader)?)))
    }

    fn _save<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let columns = PyDict::new(py);
        for (name, column) in self.read(py, |live| Ok(live.state.save()?))?.0 {
            match column {
                SavedColumn::Numbers(numbers) => {
                    columns.set_item(name, numbers.into_pyarray(py))?
                }
                SavedColumn::Digests(digests) => {
                    columns.set_item(name, digests.into_pyarray(py))?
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
        Py::new(py, Self::owning(self.copy(py)?, self.reader.clone()))
    }

    fn _open(&self, py: Python, snapshot: &Snapshot) -> PyResult<Self> {
        self.read(py, |live| Ok(Self::owning(live.open(&snapshot.0)?, self.reader.clone())))
    }

    /// Rates a batch, with no way back, or forecasts it if it has no scores. Fills `table`.
    #[pyo3(signature = (batch, output, table, progress=None))]
    fn _rate(
        &self,
        py: Python,
        batch: BatchArg,
        output: OutputArg,
        mut table: PyReadwriteArray1<f64>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<()> {
        let (table, cache) = ((output.output(), table.as_slice_mut()?), batch.cache());
        batch.with(|sides, batch| {
            let rate = |Live { state, .. }: &mut Live| {
                detached(py, None, progress.as_ref(), |workers| {
                    if batch.score.is_some() {
                        return state.replay((sides, batch), cache, table, workers);
                    }
                    state.preparer.admit(sides, Access::Read)?;
                    state.rate_out_of_line(batch, Access::Read, table, workers)
                })
            };
            if batch.score.is_some() { self.write(py, rate) } else { self.read(py, rate) }
        })
    }

    /// Like `_rate`, but all or nothing. Returns snapshots from before and after.
    #[pyo3(signature = (batch, output, table, progress=None))]
    fn _update(
        &self,
        py: Python,
        batch: BatchArg,
        output: OutputArg,
        mut table: PyReadwriteArray1<f64>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<(Snapshot, Snapshot)> {
        let table = (output.output(), table.as_slice_mut()?);
        batch.with(|sides, batch| {
            self.write(py, |live| {
                let before = Snapshot(live.snapshot());
                detached(py, None, progress.as_ref(), |workers| {
                    live.update(batch.rows, |state, access| {
                        state.preparer.admit(sides, access)?;
                        state.rate_out_of_line(batch, access, table, workers)?;
                        workers.poll()
                    })
                })?;
                Ok((before, Snapshot(live.snapshot())))
            })
        })
    }

    /// Rates one match, and returns side a's forecast from before it.
    ///
    /// `a` and `b` are ids, or lists of ids for teams. `score` is side a's result, or both sides'
    /// points as a pair. `values` holds the model's columns by name, as in `{"home": 1}`. `time`,
    /// `order`, `weight` and `period` are this row's values of those roles of `Matches`.
    #[pyo3(signature = (a, b, score, *, time=None, values=None, order=None, weight=None, period=None))]
    #[expect(clippy::too_many_arguments)]
    fn update_one<'py>(
        this: &Bound<'py, Self>,
        a: &Bound<'py, PyAny>,
        b: &Bound<'py, PyAny>,
        score: Option<&Bound<'py, PyAny>>,
        time: Option<&Bound<'py, PyAny>>,
        values: Option<&Bound<'py, PyAny>>,
        order: Option<&Bound<'py, PyAny>>,
        weight: Option<&Bound<'py, PyAny>>,
        period: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<f64> {
        Arguments { sides: [a, b], score, time, values, order, weight, period }.rate(this)
    }

    /// Side a's forecast for one match. It changes nothing. The arguments are `update_one`'s.
    #[pyo3(signature = (a, b, *, time=None, values=None, order=None))]
    fn predict_one<'py>(
        this: &Bound<'py, Self>,
        a: &Bound<'py, PyAny>,
        b: &Bound<'py, PyAny>,
        time: Option<&Bound<'py, PyAny>>,
        values: Option<&Bound<'py, PyAny>>,
        order: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<f64> {
        Self::update_one(this, a, b, None, time, values, order, None, None)
    }

    /// Until the next match is rated, a forecast without a time is for this one.
    fn _advance_to(&self, py: Python, time: f64) -> PyResult<()> {
        self.write(py, |live| {
            live.state.advance_to(time);
            Ok(())
        })
    }

    /// How many rows have been rated, and the running digests after the latest of them.
    fn _rated_rows<'py>(&self, py: Python<'py>) -> PyResult<(u64, Vector<'py, u64>)> {
        self.read(py, |live| {
            let (rated, digests) = live.state.preparer.rated_rows();
            Ok((rated, PyArray1::from_slice(py, digests)))
        })
    }

    /// Each new id that looks like a known one, or like an earlier one of these, with that one.
    fn _misspelt_ids(&self, py: Python, sides: &Sides) -> PyResult<Vec<[String; 2]>> {
        self.read(py, |Live { state: State { preparer, .. }, .. }| {
            let (ids, mut pairs) = (&sides.0.ids, Vec::new());
            if !preparer.entities().is_empty() {
                for id in ids.iter().take_while(|id| id.as_integer().is_none()) {
                    if let Some(known) =
                        preparer.look_alike(id, false)?.filter(|_| pairs.len() < MOST_LOOK_ALIKES)
                    {
                        pairs.push([id, known].map(text_of));
                    }
                }
            }
            for pair in sides.look_alike_codes()?.iter().take(MOST_LOOK_ALIKES) {
                let pair = pair.map(|code| ids.get(code as usize));
                if !(preparer.knows(pair[0])? || preparer.knows(pair[1])?) {
                    pairs.push(pair.map(text_of));
                }
            }
            Ok(pairs)
        })
    }

    /// Each new label that looks like a known one, with that one.
    fn _misspelt_labels(&self, py: Python, labels: Vec<String>) -> PyResult<Vec<[String; 2]>> {
        self.read(py, |live| {
            let mut pairs = Vec::new();
            for label in labels {
                let known = live.state.preparer.look_alike(Id::text(&label), true)?.map(text_of);
                pairs.extend(known.map(|known| [label, known]));
            }
            Ok(pairs)
        })
    }

    /// A row of `output` for one entity, or `None` if it is unknown. With no entity, a newcomer's.
    fn _inspect(
        &self,
        py: Python,
        entity: Option<&Bound<PyAny>>,
        labels: Vec<Option<String>>,
        output: OutputArg,
    ) -> PyResult<Option<Vec<f64>>> {
        self.read(py, |Live { state, .. }| {
            let code =
                entity.and_then(id_of).and_then(|id| state.preparer.entity(id, Access::Read).ok());
            let code = code.unwrap_or(ABSENT);
            let inspect =
                || state.inspect(&[code], &labels, output.output(), &Workers::unwatched(1));
            Ok((code != ABSENT || entity.is_none()).then(inspect).transpose()?)
        })
    }

    /// Every entity's id, matches, last time played and row of `output`; and the last rated time.
    #[expect(clippy::type_complexity)]
    fn _standings<'py>(
        &self,
        py: Python<'py>,
        labels: Vec<Option<String>>,
        output: OutputArg,
    ) -> PyResult<(Arrow, Vector<'py, i64>, Vector<'py, f64>, Vector<'py, f64>, f64)> {
        self.read(py, |Live { state, .. }| {
            let everyone = memory::collect(0..state.preparer.entities().len() as u32)?;
            let table = detached(py, None, None, |workers| {
                state.inspect(&everyone, &labels, output.output(), workers)
            })?;
            let records = state.preparer.records().iter();
            Ok((
                ids_to_arrow(state.preparer.entities())?,
                memory::collect(records.clone().map(|record| record.played.into()))?
                    .into_pyarray(py),
                memory::collect(records.map(|record| record.last_played))?.into_pyarray(py),
                table.into_pyarray(py),
                state.preparer.now().0,
            ))
        })
    }

    /// The values of contexts, seasons and periods so far.
    fn _labels(&self, py: Python) -> PyResult<Arrow> {
        self.read(py, |live| ids_to_arrow(live.state.preparer.labels()))
    }

    /// The last rated time, or NaN, and its `ticks_per_day`.
    fn _now(&self, py: Python) -> PyResult<(f64, f64)> {
        self.read(py, |live| Ok(live.state.preparer.now()))
    }
}
