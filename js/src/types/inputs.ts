import type { NamedOptions } from "./options.js";

/** A string, or bytes in any encoding. */
export type Text = string | Uint8Array;

/** Text, or a message, a response or a list of messages, as an SDK gives them. The result of `parse` will do too. */
export type Reply = Text | object;

/** Paths and their contents. */
export type Documents = Readonly<Record<string, Text>> | ReadonlyMap<string, Text>;

/** The content at a path that is relative and has no `..`, or nothing if there is no such file. */
export type Read = (path: string) => Text | null | undefined;

/** The files that a patch is checked against. Only those that it touches are read. Under Node, a string names a folder. */
export type Files = Documents | Read | string;

export type Format = "unified" | "v4a" | "ops" | "blocks" | "edits";
export type Dialect = "safe" | "codex" | "agents";
export type Provider = "anthropic" | "openai" | "chat" | "gemini" | "mcp";
export type Mode = "file" | "executable" | "symlink" | "submodule";

/** What a patch may change: the keys of a policy file, in camel case. */
export interface Limits {
  maxFilesChanged?: number | null;
  maxLinesChanged?: number | null;
  allowTestsEdit?: boolean;
  allowDepsEdit?: boolean;
  /** Refuse paths that match none of these globs. */
  allow?: readonly string[];
  /** Refuse paths that match one of these globs. */
  deny?: readonly string[];
  /** Refuse added lines that match one of these, in the syntax of Rust's `regex`. */
  forbid?: readonly string[];
  testGlobs?: readonly string[];
  depsGlobs?: readonly string[];
}

/** What every function takes last. Each means what the command's flag does. One that a function cannot honour throws. */
export interface Options extends NamedOptions {
  /** The files as the patch's author saw them. The patch is placed there, and merged into today's files. */
  base?: Files | null;
  /** The modes of the files that are not ordinary ones. A link's content is its target. */
  modes?: Readonly<Record<string, Mode>>;
}
