import * as native from "../wasm/hunkit.js";
import { checkedReply, checkedString, classOf } from "./arguments.js";
import { accepted, call } from "./call.js";
import { type Engine, platform } from "./folders.js";
import { Settings } from "./settings.js";
import { Source } from "./source.js";
import type { Files, Options, Provider, Reply, Text } from "./types/inputs.js";
import type { Report } from "./types/results.js";

export interface WorkspaceOptions extends Options {
  /** A folder that keeps the memory, the originals and the undo between runs. The files must be a folder too. */
  state?: string | null;
}

function inMemory(
  files: Files,
  held: Map<string, Text | null>,
  settings: Settings | undefined,
  repair: boolean | undefined,
): Engine {
  const workspace = call(() => new native.Workspace(new Source(files), repair, settings));
  const run = <T>(work: (source: Source) => T): T => {
    const source = new Source(files, held);
    return call(() => work(source), source);
  };
  return {
    tools: (provider) => call(() => workspace.tools(provider)),
    handle: (response) => run((source) => workspace.handle(source, response)),
    apply: (reply) => run((source) => workspace.apply(source, reply)),
    undo: (path) => run((source) => workspace.undo(source, path)),
    diff: () => run((source) => workspace.diff(source)),
  };
}

/**
 * Serves the tools `view`, `edit`, `write`, `apply_patch` and `undo`, and the providers' own editors.
 *
 * It remembers each file as the model last saw it. If someone else changes the file, the model's next edit is merged
 * with that change or refused. Limits count the net change of all calls, and repair is on.
 * A folder or a map is changed in place.
 */
export class Workspace {
  /** Over a read callback, the new content of each path that has changed; null for one that is gone. */
  readonly changes = new Map<string, Text | null>();
  readonly #engine: Engine;

  constructor(files: Files, options: WorkspaceOptions = {}) {
    const source = new Source(files);
    const { state = null, ...rest } = options ?? {};
    const settings = Settings.of(classOf(options) === "Object" ? rest : options);
    if (typeof source.files === "string" && platform.folders) {
      const saved = state === null ? undefined : checkedString(state, "the state");
      this.#engine = platform.folders.workspace(source.files, settings, rest.repair, saved);
    } else if (state === null) {
      this.#engine = inMemory(files, this.changes, settings, rest.repair);
    } else {
      throw new TypeError("bad options: state: the files must be a folder");
    }
  }

  /** The entries for a request's `tools`. Name the SDK's type for them as `Tool`. */
  tools<Tool = Record<string, unknown>>(provider: Provider): Tool[] {
    return this.#engine.tools(checkedString(provider, "the provider")) as Tool[];
  }

  /** Runs each of its own calls that has no answer yet, and returns one answer for each, in the provider's shape. */
  handle<Answer = Record<string, unknown>>(response: Reply): Answer[] {
    return accepted(this.#engine.handle(checkedReply(response)))[1] as Answer[];
  }

  /** Applies the patch in a reply as one of the model's changes. Throws `PatchError`. */
  apply(reply: Reply): Report {
    return accepted(this.#engine.apply(checkedReply(reply)))[0];
  }

  /** Takes back the last change, or one file's, and keeps what someone else has changed since. Throws `PatchError`. */
  undo(path?: string): Report {
    return accepted(this.#engine.undo(path === undefined ? path : checkedString(path, "the path")))[0];
  }

  /** The git diff of every file that the model has changed, from before its first change to now. */
  diff(): Text {
    return accepted(this.#engine.diff())[1];
  }
}
