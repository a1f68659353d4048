"""Rewrite `order.ld` from the functions that a small apply runs. Needs valgrind.

python link/order.py target/release/hunkit
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

BEFORE = "".join(f"value_{number} = {number}\n" for number in range(500))
BODY = " value_6 = 6\n-value_7 = 7\n+value_7 = 0\n value_8 = 8\n"
V4A = f"*** Begin Patch\n*** Update File: f.py\n@@ value_1 = 1\n{BODY}@@\n-value_99 = 99\n+x = 1\n*** End Patch\n"
UNIFIED = f"diff --git a/f.py b/f.py\n--- a/f.py\n+++ b/f.py\n@@ -7,3 +7,3 @@\n{BODY}"
RUNS = [(["hunkit", "apply"], V4A), (["apply_patch"], V4A), (["hunkit", "apply"], UNIFIED)]


def symbols_run(binary: Path, command: list[str], patch: str) -> list[str]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "f.py").write_text(BEFORE)
        (folder / command[0]).symlink_to(binary.resolve())
        valgrind = ["valgrind", "--log-file=log", "--tool=callgrind", "--demangle=no", "--callgrind-out-file=profile"]
        subprocess.run([*valgrind, f"./{command[0]}", *command[1:]], input=patch, text=True, cwd=folder, check=True)
        return sorted(re.findall(r"^c?fn=\(\d+\) (_(?:ZN|R)[^'\s]+)", (folder / "profile").read_text(), re.MULTILINE))


def without_hashes(symbol: str) -> str:
    """A pattern that still matches once a dependency or a compiler flag has changed."""
    if symbol.startswith("_ZN"):
        return re.sub(r"17h[0-9a-f]{16}E.*", "17h*", symbol)
    return re.sub(r"Cs[0-9A-Za-z]+_", "Cs*_", symbol.partition(".")[0]) + "*"


def patterns(binary: Path) -> Iterator[str]:
    for command, patch in RUNS:
        yield from map(without_hashes, symbols_run(binary, command, patch))


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    rules = "".join(f"*(.text*.{pattern})\n" for pattern in dict.fromkeys(patterns(Path(sys.argv[1]))))
    script = f"/* Written by order.py. */\nSECTIONS {{ .text.apply : {{\n{rules}}} }} INSERT BEFORE .text;\n"
    Path(__file__).with_suffix(".ld").write_text(script)


if __name__ == "__main__":
    main()
