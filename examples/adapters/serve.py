"""Turns a function into a parser for `hunkit fuzz compare --parser`. With the argument `--worker`, it is a worker."""

import base64
import json
import sys
from collections.abc import Callable, Iterable

Row = tuple[object, object, str]
"""Added lines, removed lines and the path. A binary file has `-` for both counts."""


def serve(parse: Callable[[bytes], Iterable[Row]], refusal: type[Exception]) -> None:
    """`refusal` is what the library raises on purpose. Anything else is a crash."""

    def answer(patch: bytes) -> tuple[int, str, str]:
        try:
            rows = [(added, removed, quoted(path)) for added, removed, path in parse(patch)]
        except refusal as error:
            return 1, "", f"{error}\n"
        return 0, "".join(f"{added}\t{removed}\t{path}\n" for added, removed, path in rows), ""

    if "--worker" not in sys.argv:
        code, stdout, stderr = answer(sys.stdin.buffer.read())
        sys.stdout.write(stdout)
        sys.stderr.write(stderr)
        sys.exit(code)
    for case in map(json.loads, sys.stdin.buffer):
        patch = case["patch"].encode() if "patch" in case else base64.b64decode(case["patch_base64"])
        print(json.dumps(dict(zip(["exit", "stdout", "stderr"], answer(patch), strict=True))), flush=True)


def quoted(path: str) -> str:
    """A newline would end the row."""
    return json.dumps(path) if "\n" in path else path
