//! Runs another program with a time limit, never through a shell.

use super::interrupt;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};
use wait_timeout::ChildExt;

const MOST_OUTPUT: u64 = 257 << 20;
const POLL: Duration = Duration::from_millis(50);

pub(crate) struct Finished {
    /// `None` if the program was stopped for taking too long.
    pub status: Option<ExitStatus>,
    pub elapsed: Duration,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MOST_OUTPUT).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(crate) fn run(command: &mut Command, input: &[u8], limit: Duration) -> io::Result<Finished> {
    // Files, unlike pipes, cannot fill up or be held open by a grandchild.
    let (mut stdin, stdout, stderr) = (
        tempfile::tempfile()?,
        tempfile::tempfile()?,
        tempfile::tempfile()?,
    );
    stdin.write_all(input)?;
    stdin.rewind()?;
    command
        .stdin(stdin)
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let start = Instant::now();
    let status = interrupt::deferring(|| {
        let mut child = command.spawn()?;
        while start.elapsed() < limit && !interrupt::is_pending() {
            if let Some(status) = child.wait_timeout(POLL)? {
                return Ok(Some(status));
            }
        }
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&child),
            rustix::process::Signal::KILL,
        );
        let _ = child.kill();
        child.wait().map(|_| None)
    })?;
    Ok(Finished {
        status,
        elapsed: start.elapsed(),
        stdout: contents(stdout)?,
        stderr: contents(stderr)?,
    })
}

pub(crate) fn seconds(seconds: f64) -> Result<Duration, &'static str> {
    Duration::try_from_secs_f64(seconds)
        .ok()
        .filter(|limit| !limit.is_zero())
        .ok_or("a time limit must be a positive number of seconds")
}

/// Runs it in `folder`, where git must not find a repository above, or be pointed at one.
pub(crate) fn confine(command: &mut Command, folder: &Path) {
    command
        .current_dir(folder)
        .env("GIT_CEILING_DIRECTORIES", folder.parent().unwrap_or(folder));
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
}

/// A command's words, with those that name a file from here made absolute, so that it can run in another folder.
pub(crate) fn anchored(words: &[OsString]) -> Vec<OsString> {
    let anchor = |(index, word): (usize, &OsString)| {
        let path = Path::new(word);
        let is_path = path.components().count() > 1 || (index > 0 && path.extension().is_some());
        let absolute = std::path::absolute(path)
            .ok()
            .filter(|_| is_path && path.is_file());
        absolute.map_or(word.clone(), Into::into)
    };
    words.iter().enumerate().map(anchor).collect()
}
