"""The shapes of arguments and results. Results are plain dicts, the same as the command's JSON."""

import dataclasses
import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, TypedDict


@dataclass(frozen=True)
class GitTree:
    """The files of a commit, read with no checkout. Nothing is fetched, and nothing is written.

    With `repo`, such as "owner/name", `folder` holds many repositories, as `owner/name` or `owner__name`.
    """

    folder: str | os.PathLike[str]
    rev: str = "HEAD"
    repo: str | None = None


class _SdkObject(Protocol):
    def model_dump(self) -> dict[str, Any]: ...


Text = str | bytes
Reply = Text | Mapping[str, Any] | Sequence[Any] | _SdkObject
"""Text, or a chat message, a response or a list of messages, as plain values or as an SDK's objects."""
Files = str | os.PathLike[str] | Mapping[str, str | bytes | None] | Callable[[str], str | bytes | None] | GitTree
"""A folder, a mapping from paths to contents, a function that gives a path's content or None, or a commit."""
Format = Literal["unified", "v4a", "ops", "blocks", "edits"]
Provider = Literal["anthropic", "openai", "chat", "gemini", "mcp"]
Outcome = Literal["succeeded", "failed", "unknown"]
Dialect = Literal["safe", "codex", "agents"]


def to_json(messages: object) -> str:
    """Also takes the arrays that pandas makes of lists, and the models of providers' SDKs."""

    def plain(value: Any) -> Any:
        if isinstance(value, Mapping):
            return dict(value)
        if isinstance(value, Sequence) and not isinstance(value, bytes | bytearray):
            return list(value)
        if isinstance(value, set | frozenset):
            return sorted(value)
        if hasattr(type(value), "model_fields"):
            return value.model_dump(mode="json", by_alias=True, exclude_none=True, warnings=False)
        if dataclasses.is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        for method in ("tolist", "model_dump"):
            if hasattr(value, method):
                return getattr(value, method)()
        raise TypeError(f"JSON cannot hold {type(value).__name__}")

    return json.dumps(messages, default=plain)


class Limits(TypedDict, total=False):
    """What a patch may change: the keys of a policy file."""

    max_files_changed: int | None
    max_lines_changed: int | None
    allow_tests_edit: bool
    allow_deps_edit: bool
    allow: Sequence[str] | None
    deny: Sequence[str] | None
    forbid: Sequence[str] | None
    test_globs: Sequence[str] | None
    deps_globs: Sequence[str] | None


class Options(TypedDict, total=False):
    """The functions' keyword arguments. Each means what the command's flag does. One that a function cannot honour raises."""

    format: Format | None
    dialect: Dialect
    strip: int | None
    reverse: bool
    virtual_root: str | None
    overwrite: bool
    unidiff_zero: bool
    last: bool
    log: bool
    only_unanswered: bool
    allow_empty: bool
    edit_tools: Sequence[str]
    repair: bool
    base: Files | None
    encoding: str | None
    include: Sequence[str]
    exclude: Sequence[str]
    only: Literal["tests", "source"] | None
    check: Sequence[str]
    syntax: bool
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
    max_plan_bytes: int
    max_json_depth: int


class _DiagnosticExtras(TypedDict, total=False):
    doubt: bool
    hunk: int
    span: dict[str, int]
    help: str
    nearest: dict[str, Any]
    candidates: list[int]
    repair: dict[str, Any]


class Diagnostic(_DiagnosticExtras):
    """One problem with a patch."""

    code: str
    severity: Literal["error", "warning", "note"]
    message: str
    line: int
    column: int
    path: str | None


class Symbol(TypedDict):
    """A definition that changed, such as `Oven.grill`."""

    name: str
    change: Literal["added", "removed", "modified"]


Effect = Literal["code", "comments", "whitespace", "none"]
_FileExtras = TypedDict(
    "_FileExtras",
    {
        "from": str,
        "placements": list[dict[str, Any]],
        "unchanged": bool,
        "effect": Effect,
        "symbols": list[Symbol],
        "evidence": Literal["recorded", "replayed", "incomplete"],
    },
    total=False,
)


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


class Comparison(TypedDict):
    """How close a patch comes to a reference. `same_result` is None unless the reference applies to the files."""

    same_result: bool | None
    files_overlap: float
    similarity: float


class LoggedCall(TypedDict):
    """One call in an agent's log, with the git diff of what it did."""

    id: str
    tool: str
    outcome: Outcome
    diff: str


class _ReportExtras(TypedDict, total=False):
    applies: bool | None
    against: Comparison
    patch_id: str | None
    duplicate: bool
    patch: str


class Report(_ReportExtras):
    """The verdict on a patch. `feedback` is the text to send to the model."""

    ok: bool
    format: Format | None
    files: list[FileStat]
    totals: Totals
    diagnostics: list[Diagnostic]
    feedback: str


class FlatReport(TypedDict):
    """A report as one row of a table. `errors` and `warnings` are codes, with spaces between.

    `effect` is the greatest of any file. `symbols` has a line `PATH:NAME` for each. `emitted` is the report's `patch`.
    """

    ok: bool
    format: str
    files_changed: int
    hunks: int
    added: int
    removed: int
    counts_known: bool
    repairs: int
    errors: str
    warnings: str
    feedback: str
    applies: bool
    applies_known: bool
    effect: str
    symbols: str
    patch_id: str
    duplicate: bool
    compared: bool
    same_result: bool
    files_overlap: float
    similarity: float
    emitted: str


class Rewrite(NamedTuple):
    """A patch that hunkit wrote, and the report on what it was made from."""

    text: str
    report: Report


class _Applied(NamedTuple):
    report: Report
    changes: dict[str, str | None]
    """The new content of each path that changed; None for one that is gone."""
    documents: dict[str, str | bytes] | None
    """All documents afterwards, if a mapping was given. For one that is no dict, a view that reads from it."""


class Applied(_Applied):
    """The result of `apply`. It unpacks into `report`, `changes` and `documents`."""

    _undo: str | Callable[[], str] = ""

    @property
    def undo(self) -> str:
        """The git diff that gives back every byte and mode."""
        if callable(self._undo):
            self._undo = self._undo()
        return self._undo

    def __getstate__(self) -> dict[str, str]:
        return {"_undo": self.undo}
