//! Recognises tests and dependency files by their paths, whatever the letter case.

use crate::text::path;
use bstr::ByteSlice;

const TEST_FOLDERS: &[&str] = &[
    "test",
    "tests",
    "__tests__",
    "__mocks__",
    "__snapshots__",
    "spec",
    "specs",
    "testing",
    "cypress",
    "__test__",
    "__fixtures__",
    "testsuite",
    "test_*",
    "test-*",
    "*_test",
    "*-test",
    "*_tests",
    "*-tests",
    "testdata",
    "unittest",
    "unittests",
    "e2e",
    "androidtest",
    "testfixtures",
    "integrationtest",
    "commontest",
    "jvmtest",
    "*.test",
    "*.tests",
    "*.unittests",
    "*.integrationtests",
];

const TEST_FILES: &[&str] = &[
    "test_*",
    "*_test.*",
    "*_tests.*",
    "*_unittest.*",
    "*.test.*",
    "*.spec.*",
    "*.cy.*",
    "*_spec.rb",
    "*_spec.js",
    "*_spec.ts",
    "*_spec.lua",
    "*-spec.js",
    "*-spec.ts",
    "*.e2e.*",
    "*.e2e-spec.*",
    "*.test-d.ts",
    "conftest.py",
    "test-*",
    "tests_*",
    "*-test.*",
    "*-tests.*",
    "test.*",
    "tests.*",
    "*.bats",
    "*.snap",
    "phpunit.xml*",
    // These decide which tests run, or run before any.
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    ".pytest.toml",
    "tox.ini",
    "tox.toml",
    "noxfile.py",
    "sitecustomize.py",
    "usercustomize.py",
    "jest.config.*",
    "jest.setup.*",
    "vitest.config.*",
    "playwright.config.*",
    "cypress.config.*",
    "karma.conf.*",
    ".mocharc*",
    ".rspec",
];

/// Languages whose tests are named after their class, as in `ParserTest.java`.
const CLASS_EXTENSIONS: &[&str] = &[
    "java", "kt", "kts", "groovy", "scala", "cs", "fs", "php", "cpp", "cc", "cxx", "c",
];

/// Words that end in "test" by chance.
const NOT_TESTS: &[&str] = &[
    "latest", "contest", "attest", "protest", "greatest", "fastest", "shortest", "detest",
    "fittest", "smartest",
];

const DEPENDENCY_FILES: &[&str] = &[
    // Python
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "pipfile",
    "pipfile.lock",
    "poetry.lock",
    "uv.lock",
    "pdm.lock",
    "pylock*.toml",
    "requirements*.in",
    "requirements*.txt",
    "*-requirements.txt",
    "*_requirements.txt",
    "constraints*.txt",
    "environment.yml",
    "environment.yaml",
    "conda-lock.yml",
    "pixi.toml",
    "pixi.lock",
    // JavaScript and TypeScript
    "package.json",
    "package-lock.json",
    "npm-shrinkwrap.json",
    "yarn.lock",
    "pnpm-lock.yaml",
    "pnpm-workspace.yaml",
    "bun.lock",
    "bun.lockb",
    "deno.json",
    "deno.jsonc",
    "deno.lock",
    "bower.json",
    // Rust and Go
    "cargo.toml",
    "cargo.lock",
    "go.mod",
    "go.sum",
    "go.work",
    "go.work.sum",
    "gopkg.toml",
    "gopkg.lock",
    // Java and Kotlin
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "settings.gradle",
    "settings.gradle.kts",
    "*gradle.lockfile",
    "*.versions.toml",
    "ivy.xml",
    // Ruby and PHP
    "gemfile",
    "gemfile.lock",
    "gems.rb",
    "gems.locked",
    "*.gemspec",
    "composer.json",
    "composer.lock",
    // C#
    "*.csproj",
    "*.fsproj",
    "*.vbproj",
    "*.nuspec",
    "packages.config",
    "packages.lock.json",
    "directory.packages.props",
    "directory.build.props",
    "paket.dependencies",
    "paket.lock",
    // C and C++
    "conanfile.txt",
    "conanfile.py",
    "conan.lock",
    "vcpkg.json",
    "vcpkg-configuration.json",
    "cmakelists.txt",
    "meson.build",
    "*.wrap",
    "module.bazel",
    "module.bazel.lock",
    // Swift, Elixir, Dart and Scala
    "package.swift",
    "package.resolved",
    "podfile",
    "podfile.lock",
    "mix.exs",
    "mix.lock",
    "pubspec.yaml",
    "pubspec.lock",
    "build.sbt",
];

/// `pattern` is lower case, and each `*` in it stands for any text.
fn matches(pattern: &str, name: &[u8]) -> bool {
    match pattern.split_once('*') {
        None => name == pattern.as_bytes(),
        Some((head, tail)) => {
            name.strip_prefix(head.as_bytes())
                .is_some_and(|rest| match tail.strip_suffix('*') {
                    Some(middle) => rest.contains_str(middle),
                    None => rest.ends_with(tail.as_bytes()),
                })
        }
    }
}

fn is_any(patterns: &[&str], name: &[u8]) -> bool {
    patterns.iter().any(|pattern| matches(pattern, name))
}

/// Maven's `ParserIT` and `ParserITCase`, but not `AUDIT`.
fn is_integration_test(class: &[u8]) -> bool {
    let subject = class.strip_suffix(b"IT").or(class.strip_suffix(b"ITCase"));
    subject.is_some_and(|subject| subject.iter().any(u8::is_ascii_lowercase))
}

pub(super) fn is_test(path: &[u8]) -> bool {
    let lower = path.to_ascii_lowercase();
    let (folder, name) = path::split(&lower);
    let is_test_class = name.rsplit_once_str(".").is_some_and(|(stem, extension)| {
        let written = &path::split(path).1[..stem.len()];
        let singular = stem.strip_suffix(b"s").unwrap_or(stem);
        let is_chance = NOT_TESTS
            .iter()
            .any(|word| singular.ends_with(word.as_bytes()))
            && !written.contains_str("Test");
        let has_affix = (singular.ends_with(b"test") && !is_chance)
            || stem.ends_with(b"testcase")
            || written.ends_with(b"Spec")
            || is_integration_test(written);
        let has_prefix = written
            .strip_prefix(b"Test")
            .is_some_and(|rest| rest.first().is_some_and(u8::is_ascii_uppercase));
        (has_affix || has_prefix) && is_any(CLASS_EXTENSIONS, extension)
    });
    is_test_class
        || is_any(TEST_FILES, name)
        || path::names(folder).any(|folder| is_any(TEST_FOLDERS, folder))
}

pub(super) fn is_dependency_file(path: &[u8]) -> bool {
    let lower = path.to_ascii_lowercase();
    let (folder, name) = path::split(&lower);
    is_any(DEPENDENCY_FILES, name)
        || (path::split(folder).1 == b"requirements" && is_any(&["*.txt", "*.in"], name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_ecosystem_has_its_tests_recognised() {
        let tests = "a/Test_x.py ui/a.spec.tsx src/tests.rs a_test.go DataTest.java footests.KT lib/a_spec.rb UserTest.php App.Tests/A.cs a_unittest.cc testing/a.py unit_tests/a.py test-a.js a-test.js test.mjs a.e2e-spec.ts FooIT.java";
        tests
            .split(' ')
            .for_each(|path| assert!(is_test(path.as_bytes()), "{path}"));
        let others = "contest/a.py latest.py Latest.java Contest.cs attestation.go src/testing.md special.rb Testimony.php AUDIT.java api-spec.yaml";
        others
            .split(' ')
            .for_each(|path| assert!(!is_test(path.as_bytes()), "{path}"));
    }

    #[test]
    fn each_ecosystem_has_its_manifests_recognised() {
        let files = "a/UV.lock requirements/dev.txt yarn.lock CARGO.toml go.sum app/build.gradle.kts x.gemspec composer.lock A.csproj vcpkg.json";
        files
            .split(' ')
            .for_each(|path| assert!(is_dependency_file(path.as_bytes()), "{path}"));
        ["requirements.md", "my_setup.py", "package.js"]
            .iter()
            .for_each(|path| assert!(!is_dependency_file(path.as_bytes()), "{path}"));
    }
}
