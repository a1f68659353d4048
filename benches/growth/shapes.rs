//! Ordinary and hostile inputs of any size.

use hunkit::internals::workload::Workload;
use hunkit::{Format, MemoryTree};

pub const SHAPES: [&str; 10] = [
    "ordinary",
    "equal lines",
    "one huge line",
    "tiny hunks",
    "many files",
    "every line an error",
    "nearest miss, every hunk",
    "nearest miss, equal lines",
    "repair, every hunk",
    "repair, equal lines",
];

pub struct Input {
    pub patch: String,
    pub files: MemoryTree,
}

/// A hunk whose `body` begins at `line` of the old file, counted from 0.
fn hunk(format: Format, line: usize, body: &str) -> String {
    let without = |sign| body.lines().filter(|text| !text.starts_with(sign)).count();
    match format {
        Format::Unified => format!(
            "@@ -{0},{1} +{0},{2} @@\n{body}",
            line + 1,
            without('+'),
            without('-')
        ),
        _ => format!("@@\n{body}"),
    }
}

/// From each file's path, content and hunks.
fn input(format: Format, files: Vec<(String, String, String)>) -> Input {
    let section = |(path, _, hunks): &(String, String, String)| match format {
        Format::Unified => format!("--- a/{path}\n+++ b/{path}\n{hunks}"),
        _ => format!("*** Update File: {path}\n{hunks}"),
    };
    let sections: String = files.iter().map(section).collect();
    Input {
        patch: if format == Format::Unified {
            sections
        } else {
            format!("*** Begin Patch\n{sections}*** End Patch\n")
        },
        files: files
            .into_iter()
            .map(|(path, content, _)| (path, content))
            .collect(),
    }
}

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

pub fn shape(format: Format, name: &str, n: usize) -> Input {
    let one_file =
        |content: String, hunks: String| input(format, vec![("f".into(), content, hunks)]);
    let hunk = |line, body: &str| hunk(format, line, body);
    let value = |line: usize| format!("value_{line} = compute({line})\n");
    match name {
        "ordinary" => {
            let work = Workload::new(1, 200 * n);
            Input {
                patch: if format == Format::Unified {
                    work.unified
                } else {
                    work.v4a
                },
                files: work.files,
            }
        }
        "equal lines" => one_file(
            "x = 1\n".repeat(5 * n),
            each(n / 10, |at| {
                hunk(3 * at, " x = 1\n-x = 1\n+x = 2\n x = 1\n")
            }),
        ),
        "one huge line" => {
            let line = format!("{}\n", "x".repeat(100 * n));
            let hunks = hunk(0, &format!("-{line}+y{line}"));
            one_file(line, hunks)
        }
        "tiny hunks" => one_file(
            each(2 * n, value),
            each(n, |at| {
                hunk(2 * at, &format!("-{}+done({})\n", value(2 * at), 2 * at))
            }),
        ),
        "many files" => input(
            format,
            (0..n)
                .map(|file| (format!("d/{file}"), "a\n".into(), hunk(0, "-a\n+b\n")))
                .collect(),
        ),
        "every line an error" => one_file(
            each(2 * n, value),
            hunk(0, &"stray\n+trailing \n".repeat(n)),
        ),
        "nearest miss, every hunk" => one_file(
            each(2 * n, value),
            each(n / 10, |at| {
                hunk(
                    20 * at,
                    &format!(" {}-invented({})\n+new\n", value(20 * at), 20 * at),
                )
            }),
        ),
        "nearest miss, equal lines" => one_file(
            "x = 1\n".repeat(10 * n),
            hunk(0, &format!("{}-nope\n+new\n", " x = 1\n".repeat(n / 10))),
        ),
        "repair, every hunk" => {
            let slipped = |at: usize| {
                format!(
                    " # invented\n {}-{}+new\n {}",
                    value(at),
                    value(at + 1),
                    value(at + 2)
                )
            };
            one_file(
                each(2 * n, value),
                each(n / 10, |at| hunk(20 * at, &slipped(20 * at))),
            )
        }
        "repair, equal lines" => one_file(
            "x = 1\n".repeat(5 * n),
            each(n / 100, |at| {
                hunk(3 * at, " nope\n x = 1\n-x = 1\n+x = 2\n x = 1\n")
            }),
        ),
        _ => panic!("the shapes are {SHAPES:?}"),
    }
}
