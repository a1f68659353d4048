//! What git knows about a work tree. Nothing here writes, or runs a program that the repository's settings name.

use crate::tree::git_command;
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use std::io::{self, Seek, Write};
use std::path::Path;
use std::process::Command;

fn git(root: &Path) -> Command {
    let mut command = git_command(root);
    command
        .args(["--no-optional-locks", "-c", "core.fsmonitor=false"])
        .env_remove("GIT_INDEX_FILE");
    command
}

fn output(command: &mut Command) -> io::Result<Vec<u8>> {
    let done = command.output()?;
    if done.status.success() {
        Ok(done.stdout)
    } else {
        Err(io::Error::other(format!(
            "git says: {}",
            crate::text::shown(done.stderr.trim())
        )))
    }
}

fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split_str(b"\0").filter(|field| !field.is_empty())
}

/// Where the history stands.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct History {
    /// `None` before the first commit.
    pub head: Option<String>,
    /// What every ref points to.
    tips: Vec<String>,
    seconds: u64,
}

pub(super) struct Status {
    pub history: History,
    /// The files that differ from the head, or that it lacks.
    pub changed: Vec<Vec<u8>>,
    /// A folder ends in `/`.
    pub ignored: Vec<Vec<u8>>,
}

/// `None` outside a repository, or without git.
pub(super) fn status(root: &Path, with_ignored: bool) -> io::Result<Option<Status>> {
    let Ok(found) = output(git(root).args(["rev-parse", "--show-prefix", "--all"])) else {
        return Ok(None);
    };
    let mut lines = found.lines();
    let prefix = lines.next().unwrap_or_default();
    let seconds = std::time::UNIX_EPOCH
        .elapsed()
        .unwrap_or_default()
        .as_secs();
    let history = History {
        head: None,
        tips: lines.map(|tip| tip.to_str_lossy().into()).collect(),
        seconds,
    };

    // To compare a file whose time has changed, git would run it through its filter.
    let filters = git(root)
        .args(["config", "-z", "--name-only", "--get-regexp", r"^filter\."])
        .output()?
        .stdout;
    let mut command = git(root);
    for (number, key) in fields(&filters).enumerate() {
        command
            .env(format!("GIT_CONFIG_KEY_{number}"), key.to_os_str_lossy())
            .env(format!("GIT_CONFIG_VALUE_{number}"), "");
        command.env("GIT_CONFIG_COUNT", (number + 1).to_string());
    }
    command.args([
        "status",
        "--porcelain=v2",
        "-z",
        "--branch",
        "--no-ahead-behind",
        "-uall",
        "--no-renames",
        "--ignore-submodules=all",
    ]);
    let listed = output(
        command
            .args(with_ignored.then_some("--ignored=matching"))
            .args((!prefix.is_empty()).then_some(".")),
    )?;

    let mut status = Status {
        history,
        changed: Vec::new(),
        ignored: Vec::new(),
    };
    for entry in fields(&listed) {
        let (list, words_before_path) = match entry[0] {
            b'1' => (&mut status.changed, 8),
            b'u' => (&mut status.changed, 10),
            b'?' => (&mut status.changed, 1),
            b'!' => (&mut status.ignored, 1),
            _ => {
                if let Some(id) = entry
                    .strip_prefix(b"# branch.oid ")
                    .filter(|id| *id != b"(initial)")
                {
                    status.history.head = Some(id.to_str_lossy().into());
                }
                continue;
            }
        };
        let path = entry.splitn_str(words_before_path + 1, " ").last();
        list.extend(
            path.and_then(|path| path.strip_prefix(prefix))
                .map(Vec::from),
        );
    }
    Ok(Some(status))
}

/// The files in the commits that were made here since `earlier`. Those of another branch that was checked out, or of
/// one that was pulled, are nobody's edits.
pub(super) fn newly_committed(
    root: &Path,
    earlier: &History,
    now: &History,
) -> io::Result<Vec<Vec<u8>>> {
    let Some(head) = now.head.as_ref().filter(|_| now.head != earlier.head) else {
        return Ok(Vec::new());
    };
    let mut revisions = tempfile::tempfile()?;
    let known: String = earlier
        .tips
        .iter()
        .chain(&earlier.head)
        .map(|tip| format!("^{tip}\n"))
        .collect();
    write!(revisions, "{head}\n{known}").and_then(|()| revisions.rewind())?;
    let mut command = git(root);
    command.args([
        "log",
        "--ignore-missing",
        "--stdin",
        "-z",
        "--format=",
        "--name-only",
        "--relative",
        "--root",
        "--no-renames",
        "--no-show-signature",
    ]);
    command
        .arg(format!("--max-age={}", earlier.seconds.saturating_sub(1)))
        .stdin(revisions);
    Ok(fields(&output(&mut command)?).map(Vec::from).collect())
}

pub(super) fn is_ignored(root: &Path, path: &[u8]) -> bool {
    output(
        git(root)
            .args(["check-ignore", "-q", "--"])
            .arg(path.to_os_str_lossy()),
    )
    .is_ok()
}
