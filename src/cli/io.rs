//! The command's input and output.

use crate::report::Report;
use crate::text::printable;
use crate::{Code, Diagnostic, DiskTree, Options, Repositories, Tree};
use anstyle::{AnsiColor, Style};
use bstr::ByteSlice;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;

/// A usage error, or trouble outside the patch.
#[derive(Debug)]
pub(super) struct Trouble(pub String);

impl Trouble {
    pub fn about<E: Display>(what: impl Display) -> impl FnOnce(E) -> Trouble {
        move |error| Trouble(format!("{what}: {error}"))
    }

    pub fn report(self, as_json: bool) -> u8 {
        eprint(&format!("hunkit: {}\n", escaped(self.0.as_bytes())));
        if as_json {
            let report = Report::of_failure(Diagnostic::new(Code::IoError, self.0));
            let _ = print_json(&super::shown::Shown::of(&report));
        }
        2
    }
}

fn escaped(text: &[u8]) -> String {
    text.split_str("\n")
        .map(printable)
        .collect::<Vec<_>>()
        .join("\n")
}

pub(super) fn is_stdin(path: Option<&Path>) -> bool {
    path.is_none_or(|path| path == Path::new("-"))
}

pub(super) fn name(path: Option<&Path>) -> String {
    path.filter(|_| !is_stdin(path))
        .map_or("<stdin>".into(), |path| {
            printable(path.as_os_str().as_encoded_bytes()).into()
        })
}

/// A file, or standard input for `-` or no path.
pub(super) fn open(path: Option<&Path>) -> Result<File, Trouble> {
    if path.is_none() && io::stdin().is_terminal() {
        return Err(Trouble(
            "no input: name a file, pipe one in, or pass `-` to type it".into(),
        ));
    }
    let opened = match path.filter(|_| !is_stdin(path)) {
        Some(path) => File::open(path),
        #[cfg(unix)]
        None => std::os::fd::AsFd::as_fd(&io::stdin())
            .try_clone_to_owned()
            .map(File::from),
        #[cfg(windows)]
        None => std::os::windows::io::AsHandle::as_handle(&io::stdin())
            .try_clone_to_owned()
            .map(File::from),
    };
    opened.map_err(Trouble::about(format!("cannot read {}", name(path))))
}

/// Reads at most one byte more than `limit`, which is enough for whoever gets the bytes to refuse them.
pub(super) fn read(path: Option<&Path>, limit: usize) -> Result<Vec<u8>, Trouble> {
    read_from(&mut open(path)?, path, limit)
}

pub(super) fn read_from(
    file: &mut File,
    path: Option<&Path>,
    limit: usize,
) -> Result<Vec<u8>, Trouble> {
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    let mut bytes = Vec::with_capacity(size.min(limit as u64) as usize + 1);
    file.take(limit as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(Trouble::about(format!("cannot read {}", name(path))))?;
    Ok(bytes)
}

pub(super) fn read_patch(path: Option<&Path>, options: &Options) -> Result<Vec<u8>, Trouble> {
    let limit = options.limits.capped().patch_bytes;
    if path
        .and_then(Path::extension)
        .is_none_or(|ending| ending != "jsonl")
    {
        return read(path, limit);
    }
    let mut log = Vec::new();
    let read = super::subagents::with(open(path)?, path)
        .and_then(|logs| logs.take(limit as u64 + 1).read_to_end(&mut log));
    read.map(|_| log)
        .map_err(Trouble::about(format!("cannot read {}", name(path))))
}

pub(super) fn open_root(root: &Path) -> Result<DiskTree, Trouble> {
    DiskTree::open(root).map_err(Trouble::about(format!(
        "cannot open the folder {}",
        root.display()
    )))
}

/// The folder that Claude Code or Gemini CLI names to the programs that it starts.
pub(super) fn project_folder() -> Option<std::path::PathBuf> {
    ["CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR"]
        .into_iter()
        .filter_map(std::env::var_os)
        .find(|folder| !folder.is_empty())
        .map(Into::into)
}

/// The files under `root`, as they are or as they were at `revision`, which alone means the working folder's.
pub(super) fn open_files(
    root: Option<&Path>,
    revision: Option<&str>,
) -> Result<Option<Box<dyn Tree + Sync>>, Trouble> {
    Ok(Some(match (root, revision) {
        (None, None) => return Ok(None),
        (Some(root), None) => Box::new(open_root(root)?),
        (root, Some(revision)) => {
            let tree = Repositories::default().revision(root.unwrap_or(".".as_ref()), revision);
            Box::new(tree.map_err(Trouble::about("cannot read `--rev`"))?)
        }
    }))
}

/// `Ok(false)` once the reader has gone, which is no error.
pub(super) fn print_while_read(bytes: &[u8]) -> Result<bool, Trouble> {
    let mut out = io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        written => written
            .map(|()| true)
            .map_err(Trouble::about("cannot write the output")),
    }
}

pub(super) fn print(bytes: &[u8]) -> Result<(), Trouble> {
    print_while_read(bytes).map(drop)
}

pub(super) fn print_json(value: &impl serde::Serialize) -> Result<(), Trouble> {
    let mut json = serde_json::to_vec(value).map_err(Trouble::about("cannot write JSON"))?;
    json.push(b'\n');
    print(&for_terminal(json))
}

/// JSON leaves C1 controls and bidirectional marks as they are, so a terminal gets them as `\u` escapes.
pub(super) fn for_terminal(json: Vec<u8>) -> Vec<u8> {
    if io::stdout().is_terminal() {
        ascii_json(&json.to_str_lossy(), |character| {
            character.is_control() || crate::text::is_invisible(character)
        })
    } else {
        json
    }
}

/// `json` with those of its characters beyond `~` that `is_escaped` picks written as `\u` escapes.
pub(super) fn ascii_json(json: &str, is_escaped: impl Fn(char) -> bool) -> Vec<u8> {
    let mut out = Vec::with_capacity(json.len());
    for character in json.chars() {
        if character > '~' && is_escaped(character) {
            character
                .encode_utf16(&mut [0; 2])
                .iter()
                .for_each(|unit| out.extend(format!("\\u{unit:04x}").bytes()));
        } else {
            out.extend(character.encode_utf8(&mut [0; 4]).bytes());
        }
    }
    out
}

/// Bytes as they are for a pipe or file; coloured and with control characters escaped for a terminal.
pub(super) fn print_patch(patch: &[u8]) -> Result<(), Trouble> {
    let is_coloured = anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
    if !is_coloured && !io::stdout().is_terminal() {
        return print(patch);
    }
    let mut out = Vec::new();
    for line in patch
        .lines_with_terminator()
        .map(|line| line.strip_suffix(b"\n").unwrap_or(line))
    {
        let style = match line {
            _ if !is_coloured => Style::new(),
            _ if ["diff ", "--- ", "+++ ", "*** "]
                .iter()
                .any(|header| line.starts_with(header.as_bytes())) =>
            {
                Style::new().bold()
            }
            [b'+', ..] => AnsiColor::Green.on_default(),
            [b'-', ..] => AnsiColor::Red.on_default(),
            [b'@', ..] => AnsiColor::Cyan.on_default(),
            _ => Style::new(),
        };
        let _ = writeln!(out, "{style}{}{style:#}", printable(line));
    }
    print(&out)
}

/// The exit code once a patch has been applied. It is 0 whatever came of the output, because any other code tells
/// the caller that nothing changed.
pub(super) fn after_applying<T>(shown: Result<T, Trouble>) -> u8 {
    if let Err(Trouble(why)) = shown {
        eprint(&format!("hunkit: the patch was applied, but {why}\n"));
    }
    if crate::cli::interrupt::is_pending() {
        eprint("hunkit: interrupted, but the patch was applied\n");
    }
    0
}

/// Colours in `text` are dropped where they are not wanted. A failure to write has nowhere to be reported.
pub(super) fn eprint(text: &str) {
    if !text.is_empty() {
        let _ = anstream::stderr().lock().write_all(text.as_bytes());
    }
}

/// Hidden unless standard error is a terminal.
pub(super) fn progress_bar(length: Option<u64>, template: &str) -> indicatif::ProgressBar {
    let bar = length.map_or_else(
        indicatif::ProgressBar::no_length,
        indicatif::ProgressBar::new,
    );
    bar.with_style(
        indicatif::ProgressStyle::with_template(template)
            .unwrap_or_else(|_| indicatif::ProgressStyle::default_bar()),
    )
}
