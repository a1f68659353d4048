"""Parse, lint, convert and safely apply the patches that language models write.

>>> import hunkit
>>> patch = "*** Begin Patch\\n*** Update File: a.txt\\n@@\\n-draft\\n+final\\n*** End Patch\\n"
>>> hunkit.apply(patch, {"a.txt": "draft\\n"}).documents
{'a.txt': 'final\\n'}
"""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal

from . import _native
from ._errors import PatchError
from ._types import (
    Applied,
    Diagnostic,
    Dialect,
    Files,
    FileStat,
    Format,
    Limits,
    Options,
    Report,
    Rewrite,
    Text,
    Totals,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack

__version__ = _native.VERSION
__all__ = [
    "Applied",
    "Diagnostic",
    "FileStat",
    "Limits",
    "Options",
    "PatchError",
    "Report",
    "Rewrite",
    "Totals",
    "apply",
    "apply_diff",
    "convert",
    "diff",
    "fix",
    "lint",
    "lint_many",
    "parse",
    "stat",
]


def parse(reply: Text, **options: Unpack[Options]) -> dict[str, Any]:
    """The syntax tree of the patch in a reply, with every syntax problem under `diagnostics`."""
    return _native.parse(reply, options)


def stat(reply: Text, files: Files | None = None, **options: Unpack[Options]) -> Report:
    """Counts files and lines. With `files`, the lines of files that V4A deletes count too."""
    return _native.stat(reply, files, options)


def lint(reply: Text, files: Files | None = None, **options: Unpack[Options]) -> Report:
    """Reports every problem, judges `limits`, and with `files` checks that the patch applies. Does not raise for a bad patch."""
    return _native.lint(reply, files, options)


def lint_many(
    replies: Iterable[Text], files: Files | Iterable[Files | None] | None = None, **options: Unpack[Options]
) -> list[Report]:
    """`lint` on all cores, without the GIL. `files` is one tree for all replies, or one for each."""
    if isinstance(replies, str | bytes):
        raise TypeError("lint_many takes many replies; use lint for one")
    replies = list(replies)
    if files is None or isinstance(files, str | os.PathLike | Mapping):
        return _native.lint_many(replies, [files], options)
    trees = list(files)
    if len(trees) != len(replies):
        raise ValueError(f"{len(replies)} replies, but {len(trees)} sets of files")
    return _native.lint_many(replies, trees, options)


def fix(reply: Text, files: Files | None = None, **options: Unpack[Options]) -> Rewrite:
    """The patch without wrappers and with right counts; with `files`, with true line numbers. Raises `PatchError`."""
    return Rewrite(*_native.fix(reply, files, options))


def convert(reply: Text, to: Format, files: Files | None = None, **options: Unpack[Options]) -> Rewrite:
    """The patch in another format. Without `files`, line numbers are estimates. Raises `PatchError`."""
    return Rewrite(*_native.convert(reply, to, files, options))


def diff(old: Files, new: Files, to: Format = "unified", **options: Unpack[Options]) -> Rewrite:
    """The patch that turns one folder or mapping into another. Raises `PatchError` if `to` cannot say it."""
    return Rewrite(*_native.diff(old, new, to, options))


def apply(reply: Text, files: Files, *, dry_run: bool = False, **options: Unpack[Options]) -> Applied:
    """Applies all of a patch or raises `PatchError`. A folder is written to; a mapping is left alone and copied."""
    report, changes = _native.apply(reply, files, dry_run, options)
    if not isinstance(files, Mapping):
        return Applied(report, changes, None)
    keys = {posixpath.normpath(key): key for key in files}
    documents = dict(files)
    for path, text in changes.items():
        key = keys.get(path, path)
        documents[key] = (
            text.encode(errors="surrogateescape") if text is not None and isinstance(files.get(key), bytes) else text
        )
    return Applied(report, changes, {key: text for key, text in documents.items() if text is not None})


def apply_diff(
    input: str, diff: str, mode: Literal["default", "create"] = "default", *, dialect: Dialect = "agents"
) -> str:
    """A drop-in for the Agents SDK's function. It raises `PatchError`, which is a `ValueError`."""
    return _native.apply_diff(None if mode == "create" else input, diff, dialect)
