"""Every case in tests/cases goes through the package."""

import os

import cases
import hunkit
import pytest

SWITCHES = {
    "-R": {"reverse": True},
    "--deny-tests": {"limits": {"allow_tests_edit": False}},
    "--deny-deps": {"limits": {"allow_deps_edit": False}},
    **{
        f"--{name.replace('_', '-')}": {name: True}
        for name in ["repair", "last", "strict", "reverse", "overwrite", "unidiff_zero", "log"]
    },
}
WITH_VALUE = {
    "-C": lambda _: {},
    "--base": lambda folder: {"base": folder},
    "-p": lambda count: {"strip": int(count)},
    "--format": lambda name: {"format": name},
    "--dialect": lambda name: {"dialect": name},
    "--encoding": lambda name: {"encoding": name},
    "--virtual-root": lambda folder: {"virtual_root": folder},
    "--check": lambda command: {"check": [command]},
    "--edit-tool": lambda name: {"edit_tools": [name]},
    "--error": lambda codes: {"error": codes.split(",")},
    "--ignore": lambda codes: {"ignore": codes.split(",")},
    "--max-files": lambda count: {"limits": {"max_files_changed": int(count)}},
    "--max-lines": lambda count: {"limits": {"max_lines_changed": int(count)}},
    **{f"--{name}": lambda text, name=name: {"limits": {name: [text]}} for name in ("allow", "deny", "forbid")},
}


def merged(options, more):
    for key, value in more.items():
        if isinstance(value, dict):
            value = merged(options.get(key, {}), value)
        elif isinstance(value, list):
            value = options.get(key, []) + value
        options = {**options, key: value}
    return options


def options_of(flags):
    options, words = {}, iter(flags)
    for word in words:
        if word in SWITCHES:
            more = SWITCHES[word]
        elif word in WITH_VALUE:
            more = WITH_VALUE[word](next(words))
        else:
            flag, value = word.split("=", 1) if "=" in word else (word[:2], word[2:])
            more = WITH_VALUE[flag](value)
        options = merged(options, more)
    return options


def write(root, files):
    root.mkdir()
    for name, (content, kind) in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if kind == ", a link:":
            path.symlink_to(content.decode())
        else:
            path.write_bytes(content)
            path.chmod(0o755 if kind == ", executable:" else 0o644)


def read(root):
    def entry(path):
        if path.is_symlink():
            return os.readlink(path).encode(), ", a link:"
        return path.read_bytes(), ", executable:" if path.stat().st_mode & 0o100 else ":"

    paths = [path for path in root.rglob("*") if path.is_symlink() or path.is_file()]
    return {str(path.relative_to(root)): entry(path) for path in paths}


# The library takes a log as text, so there is no folder beside that.
CASES = [case for case in cases.every() if case.name != "records::subagents-folder"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_case_has_its_outcome(case, tmp_path, monkeypatch):
    (command, *flags), root = case.arguments, tmp_path / "root"
    write(root, case.before)
    monkeypatch.chdir(root)
    try:
        if command == "lint":
            report = hunkit.lint(case.reply, root if "-C" in flags else None, **options_of(flags))
        else:
            report = hunkit.apply(case.reply, root, **options_of(flags)).report
    except hunkit.PatchError as error:
        report = error.report
    assert sorted({each["code"] for each in report["diagnostics"] if each["severity"] == "error"}) == case.errors
    assert read(root) == {path: file for path, file in {**case.before, **case.changes}.items() if file}


@pytest.mark.parametrize("case", [case for case in cases.of_suite("logs") if case.changes], ids=lambda case: case.name)
def test_a_logs_calls_are_data(case):
    before = files = {path: content.decode() for path, (content, _) in case.before.items()}
    if case.reply.startswith((b"[", b'{\n  "contents"', b'{\n  "messages"')):
        with pytest.raises(hunkit.PatchError, match="not the log of an agent"):
            hunkit.calls(case.reply, before)
        return
    for call in hunkit.calls(case.reply, before):
        assert call["tool"] and (call["outcome"] != "failed" or not call["diff"])
        files = hunkit.apply(call["diff"], files, allow_empty=True).documents
    assert files == hunkit.apply(hunkit.series(case.reply, before).text, before).documents
    assert files == {path: file[0].decode() for path, file in {**case.before, **case.changes}.items() if file}
