"""Many rows at once, and their reports: one for a row that could not be used, and a form whose shape never varies."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from . import _native
from ._types import Files, FlatReport, GitTree, Reply, Report

if TYPE_CHECKING:
    import pyarrow


EFFECTS = ["", "none", "whitespace", "comments", "code"]


def is_one_tree(files: object) -> bool:
    return isinstance(files, str | os.PathLike | Mapping | GitTree) or callable(files)


def as_reply(cell: Any) -> Any:
    """pandas holds a conversation as an array, and a missing value as NaN."""
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    return cell.tolist() if hasattr(cell, "tolist") else cell


def judge(
    replies: Iterable[Reply | None],
    files: Files | Iterable[Any] | None,
    against: Iterable[Reply] | None,
    options: Mapping[str, object],
    *,
    threads: int | None = None,
    emit: str | None = None,
    wants_page: bool = False,
) -> tuple[list[Report | BaseException], str | None]:
    """A report or an exception for each reply, and the page."""
    if isinstance(replies, str | bytes):
        raise TypeError("lint_many takes many replies; use lint for one")
    if threads is not None and threads < 1:
        raise ValueError("threads must be 1 or more")
    rows, references = [*map(as_reply, replies)], [] if against is None else [*map(as_reply, against)]
    if against is not None and len(references) != len(rows):
        raise ValueError(f"{len(rows)} replies, but {len(references)} references")
    run = {"threads": threads or 0, "emit": emit, "wants_page": wants_page}
    if is_one_tree(files) or not isinstance(files, Iterable):
        return _native.lint_many(rows, files, [], references, run, options)
    if len(trees := list(files)) != len(rows):
        raise ValueError(f"{len(rows)} replies, but {len(trees)} sets of files")
    return _native.lint_many(rows, None, trees, references, run, options)


def mark_duplicates(reports: list[Report]) -> None:
    seen = set()
    for report in reports:
        report["duplicate"] = report["patch_id"] in seen
        if report["ok"] and report["patch_id"] is not None:
            seen.add(report["patch_id"])


def unusable(error: BaseException) -> Report:
    """The report on a row whose reply or files raised `error`."""
    if not isinstance(error, Exception):
        raise error
    code = "invalid_json" if isinstance(error, TypeError) else "io_error"
    message = f"the row cannot be used: {type(error).__name__}: {error}"
    return {
        "ok": False,
        "format": None,
        "files": [],
        "totals": {"files": 0, "hunks": 0, "added": 0, "removed": 0},
        "diagnostics": [{"code": code, "severity": "error", "message": message, "line": 1, "column": 1, "path": None}],
        "applies": None,
        "patch_id": None,
        "feedback": f"error[{code}]: {message}",
    }


def flat(report: Report) -> FlatReport:
    """A report with no lists, no optional keys and no None, so that any batch of them has the same Arrow schema."""
    totals, against = report["totals"], report.get("against")
    symbols = [f"{file['path']}:{each['name']}" for file in report["files"] for each in file.get("symbols", [])]

    def codes(severity: str) -> str:
        return " ".join(sorted({each["code"] for each in report["diagnostics"] if each["severity"] == severity}))

    return {
        "ok": report["ok"],
        "format": report["format"] or "",
        "files_changed": totals["files"],
        "hunks": totals["hunks"],
        "added": totals["added"],
        "removed": sum(file["removed"] or 0 for file in report["files"]),
        "counts_known": all(file["removed"] is not None for file in report["files"]),
        "repairs": sum(each["code"] == "repaired" for each in report["diagnostics"]),
        "errors": codes("error"),
        "warnings": codes("warning"),
        "feedback": report["feedback"],
        "applies": report.get("applies") is True,
        "applies_known": report.get("applies") is not None,
        "effect": max((file.get("effect", "") for file in report["files"]), key=EFFECTS.index, default=""),
        "symbols": "\n".join(symbols),
        "patch_id": report.get("patch_id") or "",
        "duplicate": report.get("duplicate", False),
        "compared": against is not None,
        "same_result": against is not None and against["same_result"] is True,
        "files_overlap": against["files_overlap"] if against else 0.0,
        "similarity": against["similarity"] if against else 0.0,
        "emitted": report.get("patch", ""),
    }


def arrow_schema() -> pyarrow.Schema:
    """The schema of `flat` reports. Needs the `pyarrow` package."""
    import pyarrow

    types = {bool: pyarrow.bool_(), int: pyarrow.int64(), float: pyarrow.float64(), str: pyarrow.string()}
    return pyarrow.schema([(name, types[kind]) for name, kind in FlatReport.__annotations__.items()])
