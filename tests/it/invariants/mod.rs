//! What must hold for every input. `properties.rs` runs these seeded; the fuzz targets run them guided.

mod generated;
mod mixing;
mod planning;
mod reading;
mod repairing;
mod wrapping;

pub use generated::generated;
pub use mixing::mixing;
pub use planning::{diffing, inflating, planning};
pub use reading::{fast_paths, parsing, round_trip};
pub use repairing::repairing;
pub use wrapping::wrapping;

use hunkit::generate::Case;
use hunkit::{Dialect, Format, MemoryTree, Options, Patch, Refusal, Report, internals};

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
    let (mut after, mut planning) = (tree.clone(), options.clone());
    planning.context = Options::default().context;
    after.write(&hunkit::plan(
        &hunkit::parse(patch, options),
        tree,
        &planning,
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

fn is_in_order(format: Option<Format>) -> bool {
    matches!(format, Some(Format::Blocks | Format::Edits))
}

fn trees(case: &Case) -> [MemoryTree; 2] {
    [
        (&case.before, &case.modes_before),
        (&case.after, &case.modes_after),
    ]
    .map(|(files, modes)| {
        let mut tree = MemoryTree::new();
        for (path, text) in files {
            tree.insert_with_mode(
                path,
                text.as_str(),
                *modes.get(path).unwrap_or(&hunkit::Mode::File),
            );
        }
        tree
    })
}
