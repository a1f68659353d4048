//! How much more time and peak memory ten times the input costs, on ordinary and on hostile shapes.

use hunkit::internals::workload::Workload;
use hunkit::{Format, MemoryTree, Options, parse};
use std::hint::black_box;
use std::time::Instant;

const ROUNDS: usize = 5;
const STEPS: [&str; 5] = ["parse", "lint", "plan", "convert", "diff"];

struct Input {
    patch: String,
    files: MemoryTree,
}

fn one_file(content: String, hunks: String) -> Input {
    Input {
        patch: format!("*** Begin Patch\n*** Update File: f\n{hunks}*** End Patch\n"),
        files: MemoryTree::from_iter([("f", content)]),
    }
}

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

/// `n` is 10,000 or 100,000.
fn shape(name: &str, n: usize) -> Input {
    let distinct = || each(2 * n, |line| format!("value_{line} = compute({line})\n"));
    match name {
        "ordinary" => {
            let work = Workload::new(1, 200 * n);
            Input { patch: work.v4a, files: work.files }
        }
        "equal lines" => one_file("x = 1\n".repeat(5 * n), "@@\n x = 1\n-x = 1\n+x = 2\n x = 1\n".repeat(n / 10)),
        "one huge line" => {
            one_file(format!("{}\n", "x".repeat(100 * n)), format!("-{0}\n+y{0}\n", "x".repeat(100 * n)))
        }
        "tiny hunks" => {
            one_file(distinct(), each(n, |hunk| format!("@@\n-value_{0} = compute({0})\n+done({0})\n", 2 * hunk)))
        }
        "many files" => Input {
            patch: format!(
                "*** Begin Patch\n{}*** End Patch\n",
                each(n, |file| format!("*** Update File: d/{file}\n-a\n+b\n"))
            ),
            files: (0..n).map(|file| (format!("d/{file}"), "a\n")).collect(),
        },
        "every line an error" => one_file(distinct(), "stray\n+trailing \n".repeat(n)),
        "nearest miss, every hunk" => one_file(
            distinct(),
            each(n / 10, |hunk| format!("@@\n value_{0} = compute({0})\n-invented({0})\n+new\n", 20 * hunk)),
        ),
        _ => one_file("x = 1\n".repeat(10 * n), format!("{}-nope\n+new\n", " x = 1\n".repeat(n / 10))),
    }
}

/// The fastest time and the peak bytes of each step. A refused patch has no diff to time.
fn costs(Input { patch: text, files }: &Input) -> Vec<(f64, f64)> {
    let options = Options::default();
    let patch = parse(text.as_bytes(), &options);
    let mut after = files.clone();
    let applies = hunkit::plan(&patch, files, &options).and_then(|plan| after.write(&plan)).is_ok();
    let steps: [&dyn Fn(); 5] = [
        &|| drop(black_box(parse(text.as_bytes(), &options))),
        &|| drop(black_box(hunkit::lint(&patch, None, &options))),
        &|| drop(black_box(hunkit::plan(&patch, files, &options))),
        &|| drop(black_box(hunkit::convert(&patch, Some(files), Format::V4a, &options))),
        &|| drop(black_box(hunkit::diff(files, &after, Format::Unified, &options))),
    ];
    let cost = |step: &&dyn Fn()| {
        let time = |_| {
            let start = Instant::now();
            step();
            start.elapsed().as_secs_f64()
        };
        ((0..ROUNDS).map(time).fold(f64::MAX, f64::min), allocation_counter::measure(step).bytes_max.max(1) as f64)
    };
    steps[..4 + usize::from(applies)].iter().map(cost).collect()
}

fn main() {
    let shapes = [
        "ordinary",
        "equal lines",
        "one huge line",
        "tiny hunks",
        "many files",
        "every line an error",
        "nearest miss, every hunk",
        "nearest miss, equal lines",
    ];
    // Under an instruction counter, run one shape at one size: `growth SHAPE N`.
    if let [name, size] = &std::env::args().skip(1).filter(|argument| argument != "--bench").collect::<Vec<_>>()[..] {
        return drop(costs(&shape(name, size.parse().expect("a size"))));
    }
    println!("| Time / memory | {} |\n|---|{}", STEPS.join(" | "), "--:|".repeat(STEPS.len()));
    for name in shapes {
        let [small, large] = [10_000, 100_000].map(|size| costs(&shape(name, size)));
        let mut cells: Vec<_> = small
            .iter()
            .zip(large)
            .map(|(small, large)| format!("{:.1} / {:.1}", large.0 / small.0, large.1 / small.1))
            .collect();
        cells.resize(STEPS.len(), "–".into());
        println!("| {name} | {} |", cells.join(" | "));
    }
}
