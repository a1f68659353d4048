"""whatthepatch as a parser for `hunkit fuzz compare --parser` and `hunkit bench --against`."""

import re
from collections.abc import Iterator

import whatthepatch
from serve import Row, serve
from whatthepatch.exceptions import WhatThePatchException


def parse(patch: bytes) -> Iterator[Row]:
    for file in whatthepatch.parse_patch(patch.decode(errors="replace")):
        if file.header is None:
            continue
        path = file.header.old_path if file.header.new_path == "/dev/null" else file.header.new_path
        # The library takes the prefix off only under an `index` line.
        if file.header.new_version is None or not file.text.count("\nindex "):
            path = re.sub("^[ab]/", "", path)
        changes = file.changes or []
        if re.search("^(Binary files |GIT binary patch)", file.text, re.MULTILINE):
            yield "-", "-", path
        else:
            yield sum(change.old is None for change in changes), sum(change.new is None for change in changes), path


serve(parse, WhatThePatchException)
