//! From the names in a header to a section's operation and paths.

use super::header::Header;
use super::side::{self, Side};
use crate::patch::{Bytes, FilePatch, Hunk, Operation};
use crate::report::{Code, Diagnostic, Severity};
use std::borrow::Cow;

/// Why a header names no file.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fault {
    Contradiction,
    TooFewFolders,
    HalfARename,
    OtherFilesThanRenamed,
    InseparableNames,
    BothAbsent,
    EmptyName,
    Remark,
    UnexplainedNames,
}

impl Fault {
    pub fn diagnostic(self) -> Diagnostic {
        let invalid = |why: &str| Diagnostic::new(Code::InvalidHeader, why);
        match self {
            Fault::Contradiction => invalid("the header's lines disagree on whether the file is added, deleted or renamed"),
            Fault::TooFewFolders => invalid("the path has fewer folders than `-p` strips"),
            Fault::HalfARename => invalid("a rename or copy needs both its `from` and its `to` line"),
            Fault::OtherFilesThanRenamed => invalid("the `---` and `+++` lines name other files than the rename or copy"),
            Fault::InseparableNames => invalid("the two names on the `diff --git` line cannot be told apart"),
            Fault::BothAbsent => invalid("both sides of the header are `/dev/null`"),
            Fault::EmptyName => Diagnostic::new(Code::InvalidPath, "the `---` and `+++` lines name no file")
                .help("write `--- a/PATH` and `+++ b/PATH`; with Python's difflib, pass `fromfile` and `tofile`"),
            Fault::Remark => crate::formats::written_path::doubtful(),
            Fault::UnexplainedNames => {
                invalid("the `diff --git` header gives two different names, with no prefixes and no `rename` lines")
            }
        }
    }
}

/// A name that fills the rest of its line.
fn whole(text: &[u8]) -> Bytes<'_> {
    match side::quoted(text) {
        Ok((b"", name)) => Cow::Owned(name),
        _ => Cow::Borrowed(text),
    }
}

#[inline]
fn first_folder(name: &[u8]) -> Option<&[u8]> {
    name.iter()
        .position(|&byte| byte == b'/')
        .filter(|&at| at > 0)
        .map(|at| &name[..at])
}

fn has_usual_prefix(name: &[u8]) -> bool {
    name.starts_with(b"a/") || name.starts_with(b"b/")
}

/// Whether the two names begin with different folders, as `a/f` and `b/f` do.
#[inline]
fn carry_prefixes(old: &[u8], new: &[u8]) -> bool {
    matches!((first_folder(old), first_folder(new)), (Some(old), Some(new)) if old != new)
}

#[inline]
fn after_folders(name: &[u8], count: usize) -> Option<usize> {
    (0..count).try_fold(0, |start, _| {
        name[start..]
            .iter()
            .position(|&byte| byte == b'/')
            .map(|at| start + at + 1)
    })
}

#[inline]
fn stripped(name: Bytes<'_>, count: usize) -> Result<Bytes<'_>, Fault> {
    let start = after_folders(&name, count).ok_or(Fault::TooFewFolders)?;
    Ok(match name {
        Cow::Borrowed(name) => Cow::Borrowed(&name[start..]),
        Cow::Owned(name) => Cow::Owned(name[start..].to_vec()),
    })
}

/// Splits what follows `diff --git ` into its two spellings of one name. Unquoted names may hold spaces,
/// so the place to split is the one that makes the halves agree.
fn git_names(text: &[u8], strip: Option<usize>) -> Option<(Bytes<'_>, Bytes<'_>)> {
    let agree = |old: &[u8], new: &[u8]| {
        let count = strip.unwrap_or(usize::from(old != new));
        after_folders(old, count)
            .zip(after_folders(new, count))
            .is_some_and(|(a, b)| old[a..] == new[b..])
    };
    if let Ok((rest, old)) = side::quoted(text) {
        let new = whole(rest.trim_ascii_start());
        return agree(&old, &new).then_some((Cow::Owned(old), new));
    }
    // No real name has this many spaces, and trying each must not take quadratic time.
    let mut halves = memchr::memchr_iter(b' ', text)
        .take(256)
        .map(|at| (&text[..at], &text[at + 1..]));
    halves
        .find(|(old, new)| agree(old, new))
        .map(|(old, new)| (Cow::Borrowed(old), Cow::Borrowed(new)))
}

/// Two names that showed which folders are prefixes.
type Example<'a> = [Bytes<'a>; 2];

/// Names the sections of one patch. A header with one name cannot show whether its first folder is a prefix, so
/// it follows its neighbours.
pub(super) struct Namer<'a> {
    /// How many folders the user asked to strip.
    strip: Option<usize>,
    first_example: Option<Example<'a>>,
    last_example: Option<Example<'a>>,
    /// Sections that wait for their neighbours, each with the last example above it.
    undecided: Vec<(usize, Option<Example<'a>>)>,
}

impl<'a> Namer<'a> {
    pub fn new(strip: Option<usize>) -> Self {
        Self {
            strip,
            first_example: None,
            last_example: None,
            undecided: Vec::new(),
        }
    }

    /// Gives section number `index` its operation and paths. Returns a warning if that took a guess.
    #[inline]
    pub fn name(
        &mut self,
        header: &mut Header<'a>,
        file: &mut FilePatch<'a>,
        index: usize,
    ) -> Result<Option<Box<Diagnostic>>, Fault> {
        if header.is_contradictory {
            return Err(Fault::Contradiction);
        }
        if matches!(file.operation, Operation::Move | Operation::Copy) {
            return self.name_rename(header, file).map(|()| None);
        }
        let (old, new) = match header.sides.take() {
            Some((old, new)) => present_sides(old, new, file)?,
            None => {
                let names = header
                    .git_names
                    .and_then(|line| git_names(line, self.strip));
                names
                    .map(|(old, new)| (Some(old), Some(new)))
                    .ok_or(Fault::InseparableNames)?
            }
        };
        let (operation, name) = match (old, new) {
            (Some(old), Some(new)) => return self.name_both_sides(header, file, index, [old, new]),
            (None, Some(new)) => (Operation::Add, new),
            (Some(old), None) => (Operation::Delete, old),
            (None, None) => return Err(Fault::BothAbsent),
        };
        if file.operation != Operation::Update && file.operation != operation {
            return Err(Fault::Contradiction);
        }
        file.operation = operation;
        let on_git_line = header
            .git_names
            .and_then(|line| git_names(line, self.strip));
        let is_prefixed = match on_git_line.filter(|(old, new)| name == *old || name == *new) {
            Some((old, new)) => carry_prefixes(&old, &new),
            None => has_usual_prefix(&name),
        };
        if !is_prefixed {
            self.wait_for_neighbours(index, &name);
        }
        file.path = stripped(name, self.strip.unwrap_or(usize::from(is_prefixed)))?;
        Ok(None)
    }

    fn name_rename(&self, header: &Header<'a>, file: &mut FilePatch<'a>) -> Result<(), Fault> {
        let (from, to) = header.from.zip(header.to).ok_or(Fault::HalfARename)?;
        // These lines never carry the `a/` prefix.
        let count = self.strip.unwrap_or(0).saturating_sub(1);
        let (from, to) = (stripped(whole(from), count)?, stripped(whole(to), count)?);
        let agrees = |side: &Side<'_>, name: &[u8]| {
            side.name.as_ref().is_some_and(|side| side.ends_with(name))
        };
        let is_consistent = header
            .sides
            .as_ref()
            .is_none_or(|(old, new)| agrees(old, &from) && agrees(new, &to));
        (file.from, file.path) = (Some(from), to);
        if is_consistent {
            Ok(())
        } else {
            Err(Fault::OtherFilesThanRenamed)
        }
    }

    #[inline]
    fn name_both_sides(
        &mut self,
        header: &Header<'a>,
        file: &mut FilePatch<'a>,
        index: usize,
        [old, new]: [Bytes<'a>; 2],
    ) -> Result<Option<Box<Diagnostic>>, Fault> {
        let counts = match self.strip {
            Some(count) => [count, count],
            None if new.strip_prefix(b"b/") == Some(&old) => [0, 1],
            None if old.strip_prefix(b"a/") == Some(&new) => [1, 0],
            None if carry_prefixes(&old, &new) => {
                self.last_example = Some([old.clone(), new.clone()]);
                if self.first_example.is_none() {
                    self.first_example.clone_from(&self.last_example);
                }
                [1, 1]
            }
            None => {
                self.wait_for_neighbours(index, &new);
                [0, 0]
            }
        };
        let (old, new) = (stripped(old, counts[0])?, stripped(new, counts[1])?);
        if file.operation == Operation::Delete {
            file.path = old;
            return Ok(None);
        }
        let differ = file.operation == Operation::Update && old != new;
        (file.from, file.path) = (differ.then_some(old), new);
        if !differ || header.git_names.is_none() {
            return Ok(None);
        }
        if counts == [0, 0] && self.strip.is_none() {
            return Err(Fault::UnexplainedNames);
        }
        file.operation = Operation::Move;
        let why = "two names without `rename` lines were read as a rename, as git reads them";
        Ok(Some(
            Diagnostic::new(Code::InvalidHeader, why)
                .with_severity(Severity::Warning)
                .into(),
        ))
    }

    fn wait_for_neighbours(&mut self, index: usize, name: &[u8]) {
        if self.strip.is_none() && first_folder(name).is_some() {
            self.undecided.push((index, self.last_example.clone()));
        }
    }

    /// Forgets the sections so far.
    pub fn clear(&mut self) {
        *self = Self::new(self.strip);
    }

    /// Strips the prefix from each waiting section whose neighbours carry it. Returns whether any section waited.
    #[inline]
    pub fn finish(&mut self, files: &mut [FilePatch<'a>]) -> bool {
        for (index, above) in &self.undecided {
            let Some(file) = files.get_mut(*index) else {
                continue;
            };
            let examples = || above.iter().chain(&self.first_example).flatten();
            let is_prefixed =
                |name: &[u8]| examples().any(|example| first_folder(example) == first_folder(name));
            let is_plain_update = file.operation == Operation::Update && file.semantics.may_create;
            if file.names().all(is_prefixed) {
                for name in file.names_mut() {
                    *name = stripped(name.clone(), 1).unwrap_or_default();
                }
            } else if is_plain_update && file.from.is_none() && has_usual_prefix(&file.path) {
                // The same prefix on both sides may be a real folder. As with two names, the one that exists is meant.
                file.from = Some(file.path.clone());
                file.path = stripped(file.path.clone(), 1).unwrap_or_default();
            }
        }
        !self.undecided.is_empty()
    }
}

type Names<'a> = (Option<Bytes<'a>>, Option<Bytes<'a>>);

/// The name on each side. One that is dated as absent, and that the hunks show as empty, makes an add or a delete.
#[inline]
fn present_sides<'a>(
    old: Side<'a>,
    new: Side<'a>,
    file: &mut FilePatch<'a>,
) -> Result<Names<'a>, Fault> {
    let is_unnamed = |side: &Side<'_>| side.name.as_ref().is_none_or(|name| name.is_empty());
    if is_unnamed(&old) && is_unnamed(&new) && (old.name.is_some() || new.name.is_some()) {
        return Err(Fault::EmptyName);
    }
    if old.is_doubtful || new.is_doubtful {
        return Err(Fault::Remark);
    }
    let is_empty = |lines: fn(&Hunk<'_>) -> usize| file.hunks.iter().all(|hunk| lines(hunk) == 0);
    let old_is_absent = old.may_be_absent && is_empty(|hunk| hunk.counts().old());
    let new_is_absent = new.may_be_absent && is_empty(|hunk| hunk.counts().new_side());
    if old.name.is_some() && new.name.is_some() && old_is_absent != new_is_absent {
        file.operation = if old_is_absent {
            Operation::Add
        } else {
            Operation::Delete
        };
    }
    Ok((old.name, new.name))
}
