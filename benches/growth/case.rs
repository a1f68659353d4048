//! A patch with its files, the steps to measure on it, and the table of results.

use crate::shapes::{Input, SHAPES, shape};
use hunkit::{Format, MemoryTree, Options, parse};
use std::hint::black_box;

const SIZES: [usize; 2] = [10_000, 100_000];
const STEPS: [&str; 5] = ["parse", "lint", "plan", "convert", "diff"];

pub struct Case {
    pub patch: Vec<u8>,
    pub before: MemoryTree,
    /// `None` if the patch is refused.
    pub after: Option<MemoryTree>,
}

/// Repair runs only where matching fails, so it is on for every shape. Some shapes need a tie to be taken, and
/// the ordinary one is indented at random, so its headings open no blocks.
fn options() -> Options {
    let mut options = Options::default();
    options.repair = true;
    options.ignore = vec![hunkit::Code::AmbiguousMatch, hunkit::Code::BeyondAnchor];
    options
}

impl Case {
    fn new(
        Input {
            patch,
            files: before,
        }: Input,
    ) -> Self {
        let (options, mut after) = (options(), before.clone());
        let plan = hunkit::plan(
            &hunkit::parse(patch.as_bytes(), &options),
            &before,
            &options,
        );
        let applies = plan.and_then(|plan| after.write(&plan)).is_ok();
        Self {
            patch: patch.into_bytes(),
            before,
            after: applies.then_some(after),
        }
    }
}

/// Hands `measure` one step. A refused patch has no diff.
pub fn with_step(case: &Case, step: &str, measure: fn(&dyn Fn()) -> f64) -> Option<f64> {
    let (text, before, options) = (&case.patch[..], &case.before, &options());
    if step == "parse" {
        return Some(measure(&|| drop(black_box(parse(text, options)))));
    } else if step == "diff" {
        let (after, options) = (case.after.as_ref()?, &Options::default());
        return Some(measure(&|| {
            drop(black_box(
                hunkit::diff(before, after, Format::Unified, options).unwrap(),
            ))
        }));
    }
    let patch = &parse(text, options);
    Some(match step {
        "lint" => measure(&|| drop(black_box(hunkit::lint(patch, None, options)))),
        "plan" => measure(&|| drop(black_box(hunkit::plan(patch, before, options)))),
        _ => measure(&|| {
            drop(black_box(hunkit::convert(
                patch,
                Some(before),
                Format::V4a,
                options,
            )))
        }),
    })
}

/// `cell` is given the small case, the large one and a step. An argument picks the shapes whose names hold it.
pub fn print_table(title: &str, cell: impl Fn(&Case, &Case, &str) -> Option<String>) {
    let wanted = std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with("--"))
        .unwrap_or_default();
    println!(
        "| {title} | {} |\n|---|{}",
        STEPS.join(" | "),
        "--:|".repeat(STEPS.len())
    );
    for (format, label) in [(Format::V4a, "V4A"), (Format::Unified, "Unified")] {
        for name in SHAPES.into_iter().filter(|name| name.contains(&wanted)) {
            let [small, large] = SIZES.map(|size| Case::new(shape(format, name, size)));
            let cells = STEPS.map(|step| cell(&small, &large, step).unwrap_or("–".into()));
            println!("| {label}, {name} | {} |", cells.join(" | "));
        }
    }
}
