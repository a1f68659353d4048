//! What reaches the disk, and what never does.

use crate::support::{Entry, Folder, HUNKIT, envelope, json_codes, v4a};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;

#[track_caller]
fn assert_untouched(folder: &Folder, flags: &str, patch: &str, code: &str) {
    let before = folder.entries();
    let report = folder
        .run(&format!("hunkit apply --json {flags}"), patch)
        .exits(1)
        .json();
    assert!(json_codes(&report).contains(&code), "{report}");
    assert_eq!(folder.entries(), before);
}

#[test]
fn no_dialect_leaves_the_root_or_enters_git() {
    let folder = Folder::new(&[("../outside", "secret\n"), (".git/config", "x\n")]);
    for (link, target) in [
        ("up", "..".into()),
        ("out", folder.root.join("../outside")),
        ("meta", ".git".into()),
    ] {
        folder.put(link, &Entry::Link(target));
    }
    let beside = folder.root.with_file_name("rootless").display().to_string();
    for dialect in ["safe", "codex", "agents"] {
        for path in [
            "../outside",
            "up/outside",
            "out",
            "meta/config",
            ".GIT/config",
            &beside,
        ] {
            assert_untouched(
                &folder,
                &format!("--dialect {dialect}"),
                &envelope(&format!("*** Update File: {path}\n@@\n+x\n")),
                "path_escapes_root",
            );
        }
    }
    let link = "diff --git a/new b/new\nnew file mode 120000\n--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+..\n\\ No newline at end of file\n";
    assert_untouched(
        &folder,
        "",
        &format!("{link}--- /dev/null\n+++ b/new/x\n@@ -0,0 +1 @@\n+x\n"),
        "path_escapes_root",
    );
}

#[test]
fn absolute_paths_inside_the_real_or_virtual_root_are_fine() {
    let folder = Folder::new(&[("f", "1\n")]);
    folder.put("../alias", &Entry::Link("root".into()));
    let edit =
        |path: &str, old: u8| envelope(&format!("*** Update File: {path}\n-{old}\n+{}\n", old + 1));
    folder
        .run(
            "hunkit apply",
            edit(&format!("{}/f", folder.root.display()), 1),
        )
        .exits(0);
    folder
        .run(
            "hunkit apply",
            edit(
                &format!("{}/f", folder.root.with_file_name("alias").display()),
                2,
            ),
        )
        .exits(0);
    folder
        .run(
            "hunkit apply --virtual-root /mnt/data",
            edit("/mnt/data/f", 3),
        )
        .exits(0);
    assert_eq!(folder.read("f"), "4\n");
}

#[test]
fn permissions_survive_an_update_and_a_move() {
    let folder = Folder::new(&[("f", "a\n")]);
    fs::set_permissions(folder.root.join("f"), fs::Permissions::from_mode(0o660)).unwrap();
    folder
        .run(
            "hunkit apply --fsync --dialect codex",
            v4a("*** Move to: d/g\n-a\n+b\n"),
        )
        .exits(0);
    assert_eq!(
        (
            folder.read("d/g"),
            fs::metadata(folder.root.join("d/g"))
                .unwrap()
                .permissions()
                .mode()
                & 0o777
        ),
        ("b\n".into(), 0o660)
    );
}

#[test]
fn a_move_onto_a_link_to_its_source_keeps_the_content() {
    let folder = Folder::new(&[("f", "a\n")]);
    folder.put("link", &Entry::Link("f".into()));
    folder
        .run(
            "hunkit apply --dialect codex",
            v4a("*** Move to: link\n-a\n+b\n"),
        )
        .exits(0);
    assert_eq!(folder.read("link"), "b\n");
}

#[test]
fn a_fifo_is_refused_without_being_opened() {
    let folder = Folder::new(&[]);
    folder.run("mkfifo f", "").exits(0);
    assert_eq!(
        json_codes(
            &folder
                .run("hunkit apply --json", v4a("-a\n"))
                .exits(1)
                .json()
        ),
        ["not_a_file"]
    );
}

#[test]
fn files_and_folders_do_not_replace_each_other_by_accident() {
    let folder = Folder::new(&[("d/kept", "x\n"), ("f", "x\n")]);
    for sections in [
        "*** Add File: d\n+x\n",
        "*** Delete File: d\n",
        "*** Add File: f/x\n+x\n",
        "*** Add File: n/x\n+x\n*** Add File: n\n+x\n",
    ] {
        assert_untouched(&folder, "--overwrite", &envelope(sections), "not_a_file");
    }
}

#[test]
fn sizes_past_a_limit_are_refused() {
    let folder = Folder::new(&[("f", "0123456789\n")]);
    assert_untouched(
        &folder,
        "--max-file-bytes 10",
        &v4a("+x\n"),
        "limit_exceeded",
    );
    assert_untouched(
        &folder,
        "--max-file-bytes 12",
        &v4a("+x\n"),
        "limit_exceeded",
    );
    assert_untouched(
        &folder,
        "--max-json-depth 1",
        r#"[{"type": "delete_file", "path": "f"}]"#,
        "limit_exceeded",
    );
    let bomb =
        String::from_utf8(hunkit::internals::binary_diff("f", &[0; 5000], false, 5000)).unwrap();
    assert_untouched(&folder, "--max-binary-bytes 4999", &bomb, "limit_exceeded");
    folder
        .run("hunkit apply --max-binary-bytes 5000", bomb)
        .exits(0);
}

#[test]
fn a_binary_patch_for_other_content_is_refused() {
    let folder = Folder::new(&[("f", "a\0"), ("new", "b\0")]);
    let diff = folder.run("hunkit diff f new", "").exits(0).text();
    folder.write("f", "c\0");
    assert_untouched(&folder, "", &diff, "invalid_binary");
}

#[test]
fn an_interrupt_during_the_write_leaves_the_whole_new_tree() {
    let folder = Folder::new(&[]);
    folder.write(
        "../patch",
        envelope(
            &(0..3000)
                .map(|number| format!("*** Add File: {number}\n+x\n"))
                .collect::<String>(),
        ),
    );
    let mut child = folder
        .command(HUNKIT)
        .args(["apply", "../patch"])
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    while fs::read_dir(&folder.root).unwrap().next().is_none() {
        assert!(
            child
                .try_wait()
                .unwrap()
                .is_none_or(|status| status.success())
        );
    }
    folder
        .run("sh", format!("kill -TERM {}", child.id()))
        .exits(0);
    let status = child.wait().unwrap();
    assert!(status.signal() == Some(15) || status.success());
    let names: Vec<_> = fs::read_dir(&folder.root)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    assert!(names.len() == 3000 && names.iter().all(|name| name.parse::<u32>().is_ok()));
}

#[test]
fn a_staged_undo_that_a_kill_left_is_in_no_diff_and_recover_removes_it() {
    let folder = Folder::new(&[
        ("old/a", "1\n"),
        ("new/a", "2\n"),
        ("new/.hunkit-tmp-one-undo-x", ""),
    ]);
    let diff = folder.run("hunkit diff old new", "").exits(0).text();
    assert!(diff.contains("+2") && !diff.contains("hunkit"), "{diff}");
    folder.run("hunkit recover", "").exits(0);
    assert!(!folder.root.join("new/.hunkit-tmp-one-undo-x").exists());
}
