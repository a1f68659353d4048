//! `lint`, its fixes, and policies.

use crate::support::{Entry, Folder, codes, envelope, json_codes, unified, v4a};
use hunkit::{Code, Options, Policy};

fn found(patch: &str, policy: &str) -> Vec<Code> {
    let mut options = Options::default();
    options.policy = Policy::from_json(policy.as_bytes()).unwrap();
    codes(&hunkit::lint(
        &hunkit::parse(patch.as_bytes(), &options),
        None,
        &options,
    ))
}

#[test]
fn whitespace_findings_are_those_of_git_diff_check() {
    let folder = Folder::new(&[
        ("old", "a\n"),
        ("f", "a\nb \n \tc\n<<<<<<< x\n=======\n========\n\n"),
    ]);
    let by_git = folder.run("git diff --no-index --check old f", "").text();
    let lines_by_git: Vec<u64> = by_git
        .lines()
        .filter_map(|line| line.strip_prefix("f:")?.split(':').next()?.parse().ok())
        // Unlike git, hunkit takes a lone `=======` for the underline of a heading.
        .filter(|&line| line != 5)
        .collect();
    let report = folder
        .run(
            "hunkit lint --json",
            folder.run("hunkit diff old f", "").stdout,
        )
        .exits(0)
        .json();
    let lines: Vec<_> = report["diagnostics"]
        .as_array()
        .unwrap()
        .iter()
        .map(|problem| problem["line"].as_u64().unwrap() - 5)
        .collect();
    assert_eq!((lines.len(), lines), (4, lines_by_git));
}

#[test]
fn elisions_are_told_from_code() {
    let is_flagged =
        |line: &str| found(&v4a(&format!("-load()\n+{line}\n")), "{}") == [Code::ElidedCode];
    for line in [
        "// ... existing code ...",
        "    # rest of the file remains the same",
        "/* ... other methods unchanged */",
        "... (rest unchanged)",
    ] {
        assert!(is_flagged(line), "{line}");
    }
    for line in [
        "...existing,",
        "[first, ...remaining] = list",
        "    ...",
        "# Loading...",
        "# Returns the rest of the list.",
    ] {
        assert!(!is_flagged(line), "{line}");
    }
}

#[test]
fn secrets_and_hidden_characters_are_flagged_but_templates_and_emoji_are_not() {
    let adding = |path: &str, line: &str| {
        found(&envelope(&format!("*** Add File: {path}\n+{line}\n")), "{}")
    };
    assert_eq!(adding("app/.env.local", "x"), [Code::CredentialFile]);
    assert_eq!(
        adding("notes", "-----BEGIN RSA PRIVATE KEY-----"),
        [Code::CredentialFile]
    );
    assert_eq!(adding("a.py", "if x\u{202E}:"), [Code::InvisibleCharacter]);
    assert_eq!(adding(".env.example", "👩\u{200D}🔬"), []);
}

#[test]
fn globs_that_forbid_are_broad_and_those_that_permit_are_narrow() {
    let is_refused = |path: &str, policy: &str| {
        !found(&envelope(&format!("*** Delete File: {path}\n")), policy).is_empty()
    };
    assert!(is_refused("a/Secrets/b/c", r#"{"deny": ["secrets"]}"#));
    assert!(is_refused("src/../ci/run", r#"{"allow": ["src/**"]}"#));
    assert!(
        is_refused("vendor/src/a", r#"{"allow": ["src"]}"#)
            && !is_refused("src/a/b", r#"{"allow": ["src"]}"#)
    );
    assert!(
        is_refused("src/a/b", r#"{"allow": ["src/*"]}"#)
            && !is_refused("a/b.py", r#"{"allow": ["*.py"]}"#)
    );
    assert!(is_refused(
        "checks/a",
        r#"{"allow_tests_edit": false, "test_globs": ["checks"]}"#
    ));
    assert!(is_refused(
        "a/deps.edn",
        r#"{"allow_deps_edit": false, "deps_globs": ["deps.edn"]}"#
    ));
}

#[test]
fn path_rules_judge_where_a_link_leads() {
    let folder = Folder::new(&[("tests/check.py", "a\n")]);
    folder.put("f", &Entry::Link("tests/check.py".into()));
    assert_eq!(
        json_codes(
            &folder
                .run("hunkit apply --json --deny-tests", v4a("-a\n+b\n"))
                .exits(1)
                .json()
        ),
        ["tests_edit_not_allowed"]
    );
    assert_eq!(folder.read("f"), "a\n");
}

#[test]
fn a_file_counts_once_and_binary_data_cannot_slip_under_a_line_limit() {
    let sections =
        "*** Update File: a\n-1\n*** Update File: ./a\n*** Move to: b\n*** Update File: b\n-2\n";
    assert_eq!(
        found(&envelope(sections), r#"{"max_files_changed": 1}"#),
        []
    );
    let binary = String::from_utf8(hunkit::internals::binary_diff(
        "f",
        b"many\nlines\n",
        false,
        11,
    ))
    .unwrap();
    assert_eq!(
        found(&binary, r#"{"max_lines_changed": 1}"#),
        [Code::LineCountUnknown]
    );
}

#[test]
fn a_policy_file_is_read_however_it_was_saved_and_never_in_part() {
    let (folder, policy) = (Folder::new(&[]), "\u{FEFF}{\r\n\"max_lines_changed\": 1}");
    for saved in [
        policy.into(),
        policy
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    ] {
        folder.write("policy", saved);
        folder
            .run("hunkit lint --policy policy", v4a("-a\n+b\n"))
            .exits(1);
        folder
            .run("hunkit lint --policy policy --max-lines 2", v4a("-a\n+b\n"))
            .exits(0);
    }
    for (bad, cause) in [
        (r#"{"max_lines": 1}"#, "unknown field `max_lines`"),
        ("[]", "JSON object"),
        (r#"{"forbid": ["("]}"#, "bad pattern"),
    ] {
        folder.write("policy", bad);
        assert!(
            folder
                .run("hunkit lint --policy policy", v4a("-a\n"))
                .exits(2)
                .stderr
                .contains(cause),
            "{bad}"
        );
    }
}

#[test]
fn codes_can_be_ignored_or_raised_but_errors_stay() {
    let (folder, patch) = (Folder::new(&[]), v4a("-a\n+b \n"));
    assert_eq!(
        folder
            .run("hunkit lint --strict --ignore trailing_whitespace", &patch)
            .exits(0)
            .stderr,
        ""
    );
    assert!(
        folder
            .run("hunkit lint --error trailing_whitespace", &patch)
            .exits(1)
            .stderr
            .starts_with("error[trailing_whitespace]")
    );
    assert!(
        folder
            .run("hunkit lint --ignore context_not_found", &patch)
            .exits(2)
            .stderr
            .contains("can be ignored")
    );
    assert!(
        folder
            .run("hunkit lint --explain trunkated", "")
            .exits(2)
            .stderr
            .contains("`truncated`")
    );
}

#[test]
fn diagnostics_render_for_a_terminal_and_for_github() {
    let folder = Folder::new(&[("a,b", &v4a("+x \n")), ("good", &v4a("+x\n"))]);
    let ran = folder.run("hunkit lint a,b missing good", "").exits(2);
    assert!(
        ran.stderr.contains(" --> a,b:3:3\n  |\n3 | +x \n  |   ^\n"),
        "{}",
        ran.stderr
    );
    assert_eq!(
        ran.text(),
        "a,b: ok (0 errors, 1 warning)\ngood: ok (0 errors, 0 warnings)\n"
    );
    let github = folder
        .run("hunkit lint --messages github a,b", "")
        .exits(0)
        .text();
    assert!(
        github.starts_with("::warning file=a%2Cb,line=3,col=3,title=trailing_whitespace::f: "),
        "{github}"
    );
}

#[test]
fn dialects_disagree_says_what_each_would_do() {
    let report = Folder::new(&[("f", "a\nb\n")])
        .run(
            "hunkit lint --json -C .",
            format!("Here:\n{}", v4a("@@ a\n+x\n")),
        )
        .exits(0)
        .json();
    let expected = "Codex would give `f` the line `b` in place of `x` at line 2; the Agents SDK would produce the intended files";
    assert_eq!(report["diagnostics"][1]["message"], expected);
}

#[test]
fn fixing_never_turns_an_insertion_at_the_top_into_a_new_file() {
    let (folder, hunk) = (Folder::new(&[("f", "a\n")]), "@@ -1 +1,2 @@\n+x\n");
    let fenced = |diff: String| format!("```\n{diff}```\n");
    let refused = folder
        .run("hunkit lint --fix", fenced(unified(hunk)))
        .exits(1);
    assert!(
        refused.stdout.is_empty() && refused.stderr.contains("error[unrepresentable]"),
        "{}",
        refused.stderr
    );
    assert!(
        refused.stderr.contains("(patch line 4)"),
        "{}",
        refused.stderr
    );
    let fixed = |flags: &str, patch: String| {
        folder
            .run(&format!("hunkit lint --fix{flags}"), patch)
            .exits(0)
            .text()
    };
    assert!(
        fixed(" -C . --ignore unanchored_insertion", fenced(unified(hunk)))
            .ends_with("@@ -1 +1,2 @@\n+x\n a\n")
    );
    assert_eq!(
        fixed(" --unidiff-zero", fenced(unified(hunk))),
        unified("@@ -0,0 +1 @@\n+x\n")
    );
    assert_eq!(
        fixed("", fenced(format!("--- /dev/null\n+++ b/n\n{hunk}"))),
        "--- /dev/null\n+++ b/n\n@@ -0,0 +1 @@\n+x\n"
    );
    assert_eq!(fixed("", v4a(hunk)), v4a(hunk));
}

#[test]
fn guesses_need_unsafe_fixes_and_use_the_file() {
    let (folder, patch) = (
        Folder::new(&[("f", "a\nb\nc\n")]),
        unified("@@ -1,3 +1,5 @@\n a\n+x\nb\ny\n c\n"),
    );
    assert!(
        folder
            .run("hunkit lint --fix -C .", &patch)
            .exits(1)
            .stdout
            .is_empty()
    );
    let fixed = folder
        .run("hunkit lint --fix --unsafe-fixes -C .", &patch)
        .exits(0);
    assert!(
        fixed
            .text()
            .ends_with("@@ -1,3 +1,5 @@\n a\n+x\n b\n+y\n c\n")
            && fixed.stderr.contains("guessed_fix")
    );
    assert_eq!(
        folder
            .run(
                "hunkit lint --fix --unsafe-fixes",
                "*** Begin Patch\n*** Add File: n\n+a\nb\n"
            )
            .exits(0)
            .text(),
        envelope("*** Add File: n\n+a\n+b\n")
    );
    folder
        .run(
            "hunkit lint --fix --unsafe-fixes",
            "*** Begin Patch\n*** Add File: n\n+cut sh",
        )
        .exits(1);
}
