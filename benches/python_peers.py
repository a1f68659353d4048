"""Times hunkit beside the Agents SDK and unidiff: python benches/python_peers.py [PATH_TO_HUNKIT]."""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import agents
import hunkit
from unidiff.patch import PatchSet

WORDS = [
    "self",
    "value",
    "index",
    "result",
    "config",
    "buffer",
    "request",
    "len",
    "items",
    "name",
    "error",
    "context",
    "path",
    "count",
    "node",
]


def code_line(rng: random.Random) -> str:
    words = rng.choices(WORDS, k=rng.randrange(2, 9))
    return (
        "    " * rng.randrange(4)
        + "".join(word + rng.choice([".", "_", " = ", ", ", "("]) for word in words[1:])
        + words[0]
    )


def diff_of_2_kb(rng: random.Random) -> str:
    text = ""
    for number in range(rng.randrange(1, 3)):
        text += f"diff --git a/src/m{number}.py b/src/m{number}.py\n--- a/src/m{number}.py\n+++ b/src/m{number}.py\n"
        for hunk in range(rng.randrange(2, 4)):
            removed, added = rng.randrange(5), rng.randrange(1, 8)
            text += f"@@ -{40 * hunk + 9},{removed + 6} +{40 * hunk + 9},{added + 6} @@\n"
            text += "".join(f"{prefix}{code_line(rng)}\n" for prefix in "   " + "-" * removed + "+" * added + "   ")
    return text


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(name: str, ours: Callable[[], object], theirs: Callable[[], object], rounds: int) -> None:
    times = [(seconds(ours), seconds(theirs)) for _ in range(rounds)]
    print(f"{name}: {statistics.median(their / our for our, their in times):.1f} times as fast")


def race_apply_diff(rng: random.Random) -> None:
    cases = []
    for _ in range(200):
        lines = [code_line(rng) for _ in range(500)]
        hunks = ""
        for at in (83, 250, 416):
            above, below = (
                "".join(f" {line}\n" for line in part) for part in (lines[at - 3 : at], lines[at + 1 : at + 4])
            )
            hunks += f"@@\n{above}-{lines[at]}\n+changed\n{below}"
        cases.append(("\n".join(lines) + "\n", hunks))
    assert all(hunkit.apply_diff(*case) == agents.apply_diff(*case) for case in cases)
    race(
        "apply_diff, against the SDK's",
        lambda: all(hunkit.apply_diff(*case) for case in cases),
        lambda: all(agents.apply_diff(*case) for case in cases),
        15,
    )


def race_stat(diffs: list[str]) -> None:
    def ours() -> int:
        return sum(hunkit.stat(diff)["totals"]["added"] for diff in diffs)

    def theirs() -> int:
        counts: list[int] = [PatchSet(diff).added for diff in diffs]
        return sum(counts)

    assert ours() == theirs()
    race("stat, against unidiff", ours, theirs, 15)


def race_batch(diffs: list[str], count: int, program: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        records = Path(folder, "records.jsonl")
        with records.open("w") as out:
            out.writelines(
                json.dumps({"id": index, "patch": diffs[index % len(diffs)]}) + "\n" for index in range(count)
            )

        def ours() -> None:
            with tempfile.NamedTemporaryFile(dir=folder, delete=False) as out:
                subprocess.run([program, "batch", records], stdout=out, check=True)

        race(
            f"batch of {count}, against unidiff only parsing",
            ours,
            lambda: all(PatchSet(diffs[index % len(diffs)]) for index in range(count)),
            5,
        )


def main() -> None:
    rng = random.Random(1)
    diffs = [diff_of_2_kb(rng) for _ in range(5000)]
    print(f"mean patch size: {statistics.mean(map(len, diffs)):.0f} bytes")
    race_apply_diff(rng)
    race_stat(diffs[:500])
    race_batch(diffs, 100_000, sys.argv[1] if len(sys.argv) > 1 else "hunkit")


if __name__ == "__main__":
    main()
