//! `update_one` and `predict_one`: Python's arguments become a batch of one row, for any model.
//!
//! Whatever is not plainly right goes to the ratings' `_one`, which puts it through `Matches`. So
//! the rules and the messages are the same as for any other matches.

use std::borrow::Cow;
use std::slice;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple, PyType};
use serde::Deserialize;

use super::engine::Engine;
use super::program::from_json;
use crate::engine::{Output, State};
use crate::error::{Error, Result};
use crate::matches::{Batch, Id, Labels, Periods, SideView, look_alike};
use crate::prepare::Access;
use crate::threads::Workers;

type Object<'a, 'py> = &'a Bound<'py, PyAny>;

/// What a model reads of a match.
pub struct Reader {
    needs: Needs,
    /// The keys of `values=`.
    names: Vec<Py<PyString>>,
}

/// As `eloforge.data.batch.Needs`, with an index into `columns` for each name.
#[derive(Deserialize)]
struct Needs {
    kind: Kind,
    columns: Vec<String>,
    numbers: Vec<Number>,
    labels: Vec<usize>,
    season: Option<usize>,
    timed: bool,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Binary,
    ThreeWay,
    Count,
}

#[derive(Deserialize)]
#[serde(tag = "kind")]
enum Number {
    Known { column: usize, less: Option<usize>, equals: Option<String>, default: Option<f64> },
    Remembered { column: usize },
    Observed { column: usize },
    Points { side: Option<usize> },
}

pub struct Arguments<'a, 'py> {
    pub sides: [Object<'a, 'py>; 2],
    pub score: Option<Object<'a, 'py>>,
    pub time: Option<Object<'a, 'py>>,
    pub values: Option<Object<'a, 'py>>,
    pub order: Option<Object<'a, 'py>>,
    pub weight: Option<Object<'a, 'py>>,
    pub period: Option<Object<'a, 'py>>,
}

/// What the ratings' `_when` makes of a time, an order and a period.
#[derive(Default, FromPyObject)]
struct TimeOrderPeriod(Option<(f64, f64)>, Option<f64>, Option<f64>, Option<String>);

/// All but the sides.
#[derive(Default)]
struct OneMatch {
    score: Option<f64>,
    weight: Option<f64>,
    when: TimeOrderPeriod,
    numbers: Vec<f64>,
    labels: Vec<Option<String>>,
}

impl Reader {
    pub fn new(py: Python, json: &str) -> PyResult<Self> {
        let needs: Needs = from_json(json)?;
        let names = needs.columns.iter().map(|name| PyString::intern(py, name).unbind()).collect();
        Ok(Self { needs, names })
    }

    /// Reads the model's numbers and labels into `row`.
    #[inline(never)]
    fn read(
        &self,
        values: Option<Object>,
        points: Option<[f64; 2]>,
        row: &mut OneMatch,
    ) -> Option<()> {
        let mut given = Vec::with_capacity(self.names.len());
        if let Some(values) = values {
            let values = values.cast::<PyDict>().ok()?;
            given.extend(self.names.iter().map(|name| values.get_item(name).ok().flatten()));
            (given.iter().flatten().count() == values.len()).then_some(())?;
        }
        let (played, value) = (row.score.is_some(), |column: usize| given.get(column)?.as_ref());
        row.numbers.reserve_exact(self.needs.numbers.len());
        for number in &self.needs.numbers {
            row.numbers.push(match *number {
                Number::Known { column, less, ref equals, default } => {
                    let known = |column| match (value(column), equals) {
                        (None, _) => default.filter(|_| !played),
                        (Some(value), None) => finite(value),
                        (Some(value), Some(wanted)) => match label_of(value)? {
                            Some(label) if look_alike(&label, wanted) => None,
                            label => Some(f64::from(label.as_deref() == Some(wanted))),
                        },
                    };
                    known(column)? - less.map_or(Some(0.0), known)?
                }
                Number::Remembered { column } => match value(column).filter(|v| !v.is_none()) {
                    Some(value) => finite(value)?,
                    None => (!played).then_some(f64::NAN)?,
                },
                Number::Observed { .. } | Number::Points { .. } if !played => f64::NAN,
                Number::Observed { column } => match value(column)? {
                    null if null.is_none() => f64::NAN,
                    value => value.extract().ok().filter(|x: &f64| !x.is_infinite())?,
                },
                Number::Points { side: Some(side) } => points?[side],
                Number::Points { side: None } => points?[0] - points?[1],
            });
        }
        for (index, &column) in self.needs.labels.iter().enumerate() {
            let is_season = self.needs.season == Some(index);
            let label = match value(column) {
                Some(value) => label_of(value)?,
                None => is_season.then_some(None)?,
            };
            (label.is_some() || !(is_season && played)).then_some(())?;
            row.labels.push(label.map(Cow::into_owned));
        }
        Some(())
    }
}

impl Arguments<'_, '_> {
    #[inline(always)]
    pub fn rate(&self, ratings: &Bound<Engine>) -> PyResult<f64> {
        if let Some(forecast) = self.rate_if_plainly_right(ratings) {
            return Ok(forecast);
        }
        let Self { sides: [a, b], score, time, values, order, weight, period } = *self;
        let arguments = (a, b, score, time, values, order, weight, period);
        ratings.call_method1(intern!(ratings.py(), "_one"), arguments)?.extract()
    }

    /// With `None`, the ratings are as they were.
    #[inline(always)]
    fn rate_if_plainly_right(&self, ratings: &Bound<Engine>) -> Option<f64> {
        let (py, engine) = (ratings.py(), ratings.get());
        let (Reader { needs, names }, mut row, mut points) =
            (&*engine.reader, OneMatch::default(), None);
        if let Some(score) = self.score {
            (row.score, points) = result_of(score, needs.kind)?;
        }
        if let Some(weight) = self.weight {
            row.weight = Some(finite(weight).filter(|&weight| weight >= 0.0)?);
        }
        if self.time.is_some() || self.order.is_some() || self.period.is_some() {
            row.when = self.when(ratings)?;
        }
        if needs.timed && row.score.is_some() && self.time.is_none() {
            return None;
        }
        if self.values.is_some() || !(names.is_empty() && needs.numbers.is_empty()) {
            engine.reader.read(self.values, points, &mut row)?;
        }
        if let (Some(a), Some(b)) = (id_of(self.sides[0]), id_of(self.sides[1])) {
            return (a != b).then(|| row.rate(py, engine, &[a, b], 1).ok())?;
        }
        self.rate_teams(&row, py, engine)
    }

    #[inline(never)]
    fn rate_teams(&self, row: &OneMatch, py: Python, engine: &Engine) -> Option<f64> {
        /// The search for a name that is there twice is quadratic.
        const MOST: usize = 256;
        let (mut members, mut ends) = (Vec::with_capacity(16), [0; 2]);
        for (side, end) in self.sides.into_iter().zip(&mut ends) {
            match (side.cast::<PyList>(), side.cast::<PyTuple>()) {
                (Ok(list), _) => members.extend(list.iter()),
                (_, Ok(tuple)) => members.extend(tuple.iter()),
                _ => members.push(side.clone()),
            }
            *end = members.len();
        }
        let mut ids = Vec::with_capacity(members.len());
        for member in &members {
            let id = id_of(member).filter(|id| ids.len() < MOST && !ids.contains(id))?;
            ids.push(id);
        }
        (0 < ends[0] && ends[0] < ends[1]).then(|| row.rate(py, engine, &ids, ends[0]).ok())?
    }

    /// The commonest times are read here: numbers among numbers, and dates among dates.
    #[inline(never)]
    fn when(&self, ratings: &Bound<Engine>) -> Option<TimeOrderPeriod> {
        const UNIX_SIZE: f64 = 1e8;
        const ORDINAL_OF_1970: f64 = 719_163.0;
        static DATE: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        let (py, engine) = (ratings.py(), ratings.get());
        if let (Some(time), None, None) = (self.time, self.order, self.period) {
            let (now, per_day) = engine.read(py, |live| Ok(live.state.preparer.now())).ok()?;
            let ticks = if now.is_nan() {
                None
            } else if per_day == 1.0 {
                let is_number =
                    time.is_exact_instance_of::<PyInt>() || time.is_instance_of::<PyFloat>();
                let days = |time: &f64| {
                    !engine.reader.needs.timed || time.abs() < UNIX_SIZE || now.abs() >= UNIX_SIZE
                };
                is_number.then(|| finite(time).filter(days)).flatten()
            } else if time.get_type().is(DATE.import(py, "datetime", "date").ok()?) {
                let ordinal: f64 =
                    time.call_method0(intern!(py, "toordinal")).ok()?.extract().ok()?;
                Some((ordinal - ORDINAL_OF_1970) * per_day)
            } else {
                None
            };
            if let Some(ticks) = ticks {
                return Some(TimeOrderPeriod(Some((ticks, per_day)), None, None, None));
            }
        }
        let arguments = (self.time, self.order, self.period);
        ratings.call_method1(intern!(py, "_when"), arguments).ok()?.extract().ok()?
    }
}

impl OneMatch {
    /// The first `of_a` of `ids` are side a.
    #[inline(always)]
    fn rate(&self, py: Python, engine: &Engine, ids: &[Id], of_a: usize) -> PyResult<f64> {
        let season = engine.reader.needs.season;
        if self.score.is_none() {
            return engine.read(py, |live| {
                Ok(self.rate_in(&mut live.state, (ids, of_a), season, Access::Read)?)
            });
        }
        engine.write(
            py,
            #[inline(always)]
            |live| {
                Ok(live.update(
                    1,
                    #[inline(always)]
                    |state, access| self.rate_in(state, (ids, of_a), season, access),
                )?)
            },
        )
    }

    /// All that leads up to the engine is inlined here, so that its loops over rows compile away.
    #[inline(always)]
    fn rate_in(
        &self,
        state: &mut State,
        (ids, of_a): (&[Id], usize),
        season: Option<usize>,
        access: Access,
    ) -> Result<f64> {
        let misspelt = || Error::input("a name looks like another");
        let (mut pair, mut more) = ([0; 2], Vec::new());
        let codes = if ids.len() == 2 {
            &mut pair[..]
        } else {
            more.resize(ids.len(), 0);
            &mut more[..]
        };
        for (code, &id) in codes.iter_mut().zip(ids) {
            *code = state.preparer.entity_unless_misspelt(id, access)?.ok_or_else(misspelt)?;
        }
        for (_, label) in self.labels.iter().enumerate().filter(|&(index, _)| Some(index) != season)
        {
            if let Some(label) = label
                && state.preparer.look_alike(Id::text(label), true)?.is_some()
            {
                return Err(misspelt());
            }
        }
        let TimeOrderPeriod(time, order, period, period_label) = &self.when;
        if time.is_some_and(|time| time.0 < state.preparer.now().0) {
            return Err(Error::input("the time is before the last rated one"));
        }
        let (mut labels, mut numbers) = (Vec::new(), Vec::new());
        for name in self.labels.iter().chain(period_label.is_some().then_some(period_label)) {
            labels.push(Labels { codes: &[0], names: name.as_slice() });
        }
        for number in &self.numbers {
            numbers.push(slice::from_ref(number));
        }
        let (a, b) = codes.split_at(of_a);
        let bounds = [[0, a.len()], [0, b.len()]];
        let side = |members, index: usize| SideView {
            members,
            bounds: (ids.len() > 2).then_some(&bounds[index][..]),
        };
        let batch = Batch {
            rows: 1,
            score: self.score.as_ref().map(slice::from_ref),
            weight: self.weight.as_ref().map(slice::from_ref),
            time: time.as_ref().map(|time| slice::from_ref(&time.0)),
            ticks_per_day: time.map_or(1.0, |time| time.1),
            order: order.as_ref().map(slice::from_ref),
            periods: match period_label {
                Some(_) => Some(Periods::Labels(labels.len() - 1)),
                None => period.as_ref().map(|period| Periods::Numbers(slice::from_ref(period))),
            },
            numbers: &numbers,
            labels: &labels,
            ..Batch::fixtures([side(a, 0), side(b, 1)])
        };
        let mut forecast = [0.0];
        state.preparer.expect_own_codes();
        state.rate(
            &batch,
            access,
            (Output::Forecasts(1), &mut forecast),
            &Workers::unwatched(1),
        )?;
        Ok(forecast[0])
    }
}

/// Side a's score, and any points.
#[inline(always)]
fn result_of(score: Object, kind: Kind) -> Option<(Option<f64>, Option<[f64; 2]>)> {
    if score.is_instance_of::<PyTuple>() || score.is_instance_of::<PyList>() {
        let points @ [ours, theirs]: [f64; 2] = score.extract().ok()?;
        let sound = kind != Kind::Count && points.iter().all(|x| (0.0..f64::INFINITY).contains(x));
        let score = if ours == theirs { 0.5 } else { f64::from(ours > theirs) };
        return sound.then_some((Some(score), Some(points)));
    }
    let score: f64 = score.extract().ok()?;
    let sound = match kind {
        Kind::Binary => (0.0..=1.0).contains(&score),
        Kind::ThreeWay => score * (score - 0.5) * (score - 1.0) == 0.0,
        Kind::Count => (0.0..f64::INFINITY).contains(&score),
    };
    sound.then_some((Some(score), None))
}

#[inline(always)]
pub fn id_of<'a>(value: &'a Bound<PyAny>) -> Option<Id<'a>> {
    if let Ok(text) = value.cast_exact::<PyString>() {
        return text.to_str().ok().map(Id::text);
    }
    other_id_of(value)
}

/// Integers, and NumPy's integers and text.
fn other_id_of<'a>(value: &'a Bound<PyAny>) -> Option<Id<'a>> {
    if !value.is_exact_instance_of::<PyInt>() {
        if let Ok(text) = value.cast::<PyString>() {
            return text.to_str().ok().map(Id::text);
        }
        // A failed conversion would cost an exception.
        if value.is_instance_of::<PyBool>()
            || value.is_instance_of::<PyList>()
            || value.is_instance_of::<PyTuple>()
        {
            return None;
        }
    }
    value
        .extract::<i64>()
        .map(Id::integer)
        .or_else(|_| value.extract::<u64>().map(Id::integer))
        .ok()
}

fn finite(value: Object) -> Option<f64> {
    value.extract().ok().filter(|value: &f64| value.is_finite())
}

/// The name by which the engine knows text, a whole number or a null.
fn label_of<'a>(value: &'a Bound<PyAny>) -> Option<Option<Cow<'a, str>>> {
    if value.is_none() {
        return Some(None);
    }
    if let Ok(text) = value.cast::<PyString>() {
        return text.to_str().ok().map(|text| Some(text.into()));
    }
    let whole = match value.cast::<PyFloat>().map(|number| number.value()) {
        Ok(number) if number.is_nan() => return Some(None),
        Ok(number) => Some(number as i64)
            .filter(|&whole| whole as f64 == number && whole.abs_diff(0) < 1 << 53)?,
        Err(_) => value.extract().ok()?,
    };
    Some(Some(whole.to_string().into()))
}
