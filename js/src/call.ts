// Every call into the WebAssembly module goes through here.

import { __wbg_reset_state } from "../wasm/hunkit.js";
import { PatchError } from "./errors.js";
import { camelCase } from "./settings.js";
import type { Source } from "./source.js";
import type { Report } from "./types/results.js";

/** A read callback may call hunkit in turn. */
let depth = 0;
let isBroken = false;

/** The library names an option in snake case. Codes are in snake case everywhere. */
export function inCamelCase(error: unknown): unknown {
  const namesOption = error instanceof TypeError && /^bad options: (?!ignore|error)/.test(error.message);
  return namesOption ? new TypeError(camelCase(error.message)) : error;
}

/** Runs `work`, and throws what one of its sources threw, if any did. */
export function call<T>(work: () => T, ...sources: (Source | undefined)[]): T {
  let result: T;
  depth += 1;
  try {
    result = work();
  } catch (error) {
    // A trap or a full stack stops the module midway, with its memory still held.
    if (error instanceof WebAssembly.RuntimeError || error instanceof RangeError) {
      isBroken = true;
      throw new RangeError("hunkit could not finish, most likely for lack of memory", { cause: error });
    }
    throw inCamelCase(error);
  } finally {
    depth -= 1;
    if (isBroken && depth === 0) {
      __wbg_reset_state();
      isBroken = false;
    }
  }
  const failure = sources.find((source) => source?.failure)?.failure;
  if (failure) {
    throw failure.thrown;
  }
  return result;
}

/** A report and the results after it, unless it is a refusal. */
export function accepted<Results extends unknown[]>(outcome: [Report, ...Results]): [Report, ...Results] {
  if (outcome[0]?.ok === false) {
    throw new PatchError(outcome[0]);
  }
  return outcome;
}
