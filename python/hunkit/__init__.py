"""Parse, lint, convert and safely apply the patches that language models write.

>>> import hunkit
>>> patch = "*** Begin Patch\\n*** Update File: a.txt\\n@@\\n-draft\\n+final\\n*** End Patch\\n"
>>> hunkit.apply(patch, {"a.txt": "draft\\n"}).documents
{'a.txt': 'final\\n'}
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast

from . import _documents, _native
from ._errors import PatchError
from ._rows import arrow_schema, flat, judge, mark_duplicates, unusable
from ._types import (
    Applied,
    Comparison,
    Diagnostic,
    Dialect,
    Files,
    FileStat,
    FlatReport,
    Format,
    GitTree,
    Limits,
    LoggedCall,
    Options,
    Reply,
    Report,
    Rewrite,
    Text,
    Totals,
)
from ._workspace import Workspace

if TYPE_CHECKING:
    from typing_extensions import Unpack

__version__ = _native.VERSION
__all__ = [
    "Applied",
    "Comparison",
    "Diagnostic",
    "FileStat",
    "FlatReport",
    "GitTree",
    "Limits",
    "LoggedCall",
    "Options",
    "PatchError",
    "Report",
    "Rewrite",
    "Stream",
    "Totals",
    "Workspace",
    "apply",
    "apply_diff",
    "arrow_schema",
    "calls",
    "compare",
    "convert",
    "diff",
    "fix",
    "flat",
    "lint",
    "lint_many",
    "parse",
    "series",
    "stat",
]


def parse(reply: Reply, **options: Unpack[Options]) -> dict[str, Any]:
    """The syntax tree of the patch in a reply, with every syntax problem under `diagnostics`."""
    return _native.parse(reply, options)


def stat(reply: Reply, files: Files | None = None, **options: Unpack[Options]) -> Report:
    """Counts files and lines. With `files`, those of deleted and overwritten files count too."""
    return _native.stat(reply, files, options)


def lint(reply: Reply, files: Files | None = None, **options: Unpack[Options]) -> Report:
    """Reports every problem, judges `limits`, and with `files` checks that the patch applies. Does not raise for a bad patch."""
    return _native.lint(reply, files, options)


def lint_many(
    replies: Iterable[Reply | None],
    files: Files | Iterable[Files | None] | None = None,
    *,
    against: Iterable[Reply] | None = None,
    emit: Format | Literal["fixed"] | None = None,
    unique: bool = False,
    html: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    **options: Unpack[Options],
) -> list[Report]:
    """`lint` on all cores, or on `threads`. `files` is one tree for all replies, or one for each.

    Each report has `applies` and `patch_id`. With a reference patch for each reply, it also has `against`, as from
    `compare`. `emit` adds `patch`, fixed or converted. `unique` marks each repeat of a `patch_id` that passed with
    `duplicate`, so that reports and replies stay in step. `html` names a page to write.
    A row that cannot be used, such as one whose folder is missing, gets a report of its own error.
    """
    results, page = judge(replies, files, against, options, threads=threads, emit=emit, wants_page=html is not None)
    if html is not None and page is not None:
        Path(html).write_text(page, encoding="utf-8")
    reports = [unusable(result) if isinstance(result, BaseException) else result for result in results]
    if unique:
        mark_duplicates(reports)
    return reports


def compare(reply: Reply, reference: Reply, files: Files | None = None, **options: Unpack[Options]) -> Comparison:
    """How close a patch comes to a reference patch. With `files` their results are compared, whatever their formats."""
    [result], _ = judge([reply], files, [reference], options, threads=1)
    if isinstance(result, BaseException):
        raise result
    return result["against"]


def fix(reply: Reply, files: Files | None = None, **options: Unpack[Options]) -> Rewrite:
    """The patch without wrappers and with right counts; with `files`, with true line numbers. Raises `PatchError`."""
    return Rewrite(*_native.fix(reply, files, options))


def convert(reply: Reply, to: Format, files: Files | None = None, **options: Unpack[Options]) -> Rewrite:
    """A patch, or an agent's log, in another format. Without `files`, a patch's line numbers are estimates.

    Raises `PatchError`."""
    return Rewrite(*_native.convert(reply, to, files, options))


# In these two, `log` names the input, and the option of that name always holds.
def series(log: Reply, files: Files | None = None, **options: Unpack[Options]) -> Rewrite:  # type: ignore[misc]
    """A mailbox for `git am`, with one patch for each call of an agent's log. Raises `PatchError`."""
    return Rewrite(*_native.series(log, files, options))


def calls(log: Text, files: Files | None = None, **options: Unpack[Options]) -> list[LoggedCall]:  # type: ignore[misc]
    """The calls in an agent's log that edit files, or tried to. Without `files`, the log's own copies are used."""
    return [
        {"id": id, "tool": tool, "outcome": outcome, "diff": diff}
        for id, tool, outcome, diff in _native.calls(log, files, options)
    ]


def diff(old: Files, new: Files, to: Format = "unified", **options: Unpack[Options]) -> Rewrite:
    """The patch that turns one folder or mapping into another. Raises `PatchError` if `to` cannot say it."""
    return Rewrite(*_native.diff(old, new, to, options))


def apply(reply: Reply, files: Files, *, dry_run: bool = False, **options: Unpack[Options]) -> Applied:
    """Applies all of a patch or raises `PatchError`. Only a folder is written to, by one writer at a time."""
    report, changes, plan = _native.apply(reply, files, dry_run, options)
    documents = _documents.after(files, changes) if isinstance(files, Mapping) else None
    applied = Applied(report, changes, cast("dict[str, Text] | None", documents))
    applied._undo = plan.undo
    return applied


class Stream:
    """Takes a reply chunk by chunk, and can say at any time which files it has seen and how many lines."""

    def __init__(self, **options: Unpack[Options]) -> None:
        self._native = _native.Stream(options)

    def push(self, chunk: Text) -> None:
        """Takes the next part. Bytes may end anywhere, even inside a character."""
        self._native.push(chunk)

    @property
    def files(self) -> list[FileStat]:
        """The sections so far. The counts of the last are provisional."""
        return self._native.files()

    def finish(self) -> dict[str, Any]:
        """The syntax tree of all that arrived. The other functions take it as a reply."""
        return self._native.finish()


def apply_diff(
    input: str, diff: str, mode: Literal["default", "create"] = "default", *, dialect: Dialect = "safe"
) -> str:
    """Takes the place of the Agents SDK's function. It raises `PatchError`, which is a `ValueError`.

    `dialect="agents"` gives the SDK's own results, wrong guesses included.
    """
    return _native.apply_diff(None if mode == "create" else input, diff, dialect)
