//! The parts of a manifest that decide which tests run, such as `[tool.pytest.ini_options]`.

use crate::patch::{Hunk, LineKind, Patch};
use crate::plan::Outcome;
use crate::report::{Code, Diagnostic};
use crate::text::encoding::Encoding;
use crate::text::{path, trim, without_bom};
use bstr::ByteSlice;
use serde_json::Value;

/// A file's name, and the way to its test settings. These are `None` if it does not parse.
type Manifest = (&'static str, fn(&str) -> Option<String>);

const MANIFESTS: [Manifest; 3] = [
    ("pyproject.toml", of_toml),
    ("setup.cfg", of_sections),
    ("package.json", of_package),
];

fn manifest(path: &[u8]) -> Option<&'static Manifest> {
    MANIFESTS
        .iter()
        .find(|(name, _)| path::split(path).1.eq_ignore_ascii_case(name.as_bytes()))
}

/// Whether a section's header, or a key of `package.json`, names a test runner or the tests.
fn names_tests(name: &[u8]) -> bool {
    let mut words = name.split(|byte| !byte.is_ascii_alphanumeric());
    words.any(|word| {
        "pytest tox testenv jest mocha ava test pretest posttest"
            .split(' ')
            .any(|known| word == known.as_bytes())
    })
}

fn of_sections(text: &str) -> Option<String> {
    let mut is_within = false;
    let lines = text.lines().map(str::trim).filter(|line| {
        if line.starts_with('[') && line.contains(']') {
            is_within = names_tests(line.as_bytes());
        }
        is_within && !line.is_empty() && !line.starts_with('#')
    });
    Some(Vec::from_iter(lines).join("\n"))
}

#[cfg(not(feature = "syntax"))]
use of_sections as of_toml;

/// A table can also be written with dotted keys or inline, so the file is parsed.
#[cfg(feature = "syntax")]
fn of_toml(text: &str) -> Option<String> {
    use toml::de::DeValue;
    fn plain(value: &DeValue<'_>) -> String {
        match value {
            DeValue::Table(table) => format!(
                "{:?}",
                Vec::from_iter(
                    table
                        .iter()
                        .map(|(key, value)| (key.get_ref(), plain(value.get_ref())))
                )
            ),
            DeValue::Array(items) => format!(
                "{:?}",
                Vec::from_iter(items.iter().map(|item| plain(item.get_ref())))
            ),
            other => format!("{other:?}"),
        }
    }
    let root = DeValue::Table(toml::de::DeTable::parse(text).ok()?.into_inner());
    let table = |name| Some(plain(root.get("tool")?.get_ref().get(name)?.get_ref()));
    Some(format!("{:?}", ["pytest", "tox"].map(table)))
}

fn of_package(text: &str) -> Option<String> {
    let root: Value = serde_json::from_str(if text.is_empty() { "{}" } else { text }).ok()?;
    let holders = [&root, &root["scripts"]]
        .into_iter()
        .filter_map(Value::as_object);
    Some(format!(
        "{:?}",
        Vec::from_iter(
            holders
                .flatten()
                .filter(|(key, _)| names_tests(key.as_bytes()))
        )
    ))
}

/// Whether a hunk shows by itself that its changes lie outside the test settings.
fn is_clear(hunk: &Hunk<'_>, is_json: bool) -> bool {
    let mut is_outside = false;
    hunk.lines().all(|line| {
        let text = trim(line.text);
        let is_top_key = is_json
            && line.text.len() - line.text.trim_ascii_start().len() <= 2
            && text.starts_with(b"\"");
        let key = if is_json {
            text.split_once_str("\":").map_or(&b""[..], |(key, _)| key)
        } else {
            text
        };
        if is_top_key || (!is_json && text.starts_with(b"[")) {
            is_outside = !names_tests(key);
        }
        // Only a dependency has a value such as `"^29.1.0"`.
        let is_dependency = is_json
            && [": \"^", ": \"~"]
                .iter()
                .any(|start| text.contains_str(start));
        let is_test_key = if is_json {
            names_tests(key)
        } else {
            text.contains_str("pytest.")
        };
        line.kind == LineKind::Context
            || text.is_empty()
            || is_dependency
            || (is_outside && !is_test_key)
    })
}

pub(super) fn check(patch: &Patch<'_>, outcome: Option<&Outcome>) -> Vec<Diagnostic> {
    let problem = |path: &[u8], why: &str, help: &str| {
        Diagnostic::new(Code::TestsEditNotAllowed, why)
            .in_file(path)
            .help(help)
    };
    let Some(outcome) = outcome else {
        let is_unclear = |file: &&crate::patch::FilePatch<'_>| {
            let shows_all = !file.hunks.is_empty() && !file.overwrites() && file.from().is_none();
            file.names().find_map(manifest).is_some_and(|(name, _)| {
                !shows_all
                    || !file
                        .hunks
                        .iter()
                        .all(|hunk| is_clear(hunk, name.ends_with("json")))
            })
        };
        let why = "the settings of tests may not be changed, and the patch alone does not show that it leaves them";
        return patch
            .files
            .iter()
            .filter(is_unclear)
            .map(|file| {
                problem(
                    &file.path,
                    why,
                    "judge the patch with its files, or leave this file out",
                )
                .at(file.span.clone())
            })
            .collect();
    };
    let changes_settings = |each: &&crate::tree::Replacement| {
        manifest(&each.path).is_some_and(|(_, settings)| {
            let content = [&each.before, &each.after]
                .map(|file| file.as_ref().map_or(&[][..], |file| file.content()));
            let [old, new] = content.map(|content| {
                settings(&without_bom(&Encoding::readable(content, None)).to_str_lossy())
            });
            old != new
        })
    };
    let changed = outcome.replacements.iter().filter(changes_settings);
    changed
        .map(|each| {
            problem(
                &each.path,
                "the settings of tests may not be changed",
                "leave that part of the file as it is",
            )
        })
        .collect()
}
