use super::*;
use crate::{Options, parse, plan};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

thread_local! {
    /// Stands in for a file system without atomic exchange.
    pub(super) static PLAIN_RENAMES_ONLY: Cell<bool> = const { Cell::new(false) };
}

const PATCH: &str = "\
diff --git a/edit b/edit\n--- a/edit\n+++ b/edit\n@@ -1 +1 @@\n-edit\n+edited
diff --git a/gone/last b/gone/last\ndeleted file mode 100644\n--- a/gone/last\n+++ /dev/null\n@@ -1 +0,0 @@\n-gone/last
diff --git a/new/deep/file b/new/deep/file\nnew file mode 100644\n--- /dev/null\n+++ b/new/deep/file\n@@ -0,0 +1 @@\n+new
diff --git a/left b/right\nrename from left\nrename to right
diff --git a/right b/left\nrename from right\nrename to left
diff --git a/file b/file/inner\nrename from file\nrename to file/inner
diff --git a/folder/inner b/folder\nrename from folder/inner\nrename to folder
";

/// Every entry, folders and leftovers included.
fn snapshot(root: &Path) -> BTreeMap<PathBuf, Option<String>> {
    let (mut entries, mut folders) = (BTreeMap::new(), vec![root.to_path_buf()]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            entries.insert(path.strip_prefix(root).unwrap().into(), fs::read_to_string(&path).ok());
            folders.extend(path.is_dir().then_some(path));
        }
    }
    entries
}

fn planned() -> (tempfile::TempDir, DiskTree, Plan) {
    let root = tempfile::tempdir().unwrap();
    for name in ["edit", "gone/last", "left", "right", "file", "folder/inner"] {
        fs::create_dir_all(root.path().join(name).parent().unwrap()).unwrap();
        fs::write(root.path().join(name), format!("{name}\n")).unwrap();
    }
    let (tree, options) = (DiskTree::open(root.path()).unwrap(), Options::default());
    let plan = plan(&parse(PATCH.as_bytes(), &options), &tree, &options).unwrap();
    (root, tree, plan)
}

#[test]
fn a_failure_at_any_step_leaves_the_tree_as_it_was() {
    for plain_renames in [false, true] {
        PLAIN_RENAMES_ONLY.set(plain_renames);
        let (root, tree, plan) = planned();
        let before = snapshot(root.path());
        let mut failures = 0;
        loop {
            let mut steps = 0..;
            let mut fail_once =
                || if steps.next() == Some(failures) { Err(io::Error::other("injected")) } else { Ok(()) };
            let Err(refusal) = Writer::new(&tree, true, &mut fail_once).write(&plan) else { break };
            assert_eq!(refusal.report().diagnostics.last().unwrap().message, "cannot write the file: injected");
            assert_eq!(snapshot(root.path()), before, "after a failure at step {failures}");
            failures += 1;
        }
        assert!(failures > 30, "{failures}");
        let after: Vec<_> = snapshot(root.path())
            .into_iter()
            .map(|(path, text)| format!("{}={}", path.display(), text.unwrap_or("/".into()).trim()))
            .collect();
        let expected = "edit=edited file=/ file/inner=file folder=folder/inner left=right new=/ new/deep=/ new/deep/file=new right=left";
        assert_eq!(after.join(" ").replace('\\', "/"), expected);
    }
}

#[test]
fn at_every_step_each_file_is_wholly_old_or_wholly_new() {
    let (root, tree, plan) = planned();
    let mut steps = 0;
    let mut look = || {
        for (name, states) in [("edit", ["edit\n", "edited\n"]), ("left", ["left\n", "right\n"])] {
            assert!(states.contains(&&*fs::read_to_string(root.path().join(name))?));
        }
        steps += 1;
        Ok(())
    };
    Writer::new(&tree, false, &mut look).write(&plan).unwrap();
    assert!(steps > 20);
}

#[test]
fn a_file_that_changed_since_it_was_read_is_refused() {
    for (name, content) in [("edit", "EDIT\n"), ("gone/last", "more\n"), ("folder/other", "new\n")] {
        let (root, tree, plan) = planned();
        fs::write(root.path().join(name), content).unwrap();
        let before = snapshot(root.path());
        assert_eq!(tree.write(&plan).unwrap_err().report().diagnostics.last().unwrap().code, Code::FileChanged);
        assert_eq!(snapshot(root.path()), before);
    }
}
