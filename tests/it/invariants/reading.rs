//! Parsing any bytes, writing them again, and the fast paths.

use super::{DIALECTS, FORMATS, assert_renders, is_in_order, options};
use hunkit::{Code, LineKind, Mode, Operation, Patch, Stream, internals};

/// Any bytes: no panic, spans in bounds, every diagnostic renders, and counts are those of the lines.
pub fn parsing(reply: &[u8]) {
    let options = options(|options| {
        (options.dialect, options.reverse) = (DIALECTS[reply.len() % 3], reply.len() % 7 == 6)
    });
    let patch = hunkit::parse(reply, &options);
    // A log may end with every file as it was, and then says so.
    let says_no_change = patch
        .diagnostics()
        .iter()
        .any(|problem| problem.code == Code::NoChange);
    assert!(!patch.files().is_empty() || !patch.is_valid() || says_no_change);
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

pub(super) fn streamed(reply: &[u8], chunk: usize) -> Stream {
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
    #[cfg(unix)]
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
