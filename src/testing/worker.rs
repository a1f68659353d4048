//! A command that stays running, and answers one line of JSON for each case.

use super::commands::confine;
use super::sample::Bytes;
use crate::child;
use serde::Deserialize;
use serde_json::{Value, json};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

const LONGEST_ANSWER: u64 = 16 << 20;
const KEPT_STDERR: usize = 16 << 10;

/// What a program said of a case.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Answer {
    pub exit: i32,
    pub stdout: String,
    pub stderr: String,
    /// In place of `stdout`.
    pub files: Option<Vec<Value>>,
}

pub(super) enum Reply {
    Answered(Answer),
    /// With its last words.
    Died(String),
    Silent,
}

pub(crate) struct Worker {
    child: Child,
    requests: Sender<String>,
    answers: Receiver<Vec<u8>>,
    stderr: Arc<Mutex<Vec<u8>>>,
    _folder: tempfile::TempDir,
}

impl Drop for Worker {
    fn drop(&mut self) {
        child::stop(&mut self.child);
    }
}

impl Worker {
    pub fn start(mut command: Command) -> io::Result<Self> {
        let folder = tempfile::tempdir()?;
        confine(&mut command, folder.path());
        let mut child = child::spawn(
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped()),
        )?;
        let (Some(mut stdin), Some(stdout), Some(mut errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        // Threads do the writing and reading, so that a worker which does neither blocks nothing.
        let ((requests, asked), (answered, answers)) = (mpsc::channel::<String>(), mpsc::channel());
        std::thread::Builder::new().spawn(move || {
            let mut stdout = BufReader::new(stdout);
            asked.into_iter().try_for_each(|request| {
                let mut line = Vec::new();
                stdin
                    .write_all(request.as_bytes())
                    .and_then(|()| {
                        (&mut stdout)
                            .take(LONGEST_ANSWER)
                            .read_until(b'\n', &mut line)
                    })
                    .ok()
                    .filter(|&count| count > 0)?;
                answered.send(line).ok()
            })
        })?;
        let stderr = Arc::<Mutex<Vec<u8>>>::default();
        let kept = stderr.clone();
        std::thread::Builder::new().spawn(move || {
            let mut chunk = [0; 8192];
            while let Ok(count @ 1..) = errors.read(&mut chunk) {
                let mut kept = kept.lock().unwrap_or_else(PoisonError::into_inner);
                let excess = (kept.len() + count).saturating_sub(KEPT_STDERR);
                kept.drain(..excess);
                kept.extend(&chunk[..count]);
            }
        })?;
        Ok(Self {
            child,
            requests,
            answers,
            stderr,
            _folder: folder,
        })
    }

    /// `folder` holds the files, for an applier.
    pub(super) fn ask(
        &mut self,
        patch: &Bytes,
        folder: Option<&Path>,
        limit: Duration,
    ) -> io::Result<Reply> {
        let mut request = match std::str::from_utf8(&patch.0) {
            Ok(text) => json!({"patch": text}),
            Err(_) => json!({"patch_base64": patch}),
        };
        if let Some(folder) = folder {
            request["folder"] = json!(folder);
        }
        // Some readers would end a line at these too.
        let line = format!("{request}\n")
            .replace('\u{85}', "\\u0085")
            .replace('\u{2028}', "\\u2028")
            .replace('\u{2029}', "\\u2029");
        let _ = self.requests.send(line);
        let began = Instant::now();
        while began.elapsed() < limit {
            child::heed_interrupt()?;
            match self.answers.recv_timeout(child::POLL) {
                Ok(line) => {
                    let unreadable = |error| {
                        Reply::Died(format!(
                            "the answer is not of the protocol ({error}): {}",
                            crate::text::shown(&line)
                        ))
                    };
                    return Ok(
                        serde_json::from_slice(&line).map_or_else(unreadable, Reply::Answered)
                    );
                }
                // Something that it started may keep its output open.
                Err(RecvTimeoutError::Timeout) if self.child.try_wait()?.is_none() => {}
                Err(_) => {
                    std::thread::sleep(child::POLL);
                    return Ok(Reply::Died(
                        String::from_utf8_lossy(
                            &self.stderr.lock().unwrap_or_else(PoisonError::into_inner),
                        )
                        .into(),
                    ));
                }
            }
        }
        Ok(Reply::Silent)
    }
}
