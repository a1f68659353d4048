//! Reads a page of cases. `README.md` has the format.

use crate::support::Entry;
use std::collections::BTreeMap;
use std::ops::Range;

#[derive(Clone, Default)]
pub struct Case {
    pub name: String,
    pub arguments: Vec<String>,
    pub input: Vec<u8>,
    pub before: BTreeMap<String, Entry>,
    /// `None` for a file that is removed.
    pub changes: BTreeMap<String, Option<Entry>>,
    pub errors: Vec<String>,
    pub reported: Vec<String>,
    pub not_reported: Vec<String>,
    pub totals: BTreeMap<String, serde_json::Value>,
    pub snapshot: Vec<u8>,
    /// Where the snapshot's fence lies in the page.
    pub snapshot_at: Range<usize>,
}

const FIRST_PICTURE: u32 = '␀' as u32;

fn bytes_of(pictured: &str) -> Vec<u8> {
    let mut rest = pictured.strip_suffix("∎\n").unwrap_or(pictured);
    let mut bytes = Vec::new();
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        match first {
            '␀'..='␠' => bytes.push((first as u32 - FIRST_PICTURE) as u8),
            '‹' => {
                bytes.push(u8::from_str_radix(&rest[length..length + 2], 16).unwrap());
                length = "‹FF›".len();
            }
            _ => bytes.extend(rest[..length].bytes()),
        }
        rest = &rest[length..];
    }
    bytes
}

/// The fence that holds a command's output.
pub fn fenced(output: &str) -> String {
    let longest_run = output.split(|each| each != '`').map(str::len).max();
    let marks = "`".repeat(longest_run.unwrap_or(0).max(2) + 1);
    let lines = output.lines().map(|line| {
        let text = line.trim_end_matches(' ');
        format!("{text}{}\n", "␠".repeat(line.len() - text.len()))
    });
    format!("{marks}text\n{}{marks}\n", lines.collect::<String>())
}

pub fn cases(page: &str) -> Vec<Case> {
    let (mut cases, mut label, mut rest) = (Vec::<Case>::new(), "", page);
    while let Some((line, below)) = rest.split_once('\n') {
        let start = page.len() - rest.len();
        rest = below;
        if let Some(name) = line.strip_prefix("## ") {
            cases.push(Case {
                name: name.into(),
                ..Case::default()
            });
        } else if line.starts_with("```") {
            let closing = format!("{}\n", line.trim_end_matches(char::is_alphabetic));
            let lines = below
                .split_inclusive('\n')
                .take_while(|line| *line != closing);
            let (text, after) = below.split_at(lines.map(str::len).sum());
            rest = &after[closing.len()..];
            let case = cases.last_mut().unwrap();
            case.take_fence(label, bytes_of(text), start..page.len() - rest.len());
        } else if let Some(case) = cases.last_mut().filter(|_| !line.is_empty()) {
            label = line;
            case.take_line(line);
        }
    }
    cases
}

/// What comes before the first backtick, and each text in backticks.
fn parts(line: &str) -> (&str, Vec<String>) {
    let quoted = line.split('`').skip(1).step_by(2);
    let quoted = quoted.map(|text| String::from_utf8(bytes_of(text)).unwrap());
    (line.split('`').next().unwrap().trim(), quoted.collect())
}

impl Case {
    fn take_line(&mut self, line: &str) {
        match parts(line) {
            ("Run", command) => self.arguments = shlex::split(&command[0]).unwrap().split_off(1),
            ("Removed", path) => _ = self.changes.insert(path[0].clone(), None),
            ("Refused:", codes) => self.errors = codes,
            ("Reports:", codes) => self.reported = codes,
            ("Does not report:", codes) => self.not_reported = codes,
            ("Totals:", json) => self.totals = serde_json::from_str(&json[0]).unwrap(),
            ("Before" | "After" | "Output:", _) => {}
            _ => panic!("{}: cannot read the line {line:?}", self.name),
        }
    }

    fn take_fence(&mut self, label: &str, text: Vec<u8>, at: Range<usize>) {
        let entry = |text| match label.rsplit('`').next().unwrap() {
            ", executable:" => Entry::Executable(text),
            ", a link:" => Entry::Link(String::from_utf8(text).unwrap().into()),
            _ => Entry::File(text),
        };
        match parts(label) {
            ("Run", _) => self.input = text,
            ("Before", path) => _ = self.before.insert(path[0].clone(), entry(text)),
            ("After", path) => _ = self.changes.insert(path[0].clone(), Some(entry(text))),
            ("Output:", _) => (self.snapshot, self.snapshot_at) = (text, at),
            _ => panic!("{}: a fence stands below {label:?}", self.name),
        }
    }
}
