//! Times hunkit and its peers in turns, and rewrites the table in `docs/performance.md` and `docs/speed.svg`.

mod support;

use hunkit::internals::kernel_name;
use std::fmt::Write;
use std::path::Path;
use std::time::Instant;
use support::*;

const ROUNDS: usize = 15;
const TABLE_HEAD: &str =
    "| Work | Kernel | hunkit, MB/s | Peer | Peer, MB/s | Ratio |\n|---|---|--:|---|--:|--:|\n";

struct Row {
    work: String,
    peer: &'static str,
    ours: f64,
    theirs: f64,
    ratio: f64,
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn race(work: String, texts: &[String], ours: Work, peer: &'static str, theirs: Work) -> Row {
    // A peer that refuses a patch stops early, so such patches would flatter it.
    let is_read = |text: &&String| theirs(text) > 0 || ours(text) == 0;
    let texts = &texts.iter().filter(is_read).cloned().collect::<Vec<_>>();
    let bytes: usize = texts.iter().map(String::len).sum();
    if !matches!(peer, "newline count" | "Codex") && over(texts, ours) != over(texts, theirs) {
        eprintln!(
            "{work}: {peer} counts other added lines than hunkit does, so this ratio compares unlike work"
        );
    }
    let repeats = (10_000_000 / bytes).max(1);
    let speed = |work| {
        let start = Instant::now();
        (0..repeats).for_each(|_| _ = over(texts, work));
        (bytes * repeats) as f64 / 1e6 / start.elapsed().as_secs_f64()
    };
    let (ours, theirs): (Vec<_>, Vec<_>) =
        (0..ROUNDS).map(|_| (speed(ours), speed(theirs))).unzip();
    let ratio = median(
        ours.iter()
            .zip(&theirs)
            .map(|(ours, theirs)| ours / theirs)
            .collect(),
    );
    Row {
        work,
        peer,
        ours: median(ours),
        theirs: median(theirs),
        ratio,
    }
}

fn chart(rows: &[&Row]) -> String {
    let (height, fastest) = (
        44 + 46 * rows.len(),
        rows.iter().map(|row| row.ours).fold(0.0, f64::max),
    );
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='760' height='{height}' font-family='sans-serif' font-size='13'>\n\
         <rect width='760' height='{height}' fill='#fff'/>\n\
         <text x='12' y='22' font-weight='bold'>Parsing speed in MB/s on one core, with the {} kernel; longer is faster</text>\n",
        kernel_name()
    );
    for (index, row) in rows.iter().enumerate() {
        let top = 38 + 46 * index;
        let _ = writeln!(svg, "<text x='12' y='{}'>{}</text>", top + 22, row.work);
        let bars = [
            (
                top,
                row.ours,
                "#1f6feb",
                format!("hunkit {:.0} ({:.1}×)", row.ours, row.ratio),
            ),
            (
                top + 18,
                row.theirs,
                "#8c959f",
                format!("{} {:.0}", row.peer, row.theirs),
            ),
        ];
        for (y, speed, colour, label) in bars {
            let width = 400.0 * speed / fastest;
            let _ = writeln!(
                svg,
                "<rect x='200' y='{y}' width='{width:.0}' height='16' fill='{colour}'/><text x='{:.0}' y='{}'>{label}</text>",
                206.0 + width,
                y + 13
            );
        }
    }
    svg + "</svg>\n"
}

fn main() {
    let mut rows = Vec::new();
    for Corpus { name, unified, v4a } in corpora() {
        #[rustfmt::skip]
        let contests: [(_, _, Work, _, Work); 8] = [
            ("Unified, counting", &unified, hunkit_count, "parsepatch", parsepatch),
            ("Unified, counting", &unified, hunkit_count, "diffy", diffy),
            ("Unified, counting", &unified, hunkit_count, "patch", patch_crate),
            ("Unified, counting", &unified, hunkit_count, "newline count", newline_count),
            ("Unified, every line", &unified, hunkit_visit, "parsepatch", parsepatch),
            ("V4A", &v4a, hunkit_count, "Codex", codex),
            ("V4A", &v4a, hunkit_count, "zenpatch", zenpatch),
            ("V4A", &v4a, hunkit_count, "the grammar on the full text", grammar_on_full_text),
        ];
        let contests = contests
            .into_iter()
            .filter(|(_, texts, ..)| !texts.is_empty());
        rows.extend(contests.map(|(work, texts, ours, peer, theirs)| {
            race(format!("{work}, {name}"), texts, ours, peer, theirs)
        }));
    }
    let line = |Row {
                    work,
                    peer,
                    ours,
                    theirs,
                    ratio,
                }: &Row| {
        format!(
            "| {work} | {} | {ours:.0} | {peer} | {theirs:.0} | {ratio:.*} |\n",
            kernel_name(),
            if *ratio < 1.0 { 2 } else { 1 }
        )
    };
    let table = TABLE_HEAD.to_owned() + &rows.iter().map(line).collect::<String>();
    print!("{table}");
    if std::env::args().any(|argument| argument == "--write") {
        let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs");
        let page = std::fs::read_to_string(docs.join("performance.md")).unwrap();
        let start = page
            .find(TABLE_HEAD)
            .expect("the page should have the table");
        let end = page[start..]
            .find("\n\n")
            .map_or(page.len(), |length| start + length + 1);
        std::fs::write(
            docs.join("performance.md"),
            [&page[..start], &table, &page[end..]].concat(),
        )
        .unwrap();
        std::fs::write(
            docs.join("speed.svg"),
            chart(
                &rows
                    .iter()
                    .filter(|row| {
                        matches!(row.peer, "parsepatch" | "Codex" | "diffy" | "zenpatch")
                            && row.work.ends_with("real")
                            && !row.work.contains("every line")
                    })
                    .collect::<Vec<_>>(),
            ),
        )
        .unwrap();
    }
}
