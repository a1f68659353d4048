"""Times the whole job, V4A with its files to unified diffs, beside the Agents SDK's applier with difflib.

python benches/data_set.py PATH_TO_HUNKIT [ROWS]

ROWS is JSON Lines, each with a `patch` that updates the one file in its `files`. By default the rows are seeded edits of
Python's own library.
"""

import difflib
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from agents import apply_diff

ROUNDS = 5
SEEDED_ROWS = 5000
USUAL_FILE_BYTES = range(2000, 20_000)


def seeded_rows() -> Iterator[str]:
    rng = random.Random(1)
    library = sorted(Path(difflib.__file__).parent.glob("*.py"))
    sources = [path.read_text("utf-8").splitlines(True) for path in library if path.stat().st_size in USUAL_FILE_BYTES]
    for number in range(SEEDED_ROWS):
        lines = [f"# Copy {number}\n", *rng.choice(sources)]
        patch = "*** Begin Patch\n*** Update File: module.py\n"
        for at in sorted(rng.sample(range(3, len(lines) - 4, 8), 3)):
            above, below = (" ".join(["", *part]) for part in (lines[at - 3 : at], lines[at + 1 : at + 4]))
            patch += f"@@\n{above}-{lines[at]}+{lines[at].replace('e', 'ee', 1)}+\n{below}"
        yield json.dumps({"patch": patch + "*** End Patch\n", "files": {"module.py": "".join(lines)}}) + "\n"


def by_python(rows: Path) -> int:
    """Returns how many rows applied, as does `by_hunkit`."""
    reports = []
    with rows.open(encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            [before] = row["files"].values()
            body = row["patch"].partition("*** Update File:")[2].partition("\n")[2].rpartition("*** End Patch")[0]
            try:
                after = apply_diff(before, body)
            except ValueError:
                continue
            diff = difflib.unified_diff(before.splitlines(True), after.splitlines(True))
            reports.append(json.dumps({"patch": "".join(diff)}))
    return len(reports)


def by_hunkit(program: str, rows: Path, flags: list[str]) -> int:
    done = subprocess.run([program, "batch", "--emit", "unified", *flags, rows], capture_output=True, check=True)
    return done.stdout.count(b'"applies":true')


def race(program: str, rows: Path, flags: list[str]) -> None:
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        ours = by_hunkit(program, rows, flags)
        middle = time.perf_counter()
        theirs = by_python(rows)
        times.append((middle - start, time.perf_counter() - middle))
    speed = rows.stat().st_size / 1e6 / statistics.median(our for our, _ in times)
    ratio = statistics.median(their / our for our, their in times)
    name = " ".join(flags) or "default"
    print(f"{name}: {speed:.0f} MB/s, {ratio:.1f} times as fast; {ours} rows apply, and {theirs} in Python")


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        rows = Path(sys.argv[2]) if len(sys.argv) > 2 else Path(folder, "rows.jsonl")
        if len(sys.argv) == 2:
            rows.write_text("".join(seeded_rows()))
        for flags in (["--no-syntax"], []):
            race(sys.argv[1], rows, flags)


if __name__ == "__main__":
    main()
