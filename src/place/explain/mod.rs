//! Puts misses and remarks into words.

mod nearest;
mod replacements;

use crate::patch::{Form, Hunk, LineKind};
use crate::place::index::Level;
use crate::place::index::{FileSearch, MOST_CANDIDATES};
use crate::place::outcome::{Cause, Miss, Remark, Standing, Tie};
use crate::place::shape::Shape;
use crate::report::{Code, Diagnostic};
use crate::text::{FileLines, plural, shown, trim};
use bstr::ByteSlice;
use nearest::Closest;
use replacements::{bad_cut, wrong_count};

/// How far above duplicates a line that tells them apart is looked for.
const REACH: usize = 40;

pub struct Explainer<'f> {
    file: &'f FileLines<'f>,
    /// How many more bytes may be compared by similarity.
    similarity_budget: usize,
}

impl<'f> Explainer<'f> {
    pub fn new(file: &'f FileLines<'f>) -> Self {
        Self {
            file,
            similarity_budget: 4 * file.bytes().len() + (1 << 20),
        }
    }

    pub fn miss(
        &mut self,
        search: &mut FileSearch<'f>,
        hunk: &Hunk<'_>,
        shape: &Shape<'_>,
        miss: &Miss<'_>,
    ) -> Diagnostic {
        let mut problem = self.for_marked_lines(search, hunk, shape, miss);
        if hunk.form() != Form::Marked {
            problem = self.for_texts(problem, miss);
        }
        with_encoding_as_cause(problem, self.file, shape)
    }

    fn for_marked_lines(
        &mut self,
        search: &mut FileSearch<'f>,
        hunk: &Hunk<'_>,
        shape: &Shape<'_>,
        miss: &Miss<'_>,
    ) -> Diagnostic {
        let lines = self.file.len();
        let mut closest = Closest {
            finder: &mut search.finder,
            similarity_budget: &mut self.similarity_budget,
        };
        match *miss {
            Miss::Anchor { anchor, from } => closest.missing_anchor(anchor, from),
            Miss::Context { from } => closest.missing_context(hunk, shape, from),
            Miss::Indentation { at, offset } => closest.indent_mismatch(hunk, shape, at, offset),
            Miss::Applied { at } => {
                let mut problem = already_applied(shape, at);
                problem.nearest = closest.missing_context(hunk, shape, at).nearest;
                problem.nearest.take_if(|nearest| nearest.difference.is_none());
                problem
            }
            Miss::Characters { at, offset } => closest.other_characters(hunk, shape, at, offset),
            Miss::Tie(ref tie) => self.tie(tie),
            Miss::Overlap { at } => {
                let why = format!("the hunk matches at line {}, but an earlier hunk already changes those lines", at + 1);
                Diagnostic::new(Code::OverlappingHunks, why)
                    .help("merge the two hunks into one, written against the file as it is now")
            }
            Miss::NotNew => Diagnostic::new(Code::FileExists, "`@@ -0,0` describes a new file, but this one has content")
                .help("edit the file with context and `-` lines; to insert at the top, add its first line as context"),
            Miss::PastEnd { after } => {
                let why = format!("the hunk inserts after line {after}, but the file has {}", plural(lines, "line"));
                Diagnostic::new(Code::ContextNotFound, why).help(ADD_CONTEXT)
            }
            Miss::Nowhere => Diagnostic { code: Code::AmbiguousMatch, ..unanchored(None) },
            Miss::Count { found, ref lines } => wrong_count(hunk.form(), found, lines),
            Miss::InsideCharacter { at } => {
                let why = format!("the file is not UTF-8, and the match at line {} may begin inside a character", at + 1);
                let help = "begin the old text at the start of a line or after a space, or convert the file to UTF-8 first";
                Diagnostic::new(Code::InvalidEncoding, why).help(help)
            }
            Miss::NoDivider => Diagnostic::new(Code::ContextNotFound, "the file does not settle which line is the block's divider"),
            Miss::TooLarge(limit) => Diagnostic::new(Code::LimitExceeded, format!("the file would be larger than the limit of {limit} bytes")),
        }
    }

    /// The same problem in the terms of a block or an edit, which have no prefixes and no anchors.
    fn for_texts(&self, mut problem: Diagnostic, miss: &Miss<'_>) -> Diagnostic {
        let (why, help) = match miss {
            Miss::Context { .. } => (
                "the old text is not in the file",
                "copy it exactly from the file, leaving no line out",
            ),
            Miss::Indentation { .. } => (
                "the old text is in the file only at another indentation",
                "indent the old and the new text as the file does",
            ),
            Miss::Applied { .. } => (
                "the file has the new text already",
                "if the change is in place, leave it out; if not, copy the old text again from the file",
            ),
            Miss::Tie(tie) => {
                let telling = self
                    .telling_lines(&tie.places)
                    .map_or(String::new(), |lines| format!(": {lines}"));
                return problem.help(format!("copy the old text exactly, with lines that only the intended place has{telling}"));
            }
            Miss::PastEnd { .. } => {
                return problem.help("read the file again, or edit by old and new text");
            }
            _ => return problem,
        };
        problem.message = why.into();
        problem.help(help)
    }

    pub fn remark(&self, remark: &Remark) -> Diagnostic {
        match *remark {
            Remark::Loose { at, level } => {
                let ignored = match level {
                    Level::Trailing => "trailing white space is ignored",
                    Level::Trimmed => "white space at both ends is ignored",
                    _ => "punctuation and Unicode forms are folded",
                };
                Diagnostic::new(
                    Code::LooseMatch,
                    format!("the hunk matches at line {} only when {ignored}", at + 1),
                )
            }
            Remark::Moved { stated, at } => Diagnostic::new(
                Code::HunkMoved,
                format!(
                    "the hunk states line {}, and was found at line {}",
                    stated + 1,
                    at + 1
                ),
            ),
            Remark::OutOfOrder { at } => {
                let why = format!(
                    "the hunk matches at line {}, above the end of the hunk before it",
                    at + 1
                );
                Diagnostic::new(Code::OutOfOrder, why).help("put hunks in the order of the file")
            }
            Remark::Tie(ref tie) => self.tie(tie).into_doubt(),
            Remark::BeyondAnchor { anchor, at } => {
                let why = format!(
                    "the hunk matches at line {}, outside the block that `{}` opens at line {}",
                    at + 1,
                    shown(trim(self.file.text(anchor))),
                    anchor + 1
                );
                Diagnostic::new(Code::BeyondAnchor, why)
                    .help("after `@@`, name the function or class that holds the change, and copy the lines from there").into_doubt()
            }
            Remark::Applied(at, standing) => {
                let place = match standing {
                    Standing::NearerToLine => "nearer to its stated line than the match is",
                    Standing::UnderAnchor => "between its anchor and the match",
                    Standing::Around => "so applying it would repeat lines",
                };
                let why = format!("the hunk's result is already at line {}, {place}", at + 1);
                let help = "if the change is in place, leave it out; if not, add the unchanged lines above and below it";
                Diagnostic::new(Code::AlreadyApplied, why)
                    .help(help)
                    .into_doubt()
            }
            Remark::BadCut(at, fault) => bad_cut(at, fault),
            Remark::IgnoredMarker => Diagnostic::new(
                Code::IgnoredLine,
                "the hunk has a `\\ No newline` marker, but does not reach the end of the file",
            )
            .help("remove the marker, or extend the hunk to the last line")
            .into_doubt(),
            Remark::Unchecked { after } => unanchored(after).into_doubt(),
            Remark::Repaired(ref repair) => repair.clone().into(),
        }
    }

    fn tie(&self, tie: &Tie) -> Diagnostic {
        let lead = match tie.cause {
            Cause::Duplicates => "the hunk matches",
            Cause::LooseDuplicates => "the hunk matches nowhere exactly, and loosely",
            Cause::OutOfOrder => "the hunk is out of order, and matches",
            Cause::Anchor => "the anchor does not settle it: the hunk fits",
            Cause::Heading => "the line number and the heading disagree: the hunk fits",
            Cause::TrailingBlanks => "without its last, empty lines the hunk matches",
            Cause::LoneBlank => {
                "only an empty line, which may be a mere separator, places the hunk"
            }
            Cause::ChangedDuplicate => {
                "the hunk's target may have changed since, and left a duplicate: it nearly matches"
            }
            Cause::Mistakes => "the hunk matches nowhere as written, and about equally well",
        };
        let places = &tie.places[..tie.places.len().min(MOST_CANDIDATES)];
        let candidates: Vec<_> = places.iter().map(|at| at + 1).collect();
        let list: Vec<_> = candidates.iter().map(usize::to_string).collect();
        let more = if places.len() == MOST_CANDIDATES {
            " and perhaps more"
        } else {
            ""
        };
        let mut help = String::from(
            "copy the lines exactly, and add context, or an `@@` anchor, that only the intended place has",
        );
        if let Some(lines) = self.telling_lines(places) {
            help += &format!(": {lines}");
        }
        let message = match &list[..] {
            [only] => format!("{lead} at line {only}"),
            _ => format!("{lead} at lines {}{more}", list.join(", ")),
        };
        let mut problem = Diagnostic::new(Code::AmbiguousMatch, message);
        problem.candidates = candidates;
        problem.help(help)
    }

    /// For each place, the nearest line from there up that has text, and that is near none of the others.
    fn telling_lines(&self, places: &[usize]) -> Option<String> {
        let text = |line: usize| trim(self.file.text(line));
        let places: Vec<_> = places
            .iter()
            .copied()
            .filter(|&at| at < self.file.len())
            .collect();
        let telling = |&place: &usize| {
            let is_telling = |&up: &usize| {
                let others = places.iter().filter(|&&other| other != place);
                let mut counterparts = others.filter_map(|other| other.checked_sub(up));
                let own = text(place - up);
                own.iter().any(u8::is_ascii_alphanumeric)
                    && counterparts.all(|line| text(line) != own)
            };
            let line = place - (0..=place.min(REACH)).find(is_telling)?;
            Some(format!(
                "`{}` (line {}) for line {}",
                shown(text(line)),
                line + 1,
                place + 1
            ))
        };
        let lines: Vec<_> = places.iter().take(4).filter_map(telling).collect();
        (places.len() > 1 && !lines.is_empty()).then(|| lines.join(", "))
    }
}

const ADD_CONTEXT: &str = "add the unchanged lines above and below it";

/// `after` is the line that the hunk states, if it states one.
fn unanchored(after: Option<usize>) -> Diagnostic {
    let (why, help) = match after {
        Some(line) => (
            format!("only a number says that they go after line {line}"),
            "; a diff made with `-U0` needs `--unidiff-zero`",
        ),
        None => (
            "nothing says where they go".into(),
            ", or an `@@` anchor, or `*** End of File`",
        ),
    };
    Diagnostic::new(
        Code::UnanchoredInsertion,
        format!("the hunk has only `+` lines, and {why}"),
    )
    .help(format!("{ADD_CONTEXT}{help}"))
}

/// A model reads a file in a legacy encoding as other characters, or as U+FFFD, and can never quote its bytes.
fn with_encoding_as_cause(
    problem: Diagnostic,
    file: &FileLines<'_>,
    shape: &Shape<'_>,
) -> Diagnostic {
    let is_miss = matches!(problem.code, Code::ContextNotFound | Code::AnchorNotFound);
    let difference = problem
        .nearest
        .as_ref()
        .and_then(|nearest| nearest.difference.as_ref());
    let differs_at_stray_bytes =
        difference.is_some_and(|at| at.line <= file.len() && !file.text(at.line - 1).is_utf8());
    let quotes_unicode = shape
        .old
        .iter()
        .any(|line| !line.is_ascii() && line.is_utf8());
    if !(is_miss && (differs_at_stray_bytes || (quotes_unicode && !file.bytes().is_utf8()))) {
        return problem;
    }
    Diagnostic {
        code: Code::InvalidEncoding,
        message: "the file is not UTF-8, so its characters beyond ASCII do not match the patch's"
            .into(),
        ..problem.help("quote only lines that are plain ASCII, or convert the file to UTF-8 first")
    }
}

fn already_applied(shape: &Shape<'_>, at: usize) -> Diagnostic {
    let what = if shape.has(LineKind::Added) {
        "already has this hunk's result"
    } else {
        "has this hunk's context without its `-` lines"
    };
    Diagnostic::new(Code::AlreadyApplied, format!("the file {what}, at line {}", at + 1))
        .help("if the change is in place, leave the hunk out; if not, copy its context and `-` lines again from the file")
}
