// Reports are the command's JSON, so their keys are in snake case.

import type { Format, Mode, Text } from "./inputs.js";

/** One problem with a patch. */
export interface Diagnostic {
  code: string;
  severity: "error" | "warning" | "note";
  message: string;
  /** The line of the reply, from 1; of the decoded patch, if it came inside JSON. */
  line: number;
  /** The code point in that line, from 1. */
  column: number;
  path: string | null;
  /** Whether the option `ignore` can accept it. */
  doubt?: true;
  hunk?: number;
  /** In bytes of UTF-8. Absent if the problem is not at any one place. */
  span?: { start: number; end: number };
  help?: string;
  /** The place in the file that comes closest to what was not found. */
  nearest?: {
    line: number;
    difference: { line: number; expected: string; found: string | null } | null;
    first_line: number;
    lines: string[];
  };
  /** Lines of the file at which an ambiguous hunk matches. */
  candidates?: number[];
  /** What was repaired, in a `repaired` warning. */
  repair?: { kind: string; line: number | null; expected: string | null; found: string | null };
}

/** The counts of one section. An unknown count is null. */
export interface FileStat {
  op: "add" | "delete" | "update" | "move" | "copy";
  path: string;
  from?: string;
  hunks: number;
  added: number | null;
  removed: number | null;
  /** Where each hunk landed, if the files were given. */
  placements?: { line: number; exact: boolean }[];
  /** Set on an update that leaves its file as it was, if the files were given. */
  unchanged?: true;
  /** For a file of an agent's log: whether the log holds its result, only the calls, or not enough. */
  evidence?: "recorded" | "replayed" | "incomplete";
  /** From `lint` with files, in Node: what the patch changes in this file, all told. */
  effect?: "code" | "comments" | "whitespace" | "none";
  /** With `effect`: the definitions that changed, such as `Oven.grill`. */
  symbols?: { name: string; change: "added" | "removed" | "modified" }[];
}

/** The counts of a whole patch. An unknown count is null. */
export interface Totals {
  files: number;
  hunks: number;
  added: number | null;
  removed: number | null;
}

/** The verdict on a patch. */
export interface Report {
  ok: boolean;
  format: Format | null;
  files: FileStat[];
  totals: Totals;
  diagnostics: Diagnostic[];
  /** From `lint` with files: whether the patch fits them, whatever the limits say. */
  applies?: boolean;
  /** The text to send to the model: the errors, or the warnings if there is no error. */
  feedback: string;
}

/** One call in an agent's log, with the git diff of what it did. */
export interface LoggedCall {
  id: string;
  tool: string;
  outcome: "succeeded" | "failed" | "unknown";
  diff: Text;
}

/** A patch that hunkit wrote, and the report on what it was made from. */
export interface Rewrite {
  /** The patch, with U+FFFD for any bytes that are not UTF-8. */
  text: string;
  /** The patch, exactly. */
  bytes: Uint8Array;
  report: Report;
}

/** The result of `apply`. New content is a string, unless it is not UTF-8. */
export interface Applied {
  report: Report;
  /** The new content of each path that changed; null for one that is gone. */
  changes: Record<string, Text | null>;
  /** The option `modes`, as it would be afterwards. */
  modes: Record<string, Mode>;
  /** The git diff that undoes the change. It is worked out on first use. */
  readonly undo: Text;
}

/** The result of `apply` on a map of documents. */
export interface AppliedTo<Documents> extends Applied {
  /** A copy of the map with the changes made. It is copied on first use. */
  readonly documents: Documents;
}
