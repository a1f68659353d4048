// Runs hunkit apart from the page, so that a long reply never holds up typing.

import { apply, calls, convert, lint, PatchError, stat } from "hunkit";
import { inPageWords } from "./wording.js";

/** The folder that makes the reply's absolute paths those of the files here, or else the one that holds them all. */
function likelyRoot(paths, documents) {
  const absolute = paths.map((path) => path.replaceAll("\\", "/")).filter((path) => /^(\w:)?\//.test(path));
  for (const own of [...documents.keys()].sort((a, b) => b.length - a.length)) {
    const whole = absolute.find((path) => path.endsWith(`/${own}`));
    if (whole) {
      return whole.slice(0, -own.length - 1) || "/";
    }
  }
  const folders = absolute[0]?.split("/").slice(0, -1) ?? [];
  while (folders.length > 1 && !absolute.every((path) => path.startsWith(`${folders.join("/")}/`))) {
    folders.pop();
  }
  return folders.join("/") || undefined;
}

function attempt(work) {
  try {
    return work();
  } catch (error) {
    if (error instanceof PatchError) {
      return { refusal: inPageWords(error.message), report: error.report };
    }
    throw error;
  }
}

function isLog(reply) {
  return attempt(() => calls(reply)).report?.diagnostics[0].code !== "no_patch";
}

/** With only some of its files, a log would take the others for new. */
function needsOwnCopies(log, given, options) {
  const { ok, files } = lint(log, null, options);
  const older = files.filter(({ op }) => op !== "add").map((file) => file.from ?? file.path);
  return given.size === 0 || (ok && !older.every((path) => given.has(path)));
}

function inWordsOfPage(diagnostic, chosen) {
  const isMissing = diagnostic.code === "file_not_found" && chosen !== undefined;
  const help = isMissing
    ? `open this file; or, if it is the one whose Path is “${chosen}”, make that “${diagnostic.path}”`
    : diagnostic.help && inPageWords(diagnostic.help);
  return { ...diagnostic, message: inPageWords(diagnostic.message), help };
}

/** `given` is the documents without the page's own sample. */
function judge({ reply, documents, given, chosen, repair, root, format }) {
  const log = isLog(reply);
  const paths = stat(reply, null, { repair }).files.flatMap((file) => [file.path, file.from ?? file.path]);
  const options = { repair, log, virtualRoot: root || likelyRoot(paths, documents) };
  const usesOwnCopies = log && needsOwnCopies(reply, given, options);
  const files = usesOwnCopies ? null : log ? given : documents;
  const [diff, conversion] = ["unified", format].map((to) => attempt(() => convert(reply, to, files, options)));
  const report = log ? diff.report : lint(reply, files, options);
  const diagnostics = report.diagnostics.map((each) => inWordsOfPage(each, chosen));
  const feedback = inPageWords(report.feedback);
  const judged = { ...report, diagnostics, feedback, paths, root: options.virtualRoot, isLog: log, usesOwnCopies };
  if (!report.ok) {
    return judged;
  }
  const changes = files && attempt(() => apply(reply, files, { ...options, ignore: ["changed_outside"] })).changes;
  return { ...judged, diff, conversion, changes };
}

self.addEventListener("message", ({ data, ports: [asker] }) => {
  try {
    asker ? asker.postMessage(isLog(data.candidate)) : self.postMessage(judge(data));
  } catch (error) {
    asker ? asker.postMessage(false) : self.postMessage({ failure: error.message });
  }
});
self.postMessage({ isReady: true });
