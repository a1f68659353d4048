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
export interface Options {
  /** The only format to accept. Default: any. */
  format?: Format | null;
  /** The rules for V4A and operations. Default: `safe`. */
  dialect?: Dialect;
  /** Leading folders to strip from a unified diff's paths. Default: one if they have prefixes. */
  strip?: number | null;
  /** Read the patch that undoes the given one. */
  reverse?: boolean;
  /** Take only the last patch of a reply, or the last assistant turn of a conversation. */
  last?: boolean;
  /** The input is an agent's log: raise no doubt about an edit that its tool made. */
  log?: boolean;
  /** Correct a mistake where it can be proven what was meant. */
  repair?: boolean;
  /** The files as the patch's author saw them. The patch is placed there, and merged into today's files. */
  base?: Files | null;
  /** Leave out the calls of a conversation that have a result already. */
  onlyUnanswered?: boolean;
  /** Take empty input for a patch that changes nothing. */
  allowEmpty?: boolean;
  /** The names of your own edit tools. */
  editTools?: readonly string[];
  /** Take only the files that match one of these globs. */
  include?: readonly string[];
  /** Leave out the files that match one of these, even if they are included. */
  exclude?: readonly string[];
  /** Map absolute paths below this folder into the root. */
  virtualRoot?: string | null;
  /** Let an add or a move replace a file that has content. */
  overwrite?: boolean;
  /** Trust line numbers for insertions that have no context. */
  unidiffZero?: boolean;
  /** False spares `lint` the parsing of files, and so syntax warnings, `effect` and `symbols`. */
  syntax?: boolean;
  /** Take only the tests of a patch, or only the rest. */
  only?: "tests" | "source";
  /** Treat warnings as errors. */
  strict?: boolean;
  /** The codes of doubts to accept, and of warnings and notes to leave out. */
  ignore?: readonly string[];
  /** The codes of warnings and notes to treat as errors. */
  error?: readonly string[];
  limits?: Limits;
  /** Lines of context in written patches. Default: 3. */
  context?: number;
  /** Leave out what the target format cannot say, with a warning, rather than fail. */
  lossy?: boolean;
  /** In `fix`, also make guesses that may change the meaning. */
  unsafeFixes?: boolean;
  maxPatchBytes?: number;
  maxFileBytes?: number;
  maxBinaryBytes?: number;
  maxPlanBytes?: number;
  maxJsonDepth?: number;
  /** The modes of the files that are not ordinary ones. A link's content is its target. */
  modes?: Readonly<Record<string, Mode>>;
}
