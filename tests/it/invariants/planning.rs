//! Planning against files, and rewriting or undoing the result.

use super::{
    DIALECTS, FORMATS, SEPARATOR, applied, assert_gives, assert_renders, is_in_order, options,
};
use hunkit::{
    Code, Dialect, Ending, Format, LineKind, MemoryTree, Mode, Options, Refusal, Tree, internals,
};

fn errors(refusal: &Refusal) -> impl Iterator<Item = &hunkit::Diagnostic> {
    refusal
        .report()
        .diagnostics
        .iter()
        .filter(|problem| problem.severity == hunkit::Severity::Error)
}

/// Converting and fixing keep the result, fixing twice changes nothing, and the undo gives back every byte and mode.
pub(super) fn assert_rewrites(
    reply: &[u8],
    before: &MemoryTree,
    after: &MemoryTree,
    reading: &Options,
) {
    let (patch, tree, plain) = (
        hunkit::parse(reply, reading),
        Some(before as &dyn Tree),
        options(|_| {}),
    );
    let is_odd = |text: &[u8]| {
        text.windows(3)
            .skip(1)
            .any(|bytes| bytes == b"\xEF\xBB\xBF")
            || text
                .split(|&byte| byte == b'\n')
                .any(|line| line.ends_with(b"\r\r"))
            || text.ends_with(b"\r")
    };
    let has_odd_bytes = before
        .iter()
        .chain(after.iter())
        .any(|(_, content, _)| is_odd(content));
    for format in FORMATS {
        let reader = options(|options| {
            options.dialect = if format == Format::Ops && reading.dialect == Dialect::Agents {
                Dialect::Agents
            } else {
                Dialect::Safe
            }
        });
        match hunkit::convert(&patch, tree, format, reading) {
            Ok(rewrite) if rewrite.text.is_empty() => assert_eq!(before, after),
            Ok(rewrite) => assert_gives(&rewrite.text, before, after, &reader),
            Err(refusal) => {
                assert!(
                    format != Format::Unified
                        && errors(&refusal).all(|problem| problem.code == Code::Unrepresentable),
                    "{refusal}"
                );
                // No choice of context can help where the new lines themselves are in doubt.
                let is_excused = |problem: &hunkit::Diagnostic| {
                    let message = &problem.message;
                    !message.contains("does not apply")
                        || message.contains("the new text")
                        || message.contains("[elided_code]")
                };
                assert!(
                    reader.dialect != Dialect::Safe
                        || (is_in_order(Some(format)) && has_odd_bytes)
                        || errors(&refusal).all(is_excused),
                    "{refusal}"
                );
            }
        }
    }
    let mut planning = reading.clone();
    planning.context = plain.context;
    let undo = hunkit::plan(&patch, before, &planning).unwrap().undo();
    if undo.is_empty() {
        assert_eq!(before, after)
    } else {
        assert_gives(&undo, after, before, &plain)
    }
    let reader = options(|options| {
        (options.dialect, options.overwrite, options.context) =
            (reading.dialect, reading.overwrite, reading.context)
    });
    let fixed = match hunkit::fix(&patch, tree, reading) {
        Ok(fixed) => fixed.text,
        Err(refusal) => {
            let is_expected = |error: &hunkit::Diagnostic| {
                error.code == Code::Unrepresentable
                    && [
                        "cannot say this file name",
                        "would mean a new file",
                        "read as markers",
                        "not UTF-8",
                    ]
                    .iter()
                    .any(|why| error.message.ends_with(why))
            };
            return assert!(errors(&refusal).all(is_expected), "{refusal}");
        }
    };
    if !reading.reverse {
        assert_gives(&fixed, before, after, &reader);
        let twice = hunkit::fix(&hunkit::parse(&fixed, &reader), tree, &reader)
            .unwrap()
            .text;
        assert_eq!(
            twice.escape_ascii().to_string(),
            fixed.escape_ascii().to_string()
        );
    } else if patch.format() == Some(Format::Unified) && before != after {
        assert_gives(&fixed, before, after, &plain);
    }
}

/// A flag byte, a file, [`SEPARATOR`] and any patch: no planned path leaves the root, and rewriting keeps the result.
pub fn planning(input: &[u8]) {
    let Some((&flags, input)) = input.split_first() else {
        return;
    };
    let split = input
        .iter()
        .position(|&byte| byte == SEPARATOR)
        .unwrap_or(0);
    let (content, reply) = (&input[..split], input.get(split + 1..).unwrap_or_default());
    let mut tree = MemoryTree::from_iter([("f", content), ("g", b"one\ntwo\n"), ("d/e", b"")]);
    tree.insert_with_mode("x", "run\n", Mode::Executable);
    for (link, target) in [
        ("l", "f"),
        ("up", ".."),
        ("root", "/"),
        ("dl", "d"),
        ("loop", "loop"),
        ("git", ".git"),
    ] {
        tree.insert_with_mode(link, target, Mode::Symlink);
    }
    let options = options(|options| {
        (options.dialect, options.reverse, options.overwrite) = (
            DIALECTS[usize::from(flags & 3) % 3],
            flags & 4 != 0,
            flags & 8 != 0,
        )
    });
    let patch = hunkit::parse(reply, &options);
    let report = hunkit::lint(&patch, Some(&tree), &options);
    assert_renders(&patch, &report);
    let planned = hunkit::plan(&patch, &tree, &options);
    assert_eq!(planned.is_ok(), report.ok);
    let Ok(plan) = planned else { return };
    let mut after = tree.clone();
    after.write(&plan).unwrap();
    for (path, ..) in after.iter() {
        let names: Vec<_> = path.split(|&byte| byte == b'/').collect();
        assert!(
            names
                .iter()
                .all(|name| !matches!(*name, b"" | b"." | b"..")
                    && !name.eq_ignore_ascii_case(b".git")),
            "{}",
            path.escape_ascii()
        );
        assert!(
            (1..names.len()).all(|depth| after.get(names[..depth].join(&b'/')).is_none()),
            "{} lies below a file",
            path.escape_ascii()
        );
    }
    assert_rewrites(reply, &tree, &after, &options);
}

fn line_count(text: &[u8]) -> usize {
    text.split_inclusive(|&byte| byte == b'\n').count()
}

/// Applying `diff(a, b)` to `a` gives `b`, reversing it gives `a`, and the counts are the lines that changed.
pub fn diffing(old: &[u8], new: &[u8], context: u8) {
    let (before, after) = (
        MemoryTree::from_iter([("f", old)]),
        MemoryTree::from_iter([("f", new)]),
    );
    let writing = options(|options| options.context = usize::from(context % 4) + 1);
    let diff = hunkit::diff(&before, &after, Format::Unified, &writing).unwrap();
    assert_eq!(diff.text.is_empty(), old == new);
    if old == new {
        return;
    }
    assert_gives(&diff.text, &before, &after, &Default::default());
    assert_gives(
        &diff.text,
        &after,
        &before,
        &options(|options| options.reverse = true),
    );
    if let (Some(added), Some(removed)) = (diff.report.files[0].added, diff.report.files[0].removed)
    {
        assert_eq!(line_count(old) + added, line_count(new) + removed);
        let patch = hunkit::parse(&diff.text, &writing);
        let lines = patch.files()[0]
            .hunks()
            .iter()
            .flat_map(|hunk| hunk.lines());
        let bytes = |kind| {
            lines
                .clone()
                .filter(|line| line.kind == kind)
                .map(|line| line.text.len() + Ending::as_bytes(line.ending).len())
                .sum::<usize>()
        };
        assert_eq!(
            old.len() + bytes(LineKind::Added),
            new.len() + bytes(LineKind::Removed)
        );
    }
    assert_rewrites(&diff.text, &before, &after, &writing);
}

/// A binary patch never inflates past the cap, and an honest literal gives its bytes.
pub fn inflating(old: &[u8], data: &[u8], is_delta: bool, claimed: Option<u32>, cap: u16) {
    let diff = internals::binary_diff(
        "f",
        data,
        is_delta,
        claimed.map_or(data.len(), |claimed| claimed as usize),
    );
    let options = options(|options| options.limits.binary_bytes = usize::from(cap));
    let result = applied(&diff, &MemoryTree::from_iter([("f", old)]), &options);
    let content = result.as_ref().ok().and_then(|tree| tree.get("f"));
    assert!(content.is_none_or(|content| content.len() <= usize::from(cap)));
    if !is_delta {
        let is_honest = claimed.is_none_or(|claimed| claimed as usize == data.len());
        assert_eq!(
            content,
            Some(data).filter(|_| is_honest && data.len() <= usize::from(cap))
        );
    }
}
