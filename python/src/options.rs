//! Keyword arguments, as the library's options.

use crate::files::Files;
use crate::invalid;
use hunkit::internals::Job;
use hunkit::{Base, OptionsError};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

pub struct Options(pub hunkit::Options);

impl Options {
    /// Raises if the function would ignore one of them.
    pub fn fit(&self, job: Job, has_files: bool) -> PyResult<()> {
        self.0
            .fit(job, has_files)
            .map_err(|error| PyTypeError::new_err(format!("bad keyword argument: {error}")))
    }
}

impl<'py> FromPyObject<'_, 'py> for Options {
    type Error = PyErr;

    fn extract(keywords: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let keywords = keywords.cast::<PyDict>()?;
        if keywords.is_empty() {
            return Ok(Self(Default::default()));
        }
        let keywords = keywords.copy()?;
        let base: Option<Files> = keywords
            .call_method1("pop", ("base", keywords.py().None()))?
            .extract()?;
        let mut options = hunkit::Options::from_json(crate::text::to_json(&keywords)?.as_ref())
            .map_err(|error| match error {
                OptionsError::Shape(_) => {
                    PyTypeError::new_err(format!("bad keyword argument {error}"))
                }
                _ => invalid(format!("bad {error}")),
            })?;
        options.base = base.map(|files| files.open()).transpose()?.map(Base::new);
        Ok(Self(options))
    }
}
