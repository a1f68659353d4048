//! One repository's objects, through a `git cat-file --batch` that stays running.

use foldhash::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::Arc;

/// The folders that were read are kept, up to about this size.
const MOST_CACHED_BYTES: usize = 8 << 20;
/// These would point git at another repository.
const FOREIGN_SETTINGS: [&str; 5] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_NAMESPACE",
];
/// git's own caches grow to several times this.
const SMALL_CACHES: [&str; 3] = [
    "core.deltaBaseCacheLimit=24m",
    "core.packedGitWindowSize=8m",
    "core.packedGitLimit=32m",
];

/// git, unable to fetch, even for a partial clone. It finds the repository itself, because only then does it check
/// the owner against `safe.directory`.
pub(crate) fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command
        .arg("-C")
        .arg(folder)
        .args(["-c", "safe.bareRepository=all"]);
    for name in FOREIGN_SETTINGS {
        command.env_remove(name);
    }
    command
        .env("GIT_NO_LAZY_FETCH", "1")
        .env("GIT_ALLOW_PROTOCOL", "");
    command
}

/// Where git's folder lies within its work tree, or git's reason for not opening the repository.
pub(super) fn prefix(git: &mut Command) -> io::Result<Vec<u8>> {
    let found = git
        .args(["rev-parse", "--show-prefix"])
        .output()
        .map_err(cannot_run)?;
    let first_line = |text: &[u8]| crate::text::line_at(text, 0).0.to_vec();
    if found.status.success() {
        return Ok(first_line(&found.stdout));
    }
    Err(io::Error::new(
        io::ErrorKind::NotFound,
        format!(
            "git says: {}",
            crate::text::shown(&first_line(&found.stderr))
        ),
    ))
}

fn cannot_run(error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot run git: {error}"))
}

#[derive(Debug)]
struct Running {
    child: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
    /// After a fork, the pipes are still the parent's.
    parent: u32,
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.parent == std::process::id() {
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}

/// An object's id in hexadecimal, and its content.
pub(super) type Object = (String, Vec<u8>);

#[derive(Debug)]
pub(super) struct Store {
    folder: PathBuf,
    /// Whether the repository is this folder, and not one around it.
    is_top: bool,
    running: Option<Running>,
    folders: HashMap<String, Arc<Object>>,
    cached_bytes: usize,
}

impl Store {
    pub fn new(folder: &Path, is_top: bool) -> Self {
        Self {
            folder: folder.into(),
            is_top,
            running: None,
            folders: HashMap::default(),
            cached_bytes: 0,
        }
    }

    fn git(&self) -> Command {
        let mut command = git(&self.folder);
        if self.is_top
            && let Ok(real) = self.folder.canonicalize()
        {
            command.envs(
                real.parent()
                    .map(|above| ("GIT_CEILING_DIRECTORIES", above)),
            );
        }
        command
    }

    fn start(&self) -> io::Result<Running> {
        let mut command = self.git();
        command.args(SMALL_CACHES.iter().flat_map(|setting| ["-c", setting]));
        command
            .args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut child = command.spawn().map_err(cannot_run)?;
        let (requests, answers) = child
            .stdin
            .take()
            .zip(child.stdout.take())
            .ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Running {
            child,
            requests,
            answers: BufReader::with_capacity(64 << 10, answers),
            parent: std::process::id(),
        })
    }

    /// `None` if there is no such object. `name` must hold no newline.
    pub fn object(&mut self, name: &str, limit: usize) -> io::Result<Option<Object>> {
        let mut running = match self.running.take() {
            Some(running) if running.parent == std::process::id() => running,
            _ => self.start()?,
        };
        // After any failure the answers are out of step, so the process is dropped.
        let object = running
            .ask(name, limit)
            .map_err(|error| match error.kind() {
                io::ErrorKind::BrokenPipe | io::ErrorKind::UnexpectedEof => prefix(&mut self.git())
                    .err()
                    .unwrap_or(io::Error::other("git stopped while it read the repository")),
                _ => error,
            })?;
        self.running = Some(running);
        Ok(object)
    }

    /// A folder, by a name whose meaning never changes.
    pub fn folder(&mut self, name: &str) -> io::Result<Option<Arc<Object>>> {
        if let Some(known) = self.folders.get(name) {
            return Ok(Some(known.clone()));
        }
        let Some(folder) = self
            .object(name, crate::text::limits::CEILING)?
            .map(Arc::new)
        else {
            return Ok(None);
        };
        if self.cached_bytes > MOST_CACHED_BYTES {
            self.folders.clear();
            self.cached_bytes = 0;
        }
        self.cached_bytes += folder.1.len() + 256;
        self.folders.insert(name.into(), folder.clone());
        Ok(Some(folder))
    }
}

impl Running {
    fn ask(&mut self, name: &str, limit: usize) -> io::Result<Option<Object>> {
        self.requests.write_all(format!("{name}\n").as_bytes())?;
        let mut header = String::new();
        if self.answers.read_line(&mut header)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        // Either `ID KIND SIZE`, or the name and a word such as `missing`.
        let mut words = header.split_whitespace();
        let (id, size) = (
            words.next(),
            words.next_back().and_then(|size| size.parse::<u64>().ok()),
        );
        let Some((id, size)) = id.zip(size) else {
            return Ok(None);
        };
        if size > limit as u64 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let mut content = vec![0; size as usize + 1];
        self.answers.read_exact(&mut content)?;
        content.pop();
        Ok(Some((id.into(), content)))
    }
}
