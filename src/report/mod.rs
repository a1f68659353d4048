//! What every command says about a patch.

pub(crate) mod call;
mod codes;
mod counts;
mod diagnostic;
mod excuse;
mod refused;
#[cfg(feature = "cli")]
pub(crate) mod render;
mod repair;

pub use codes::Code;
pub use counts::{
    Effect, Evidence, FileStat, Format, Operation, Placement, Symbol, SymbolChange, Totals,
    UnknownName,
};
pub use diagnostic::{Diagnostic, Difference, Nearest, Severity};
pub(crate) use diagnostic::{Guess, position};
pub(crate) use excuse::{Echoed, Excuse};
pub(crate) use refused::{Diagnostics, Refused};
pub use repair::{Repair, RepairKind};

use crate::text::printable;
use call::Call;
use serde::{Deserialize, Serialize};
use std::fmt;

/// The verdict on a patch, its counts, and every problem. Serialized, it is what `--json` prints;
/// displayed, it is short plain text for a model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    /// From [`lint`](crate::lint) with files: whether the patch fits them, whatever the limits say. `None` if that was not found out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub applies: Option<bool>,
    /// The tool calls that await an answer.
    #[serde(skip)]
    pub(crate) calls: Unstored<Vec<Call>>,
}

/// A value that JSON leaves out. Comparisons leave it out too, so that what is read back equals what was stored.
#[derive(Clone, Debug, Default)]
pub(crate) struct Unstored<T>(pub T);

impl<T> PartialEq for Unstored<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Eq for Unstored<T> {}

/// Which warnings and notes are dropped, and which are raised to errors.
#[derive(Clone, Copy, Default)]
pub(crate) struct Grading<'g> {
    pub strict: bool,
    /// Set where a patch is only counted.
    pub allows_doubts: bool,
    /// Whether a log's word that an edit was made is believed.
    pub trusts_logs: bool,
    pub ignore: &'g [Code],
    pub raise: &'g [Code],
}

impl Grading<'_> {
    /// Whether this code is an error by name, as against by `strict`.
    pub fn raises(self, code: Code) -> bool {
        self.raise.contains(&code) && !self.ignore.contains(&code)
    }

    /// Whether the problem is a doubt that nobody has accepted.
    pub fn is_open_doubt(self, problem: &Diagnostic) -> bool {
        problem.doubt && !self.allows_doubts && !self.accepts(problem)
    }

    fn accepts(self, problem: &Diagnostic) -> bool {
        self.ignore.contains(&problem.code)
            || (self.trusts_logs && matches!(problem.excuse.0, Some(Excuse::Logged)))
    }

    pub fn grade(self, diagnostics: &mut Vec<Diagnostic>) {
        diagnostics.retain(|problem| problem.is_error() || !self.accepts(problem));
        for problem in diagnostics {
            let is_strictly_wrong = self.strict && problem.severity == Severity::Warning;
            if is_strictly_wrong || self.raises(problem.code) || self.is_open_doubt(problem) {
                problem.severity = Severity::Error;
            }
        }
    }
}

impl Report {
    /// The diagnostics must have been graded.
    pub(crate) fn new(
        format: Option<Format>,
        files: Vec<FileStat>,
        totals: Totals,
        mut diagnostics: Vec<Diagnostic>,
    ) -> Self {
        diagnostics.iter_mut().for_each(Diagnostic::ensure_help);
        let ok = !diagnostics.iter().any(Diagnostic::is_error);
        Self {
            ok,
            format,
            files,
            totals,
            diagnostics,
            applies: None,
            calls: Unstored::default(),
        }
    }

    /// A failure that comes before there is any patch to count.
    pub(crate) fn of_failure(problem: Diagnostic) -> Self {
        Self::new(None, Vec::new(), Totals::of(0, &[]), vec![problem])
    }

    pub(crate) fn with(mut self, mut problem: Diagnostic) -> Self {
        problem.ensure_help();
        self.ok &= !problem.is_error();
        self.diagnostics.push(problem);
        self
    }

    /// One line for each section that changes something.
    #[cfg(feature = "cli")]
    pub(crate) fn listing(&self) -> String {
        self.files
            .iter()
            .filter(|file| !file.unchanged)
            .map(FileStat::listing)
            .collect()
    }
}

impl FileStat {
    /// A line such as `M src/a.py`.
    pub(crate) fn listing(&self) -> String {
        self.op.listing(
            self.from.as_deref().map(str::as_bytes),
            self.path.as_bytes(),
        )
    }
}

impl Operation {
    pub(crate) fn listing(self, from: Option<&[u8]>, path: &[u8]) -> String {
        let letter = match self {
            Operation::Add => 'A',
            Operation::Delete => 'D',
            Operation::Update => 'M',
            Operation::Move => 'R',
            Operation::Copy => 'C',
        };
        let from = from.map_or(String::new(), |from| format!("{} -> ", printable(from)));
        format!("{letter} {from}{}\n", printable(path))
    }
}

/// The errors, or the warnings if there is no error. Notes are left out.
impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let wanted = if self.ok {
            Severity::Warning
        } else {
            Severity::Error
        };
        let mut separator = "";
        for problem in self
            .diagnostics
            .iter()
            .filter(|problem| problem.severity == wanted)
        {
            write!(out, "{}{problem}", std::mem::replace(&mut separator, "\n"))?;
        }
        Ok(())
    }
}

/// A patch was refused, and nothing changed. Displayed, it is the text to send back to the model.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(Box<Report>);

/// For a failure that comes before there is any patch to count.
impl From<Box<Diagnostic>> for Refusal {
    fn from(problem: Box<Diagnostic>) -> Self {
        Self::new(Report::of_failure(*problem))
    }
}

impl Refusal {
    pub(crate) fn of(problem: Diagnostic) -> Self {
        Box::new(problem).into()
    }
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
