"""Reward functions, as TRL and verl call them. Each gives 0 to 1. A mistake in the set-up raises, and a model's output never does.

For TRL, pass a function in `reward_funcs`. It reads the data set's columns `files` and `reference`. For verl, name one
that begins with `verl_` in `custom_reward_function`. It reads `extra_info["files"]`, and the reference is the ground
truth. `options` are those of `hunkit.lint`; give them by `functools.partial`, or in verl's `reward_kwargs`.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ._rows import as_reply, is_one_tree, judge
from ._types import Files, Options, Reply, Report, to_json

__all__ = [
    "applies",
    "like_reference",
    "verl_applies",
    "verl_like_reference",
    "verl_well_formed",
    "well_formed",
]

_EachFiles = Files | Sequence[Files | None]


def _as_text(completion: Reply | None) -> Reply:
    """Whatever a model wrote, as something that can be judged."""
    reply = as_reply(completion)
    try:
        text = reply if isinstance(reply, str | bytes) else to_json(reply)
    except (TypeError, ValueError, RecursionError):
        return ""
    return text.encode(errors="replace") if isinstance(text, str) else text


def _reports(
    completions: Sequence[Reply],
    files: _EachFiles | None,
    references: Sequence[Reply] | None,
    options: Mapping[str, object],
    others: Mapping[str, object],
) -> list[Report]:
    if isinstance(completions, str | bytes):
        raise TypeError("a reward takes a list of completions")
    for name, value in others.items():
        # TRL passes every column of the data set, whatever its name.
        is_column = isinstance(value, list) and len(value) == len(completions)
        if name in Options.__annotations__ and not is_column:
            raise TypeError(f"`{name}` belongs in `options`")
    results, _ = judge([*map(_as_text, completions)], files, references, options)
    reports = []
    for result in results:
        if isinstance(result, BaseException):
            raise result
        reports.append(result)
    return reports


def well_formed(completions: Sequence[Reply], *, options: Options | None = None, **others: Any) -> list[float]:
    """1 if the completion holds a patch that can be read, whatever the files and the limits."""
    reading = {**(options or {}), "limits": {}}
    return [float(report["ok"]) for report in _reports(completions, None, None, reading, others)]


def applies(
    completions: Sequence[Reply], files: _EachFiles, *, options: Options | None = None, **others: Any
) -> list[float]:
    """1 if the patch applies within the limits, changes code, and breaks no file's syntax. It is a gate, not a ranking."""
    given = options or {}
    if files is None or (
        not is_one_tree(files) and isinstance(files, Iterable) and any(each is None for each in files)
    ):
        raise ValueError("`applies` needs the files of every row")
    if given.get("syntax") is False:
        raise ValueError("`applies` needs `syntax`")
    judging = {**given, "error": [*given.get("error", []), "broken_syntax"]}
    return [
        float(report["ok"] and any(file.get("effect") == "code" for file in report["files"]))
        for report in _reports(completions, files, None, judging, others)
    ]


def like_reference(
    completions: Sequence[Reply],
    reference: Sequence[Reply],
    files: _EachFiles | None = None,
    *,
    options: Options | None = None,
    **others: Any,
) -> list[float]:
    """The patch's `similarity` to the reference. A patch that is refused gets 0."""
    if reference is None:
        raise ValueError("`like_reference` needs a reference for every row")
    reports = _reports(completions, files, reference, {**(options or {})}, others)
    return [report["against"]["similarity"] if report["ok"] else 0.0 for report in reports]


def verl_well_formed(
    data_source: object,
    solution_str: str,
    ground_truth: object,
    extra_info: Mapping[str, Any] | None = None,
    **keywords: Any,
) -> float:
    """`well_formed`, for one answer."""
    return well_formed([solution_str], **keywords)[0]


def verl_applies(
    data_source: object, solution_str: str, ground_truth: object, extra_info: Mapping[str, Any], **keywords: Any
) -> float:
    """`applies`, for one answer."""
    return applies([solution_str], [extra_info["files"]], **keywords)[0]


def verl_like_reference(
    data_source: object,
    solution_str: str,
    ground_truth: Reply,
    extra_info: Mapping[str, Any] | None = None,
    **keywords: Any,
) -> float:
    """`like_reference`, for one answer."""
    return like_reference([solution_str], [ground_truth], [(extra_info or {}).get("files")], **keywords)[0]
