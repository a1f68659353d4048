"""An editor for the Agents SDK's `ApplyPatchTool`. Needs the `openai-agents` package."""

from __future__ import annotations

import json
import os
import posixpath
from collections.abc import MutableMapping
from typing import TYPE_CHECKING

from agents.editor import ApplyPatchOperation, ApplyPatchResult

from . import Options, PatchError, apply

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Editor"]


class Editor:
    """Applies a model's operations to a folder, or in place to a dict of documents.

    A refused operation changes nothing, and the model is told how to fix it.

        tool = ApplyPatchTool(editor=Editor("workspace", repair=True, limits={"allow_tests_edit": False}))
    """

    def __init__(self, files: str | os.PathLike[str] | MutableMapping[str, str], **options: Unpack[Options]) -> None:
        self._files = files
        self._options = options

    def create_file(self, operation: ApplyPatchOperation) -> ApplyPatchResult:
        return self._apply(operation, "Created")

    def update_file(self, operation: ApplyPatchOperation) -> ApplyPatchResult:
        return self._apply(operation, "Updated")

    def delete_file(self, operation: ApplyPatchOperation) -> ApplyPatchResult:
        return self._apply(operation, "Deleted")

    def _apply(self, operation: ApplyPatchOperation, verb: str) -> ApplyPatchResult:
        call = {
            "type": operation.type,
            "path": operation.path,
            "diff": operation.diff or "",
            "move_to": operation.move_to,
        }
        try:
            applied = apply(json.dumps(call), self._files, **self._options)
        except PatchError as error:
            # The SDK runs each operation by itself, so others of the same turn may have succeeded.
            return ApplyPatchResult(status="failed", output=f"{error}\nThis operation was not applied.")
        if isinstance(self._files, MutableMapping):
            keys = {posixpath.normpath(key): key for key in self._files}
            for path, text in applied.changes.items():
                if text is None:
                    del self._files[keys.get(path, path)]
                else:
                    self._files[keys.get(path, path)] = text
        file = applied.report["files"][0]
        done = f"Moved {operation.path} to {file['path']}" if file["op"] == "move" else f"{verb} {operation.path}"
        return ApplyPatchResult(status="completed", output=f"{done}\n{applied.report['feedback']}".strip())
