"""Rewards, called as TRL and verl call them, and logs as data."""

import json
import subprocess
import sys

import hunkit
import pytest
from hunkit import rewards

FILES = {"a.py": "x = 1\n"}
RIGHT = "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\n"
CALL = {"name": "edit", "arguments": {"file_path": "a.py", "old_string": "1", "new_string": "2"}}
SAMPLES = [
    (RIGHT, [1, 1, 1]),
    ([{"role": "assistant", "content": "", "tool_calls": [{"type": "function", "function": CALL}]}], [1, 1, 1]),
    (RIGHT.replace("x = 2", "x = ("), [1, 0, pytest.approx(0.3)]),
    (RIGHT.replace("x = 2", "x = 1  # Fixed."), [1, 0, 0]),
    (RIGHT.replace("x = 1", "x = 9"), [1, 0, 0]),
    *[(junk, [0, 0, 0]) for junk in ["", None, "\ud800\0", "[" * 100_000, [{"role": "assistant", "content": 5}]]],
]


def test_trl_calls_by_keyword_with_every_column():
    count = len(SAMPLES)
    columns = {"prompts": ["?"] * count, "completion_ids": [[1]] * count, "files": [FILES] * count}
    scores = [
        reward(completions=[sample for sample, _ in SAMPLES], reference=[RIGHT] * count, trainer_state=None, **columns)
        for reward in (rewards.well_formed, rewards.applies, rewards.like_reference)
    ]
    assert [list(row) for row in zip(*scores, strict=True)] == [wanted for _, wanted in SAMPLES]


def test_verl_calls_for_one_answer():
    given = {"data_source": "d", "ground_truth": RIGHT, "extra_info": {"files": FILES}}
    for sample, wanted in SAMPLES:
        functions = (rewards.verl_well_formed, rewards.verl_applies, rewards.verl_like_reference)
        assert [reward(solution_str=sample, **given) for reward in functions] == wanted
    assert rewards.verl_applies(solution_str=RIGHT, options={"limits": {"max_lines_changed": 1}}, **given) == 0


def test_lint_many_says_what_batch_says():
    patches = [RIGHT, RIGHT.replace("x = 1", "x = 9"), None, ""]
    rows = "".join(json.dumps({"patch": patch, "files": FILES, "gold": RIGHT}) + "\n" for patch in patches)
    batch = subprocess.check_output([sys.executable, "-m", "hunkit", "batch", "--against", "gold"], input=rows.encode())
    ours = hunkit.lint_many(patches, FILES, against=[RIGHT] * 4)
    assert [{**report, "line": line} for line, report in enumerate(ours, 1)] == [*map(json.loads, batch.splitlines())]
    assert hunkit.compare(RIGHT, RIGHT, FILES) == {"same_result": True, "files_overlap": 1, "similarity": 1}


@pytest.mark.parametrize(
    "mistake",
    [
        {"files": [None]},
        {"files": ["no/such/folder"]},
        {"reference": [None]},
        {"options": {"repiar": True}},
        {"limits": {"deny": ["tests"]}},
    ],
)
def test_a_mistake_in_the_set_up_raises(mistake):
    given = {"completions": [RIGHT], "files": [FILES], "reference": [RIGHT], **mistake}
    with pytest.raises((TypeError, ValueError, OSError)):
        rewards.applies(**given)
        rewards.like_reference(**given)


def test_lint_many_emits_marks_repeats_and_writes_a_page(tmp_path):
    reports = hunkit.lint_many(
        [RIGHT, [{"role": "assistant", "content": RIGHT}]],
        FILES,
        against=[RIGHT] * 2,
        emit="v4a",
        unique=True,
        html=tmp_path / "page",
    )
    first, second = map(hunkit.flat, reports)
    assert (first["duplicate"], second["duplicate"], first["patch_id"]) == (False, True, second["patch_id"])
    assert (first["applies"], first["effect"], first["similarity"]) == (True, "code", 1)
    assert first["emitted"].startswith("*** Begin Patch")
    assert "2 rows" in (tmp_path / "page").read_text()
