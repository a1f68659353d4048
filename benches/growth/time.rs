//! How much more time ten times the input costs.

mod case;
mod pipe;
mod shapes;

use case::{Case, print_table, with_step};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const FEWEST_ROUNDS: usize = 11;
const TIME_PER_CELL: Duration = Duration::from_secs(3);

fn seconds(step: &dyn Fn()) -> f64 {
    let start = Instant::now();
    step();
    start.elapsed().as_secs_f64()
}

/// The small case then runs from the cache, and in memory that it freed; the large one may fit in neither.
fn seconds_when_warm(case: &Case, step: &str) -> f64 {
    with_step(case, step, |step| {
        (0..3).map(|_| seconds(step)).fold(f64::MAX, f64::min)
    })
    .unwrap()
}

fn seconds_in_new_process(case: &Case, step: &str) -> f64 {
    let mut command = Command::new(std::env::current_exe().unwrap());
    let mut child = command
        .args(["--once", step])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    case.write(child.stdin.take().unwrap());
    String::from_utf8(child.wait_with_output().unwrap().stdout)
        .unwrap()
        .parse()
        .expect("the child should print seconds")
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    if let [flag, step] = &arguments[..]
        && flag == "--once"
    {
        return print!(
            "{}",
            with_step(&Case::read(std::io::stdin().lock()), step, seconds).unwrap()
        );
    }
    let is_warm = arguments.iter().any(|argument| argument == "--warm");
    let time = if is_warm {
        seconds_when_warm
    } else {
        seconds_in_new_process
    };
    print_table("Time (ms for the larger)", |small, large, step| {
        with_step(small, step, |_| 0.0)?;
        let (start, mut rounds) = (Instant::now(), Vec::new());
        while rounds.len() < FEWEST_ROUNDS || start.elapsed() < TIME_PER_CELL {
            rounds.push((time(small, step), time(large, step)));
        }
        let growth = median(rounds.iter().map(|(small, large)| large / small));
        let milliseconds = 1e3 * median(rounds.iter().map(|&(_, large)| large));
        Some(format!(
            "{growth:.1} ({milliseconds:.*})",
            if milliseconds < 10.0 { 2 } else { 0 }
        ))
    });
}
