//! A write of a whole file that loses a function which the file still calls.

use super::elision::{lines_phrase, names_phrase};
use super::sides::Sides;
use crate::outline::{DefinitionKind, TokenKind};
use crate::patch::{Hunk, LineKind};
use crate::report::{Code, Diagnostic};
use crate::text::{count_lines, has_substance};
use foldhash::{HashMap, HashSet};

pub(super) fn find(sides: &Sides<'_>, changes: &[Hunk<'_>]) -> Option<Diagnostic> {
    let lines = |kind| {
        changes
            .iter()
            .flat_map(Hunk::lines)
            .filter(move |line| line.kind == kind)
            .map(|line| line.text)
    };
    // A function at the top of a file begins at the margin.
    lines(LineKind::Removed).find(|text| has_substance(text) && !text[0].is_ascii_whitespace())?;
    let (old, new) = (
        sides.old_code()?,
        sides.outlines.of_code(sides.path, sides.new)?,
    );
    let defined: HashSet<_> = new.definitions.iter().map(|each| each.own_name()).collect();
    let functions = old
        .definitions
        .iter()
        .filter(|each| each.kind == DefinitionKind::Function && !each.name.contains('.'));
    let gone: HashMap<_, _> = functions
        .filter(|each| !defined.contains(&*each.name))
        .map(|each| (each.name.as_bytes(), each))
        .collect();
    let added: HashSet<_> = lines(LineKind::Added).collect();
    let file = crate::text::FileLines::new(sides.new);

    let (mut called, mut bound, mut line) = (HashSet::default(), HashSet::default(), 0);
    let code: Vec<_> = new
        .tokens
        .iter()
        .filter(|token| token.kind != TokenKind::Comment)
        .collect();
    let text = |index: usize| {
        code.get(index)
            .map_or(&b""[..], |token| token.text(sides.new))
    };
    for (index, token) in code.iter().enumerate() {
        while line + 1 < file.len() && file.offset(line + 1) <= token.range().start {
            line += 1;
        }
        let (before, name) = (text(index.wrapping_sub(1)), text(index));
        let is_new = || added.contains(file.text(line));
        // `from units import *` and `use units::*` may bring any name.
        if name == b"*" && matches!(before, b"import" | b"::") && is_new() {
            return None;
        } else if !gone.contains_key(name) {
            continue;
        } else if text(index + 1) == b"(" && !matches!(before, b"." | b"?." | b"::" | b"fn") {
            called.insert(name);
        } else if is_new() {
            bound.insert(name);
        }
    }
    let mut lost: Vec<_> = called.difference(&bound).map(|name| gone[name]).collect();
    lost.sort_by_key(|each| each.range.start);
    let line = |offset: usize| count_lines(&sides.old[..offset]);
    let place = lines_phrase(
        line(lost.first()?.range.start + 1),
        line(lost.last()?.range.end),
    );
    let why = format!(
        "the new text leaves out {}, {place}, which the file still calls",
        names_phrase(&lost)?
    );
    Some(Diagnostic::new(Code::ElidedCode, why).help("write the whole file out, or edit only the lines that change; to remove a function, remove or import what calls it too"))
}
