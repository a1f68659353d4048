//! How much more time and peak memory ten times the input costs.

mod case;
mod shapes;

use case::Case;
use hunkit::{Format, Options, parse};
use shapes::{SHAPES, shape};
use std::hint::black_box;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const SIZES: [usize; 2] = [10_000, 100_000];
const STEPS: [&str; 5] = ["parse", "lint", "plan", "convert", "diff"];
const FEWEST_ROUNDS: usize = 11;
const TIME_PER_CELL: Duration = Duration::from_secs(3);

/// Hands `measure` one step. A refused patch has no diff.
fn with_step(case: &Case, step: &str, measure: fn(&dyn Fn()) -> f64) -> Option<f64> {
    let (text, before, options) = (&case.patch[..], &case.before, &Options::default());
    if step == "parse" {
        return Some(measure(&|| drop(black_box(parse(text, options)))));
    } else if step == "diff" {
        let after = case.after.as_ref()?;
        return Some(measure(&|| drop(black_box(hunkit::diff(before, after, Format::Unified, options)))));
    }
    let patch = &parse(text, options);
    Some(match step {
        "lint" => measure(&|| drop(black_box(hunkit::lint(patch, None, options)))),
        "plan" => measure(&|| drop(black_box(hunkit::plan(patch, before, options)))),
        _ => measure(&|| drop(black_box(hunkit::convert(patch, Some(before), Format::V4a, options)))),
    })
}

fn seconds(step: &dyn Fn()) -> f64 {
    let start = Instant::now();
    step();
    start.elapsed().as_secs_f64()
}

fn fastest_of_five(step: &dyn Fn()) -> f64 {
    (0..5).map(|_| seconds(step)).fold(f64::MAX, f64::min)
}

fn peak_heap(step: &dyn Fn()) -> f64 {
    allocation_counter::measure(step).bytes_max.max(1) as f64
}

/// A new process has no freed memory to reuse, which would favour whichever size fits in it.
fn seconds_in_new_process(case: &Case, step: &str) -> f64 {
    let mut command = Command::new(std::env::current_exe().unwrap());
    let mut child = command.args(["--once", step]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    case.write(child.stdin.take().unwrap());
    String::from_utf8(child.wait_with_output().unwrap().stdout)
        .unwrap()
        .parse()
        .expect("the child should print seconds")
}

/// The median over rounds in which the sizes take turns.
fn time_growth(small: &Case, large: &Case, step: &str) -> f64 {
    let (start, mut ratios) = (Instant::now(), Vec::new());
    while ratios.len() < FEWEST_ROUNDS || start.elapsed() < TIME_PER_CELL {
        ratios.push(seconds_in_new_process(large, step) / seconds_in_new_process(small, step));
    }
    ratios.sort_by(f64::total_cmp);
    ratios[ratios.len() / 2]
}

/// `growth [--warm] [PART OF A SHAPE'S NAME]`
fn main() {
    let (flags, words): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|argument| argument.starts_with("--"));
    let has_flag = |wanted: &str| flags.iter().any(|flag| flag == wanted);
    let word = words.first().map_or("", String::as_str);
    if has_flag("--once") {
        return print!("{}", with_step(&Case::read(std::io::stdin().lock()), word, seconds).unwrap());
    }
    println!("| Time / memory | {} |\n|---|{}", STEPS.join(" | "), "--:|".repeat(STEPS.len()));
    for (format, label) in [(Format::V4a, "V4A"), (Format::Unified, "Unified")] {
        for name in SHAPES.into_iter().filter(|name| name.contains(word)) {
            let [small, large] = SIZES.map(|size| Case::new(shape(format, name, size)));
            let cell = |step| {
                let growth = |measure| {
                    let small = with_step(&small, step, measure)?;
                    Some(with_step(&large, step, measure)? / small)
                };
                let memory = growth(peak_heap)?;
                let time =
                    if has_flag("--warm") { growth(fastest_of_five)? } else { time_growth(&small, &large, step) };
                Some(format!("{time:.1} / {memory:.1}"))
            };
            println!("| {label}, {name} | {} |", STEPS.map(|step| cell(step).unwrap_or("–".into())).join(" | "));
        }
    }
}
