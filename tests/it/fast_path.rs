//! Guards that time nothing: they count allocations, which grow if a fast path is lost.

use allocation_counter::{AllocationInfo, measure};
use hunkit::{FilePatch, Hunk, MemoryTree, Options};

fn parsing(patch: &str) -> AllocationInfo {
    let options = Options::default();
    measure(|| assert!(hunkit::parse(patch.as_bytes(), &options).is_valid()))
}

fn patches(lines: usize) -> [String; 3] {
    let body = " context\n-removed\n\n+added\n".repeat(lines);
    let count = 3 * lines;
    [
        format!("diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -1,{count} +1,{count} @@\n{body}"),
        format!("*** Begin Patch\n*** Update File: f\n@@ anchor\n{body}*** End Patch\n"),
        format!(
            "*** Begin Patch\n*** Add File: f\n{}*** End Patch\n",
            "+added\n".repeat(lines)
        ),
    ]
}

/// Were bodies copied, or shown to pest, memory would grow with them.
#[test]
fn parsing_allocates_nothing_per_line() {
    for (short, long) in patches(1).iter().zip(&patches(10_000)) {
        let (short, long) = (parsing(short), parsing(long));
        assert_eq!(
            (long.count_total, long.bytes_total),
            (short.count_total, short.bytes_total)
        );
    }
    assert_eq!(
        parsing(&patches(1)[0]).count_total,
        2,
        "the files and the hunks"
    );
}

/// pest's tokens for a whole skeleton, or a list left to double, would take several times the tree's own memory.
#[test]
fn a_long_patch_needs_little_more_memory_than_its_tree() {
    for sections in [3_000, 4_097, 10_000] {
        let unified =
            "diff --git a/f b/f\nindex 1..2 100644\n--- a/f\n+++ b/f\n@@ -1,1 +1,1 @@\n-a\n+b\n"
                .repeat(sections);
        let v4a = format!(
            "*** Begin Patch\n{}*** End Patch\n",
            "*** Update File: f\n@@\n-a\n+b\n".repeat(sections)
        );
        let tree = sections * (size_of::<FilePatch<'_>>() + size_of::<Hunk<'_>>());
        for patch in [unified, v4a] {
            let peak = parsing(&patch).bytes_max as usize;
            assert!(
                peak < tree + tree / 8 + (128 << 10),
                "{peak} bytes for a tree of {tree}"
            );
        }
    }
    assert!(size_of::<Hunk<'_>>() <= 88);
}

#[test]
fn visiting_lines_allocates_nothing() {
    let text = &patches(1000)[0];
    let patch = hunkit::parse(text.as_bytes(), &Options::default());
    assert_eq!(
        measure(|| assert_eq!(patch.files()[0].hunks()[0].lines().count(), 4000)).count_total,
        0
    );
}

#[test]
fn planning_does_not_copy_the_file() {
    let content = format!(
        "first\n{}",
        "a line of about the usual length for code\n".repeat(50_000)
    );
    let (tree, options) = (
        MemoryTree::from_iter([("f", content.as_str())]),
        Options::default(),
    );
    let patch = hunkit::parse(
        b"*** Begin Patch\n*** Update File: f\n-first\n+1\n*** End Patch\n",
        &options,
    );
    let used = measure(|| drop(hunkit::plan(&patch, &tree, &options).unwrap()));
    assert!(used.bytes_total < content.len() as u64 / 4, "{used:?}");
}

#[test]
fn many_edits_hold_only_a_few_copies_of_their_file() {
    let text: String = (0..5000)
        .map(|number| format!("    value_{number} = compute(state)\n"))
        .collect();
    let block = |number| {
        format!(
            "f\n<<<<<<< SEARCH\n    value_{number} = compute(state)\n=======\nx\n>>>>>>> REPLACE\n"
        )
    };
    let edit = |number| {
        format!(
            r#"{{"name": "Edit", "input": {{"file_path": "f", "old_string": " value_{number} ", "new_string": "x"}}}}"#
        )
    };
    let (tree, options) = (
        MemoryTree::from_iter([("f", text.as_str())]),
        Options::default(),
    );
    for reply in [
        (0..200).map(block).collect::<String>(),
        (0..200).map(edit).collect(),
    ] {
        let patch = hunkit::parse(reply.as_bytes(), &options);
        let used = measure(|| drop(hunkit::plan(&patch, &tree, &options).unwrap()));
        assert!(used.bytes_max < 5 * text.len() as u64, "{used:?}");
    }
}
