import * as native from "../wasm/hunkit.js";
import { checkedReply, checkedString } from "./arguments.js";
import { accepted, call } from "./call.js";
import { PatchError } from "./errors.js";
import { type Call, platform } from "./folders.js";
import { type Outcome, Result } from "./result.js";
import { Settings } from "./settings.js";
import { Source } from "./source.js";
import type { Dialect, Documents, Files, Format, Options, Reply, Text } from "./types/inputs.js";
import type { Patch } from "./types/patch.js";
import type { Applied, AppliedTo, LoggedCall, Report, Rewrite } from "./types/results.js";

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** A call that involves a folder goes to the native module, and any other to WebAssembly. */
function dispatch<T>(request: Call, inMemory: () => T): T {
  const sources = [request.source, request.after, request.settings?.base];
  const folders = sources.some((source) => source?.isFolder) ? platform.folders : undefined;
  return folders ? folders.run(request) : call(inMemory, ...sources);
}

/** Checks the three arguments that most functions share, and calls the module with them. */
function run<T>(
  name: string,
  work: (reply: Text, source: Source | undefined, options: Settings | undefined) => T,
  reply: Reply,
  files: Files | null | undefined,
  options: Options | undefined,
  to?: Format,
): T {
  const source = files === null || files === undefined ? undefined : new Source(files);
  const [text, settings] = [checkedReply(reply), Settings.of(options)];
  return dispatch({ name, reply: text, source, settings, to }, () => work(text, source, settings));
}

function rewrite(outcome: [Report, Uint8Array]): Rewrite {
  const [report, bytes] = accepted(outcome);
  return { text: decoder.decode(bytes), bytes, report };
}

/** The syntax tree of the patch in a reply, with every syntax problem under `diagnostics`. */
export function parse(reply: Reply, options?: Options): Patch {
  const [text, settings] = [checkedReply(reply), Settings.of(options)];
  return call(() => native.parse(text, settings));
}

/** Counts files and lines. With `files`, the lines of files that V4A deletes count too. */
export function stat(reply: Reply, files?: Files | null, options?: Options): Report {
  return run("stat", native.stat, reply, files, options);
}

/** Reports every problem, judges `limits`, and with `files` checks that the patch applies. A bad patch does not throw. */
export function lint(reply: Reply, files?: Files | null, options?: Options): Report {
  return run("lint", native.lint, reply, files, options);
}

/** The patch without wrappers and with right counts; with `files`, with true line numbers. Throws `PatchError`. */
export function fix(reply: Reply, files?: Files | null, options?: Options): Rewrite {
  return rewrite(run("fix", native.fix, reply, files, options));
}

/** The patch in another format. Without `files`, line numbers are estimates. Throws `PatchError`. */
export function convert(reply: Reply, to: Format, files?: Files | null, options?: Options): Rewrite {
  checkedString(to, "the format");
  return rewrite(
    run("convert", (text, source, settings) => native.convert(text, to, source, settings), reply, files, options, to),
  );
}

/** A mailbox for `git am`, with one patch for each call of an agent's log. Throws `PatchError`. */
export function series(log: Reply, files?: Files | null, options?: Options): Rewrite {
  return rewrite(run("series", native.series, log, files, options));
}

/** The calls in an agent's log that edit files, or tried to. Without `files`, the log's own copies are used. */
export function calls(log: Text, files?: Files | null, options?: Options): LoggedCall[] {
  const [, rows] = accepted<[[string, string, LoggedCall["outcome"], Text][]]>(
    run("calls", native.calls, log, files, options),
  );
  return rows.map(([id, tool, outcome, diff]) => ({ id, tool, outcome, diff }));
}

/** The patch that turns one map of documents into another. Throws `PatchError` if `to` cannot say it. */
export function diff(
  before: Documents | string,
  after: Documents | string,
  to: Format = "unified",
  options?: Options,
): Rewrite {
  const [old, now] = [new Source(before), new Source(after)];
  if (typeof before === "function" || typeof after === "function") {
    throw new TypeError("diff needs two maps of documents: a read callback cannot list its files");
  }
  const [format, settings] = [checkedString(to, "the format"), Settings.of(options)];
  return rewrite(
    dispatch({ name: "diff", reply: "", source: old, after: now, to: format, settings }, () =>
      native.diff(old, now, format, settings),
    ),
  );
}

/** Applies all of a patch or throws `PatchError`. A folder is written to; other `files` are left as they are. */
export function apply(reply: Reply, files: ReadonlyMap<string, Text>, options?: Options): AppliedTo<Map<string, Text>>;
export function apply(
  reply: Reply,
  files: Readonly<Record<string, Text>>,
  options?: Options,
): AppliedTo<Record<string, Text>>;
export function apply(reply: Reply, files: Files, options?: Options): Applied;
export function apply(reply: Reply, files: Files, options?: Options): Applied {
  const [text, source, settings] = [checkedReply(reply), new Source(files), Settings.of(options)];
  // The undo is otherwise worked out later, from the files that were read.
  const wantsUndo = settings?.base !== undefined;
  const outcome: Outcome = accepted(
    dispatch({ name: "apply", reply: text, source, settings }, () => native.apply(text, source, settings, wantsUndo)),
  );
  return new Result(outcome, text, source, settings);
}

/** The `agents` dialect follows the Python SDK, which may take line endings from a diff. The JavaScript one never does. */
function withoutReturns(diff: string): string {
  return diff.includes("\r") ? diff.replace(/\r$/, "").replaceAll(/\r?\r\n/g, "\n") : diff;
}

/** Takes the place of the function in `@openai/agents-core`, whose own results the `agents` dialect gives. Throws `PatchError`. */
export function applyDiff(
  input: string,
  diff: string,
  mode: "default" | "create" = "default",
  { dialect = "safe" }: { dialect?: Dialect } = {},
): string {
  if (mode !== "default" && mode !== "create") {
    throw new TypeError('the mode must be "default" or "create"');
  }
  const text = mode === "create" ? undefined : checkedString(input, "the input");
  checkedString(diff, "the diff");
  checkedString(dialect, "the dialect");
  const body = dialect === "agents" ? withoutReturns(diff) : diff;
  const outcome: string | [Report] =
    platform.applyDiff?.(text, body, dialect) ?? call(() => native.applyDiff(text, body, dialect));
  if (typeof outcome !== "string") {
    throw new PatchError(outcome[0]);
  }
  return outcome;
}
