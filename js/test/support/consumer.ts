// A user's program. It is compiled and run beside the installed tarball.

import { applyPatchTool, type applyDiff as sdkApplyDiff } from "@openai/agents-core";
import { apply, applyDiff, Editor, PatchError } from "hunkit";

applyDiff satisfies typeof sdkApplyDiff;

const reply = "Here:\n```diff\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\n```\n";
const files: Record<string, string> = { "a.py": "x = 1\n" };
const { documents, undo } = apply(reply, files);

let refusal: string | undefined;
try {
  apply(reply, files, { limits: { maxLinesChanged: 1 } });
} catch (error) {
  refusal =
    error instanceof PatchError ? error.diagnostics.find(({ severity }) => severity === "error")?.code : undefined;
}

// @ts-expect-error: a callback has no documents to copy.
apply(reply, (path) => files[path]).documents;

const tool = applyPatchTool({ editor: new Editor(files, { repair: true }) }).type;
console.log(JSON.stringify({ documents, undone: apply(undo, documents).documents, refusal, tool }));
