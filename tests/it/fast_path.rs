//! Guards that time nothing: they count allocations, which grow if a fast path is lost.

use allocation_counter::{AllocationInfo, measure};
use hunkit::{MemoryTree, Options};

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
        format!("*** Begin Patch\n*** Add File: f\n{}*** End Patch\n", "+added\n".repeat(lines)),
    ]
}

/// Were bodies copied, or shown to pest, memory would grow with them.
#[test]
fn parsing_allocates_nothing_per_line() {
    for (short, long) in patches(1).iter().zip(&patches(10_000)) {
        let (short, long) = (parsing(short), parsing(long));
        assert_eq!((long.count_total, long.bytes_total), (short.count_total, short.bytes_total));
    }
    assert_eq!(parsing(&patches(1)[0]).count_total, 3, "the files, the hunks being read, and those kept");
}

#[test]
fn visiting_lines_allocates_nothing() {
    let text = &patches(1000)[0];
    let patch = hunkit::parse(text.as_bytes(), &Options::default());
    assert_eq!(measure(|| assert_eq!(patch.files()[0].hunks()[0].lines().count(), 4000)).count_total, 0);
}

#[test]
fn planning_does_not_copy_the_file() {
    let content = format!("first\n{}", "a line of about the usual length for code\n".repeat(50_000));
    let (tree, options) = (MemoryTree::from_iter([("f", content.as_str())]), Options::default());
    let patch = hunkit::parse(b"*** Begin Patch\n*** Update File: f\n-first\n+1\n*** End Patch\n", &options);
    let used = measure(|| drop(hunkit::plan(&patch, &tree, &options).unwrap()));
    assert!(used.bytes_total < content.len() as u64 / 4, "{used:?}");
}
