//! Runs each case in the pages of this folder through the command, as a test of its own.

mod page;
#[path = "../it/support.rs"]
#[allow(dead_code)]
mod support;

use libtest_mimic::{Arguments, Trial};
use page::Case;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;
use support::{Entry, Folder, HUNKIT, Ran, json_codes, project, run};

/// The suites whose patches are also rewritten as diffs, for git and GNU patch to apply.
const REWRITTEN: &[(&str, &[&str])] = &[
    ("reports", &["convert", "--to", "unified"]),
    ("unified-replies", &["lint", "--fix", "-C", "."]),
];
const JUDGES: &[&str] = &[
    "git apply",
    "patch -p1 --binary --force --no-backup-if-mismatch",
];

/// By page and offset, the snapshots that are to be written anew.
type Updates = BTreeMap<(PathBuf, usize), (Range<usize>, String)>;
static UPDATES: Mutex<Updates> = Mutex::new(BTreeMap::new());

impl Case {
    fn folder(&self, is_changed: bool) -> Folder {
        let folder = Folder::new(&[]);
        let before = self.before.iter().map(|(path, entry)| (path, Some(entry)));
        let changes = self.changes.iter().filter(|_| is_changed);
        let changes = changes.map(|(path, entry)| (path, entry.as_ref()));
        for (path, entry) in BTreeMap::from_iter(before.chain(changes)) {
            entry.inspect(|entry| folder.put(path, entry));
        }
        folder
    }

    fn run(&self, folder: &Folder, arguments: &[String], more: &[&str]) -> Ran {
        let mut command = folder.command(HUNKIT);
        run(command.args(more).args(arguments), &self.input)
    }

    fn run_with(&self, flag: &str) -> Ran {
        let folder = self.folder(false);
        let ran = self.run(&folder, &self.arguments[1..], &[&self.arguments[0], flag]);
        let ran = ran.exits(i32::from(!self.errors.is_empty()));
        assert_eq!(folder.entries(), self.folder(true).entries());
        ran
    }

    fn check_report(&self) {
        let report = self.run_with("--json").json();
        let problems = report["diagnostics"].as_array().unwrap().iter();
        let errors = problems.filter(|problem| problem["severity"] == "error");
        let errors: BTreeSet<_> = errors
            .map(|error| error["code"].as_str().unwrap())
            .collect();
        assert_eq!(errors, self.errors.iter().map(String::as_str).collect());
        let codes = json_codes(&report);
        let has = |code: &String| codes.contains(&code.as_str());
        assert!(self.reported.iter().all(has), "{codes:?}");
        assert!(!self.not_reported.iter().any(has), "{codes:?}");
        for (key, wanted) in &self.totals {
            assert_eq!(&report["totals"][key], wanted, "{key}");
        }
    }

    fn check_snapshot(&self, page: &Path) {
        let ran = self.run_with("--messages=plain");
        let output = ran.stderr.clone() + &ran.text();
        if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
            let update = (self.snapshot_at.clone(), page::fenced(&output));
            UPDATES
                .lock()
                .unwrap()
                .insert((page.into(), self.snapshot_at.start), update);
        } else {
            assert_eq!(output, String::from_utf8_lossy(&self.snapshot));
        }
    }

    fn check_rewriting(&self, rewriting: &[&str]) {
        for judge in JUDGES {
            let folder = self.folder(false);
            let diff = self
                .run(&folder, &self.arguments[1..], rewriting)
                .exits(0)
                .stdout;
            let said = folder.run(judge, diff).text();
            assert_eq!(
                folder.entries(),
                self.folder(true).entries(),
                "{judge}: {said}"
            );
        }
    }

    /// Whether it has a mode, a link, a name that Windows refuses, or a shell to run.
    fn needs_unix(&self) -> bool {
        let after = self
            .changes
            .iter()
            .filter_map(|(path, entry)| Some((path, entry.as_ref()?)));
        let mut files = self.before.iter().chain(after);
        files.any(|(path, entry)| path.contains('\t') || !matches!(entry, Entry::File(_)))
            || self.arguments.iter().any(|word| word == "--check")
    }
}

fn trials(page: &Path) -> Vec<Trial> {
    let suite = page.file_stem().unwrap().to_str().unwrap();
    let rewriting = REWRITTEN
        .iter()
        .find(|(name, _)| cfg!(unix) && *name == suite);
    let trial = |case: Case| {
        let (page, is_ignored) = (page.to_owned(), !cfg!(unix) && case.needs_unix());
        Trial::test(format!("{suite}::{}", case.name), move || {
            case.check_report();
            case.check_snapshot(&page);
            if let Some((_, rewriting)) = rewriting.filter(|_| !case.changes.is_empty()) {
                case.check_rewriting(rewriting);
            }
            Ok(())
        })
        .with_ignored_flag(is_ignored)
    };
    let cases = page::cases(&std::fs::read_to_string(page).unwrap());
    cases.into_iter().map(trial).collect()
}

fn main() -> ExitCode {
    let entries = std::fs::read_dir(project("tests/cases")).unwrap();
    let paths: BTreeSet<_> = entries.map(|entry| entry.unwrap().path()).collect();
    let is_page = |path: &&PathBuf| {
        path.extension().is_some_and(|kind| kind == "md") && !path.ends_with("README.md")
    };
    let trials = paths.iter().filter(is_page).flat_map(|page| trials(page));
    let conclusion = libtest_mimic::run(&Arguments::from_args(), trials.collect());
    // From the end of a page up, so that the offsets stay true.
    for ((page, _), (range, fence)) in UPDATES.lock().unwrap().iter().rev() {
        let mut text = std::fs::read_to_string(page).unwrap();
        if text[range.clone()] != *fence {
            text.replace_range(range.clone(), fence);
            std::fs::write(page, text).unwrap();
        }
    }
    conclusion.exit_code()
}
