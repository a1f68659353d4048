//! `hunkit fuzz`.

use crate::support::{Folder, HUNKIT, run};
use serde_json::{Value, json};

#[test]
fn cases_are_reproducible_and_git_agrees_with_them() {
    let folder = Folder::new(&[]);
    for out in ["one", "two"] {
        folder
            .run(&format!("hunkit fuzz generate --out {out} --seed 3 --count 300 --mistakes --layout jsonl"), "")
            .exits(0);
    }
    let cases = folder.read("one/cases.jsonl");
    assert_eq!(cases, folder.read("two/cases.jsonl"));
    for feature in "repeated_blocks stacked_anchors crlf no_final_newline marker_like_content odd_name wrong_counts lost_prefix cut_off invented_context".split(' ') {
        assert!(cases.contains(&format!("\"{feature}\"")), "{feature}");
    }
    assert_eq!(
        folder
            .run("hunkit fuzz compare --json --count 80 -- git apply", "")
            .exits(0)
            .json()["formats"],
        json!(["unified"])
    );
}

#[test]
fn layouts_hold_the_same_case_and_never_overwrite() {
    let folder = Folder::new(&[]);
    folder
        .run("hunkit fuzz generate --out folders --count 1", "")
        .exits(0);
    folder
        .run(
            "hunkit fuzz generate --out corpus --count 1 --layout corpus",
            "",
        )
        .exits(0);
    assert_eq!(
        folder.read("folders/case-0-00000/patch"),
        folder.read("corpus/case-0-00000")
    );
    folder
        .run(
            "hunkit apply -C folders/case-0-00000/before corpus/case-0-00000",
            "",
        )
        .exits(0);
    assert_eq!(
        folder
            .run(
                "hunkit diff folders/case-0-00000/before folders/case-0-00000/after",
                ""
            )
            .exits(0)
            .text(),
        ""
    );
    folder
        .run("hunkit fuzz generate --out folders --count 1", "")
        .exits(2);
}

#[test]
fn compare_finds_nothing_against_hunkit() {
    let card = Folder::new(&[])
        .run(
            "hunkit fuzz compare --json --mistakes --count 120 -- hunkit apply",
            "",
        )
        .exits(0)
        .json();
    assert_eq!(
        (&card["outcomes"]["right"], &card["formats"]),
        (&json!(120), &json!(["v4a", "unified"]))
    );
}

#[test]
fn compare_finds_and_shrinks_the_faults_of_codexs_rules() {
    let folder = Folder::new(&[]);
    let card = folder
        .run(
            "hunkit fuzz compare --json --format v4a -- hunkit apply --dialect codex",
            "",
        )
        .exits(1)
        .json();
    let finding = |outcome: &str, feature: &str| -> &Value {
        card["findings"]
            .as_array()
            .unwrap()
            .iter()
            .find(|each| each["outcome"] == outcome && each["features"] == json!([feature]))
            .unwrap_or_else(|| panic!("{card}"))
    };
    for found in [
        finding("silently_wrong", "anchored_insertion"),
        finding("refused", "stacked_anchors"),
    ] {
        assert!(
            folder
                .read(&format!(
                    "{}/patch",
                    found["minimal_case"].as_str().unwrap()
                ))
                .lines()
                .count()
                <= 8,
            "{found}"
        );
    }
}

#[test]
fn compare_tells_each_kind_of_failure() {
    for (script, outcome) in [
        ("true", "silently_wrong"),
        ("false", "refused"),
        ("touch x; false", "partial_write"),
        ("kill -9 $$", "crash"),
        ("sleep 600", "hang"),
        ("python3 -c 1/0", "crash"),
    ] {
        let (folder, limit) = (
            Folder::new(&[]),
            if outcome == "hang" { "0.7" } else { "60" },
        );
        // It does its first case, the plainest, rightly.
        let marker = folder.root.join("began").display().to_string();
        let script = format!("if [ -e \"$0\" ]; then {script}; else touch \"$0\"; git apply; fi");
        let arguments = [
            "fuzz",
            "compare",
            "--json",
            "--format",
            "unified",
            "--count",
            "1",
            "--timeout",
            limit,
            "--",
            "sh",
            "-c",
            &script,
            &marker,
        ];
        assert_eq!(
            run(folder.command(HUNKIT).args(arguments), "")
                .exits(1)
                .json()["outcomes"][outcome],
            1,
            "{script}"
        );
    }
}

#[test]
fn repair_corrects_the_mistakes_of_every_format_and_falls_into_no_trap() {
    for format in ["v4a", "unified", "blocks", "edits"] {
        let line = format!(
            "hunkit fuzz compare --json --mistakes --count 150 --format {format} -- hunkit apply --repair"
        );
        let card = Folder::new(&[]).run(&line, "").exits(0).json();
        let [mistakes, repaired] = ["slips", "mended"].map(|key| card[key].as_u64().unwrap());
        assert!(mistakes > 20 && 10 * repaired >= 8 * mistakes, "{card}");
    }
}

#[test]
fn parsers_are_held_against_the_generators_counts() {
    let folder = Folder::new(&[]);
    folder
        .run(
            "hunkit fuzz compare --parser --count 80 -- git apply --numstat",
            "",
        )
        .exits(0);
    folder
        .run(
            "hunkit fuzz compare --parser --mistakes --count 120 -- hunkit stat --numstat",
            "",
        )
        .exits(0);
    folder.write("two-files.sh", "git apply --numstat | head -n 2");
    let card = folder
        .run(
            "hunkit fuzz compare --parser --json --count 24 -- sh two-files.sh",
            "",
        )
        .exits(1)
        .json();
    assert_eq!(card["findings"][0]["outcome"], "silently_wrong");
}

#[test]
fn a_command_that_cannot_do_the_plainest_case_stops_the_run_with_its_output() {
    let ran = Folder::new(&[])
        .run("hunkit fuzz compare -- sh missing.sh", "")
        .exits(2);
    assert!(
        ran.stderr.contains("plainest case") && ran.stderr.matches("missing.sh").count() == 2,
        "{}",
        ran.stderr
    );
}

#[test]
fn bench_checks_another_parsers_counts() {
    let folder = Folder::new(&[(
        "p.diff",
        &crate::support::unified("@@ -1 +1,2 @@\n-a\n+b\n+c\n"),
    )]);
    let bench = |command: &str| {
        run(
            folder
                .command(HUNKIT)
                .args(["bench", "p.diff", "--against", command]),
            "",
        )
    };
    assert!(
        bench("git apply --numstat")
            .exits(0)
            .text()
            .contains("the counts agree")
    );
    assert!(
        bench("sh -c 'git apply --numstat | uniq'")
            .exits(1)
            .text()
            .contains("DIFFER")
    );
    bench("true").exits(2);
}

#[test]
fn the_plainest_case_is_what_git_writes() {
    let case = hunkit::generate::Case::plainest(hunkit::Format::Unified);
    let folder = Folder::new(&[("file0.txt", &case.before["file0.txt"])]);
    folder.run("git init -q", "").exits(0);
    folder.run("git add .", "").exits(0);
    folder.write("file0.txt", &case.after["file0.txt"]);
    assert_eq!(folder.run("git diff", "").text(), case.patch);
}

#[test]
fn every_shape_occurs_and_can_be_skipped() {
    use hunkit::generate::{Case, shapes};
    let formats = [hunkit::Format::Unified, hunkit::Format::V4a];
    let cases = |skipped: &[&str]| {
        Vec::from_iter((0..800).flat_map(|seed| {
            Case::from_seed_without(seed, formats[seed as usize % 2], false, skipped).features
        }))
    };
    let (all, some) = (cases(&[]), cases(&["binary", "mail"]));
    // A library's case is text.
    assert_eq!(
        Vec::from_iter(shapes().into_iter().filter(|shape| !all.contains(shape))),
        ["not_utf8"]
    );
    assert!(!some.contains(&"binary") && !some.contains(&"mail") && some.contains(&"link"));
}

/// It refuses links and copies, and dies of a lone CR.
const WORKER: &str = r#"
import base64, json, subprocess, sys
for case in map(json.loads, sys.stdin):
    patch = case["patch"].encode() if "patch" in case else base64.b64decode(case["patch_base64"])
    assert b"a\rb" not in patch
    rows = subprocess.run(["git", "apply", "--numstat"], input=patch, capture_output=True).stdout.decode()
    print(json.dumps({"exit": int(b" 120000\n" in patch or b"\ncopy to " in patch), "stdout": rows}), flush=True)
"#;

#[test]
fn each_fault_of_a_worker_is_one_finding_that_can_be_replayed() {
    let folder = Folder::new(&[("worker.py", WORKER)]);
    let card = folder.run("hunkit fuzz compare --parser --format unified --json --count 100 --worker -j 2 -- python3 worker.py", "").exits(1).json();
    let findings = card["findings"].as_array().unwrap();
    let with = |shape: &str| {
        findings
            .iter()
            .filter(|each| each["features"].as_array().unwrap().contains(&json!(shape)))
            .count()
    };
    assert_eq!(
        (findings.len(), ["link", "copy", "lone_cr"].map(with)),
        (3, [1; 3]),
        "{card}"
    );
    assert!(
        folder
            .read(&format!(
                "{}/report.md",
                findings[0]["minimal_case"].as_str().unwrap()
            ))
            .contains("```diff\ndiff --git")
    );
    folder
        .run(
            "hunkit fuzz replay hunkit-findings --worker -- python3 worker.py",
            "",
        )
        .exits(1);
    folder
        .run(
            "hunkit fuzz replay hunkit-findings -- git apply --numstat",
            "",
        )
        .exits(0);
    folder.run("hunkit fuzz replay . -- true", "").exits(2);
}

#[test]
fn what_a_worker_says_of_files_is_checked() {
    for (files, code) in [
        (
            r#"[{"path": "file0.txt", "op": "update", "hunks": [[1, 3, 1, 3]]}]"#,
            1,
        ),
        (r#"[{"hunks": [[1, 3, 2, 3]]}]"#, 2),
        (r#"[{"pth": "a"}]"#, 2),
    ] {
        // The answer fits the plainest case at best, which decides whether the run goes on.
        let folder = Folder::new(&[(
            "worker.sh",
            &format!("while read -r case; do echo '{{\"files\": {files}}}'; done"),
        )]);
        folder
            .run(
                "hunkit fuzz compare --parser --format unified --count 3 --worker -- sh worker.sh",
                "",
            )
            .exits(code);
    }
}

#[test]
fn a_repositorys_commits_serve_parsers_and_appliers() {
    let folder = Folder::new(&[
        ("a b", "1\n2\n"),
        ("logo", "\0\u{1}"),
        (".gitattributes", "* -diff\n"),
    ]);
    folder.run("git init -q", "").exits(0);
    for change in ["true", "git mv logo mark", "cp mark copy", "rm copy"] {
        folder.run(change, "").exits(0);
        folder.run("git add .", "").exits(0);
        folder
            .run("git -c user.name=a -c user.email=a@b commit -qm change", "")
            .exits(0);
    }
    for command in [
        "--parser -- git apply --numstat",
        "-- git apply",
        "-- hunkit apply",
    ] {
        assert_eq!(
            folder
                .run(
                    &format!("hunkit fuzz compare --json --from-git . {command}"),
                    ""
                )
                .exits(0)
                .json()["cases"],
            4
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn no_process_is_left_behind() {
    let folder = Folder::new(&[]);
    folder.write("forks.sh", format!("for run in '' setsid; do $run sleep 600 & echo $! >> {}/pids; done\ngit apply --numstat", folder.root.display()));
    folder
        .run(
            "hunkit fuzz compare --parser --format unified --count 3 -- sh forks.sh",
            "",
        )
        .exits(0);
    let pids = folder.read("pids");
    assert!(
        pids.lines().count() >= 8
            && !pids
                .lines()
                .any(|pid| std::path::Path::new("/proc").join(pid).exists())
    );
}
