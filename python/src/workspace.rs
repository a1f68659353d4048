//! The library's workspace, over any kind of files.

use crate::files::{Files, Opened};
use crate::options::Options;
use crate::text::{Reply, string};
use crate::{Value, changes, invalid, refused, report, to_python};
use hunkit::{DiskTree, File, Kind, Layered, Plan, Refusal, Store, Tree};
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use std::io;
use std::sync::{Mutex, PoisonError};

enum Kept {
    Folder(DiskTree),
    /// A mapping that is changed in place.
    Mapping(Py<PyAny>, Opened),
    /// Files that cannot be written, with the changes held over them.
    Held(Layered<Opened>),
}

impl Kept {
    fn tree(&self) -> &dyn Tree {
        match self {
            Kept::Folder(tree) => tree,
            Kept::Mapping(_, tree) => tree,
            Kept::Held(tree) => tree,
        }
    }

    /// Forgets which keys there were, and returns the exception that reading raised, if any.
    fn refresh(&mut self, py: Python<'_>) -> PyResult<()> {
        match self {
            Kept::Folder(_) => Ok(()),
            Kept::Mapping(_, opened) => opened.refresh(py),
            Kept::Held(tree) => tree.base_mut().refresh(py),
        }
    }
}

impl Tree for Kept {
    fn read(&self, path: &[u8], limit: usize) -> io::Result<Option<File>> {
        self.tree().read(path, limit)
    }

    fn kind(&self, path: &[u8]) -> io::Result<Kind> {
        self.tree().kind(path)
    }

    fn list(&self, folder: &[u8]) -> io::Result<Vec<Vec<u8>>> {
        self.tree().list(folder)
    }

    fn relative(&self, absolute: &[u8]) -> Option<Vec<u8>> {
        self.tree().relative(absolute)
    }

    fn unfinished_write(
        &self,
        paths: &mut dyn Iterator<Item = &[u8]>,
    ) -> Option<hunkit::Diagnostic> {
        self.tree().unfinished_write(paths)
    }
}

impl Store for Kept {
    fn save(&mut self, plan: &Plan) -> io::Result<()> {
        match self {
            Kept::Folder(tree) => tree.save(plan),
            Kept::Held(tree) => tree.save(plan),
            Kept::Mapping(object, opened) => Ok(Python::attach(|py| {
                py.import("hunkit._documents")?
                    .call_method1("write", (&*object, changes(py, plan)?))?;
                opened.refresh(py)
            })?),
        }
    }

    fn change(
        &mut self,
        planning: &dyn Fn(&dyn Tree) -> Result<Plan, Refusal>,
    ) -> Result<Plan, Refusal> {
        match self {
            Kept::Folder(tree) => tree.change(planning),
            _ => hunkit::internals::plan_and_save(self, planning),
        }
    }

    fn as_folder(&mut self) -> Option<&mut DiskTree> {
        match self {
            Kept::Folder(tree) => Some(tree),
            _ => None,
        }
    }
}

#[pyclass(frozen)]
pub struct Workspace(Mutex<hunkit::Workspace<Kept>>);

impl Workspace {
    fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl Send + FnOnce(&mut hunkit::Workspace<Kept>) -> Result<T, Refusal>,
    ) -> PyResult<T> {
        let workspace = &mut *self
            .0
            .lock_py_attached(py)
            .unwrap_or_else(PoisonError::into_inner);
        workspace.files_mut().refresh(py)?;
        let result = py.detach(|| work(workspace));
        workspace.files_mut().refresh(py)?;
        result.map_err(|refusal| refused(py, &refusal))
    }
}

#[pymethods]
impl Workspace {
    #[new]
    fn new(
        files: Value<'_>,
        is_mutable: bool,
        repair: Option<bool>,
        state: Option<std::path::PathBuf>,
        mut options: Options,
    ) -> PyResult<Self> {
        options.fit(hunkit::internals::Job::Serve, true)?;
        options.0.repair = repair.unwrap_or(options.0.dialect == hunkit::Dialect::Safe);
        let py = files.py();
        let kept = match files.extract::<Files>()?.open()? {
            Opened::Folder(tree) => Kept::Folder(tree),
            opened if is_mutable => Kept::Mapping(files.unbind(), opened),
            opened => Kept::Held(Layered::new(opened)),
        };
        let workspace = match state {
            Some(_) if matches!(kept, Kept::Held(_)) => {
                return Err(invalid(
                    "`state` needs files that can be written: a folder or a mutable mapping",
                ));
            }
            Some(state) => py
                .detach(|| hunkit::Workspace::with_state(kept, options.0, state))
                .map_err(|refusal| refused(py, &refusal))?,
            None => hunkit::Workspace::new(kept, options.0),
        };
        Ok(Self(Mutex::new(workspace)))
    }

    fn tools<'py>(&self, py: Python<'py>, provider: &str) -> PyResult<Value<'py>> {
        let provider = provider.parse().map_err(invalid)?;
        to_python(
            py,
            &self.run(py, |workspace| Ok(workspace.tools(provider)))?,
        )
    }

    fn handle<'py>(&self, py: Python<'py>, response: Reply) -> PyResult<Value<'py>> {
        to_python(
            py,
            &self.run(py, |workspace| workspace.handle(response.as_ref()))?,
        )
    }

    fn apply<'py>(&self, py: Python<'py>, reply: Reply) -> PyResult<Value<'py>> {
        report(
            py,
            self.run(py, |workspace| workspace.apply(reply.as_ref()))?
                .report(),
        )
    }

    fn undo<'py>(&self, py: Python<'py>, path: Option<&str>) -> PyResult<Value<'py>> {
        let plan = self.run(py, |workspace| match path {
            Some(path) => workspace.undo_file(path),
            None => workspace.undo(),
        })?;
        report(py, plan.report())
    }

    fn diff<'py>(&self, py: Python<'py>) -> PyResult<Value<'py>> {
        string(py, &self.run(py, |workspace| workspace.diff())?)
    }
}
