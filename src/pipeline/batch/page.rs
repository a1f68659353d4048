//! A summary as one web page. It has no script, and loads nothing.

use super::summary::{Sample, Summary};
use crate::text::{plural, printable};

const HEAD: &str = include_str!("page.html");

/// Every piece of a user's text passes through here.
fn escaped(text: &str) -> String {
    let lines: Vec<_> = text
        .lines()
        .map(|line| printable(line.as_bytes()))
        .collect();
    lines
        .join("\n")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}

/// `label` is HTML.
fn bar(label: &str, count: usize, total: usize) -> String {
    let share = 100.0 * count as f64 / total as f64;
    format!(
        "<tr><th>{label}<td class=number>{share:.1}%<td class=number>{count} of {total}<td class=bar><div style=\"width:{share:.1}%\"></div>\n"
    )
}

fn sample(
    Sample {
        line,
        id,
        text,
        feedback,
        ..
    }: &Sample,
    is_open: bool,
) -> String {
    let diff_line = |line: &str| match line.as_bytes().first() {
        Some(b'+') => format!("<ins>{}</ins>\n", escaped(line)),
        Some(b'-') => format!("<del>{}</del>\n", escaped(line)),
        _ => escaped(line) + "\n",
    };
    let (open, diff) = (
        if is_open { " open" } else { "" },
        String::from_iter(text.lines().map(diff_line)),
    );
    let message = if feedback.is_empty() {
        String::new()
    } else {
        format!("<pre class=message>{}</pre>", escaped(feedback))
    };
    format!(
        "<details{open}><summary>Row {line} <code>{}</code></summary>{message}<pre>{diff}</pre></details>\n",
        escaped(id)
    )
}

impl Summary {
    /// The shares, the codes, and the sample rows.
    pub fn page(&self) -> String {
        let mut page = format!("{HEAD}<h1>{}</h1>\n", plural(self.rows, "row"));
        page.extend(
            self.warning()
                .map(|warning| format!("<p>{}</p>\n", escaped(&warning))),
        );
        page += "<table>\n";
        page.extend(
            self.shares()
                .filter(|&(.., total)| total > 0)
                .map(|(name, count, total)| bar(name, count, total)),
        );
        page += "</table>\n";
        page.extend(
            self.mean_similarity()
                .map(|mean| format!("<p>Mean similarity: {mean:.3}</p>\n")),
        );
        let codes = self.codes_by_count();
        if !codes.is_empty() {
            page += "<h2>Codes</h2>\n<table>\n";
            page.extend(codes.iter().map(|(code, count)| {
                bar(
                    &format!("<a href=\"#{code}\"><code>{code}</code></a>"),
                    *count,
                    self.rows,
                )
            }));
            page += "</table>\n";
        }
        let mut groups: Vec<_> = self.samples.iter().collect();
        groups.sort_by_key(|(code, _)| {
            codes
                .iter()
                .position(|(counted, _)| Some(counted.name()) == **code)
                .unwrap_or(codes.len() + usize::from(code.is_none()))
        });
        for (code, samples) in groups {
            page += &code.map_or("<h2>Rows that pass</h2>\n".into(), |code| {
                format!("<h2 id=\"{code}\"><code>{code}</code></h2>\n")
            });
            page.extend(
                samples
                    .iter()
                    .enumerate()
                    .map(|(index, each)| sample(each, index == 0)),
            );
        }
        page
    }
}
