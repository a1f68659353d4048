//! Criterion benchmarks in bytes a second, with the peers beside hunkit on the same bytes.

mod support;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use hunkit::internals::workload::Workload;
use hunkit::{Format, parse};
use std::hint::black_box;
use std::time::Duration;
use support::*;

fn group(criterion: &mut Criterion, name: &str, texts: &[String], contestants: &[(&str, Work)]) {
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::BytesDecimal(
        texts.iter().map(|text| text.len() as u64).sum(),
    ));
    for &(name, work) in contestants.iter().filter(|_| !texts.is_empty()) {
        group.bench_function(name, |bencher| bencher.iter(|| over(texts, work)));
    }
}

fn lint(text: &str) -> usize {
    hunkit::lint(&parse(text.as_bytes(), &OPTIONS), None, &OPTIONS)
        .diagnostics
        .len()
}

fn parsing(criterion: &mut Criterion) {
    for Corpus { name, unified, v4a } in corpora() {
        let peers: [(_, Work); 4] = [
            ("parsepatch", parsepatch),
            ("diffy", diffy),
            ("patch", patch_crate),
            ("newline count", newline_count),
        ];
        group(
            criterion,
            &format!("unified, {name}"),
            &unified,
            &[
                &[
                    ("hunkit", hunkit_count as Work),
                    ("hunkit, every line", hunkit_visit),
                ],
                &peers[..],
            ]
            .concat(),
        );
        let contestants: [(_, Work); 5] = [
            ("hunkit", hunkit_count),
            ("full text", grammar_on_full_text),
            ("Codex", codex),
            ("zenpatch", zenpatch),
            ("newline count", newline_count),
        ];
        group(criterion, &format!("V4A, {name}"), &v4a, &contestants);
        group(
            criterion,
            &format!("lint, {name}"),
            &unified,
            &[("hunkit", lint)],
        );
    }
}

fn extraction(criterion: &mut Criterion) {
    let works = Workload::small();
    let fenced = |work: &Workload| {
        format!(
            "The index was off by one.\n\n```diff\n{}```\n\nThe tests should pass now.\n",
            work.unified
        )
    };
    let call = |work: &Workload| {
        serde_json::json!({"type": "custom_tool_call", "name": "apply_patch", "input": work.v4a})
            .to_string()
    };
    group(
        criterion,
        "extraction, fenced reply",
        &works.iter().map(fenced).collect::<Vec<_>>(),
        &[("hunkit", hunkit_count)],
    );
    group(
        criterion,
        "extraction, tool call",
        &works.iter().map(call).collect::<Vec<_>>(),
        &[("hunkit", hunkit_count)],
    );
}

fn replacements(criterion: &mut Criterion) {
    for (name, format) in [("blocks", Format::Blocks), ("edits", Format::Edits)] {
        let convert = |work: &Workload| {
            let converted = hunkit::convert(
                &parse(work.v4a.as_bytes(), &OPTIONS),
                Some(&work.files),
                format,
                &OPTIONS,
            );
            String::from_utf8(converted.unwrap().text).unwrap()
        };
        let texts: Vec<_> = Workload::small().iter().map(convert).collect();
        group(
            criterion,
            &format!("{name}, 2 KB"),
            &texts,
            &[("hunkit", hunkit_count)],
        );
    }
}

/// A thousand blocks or edits on a file of 1 MB, beside a thousand bare passes over it.
fn thousand_replacements(criterion: &mut Criterion) {
    let line = |number: usize| format!("    value_{number:05} = compute(state, {number:05})");
    let text: String = (0..25_000).map(|number| line(number) + "\n").collect();
    let olds = || (0..25_000).step_by(25).map(line);
    let block = |old| format!("f\n<<<<<<< SEARCH\n{old}\n=======\n    done()\n>>>>>>> REPLACE\n");
    let edit = |old| {
        serde_json::json!({"name": "Edit", "input": {"file_path": "f", "old_string": old, "new_string": "    done()"}}).to_string()
    };
    let files = hunkit::MemoryTree::from_iter([("f", text.as_str())]);
    let mut group = criterion.benchmark_group("1,000 on 1 MB");
    for (name, reply) in [
        ("blocks", olds().map(block).collect::<String>()),
        ("edits", olds().map(edit).collect()),
    ] {
        let plan = || hunkit::plan(&parse(reply.as_bytes(), &OPTIONS), &files, &OPTIONS).unwrap();
        group.bench_function(name, |bencher| bencher.iter(plan));
    }
    let pass = |old: String| black_box(&text).lines().filter(|line| *line == old).count();
    group.bench_function("a pass for each", |bencher| {
        bencher.iter(|| olds().map(pass).sum::<usize>())
    });
}

fn against_files(criterion: &mut Criterion) {
    for (name, works) in [
        ("2 KB", Workload::small()),
        ("30 MB", vec![Workload::large()]),
    ] {
        let mut group = criterion.benchmark_group(format!("against files, {name}"));
        group.throughput(Throughput::BytesDecimal(
            works.iter().map(|work| work.v4a.len() as u64).sum(),
        ));
        let plan = |work: &Workload| {
            drop(black_box(
                hunkit::plan(&parse(work.v4a.as_bytes(), &OPTIONS), &work.files, &OPTIONS).unwrap(),
            ))
        };
        group.bench_function("plan", |bencher| {
            bencher.iter(|| works.iter().for_each(plan))
        });
        for (name, to) in [
            ("convert to unified", Format::Unified),
            ("convert to V4A", Format::V4a),
        ] {
            let convert = |work: &Workload| {
                let from = if to == Format::V4a {
                    &work.unified
                } else {
                    &work.v4a
                };
                black_box(
                    hunkit::convert(
                        &parse(from.as_bytes(), &OPTIONS),
                        Some(&work.files),
                        to,
                        &OPTIONS,
                    )
                    .unwrap(),
                );
            };
            group.bench_function(name, |bencher| {
                bencher.iter(|| works.iter().for_each(convert))
            });
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(1));
    targets = parsing, extraction, replacements, thousand_replacements, against_files
}
criterion_main!(benches);
