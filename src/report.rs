//! What every command says about a patch.

use crate::ast::{Format, Patch};
use crate::count::{self, FileStat, Totals};
use crate::diagnostic::{Diagnostic, Severity};
use crate::extract::calls;
use crate::options::Options;
use crate::text::{printable, without_bom};
use serde::Serialize;
use serde_json::json;
use std::fmt;

/// The verdict on a patch, its counts, and every problem. Serialized, it is what `--json` prints;
/// displayed, it is short plain text for a model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Whether there is no error.
    pub ok: bool,
    /// The format, or `None` if no patch was found.
    pub format: Option<Format>,
    /// One entry for each section.
    pub files: Vec<FileStat>,
    /// The sums.
    pub totals: Totals,
    /// In the order of the patch.
    pub diagnostics: Vec<Diagnostic>,
}

impl Report {
    /// Grades and positions `diagnostics`, which must include the patch's own.
    pub(crate) fn new(
        patch: &Patch<'_>,
        files: Vec<FileStat>,
        mut diagnostics: Vec<Diagnostic>,
        options: &Options,
    ) -> Self {
        options.grade(&mut diagnostics);
        patch.position(&mut diagnostics);
        let ok = !diagnostics.iter().any(Diagnostic::is_error);
        Self { ok, format: patch.format, totals: count::totals(patch, &files), files, diagnostics }
    }

    /// A failure that comes before there is any patch to count.
    pub(crate) fn of_failure(problem: Diagnostic) -> Self {
        let totals = Totals { removed: Some(0), ..Totals::default() };
        Self { ok: false, format: None, files: Vec::new(), totals, diagnostics: vec![problem] }
    }

    pub(crate) fn with(mut self, problem: Diagnostic) -> Self {
        self.ok &= !problem.is_error();
        self.diagnostics.push(problem);
        self
    }

    /// One line for each section, such as `M src/a.py`.
    pub(crate) fn listing(&self) -> String {
        use crate::ast::Operation::*;
        let line = |file: &FileStat| {
            let letter = match file.op {
                Add => 'A',
                Delete => 'D',
                Update => 'M',
                Move => 'R',
                Copy => 'C',
            };
            let from = file.from.as_ref().map_or(String::new(), |from| format!("{} -> ", printable(from.as_bytes())));
            format!("{letter} {from}{}\n", printable(file.path.as_bytes()))
        };
        self.files.iter().map(line).collect()
    }

    /// The Responses API items that answer the tool calls in `reply`, after it was applied with this result.
    /// Empty if the reply has no `call_id`.
    pub fn tool_outputs(&self, reply: &[u8]) -> Vec<serde_json::Value> {
        let text = if self.ok { format!("{}{self}", self.listing()) } else { format!("{self}\nNothing was changed.") };
        let (text, status) = (text.trim_end(), if self.ok { "completed" } else { "failed" });
        let answer = |call: calls::Call| match call.kind.as_str() {
            "custom_tool_call" | "function_call" => {
                json!({"type": format!("{}_output", call.kind), "call_id": call.id, "output": text})
            }
            "local_shell_call" => json!({"type": "local_shell_call_output", "id": call.id, "output": text}),
            "shell_call" => {
                let (stdout, stderr) = if self.ok { (text, "") } else { ("", text) };
                let outcome = json!({"type": "exit", "exit_code": u8::from(!self.ok)});
                json!({"type": "shell_call_output", "call_id": call.id, "output": [{"stdout": stdout, "stderr": stderr, "outcome": outcome}]})
            }
            _ => json!({"type": "apply_patch_call_output", "call_id": call.id, "status": status, "output": text}),
        };
        calls::awaiting(without_bom(reply), 127).into_iter().map(answer).collect()
    }
}

/// The errors, or the warnings if there is no error. Notes are left out.
impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let wanted = if self.ok { Severity::Warning } else { Severity::Error };
        let mut separator = "";
        for problem in self.diagnostics.iter().filter(|problem| problem.severity == wanted) {
            write!(out, "{}{problem}", std::mem::replace(&mut separator, "\n"))?;
        }
        Ok(())
    }
}

/// A patch was refused, and nothing changed. Displayed, it is the text to send back to the model.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(Box<Report>);

impl Refusal {
    pub(crate) fn new(report: Report) -> Self {
        Self(Box::new(report))
    }

    /// The report, which has at least one error.
    pub fn report(&self) -> &Report {
        &self.0
    }

    /// The same, by value.
    pub fn into_report(self) -> Report {
        *self.0
    }
}
