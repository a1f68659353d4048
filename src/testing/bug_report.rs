//! A finding as Markdown, fit to paste into a bug tracker.

use super::answers::numstat_of;
use super::findings::Finding;
use super::sample::Files;
use super::trial::Subject;
use bstr::ByteSlice;
use std::path::Path;

fn fenced(title: &str, language: &str, text: &[u8]) -> Vec<u8> {
    let longest = text
        .split(|&byte| byte != b'`')
        .map(<[u8]>::len)
        .max()
        .unwrap_or(0);
    let fence = "`".repeat(3.max(longest + 1));
    let newline = if text.ends_with(b"\n") { "" } else { "\n" };
    [
        format!("\n{title}:\n\n{fence}{language}\n").as_bytes(),
        text,
        format!("{newline}{fence}\n").as_bytes(),
    ]
    .concat()
}

fn listed(files: &Files) -> Vec<u8> {
    let line = |(path, (mode, content)): (&String, &(_, super::sample::Bytes))| {
        format!("{path:?} ({mode:?}): {:?}\n", content.0.as_bstr())
    };
    String::from_iter(files.iter().map(line)).into()
}

pub(super) fn of(Finding { sample, trial, .. }: &Finding, subject: &Subject) -> Vec<u8> {
    let shapes = if sample.shapes.is_empty() {
        "a plain edit".into()
    } else {
        sample.features().join(", ")
    };
    let name = |word: &std::ffi::OsString| {
        Path::new(word)
            .file_name()
            .unwrap_or(word)
            .to_string_lossy()
            .into_owned()
    };
    let command = Vec::from_iter(subject.command.iter().map(name)).join(" ");
    let mut report = format!(
        "# {}: {shapes}\n\nFound by hunkit {}, in `{command}`.\n",
        trial.outcome.name(),
        env!("CARGO_PKG_VERSION")
    )
    .into_bytes();
    report.extend(fenced("The patch", "diff", &sample.patch.0));
    if !sample.patch.0.is_utf8() || sample.patch.0.contains(&b'\r') {
        report.extend(fenced(
            "The same with escapes, since pasting may change its bytes",
            "text",
            sample.patch.0.escape_ascii().to_string().as_bytes(),
        ));
    }
    if subject.is_parser {
        report.extend(fenced(
            "Expected, as `git apply --numstat` prints it",
            "text",
            &numstat_of(sample),
        ));
        report.extend(fenced(
            "In full",
            "json",
            serde_json::json!(sample.counts).to_string().as_bytes(),
        ));
    } else {
        report.extend(fenced("The files before", "text", &listed(&sample.before)));
        report.extend(fenced(
            "Expected",
            "text",
            &listed(if sample.must_refuse {
                &sample.before
            } else {
                &sample.after
            }),
        ));
        report.extend(fenced("Found", "text", &listed(&trial.files)));
    }
    // A stack trace names the user's folders.
    let folders = [
        (std::env::current_dir().ok(), "."),
        (std::env::home_dir(), "~"),
    ];
    let folders = folders.iter().filter_map(|(folder, short)| {
        Some((
            folder.as_ref().filter(|folder| folder.parent().is_some())?,
            short,
        ))
    });
    let output = folders.fold(trial.output.clone(), |output, (folder, short)| {
        output.replace(folder.as_os_str().as_encoded_bytes(), short)
    });
    report.extend(fenced("The output", "text", &output));
    report
}
