// Calls into the native module. Those that involve a folder need it, for the command's lock, recovery and parsers.

import { isUtf8 } from "node:buffer";
import { statSync } from "node:fs";
import { createRequire } from "node:module";
import { inCamelCase } from "./call.js";
import type { Engine, Folders } from "./folders.js";
import type { Source } from "./source.js";
import type { Text } from "./types/inputs.js";

interface Answer {
  json: string;
  texts: Buffer[];
  missed: string[];
}

interface Addon {
  run(call: object): Answer;
  applyDiff(text: string | undefined, diff: string, dialect: string): string | null;
  Workspace: new (
    folder: string,
    options: string,
    repair: boolean | undefined,
    state: string | undefined,
  ) => Record<keyof Engine, (argument?: Text) => Answer>;
}

let loaded: Addon | undefined;

const platform = `${process.platform}-${process.arch}`;

function addon(): Addon {
  try {
    // The name is worked out here, so that a bundler leaves the module alone.
    loaded ??= createRequire(import.meta.url)(`../addon/${platform}.node`) as Addon;
  } catch (cause) {
    const why = `a folder needs hunkit's native module, and none for ${platform} could be loaded`;
    throw new Error(`${why}; keep hunkit out of the bundle, or pass the files as a Map or a function`, { cause });
  }
  return loaded;
}

let isMissing = false;

/** Past this length, decoding the whole result costs more than WebAssembly loses, since that gives slices of the input. */
const LONGEST_NATIVE_TEXT = 64 << 10;

/** Null if the call is left to WebAssembly, which takes longer over a short text but also explains a refusal. */
export function applyDiff(text: string | undefined, diff: string, dialect: string): string | null {
  // Encoding would put U+FFFD for a lone surrogate.
  if (isMissing || (text !== undefined && (text.length > LONGEST_NATIVE_TEXT || !text.isWellFormed()))) {
    return null;
  }
  try {
    addon();
  } catch {
    isMissing = true;
    return null;
  }
  return addon().applyDiff(text, diff, dialect);
}

function bytes(text: Text): Uint8Array {
  return typeof text === "string" ? Buffer.from(text) : text;
}

/** A folder that is missing fails as it does everywhere in Node. */
function checkedFolder(folder: string): string {
  statSync(folder);
  return folder;
}

function withTypeErrors<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw code === "InvalidArg" ? inCamelCase(new TypeError(message)) : error;
  }
}

function parsed<T>({ json, texts }: Answer): T {
  return JSON.parse(json, (_, value) => {
    const text = texts[value?.$text ?? value?.$bytes];
    if (text === undefined) {
      return value;
    }
    return "$text" in value && isUtf8(text) ? text.toString() : new Uint8Array(text);
  });
}

/** Of a read function, only the files in `wanted` are sent. */
function files(source: Source | undefined, wanted: string[]): object | undefined {
  if (source === undefined) {
    return undefined;
  }
  if (typeof source.files === "string") {
    return { folder: checkedFolder(source.files), documents: [], isPartial: false };
  }
  const documents = (source.isMap ? source.keys() : wanted).map((path) => {
    const content = source.seen.get(path) ?? source.read(path);
    if (typeof content === "string" && !content.isWellFormed()) {
      source.refuseLoneSurrogate(path);
      throw source.failure?.thrown;
    }
    return { path, content: content === undefined ? undefined : bytes(content) };
  });
  return { documents, isPartial: !source.isMap };
}

export const folders: Folders = {
  run({ name, reply, source, after, to = "unified", settings }) {
    const fixed = {
      function: name,
      reply: bytes(reply),
      to,
      options: settings?.json ?? "{}",
      modes: settings?.modes ?? "{}",
    };
    for (const wanted: string[] = []; ; ) {
      const trees = { files: files(source, wanted), after: files(after, wanted), base: files(settings?.base, wanted) };
      const answer = withTypeErrors(() => addon().run({ ...fixed, ...trees }));
      if (answer.missed.length === 0) {
        return parsed(answer);
      }
      wanted.push(...answer.missed);
    }
  },

  workspace(folder, settings, repair, state) {
    if (settings?.base !== undefined) {
      throw new TypeError("bad options: base: a workspace keeps its own");
    }
    const root = checkedFolder(folder);
    const native = withTypeErrors(() => new (addon().Workspace)(root, settings?.json ?? "{}", repair, state));
    return {
      tools: (provider) => parsed(withTypeErrors(() => native.tools(provider))),
      handle: (response) => parsed(native.handle(bytes(response))),
      apply: (reply) => parsed(native.apply(bytes(reply))),
      undo: (path) => parsed(native.undo(path)),
      diff: () => parsed(native.diff()),
    };
  },
};
