//! What a patch leaves behind: its syntax and encoding, and how close it comes to a reference.

use crate::support::{Folder, HUNKIT, call, json_codes, run, unified, v4a};
use serde_json::{Value, json};

fn lint(path: &str, before: Option<&str>, after: &str) -> Value {
    let folder = Folder::new(&Vec::from_iter(before.map(|before| (path, before))));
    folder
        .run(
            "hunkit lint --json -C .",
            call("Write", json!({"file_path": path, "content": after})),
        )
        .json()
}

#[test]
fn broken_syntax_is_news_only_where_the_file_parsed_or_is_new() {
    for (path, before, after, is_broken) in [
        ("a.yml", Some("a: 1\n"), "a: 1\n b: 2\n", true),
        ("a.toml", None, "a = 1\na = 2\n", true),
        ("a.json", Some("{}\n"), "{\"a\": 1,}\n", true),
        ("a.json", Some("{} // c\n"), "{\"a\": 1,} // c\n", false),
        (
            "a.json",
            Some("{} // c\n"),
            "{\"a\": 1 \"b\": 2} // c\n",
            true,
        ),
        ("a.json", Some("{\n"), "{{\n", false),
        (
            "a.yaml",
            Some("{{- if .b }}\na: 1\n{{- end }}\n"),
            "a: {{ .b }}: c\n",
            false,
        ),
        ("a.c", None, "int main( {\n", false),
        ("a.h", Some("int f(void);\n"), "int f(void;\n", false),
        ("a.js", None, "const a = <b>c</b>;\nreturn a;\n", false),
        ("a.js", None, "// @flow\nconst a: number = 1;\n", false),
        ("a.py", None, "for a in b:\n    break\nawait c()\n", false),
        ("a.py", None, "def f():\n    break\n", true),
        ("a.go", None, "package a\nvar b = 1", false),
        ("a.py", Some("\u{FEFF}x = 1\r\n"), "x = 2\n", false),
        ("a.txt", None, "(\n", false),
    ] {
        assert_eq!(
            json_codes(&lint(path, before, after)).contains(&"broken_syntax"),
            is_broken,
            "{path}: {after}"
        );
    }
    let report = lint("a.py", Some("x = 1\n"), "x = 1\ny = = 2\n");
    assert_eq!(
        (&report["ok"], &report["diagnostics"][0]["nearest"]["line"]),
        (&json!(true), &json!(2))
    );
    assert!(report["feedback"].as_str().unwrap().contains("2|y = = 2"));
}

#[test]
fn no_nesting_overflows_the_stack() {
    for (path, start, part) in [
        ("a.py", "", "("),
        ("a.py", "", "-"),
        ("a.py", "", "1+"),
        ("a.py", "f", "()"),
        ("a.py", "a", ".a"),
        ("a.py", "", "lambda:"),
        ("a.py", "", "1 if 1 else "),
        ("a.ts", "", "("),
        ("a.ts", "", "[\"]\","),
        ("a.tsx", "", "<a>\n"),
        ("a.js", "", "a="),
        ("a.rs", "", "&"),
        ("a.go", "", "("),
        ("a.json", "", "["),
        ("a.jsonc", "", "["),
        ("a.toml", "a = ", "["),
        ("a.toml", "", "a."),
        ("a.yaml", "", "["),
        ("a.yaml", "", "- "),
    ] {
        let report = lint(path, None, &format!("{start}{})\n", part.repeat(200_000)));
        // Code that is too deep is not judged.
        let is_data = [".json", ".toml", ".yaml"]
            .iter()
            .any(|ending| path.contains(ending));
        assert_eq!(report["applies"], true, "{part}");
        assert!(
            !is_data || json_codes(&report).contains(&"broken_syntax"),
            "{part}"
        );
    }
    // The parser's time would double with each level.
    let guesses = format!("{}1{}", "a<(b=".repeat(40), ")".repeat(40));
    assert_eq!(lint("a.ts", None, &guesses)["applies"], true);
}

#[test]
fn effect_and_symbols_say_what_changed() {
    let python = "class Oven:\n    def grill(self):\n        \"Hot.\"\n        if self.on:\n            a('x y')\n            b()\n\n    def warm(self):\n        c()\n";
    let rust = "impl<T> Oven<T> {\n    fn grill() { a(1); }\n}\n";
    let go = "package a\nfunc (o *Oven) Grill() { a(1) }\n";
    let script = "const grill = () => {\n  return a(1);\n};\n";
    for (path, file, old, new, effect, symbols) in [
        ("a.py", python, "x y", "x  y", "code", "Oven.grill modified"),
        (
            "a.py",
            python,
            "    b()",
            "b()",
            "code",
            "Oven.grill modified",
        ),
        (
            "a.py",
            python,
            "Hot.",
            "Cold.",
            "comments",
            "Oven.grill modified",
        ),
        ("a.py", python, "c()", "c( )", "whitespace", ""),
        (
            "a.py",
            python,
            "warm",
            "cool",
            "code",
            "Oven.cool added, Oven.warm removed",
        ),
        ("a.py", python, "warm", "warm", "none", ""),
        ("a.rs", rust, "1", "2", "code", "Oven.grill modified"),
        (
            "a.go",
            go,
            "1",
            "1 /* b */",
            "comments",
            "Oven.Grill modified",
        ),
        (
            "a.ts",
            script,
            "return ",
            "return\n",
            "code",
            "grill modified",
        ),
        (
            "a.c",
            "int *grill(void) { a(1); }\n",
            "1",
            "2",
            "code",
            "grill modified",
        ),
        ("a.txt", "a b\n", " ", "\n", "whitespace", ""),
        ("a.txt", "a b\n", "b", "# b", "code", ""),
    ] {
        let stat = &lint(path, Some(file), &file.replace(old, new))["files"][0];
        let word = |symbol: &Value, key: &str| symbol[key].as_str().unwrap().to_owned();
        let listed = stat["symbols"]
            .as_array()
            .unwrap()
            .iter()
            .map(|symbol| word(symbol, "name") + " " + &word(symbol, "change"));
        assert_eq!(
            (
                stat["effect"].as_str().unwrap(),
                &*Vec::from_iter(listed).join(", ")
            ),
            (effect, symbols),
            "{path}: {new}"
        );
    }
}

#[test]
fn no_syntax_keeps_the_doubts() {
    let folder = Folder::new(&[("a.py", "x = 1\n"), ("a.json", "{}\n")]);
    let lint = |path, old, new| {
        let edit = call(
            "Edit",
            json!({"file_path": path, "old_string": old, "new_string": new}),
        );
        folder
            .run("hunkit lint --json --no-syntax -C .", edit)
            .json()
    };
    let report = lint("a.py", "1", "(1");
    assert_eq!(
        (&report["diagnostics"], report["files"][0].get("effect")),
        (&json!([]), None)
    );
    assert_eq!(json_codes(&lint("a.json", "{}", "{")), ["broken_syntax"]);
}

#[test]
fn v4a_names_the_definition_where_context_would_be_longer() {
    let body = "    first_of_many()\n".repeat(9);
    let twin = |name: &str, value: u32| format!("def {name}():\n{body}    heat({value})\n{body}");
    let folder = Folder::new(&[("a.py", &(twin("warm", 1) + &twin("grill", 1)))]);
    let after = twin("warm", 1) + &twin("grill", 2);
    let patch = folder
        .run("hunkit diff --to v4a a.py -", &after)
        .exits(0)
        .text();
    assert!(
        patch.contains("\n@@ def grill():\n") && patch.lines().count() == 12,
        "{patch}"
    );
    folder.run("hunkit apply", patch).exits(0);
    assert_eq!(folder.read("a.py"), after);
}

#[test]
fn an_undo_restores_a_broken_file() {
    let folder = Folder::new(&[("a.json", "{\n")]);
    folder
        .run(
            "hunkit apply --undo back",
            call("Write", json!({"file_path": "a.json", "content": "{}\n"})),
        )
        .exits(0);
    folder.run("hunkit apply back", "").exits(0);
    assert_eq!(folder.read("a.json"), "{\n");
}

#[test]
#[cfg_attr(windows, ignore = "needs the programs of Unix")]
fn a_check_gets_no_shell_and_never_comes_from_data() {
    let folder = Folder::new(&[("f", "a\n"), ("policy.json", r#"{"check": ["f=touch x"]}"#)]);
    let checked = |check: &str| {
        run(
            folder.command(HUNKIT).args([
                "apply",
                "--json",
                "--error",
                "broken_syntax",
                "--check",
                check,
            ]),
            v4a("-a\n+b\n"),
        )
    };
    assert_eq!(
        json_codes(&checked("f=grep -q a").exits(1).json()),
        ["broken_syntax"]
    );
    assert_eq!(
        json_codes(&checked("f=no-such-program").exits(2).json()),
        ["io_error"]
    );
    folder
        .run("hunkit lint -C . --policy policy.json", v4a("-a\n+b\n"))
        .exits(2);
    folder.run("hunkit batch -C .", json!({"patch": v4a("-a\n+b\n"), "check": ["f=touch x"], "constraints": {"check": ["f=touch x"]}}).to_string());
    checked("f=echo ; touch x").exits(0);
    assert_eq!(
        (folder.read("f"), folder.root.join("x").exists()),
        ("b\n".into(), false)
    );
}

#[test]
fn untouched_bytes_survive_an_encoding_and_an_undo() {
    // Shift-JIS has two codes for `≒`, and an encoder would choose the other.
    let (folder, before) = (Folder::new(&[]), b"\x87\x90\nb\n");
    folder.write("f", before);
    folder
        .run("hunkit apply --encoding shift_jis", v4a("-≒\n+≒ 1\n"))
        .exits(1);
    folder
        .run("hunkit apply --encoding shift_jis", v4a("-b\n+¥\n"))
        .exits(1);
    folder
        .run(
            "hunkit apply --encoding shift_jis --undo ../undo",
            v4a(" ≒\n-b\n+あ\n"),
        )
        .exits(0);
    assert_eq!(
        std::fs::read(folder.root.join("f")).unwrap(),
        b"\x87\x90\n\x82\xA0\n"
    );
    folder.run("hunkit apply ../undo", "").exits(0);
    assert_eq!(std::fs::read(folder.root.join("f")).unwrap(), before);

    folder.write("f", "a\n");
    folder.write("picture", b"\x81");
    let sections = "*** Delete File: picture\n*** Delete File: f\n*** Add File: f\n+あ\n";
    folder
        .run(
            "hunkit apply --encoding shift_jis",
            crate::support::envelope(sections),
        )
        .exits(0);
    assert_eq!(std::fs::read(folder.root.join("f")).unwrap(), b"\x82\xA0\n");

    folder.write("f", b"\xFE\xFF\0a\0\r\0\n");
    folder
        .run(
            "hunkit apply --undo ../undo",
            call("Write", json!({"file_path": "f", "content": "é\n"})),
        )
        .exits(0);
    assert_eq!(
        std::fs::read(folder.root.join("f")).unwrap(),
        b"\xFE\xFF\0\xE9\0\r\0\n"
    );
    folder.run("hunkit apply ../undo", "").exits(0);
    assert_eq!(
        std::fs::read(folder.root.join("f")).unwrap(),
        b"\xFE\xFF\0a\0\r\0\n"
    );
}

#[test]
fn records_are_compared_with_their_references_in_any_format() {
    let record = |patch: String| {
        format!(
            "{}\n",
            json!({"model_patch": patch, "patch": unified("@@ -1,2 +1,2 @@\n-a\n+b\n c\n"), "files": {"f": "a\nc\n"}})
        )
    };
    let edit = call(
        "Edit",
        json!({"file_path": "f", "old_string": "a\nc", "new_string": "b\nc"}),
    );
    let rows = [
        record(edit),
        record(v4a("-a\n+x\n")),
        record("No.".into()),
        json!({"model_patch": v4a("-a\n")}).to_string(),
    ]
    .concat();
    let ran = Folder::new(&[]).run("hunkit batch --against patch --summary", rows);
    let compared = |same: bool, overlap: f64, similarity: f64| json!({"same_result": same, "files_overlap": overlap, "similarity": similarity});
    assert_eq!(
        Vec::from_iter(
            ran.json_lines()
                .iter()
                .map(|report| report["against"].clone())
        ),
        [
            compared(true, 1.0, 1.0),
            compared(false, 1.0, 0.3),
            compared(false, 0.0, 0.0),
            Value::Null
        ]
    );
    assert!(
        ran.stderr
            .contains("3 rows\n  and 1 that could not be judged\n  valid            66.7%"),
        "{}",
        ran.stderr
    );
}

#[test]
fn a_piped_diff_is_annotated_in_the_file_that_it_changes() {
    let folder = Folder::new(&[]);
    let annotations = folder
        .run(
            "hunkit lint --messages github --forbid TODO",
            unified("@@ -10,3 +20,3 @@\n a\n-b\n c\n+TODO\n"),
        )
        .exits(1)
        .text();
    assert!(
        annotations.starts_with("::error file=f,line=22,title=forbidden_text::"),
        "{annotations}"
    );
    folder.run("hunkit lint", "").exits(1);
    folder.run("hunkit lint --allow-empty -C .", "").exits(0);
    folder
        .run("hunkit lint --allow-empty", "No patch.")
        .exits(1);
}
