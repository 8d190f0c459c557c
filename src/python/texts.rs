//! Python strings on their way to Arrow, and those that look alike.

use arrow_array::types::Int32Type;
use arrow_array::{Array, DictionaryArray};
use arrow_pyarrow::PyArrowType;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

use super::sides::Arrow;
use crate::error::Error;
use crate::matches::{Id, Ids, Interner, LookAlikes};
use crate::memory;

#[derive(FromPyObject)]
pub enum Objects<'py> {
    List(Bound<'py, PyList>),
    Array(PyReadonlyArray1<'py, Py<PyAny>>),
}

/// A message names only a few.
pub const MOST_LOOK_ALIKES: usize = 1000;

pub fn text_of(id: Id) -> String {
    id.with_text(|text| String::from_utf8_lossy(text).into_owned()).unwrap_or_default()
}

/// The indices of each of some distinct texts that differs from an earlier one only in case, spaces
/// or punctuation, and of that one.
#[pyfunction]
pub fn look_alikes(texts: Vec<String>) -> PyResult<Vec<[u32; 2]>> {
    let mut ids = Ids::default();
    texts.iter().try_for_each(|text| ids.push(Id::text(text)))?;
    Ok(LookAlikes::among(&ids)?)
}

/// A dictionary array of these objects, or `None` unless all of them are strings. Ids repeat, and
/// mostly as the very same objects.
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
