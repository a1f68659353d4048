//! Fails, and stops dead, the writer and the recovery at every step.

use super::Occasion::{Asked, BeforeWrite};
use super::recover::recover_with;
use super::write::replace_with;
use super::{DiskTree, Manner};
use crate::patch::Mode;
use crate::report::Code;
use crate::text::path::JOURNAL_NAME;
use crate::tree::{File, Replacement, Tree};
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;
use std::{fs, io};

type Entry = (&'static str, &'static str, Mode);

const OLD: &[Entry] = &[
    ("edited", "old", Mode::File),
    ("sub/edited", "old too", Mode::File),
    ("mode", "same", Mode::File),
    ("gone/deep/file", "bye", Mode::File),
    ("to-folder", "file", Mode::File),
    ("to-file/inner/x", "x", Mode::Executable),
    ("link", "edited", Mode::Symlink),
];
const NEW: &[Entry] = &[
    ("edited", "new", Mode::File),
    ("sub/edited", "new too", Mode::File),
    ("mode", "same", Mode::Executable),
    ("made/deep/file", "hello", Mode::File),
    ("to-folder/x", "inner", Mode::File),
    ("to-file", "file", Mode::File),
    ("link", "mode", Mode::Symlink),
];

/// Every file and folder, temporary ones included.
fn snapshot(root: &Path) -> BTreeMap<Vec<u8>, Option<(Vec<u8>, Mode)>> {
    let tree = DiskTree::open(root).unwrap();
    let files = tree
        .walk(b"", usize::MAX, true)
        .unwrap()
        .into_iter()
        .map(|path| {
            let file = tree.read(&path, usize::MAX - 1).unwrap().unwrap();
            (path, Some((file.content().to_vec(), file.mode())))
        });
    let folders = tree.folders_within(b"").unwrap().into_iter();
    files.chain(folders.map(|folder| (folder, None))).collect()
}

fn replacements(tree: &DiskTree, old: &[Entry], new: &[Entry]) -> Vec<Replacement> {
    let paths: std::collections::BTreeSet<_> = old.iter().chain(new).map(|entry| entry.0).collect();
    let replacement = |path: &str| Replacement {
        path: path.as_bytes().into(),
        before: old
            .iter()
            .find(|entry| entry.0 == path)
            .and_then(|_| tree.read(path.as_bytes(), 99).unwrap()),
        after: new
            .iter()
            .find(|entry| entry.0 == path)
            .map(|entry| File::new(entry.1, entry.2)),
    };
    paths.into_iter().map(replacement).collect()
}

struct Scene {
    folder: tempfile::TempDir,
    tree: DiskTree,
}

/// Runs `work` with a hook that stops it dead at its step number `at`. `None` if it got that far.
fn stopping_at<T>(
    at: usize,
    work: impl FnOnce(&mut dyn FnMut() -> io::Result<()>) -> T,
) -> Option<T> {
    let mut steps = 0..;
    let mut hook = || {
        if steps.next() == Some(at) {
            resume_unwind(Box::new(()))
        } else {
            Ok(())
        }
    };
    catch_unwind(AssertUnwindSafe(|| work(&mut hook))).ok()
}

impl Scene {
    fn new(files: &[Entry]) -> Self {
        // Recovery flushes, which takes no time in memory.
        let folder = tempfile::tempdir_in("/dev/shm")
            .or_else(|_| tempfile::tempdir())
            .unwrap();
        let scene = Self {
            tree: DiskTree::open(folder.path()).unwrap(),
            folder,
        };
        scene.write(&[], files, &mut || Ok(())).unwrap();
        scene
    }

    fn write(
        &self,
        old: &[Entry],
        new: &[Entry],
        hook: super::write::Hook<'_>,
    ) -> super::Written<()> {
        let manner = Manner {
            syncs: false,
            prunes_folders: true,
        };
        replace_with(
            &self.tree,
            &replacements(&self.tree, old, new),
            manner,
            hook,
        )
    }

    fn killed_at(step: usize) -> Option<Self> {
        let scene = Self::new(OLD);
        stopping_at(step, |hook| scene.write(OLD, NEW, hook).unwrap())
            .is_none()
            .then_some(scene)
    }

    fn killed_when(is_far_enough: impl Fn(&Self) -> bool) -> Self {
        (0..)
            .map_while(Self::killed_at)
            .find(is_far_enough)
            .unwrap()
    }

    fn snapshot(&self) -> BTreeMap<Vec<u8>, Option<(Vec<u8>, Mode)>> {
        snapshot(self.folder.path())
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.folder.path().join(path)).unwrap_or_default()
    }

    fn put(&self, path: &str, text: &str) {
        fs::write(self.folder.path().join(path), text).unwrap();
    }

    fn recover(&self) -> Vec<String> {
        super::recover(&self.tree, Asked)
            .unwrap()
            .into_iter()
            .map(|note| note.message)
            .collect()
    }
}

#[test]
fn a_kill_at_any_step_of_the_write_and_of_the_recovery_ends_old_or_new() {
    let (old, new) = (Scene::new(OLD).snapshot(), Scene::new(NEW).snapshot());
    let (mut ended_old, mut ended_new) = (0, 0);
    for write_step in (0..).take_while(|&step| Scene::killed_at(step).is_some()) {
        for recovery_step in 0.. {
            let scene = Scene::killed_at(write_step).unwrap();
            let was_let_finish = stopping_at(recovery_step, |hook| {
                recover_with(&scene.tree, BeforeWrite, hook).unwrap()
            })
            .is_some();
            scene.recover();
            let result = scene.snapshot();
            assert!(
                result == old || result == new,
                "steps {write_step} and {recovery_step}: {result:?}"
            );
            *(if result == old {
                &mut ended_old
            } else {
                &mut ended_new
            }) += 1;
            if was_let_finish {
                break;
            }
        }
    }
    assert!(ended_old > 300 && ended_new > 30, "{ended_old} {ended_new}");
}

#[test]
fn a_failure_at_any_step_leaves_the_old_tree_or_reports_success() {
    let (old, new) = (Scene::new(OLD).snapshot(), Scene::new(NEW).snapshot());
    for failing in (0..).take_while(|&step| Scene::killed_at(step).is_some()) {
        let (scene, mut steps) = (Scene::new(OLD), 0..);
        let mut hook = || {
            if steps.next() == Some(failing) {
                Err(io::ErrorKind::StorageFull.into())
            } else {
                Ok(())
            }
        };
        match scene.write(OLD, NEW, &mut hook) {
            Err(problem) => assert_eq!(
                (problem.code, scene.snapshot()),
                (Code::IoError, old.clone())
            ),
            Ok(()) => {
                scene.recover();
                assert_eq!(scene.snapshot(), new);
            }
        }
    }
}

#[test]
fn a_killed_write_of_one_file_has_no_journal_and_is_swept_up() {
    let (old, new) = (&OLD[1..2], &NEW[1..2]);
    let wholes = [Scene::new(old).snapshot(), Scene::new(new).snapshot()];
    for step in 0..4 {
        let scene = Scene::new(old);
        assert!(stopping_at(step, |hook| scene.write(old, new, hook)).is_none());
        assert!(scene.recover().is_empty());
        assert_eq!(
            super::recover_within(&scene.tree).len(),
            usize::from(step > 0)
        );
        assert!(wholes.contains(&scene.snapshot()));
    }
}

#[test]
fn a_new_file_that_was_built_on_makes_recovery_finish_the_write() {
    let expected = Scene::new(NEW);
    expected.put("edited", "mine");
    for step in 0.. {
        let scene = Scene::killed_when(|scene| scene.read("edited") == "new");
        scene.put("edited", "mine");
        let notes = stopping_at(step, |hook| {
            recover_with(&scene.tree, BeforeWrite, hook).unwrap()
        });
        scene.recover();
        assert_eq!(scene.snapshot(), expected.snapshot());
        if let Some(notes) = notes {
            return assert_eq!(
                notes[0].message,
                "an interrupted write of 10 files was finished"
            );
        }
    }
}

#[test]
fn changes_on_both_sides_of_the_kill_are_all_kept() {
    let scene = Scene::killed_when(|scene| scene.read("edited") == "new");
    scene.put("edited", "mine");
    scene.put("sub/edited", "mine too");
    let notes = scene.recover();
    assert_eq!(
        [
            scene.read("edited"),
            scene.read("sub/edited"),
            scene.read("to-folder")
        ],
        ["mine", "mine too", "file"]
    );
    assert_eq!(scene.read(notes[1].rsplit('`').nth(1).unwrap()), "old");
}

#[test]
fn a_file_that_changes_or_appears_before_the_write_is_not_overwritten() {
    for path in ["edited", "made/deep/file"] {
        let scene = Scene::new(OLD);
        let planned = replacements(&scene.tree, OLD, NEW);
        fs::create_dir_all(scene.folder.path().join("made/deep")).unwrap();
        scene.put(path, "odl");
        let (before, manner) = (
            scene.snapshot(),
            Manner {
                syncs: true,
                prunes_folders: true,
            },
        );
        assert_eq!(
            super::replace(&scene.tree, &planned, manner)
                .unwrap_err()
                .code,
            Code::FileChanged
        );
        assert_eq!(scene.snapshot(), before);
    }
}

#[test]
fn a_file_that_was_put_back_has_not_been_built_on() {
    let scene = Scene::killed_when(|scene| scene.read("edited") == "new");
    scene.put("edited", "old");
    assert_eq!(
        scene.recover(),
        ["an interrupted write of 10 files was undone"]
    );
    assert_eq!(scene.snapshot(), Scene::new(OLD).snapshot());
}

#[test]
fn without_its_temporary_files_recovery_names_what_stays_changed() {
    let (old, new) = (&OLD[..2], &NEW[..2]);
    let killed = |step| {
        let scene = Scene::new(old);
        stopping_at(step, |hook| scene.write(old, new, hook));
        scene
    };
    let scene = (0..)
        .map(killed)
        .find(|scene| scene.read("edited") == "new")
        .unwrap();
    for path in scene
        .snapshot()
        .into_keys()
        .map(|path| String::from_utf8(path).unwrap())
        .filter(|path| path.contains("-tmp-"))
    {
        fs::remove_file(scene.folder.path().join(path)).unwrap();
    }
    assert_eq!(
        super::recover(&scene.tree, BeforeWrite).unwrap_err().code,
        Code::InterruptedWrite
    );
    let notes = super::recover(&scene.tree, Asked).unwrap();
    assert_eq!(
        notes[0].message,
        "an interrupted write of 2 files could be undone only in part"
    );
    assert!(notes[1].is_error() && notes[1].path.as_deref() == Some("edited"));
}

#[test]
fn a_journal_that_was_copied_is_not_acted_on_unasked() {
    let (scene, other) = (
        Scene::killed_when(|scene| scene.read("edited") == "new"),
        Scene::new(NEW),
    );
    other.put(JOURNAL_NAME, &scene.read(JOURNAL_NAME));
    let before = other.snapshot();
    assert_eq!(
        super::recover(&other.tree, BeforeWrite).unwrap_err().code,
        Code::InterruptedWrite
    );
    assert_eq!(other.snapshot(), before);
}

#[test]
fn a_torn_tree_is_seen_and_recovered_from_the_roots_above_and_below() {
    for from in ["", "outer/sub"] {
        let top = Scene::new(&[("outer/sub/keep", "", Mode::File)]);
        let scene = Scene {
            tree: DiskTree::open(top.folder.path().join("outer")).unwrap(),
            ..top
        };
        scene.write(&[], OLD, &mut || Ok(())).unwrap();
        let whole = scene.snapshot();
        let is_torn = |step: &usize| {
            scene.recover();
            stopping_at(*step, |hook| scene.write(OLD, NEW, hook));
            scene.read("outer/edited") == "new"
        };
        (0..).find(is_torn);
        let other = DiskTree::open(scene.folder.path().join(from)).unwrap();
        assert!(
            other
                .unfinished_write(&mut [&b"outer/edited"[..]].into_iter())
                .is_some()
        );
        assert!(other.writer(DiskTree::LOCK_WAIT).unwrap().recover().ok);
        assert_eq!(scene.snapshot(), whole);
    }
}

/// The stored format of version 1, spelled out.
fn planted(id: &str, path: &str, depth: usize, action: &str) -> String {
    let step = format!(r#"{{"path":"{path}","depth":{depth},"action":{action}}}"#);
    format!(
        "{{\"version\":1,\"id\":\"{id}\",\"prunes_folders\":true,\"steps\":[{step}]}}\nswapping\n"
    )
}

#[test]
fn a_planted_journal_reaches_neither_outside_nor_into_git() {
    let files = [
        (".git/hooks/keep", "", Mode::File),
        (".hunkit-tmp-1-0", "payload", Mode::Executable),
        ("meta", ".git", Mode::Symlink),
    ];
    let restore = |id, path| planted(id, path, 0, r#"{"remove":{"old":1}}"#);
    let refused = [
        restore("1", ".git/hooks/pre-commit"),
        restore("1", "../outside"),
        restore("1", "/outside"),
        restore("1", "a/../.git/x"),
        restore("/../.git/config", "a"),
        restore("1", "a").replace(":1,", ":3,"),
        "not JSON\n".into(),
    ];
    for journal in refused {
        let scene = Scene::new(&files);
        scene.put(JOURNAL_NAME, &journal);
        let before = scene.snapshot();
        assert_eq!(
            super::recover(&scene.tree, Asked).unwrap_err().code,
            Code::IoError,
            "{journal}"
        );
        assert_eq!(scene.snapshot(), before);
    }
    let scene = Scene::new(&files);
    scene.put(JOURNAL_NAME, &restore("1", "meta/hooks/pre-commit"));
    scene.recover();
    assert_eq!(scene.tree.list(b".git/hooks").unwrap(), [b"keep"]);

    let scene = Scene::new(&files);
    scene.put(JOURNAL_NAME, &restore("1", "restored"));
    scene.recover();
    assert_eq!(scene.read("restored"), "payload");
}
