//! What must hold for every input. `properties.rs` runs these seeded; the fuzz targets run them guided.

mod repairing;
mod wrapping;

pub use repairing::repairing;
pub use wrapping::wrapping;

use hunkit::generate::Case;
use hunkit::internals;
use hunkit::{
    Code, Dialect, Ending, Format, LineKind, MemoryTree, Mode, Operation, Options, Patch, Refusal,
    Report, Stream, Tree,
};

/// Every format.
pub const FORMATS: [Format; 5] = [
    Format::Unified,
    Format::V4a,
    Format::Ops,
    Format::Blocks,
    Format::Edits,
];
const DIALECTS: [Dialect; 3] = [Dialect::Safe, Dialect::Codex, Dialect::Agents];
/// Separates a file's content from the patch in the input of [`planning`].
pub const SEPARATOR: u8 = 0x1E;

fn options(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    options.limits.binary_bytes = 1 << 20;
    change(&mut options);
    options
}

fn applied(patch: &[u8], tree: &MemoryTree, options: &Options) -> Result<MemoryTree, Refusal> {
    let mut after = tree.clone();
    after.write(&hunkit::plan(
        &hunkit::parse(patch, options),
        tree,
        options,
    )?)?;
    Ok(after)
}

#[track_caller]
fn assert_gives(patch: &[u8], before: &MemoryTree, after: &MemoryTree, options: &Options) {
    let shown = patch.escape_ascii();
    let result =
        applied(patch, before, options).unwrap_or_else(|refusal| panic!("{refusal}\n{shown}"));
    let listed = |tree: &MemoryTree| -> Vec<_> {
        tree.iter()
            .map(|(path, content, mode)| {
                format!(
                    "{} {mode:?} {}",
                    path.escape_ascii(),
                    content.escape_ascii()
                )
            })
            .collect()
    };
    assert_eq!(listed(&result), listed(after), "{shown}");
}

fn assert_renders(patch: &Patch<'_>, report: &Report) {
    assert_eq!(
        report.ok,
        report
            .diagnostics
            .iter()
            .all(|problem| problem.severity != hunkit::Severity::Error)
    );
    for problem in report.diagnostics.iter().take(20) {
        assert!(
            problem
                .span
                .as_ref()
                .is_none_or(|span| span.start <= span.end && span.end <= patch.source().len())
        );
        assert!(problem.line > 0 && problem.column > 0 && !problem.message.is_empty());
        let plain = problem.to_string();
        assert!(
            !plain
                .contains(|character: char| character.is_control() && !"\n\t".contains(character)),
            "{plain:?}"
        );
        assert!(internals::annotated(problem).contains(problem.code.name()));
    }
    assert_eq!(
        &serde_json::from_slice::<Report>(&serde_json::to_vec(report).unwrap()).unwrap(),
        report
    );
}

/// Any bytes: no panic, spans in bounds, every diagnostic renders, and counts are those of the lines.
pub fn parsing(reply: &[u8]) {
    let options = options(|options| {
        (options.dialect, options.reverse) = (DIALECTS[reply.len() % 3], reply.len() % 7 == 6)
    });
    let patch = hunkit::parse(reply, &options);
    assert!(!patch.files().is_empty() || !patch.is_valid());
    for hunk in patch.files().iter().flat_map(|file| file.hunks()) {
        let count = |kind| hunk.lines().filter(|line| line.kind == kind).count();
        assert_eq!(
            [hunk.added(), hunk.removed(), hunk.context()],
            [LineKind::Added, LineKind::Removed, LineKind::Context].map(count)
        );
    }
    assert_renders(&patch, &hunkit::lint(&patch, None, &options));
    let json = serde_json::to_vec(&patch).unwrap();
    if patch.is_valid() {
        let stored: Patch<'_> = serde_json::from_slice(&json).unwrap();
        assert_eq!(
            serde_json::to_value(stored.files()).unwrap(),
            serde_json::to_value(patch.files()).unwrap()
        );
    }
    for format in FORMATS {
        assert!(patch.is_valid() || hunkit::convert(&patch, None, format, &options).is_err());
        drop(hunkit::convert(&patch, None, format, &options));
    }
}

fn is_in_order(format: Option<Format>) -> bool {
    matches!(format, Some(Format::Blocks | Format::Edits))
}

/// All of a tree that bears on its meaning.
fn meaning(patch: &Patch<'_>) -> Vec<String> {
    let mut parts = Vec::new();
    for file in patch.files() {
        let (old_mode, new_mode) = file.modes();
        let new_mode = new_mode.filter(|&mode| {
            mode != old_mode.unwrap_or(Mode::File) && file.operation() != Operation::Delete
        });
        let header = format!(
            "{:?} {:?} {:?} {new_mode:?}",
            file.operation(),
            file.path(),
            file.from()
        );
        // Blocks and edits mean the same however they are grouped into sections.
        let is_grouped = is_in_order(patch.format()) && file.operation() == Operation::Update;
        parts.extend((!is_grouped).then(|| format!("{header} {:?}", file.added())));
        for hunk in file.hunks() {
            parts.push(header.clone());
            let start = hunk.stated().map(|stated| {
                stated.old_start.saturating_sub(usize::from(
                    stated.old_count > 0 && hunk.context() + hunk.removed() == 0,
                ))
            });
            parts.push(format!(
                "{:?} {start:?} {}",
                hunk.anchors().collect::<Vec<_>>(),
                hunk.is_end_of_file()
            ));
            parts.extend(hunk.lines().map(|line| {
                format!(
                    "{:?} {} {:?}",
                    line.kind,
                    line.text.escape_ascii(),
                    line.ending
                )
            }));
        }
    }
    parts
}

/// Writing a patch and parsing it gives the same tree, and writing that changes nothing.
pub fn round_trip(reply: &[u8]) {
    let options = options(|options| options.unsafe_fixes = reply.len() % 4 == 3);
    let patch = hunkit::parse(reply, &options);
    let Ok(written) = hunkit::fix(&patch, None, &options) else {
        return;
    };
    let (again, shown) = (
        hunkit::parse(&written.text, &options),
        written.text.escape_ascii(),
    );
    assert!(again.is_valid(), "{shown}\n{:?}", again.diagnostics());
    assert!(
        again
            .diagnostics()
            .iter()
            .all(|problem| problem.code != Code::HunkCountMismatch),
        "{shown}"
    );
    if patch.is_valid() {
        assert_eq!(
            (again.format(), meaning(&again)),
            (patch.format(), meaning(&patch)),
            "{shown}"
        );
    }
    assert_eq!(
        hunkit::fix(&again, None, &options)
            .unwrap()
            .text
            .escape_ascii()
            .to_string(),
        shown.to_string()
    );
}

fn streamed(reply: &[u8], chunk: usize) -> Stream {
    let mut stream = Stream::new(options(|_| {}));
    reply.chunks(chunk).for_each(|chunk| stream.push(chunk));
    stream
}

/// The vector kernels equal the portable one, the skeleton changes nothing, and chunks and windows equal the whole.
pub fn fast_paths(reply: &[u8]) {
    let line_starts = (0..reply.len()).filter(|&at| at == 0 || reply[at - 1] == b'\n');
    for start in line_starts.take(12) {
        let results = internals::every_kernel(reply, start);
        assert!(
            results.iter().all(|result| *result == results[0]),
            "{results:?}"
        );
    }
    let options = options(|_| {});
    let whole = hunkit::parse(reply, &options);
    assert_eq!(whole, internals::parse_uncut(reply, &options));
    assert_eq!(whole, internals::parse_in_pieces(reply, &options));
    if let Some(windowed) = internals::numstat_in_windows(
        reply,
        16 + reply.len() % 64,
        1 + reply.len() as u64 % 2,
        &options,
    ) {
        assert!(whole.is_valid());
        assert_eq!(
            windowed.escape_ascii().to_string(),
            internals::numstat(&whole).escape_ascii().to_string()
        );
    }
    let (chunked, at_once) = (
        streamed(reply, 1 + reply.len() % 13),
        streamed(reply, usize::MAX),
    );
    assert_eq!(chunked.files(), at_once.files());
    assert_eq!(chunked.finish(), whole);
}

fn errors(refusal: &Refusal) -> impl Iterator<Item = &hunkit::Diagnostic> {
    refusal
        .report()
        .diagnostics
        .iter()
        .filter(|problem| problem.severity == hunkit::Severity::Error)
}

/// Converting and fixing keep the result, fixing twice changes nothing, and the undo gives back every byte and mode.
fn assert_rewrites(reply: &[u8], before: &MemoryTree, after: &MemoryTree, reading: &Options) {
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
                assert!(
                    reader.dialect != Dialect::Safe
                        || (is_in_order(Some(format)) && has_odd_bytes)
                        || errors(&refusal)
                            .all(|problem| !problem.message.contains("does not apply")),
                    "{refusal}"
                );
            }
        }
    }
    let undo = hunkit::plan(&patch, before, reading).unwrap().undo();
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
    assert_gives(&diff.text, &before, &after, &writing);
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

fn trees(case: &Case) -> [MemoryTree; 2] {
    [&case.before, &case.after].map(|files| {
        files
            .iter()
            .map(|(path, text)| (path, text.as_str()))
            .collect()
    })
}

/// A generated case gives the files that its generator expects, and git diffs are counted as diffy counts them.
pub fn generated(case: &Case) {
    let [before, after] = trees(case);
    let (reply, plain) = (case.patch.as_bytes(), options(|_| {}));
    if case.must_refuse {
        if let Ok(repaired) = applied(reply, &before, &options(|options| options.repair = true)) {
            assert!(repaired == after, "{}", case.patch);
        }
        return assert!(applied(reply, &before, &plain).is_err(), "{}", case.patch);
    }
    assert_gives(reply, &before, &after, &plain);
    assert_rewrites(reply, &before, &after, &plain);
    let counted = hunkit::stat(&hunkit::parse(reply, &plain), None, &plain).files;
    if case.format != Format::Edits {
        assert_eq!(streamed(reply, 7).files(), counted, "{}", case.patch);
    }
    // Each conversion is in turn converted to every format.
    for format in FORMATS {
        if let Ok(converted) =
            hunkit::convert(&hunkit::parse(reply, &plain), Some(&before), format, &plain)
            && !converted.text.is_empty()
        {
            assert_rewrites(&converted.text, &before, &after, &plain);
        }
    }
    if case.format == Format::Unified && case.mistake.is_none() {
        assert_gives(
            reply,
            &after,
            &before,
            &options(|options| options.reverse = true),
        );
        let ours: Vec<_> = counted
            .into_iter()
            .map(|file| (file.path, file.added.unwrap(), file.removed.unwrap()))
            .collect();
        assert_eq!(ours, by_diffy(&case.patch), "{}", case.patch);
    }
}

fn by_diffy(diff: &str) -> Vec<(String, usize, usize)> {
    use diffy::patch_set::{FileOperation, ParseOptions, PatchSet};
    let count = |file: diffy::patch_set::FilePatch<'_, [u8]>| {
        let path = match file.operation() {
            FileOperation::Create(path)
            | FileOperation::Delete(path)
            | FileOperation::Modify { modified: path, .. } => &path[2..],
            FileOperation::Rename { to, .. } | FileOperation::Copy { to, .. } => &to[..],
        };
        let lines = || {
            file.patch()
                .as_text()
                .unwrap()
                .hunks()
                .iter()
                .flat_map(|hunk| hunk.lines())
        };
        let added = lines()
            .filter(|line| matches!(line, diffy::Line::Insert(_)))
            .count();
        let removed = lines()
            .filter(|line| matches!(line, diffy::Line::Delete(_)))
            .count();
        (String::from_utf8_lossy(path).into_owned(), added, removed)
    };
    PatchSet::parse_bytes(diff.as_bytes(), ParseOptions::gitdiff())
        .map(|file| count(file.unwrap()))
        .collect()
}
