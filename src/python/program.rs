//! Models as Python hands them over.

use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::Deserialize;

use super::sides::{Arrow, ids_from};
use crate::engine::Group;
use crate::matches::Ids;
use crate::model::{Model, Sets};
use crate::prepare::{Plan, Preparer};

/// The fields of `eloforge.engine.program.Program`.
#[derive(FromPyObject)]
pub struct ProgramArg<'py> {
    /// A [`Structure`] in JSON.
    structure: String,
    /// For each model in it, a matrix of parameter sets and their weights in the ensemble.
    sets: Vec<PyReadonlyArray2<'py, f64>>,
    shares: Vec<PyReadonlyArray1<'py, f64>>,
    /// The entities that some model gives an initial rating.
    seeded: Option<Bound<'py, PyAny>>,
    /// A [`super::one_match::Reader`] in JSON.
    pub reader: String,
}

#[derive(Deserialize)]
struct Structure {
    plan: Plan,
    models: Vec<Model>,
}

pub fn from_json<'a, T: Deserialize<'a>>(text: &'a str) -> PyResult<T> {
    serde_json::from_str(text).map_err(|error| PyValueError::new_err(error.to_string()))
}

impl ProgramArg<'_> {
    pub fn unpack(&self) -> PyResult<(Preparer, Vec<Group<'_>>)> {
        let Structure { plan, models } = from_json(&self.structure)?;
        let seeded = match &self.seeded {
            Some(ids) => ids_from(ids.extract::<Arrow>()?)?,
            None => Ids::default(),
        };
        let groups =
            models.into_iter().zip(&self.sets).zip(&self.shares).map(|((model, sets), shares)| {
                let sets = Sets { values: sets.as_slice()?, width: sets.shape()[1] };
                Ok(Group { model, sets, shares: shares.as_slice()? })
            });
        Ok((Preparer::new(plan, seeded)?, groups.collect::<PyResult<_>>()?))
    }
}
