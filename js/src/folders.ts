// What the native module does, where the platform has it.

import type { Settings } from "./settings.js";
import type { Source } from "./source.js";
import type { Text } from "./types/inputs.js";
import type { Report } from "./types/results.js";

export interface Call {
  name: string;
  reply: Text;
  source: Source | undefined;
  /** The second tree of `diff`. */
  after?: Source;
  to?: string | undefined;
  settings: Settings | undefined;
}

/** The methods of a workspace. One that can refuse gives the report first. */
export interface Engine {
  tools(provider: string): unknown[];
  handle(response: Text): [Report, unknown[]];
  apply(reply: Text): [Report];
  undo(path: string | undefined): [Report];
  diff(): [Report, Text];
}

export interface Folders {
  run<T>(call: Call): T;
  workspace(
    folder: string,
    settings: Settings | undefined,
    repair: boolean | undefined,
    state: string | undefined,
  ): Engine;
}

/** The entry point in Node fills it in. */
export const platform: {
  folders?: Folders;
  applyDiff?(text: string | undefined, diff: string, dialect: string): string | null;
} = {};
