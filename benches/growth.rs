//! How much more time and peak memory ten times the input costs, on ordinary and on hostile shapes.

use hunkit::internals::workload::Workload;
use hunkit::{Format, MemoryTree, Options, parse};
use std::hint::black_box;
use std::process::Command;
use std::time::{Duration, Instant};

const FEWEST_ROUNDS: usize = 11;
const TIME_PER_CELL: Duration = Duration::from_secs(3);
const SIZES: [usize; 2] = [10_000, 100_000];
const SHAPES: [&str; 8] = [
    "ordinary",
    "equal lines",
    "one huge line",
    "tiny hunks",
    "many files",
    "every line an error",
    "nearest miss, every hunk",
    "nearest miss, equal lines",
];
/// The last only copies the patch and its files, to show what plainly linear work costs on this machine.
const STEPS: [&str; 6] = ["parse", "lint", "plan", "convert", "diff", "copy"];

struct Input {
    patch: String,
    files: MemoryTree,
}

/// A hunk whose `body` begins at `line` of the old file, counted from 0.
fn hunk(format: Format, line: usize, body: &str) -> String {
    let without = |sign| body.lines().filter(|text| !text.starts_with(sign)).count();
    match format {
        Format::Unified => format!("@@ -{0},{1} +{0},{2} @@\n{body}", line + 1, without('+'), without('-')),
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
        patch: if format == Format::Unified { sections } else { format!("*** Begin Patch\n{sections}*** End Patch\n") },
        files: files.into_iter().map(|(path, content, _)| (path, content)).collect(),
    }
}

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

fn shape(format: Format, name: &str, n: usize) -> Input {
    let one_file = |content: String, hunks: String| input(format, vec![("f".into(), content, hunks)]);
    let hunk = |line, body: &str| hunk(format, line, body);
    let value = |line: usize| format!("value_{line} = compute({line})\n");
    match name {
        "ordinary" => {
            let work = Workload::new(1, 200 * n);
            Input { patch: if format == Format::Unified { work.unified } else { work.v4a }, files: work.files }
        }
        "equal lines" => {
            one_file("x = 1\n".repeat(5 * n), each(n / 10, |at| hunk(3 * at, " x = 1\n-x = 1\n+x = 2\n x = 1\n")))
        }
        "one huge line" => {
            let line = format!("{}\n", "x".repeat(100 * n));
            let hunks = hunk(0, &format!("-{line}+y{line}"));
            one_file(line, hunks)
        }
        "tiny hunks" => {
            one_file(each(2 * n, value), each(n, |at| hunk(2 * at, &format!("-{}+done({})\n", value(2 * at), 2 * at))))
        }
        "many files" => {
            input(format, (0..n).map(|file| (format!("d/{file}"), "a\n".into(), hunk(0, "-a\n+b\n"))).collect())
        }
        "every line an error" => one_file(each(2 * n, value), hunk(0, &"stray\n+trailing \n".repeat(n))),
        "nearest miss, every hunk" => one_file(
            each(2 * n, value),
            each(n / 10, |at| hunk(20 * at, &format!(" {}-invented({})\n+new\n", value(20 * at), 20 * at))),
        ),
        "nearest miss, equal lines" => {
            one_file("x = 1\n".repeat(10 * n), hunk(0, &format!("{}-nope\n+new\n", " x = 1\n".repeat(n / 10))))
        }
        _ => panic!("the shapes are {SHAPES:?}"),
    }
}

/// Hands `measure` one step, with everything that the step needs made beforehand. A refused patch has no diff.
fn with_step<T>(input: &Input, step: &str, measure: impl FnOnce(&dyn Fn()) -> T) -> Option<T> {
    let (text, files, options) = (input.patch.as_bytes(), &input.files, &Options::default());
    if step == "parse" {
        return Some(measure(&|| drop(black_box(parse(text, options)))));
    }
    if step == "copy" {
        let parts = || files.iter().map(|(_, content, _)| content).chain([text]);
        return Some(measure(&|| drop(black_box(parts().map(<[u8]>::to_vec).collect::<Vec<_>>()))));
    }
    let patch = &parse(text, options);
    Some(match step {
        "lint" => measure(&|| drop(black_box(hunkit::lint(patch, None, options)))),
        "plan" => measure(&|| drop(black_box(hunkit::plan(patch, files, options)))),
        "convert" => measure(&|| drop(black_box(hunkit::convert(patch, Some(files), Format::V4a, options)))),
        _ => {
            let mut after = files.clone();
            after.write(&hunkit::plan(patch, files, options).ok()?).ok()?;
            measure(&|| drop(black_box(hunkit::diff(files, &after, Format::Unified, options))))
        }
    })
}

fn seconds(step: &dyn Fn()) -> f64 {
    let start = Instant::now();
    step();
    start.elapsed().as_secs_f64()
}

fn fastest_repeat(step: &dyn Fn()) -> f64 {
    (0..5).map(|_| seconds(step)).fold(f64::MAX, f64::min)
}

fn peak_heap(step: &dyn Fn()) -> f64 {
    allocation_counter::measure(step).bytes_max.max(1) as f64
}

/// The sizes take turns, and each runs once in a process of its own, so that neither inherits the other's heap.
fn growth_in_new_processes(format: &str, name: &str, step: &str) -> f64 {
    let time = |size: usize| -> f64 {
        let child =
            Command::new(std::env::current_exe().unwrap()).args([format, name, step, &size.to_string()]).output();
        String::from_utf8(child.unwrap().stdout).unwrap().trim().parse().expect("the child should print seconds")
    };
    let (start, mut ratios) = (Instant::now(), Vec::new());
    while ratios.len() < FEWEST_ROUNDS || start.elapsed() < TIME_PER_CELL {
        let [small, large] = SIZES.map(time);
        ratios.push(large / small);
    }
    ratios.sort_by(f64::total_cmp);
    ratios[ratios.len() / 2]
}

fn main() {
    let (flags, words): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|argument| argument.starts_with("--"));
    // `growth FORMAT SHAPE STEP N` times one step once. It also suits a profiler or an instruction counter.
    if let [format, name, step, size] = &words[..] {
        let time =
            with_step(&shape(format.parse().expect("a format"), name, size.parse().expect("a size")), step, seconds);
        return println!("{}", time.expect("a refused patch has no diff"));
    }
    let is_warm = flags.iter().any(|flag| flag == "--warm");
    println!("| Time / memory | {} |\n|---|{}", STEPS.join(" | "), "--:|".repeat(STEPS.len()));
    for (format, name) in ["v4a", "unified"].into_iter().flat_map(|format| SHAPES.map(|name| (format, name))) {
        let [small, large] = SIZES.map(|size| shape(format.parse().unwrap(), name, size));
        let cell = |step| {
            let growth = |measure: fn(&dyn Fn()) -> f64| {
                let small = with_step(&small, step, measure)?;
                Some(with_step(&large, step, measure)? / small)
            };
            let memory = growth(peak_heap)?;
            let time = if is_warm { growth(fastest_repeat)? } else { growth_in_new_processes(format, name, step) };
            Some(format!("{time:.1} / {memory:.1}"))
        };
        println!("| {format}, {name} | {} |", STEPS.map(|step| cell(step).unwrap_or("–".into())).join(" | "));
    }
}
