//! A file's header: git's extended lines, then `---` and `+++`.

use super::names::{self, Side};
use super::{Narration, Reader, binary, starts_file};
use crate::ast::{Binary, Bytes, FilePatch, Header, Hunk, LineKind, Mode, Operation, reserve_ahead, take_exactly};
use crate::diagnostic::{Code, Diagnostic, Guess, Severity};
use crate::scan;
use crate::shortcuts::Shortcuts;
use crate::text::{line_at, previous_line};
use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_while};
use nom::character::complete::{char, oct_digit1};
use nom::combinator::{map_opt, opt, rest};
use nom::sequence::preceded;
use nom::{IResult, Parser};
use std::borrow::Cow;
use std::ops::Range;

enum Extended<'a> {
    Index(&'a [u8], &'a [u8], Option<Mode>),
    OldMode(Mode),
    NewMode(Mode),
    Deleted(Mode),
    New(Mode),
    From(Operation, &'a [u8]),
    To(Operation, &'a [u8]),
    Similarity,
}

/// mode = octal digits
fn mode(input: &[u8]) -> IResult<&[u8], Mode, ()> {
    let known = |digits: &[u8]| match digits {
        b"120000" => Some(Mode::Symlink),
        b"160000" => Some(Mode::Submodule),
        [b'1', b'0', b'0', owner, _, _] | [owner, _, _] => {
            Some(if owner & 1 == 1 { Mode::Executable } else { Mode::File })
        }
        _ => None,
    };
    map_opt(oct_digit1, known).parse(input)
}

/// index = "index " id ".." id [" " mode]. Models invent the ids, so any text will do.
fn index(line: &[u8]) -> IResult<&[u8], Extended<'_>, ()> {
    let (old_id, new_id) = (take_till(|byte| byte == b'.' || byte == b' '), take_till(|byte| byte == b' '));
    (tag("index "), old_id, take_while(|byte| byte == b'.'), new_id, opt(preceded(char(' '), mode)))
        .map(|(_, old, _, new, mode)| Extended::Index(old, new, mode))
        .parse(line)
}

/// extended = index | mode line | rename line | copy line | similarity line
#[inline]
fn extended(line: &[u8]) -> Option<Extended<'_>> {
    let parsed = alt((
        index,
        preceded(tag("new file mode "), mode).map(Extended::New),
        preceded(tag("deleted file mode "), mode).map(Extended::Deleted),
        preceded(tag("old mode "), mode).map(Extended::OldMode),
        preceded(tag("new mode "), mode).map(Extended::NewMode),
        preceded(alt((tag("rename from "), tag("rename old "))), rest)
            .map(|name| Extended::From(Operation::Move, name)),
        preceded(alt((tag("rename to "), tag("rename new "))), rest).map(|name| Extended::To(Operation::Move, name)),
        preceded(tag("copy from "), rest).map(|name| Extended::From(Operation::Copy, name)),
        preceded(tag("copy to "), rest).map(|name| Extended::To(Operation::Copy, name)),
        alt((tag("similarity index "), tag("dissimilarity index "))).map(|_| Extended::Similarity),
    ))
    .parse(line);
    parsed.ok().map(|(_, extended)| extended)
}

/// Everything in a header that bears on the file's names.
#[derive(Default)]
struct Names<'a> {
    git_line: Option<&'a [u8]>,
    from: Option<&'a [u8]>,
    to: Option<&'a [u8]>,
    sides: Option<(Side<'a>, Side<'a>)>,
    is_contradictory: bool,
}

impl<'a> Reader<'a, '_> {
    /// Reads one file's section, if one begins here.
    #[inline]
    pub(super) fn file(&mut self) -> bool {
        let problems_before = self.patch.diagnostics.len();
        reserve_ahead(&mut self.patch.files, self.at, self.text.len() - self.at);
        if let Some((path, mode, span)) = self.usual_header() {
            // A fence that closes under the hunks begins the next commit.
            let commit = self.commit;
            self.read_hunks(Header::Git, Operation::Update, false);
            let is_hunkless = self.hunks.is_empty();
            self.patch.files.extend(std::iter::once_with(|| {
                let file = FilePatch::new(Operation::Update, Cow::Borrowed(path), Header::Git, span);
                let hunks = take_exactly(&mut self.hunks);
                FilePatch { hunks, old_mode: Some(mode), new_mode: Some(mode), commit, ..file }
            }));
            if is_hunkless && let Some(file) = self.patch.files.last().cloned() {
                self.check_hunkless(&file, true);
            }
        } else if !starts_file(self.text, self.at, 0) {
            return false;
        } else {
            let Some(file) = self.any_section() else { return true };
            self.patch.files.push(file);
        }
        self.narration = Narration::AfterHunk;
        if (!self.folder.is_empty() || self.patch.diagnostics.len() > problems_before)
            && let Some(file) = self.patch.files.last_mut().filter(|file| !file.path.is_empty())
        {
            for name in std::iter::once(&mut file.path).chain(&mut file.from).filter(|_| !self.folder.is_empty()) {
                *name = Cow::Owned(crate::path::join(&self.folder, name));
            }
            for problem in &mut self.patch.diagnostics[problems_before..] {
                problem.set_path(&file.path);
            }
        }
        true
    }

    /// A shortcut for the four lines with which git begins most sections: an edit to a file with a plain name.
    /// Gives the path, the mode and the span of the first line.
    #[inline]
    fn usual_header(&mut self) -> Option<(&'a [u8], Mode, Range<usize>)> {
        let (text, start) = (self.text, self.at);
        if self.shortcuts == Shortcuts::None
            || self.strip.is_some_and(|count| count != 1)
            || !text[start..].starts_with(b"diff --git ")
        {
            return None;
        }
        let (first_line, index_start) = line_at(text, start);
        let after_ids = scan::split_word(text[index_start..].strip_prefix(b"index ")?).1;
        let (mode, old) = match after_ids.split_first_chunk()? {
            (b" 100644\n--- a/", old) => (Mode::File, old),
            (b" 100755\n--- a/", old) => (Mode::Executable, old),
            _ => return None,
        };
        let (path, rest) = scan::split_word(old);
        let after = rest.strip_prefix(b"\n+++ b/")?.strip_prefix(path)?.strip_prefix(b"\n")?;
        let is_crlf = start + first_line.len() + 1 != index_start;
        if is_crlf || path == b"dev/null" {
            return None;
        }
        self.at = text.len() - after.len();
        Some((path, mode, start..index_start))
    }

    /// `None` for a bare `diff --git` line in a commit message, which is prose to git as well.
    #[inline(never)]
    fn any_section(&mut self) -> Option<FilePatch<'a>> {
        let start = self.at;
        let (first_line, next) = line_at(self.text, start);
        let mut names = Names { git_line: first_line.strip_prefix(b"diff --git "), ..Names::default() };
        let header = if names.git_line.is_some() { Header::Git } else { Header::Plain };
        let mut file = FilePatch::new(Operation::Update, Cow::Borrowed(b""), header, start..next);
        file.commit = self.commit;
        if header == Header::Git {
            self.at = next;
            self.extended_lines(&mut file, &mut names);
        }
        if file.binary.is_none() && self.text[self.at..].starts_with(b"--- ") {
            let (old, next) = line_at(self.text, self.at);
            let (new, after) = line_at(self.text, next);
            if let Some(new) = new.strip_prefix(b"+++ ") {
                names.sides = Some((names::side(&old[4..]), names::side(new)));
                self.at = after;
            }
        }
        if file.binary.is_none() {
            self.read_hunks(header, file.operation, self.text[..next].ends_with(b"\r\n"));
            file.hunks = take_exactly(&mut self.hunks);
        }
        let has_sides = names.sides.is_some();
        if self.at == next && self.narration == Narration::CommitMessage {
            return None;
        }
        if let Err(why) = self.name(&mut file, names) {
            let is_cut = self.text[self.at..].trim_ascii_start().is_empty() && file.hunks.is_empty() && self.at == next;
            let code = if is_cut { Code::Truncated } else { Code::InvalidHeader };
            self.report(Diagnostic::new(code, why).at(file.span.clone()));
        } else if file.hunks.is_empty() && file.binary.is_none() {
            self.check_hunkless(&file, has_sides);
        } else if file.operation == Operation::Add && file.hunks.iter().any(|hunk| hunk.counts().old() > 0) {
            self.check_added(&file);
        }
        // An `index` line gives its mode to both sides, even one that does not exist.
        match file.operation {
            Operation::Add => file.old_mode = None,
            Operation::Delete => file.new_mode = None,
            _ => {}
        }
        Some(file)
    }

    #[inline]
    fn extended_lines(&mut self, file: &mut FilePatch<'a>, names: &mut Names<'a>) {
        let mut ids: (&[u8], &[u8]) = (b"", b"");
        while !matches!(self.text.get(self.at), None | Some(b'-')) {
            let (line, next) = line_at(self.text, self.at);
            let mut operation = file.operation;
            match extended(line) {
                Some(Extended::Index(old, new, mode)) => {
                    ids = (old, new);
                    if file.old_mode.is_none() && file.new_mode.is_none() {
                        (file.old_mode, file.new_mode) = (mode, mode);
                    }
                }
                Some(Extended::OldMode(mode)) => file.old_mode = Some(mode),
                Some(Extended::NewMode(mode)) => file.new_mode = Some(mode),
                Some(Extended::Deleted(mode)) => (operation, file.old_mode) = (Operation::Delete, Some(mode)),
                Some(Extended::New(mode)) => (operation, file.new_mode) = (Operation::Add, Some(mode)),
                Some(Extended::From(kind, name)) => (operation, names.from) = (kind, Some(name)),
                Some(Extended::To(kind, name)) => (operation, names.to) = (kind, Some(name)),
                Some(Extended::Similarity) => {}
                None if line == b"GIT binary patch" || line.starts_with(b"Binary files ") => {
                    self.at = next;
                    let mut binary =
                        Binary { old_id: Cow::Borrowed(ids.0), new_id: Cow::Borrowed(ids.1), ..Binary::default() };
                    if line.starts_with(b"GIT") {
                        binary.forward = binary::block(self.text, &mut self.at);
                        binary.backward = binary::block(self.text, &mut self.at);
                        if binary.forward.is_none() {
                            let problem = Diagnostic::new(Code::InvalidBinary, "no `literal` or `delta` block follows");
                            self.report(problem.at(file.span.clone()));
                        }
                    }
                    file.binary = Some(Box::new(binary));
                    return;
                }
                None => return,
            }
            names.is_contradictory |= file.operation != Operation::Update && file.operation != operation;
            (file.operation, self.at) = (operation, next);
        }
    }

    /// Settles the operation and the paths.
    #[inline]
    fn name(&mut self, file: &mut FilePatch<'a>, names: Names<'a>) -> Result<(), &'static str> {
        const CONTRADICTION: &str = "the header's lines disagree on whether the file is added, deleted or renamed";
        const TOO_FEW: &str = "the path has fewer folders than `-p` strips";
        if names.is_contradictory {
            return Err(CONTRADICTION);
        }
        if matches!(file.operation, Operation::Move | Operation::Copy) {
            let (from, to) =
                names.from.zip(names.to).ok_or("a rename or copy needs both its `from` and its `to` line")?;
            // These lines never carry the `a/` prefix.
            let name =
                |text| names::strip(names::whole(text), self.strip.unwrap_or(0).saturating_sub(1)).ok_or(TOO_FEW);
            (file.from, file.path) = (Some(name(from)?), name(to)?);
            let agrees = |side: &Side<'_>, name: &[u8]| side.name.as_ref().is_some_and(|side| side.ends_with(name));
            let is_consistent = names
                .sides
                .is_none_or(|(old, new)| agrees(&old, &name(from).unwrap_or_default()) && agrees(&new, &file.path));
            return if is_consistent {
                Ok(())
            } else {
                Err("the `---` and `+++` lines name other files than the rename or copy")
            };
        }
        let from_git_line = || names.git_line.and_then(|line| names::git_line(line, self.strip));
        let (old, new) = match names.sides {
            Some((old, new)) => {
                let is_empty = |side: fn(&Hunk<'_>) -> usize| file.hunks.iter().all(|hunk| side(hunk) == 0);
                let old_is_absent = old.may_be_absent && is_empty(|hunk| hunk.counts().old());
                let new_is_absent = new.may_be_absent && is_empty(|hunk| hunk.counts().new_side());
                if let (Some(old), Some(new), true) = (&old.name, &new.name, old_is_absent != new_is_absent) {
                    file.operation = if old_is_absent { Operation::Add } else { Operation::Delete };
                    (Some(old.clone()), Some(new.clone()))
                } else {
                    (old.name, new.name)
                }
            }
            None => from_git_line()
                .map(|(old, new)| (Some(old), Some(new)))
                .ok_or("the two names on the `diff --git` line cannot be told apart")?,
        };
        let (old, new) = match (old, new) {
            (None, None) => return Err("both sides of the header are `/dev/null`"),
            (Some(old), Some(new)) => (old, new),
            (old, new) => {
                let operation = if old.is_none() { Operation::Add } else { Operation::Delete };
                if ![Operation::Update, operation].contains(&std::mem::replace(&mut file.operation, operation)) {
                    return Err(CONTRADICTION);
                }
                let name = old.or(new).unwrap_or_default();
                let is_prefixed = match from_git_line().filter(|(old, new)| name == *old || name == *new) {
                    Some((old, new)) => names::carry_prefixes(&old, &new),
                    None => name.starts_with(b"a/") || name.starts_with(b"b/"),
                };
                file.path = names::strip(name, self.strip.unwrap_or(usize::from(is_prefixed))).ok_or(TOO_FEW)?;
                return Ok(());
            }
        };
        let count = self.strip.unwrap_or_else(|| usize::from(names::carry_prefixes(&old, &new)));
        let (old, new) = names::strip(old, count).zip(names::strip(new, count)).ok_or(TOO_FEW)?;
        self.two_names(file, old, new, count > 0 || self.strip.is_some())
    }

    #[inline]
    fn two_names(
        &mut self,
        file: &mut FilePatch<'a>,
        old: Bytes<'a>,
        new: Bytes<'a>,
        are_stripped: bool,
    ) -> Result<(), &'static str> {
        match file.operation {
            Operation::Delete => file.path = old,
            Operation::Update if old != new => {
                (file.from, file.path) = (Some(old), new);
                if file.header == Header::Git && !are_stripped {
                    return Err(
                        "the `diff --git` header gives two different names, with no prefixes and no `rename` lines",
                    );
                } else if file.header == Header::Git {
                    file.operation = Operation::Move;
                    let problem = Diagnostic::new(
                        Code::InvalidHeader,
                        "two names without `rename` lines were read as a rename, as git reads them",
                    );
                    self.report(problem.with_severity(Severity::Warning).at(file.span.clone()));
                }
            }
            _ => file.path = new,
        }
        Ok(())
    }

    /// Only git can say a change without a hunk: an empty file, a new name or a new mode.
    fn check_hunkless(&mut self, file: &FilePatch<'_>, has_sides: bool) {
        let after = self.text[self.at..].trim_ascii_start();
        let has_body = matches!(after.first(), Some(b'+' | b'-')) && !after.starts_with(b"--");
        let stops_in_header = after.starts_with(b"--- ") && line_at(after, 0).1 + 4 >= after.len();
        let says_change = file.operation != Operation::Update || file.old_mode != file.new_mode;
        let is_complete =
            !has_sides || (file.header == Header::Git && (!after.is_empty() || file.operation == Operation::Add));
        let problem = if has_body || (has_sides && self.text[self.at..].starts_with(b" ")) {
            let problem = Diagnostic::new(Code::InvalidHunkHeader, "no `@@` line follows the file header");
            problem.with_severity(Severity::Error).help("begin each hunk with a line such as `@@ -10,3 +10,4 @@`")
        } else if says_change
            && !stops_in_header
            && (is_complete || (!after.is_empty() && file.operation == Operation::Add))
        {
            return;
        } else if after.is_empty() || stops_in_header {
            Diagnostic::new(Code::Truncated, "the diff stops after a file header").help("send the whole diff again")
        } else {
            Diagnostic::new(Code::EmptyHunk, "the file header has no hunk").help("add the hunks, or leave the file out")
        };
        self.report(problem.at(file.span.clone()));
    }

    fn check_added(&mut self, file: &FilePatch<'_>) {
        let Some(hunk) = file.hunks.iter().find(|hunk| hunk.counts().old() > 0) else { return };
        if self.patch.diagnostics.last().is_some_and(|last| {
            last.code == Code::UnprefixedLine && last.span.as_ref().is_some_and(|span| span.start > file.span.start)
        }) {
            return;
        }
        for line in hunk.lines().filter(|line| line.kind != LineKind::Added) {
            let start = previous_line(self.text, hunk.span_of(&line).start + 1);
            let problem = Diagnostic::new(Code::UnprefixedLine, "a new file has a line that does not begin with `+`");
            let problem =
                problem.at(start..line_at(self.text, start).1).help("begin every line of a new file with `+`");
            self.report(if line.text.is_empty() { problem.guess(Guess::Prefix) } else { problem });
        }
    }
}
