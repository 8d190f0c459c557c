//! Python strings on their way to Arrow. Ids repeat, and mostly as the very same objects.

use arrow_array::types::Int32Type;
use arrow_array::{Array, DictionaryArray};
use arrow_pyarrow::PyArrowType;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

use super::sides::Arrow;
use crate::error::Error;
use crate::matches::{Id, Interner};
use crate::memory;

#[derive(FromPyObject)]
pub enum Objects<'py> {
    List(Bound<'py, PyList>),
    Array(PyReadonlyArray1<'py, Py<PyAny>>),
}

/// A dictionary array of these objects, or `None` unless all of them are strings.
#[pyfunction]
pub fn coded_texts(py: Python, objects: Objects) -> PyResult<Option<Arrow>> {
    match objects {
        Objects::List(list) => coded(list.iter()),
        Objects::Array(array) => coded(array.as_array().iter().map(|each| each.bind(py).clone())),
    }
}

fn coded<'py>(
    objects: impl ExactSizeIterator<Item = Bound<'py, PyAny>>,
) -> PyResult<Option<Arrow>> {
    // No Python runs meanwhile, so an address is one string throughout.
    let mut recent = vec![(0, 0); objects.len().min(1 << 15).next_power_of_two()];
    let (mut interner, mut codes) = (Interner::default(), Vec::new());
    memory::reserve(&mut codes, objects.len())?;
    for object in objects {
        let address = object.as_ptr().addr();
        let place = (address >> 4 ^ address >> 19) & (recent.len() - 1);
        if recent[place].0 != address {
            let text = object.cast_exact::<PyString>().ok().and_then(|text| text.to_str().ok());
            let Some(text) = text else { return Ok(None) };
            recent[place] = (address, interner.intern(Id::text(text))? as i32);
        }
        codes.push(recent[place].1);
    }
    let texts = interner.ids().to_arrow()?;
    let array = DictionaryArray::<Int32Type>::try_new(codes.into(), texts);
    Ok(Some(PyArrowType(array.map_err(|error| Error::input(error.to_string()))?.into_data())))
}
