//! The words for what only a string replacement can get wrong.

use crate::patch::Form;
use crate::place::outcome::BadCut;
use crate::report::{Code, Diagnostic};
use crate::text::plural;

pub(super) fn wrong_count(form: Form, found: usize, lines: &[usize]) -> Diagnostic {
    let (why, help) = match form {
        Form::Times(count) => (
            format!(
                "the call expects {}, but the old text is there {}",
                plural(count, "replacement"),
                plural(found, "time")
            ),
            "correct the count, or add lines that only the intended places have",
        ),
        _ => (
            "the old text is in the file more than once".into(),
            "add lines around it that only the intended place has, or ask to replace all",
        ),
    };
    let candidates: Vec<_> = lines.iter().map(|at| at + 1).collect();
    let noun = if lines.len() == 1 { "line" } else { "lines" };
    let list: Vec<_> = candidates.iter().map(usize::to_string).collect();
    let why = format!("{why}: at {noun} {}", list.join(", "));
    Diagnostic {
        candidates,
        ..Diagnostic::new(Code::AmbiguousMatch, why).help(help)
    }
}

pub(super) fn bad_cut(at: usize, fault: BadCut) -> Diagnostic {
    let (code, why, help) = match fault {
        BadCut::RepeatsItself => (
            Code::AlreadyApplied,
            "the file has the new text already, so applying it again would repeat a part of it",
            "if the change is in place, leave it out; if not, extend the old text to the end of its line and the next",
        ),
        BadCut::InsideWord => (
            Code::PartialWord,
            "the old text is only a part of a longer name or number, which the edit would change",
            "read that line again; if it is the one meant, give the whole name or number in both texts",
        ),
        BadCut::LacksIndentation => (
            Code::IndentMismatch,
            "the old text lacks part of its line's indentation, so the lines below would stand at another depth",
            "begin the old and the new text at the start of the line, with all of its indentation",
        ),
        BadCut::JoinsLines => (
            Code::MissingNewline,
            "only the old text ends in a newline, so the next line would be joined to this one",
            "end both texts with a newline, or neither; to join the lines, put both in the old text",
        ),
    };
    Diagnostic::new(code, format!("at line {}, {why}", at + 1))
        .help(help)
        .into_doubt()
}
