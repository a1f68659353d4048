// An editor for `applyPatchTool` in the Agents SDK. It only has that shape, so the SDK is no dependency.

import { apply, lint } from "./api.js";
import { classOf } from "./arguments.js";
import { PatchError } from "./errors.js";
import { isMap } from "./source.js";
import type { Options, Text } from "./types/inputs.js";
import type { Applied } from "./types/results.js";

export interface Operation {
  type: "create_file" | "update_file" | "delete_file";
  path: string;
  diff?: string;
  moveTo?: string;
}

export interface OperationResult {
  status: "completed" | "failed";
  output: string;
}

/** Files that are kept elsewhere, such as in a database or a sandbox. Paths are relative and have no `..`. */
export interface Store {
  read(path: string): Text | null | undefined | Promise<Text | null | undefined>;
  /** Null deletes the file. */
  write(path: string, content: Text | null): unknown;
}

type Editable = Map<string, Text> | Record<string, Text>;

function isStore(files: Editable | Store): files is Store {
  return !isMap(files) && typeof files.read === "function";
}

/** Stops an attempt at a file that has yet to be fetched. */
class Unread {
  constructor(readonly path: string) {}
}

/** The module cannot wait for a promise, so it is run again after each file that it asks for. */
async function applyToStore(call: string, store: Store, options: Options): Promise<Applied> {
  const fetched = new Map<string, Text | null | undefined>();
  const read = (path: string) => {
    if (!fetched.has(path)) {
      throw new Unread(path);
    }
    return fetched.get(path);
  };
  for (;;) {
    try {
      return apply(call, read, options);
    } catch (thrown) {
      if (!(thrown instanceof Unread)) {
        throw thrown;
      }
      fetched.set(thrown.path, await store.read(thrown.path));
    }
  }
}

function write(files: Editable | Store, path: string, content: Text | null): unknown {
  if (isStore(files)) {
    return files.write(path, content);
  }
  if (isMap(files)) {
    return content === null ? files.delete(path) : files.set(path, content);
  }
  // Plain assignment would take a file named `__proto__` for the prototype.
  return content === null
    ? delete files[path]
    : Object.defineProperty(files, path, { value: content, writable: true, enumerable: true, configurable: true });
}

/**
 * Applies a model's operations to a store, or in place to a map of documents.
 * A refused operation changes no file, and the model is told how to fix it.
 *
 *     applyPatchTool({ editor: new Editor(documents, { repair: true }) })
 */
export class Editor {
  readonly #files: Editable | Store;
  #options: Options;
  /** Operations take turns, so that none reads a file that another is about to write. */
  #last: Promise<unknown> = Promise.resolve();

  constructor(files: Map<string, Text> | Record<string, Text> | Store, options: Options = {}) {
    if (!isMap(files) && (classOf(files) !== "Object" || (isStore(files) && typeof files.write !== "function"))) {
      throw new TypeError("an editor needs an object or a Map of documents, or a store with `read` and `write`");
    }
    // A bad option should throw here, and not be told to the model in the middle of a run.
    lint("", null, options);
    this.#files = files;
    this.#options = options;
  }

  createFile(operation: Operation): Promise<OperationResult> {
    return this.#enqueue(operation, `Created ${operation.path}`);
  }

  updateFile(operation: Operation): Promise<OperationResult> {
    const { path, moveTo } = operation;
    return this.#enqueue(operation, moveTo && moveTo !== path ? `Moved ${path} to ${moveTo}` : `Updated ${path}`);
  }

  deleteFile(operation: Operation): Promise<OperationResult> {
    return this.#enqueue(operation, `Deleted ${operation.path}`);
  }

  #enqueue(operation: Operation, success: string): Promise<OperationResult> {
    const result = this.#last.then(() => this.#apply(operation, success));
    this.#last = result.catch(() => {});
    return result;
  }

  async #apply({ type, path, diff = "", moveTo }: Operation, success: string): Promise<OperationResult> {
    const files = this.#files;
    const call = JSON.stringify({ type, path, diff, move_to: moveTo });
    let applied: Applied;
    try {
      applied = isStore(files) ? await applyToStore(call, files, this.#options) : apply(call, files, this.#options);
    } catch (error) {
      if (error instanceof PatchError) {
        return { status: "failed", output: error.feedback };
      }
      throw error;
    }
    // Deletes come last, so a move whose write fails loses nothing.
    const changes = Object.entries(applied.changes).sort(([, a], [, b]) => Number(a === null) - Number(b === null));
    for (const [changed, content] of changes) {
      const writing = write(files, changed, content);
      if (isStore(files)) {
        await writing;
      }
    }
    this.#options = { ...this.#options, modes: applied.modes };
    return { status: "completed", output: `${success}\n${applied.report.feedback}`.trim() };
  }
}
