//! A user's own syntax check: a program that is given a file's content.

use crate::check::policy::{PolicyError, Selection};
use crate::child;
use crate::outline::Fault;
use crate::text::{line_at, shown};
use std::io;
use std::process::Command;
use std::time::Duration;

const TIME_LIMIT: Duration = Duration::from_secs(10);

/// A command that gets a file's content on standard input, and exits with 0 if it parses. It runs with no shell, and
/// for ten seconds at most.
///
/// ```
/// let mut options = hunkit::Options::default();
/// options.checkers.push("*.sh=bash -n".parse()?);
/// # Ok::<(), hunkit::PolicyError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Checker {
    files: Selection,
    /// Never empty.
    words: Vec<String>,
}

impl std::str::FromStr for Checker {
    type Err = PolicyError;

    fn from_str(text: &str) -> Result<Self, PolicyError> {
        let parts = text.split_once('=').and_then(|(glob, command)| {
            Some((
                glob,
                shlex::split(command).filter(|words| !words.is_empty())?,
            ))
        });
        let (glob, words) = parts.ok_or_else(|| {
            PolicyError("a check is written as GLOB=COMMAND, such as `*.sh=bash -n`".into())
        })?;
        if crate::text::path::is_absolute(glob.as_bytes()) {
            return Err(PolicyError(
                "the glob of a check must be relative to the root".into(),
            ));
        }
        Ok(Self {
            files: Selection::default().include(glob)?,
            words,
        })
    }
}

impl Checker {
    pub(super) fn is_for(&self, path: &[u8]) -> bool {
        self.files.keeps(path)
    }

    pub(super) fn name(&self) -> String {
        format!("`{}`", shown(self.words[0].as_bytes()))
    }

    /// The outer error means that the command gave no verdict.
    pub(super) fn run(&self, content: &[u8]) -> io::Result<Result<(), Fault>> {
        let finished = child::run(
            Command::new(&self.words[0]).args(&self.words[1..]),
            content,
            TIME_LIMIT,
        )?;
        let status = finished.status.ok_or_else(|| {
            io::Error::other(format!(
                "it took longer than {} seconds",
                TIME_LIMIT.as_secs()
            ))
        })?;
        let said = [&finished.stderr, &finished.stdout]
            .into_iter()
            .map(|text| text.trim_ascii())
            .find(|text| !text.is_empty());
        let why = said.map_or(status.to_string(), |said| shown(line_at(said, 0).0));
        Ok(if status.success() {
            Ok(())
        } else {
            Err(Fault { line: None, why })
        })
    }
}
