//! The docs say what the code does.

use crate::support::{Folder, HUNKIT, json_codes, project, run};
use hunkit::Code;

use std::fs;
use std::path::{Path, PathBuf};

fn page(path: &str) -> String {
    fs::read_to_string(project(path)).unwrap()
}

/// Every page of the manual.
fn pages() -> Vec<PathBuf> {
    let folders = ["docs", "docs/reference"].map(|folder| fs::read_dir(project(folder)).unwrap());
    let paths = folders
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        .collect()
}

fn assert_generated(path: &str, text: &str) {
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        fs::write(project(path), text).unwrap();
    }
    assert!(
        page(path) == text,
        "run `UPDATE_SNAPSHOTS=1 cargo test page_of`"
    );
}

/// A heading as a link spells it.
fn slug(heading: &str) -> String {
    let kept = heading.trim().replace(
        |mark: char| !mark.is_alphanumeric() && !" -_".contains(mark),
        "",
    );
    kept.to_lowercase().replace(' ', "-")
}

#[test]
fn a_page_is_named_for_its_title() {
    for path in pages().iter().filter(|path| !path.ends_with("README.md")) {
        let text = fs::read_to_string(path).unwrap();
        let title = text.lines().next().unwrap().trim_start_matches('#');
        assert_eq!(path.file_stem().unwrap(), &*slug(title));
    }
}

#[test]
fn every_link_leads_somewhere() {
    let at_the_top = [
        "README.md",
        "CHANGELOG.md",
        "CONTRIBUTING.md",
        "SECURITY.md",
    ]
    .map(project);
    for path in pages().into_iter().chain(at_the_top) {
        let text = fs::read_to_string(&path).unwrap();
        let links = text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("https:")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                path.clone()
            } else {
                path.with_file_name(file)
            };
            let has_heading = || {
                let text = fs::read_to_string(&target).unwrap();
                text.lines()
                    .filter(|line| line.starts_with('#'))
                    .any(|line| slug(line.trim_start_matches('#')) == heading)
            };
            assert!(
                target.exists() && (heading.is_empty() || has_heading()),
                "{path:?}: {link}"
            );
        }
    }
}

#[test]
fn the_page_of_codes_is_the_table() {
    let explained = Folder::new(&[])
        .run("hunkit lint --explain all", "")
        .exits(0)
        .text();
    let known = page("docs/reference/codes.md");
    let introduction = known.split("## ").next().unwrap();
    assert_generated(
        "docs/reference/codes.md",
        &format!("{introduction}{explained}"),
    );
}

/// The help of a command and of those below it. A flag is told of where it first appears.
fn help_of(command: &str, told: &mut std::collections::BTreeSet<String>) -> String {
    let help = Folder::new(&[])
        .run(&format!("{command} --help"), "")
        .exits(0)
        .text();
    let below = help
        .split_once("\nCommands:\n")
        .map_or("", |(_, rest)| rest.split("\n\n").next().unwrap());
    let names = below
        .lines()
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help");
    if !below.is_empty() {
        return names
            .map(|name| help_of(&format!("{command} {name}"), told))
            .collect();
    }
    let mut entries: Vec<(&str, String)> = Vec::new();
    for line in help.lines().take_while(|line| !line.starts_with("Example")) {
        let (depth, text) = (line.len() - line.trim_start().len(), line.trim());
        match entries.last_mut() {
            Some((_, meaning)) if depth > 6 && !text.is_empty() => *meaning += &format!(" {text}"),
            _ if depth > 0 && !text.is_empty() && !text.starts_with("-h, ") => {
                let (flag, meaning) = text.split_once("  ").unwrap_or((text, ""));
                entries.push((flag, format!(" {}", meaning.trim()).trim_end().into()));
            }
            _ if text.starts_with("-h, ") => entries.push(("", String::new())),
            _ => {}
        }
    }
    let (mut own, mut shared) = (String::new(), Vec::new());
    for (flag, meaning) in entries.into_iter().filter(|(flag, _)| !flag.is_empty()) {
        if told.insert(format!("{flag}{meaning}")) {
            own += &format!(
                "- `{flag}`{}{meaning}\n",
                if meaning.is_empty() { "" } else { ":" }
            );
        } else {
            shared.push(format!("`{flag}`"));
        }
    }
    let shared = if shared.is_empty() {
        String::new()
    } else {
        format!("\nAs above: {}.\n", shared.join(", "))
    };
    format!(
        "\n## {command}\n\n{}.\n\n{own}{shared}",
        help.lines().next().unwrap().trim_end_matches('.')
    )
}

#[test]
fn the_page_of_flags_is_the_help() {
    let flags = "# Flags\n\nThis page is made from each command's `--help`.\n".to_owned()
        + &help_of("hunkit", &mut Default::default());
    assert_generated("docs/reference/flags.md", &flags);
}

#[test]
fn every_codes_example_gives_that_code() {
    let folder = Folder::new(&[
        ("f.txt", "one\nsame\ntwo\nsame\n"),
        ("a.py", "def f():\n    return 1\ndef g():\n    return 2\n"),
    ]);
    folder.write("latin.txt", b"a\ncaf\xE9\n");
    for (code, (command, input)) in Code::ALL
        .iter()
        .map(|&code| (code, hunkit::internals::example(code)))
    {
        if !command.is_empty() {
            let report = folder
                .run(&format!("hunkit {command} --json"), input)
                .json();
            assert!(
                json_codes(&report).contains(&code.name()),
                "{code}: {report}"
            );
        }
    }
}

/// The commands in a page's `console` blocks, each with what is shown below it.
fn steps(page: &str) -> Vec<(&str, String)> {
    let (mut steps, mut fence): (Vec<(&str, String)>, _) = (Vec::new(), None);
    for line in page.lines() {
        match (fence, line.strip_prefix("$ ")) {
            (None, _) => {
                fence = line
                    .strip_suffix("console")
                    .filter(|marks| marks.starts_with("```"))
            }
            (Some(marks), _) if line == marks => fence = None,
            (_, Some(command)) => steps.push((command, String::new())),
            _ => steps.last_mut().unwrap().1 += &format!("{line}\n"),
        }
    }
    steps
}

/// Each page runs in a folder of its own. The first `cat` of a file creates it with the text shown.
#[test]
fn the_manuals_commands_print_what_it_shows() {
    let path = format!(
        "{}:{}",
        Path::new(HUNKIT).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let mut count = 0;
    for name in pages().into_iter().chain([project("README.md")]) {
        let (folder, page) = (Folder::new(&[]), fs::read_to_string(&name).unwrap());
        run(
            folder
                .command("cp")
                .arg("-r")
                .arg(project("examples"))
                .arg("."),
            "",
        )
        .exits(0);
        for (command, shown) in steps(&page) {
            let new_file = command
                .strip_prefix("cat ")
                .filter(|file| !file.contains(' ') && !folder.root.join(file).exists());
            if let Some(file) = new_file {
                folder.write(file, shown);
                continue;
            }
            let ran = run(
                folder
                    .command("sh")
                    .args(["-c", &format!("exec 2>&1; {command}")])
                    .env("PATH", &path),
                "",
            );
            count += 1;
            // A command shown without output need only succeed.
            if shown.is_empty() {
                ran.exits(0);
            } else {
                assert_eq!(
                    ran.text().trim_end(),
                    shown.trim_end(),
                    "{name:?}: {command}"
                );
            }
        }
    }
    assert!(count >= 5);
}

/// The rows of a page's tables that have this many cells, all in backticks, with their signs for white space read.
fn examples(page: &str, width: usize) -> Vec<Vec<String>> {
    let cell = |cell: &str| {
        cell.replace('⏎', "\n")
            .replace('→', "\t")
            .replace('·', "\u{A0}")
    };
    let row = |line: &str| {
        Some(
            line.strip_prefix("| `")?
                .strip_suffix("` |")?
                .split("` | `")
                .map(cell)
                .collect::<Vec<_>>(),
        )
    };
    fs::read_to_string(project(page))
        .unwrap()
        .lines()
        .filter_map(row)
        .filter(|row| row.len() == width)
        .collect()
}

fn edit(old: &str, new: &str) -> String {
    crate::support::call(
        "Edit",
        serde_json::json!({"file_path": "f", "old_string": old, "new_string": new}),
    )
}

#[test]
fn each_kind_of_repair_does_what_its_row_shows() {
    let mut rows = examples("docs/reference/repairs.md", 4);
    rows.extend(
        examples("docs/reference/repairs.md", 5)
            .into_iter()
            .map(|row| {
                vec![
                    row[0].clone(),
                    row[1].clone(),
                    edit(&row[2], &row[3]),
                    row[4].clone(),
                ]
            }),
    );
    assert_eq!(rows.len(), 14);
    for row in rows {
        let folder = Folder::new(&[("f", &row[1])]);
        folder.run("hunkit apply", &row[2]).exits(1);
        let report = folder
            .run("hunkit apply --repair --json", &row[2])
            .exits(0)
            .json();
        assert!(
            report["diagnostics"]
                .as_array()
                .unwrap()
                .iter()
                .any(|problem| problem["repair"]["kind"] == row[0]),
            "{}: {report}",
            row[0]
        );
        assert_eq!(folder.read("f"), row[3]);
    }
}

#[test]
fn each_doubt_is_refused_and_settled_as_its_row_shows() {
    let patch = |cell: &str| match cell.split_once(": ").unwrap() {
        ("V4A", hunks) => crate::support::v4a(hunks),
        ("DIFF", hunks) => format!("--- f\n+++ f\n{hunks}"),
        (_, texts) => texts
            .split_once(" ⇒ ")
            .map(|(old, new)| edit(old, new))
            .unwrap(),
    };
    let rows = examples("docs/reference/doubts.md", 4);
    assert_eq!(rows.len(), 12);
    for row in rows {
        let folder = Folder::new(&[("f", &row[1])]);
        let report = folder.run("hunkit apply --json", patch(&row[2])).json();
        assert!(
            report["ok"] == false && crate::support::json_codes(&report).contains(&&*row[0]),
            "{}: {report}",
            row[0]
        );
        folder.run("hunkit apply", patch(&row[3])).exits(0);
    }
}
