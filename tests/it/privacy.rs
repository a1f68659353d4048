//! Permissions, ACLs and undo files.

use crate::support::{Folder, envelope, v4a};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

fn mode(folder: &Folder, path: &str) -> u32 {
    folder
        .root
        .join(path)
        .metadata()
        .unwrap()
        .permissions()
        .mode()
        & 0o777
}

#[test]
fn deleting_and_adding_a_path_keeps_its_mode() {
    for kept in [0o600, 0o755] {
        let folder = Folder::new(&[("f", "old\n")]);
        fs::set_permissions(folder.root.join("f"), Permissions::from_mode(kept)).unwrap();
        folder
            .run(
                "hunkit apply --undo undo",
                envelope("*** Delete File: f\n*** Add File: f\n+new\n"),
            )
            .exits(0);
        assert_eq!(
            (folder.read("f"), mode(&folder, "f"), mode(&folder, "undo")),
            ("new\n".into(), kept, 0o600)
        );
    }
}

#[test]
fn the_undo_replaces_neither_the_patch_nor_a_denied_file() {
    let folder = Folder::new(&[
        ("f", "a\n"),
        ("patch", &v4a("-a\n+b\n")),
        ("key", "secret\n"),
    ]);
    let before = folder.entries();
    for flags in [
        "--undo ./patch",
        "--undo key --deny key",
        "--undo key --allow f",
    ] {
        folder
            .run(&format!("hunkit apply patch {flags}"), "")
            .exits(2);
        assert_eq!(folder.entries(), before, "{flags}");
    }
    folder
        .run("hunkit apply patch --undo undo --allow f", "")
        .exits(0);
    folder
        .run("hunkit apply -R patch --undo undo --allow f", "")
        .exits(0);
}

#[test]
fn a_write_that_fails_keeps_the_last_undo() {
    let folder = Folder::new(&[
        ("f", &format!("a\n{}", "line\n".repeat(9000))),
        ("undo", "the last\n"),
    ]);
    let before = folder.entries();
    let mut limited = folder.command("sh");
    limited.args([
        "-c",
        "ulimit -f 8; exec \"$0\" apply --undo undo",
        crate::support::HUNKIT,
    ]);
    crate::support::run(&mut limited, v4a("-a\n+b\n")).exits(2);
    assert_eq!(folder.entries(), before);
}

#[cfg(target_os = "linux")]
#[test]
fn acls_and_extended_attributes_are_kept_and_none_is_gained() {
    use rustix::fs::{XattrFlags, getxattr, setxattr};
    let folder = Folder::new(&[("f", "a\n"), ("g", "a\n")]);
    // `chmod 600; setfacl -m u:1234:rw`
    let entries = [
        (1_u16, 6_u16, -1_i32),
        (2, 6, 1234),
        (4, 0, -1),
        (0x10, 6, -1),
        (0x20, 0, -1),
    ];
    let mut acl = 2_u32.to_le_bytes().to_vec();
    for (tag, rights, id) in entries {
        acl.extend(
            [
                &tag.to_le_bytes()[..],
                &rights.to_le_bytes(),
                &id.to_le_bytes(),
            ]
            .concat(),
        );
    }
    let set = |path: &str, name: &str, value: &[u8]| {
        setxattr(folder.root.join(path), name, value, XattrFlags::empty())
    };
    let get = |path: &str, name: &str| {
        let mut value = [0; 99];
        getxattr(folder.root.join(path), name, &mut value[..])
            .ok()
            .map(|length| value[..length].to_vec())
    };
    if set("f", "system.posix_acl_access", &acl)
        .and(set("f", "user.note", b"mine"))
        .and(set(".", "system.posix_acl_default", &acl))
        .is_err()
    {
        return eprintln!("skipped: this file system has no ACLs");
    }
    folder
        .run("hunkit apply", v4a("-a\n+b\n*** Update File: g\n-a\n+b\n"))
        .exits(0);
    assert_eq!(get("f", "system.posix_acl_access"), Some(acl));
    assert_eq!(get("f", "user.note"), Some(b"mine".into()));
    assert_eq!(get("g", "system.posix_acl_access"), None);
}

#[test]
fn denied_content_is_quoted_through_no_copy_blob_listing_or_undo() {
    use serde_json::json;
    const SECRET: &str = "HOST=db\nTOKEN=s3cret\nPORT=1\nMODE=live\n";
    let folder = Folder::new(&[("private/acme", SECRET), ("src/note", "old\n")]);
    folder.put(
        "src/link",
        &crate::support::Entry::Link("../private/acme".into()),
    );
    for line in [
        "git init -q",
        "git add -A",
        "git -c user.name=a -c user.email=a@b commit -qm x",
    ] {
        folder.run(line, "").exits(0);
    }

    let call = |id: &str, name: &str, input| {
        let parts = [
            (
                "assistant",
                json!({"type": "tool_use", "id": id, "name": name, "input": input}),
            ),
            ("user", json!({"type": "tool_result", "tool_use_id": id})),
        ];
        parts
            .map(|(role, part)| {
                format!(
                    "{}\n",
                    json!({"type": role, "message": {"content": [part]}})
                )
            })
            .concat()
    };
    let miss = json!({"file_path": "src/note", "old_string": "HOST=db\nTOKEN=x\nPORT=1", "new_string": "y"});
    for source in ["private/acme", "src/link"] {
        let log = call(
            "1",
            "Bash",
            json!({"command": format!("cp {source} src/note")}),
        ) + &call("2", "Edit", miss.clone());
        for command in ["batch --session", "lint --json -C ."] {
            let quotes = |limit| {
                folder
                    .run(&format!("hunkit {command} {limit}"), &log)
                    .text()
                    .contains("s3cret")
            };
            assert_eq!(
                [quotes(""), quotes("--deny private")],
                [true, false],
                "{command} {source}"
            );
        }
    }

    let blob = folder.run("git rev-parse HEAD:private/acme", "").text();
    let hunk = "@@ -1,4 +1,4 @@\n HOST=db\n TOKEN=secret\n PORT=1\n-MODE=live\n+MODE=test\n";
    let diff = format!(
        "diff --git a/src/note b/src/note\nindex {}..1111111\n--- a/src/note\n+++ b/src/note\n{hunk}",
        &blob[..7]
    );
    let quotes = |limit| {
        folder
            .run(
                &format!("hunkit apply --3way --repair --json {limit}"),
                &diff,
            )
            .text()
            .contains("s3cret")
    };
    assert_eq!([quotes(""), quotes("--deny private")], [true, false]);

    for limits in [json!({"deny": ["private"]}), json!({"allow": ["src"]})] {
        let options =
            hunkit::Options::from_json(json!({"limits": limits}).to_string().as_bytes()).unwrap();
        let mut workspace =
            hunkit::Workspace::new(hunkit::DiskTree::open(&folder.root).unwrap(), options);
        let mut answer = |tool, input| {
            workspace
                .handle(crate::support::call(tool, input).as_bytes())
                .unwrap()[0]
                .to_string()
        };
        assert!(answer("view", json!({"file_path": "private"})).contains("out_of_scope"));
        assert!(
            answer("view", json!({"file_path": "."}))
                .contains("\"src/\\n(The folder has 1 name.)\"")
        );
        answer(
            "write",
            json!({"file_path": "src/local", "content": "HOST=db\n"}),
        );
        answer(
            "edit",
            json!({"file_path": "src/local", "old_string": "db", "new_string": "other"}),
        );
        std::fs::rename(folder.root.join("src/link"), folder.root.join("src/local")).unwrap();
        let undone = answer("undo", json!({}));
        assert!(
            undone.contains("merge_conflict") && !undone.contains("s3cret"),
            "{undone}"
        );
        std::fs::rename(folder.root.join("src/local"), folder.root.join("src/link")).unwrap();
    }
}
