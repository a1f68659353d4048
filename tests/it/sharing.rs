//! Other writers, signals, odd file systems and small patches that cost much.

use crate::support::{Entry, Folder, HUNKIT, envelope, json_codes, run, v4a};
use hunkit::{Code, DiskTree, Options};
use std::time::Duration;

#[test]
fn processes_and_threads_that_edit_one_file_all_land() {
    let lines = |word: &str| {
        (0..40)
            .map(|number| format!("{word} {number}\n"))
            .collect::<String>()
    };
    let folder = Folder::new(&[("sub/f", &lines("old"))]);
    let tree = DiskTree::open(&folder.root).unwrap();
    std::thread::scope(|scope| {
        for number in 0..40 {
            let (folder, tree) = (&folder, &tree);
            let patch = move |to: &str| {
                envelope(&format!(
                    "*** Add File: {to}new/{number}\n+x\n*** Update File: {to}f\n-old {number}\n+new {number}\n"
                ))
            };
            scope.spawn(move || match number % 2 {
                // One root lies inside the other.
                0 => drop(folder.run("hunkit apply -C sub", patch("")).exits(0)),
                _ => drop(
                    tree.apply(
                        &hunkit::parse(patch("sub/").as_bytes(), &Options::default()),
                        &Options::default(),
                    )
                    .unwrap(),
                ),
            });
        }
    });
    assert_eq!(
        (folder.read("sub/f"), folder.entries().len()),
        (lines("new"), 41)
    );
}

#[test]
fn waiting_for_another_writer_is_bounded() {
    let folder = Folder::new(&[("f", "a\n")]);
    let tree = DiskTree::open(&folder.root).unwrap();
    let writer = tree.writer(Duration::ZERO).unwrap();
    assert_eq!(
        tree.writer(Duration::ZERO)
            .unwrap_err()
            .report()
            .diagnostics[0]
            .code,
        Code::Locked
    );
    let report = folder
        .run("hunkit apply --json --wait 0.05", v4a("-a\n+b\n"))
        .exits(2)
        .json();
    assert_eq!(json_codes(&report), ["locked"]);
    drop(writer);
    folder
        .run("hunkit apply --wait 0", v4a("-a\n+b\n"))
        .exits(0);
}

#[test]
fn a_journal_of_version_1_stops_every_command_until_it_is_recovered() {
    // As the last release left them, when it was killed between the two files.
    let journal = include_str!("../data/journal-version-1.txt");
    let id = journal.split('"').nth(5).unwrap();
    let [first, second] = [0, 1].map(|step| format!(".hunkit-tmp-{id}-{step}"));
    let folder = Folder::new(&[
        (".hunkit-journal", journal),
        ("f", "new\n"),
        (&first, "old\n"),
        ("g", "old\n"),
        (&second, "new\n"),
    ]);
    let torn = folder.entries();
    for command in [
        "apply",
        "apply --dry-run",
        "lint -C .",
        "convert --to unified",
    ] {
        let ran = folder
            .run(&format!("hunkit {command}"), v4a("-new\n+x\n"))
            .exits(2);
        assert!(
            ran.stderr.contains("hunkit recover") && folder.entries() == torn,
            "{}",
            ran.stderr
        );
    }
    assert!(
        folder
            .run("hunkit recover", "")
            .exits(0)
            .stderr
            .contains("of 2 files was undone")
    );
    assert_eq!(
        folder.entries(),
        Folder::new(&[("f", "old\n"), ("g", "old\n")]).entries()
    );
    assert_eq!(
        folder.run("hunkit recover", "").exits(0).text(),
        "nothing to recover\n"
    );
}

#[test]
fn no_patch_can_plant_a_journal() {
    let folder = Folder::new(&[]);
    folder.put("link", &Entry::Link(".hunkit-journal".into()));
    for path in [".hunkit-journal", "link"] {
        let report = folder
            .run(
                "hunkit apply --json --overwrite",
                envelope(&format!("*** Add File: {path}\n+x\n")),
            )
            .exits(1)
            .json();
        assert_eq!(json_codes(&report), ["invalid_path"]);
    }
}

#[test]
fn the_saved_undo_restores_every_byte_and_mode_by_hunkit_and_by_git() {
    for judge in ["hunkit apply", "git apply"] {
        let folder = Folder::new(&[("f", "a\r\nb"), ("data", "\0\x01"), ("taken", "mine\n")]);
        folder.put("run", &Entry::Executable(b"x\n".into()));
        let before = folder.entries();
        let patch = v4a(
            "*** Move to: taken\n-b\n+c\n*** Delete File: run\n*** Delete File: data\n*** Add File: run/n\n+x\n",
        );
        folder
            .run("hunkit apply --overwrite --undo f", &patch)
            .exits(2);
        folder
            .run("hunkit apply --overwrite --undo undo.diff", &patch)
            .exits(0);
        let undo = folder.read("undo.diff");
        std::fs::remove_file(folder.root.join("undo.diff")).unwrap();
        folder.run(judge, undo).exits(0);
        assert_eq!(folder.entries(), before, "{judge}");
    }
}

fn shell(folder: &Folder, script: &str, input: &str) -> crate::support::Ran {
    run(
        folder
            .command("sh")
            .args(["-c", script])
            .env("HUNKIT", HUNKIT),
        input,
    )
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_output_does_not_hide_that_the_patch_was_applied() {
    let folder = Folder::new(&[("f", "a\n")]);
    let ran = shell(&folder, "\"$HUNKIT\" apply > /dev/full", &v4a("-a\n+b\n")).exits(0);
    assert!(
        ran.stderr.contains("the patch was applied") && folder.read("f") == "b\n",
        "{}",
        ran.stderr
    );
}

#[test]
fn a_limit_on_file_sizes_rolls_back() {
    let folder = Folder::new(&[("f", "a\n")]);
    let before = folder.entries();
    let patch = v4a(&format!(
        "-a\n+b\n*** Add File: d/big\n{}",
        "+line\n".repeat(5000)
    ));
    assert!(
        shell(&folder, "ulimit -f 8; \"$HUNKIT\" apply", &patch)
            .exits(2)
            .stderr
            .contains("ulimit -f")
    );
    assert_eq!(folder.entries(), before);
}

#[test]
#[cfg(target_os = "linux")]
fn an_ignored_hangup_stays_ignored() {
    let script = "trap '' HUP; \"$HUNKIT\" fuzz compare --count 2 --format unified -- sh -c 'kill -HUP $PPID; git apply'";
    shell(&Folder::new(&[]), script, "").exits(0);
}

#[test]
fn hard_links_are_edited_apart() {
    let folder = Folder::new(&[("f", "a\n")]);
    folder.run("ln f F", "").exits(0);
    folder
        .run("hunkit apply", v4a("-a\n+b\n*** Update File: F\n-a\n+c\n"))
        .exits(0);
    assert_eq!([folder.read("f"), folder.read("F")], ["b\n", "c\n"]);
}

/// `HUNKIT_CASELESS` names a folder on a file system that ignores letter case.
#[test]
#[ignore = "needs such a file system; `.ci/mounts` makes one"]
fn two_spellings_of_a_name_are_one_file() {
    let git_pair = "diff --git a/README.md b/README.md\nnew file mode 100644\n--- /dev/null\n+++ b/README.md\n@@ -0,0 +1 @@\n+new\n\
        diff --git a/readme.md b/readme.md\ndeleted file mode 100644\n--- a/readme.md\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-a\n-b\n";
    let cases = [
        (
            envelope("*** Delete File: readme.md\n*** Add File: README.md\n+new\n"),
            0,
            "new\n",
        ),
        (git_pair.into(), 0, "new\n"),
        (
            envelope("*** Update File: readme.md\n*** Move to: README.md\n-a\n+A\n"),
            0,
            "A\nb\n",
        ),
        (
            "diff --git a/readme.md b/README.md\nrename from readme.md\nrename to README.md\n"
                .into(),
            0,
            "a\nb\n",
        ),
        (
            envelope("*** Update File: readme.md\n-a\n+A\n*** Update File: README.md\n-b\n+B\n"),
            0,
            "A\nB\n",
        ),
        (envelope("*** Add File: README.md\n+new\n"), 1, "a\nb\n"),
        (
            envelope("*** Add File: n\n+1\n*** Add File: N\n+2\n"),
            2,
            "a\nb\n",
        ),
    ];
    for (patch, exit, after) in cases {
        let root = tempfile::tempdir_in(std::env::var("HUNKIT_CASELESS").unwrap()).unwrap();
        std::fs::write(root.path().join("readme.md"), "a\nb\n").unwrap();
        run(
            std::process::Command::new(HUNKIT)
                .arg("apply")
                .current_dir(&root),
            &patch,
        )
        .exits(exit);
        let left: Vec<_> = root
            .path()
            .read_dir()
            .unwrap()
            .map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap())
            .collect();
        assert_eq!(left, [after], "{patch}");
    }
}

#[test]
#[ignore = "needs the right to mount; `.ci/mounts` runs it"]
fn a_bind_mounted_file_is_named_and_an_overlays_lower_folder_is_replaced() {
    let folder = Folder::new(&[("f", "a\n"), ("g", "a\n"), ("lower/d/x", "x\n")]);
    let ran = shell(
        &folder,
        "mount --bind g f; \"$HUNKIT\" apply; code=$?; umount f; exit $code",
        &v4a("-a\n+b\n*** Add File: n\n+x\n"),
    );
    assert!(ran.exits(2).stderr.contains("mount point") && folder.entries().len() == 3);
    let script = "set -e; mkdir top merged; mount -t tmpfs none top; mkdir top/upper top/work
        mount -t overlay none -o lowerdir=lower,upperdir=top/upper,workdir=top/work merged
        \"$HUNKIT\" apply -C merged >&2; cat merged/d; umount merged top";
    assert_eq!(
        shell(
            &folder,
            script,
            &envelope("*** Delete File: d/x\n*** Add File: d\n+file\n")
        )
        .exits(0)
        .text(),
        "file\n"
    );
}

#[test]
fn a_link_is_copied_as_a_link_and_edited_through() {
    let folder = Folder::new(&[(".git/config", "a\n"), ("real", "a\n")]);
    folder.put("g", &Entry::Link(".git/config".into()));
    folder.put("f", &Entry::Link("real".into()));
    folder
        .run(
            "hunkit apply",
            "diff --git a/g b/c\ncopy from g\ncopy to c\n",
        )
        .exits(0);
    folder.run("hunkit apply", v4a("-a\n+b\n")).exits(0);
    assert!(folder.root.join("c").is_symlink() && folder.read("real") == "b\n");
}

#[test]
fn all_the_bytes_of_a_plan_have_a_budget() {
    let folder = Folder::new(&[("f", &"x".repeat(1 << 20))]);
    let copies: String = (0..20)
        .map(|number| format!("diff --git a/f b/c{number}\ncopy from f\ncopy to c{number}\n"))
        .collect();
    let codes = |flags: &str| {
        json_codes(
            &folder
                .run(&format!("hunkit lint --json -C . {flags}"), &copies)
                .json(),
        )
        .join(" ")
    };
    assert_eq!(
        [
            codes(""),
            codes("--max-plan-bytes 9000000"),
            codes("--max-files 1")
        ],
        ["", "limit_exceeded", "max_files_changed_exceeded"]
    );
}

#[test]
fn the_largest_line_numbers_overflow_nothing() {
    let folder = Folder::new(&[("f", "a\nb\nc\n")]);
    let hunks =
        "@@ -4294967295,2 +4294967295,2 @@\n a\n-b\n+B\n@@ -4294967295,4294967295 +1 @@\n-c\n+C\n";
    for command in [
        "lint",
        "lint --repair -C .",
        "convert --to unified --no-files",
        "apply",
    ] {
        folder
            .run(
                &format!("hunkit {command}"),
                format!("```\n{}```\n", crate::support::unified(hunks)),
            )
            .exits(0);
    }
    assert_eq!(folder.read("f"), "a\nB\nC\n");
}
