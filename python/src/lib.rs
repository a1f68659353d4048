//! The native half of the Python package. It only carries values across; `hunkit/__init__.py` shapes the API.

mod options;

use hunkit::{DiskTree, Format, MemoryTree, Refusal, Report, Rewrite, Tree};
use options::Options;
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::types::{PyBytes, PyDict, PyList, PyString};
use rayon::prelude::*;
use std::ffi::OsString;
use std::path::PathBuf;

pyo3::import_exception!(hunkit._errors, PatchError);

fn invalid(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// `str` or `bytes`.
enum Text {
    Str(PyBackedStr),
    Bytes(PyBackedBytes),
}

impl<'py> FromPyObject<'_, 'py> for Text {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if !value.is_instance_of::<PyString>() {
            let wrong_type = |_| {
                pyo3::exceptions::PyTypeError::new_err(format!(
                    "expected str or bytes, not {}",
                    value.get_type()
                ))
            };
            return value.extract().map(Text::Bytes).map_err(wrong_type);
        }
        value.extract().map(Text::Str).or_else(|_| {
            // Lone surrogates stand for bytes that were not UTF-8, or come from broken JSON.
            let encode = |errors| value.call_method1("encode", ("utf-8", errors));
            Ok(Text::Bytes(
                encode("surrogateescape")
                    .or_else(|_| encode("surrogatepass"))?
                    .extract()?,
            ))
        })
    }
}

impl AsRef<[u8]> for Text {
    fn as_ref(&self) -> &[u8] {
        match self {
            Text::Str(text) => text.as_bytes(),
            Text::Bytes(bytes) => bytes,
        }
    }
}

/// The reverse of [`Text`]'s reading of a `str`.
fn string<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<Bound<'py, PyAny>> {
    match std::str::from_utf8(bytes) {
        Ok(text) => Ok(PyString::new(py, text).into_any()),
        Err(_) => PyBytes::new(py, bytes).call_method1("decode", ("utf-8", "surrogateescape")),
    }
}

enum Files {
    Folder(DiskTree),
    Documents(MemoryTree),
}

impl<'py> FromPyObject<'_, 'py> for Files {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if let Ok(documents) = value.cast::<pyo3::types::PyMapping>() {
            // Arrow pads the dicts of a column to the same keys, with None.
            let documents: Vec<(Text, Option<Text>)> = documents.items()?.extract()?;
            return Ok(Files::Documents(
                documents
                    .iter()
                    .filter_map(|(path, text)| Some((path, text.as_ref()?.as_ref())))
                    .collect(),
            ));
        }
        let root: PathBuf = value.extract()?;
        let failed = |error: std::io::Error| {
            PyOSError::new_err((
                error.raw_os_error(),
                error.kind().to_string(),
                root.clone().into_os_string(),
            ))
        };
        DiskTree::open(&root).map(Files::Folder).map_err(failed)
    }
}

impl Files {
    fn tree(&self) -> &dyn Tree {
        match self {
            Files::Folder(tree) => tree,
            Files::Documents(tree) => tree,
        }
    }
}

fn to_python<'py>(py: Python<'py>, value: &impl serde::Serialize) -> PyResult<Bound<'py, PyAny>> {
    Ok(pythonize::pythonize(py, value)?)
}

fn report<'py>(py: Python<'py>, report: &Report) -> PyResult<Bound<'py, PyAny>> {
    let value = to_python(py, report)?;
    value.set_item(pyo3::intern!(py, "feedback"), report.to_string())?;
    Ok(value)
}

fn refused(py: Python<'_>, refusal: &Refusal) -> PyErr {
    report(py, refusal.report()).map_or_else(
        |error| error,
        |report| PatchError::new_err((refusal.to_string(), report.unbind())),
    )
}

fn rewritten<'py>(
    py: Python<'py>,
    rewrite: impl Send + FnOnce() -> Result<Rewrite, Refusal>,
) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyAny>)> {
    let rewrite = py
        .detach(rewrite)
        .map_err(|refusal| refused(py, &refusal))?;
    Ok((string(py, &rewrite.text)?, report(py, &rewrite.report)?))
}

#[pymodule]
mod _native {
    use super::*;

    type Pair<'py> = PyResult<(Bound<'py, PyAny>, Bound<'py, PyAny>)>;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn parse(py: Python<'_>, reply: Text, options: Options) -> PyResult<Bound<'_, PyAny>> {
        to_python(py, &hunkit::parse(reply.as_ref(), &options.0))
    }

    #[pyfunction]
    fn stat(
        py: Python<'_>,
        reply: Text,
        files: Option<Files>,
        options: Options,
    ) -> PyResult<Bound<'_, PyAny>> {
        report(
            py,
            &hunkit::stat(
                &hunkit::parse(reply.as_ref(), &options.0),
                files.as_ref().map(Files::tree),
                &options.0,
            ),
        )
    }

    #[pyfunction]
    fn lint(
        py: Python<'_>,
        reply: Text,
        files: Option<Files>,
        options: Options,
    ) -> PyResult<Bound<'_, PyAny>> {
        report(
            py,
            &py.detach(|| {
                hunkit::lint(
                    &hunkit::parse(reply.as_ref(), &options.0),
                    files.as_ref().map(Files::tree),
                    &options.0,
                )
            }),
        )
    }

    #[pyfunction]
    fn lint_many(
        py: Python<'_>,
        replies: Vec<Text>,
        files: Vec<Option<Files>>,
        options: Options,
    ) -> PyResult<Bound<'_, PyList>> {
        let lint = |(index, reply): (usize, &Text)| {
            let files = files
                .get(if files.len() == 1 { 0 } else { index })
                .and_then(Option::as_ref);
            hunkit::lint(
                &hunkit::parse(reply.as_ref(), &options.0),
                files.map(Files::tree),
                &options.0,
            )
        };
        // A pool of its own, because the threads of a shared one do not survive a fork.
        let pool = rayon::ThreadPoolBuilder::new()
            .build()
            .map_err(|error| PyOSError::new_err(error.to_string()))?;
        let reports: Vec<_> =
            py.detach(|| pool.install(|| replies.par_iter().enumerate().map(lint).collect()));
        PyList::new(
            py,
            reports
                .iter()
                .map(|each| report(py, each))
                .collect::<PyResult<Vec<_>>>()?,
        )
    }

    #[pyfunction]
    fn fix(py: Python<'_>, reply: Text, files: Option<Files>, options: Options) -> Pair<'_> {
        rewritten(py, || {
            hunkit::fix(
                &hunkit::parse(reply.as_ref(), &options.0),
                files.as_ref().map(Files::tree),
                &options.0,
            )
        })
    }

    #[pyfunction]
    fn convert<'py>(
        py: Python<'py>,
        reply: Text,
        to: &str,
        files: Option<Files>,
        options: Options,
    ) -> Pair<'py> {
        let to: Format = to.parse().map_err(invalid)?;
        rewritten(py, || {
            hunkit::convert(
                &hunkit::parse(reply.as_ref(), &options.0),
                files.as_ref().map(Files::tree),
                to,
                &options.0,
            )
        })
    }

    #[pyfunction]
    fn diff<'py>(py: Python<'py>, old: Files, new: Files, to: &str, options: Options) -> Pair<'py> {
        let to: Format = to.parse().map_err(invalid)?;
        rewritten(py, || hunkit::diff(old.tree(), new.tree(), to, &options.0))
    }

    /// Returns the report, and the new content of each path that changed (`None` for one that is gone).
    #[pyfunction]
    fn apply(
        py: Python<'_>,
        reply: Text,
        files: Files,
        dry_run: bool,
        options: Options,
    ) -> Pair<'_> {
        let applied = py.detach(|| {
            let plan = hunkit::plan(
                &hunkit::parse(reply.as_ref(), &options.0),
                files.tree(),
                &options.0,
            )?;
            match &files {
                Files::Folder(tree) if !dry_run => tree.write(&plan).map(|()| plan),
                _ => Ok(plan),
            }
        });
        let plan = applied.map_err(|refusal| refused(py, &refusal))?;
        let changes = PyDict::new(py);
        for change in plan
            .changes()
            .iter()
            .filter(|change| change.operation() == hunkit::Operation::Move)
        {
            changes.set_item(string(py, change.from().unwrap_or_default())?, py.None())?;
        }
        for change in plan.changes() {
            changes.set_item(
                string(py, change.path())?,
                change
                    .new_content()
                    .map(|content| string(py, content))
                    .transpose()?,
            )?;
        }
        Ok((report(py, plan.report())?, changes.into_any()))
    }

    #[pyfunction]
    fn apply_diff(
        py: Python<'_>,
        text: Option<&str>,
        diff: &str,
        dialect: &str,
    ) -> PyResult<String> {
        hunkit::apply_diff(text, diff, dialect.parse().map_err(invalid)?)
            .map_err(|refusal| refused(py, &refusal))
    }

    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| hunkit::cli::run(arguments))
    }
}
