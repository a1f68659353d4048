// Generated from src/api/named.rs.

import type { Dialect, Format, Limits } from "./inputs.js";

export interface NamedOptions {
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
  /** Leave out the calls of a conversation that have a result already. */
  onlyUnanswered?: boolean;
  /** Take empty input for a patch that changes nothing. */
  allowEmpty?: boolean;
  /** The names of your own edit tools. */
  editTools?: readonly string[];
  /** Correct a mistake where the file shows what was meant. */
  repair?: boolean;
  /** Map absolute paths below this folder into the root. */
  virtualRoot?: string | null;
  /** Let an add or a move replace a file that has content. */
  overwrite?: boolean;
  /** Trust line numbers for insertions that have no context. */
  unidiffZero?: boolean;
  /** False spares `lint` the parsing of files, and so syntax warnings, `effect` and `symbols`. */
  syntax?: boolean;
  /** Treat warnings as errors. */
  strict?: boolean;
  /** The codes of doubts to accept, and of warnings and notes to leave out. */
  ignore?: readonly string[];
  /** The codes of warnings and notes to treat as errors. */
  error?: readonly string[];
  /** What a patch may change. */
  limits?: Limits;
  /** Lines of context in written patches. Default: 3. */
  context?: number;
  /** Leave out what the target format cannot say, with a warning, rather than fail. */
  lossy?: boolean;
  /** In `fix`, also make guesses that may change the meaning. */
  unsafeFixes?: boolean;
  /** The most bytes of a reply. */
  maxPatchBytes?: number;
  /** The most bytes of one file. */
  maxFileBytes?: number;
  /** The most bytes that binary patches unpack to. */
  maxBinaryBytes?: number;
  /** The most bytes of all files together, before and after. */
  maxPlanBytes?: number;
  /** How deep JSON may nest. */
  maxJsonDepth?: number;
  /** Take only the files that match one of these globs. */
  include?: readonly string[];
  /** Leave out the files that match one of these, even if they are included. */
  exclude?: readonly string[];
  /** Take only the tests of a patch, or only the rest. */
  only?: "tests" | "source";
}
