"""All that a harness needs to serve a model's file tools."""

from __future__ import annotations

from collections.abc import MutableMapping
from typing import TYPE_CHECKING, Any

from . import _native
from ._types import Files, Options, Provider, Reply, Report

if TYPE_CHECKING:
    from os import PathLike

    from typing_extensions import Unpack


class Workspace:
    """Serves the tools `view`, `edit`, `write`, `apply_patch` and `undo`, and the providers' own editors.

    It remembers each file as the model last saw it. If someone else changes the file, the model's next edit is
    merged with that change or refused. Limits count the net change of all calls, and repair is on.

    A folder or a mutable mapping is changed in place. Over other files, the changes are held in memory.
    `state` names a folder that keeps the memory, the originals and the undo between runs.
    """

    def __init__(self, files: Files, *, state: str | PathLike[str] | None = None, **options: Unpack[Options]) -> None:
        self._native = _native.Workspace(
            files, isinstance(files, MutableMapping), options.get("repair"), state, options
        )

    def tools(self, provider: Provider) -> list[Any]:
        """The entries for a request's `tools`."""
        return self._native.tools(provider)

    def handle(self, response: Reply) -> list[Any]:
        """Runs each of its own calls that has no answer yet, and returns one answer each, in the provider's shape."""
        return self._native.handle(response)

    def apply(self, reply: Reply) -> Report:
        """Applies the patch in a reply as one of the model's changes. Raises `PatchError`."""
        return self._native.apply(reply)

    def undo(self, path: str | None = None) -> Report:
        """Takes back the last change, or one file's, and keeps what someone else has changed. Raises `PatchError`."""
        return self._native.undo(path)

    def diff(self) -> str:
        """The git diff of every file that the model has changed, from before its first change to now."""
        return self._native.diff()
