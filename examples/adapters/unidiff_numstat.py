"""unidiff as a parser for `hunkit fuzz compare --parser` and `hunkit bench --against`."""

from collections.abc import Iterator

from serve import Row, serve
from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchSet


def parse(patch: bytes) -> Iterator[Row]:
    for file in PatchSet(patch.decode(errors="replace")):
        yield ("-", "-", file.path) if file.is_binary_file else (file.added, file.removed, file.path)


serve(parse, UnidiffParseError)
