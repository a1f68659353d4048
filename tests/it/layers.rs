//! Each folder of `src` uses only those before it.

use crate::support::project;
use std::fs;
use std::path::{Path, PathBuf};

const LAYERS: [&str; 19] = [
    "text", "outline", "child", "report", "patch", "damage", "formats", "reply", "tree", "place",
    "plan", "convert", "logs", "check", "pipeline", "api", "agent", "testing", "cli",
];

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| sources(&entry.unwrap().path()))
            .collect(),
        Err(_) => vec![path.into()],
    }
}

/// The first name of each path that begins with `crate::`.
fn used_modules(source: &str) -> Vec<String> {
    let code: String = source
        .lines()
        .filter(|line| !line.trim().starts_with("//"))
        .collect();
    let first_name = |path: &str| {
        path.trim()
            .chars()
            .take_while(|each| each.is_alphanumeric() || *each == '_')
            .collect()
    };
    let names = |rest: &str| match rest.strip_prefix('{') {
        Some(list) => list
            .split('}')
            .next()
            .unwrap()
            .split(',')
            .map(first_name)
            .collect(),
        None => vec![first_name(rest)],
    };
    code.split("crate::")
        .skip(1)
        .flat_map(names)
        .filter(|name: &String| !name.is_empty())
        .collect()
}

#[test]
fn a_folder_uses_only_earlier_ones() {
    let mut listed: Vec<_> = fs::read_dir(project("src"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name())
        .collect();
    listed.retain(|name| {
        !LAYERS
            .iter()
            .chain(&["lib.rs", "main.rs"])
            .any(|known| name == known)
    });
    assert!(listed.is_empty(), "{listed:?} has no layer");

    // The command is last, and may use the library's public names as any program does.
    for (layer, name) in LAYERS[..LAYERS.len() - 1].iter().enumerate() {
        for file in sources(&project("src").join(name)) {
            for used in used_modules(&fs::read_to_string(&file).unwrap()) {
                assert!(
                    LAYERS[..=layer].contains(&&*used),
                    "{} uses `{used}`",
                    file.display()
                );
            }
        }
    }
}

/// The files or folders beside `child` that it names.
fn used_siblings(child: &Path, siblings: &[String]) -> Vec<String> {
    let folder = child
        .parent()
        .unwrap()
        .strip_prefix(project("src"))
        .unwrap()
        .to_str()
        .unwrap()
        .replace('/', "::");
    let mut used = Vec::new();
    for file in sources(child) {
        let depth = file.strip_prefix(child).unwrap().iter().count()
            + usize::from(!file.ends_with("mod.rs"));
        let source = fs::read_to_string(&file)
            .unwrap()
            .replace(&format!("crate::{folder}::"), "sibling::")
            .replace("crate::", "");
        let source = source
            .split("#[cfg(test)]")
            .next()
            .unwrap()
            .replace(&"super::".repeat(depth), "sibling::");
        used.extend(used_modules(&source.replace("sibling::", "crate::")));
    }
    used.retain(|name| siblings.contains(name) && child.file_stem().unwrap() != name.as_str());
    used
}

fn assert_no_circle(folder: &Path) {
    let children: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| {
            !path.ends_with("mod.rs") && path.extension().is_none_or(|kind| kind == "rs")
        })
        .collect();
    let names: Vec<String> = children
        .iter()
        .map(|path| path.file_stem().unwrap().to_str().unwrap().into())
        .collect();
    let mut left: Vec<_> = names
        .iter()
        .zip(&children)
        .map(|(name, path)| (name, used_siblings(path, &names)))
        .collect();
    // Take away whatever uses nothing that is left. A circle stays.
    while let Some(free) = left
        .iter()
        .position(|(_, used)| left.iter().all(|(name, _)| !used.contains(name)))
    {
        left.remove(free);
    }
    assert!(
        left.is_empty(),
        "a circle in {}: {left:?}",
        folder.display()
    );
    children
        .iter()
        .filter(|path| path.is_dir())
        .for_each(|path| assert_no_circle(path));
}

#[test]
fn the_files_of_a_folder_do_not_use_each_other_in_a_circle() {
    LAYERS
        .iter()
        .for_each(|layer| assert_no_circle(&project("src").join(layer)));
}
