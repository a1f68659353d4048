import doctest
import multiprocessing
import pickle
import subprocess
import sys
from pathlib import Path

import hunkit
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
V4A = "*** Begin Patch\n*** Update File: f\n@@\n-a\n+b\n*** End Patch\n"
DIFF = "diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n"


def codes(report):
    return [problem["code"] for problem in report["diagnostics"]]


def test_the_docstring_example():
    assert doctest.testmod(hunkit) == (0, 3)


def test_each_function_takes_text_or_bytes():
    for reply in (V4A, V4A.encode(), V4A.encode("utf-16")):
        assert hunkit.parse(reply)["files"][0]["hunks"][0]["lines"][1] == {"kind": "added", "text": "b", "ending": "lf"}
        assert hunkit.stat(reply)["totals"] == {"files": 1, "hunks": 1, "added": 1, "removed": 1}
        assert hunkit.convert(reply, "unified", {"f": "a\n"}).text == DIFF
        assert hunkit.fix(reply).text == V4A
    assert hunkit.diff({"f": "a\n"}, {"f": b"b\n"}, "v4a").text == V4A


def test_lint_judges_limits_and_never_raises_for_a_bad_patch():
    assert codes(hunkit.lint(V4A, limits={"max_lines_changed": 1})) == ["max_lines_changed_exceeded"]
    assert hunkit.lint("\ud83d broken")["feedback"].startswith("error[no_patch]")


def test_bad_arguments_are_named(tmp_path):
    with pytest.raises(ValueError, match="unknown field `max_lines`"):
        hunkit.lint(V4A, limits={"max_lines": 1})
    with pytest.raises(TypeError, match="dialekt"):
        hunkit.lint(V4A, dialekt="codex")
    with pytest.raises(TypeError, match="str or bytes"):
        hunkit.lint(None)
    with pytest.raises(FileNotFoundError):
        hunkit.apply(V4A, tmp_path / "missing")
    with pytest.raises(ValueError, match="2 replies, but 1"):
        hunkit.lint_many([V4A, V4A], [{}])


def test_apply_writes_a_folder(tmp_path):
    (tmp_path / "f").write_text("a\n")
    assert hunkit.apply(V4A, tmp_path, dry_run=True).changes == {"f": "b\n"}
    assert (tmp_path / "f").read_text() == "a\n"
    hunkit.apply(V4A, str(tmp_path))
    assert (tmp_path / "f").read_text() == "b\n"


def test_apply_copies_a_mapping_and_keeps_its_keys_and_types():
    before = {"./f": b"\xe9\na\n", "x": "1\n", "y": "2\n", "gone": "3\n"}
    moves = "".join(f"diff --git a/{a} b/{b}\nrename from {a}\nrename to {b}\n" for a, b in ["xy", "yx", ("gone", "n")])
    assert hunkit.apply(DIFF + moves, before).documents == {"./f": b"\xe9\nb\n", "x": "2\n", "y": "1\n", "n": "3\n"}
    assert before["gone"] == "3\n"


def test_results_and_errors_pickle():
    with pytest.raises(hunkit.PatchError) as caught:
        hunkit.apply(V4A, {"f": "z\n"})
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.diagnostics[0]["code"] == "context_not_found"
    assert str(error) == error.report["feedback"]
    for result in (hunkit.apply(V4A, {"f": "a\n"}), hunkit.fix(V4A), hunkit.lint(V4A)):
        assert pickle.loads(pickle.dumps(result)) == result


def test_lint_many_equals_lint_and_works_after_a_fork():
    replies, files = [V4A, DIFF, "nothing"] * 50, [{"f": "a\n"}, {"f": "z\n"}, None] * 50
    reports = hunkit.lint_many(replies, files)
    assert [report["applies"] for report in reports[:3]] == [True, False, None]
    for report, reply, tree in zip(reports, replies, files, strict=True):
        report.pop("patch_id", None)
        assert report == {**hunkit.lint(reply, tree), "applies": report["applies"]}
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(hunkit.lint_many, [replies]).get(60) == [hunkit.lint_many(replies)]
        with pytest.raises(hunkit.PatchError, match="no_patch"):
            pool.map_async(hunkit.fix, ["nothing"]).get(60)


def test_the_wheel_installs_the_command():
    command = [Path(sys.executable).with_name("hunkit"), "convert", "--to", "unified", "-C", "oven", "reply.md"]
    assert subprocess.check_output(command, cwd=EXAMPLES, text=True).endswith("-    return 180\n+    return 240\n")


@pytest.mark.parametrize(
    ("script", "output"),
    [
        ("reward.py", "[1.0, 1.0, 1.0, 0.0]\n[1.0, 0.0, 0.0, 0.0]\n[1.0, 0.766667, 0.0, 0.0]\n"),
        ("filter_dataset.py", "kept 2 of 4\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\n"),
    ],
)
def test_examples(script, output):
    assert subprocess.check_output([sys.executable, EXAMPLES / script], text=True) == output
