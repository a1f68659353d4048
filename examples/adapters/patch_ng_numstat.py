"""patch-ng as a parser for `hunkit fuzz compare --parser`."""

import re
from collections.abc import Iterator

import patch_ng
from serve import Row, serve


class Refusal(Exception):
    """patch-ng returns False."""


def parse(patch: bytes) -> Iterator[Row]:
    if not (files := patch_ng.fromstring(patch)):
        raise Refusal("patch-ng cannot read the patch")
    for file in files:
        path = (file.source if file.target == b"/dev/null" else file.target).decode(errors="replace")
        marks = [line[:1] for hunk in file.hunks for line in hunk.text]
        # The library takes the prefix off only where it sees git or hg.
        yield marks.count(b"+"), marks.count(b"-"), path if file.type in ("git", "hg") else re.sub("^[ab]/", "", path)


serve(parse, Refusal)
