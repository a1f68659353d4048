export { apply, applyDiff, calls, convert, diff, fix, lint, parse, series, stat } from "./api.js";
export { Editor, type Operation, type OperationResult, type Store } from "./editor.js";
export { PatchError } from "./errors.js";
export { Stream } from "./stream.js";
export type * from "./types/inputs.js";
export type * from "./types/patch.js";
export type * from "./types/results.js";
export { Workspace, type WorkspaceOptions } from "./workspace.js";
