"""An editor for the Agents SDK's `ApplyPatchTool`. Needs the `openai-agents` package."""

from __future__ import annotations

import json
import os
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

        tool = ApplyPatchTool(editor=Editor("workspace", limits={"allow_tests_edit": False}))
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
            return ApplyPatchResult(status="failed", output=f"{error}\nNothing was changed.")
        if isinstance(self._files, MutableMapping) and applied.documents is not None:
            for gone in self._files.keys() - applied.documents.keys():
                del self._files[gone]
            self._files.update({path: text for path, text in applied.documents.items() if isinstance(text, str)})
        return ApplyPatchResult(
            status="completed", output=f"{verb} {operation.path}\n{applied.report['feedback']}".strip()
        )
