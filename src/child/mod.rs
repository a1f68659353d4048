//! Runs another program with a time limit, never through a shell.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};
use wait_timeout::ChildExt;

const MOST_OUTPUT: u64 = 257 << 20;
pub(crate) const POLL: Duration = Duration::from_millis(50);

/// The number of a signal that the command is holding back, or 0. A program that is running is then stopped.
pub(crate) static PENDING_SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

pub(crate) struct Finished {
    /// `None` if the program was stopped for taking too long.
    pub status: Option<ExitStatus>,
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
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

/// Starts it in a process group of its own, so that [`stop`] reaches what it starts.
pub(crate) fn spawn(command: &mut Command) -> io::Result<Child> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command.spawn()
}

pub(crate) fn stop(child: &mut Child) {
    #[cfg(unix)]
    let _ = rustix::process::kill_process_group(
        rustix::process::Pid::from_child(child),
        rustix::process::Signal::KILL,
    );
    let _ = child.kill();
    let _ = child.wait();
}

pub(crate) fn heed_interrupt() -> io::Result<()> {
    if PENDING_SIGNAL.load(SeqCst) == 0 {
        Ok(())
    } else {
        Err(io::ErrorKind::Interrupted.into())
    }
}

/// Runs `work`, and then stops the processes that have left their groups. Only Linux can find those.
#[cfg(feature = "cli")]
pub(crate) fn leaving_none<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
    let result = work();
    #[cfg(target_os = "linux")]
    loop {
        use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, waitpid};
        let adopted = |entry: io::Result<std::fs::DirEntry>| {
            let status = std::fs::read_to_string(entry.ok()?.path().join("status")).ok()?;
            let field = |name| {
                Pid::from_raw(
                    status
                        .lines()
                        .find_map(|line| line.strip_prefix(name))?
                        .trim()
                        .parse()
                        .ok()?,
                )
            };
            field("Pid:").filter(|_| field("PPid:") == Some(getpid()))
        };
        let children = std::fs::read_dir("/proc")
            .into_iter()
            .flatten()
            .filter_map(adopted);
        let stopped = children.filter(|&child| {
            kill_process(child, Signal::KILL).is_ok()
                && waitpid(Some(child), WaitOptions::empty()).is_ok()
        });
        if stopped.count() == 0 {
            break;
        }
    }
    result
}

/// Nothing that the program starts outlives it. One that floods its output is stopped, as if it took too long.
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
    let start = Instant::now();
    let (mut child, mut status) = (spawn(command)?, None);
    let floods = || {
        [&stdout, &stderr]
            .iter()
            .any(|file| file.metadata().is_ok_and(|facts| facts.len() > MOST_OUTPUT))
    };
    while status.is_none() && start.elapsed() < limit && heed_interrupt().is_ok() {
        status = child.wait_timeout(POLL)?;
        if floods() {
            break;
        }
    }
    let elapsed = start.elapsed();
    stop(&mut child);
    heed_interrupt()?;
    Ok(Finished {
        status,
        elapsed,
        stdout: contents(stdout)?,
        stderr: contents(stderr)?,
    })
}
