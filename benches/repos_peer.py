"""Times `batch --repos` beside one `git apply` a record: python benches/repos_peer.py PATH_TO_HUNKIT REPOSITORY.

The records are git's own diffs of single files from the last 100 commits, each against its parent or, for one in
five, against another commit, where it may not apply.
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

RECORDS = 10_000
COMMITS = 100


def git(repository: Path, *words: str) -> str:
    return subprocess.check_output(["git", "-C", repository, *words]).decode(errors="replace")


def records(repository: Path) -> list[dict[str, str]]:
    history = git(repository, "log", "--no-merges", "--min-parents=1", f"-{COMMITS}", "--format=%H %P")
    pairs, rng, diffs = [line.split() for line in history.splitlines()], random.Random(1), []
    for commit, parent in pairs:
        files = re.split(r"(?m)^(?=diff --git )", git(repository, "diff", "--binary", parent, commit))
        diffs.append((parent, [diff for diff in files if diff and "\ufffd" not in diff]))
    made = []
    for parent, files in rng.choices([each for each in diffs if each[1]], k=RECORDS):
        base = rng.choice(pairs)[1] if rng.random() < 0.2 else parent
        made.append({"repo": "owner/name", "base_commit": base, "patch": rng.choice(files), "own": str(base == parent)})
    return made


def peak_bytes(pid: int) -> int:
    """Of a process and its children together."""
    try:
        children = [
            int(child)
            for task in Path(f"/proc/{pid}/task").iterdir()
            for child in (task / "children").read_text().split()
        ]
        own = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    except OSError:
        return 0
    return (int(own[1]) * 1024 if own else 0) + sum(map(peak_bytes, children))


def main(program: str, repository: Path, box: Path) -> None:
    rows = records(repository)
    (box / "owner__name").symlink_to(repository)
    (box / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    # git's indexes are made before its clock starts.
    environments = {row["base_commit"]: {**os.environ, "GIT_INDEX_FILE": str(box / row["base_commit"])} for row in rows}
    for commit, environment in environments.items():
        subprocess.run(["git", "read-tree", commit], cwd=repository, env=environment, check=True)

    start, peak = time.perf_counter(), 0
    with (box / "reports.jsonl").open("w") as out:
        batch = subprocess.Popen([program, "batch", "--repos", box, box / "rows.jsonl"], stdout=out)
        while batch.poll() is None:
            peak = max(peak, peak_bytes(batch.pid))
            time.sleep(0.02)
    ours, start, verdicts = time.perf_counter() - start, time.perf_counter(), []
    for row in rows:
        command, environment = ["git", "apply", "--check", "--cached"], environments[row["base_commit"]]
        done = subprocess.run(
            command, input=row["patch"].encode(), cwd=repository, env=environment, capture_output=True, check=False
        )
        verdicts.append(done.returncode == 0)
    theirs = time.perf_counter() - start

    print(f"{theirs / ours:.1f} times as fast ({ours:.2f} s); peak {peak / 1e6:.0f} MB with its git process")
    reports = map(json.loads, (box / "reports.jsonl").read_text().splitlines())
    tally = Counter(
        (row["own"], report["applies"], verdict) for row, report, verdict in zip(rows, reports, verdicts, strict=True)
    )
    for (own, applies, verdict), count in sorted(tally.items(), key=str):
        print(f"{count:6}  on its own parent: {own:5}  hunkit: {applies!s:5}  git: {verdict}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(sys.argv[2]).resolve(), Path(folder))
