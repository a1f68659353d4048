//! The docs say what the code does.

use crate::support::{Folder, HUNKIT, json_codes, project, run};
use hunkit::Code;

use std::fs;
use std::path::Path;

fn page(path: &str) -> String {
    fs::read_to_string(project(path)).unwrap()
}

#[test]
fn the_page_of_codes_is_the_table() {
    let explained = Folder::new(&[])
        .run("hunkit lint --explain all", "")
        .exits(0)
        .text();
    assert!(
        page("docs/codes.md").ends_with(&explained),
        "replace the entries with the output of `hunkit lint --explain all`"
    );
}

#[test]
fn every_codes_example_gives_that_code() {
    let folder = Folder::new(&[
        ("f.txt", "one\ntwin\ntwo\ntwin\n"),
        ("a.py", "def f():\n    return 1\ndef g():\n    return 2\n"),
    ]);
    folder.write("wide.txt", b"\xFF\xFEa\0\n\0");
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

/// Runs each `$ hunkit` line in the README's `console` blocks, and compares what follows it.
#[test]
fn the_readmes_commands_print_what_it_shows() {
    let folder = Folder::new(&[]);
    run(
        folder
            .command("cp")
            .arg("-r")
            .arg(project("examples"))
            .arg("."),
        "",
    )
    .exits(0);
    let path = format!(
        "{}:{}",
        Path::new(HUNKIT).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let readme = page("README.md");
    let blocks = readme
        .split("```console")
        .skip(1)
        .map(|block| block.split("\n```").next().unwrap());
    let steps: Vec<_> = blocks
        .flat_map(|block| block.split("\n$ ").skip(1))
        .map(|step| step.split_once('\n').unwrap_or((step, "")))
        .collect();
    assert!(steps.len() >= 4);
    for (command, shown) in steps {
        let ran = run(
            folder
                .command("sh")
                .args(["-c", &format!("exec 2>&1; {command}")])
                .env("PATH", &path),
            "",
        );
        // A command shown without output prints timings, and need only succeed.
        if shown.is_empty() {
            drop(ran.exits(0))
        } else {
            assert_eq!(ran.text().trim_end(), shown.trim_end(), "{command}")
        }
    }
}
