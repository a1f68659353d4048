//! The parsing work that hunkit and each peer are timed on. Every one counts the added lines of the same bytes.

use hunkit::internals::workload::Workload;
use hunkit::{LineKind, Options, Patch};
use std::hint::black_box;
use std::sync::LazyLock;

pub type Work = fn(&str) -> usize;

pub static OPTIONS: LazyLock<Options> = LazyLock::new(Options::default);

pub struct Corpus {
    pub name: &'static str,
    pub unified: Vec<String>,
    pub v4a: Vec<String>,
}

/// The seeded corpora, and the file that `HUNKIT_CORPUS` names, if any: one patch, or JSON Lines with a `patch` each.
pub fn corpora() -> Vec<Corpus> {
    let seeded = |name, works: Vec<Workload>| {
        let (unified, v4a) = works
            .into_iter()
            .map(|work| (work.unified, work.v4a))
            .unzip();
        Corpus { name, unified, v4a }
    };
    let own = std::env::var_os("HUNKIT_CORPUS").map(|path| {
        // Cargo runs a benchmark in its own crate's folder.
        let path = std::path::Path::new("..").join(path);
        let text = String::from_utf8_lossy(
            &std::fs::read(path).expect("HUNKIT_CORPUS should name a file"),
        )
        .into_owned();
        let patch_of = |line: &str| {
            Some(
                serde_json::from_str::<serde_json::Value>(line).ok()?["patch"]
                    .as_str()?
                    .to_owned(),
            )
        };
        let records: Option<Vec<_>> = text.lines().map(patch_of).collect();
        let is_v4a = |text: &String| {
            hunkit::parse(text.as_bytes(), &OPTIONS).format() == Some(hunkit::Format::V4a)
        };
        let (v4a, unified) = records
            .unwrap_or_else(|| vec![text])
            .into_iter()
            .partition(is_v4a);
        Corpus {
            name: "real",
            unified,
            v4a,
        }
    });
    [
        seeded("2 KB", Workload::small()),
        seeded("30 MB", vec![Workload::large()]),
    ]
    .into_iter()
    .chain(own)
    .collect()
}

pub fn over(texts: &[String], work: Work) -> usize {
    texts
        .iter()
        .map(|text| black_box(work(black_box(text))))
        .sum()
}

fn added(patch: &Patch<'_>) -> usize {
    patch.files().iter().filter_map(|file| file.added()).sum()
}

pub fn hunkit_count(text: &str) -> usize {
    added(&hunkit::parse(text.as_bytes(), &OPTIONS))
}

pub fn hunkit_visit(text: &str) -> usize {
    let patch = hunkit::parse(text.as_bytes(), &OPTIONS);
    let mut added = 0;
    for hunk in patch.files().iter().flat_map(|file| file.hunks()) {
        for line in hunk.lines() {
            added += usize::from(line.kind == LineKind::Added);
            black_box(line.text);
        }
    }
    added
}

pub fn grammar_on_full_text(text: &str) -> usize {
    added(&hunkit::internals::parse_uncut(text.as_bytes(), &OPTIONS))
}

/// diffy can count only by visiting, so this is its side of both comparisons.
pub fn diffy(text: &str) -> usize {
    use diffy::patch_set::{ParseOptions, PatchSet};
    let mut added = 0;
    for file in PatchSet::parse(text, ParseOptions::gitdiff()).flatten() {
        let lines = file
            .patch()
            .as_text()
            .into_iter()
            .flat_map(|patch| patch.hunks())
            .flat_map(|hunk| hunk.lines());
        added += lines
            .filter(|line| matches!(line, diffy::Line::Insert(_)))
            .count();
    }
    added
}

pub fn patch_crate(text: &str) -> usize {
    // It panics on input that it cannot read to the end.
    let patches = std::panic::catch_unwind(|| patch::Patch::from_multiple(text).ok())
        .ok()
        .flatten()
        .unwrap_or_default();
    patches
        .iter()
        .flat_map(|patch| &patch.hunks)
        .flat_map(|hunk| &hunk.lines)
        .filter(|line| matches!(line, patch::Line::Add(_)))
        .count()
}

pub fn zenpatch(text: &str) -> usize {
    let actions = zenpatch::parser::text_to_patch::text_to_patch(text).unwrap_or_default();
    actions
        .iter()
        .flat_map(|action| &action.chunks)
        .map(|chunk| chunk.ins_lines.len())
        .sum()
}

/// Mozilla's parser hands each line to a visitor, and builds nothing.
pub fn parsepatch(text: &str) -> usize {
    use parsepatch::{BinaryHunk, Diff, FileMode, FileOp};
    struct Added(usize);
    impl parsepatch::Patch<Added> for Added {
        fn new_diff(&mut self) -> &mut Added {
            self
        }
        fn close(&mut self) {}
    }
    impl Diff for Added {
        fn set_info(
            &mut self,
            _: &str,
            _: &str,
            _: FileOp,
            _: Option<Vec<BinaryHunk>>,
            _: Option<FileMode>,
        ) {
        }
        fn add_line(&mut self, old_line: u32, _: u32, _: &[u8]) {
            self.0 += usize::from(old_line == 0);
        }
        fn new_hunk(&mut self) {}
        fn close(&mut self) {}
    }
    let mut added = Added(0);
    let _ = parsepatch::PatchReader::by_buf(text.as_bytes(), &mut added);
    added.0
}

/// An older copy of Codex's own parser. It does not tell added lines from context, so this counts its files.
pub fn codex(text: &str) -> usize {
    agcodex_apply_patch::parse_patch(text).map_or(0, |patch| black_box(patch).hunks.len())
}

pub fn newline_count(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}
