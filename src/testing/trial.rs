//! Runs an applier or a parser on one case, and judges what it did.

use super::generate::Mistake;
use super::layout::{read_files, write_files};
use super::sample::{Files, Sample};
use super::worker::{Reply, Worker};
use super::{answers, commands};
use crate::child;
use bstr::ByteSlice;
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// What Rust programs exit with after a panic.
const PANIC_EXIT: i32 = 101;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
    Right,
    Refused,
    SilentlyWrong,
    PartialWrite,
    Crash,
    Hang,
}

impl Outcome {
    pub const ALL: [Outcome; 6] = [
        Self::Right,
        Self::Refused,
        Self::SilentlyWrong,
        Self::PartialWrite,
        Self::Crash,
        Self::Hang,
    ];

    pub fn name(self) -> &'static str {
        [
            "right",
            "refused",
            "silently wrong",
            "partial write",
            "crash",
            "hang",
        ][self as usize]
    }
}

pub(crate) struct Trial {
    pub outcome: Outcome,
    pub was_accepted: bool,
    pub files: Files,
    pub output: Vec<u8>,
}

/// The program under test.
pub(crate) struct Subject {
    pub command: Vec<OsString>,
    /// Whether it prints counts, and does not apply.
    pub is_parser: bool,
    pub time_limit: Duration,
    /// With `--worker`, those that are idle.
    pub workers: Option<Mutex<Vec<Worker>>>,
}

/// How a run ended, and what it printed.
#[derive(Default)]
struct Ran {
    /// `None` for a hang, and `Some(None)` for a signal.
    exit: Option<Option<i32>>,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
    files: Option<Vec<serde_json::Value>>,
}

/// What Python, Node, Java and Go print when nothing catches an exception. Their exit codes do not tell.
const UNCAUGHT: [&str; 4] = [
    "Traceback (most recent call last)",
    "\nNode.js v",
    "Exception in thread ",
    "\ngoroutine ",
];

impl Subject {
    /// A first start may have to compile something.
    pub fn patience(&self) -> Duration {
        self.time_limit
            .saturating_mul(4)
            .max(Duration::from_secs(20))
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]);
        command
    }

    fn by_worker(
        &self,
        idle: &Mutex<Vec<Worker>>,
        sample: &Sample,
        folder: Option<&Path>,
        limit: Duration,
    ) -> io::Result<Ran> {
        let idle = || idle.lock().unwrap_or_else(PoisonError::into_inner);
        let taken = idle().pop();
        let mut worker = match taken {
            Some(worker) => worker,
            // Its start is not timed with the case.
            None => {
                let (mut worker, plainest) = (
                    Worker::start(self.command())?,
                    Sample::from(super::generate::Case::plainest(sample.format)),
                );
                let scratch = tempfile::tempdir()?;
                write_files(scratch.path(), &plainest.before)?;
                match worker.ask(
                    &plainest.patch,
                    folder.map(|_| scratch.path()),
                    self.patience(),
                )? {
                    Reply::Answered(_) => worker,
                    _ => Worker::start(self.command())?,
                }
            }
        };
        Ok(match worker.ask(&sample.patch, folder, limit)? {
            Reply::Answered(answer) => {
                idle().push(worker);
                Ran {
                    exit: Some(Some(answer.exit)),
                    stdout: answer.stdout.into(),
                    stderr: answer.stderr.into(),
                    files: answer.files,
                }
            }
            Reply::Died(last_words) => Ran {
                exit: Some(None),
                stderr: last_words.into(),
                ..Ran::default()
            },
            Reply::Silent => Ran::default(),
        })
    }

    pub fn try_on(&self, sample: &Sample) -> io::Result<Trial> {
        self.try_within(sample, self.time_limit)
    }

    pub fn try_within(&self, case: &Sample, limit: Duration) -> io::Result<Trial> {
        let scratch = (self.workers.is_none() || !self.is_parser)
            .then(tempfile::tempdir)
            .transpose()?;
        let root = scratch.as_ref().map(|scratch| scratch.path().join("tree"));
        let no_files = Files::new();
        root.iter().try_for_each(|root| {
            write_files(
                root,
                if self.is_parser {
                    &no_files
                } else {
                    &case.before
                },
            )
        })?;
        let finished = match &self.workers {
            Some(idle) => self.by_worker(idle, case, root.as_deref(), limit)?,
            None => {
                let mut command = self.command();
                root.iter()
                    .for_each(|root| commands::confine(&mut command, root));
                let child::Finished {
                    status,
                    stdout,
                    stderr,
                    ..
                } = child::run(&mut command, &case.patch.0, limit)?;
                Ran {
                    exit: status.map(|status| status.code()),
                    stdout,
                    stderr,
                    files: None,
                }
            }
        };
        let files = root
            .as_deref()
            .filter(|_| !self.is_parser)
            .map_or(Ok(Files::new()), read_files)?;
        let (is_as_meant, must_refuse) = match &finished.files {
            _ if !self.is_parser => (files == case.after, case.must_refuse),
            Some(given) => (
                answers::are_right_files(case, given)?,
                case.mistake.is_some_and(Mistake::is_malformed),
            ),
            None => (
                answers::is_right_numstat(case, &finished.stdout),
                case.mistake.is_some_and(Mistake::is_malformed),
            ),
        };
        let exit = finished.exit;
        let outcome = match exit {
            None => Outcome::Hang,
            Some(None | Some(PANIC_EXIT)) => Outcome::Crash,
            // A program that sees through a mistake to what was meant has done no harm.
            Some(Some(0)) if is_as_meant => Outcome::Right,
            Some(Some(0)) => Outcome::SilentlyWrong,
            Some(_)
                if UNCAUGHT
                    .iter()
                    .any(|sign| finished.stderr.contains_str(sign)) =>
            {
                Outcome::Crash
            }
            Some(_) if !self.is_parser && files != case.before => Outcome::PartialWrite,
            Some(_) if must_refuse => Outcome::Right,
            Some(_) => Outcome::Refused,
        };
        const MOST_KEPT: usize = 64 << 10;
        let listed = finished.files.map_or(String::new(), |files| {
            format!("{}\n", serde_json::Value::from(files))
        });
        let output = [listed.as_bytes(), &finished.stdout, &finished.stderr]
            .map(|text| &text[..text.len().min(MOST_KEPT)])
            .concat();
        let output = root.iter().fold(output, |output, root| {
            output.replace(root.as_os_str().as_encoded_bytes(), ".")
        });
        Ok(Trial {
            outcome,
            was_accepted: exit == Some(Some(0)),
            files,
            output,
        })
    }
}
