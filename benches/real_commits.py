"""Counts needless refusals: each commit's source files, written whole over their parents'.

python benches/real_commits.py [--hunkit PATH] REPO...
"""

import argparse
import json
import subprocess
from collections.abc import Iterator

ENDINGS = (".py", ".js", ".ts", ".tsx", ".go", ".rs", ".java", ".c")
FILES_PER_REPOSITORY = 1500
LARGEST_FILE = 60_000


def rows(repository: str) -> Iterator[str]:
    git = ["git", "-C", repository]
    listing = ["log", "--all", "--no-merges", "--raw", "--no-abbrev", "--no-renames", "--diff-filter=M", "--format="]
    lines = subprocess.check_output(git + listing, text=True).splitlines()
    entries = (line.split(None, 5) for line in lines if line.startswith(":") and line.endswith(ENDINGS))
    changes = list({(old, new): (old, new, path) for _, _, old, new, _, path in entries}.values())
    for old, new, path in changes[:: max(1, len(changes) // FILES_PER_REPOSITORY)][:FILES_PER_REPOSITORY]:
        blobs = [
            subprocess.run([*git, "cat-file", "blob", id], capture_output=True, check=False).stdout for id in (old, new)
        ]
        if all(0 < len(blob) < LARGEST_FILE for blob in blobs):
            before, after = (blob.decode(errors="replace") for blob in blobs)
            call = {"type": "tool_use", "id": "1", "name": "Write", "input": {"file_path": path, "content": after}}
            yield json.dumps({"id": f"{repository} {new[:8]}", "patch": call, "files": {path: before}}) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hunkit", default="hunkit")
    parser.add_argument("repositories", nargs="+")
    given = parser.parse_args()
    text = "".join(row for repository in given.repositories for row in rows(repository))
    output = subprocess.check_output([given.hunkit, "batch", "--no-syntax"], input=text.encode())
    reports = [json.loads(line) for line in output.splitlines()]
    refused = [report for report in reports if not report["ok"]]
    for report in refused:
        print(report["id"], report["feedback"].partition("\n")[0][:200])
    print(f"{len(refused)} of {len(reports)} refused")


if __name__ == "__main__":
    main()
