//! `hunkit bench`.

use super::io::Trouble;
use super::{Exit, io};
use crate::testing::race::Parser;
use crate::testing::workload::Workload;
use crate::{Format, Options};
use serde::Serialize;
use std::hint::black_box;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const TIME_PER_ROW: Duration = Duration::from_millis(500);
const SEEDED_RACE_BYTES: usize = 10_000_000;
const LEAST_PER_SAMPLE: usize = 1 << 20;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The patches to parse [default: seeded ones of 2 KB and 30 MB, in both formats]
    patches: Vec<PathBuf>,
    /// Also time this parser: it gets a patch on standard input, and prints what `git apply --numstat` prints
    #[arg(long, value_name = "COMMAND")]
    against: Option<String>,
    /// Print the rows as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row {
    name: String,
    bytes: usize,
    /// How many of the patches have errors. Those may parse at another speed.
    invalid: usize,
    parse_mb_per_s: f64,
    newline_count_mb_per_s: f64,
}

pub(super) fn run(args: &Args) -> Exit {
    let options = Options::default();
    if let Some(command) = &args.against {
        return against(command, args, &options);
    }
    let mut rows = Vec::new();
    for path in &args.patches {
        rows.push(measure(
            io::name(Some(path)),
            &[&io::read_patch(Some(path), &options)?],
            &options,
        ));
    }
    if args.patches.is_empty() {
        for (size, works) in [
            ("500 x 2 KB", Workload::small()),
            ("30 MB", vec![Workload::large()]),
        ] {
            rows.push(measure(
                format!("unified, {size}"),
                &works
                    .iter()
                    .map(|work| work.unified.as_bytes())
                    .collect::<Vec<_>>(),
                &options,
            ));
            rows.push(measure(
                format!("V4A, {size}"),
                &works
                    .iter()
                    .map(|work| work.v4a.as_bytes())
                    .collect::<Vec<_>>(),
                &options,
            ));
        }
    }
    if args.json {
        return io::print_json(&rows).map(|()| 0);
    }
    let mut table = format!(
        "{:>12} {:>11} {:>19}  input\n",
        "bytes", "parse MB/s", "newline count MB/s"
    );
    for row in &rows {
        let remark = if row.invalid > 0 {
            " (has errors; see `hunkit lint`)"
        } else {
            ""
        };
        table += &format!(
            "{:>12} {:>11.0} {:>19.0}  {}{remark}\n",
            row.bytes, row.parse_mb_per_s, row.newline_count_mb_per_s, row.name
        );
    }
    io::print(table.as_bytes()).map(|()| 0)
}

fn against(command: &str, args: &Args, options: &Options) -> Exit {
    let words = shlex::split(command).filter(|words| !words.is_empty());
    let words = words.ok_or(Trouble(
        "`--against` needs a command, with its quotes closed".into(),
    ))?;
    let parser = Parser(crate::testing::commands::anchored(
        &words.into_iter().map(Into::into).collect::<Vec<_>>(),
    ));
    // Our allocator turns huge pages off. The peer would inherit that, and might be the slower for it.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(false);
    let failed = || Trouble::about(format!("cannot time `{command}`"));
    let mut races = Vec::new();
    for path in &args.patches {
        let (name, corpus) = (io::name(Some(path)), io::read_patch(Some(path), options)?);
        let format = crate::parse(&corpus, options)
            .format()
            .ok_or(Trouble(format!("{name} holds no patch")))?;
        races.push(
            parser
                .start_up(format)
                .and_then(|start_up| {
                    super::interrupt::deferring(|| parser.race(name, &corpus, format, start_up))
                })
                .map_err(failed())?,
        );
    }
    if args.patches.is_empty() {
        let work = Workload::new(500, SEEDED_RACE_BYTES);
        let (start_up, format, corpus) = match parser.start_up(Format::Unified) {
            Ok(start_up) => (start_up, Format::Unified, work.unified),
            Err(error) => (
                parser
                    .start_up(Format::V4a)
                    .map_err(|_| error)
                    .map_err(failed())?,
                Format::V4a,
                work.v4a,
            ),
        };
        let name = format!("10 MB seeded, as {}", format.phrase());
        races.push(
            parser
                .race(name, corpus.as_bytes(), format, start_up)
                .map_err(failed())?,
        );
    }
    if args.json {
        io::print_json(&races)?;
    } else {
        io::print(
            races
                .iter()
                .map(ToString::to_string)
                .collect::<String>()
                .as_bytes(),
        )?;
    }
    Ok(u8::from(
        races.iter().any(|race| race.disagreement.is_some()),
    ))
}

/// Medians of samples that take turns, so that both see the same load.
fn measure(name: String, patches: &[&[u8]], options: &Options) -> Row {
    let bytes: usize = patches.iter().map(|patch| patch.len()).sum();
    let repeats = LEAST_PER_SAMPLE.div_ceil(bytes.max(256));
    let sample = |work: &dyn Fn(&[u8]) -> usize| {
        let start = Instant::now();
        (0..repeats)
            .flat_map(|_| patches)
            .for_each(|patch| _ = black_box(work(black_box(patch))));
        (bytes * repeats) as f64 / 1e6 / start.elapsed().as_secs_f64().max(1e-9)
    };
    let (mut parsing, mut counting, start) = (Vec::new(), Vec::new(), Instant::now());
    while parsing.len() < 3 || start.elapsed() < TIME_PER_ROW {
        parsing.push(sample(&|patch| {
            crate::parse(patch, options)
                .files()
                .iter()
                .filter_map(|file| file.added())
                .sum()
        }));
        counting.push(sample(&|patch| memchr::memchr_iter(b'\n', patch).count()));
    }
    let [parse_mb_per_s, newline_count_mb_per_s] = [parsing, counting].map(|mut samples| {
        samples.sort_by(f64::total_cmp);
        samples[samples.len() / 2]
    });
    let invalid = patches
        .iter()
        .filter(|patch| !crate::parse(patch, options).is_valid())
        .count();
    Row {
        name,
        bytes,
        invalid,
        parse_mb_per_s,
        newline_count_mb_per_s,
    }
}
