//! Models as Python hands them over.

use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::Deserialize;

use super::sides::{Arrow, ids_from};
use crate::engine::Group;
use crate::ledger::{Ledger, Plan};
use crate::matches::Ids;
use crate::model::{Model, Sets};

/// The fields of `eloforge.model.program.Program`.
#[derive(FromPyObject)]
pub struct ProgramArg<'py> {
    /// A [`Structure`] in JSON.
    structure: String,
    /// For each model in it, a matrix of parameter sets and their weights in the ensemble.
    sets: Vec<PyReadonlyArray2<'py, f64>>,
    shares: Vec<PyReadonlyArray1<'py, f64>>,
    /// The entities that some model gives an initial rating.
    seeded: Option<Bound<'py, PyAny>>,
    /// Whether a match needs nothing but its sides and its score.
    pub bare: bool,
}

#[derive(Deserialize)]
struct Structure {
    plan: Plan,
    models: Vec<Model>,
}

impl ProgramArg<'_> {
    pub fn unpack(&self) -> PyResult<(Ledger, Vec<Group<'_>>)> {
        let Structure { plan, models } = serde_json::from_str(&self.structure)
            .map_err(|error| PyValueError::new_err(error.to_string()))?;
        let seeded = match &self.seeded {
            Some(ids) => ids_from(ids.extract::<Arrow>()?)?,
            None => Ids::default(),
        };
        let groups =
            models.into_iter().zip(&self.sets).zip(&self.shares).map(|((model, sets), shares)| {
                let sets = Sets { values: sets.as_slice()?, width: sets.shape()[1] };
                Ok(Group { model, sets, shares: shares.as_slice()? })
            });
        Ok((Ledger::new(plan, seeded)?, groups.collect::<PyResult<_>>()?))
    }
}
