//! Building a patch in code.

use super::{
    BodySyntax, Counts, Dialect, FilePatch, Format, Hunk, Line, LineKind, Operation, Patch,
    Semantics, StatedRanges,
};
use crate::report::{Code, Diagnostic};
use crate::text::limits::CEILING;
use crate::text::{Ending, is_blank, shown};
use bstr::{ByteSlice, ByteVec};
use std::borrow::Cow;

impl Hunk<'static> {
    /// A hunk that is placed by its context. A line whose text holds newlines counts as several.
    pub fn new<'l>(lines: impl IntoIterator<Item = Line<'l>>) -> Self {
        Self::from_lines(
            BodySyntax::Unified,
            lines.into_iter().flat_map(single_lines),
        )
    }

    /// No line's text may hold a newline.
    pub(crate) fn from_lines<'l>(
        syntax: BodySyntax,
        lines: impl Iterator<Item = Line<'l>>,
    ) -> Self {
        let (mut body, mut counts) = (Vec::new(), Counts::default());
        for line in lines {
            line.write(&mut body, syntax);
            match line.kind {
                LineKind::Context => counts.context += 1,
                LineKind::Added => counts.added += 1,
                LineKind::Removed => counts.removed += 1,
            }
        }
        Hunk::read(syntax, Cow::Owned(body), 0, 0, counts)
    }
}

fn single_lines(line: Line<'_>) -> impl Iterator<Item = Line<'_>> {
    let last_start = line.text.rfind_byte(b'\n').map_or(0, |at| at + 1);
    let (whole_lines, last) = line.text.split_at(last_start);
    let earlier = whole_lines
        .lines_with_terminator()
        .map(move |raw| Line::from_file(line.kind, raw));
    earlier.chain([Line { text: last, ..line }])
}

impl Hunk<'_> {
    /// States the line, from 1, at which the hunk begins. A hunk of only added lines goes after that line.
    pub fn at_line(mut self, line: usize) -> Self {
        let (old_count, new_count) = (self.counts().old(), self.counts().new_side());
        self.set_stated(Some(StatedRanges {
            old_start: line,
            old_count,
            new_start: line,
            new_count,
        }));
        self
    }

    /// Narrows the search to what lies under a line such as `def grill`, as a V4A `@@` line does.
    /// Each line of `anchor`, and each further call, narrows it again.
    pub fn under(mut self, anchor: impl AsRef<[u8]>) -> Self {
        let anchors: Vec<_> = anchor
            .as_ref()
            .lines()
            .filter(|line| !is_blank(line))
            .collect();
        self.add_anchors(&anchors);
        self
    }
}

impl<'a> FilePatch<'a> {
    fn built(operation: Operation, path: &[u8], semantics: Semantics) -> Self {
        Self::new(operation, Cow::Owned(path.to_vec()), semantics, 0..0)
    }

    /// Appends the section to a source, so that diagnostics have something to point at.
    pub(crate) fn lay_out(&mut self, source: &mut Vec<u8>) {
        let start = source.len();
        source.push_str(format!("{:?} {}\n", self.operation, shown(&self.path)));
        self.span = start..source.len();
        self.hunks.iter_mut().for_each(|hunk| hunk.move_to(source));
    }

    /// A section that creates a file with exactly these bytes.
    pub fn add(path: impl AsRef<[u8]>, content: impl AsRef<[u8]>) -> Self {
        let mut file = Self::creating(path.as_ref(), content.as_ref());
        file.semantics.is_verbatim = true;
        file
    }

    /// The same, for content that a model wrote.
    pub(crate) fn creating(path: &[u8], content: &[u8]) -> Self {
        let mut file = Self::built(Operation::Add, path, Semantics::EXACT);
        if !content.is_empty() {
            let lines = content
                .lines_with_terminator()
                .map(|raw| Line::from_file(LineKind::Added, raw));
            file.hunks
                .push(Hunk::from_lines(BodySyntax::Unified, lines));
        }
        file
    }

    /// A section that overwrites a file with `text`, or inserts that.
    pub(crate) fn of_text(path: &[u8], form: super::Form, text: &[u8]) -> Self {
        let mut file = Self::built(Operation::Update, path, Semantics::ENVELOPE);
        file.hunks
            .push(Hunk::of_texts(form, b"", text).standing_for(0..0));
        file
    }

    /// A section that deletes a file, whatever it holds.
    pub fn delete(path: impl AsRef<[u8]>) -> Self {
        Self::built(Operation::Delete, path.as_ref(), Semantics::ENVELOPE)
    }

    /// A section that edits a file.
    pub fn update(path: impl AsRef<[u8]>, hunks: impl IntoIterator<Item = Hunk<'a>>) -> Self {
        let mut file = Self::built(Operation::Update, path.as_ref(), Semantics::EXACT);
        file.hunks.extend(hunks);
        file
    }

    /// A section that moves a file, and edits it by any hunks.
    pub fn rename(
        from: impl AsRef<[u8]>,
        to: impl AsRef<[u8]>,
        hunks: impl IntoIterator<Item = Hunk<'a>>,
    ) -> Self {
        let mut file = Self::update(to, hunks);
        file.operation = Operation::Move;
        file.from = Some(Cow::Owned(from.as_ref().to_vec()));
        file
    }
}

impl<'a> Patch<'a> {
    /// A patch of these sections, which may be built or taken from other patches. They run in order.
    ///
    /// ```
    /// use hunkit::{FilePatch, Format, Hunk, Line, Patch};
    ///
    /// let hunk = Hunk::new([Line::removed("x = 1"), Line::added("x = 2")]).at_line(4);
    /// let patch = Patch::from_files([FilePatch::update("a.py", [hunk])]);
    /// assert!(patch.write(Format::Unified)?.ends_with(b"@@ -4 +4 @@\n-x = 1\n+x = 2\n"));
    /// # Ok::<(), hunkit::Refusal>(())
    /// ```
    pub fn from_files(files: impl IntoIterator<Item = FilePatch<'a>>) -> Self {
        let mut files: Vec<_> = files.into_iter().collect();
        number_commits(&mut files);
        let format = if files
            .iter()
            .flat_map(|file| &file.hunks)
            .any(Hunk::is_of_texts)
        {
            Format::Edits
        } else if files.iter().any(FilePatch::runs_hunks_in_order) {
            Format::Blocks
        } else if files.iter().any(needs_v4a) {
            Format::V4a
        } else {
            Format::Unified
        };
        Self::without_source(files, Some(format), Dialect::Safe)
    }

    /// Lays the sections out as a source, so that diagnostics have something to point at.
    pub(crate) fn without_source(
        mut files: Vec<FilePatch<'a>>,
        format: Option<Format>,
        dialect: Dialect,
    ) -> Self {
        let mut source = Vec::new();
        files.iter_mut().for_each(|file| file.lay_out(&mut source));
        let mut patch = Patch::new(b"", format, dialect);
        if source.len() > CEILING {
            patch.diagnostics.push(Diagnostic::new(
                Code::LimitExceeded,
                "the patch is larger than 1 GiB",
            ));
            return patch;
        }
        Patch {
            files,
            source: Cow::Owned(source),
            ..patch
        }
    }
}

/// Neighbours from one git commit stay one commit. Every other section sees the result of the last.
fn number_commits(files: &mut [FilePatch<'_>]) {
    let (mut number, mut previous) = (0, None);
    for file in files {
        let own = file.semantics.reads_commit_start.then_some(file.commit);
        if own.is_none() || own != previous {
            number += 1;
        }
        (file.commit, previous) = (number, own);
    }
}

fn needs_v4a(file: &FilePatch<'_>) -> bool {
    let ends_bare = |hunk: &Hunk<'_>| hunk.lines().any(|line| line.ending == Ending::None);
    let is_anchored =
        |hunk: &Hunk<'_>| hunk.anchor_count() > 0 || (hunk.end_of_file && !ends_bare(hunk));
    file.is_blind_delete() || file.hunks.iter().any(is_anchored)
}
