// The syntax tree, as `hunkit convert --to json` prints it.

import type { Dialect, Format, Mode } from "./inputs.js";
import type { Diagnostic, FileStat } from "./results.js";

/** A string, or the bytes of text that is not UTF-8. */
export type StoredText = string | { bytes: number[] };

export interface Patch {
  version: number;
  format: Format | null;
  dialect: Dialect;
  reversed: boolean;
  files: FilePatch[];
  /** Every syntax problem. */
  diagnostics: Diagnostic[];
}

export interface FilePatch {
  op: FileStat["op"];
  path: StoredText;
  from: StoredText | null;
  old_mode: Mode | null;
  new_mode: Mode | null;
  binary: boolean;
  binary_patch: {
    old_id: StoredText;
    new_id: StoredText;
    forward: BinaryBlock | null;
    backward: BinaryBlock | null;
  } | null;
  commit: number;
  semantics: Record<string, boolean>;
  undoes_copy: boolean;
  added: number | null;
  removed: number | null;
  hunks: Hunk[];
}

export interface BinaryBlock {
  delta: boolean;
  size: number;
  data: StoredText;
}

export interface Hunk {
  anchors: StoredText[];
  heading: StoredText;
  stated: { old_start: number; old_count: number; new_start: number; new_count: number } | null;
  end_of_file: boolean;
  stacked: boolean;
  exact: boolean;
  /** How a block or an edit finds its text. */
  search?: string | Record<string, number> | null;
  added: number | null;
  removed: number | null;
  context: number;
  lines: Line[];
}

export interface Line {
  kind: "context" | "added" | "removed";
  text: StoredText;
  ending: "lf" | "crlf" | "none";
}
