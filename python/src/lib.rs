//! The native half of the Python package. It only carries values across; `hunkit/__init__.py` shapes the API.

mod files;
mod interrupts;
mod options;
mod rows;
mod text;
mod workspace;

use files::{Files, Opened, with_tree, with_tree_of_log};
use hunkit::internals::Job;
use hunkit::{Format, Refusal, Report, Rewrite};
use options::Options;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::ffi::OsString;
use text::{Reply, Text, string};

pyo3::import_exception!(hunkit._errors, PatchError);

type Value<'py> = Bound<'py, PyAny>;
type Pair<'py> = PyResult<(Value<'py>, Value<'py>)>;

fn invalid(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

fn to_python<'py>(py: Python<'py>, value: &impl serde::Serialize) -> PyResult<Value<'py>> {
    Ok(pythonize::pythonize(py, value)?)
}

fn report<'py>(py: Python<'py>, report: &Report) -> PyResult<Value<'py>> {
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
    rewrite: impl Send + FnOnce() -> PyResult<Result<Rewrite, Refusal>>,
) -> Pair<'py> {
    let rewrite = py
        .detach(rewrite)?
        .map_err(|refusal| refused(py, &refusal))?;
    Ok((string(py, &rewrite.text)?, report(py, &rewrite.report)?))
}

/// The new content of each path that changed, and `None` for one that is gone.
fn changes<'py>(py: Python<'py>, plan: &hunkit::Plan) -> PyResult<Bound<'py, PyDict>> {
    let changes = PyDict::new(py);
    for change in plan
        .changes()
        .iter()
        .filter(|change| change.operation() == hunkit::Operation::Move)
    {
        changes.set_item(string(py, change.from().unwrap_or_default())?, py.None())?;
    }
    for change in plan.changes() {
        let content = change
            .new_content()
            .map(|content| string(py, content))
            .transpose()?;
        changes.set_item(string(py, change.path())?, content)?;
    }
    Ok(changes)
}

#[pymodule]
mod _native {
    use super::*;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    use workspace::Workspace;

    #[pyfunction]
    fn parse(py: Python<'_>, reply: Reply, options: Options) -> PyResult<Value<'_>> {
        options.fit(Job::Parse, false)?;
        to_python(py, &reply.parse(&options.0))
    }

    #[pyfunction]
    fn stat(
        py: Python<'_>,
        reply: Reply,
        files: Option<Files>,
        options: Options,
    ) -> PyResult<Value<'_>> {
        options.fit(Job::Count, files.is_some())?;
        report(
            py,
            &with_tree(files.as_ref(), |tree| {
                hunkit::stat(&reply.parse(&options.0), tree, &options.0)
            })?,
        )
    }

    #[pyfunction]
    fn lint(
        py: Python<'_>,
        reply: Reply,
        files: Option<Files>,
        options: Options,
    ) -> PyResult<Value<'_>> {
        options.fit(Job::Plan, files.is_some())?;
        report(
            py,
            &py.detach(|| {
                with_tree(files.as_ref(), |tree| {
                    hunkit::lint(&reply.parse(&options.0), tree, &options.0)
                })
            })?,
        )
    }

    #[pymodule_export]
    use rows::lint_many;

    #[pyfunction]
    fn fix(py: Python<'_>, reply: Reply, files: Option<Files>, options: Options) -> Pair<'_> {
        options.fit(Job::Fix, files.is_some())?;
        rewritten(py, || {
            with_tree(files.as_ref(), |tree| {
                hunkit::fix(&reply.parse(&options.0), tree, &options.0)
            })
        })
    }

    #[pyfunction]
    fn convert<'py>(
        py: Python<'py>,
        reply: Reply,
        to: &str,
        files: Option<Files>,
        options: Options,
    ) -> Pair<'py> {
        let to: Format = to.parse().map_err(invalid)?;
        options.fit(Job::Convert, files.is_some())?;
        rewritten(py, || {
            with_tree_of_log(files.as_ref(), reply.as_ref(), |tree| {
                hunkit::convert(&reply.parse(&options.0), tree, to, &options.0)
            })
        })
    }

    #[pyfunction]
    fn series(py: Python<'_>, reply: Reply, files: Option<Files>, options: Options) -> Pair<'_> {
        options.fit(Job::Replay, files.is_some())?;
        rewritten(py, || {
            with_tree_of_log(files.as_ref(), reply.as_ref(), |tree| {
                hunkit::series(&reply.parse(&options.0), tree, &options.0)
            })
        })
    }

    #[pyfunction]
    fn calls(
        py: Python<'_>,
        log: Reply,
        files: Option<Files>,
        options: Options,
    ) -> PyResult<Vec<(String, String, Value<'_>, Value<'_>)>> {
        options.fit(Job::Replay, files.is_some())?;
        let calls = py.detach(|| {
            with_tree_of_log(files.as_ref(), log.as_ref(), |tree| {
                hunkit::calls(log.as_ref(), tree, &options.0)
            })
        })?;
        let row = |call: hunkit::LoggedCall| {
            Ok((
                call.id,
                call.tool,
                to_python(py, &call.outcome)?,
                string(py, &call.diff)?,
            ))
        };
        calls
            .map_err(|refusal| refused(py, &refusal))?
            .into_iter()
            .map(row)
            .collect()
    }

    #[pyfunction]
    fn diff<'py>(py: Python<'py>, old: Files, new: Files, to: &str, options: Options) -> Pair<'py> {
        let to: Format = to.parse().map_err(invalid)?;
        options.fit(Job::Diff, true)?;
        rewritten(py, || {
            let (old, new) = (old.open()?, new.open()?);
            let rewrite = hunkit::diff(old.tree(), new.tree(), to, &options.0);
            old.close().and(new.close()).map(|()| rewrite)
        })
    }

    /// Kept so that the undo is worked out only if it is asked for.
    #[pyclass(frozen)]
    struct Plan(hunkit::Plan);

    #[pymethods]
    impl Plan {
        fn undo<'py>(&self, py: Python<'py>) -> PyResult<Value<'py>> {
            string(py, &self.0.undo())
        }
    }

    /// Returns the report, the new content of each path that changed (`None` for one that is gone), and the plan.
    #[pyfunction]
    fn apply(
        py: Python<'_>,
        reply: Reply,
        files: Files,
        dry_run: bool,
        options: Options,
    ) -> PyResult<(Value<'_>, Bound<'_, PyDict>, Plan)> {
        options.fit(Job::Plan, true)?;
        let applied = py.detach(|| {
            let (patch, opened) = (reply.parse(&options.0), files.open()?);
            let planned = match &opened {
                Opened::Folder(tree) if !dry_run => {
                    let planned = interrupts::writer(tree)?
                        .and_then(|writer| Ok((writer.plan(&patch, &options.0)?, writer)));
                    interrupts::check()?;
                    planned.and_then(|(plan, writer)| writer.write(&plan).map(|()| plan))
                }
                _ => hunkit::plan(&patch, opened.tree(), &options.0),
            };
            opened.close().map(|()| planned)
        });
        let plan = applied?.map_err(|refusal| refused(py, &refusal))?;
        Ok((report(py, plan.report())?, changes(py, &plan)?, Plan(plan)))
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

    /// Empty once it is finished.
    #[pyclass]
    struct Stream(Option<hunkit::Stream>);

    fn finished() -> PyErr {
        invalid("the stream is finished")
    }

    #[pymethods]
    impl Stream {
        #[new]
        fn new(options: Options) -> PyResult<Self> {
            options.fit(Job::Parse, false)?;
            Ok(Self(Some(hunkit::Stream::new(options.0))))
        }

        fn push(&mut self, chunk: Text) -> PyResult<()> {
            self.0
                .as_mut()
                .map(|stream| stream.push(chunk.as_ref()))
                .ok_or_else(finished)
        }

        fn files<'py>(&self, py: Python<'py>) -> PyResult<Value<'py>> {
            to_python(py, &self.0.as_ref().ok_or_else(finished)?.files())
        }

        fn finish<'py>(&mut self, py: Python<'py>) -> PyResult<Value<'py>> {
            to_python(py, &self.0.take().ok_or_else(finished)?.finish())
        }
    }

    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| hunkit::cli::run(arguments))
    }
}
