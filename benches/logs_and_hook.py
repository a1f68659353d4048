"""Measures a long log's memory and a hook call's time: python benches/logs_and_hook.py PATH_TO_HUNKIT (needs Linux)."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FILES, LINES = 20, 500


def write_log(path: Path, size: int) -> None:
    """Claude Code edits twenty files in turn, and each result holds a copy of the file."""
    files = [[f"value_{line} = {line}  # edit 0\n" for line in range(LINES)] for _ in range(FILES)]
    with path.open("w") as log:
        for number in range(1, sys.maxsize):
            lines, name = files[number % FILES], f"/app/f{number % FILES}.py"
            before, old = "".join(lines), lines[number * 7 % LINES]
            new = lines[number * 7 % LINES] = f"{old.split('#')[0]}# edit {number}\n"
            edit = {"file_path": name, "old_string": old, "new_string": new}
            call = {"type": "tool_use", "id": str(number), "name": "Edit", "input": edit}
            result = {"type": "tool_result", "tool_use_id": str(number), "content": ""}
            record = {"toolUseResult": {"filePath": name, "originalFile": before}}
            for role, part, more in (("assistant", call, {}), ("user", result, record)):
                print(json.dumps({"type": role, "cwd": "/app", "message": {"content": [part]}, **more}), file=log)
            if log.tell() > size:
                return


def peak_megabytes(command: list[str]) -> float:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
        peak = 0
        while child.poll() is None:
            lines = Path(f"/proc/{child.pid}/status").read_text().splitlines()
            peak = max([peak, *(int(line.split()[1]) for line in lines if line.startswith("VmHWM"))])
            time.sleep(0.005)
    assert child.returncode == 0
    return peak / 1000


def seconds(command: list[str], payload: bytes) -> float:
    start = time.perf_counter()
    subprocess.run(command, input=payload, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def time_hook_in_large_repository(program: str, box: Path) -> None:
    root = box / "large"
    for number in range(50_000):
        path = root / f"part{number // 1000}/folder{number // 20}/f{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"value = {number}\n")
    git = ["git", "-C", str(root), "-c", "user.name=a", "-c", "user.email=a@example.invalid", "-c", "gc.auto=0"]
    time.sleep(1)  # git reads a file again if it is as new as the index.
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "first"]):
        subprocess.run(git + words, check=True)
    os.environ["XDG_STATE_HOME"] = str(box / "state")
    hook = [program, "hook", "--agent", "claude", "--deny-tests", "--max-lines", "500"]
    call = {"session_id": "s", "cwd": str(root), "tool_name": "Bash", "tool_input": {"command": "make"}}
    ratios = []
    for number in range(21):
        before = seconds(hook, json.dumps(call | {"hook_event_name": "PreToolUse"}).encode())
        (root / f"part0/folder{number // 20}/f{number}.py").write_text("value = None\n")
        after = seconds(hook, json.dumps(call | {"hook_event_name": "PostToolUse"}).encode())
        ratios.append((before + after) / seconds([*git, "--no-optional-locks", "status"], b""))
    print(f"in 50,000 files, before and after a call take {statistics.median(ratios):.2f} times one git status")


def main(program: str, box: Path) -> None:
    for megabytes in (20, 200):
        write_log(box / "log", megabytes * 10**6)
        peak = peak_megabytes([program, "convert", "--to", "unified", "--no-files", str(box / "log")])
        print(f"a log of {megabytes} MB converts in {peak:.0f} MB")
    (box / "f.py").write_text("".join(f"value_{line} = {line}\n" for line in range(LINES)))
    edit = {"file_path": str(box / "f.py"), "old_string": "value_9 = 9", "new_string": "value_9 = 0"}
    for tool, given in (("Edit", edit), ("Bash", {"command": "ls"})):
        payload = json.dumps({"cwd": str(box), "tool_name": tool, "tool_input": given}).encode()
        hook = [program, "hook", "--deny-tests", "--max-lines", "50"]
        ratio = statistics.median(seconds(hook, payload) / seconds([program, "--version"], payload) for _ in range(300))
        print(f"a hook call for {tool} takes {ratio:.2f} times as long as --version")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(os.path.abspath(sys.argv[1]), Path(folder))
        time_hook_in_large_repository(os.path.abspath(sys.argv[1]), Path(folder))
