"""The shapes of arguments and results. Results are plain dicts, the same as the command's JSON."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypedDict

Text = str | bytes
Files = str | os.PathLike[str] | Mapping[str, str | bytes | None]
"""A folder, or a mapping from paths to contents."""
Format = Literal["unified", "v4a", "ops"]
Dialect = Literal["safe", "codex", "agents"]


class Limits(TypedDict, total=False):
    """What a patch may change: the keys of a policy file."""

    max_files_changed: int | None
    max_lines_changed: int | None
    allow_tests_edit: bool
    allow_deps_edit: bool
    allow: Sequence[str]
    deny: Sequence[str]
    forbid: Sequence[str]
    test_globs: Sequence[str]
    deps_globs: Sequence[str]


class Options(TypedDict, total=False):
    """The keyword arguments that every function takes. Each means what the command's flag does."""

    format: Format | None
    dialect: Dialect
    strip: int | None
    reverse: bool
    virtual_root: str | None
    overwrite: bool
    unidiff_zero: bool
    strict: bool
    ignore: Sequence[str]
    error: Sequence[str]
    limits: Limits
    context: int
    lossy: bool
    unsafe_fixes: bool
    max_patch_bytes: int
    max_file_bytes: int
    max_binary_bytes: int
    max_json_depth: int


class _DiagnosticExtras(TypedDict, total=False):
    hunk: int
    span: dict[str, int]
    help: str
    nearest: dict[str, Any]
    candidates: list[int]


class Diagnostic(_DiagnosticExtras):
    """One problem with a patch."""

    code: str
    severity: Literal["error", "warning", "note"]
    message: str
    line: int
    column: int
    path: str | None


_FileExtras = TypedDict("_FileExtras", {"from": str, "placements": list[dict[str, Any]]}, total=False)


class FileStat(_FileExtras):
    """The counts of one section. An unknown count is None."""

    op: Literal["add", "delete", "update", "move", "copy"]
    path: str
    hunks: int
    added: int | None
    removed: int | None


class Totals(TypedDict):
    """The counts of a whole patch."""

    files: int
    hunks: int
    added: int
    removed: int | None


class Report(TypedDict):
    """The verdict on a patch. `feedback` is the text to send to the model."""

    ok: bool
    format: Format | None
    files: list[FileStat]
    totals: Totals
    diagnostics: list[Diagnostic]
    feedback: str


class Rewrite(NamedTuple):
    """A patch that hunkit wrote, and the report on what it was made from."""

    text: str
    report: Report


class Applied(NamedTuple):
    """The result of `apply`."""

    report: Report
    changes: dict[str, str | None]
    """The new content of each path that changed; None for one that is gone."""
    documents: dict[str, str | bytes] | None
    """All documents afterwards, if a mapping was given."""
