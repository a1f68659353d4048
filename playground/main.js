// Ties the page's controls to the worker, and shows what comes back.

import { documents, isOfProject, open, read, readFolder, retype, textOf } from "./files.js";
import { element, listing, panel } from "./view.js";

/** A text box is slow with more bytes than this. */
const MOST_SHOWN = 1 << 20;
const FILES_AT_ONCE = 20;
const EXTENSIONS = { unified: "diff", v4a: "patch", ops: "json", edits: "json", blocks: "txt" };
const EVIDENCE = {
  recorded: "the log holds the result",
  replayed: "it is made from the calls alone",
  incomplete: "a command changed it, and the log does not show how",
};

const part = (id) => document.getElementById(id);
const on = (id, event, action) => part(id).addEventListener(event, action);
const plural = (count, noun) => (count ? [`${count} ${noun}${count === 1 ? "" : "s"}`] : []);
const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
const ready = new Promise((resolve) => worker.addEventListener("message", resolve, { once: true }));
/** The worker has one request at a time. Whatever is typed meanwhile goes in the next. */
const state = { isBusy: true, isStale: true, openedReply: undefined, paths: [], chosen: "oven.py" };
const sample = part("file").value;

function verdictOf({ ok, totals, diagnostics }) {
  const count = (wanted) => diagnostics.filter(({ severity }) => severity === wanted).length;
  const repairs = diagnostics.filter(({ code }) => code === "repaired").length;
  const counts = [...plural(count("error"), "error"), ...plural(count("warning") - repairs, "warning")];
  const remarks = [...counts, ...plural(repairs, "repair")];
  const outcome = ok ? `Applies: +${totals.added ?? "?"} −${totals.removed ?? "?"}` : "Refused";
  return [ok ? (remarks.length > 0 ? "warning" : "good") : "error", [outcome, ...remarks].join(", ")];
}

function showOnly(className, textContent) {
  Object.assign(part("verdict"), { className, textContent });
  for (const id of ["evidence", "result", "edited", "listing", "conversion"]) {
    part(id).replaceChildren();
  }
}

function rewritten(title, name, { refusal, text, bytes }, isDiff) {
  return refusal ? [element("code error", refusal)] : panel({ title, name, text, content: bytes, isDiff });
}

function edited([path, content]) {
  if (content === null) {
    return [element("bar", `${path} is deleted.`)];
  }
  const [title, text] = [`${documents.has(path) ? "Edited" : "New"} file: ${path}`, textOf(content)];
  return panel({ title, name: path.split("/").pop(), text: text ?? new TextDecoder().decode(content), content });
}

function showEdited(changes) {
  part("edited").append(...changes.slice(0, FILES_AT_ONCE).flatMap(edited));
  const rest = changes.slice(FILES_AT_ONCE);
  if (rest.length > 0) {
    const more = element("", `Show more of the other ${plural(rest.length, "file")}`, "button");
    more.addEventListener("click", () => {
      more.remove();
      showEdited(rest);
    });
    part("edited").append(more);
  }
}

function showEvidence({ files, usesOwnCopies }) {
  const source = usesOwnCopies ? "its own copies, since you have not given all of its files" : "your files";
  const rows = files
    .filter(({ evidence }) => evidence)
    .map(({ path, evidence }) => `${path}: ${evidence} (${EVIDENCE[evidence]})`);
  part("evidence").append(element("code", [`This log is replayed on ${source}.`, ...rows].join("\n")));
}

function show(judged) {
  showOnly(...verdictOf(judged));
  state.paths = judged.paths;
  part("root").placeholder = judged.root ?? "";
  part("listing").append(listing(part("reply").value, judged.diagnostics));
  if (judged.isLog) {
    showEvidence(judged);
  }
  if (!judged.ok) {
    part("result").append(...panel({ title: "What the model is told", name: "feedback.txt", text: judged.feedback }));
    return;
  }
  const format = part("format").value;
  const isDiff = format === "unified" || format === "v4a";
  part("result").append(...rewritten("Resulting diff", "change.diff", judged.diff, true));
  showEdited(Object.entries(judged.changes ?? {}));
  part("conversion").append(...rewritten("Conversion", `change.${EXTENSIONS[format]}`, judged.conversion, isDiff));
}

function update() {
  state.isStale = state.isBusy;
  const reply = state.openedReply ?? part("reply").value;
  if (typeof reply === "string" && reply.trim() === "") {
    showOnly("note", "Paste a reply to see what it would do.");
  } else if (!state.isBusy) {
    state.isBusy = true;
    const [repair, root, format] = [part("repair").checked, part("root").value, part("format").value];
    const given = new Map([...documents].filter(([, content]) => content !== sample));
    worker.postMessage({ reply, documents, given, chosen: state.chosen, repair, root, format });
  }
  part("verdict").ariaBusy = String(state.isBusy);
}

worker.addEventListener("message", ({ data }) => {
  state.isBusy = false;
  if (state.isStale) {
    return update();
  }
  data.failure ? showOnly("error", data.failure) : show(data);
  part("verdict").ariaBusy = "false";
});

function select(path) {
  state.chosen = path;
  part("files").replaceChildren(...[...documents.keys()].map((each) => new Option(each, each, false, each === path)));
}

function choose(path = [...documents.keys()][0]) {
  select(path);
  const content = documents.get(path);
  const text = content?.length <= MOST_SHOWN ? textOf(content) : undefined;
  const placeholder = content ? "This file is large or not UTF-8. It is held, but not shown." : "";
  Object.assign(part("file"), { value: text ?? "", disabled: text === undefined, placeholder });
  Object.assign(part("path"), { value: path ?? "", disabled: path === undefined });
  update();
}

function openReply({ name, bytes }) {
  state.openedReply = bytes;
  const value = (bytes.length <= MOST_SHOWN && textOf(bytes)) || "";
  Object.assign(part("reply"), { value, placeholder: `${name} is open, but not shown.` });
  update();
}

function openFiles(files) {
  const opened = files.map((file) => open(file, state.paths));
  const remarks = opened.map(({ remark }) => remark).filter(Boolean);
  part("notice").textContent = files.length > 0 ? remarks.join(" ") : "There are no files in that.";
  choose(opened[0]?.path ?? state.chosen);
}

async function isLog({ bytes }) {
  await ready;
  const { port1, port2 } = new MessageChannel();
  worker.postMessage({ candidate: bytes }, [port2]);
  return new Promise((resolve) => {
    port1.onmessage = ({ data }) => resolve(data);
  });
}

/** A log is the reply, wherever it is dropped. Any other file is the reply only in the reply's box. */
async function openDropped(items, isOnReply) {
  const reading = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? readFolder(entry) : read(item.getAsFile());
  });
  const files = (await Promise.all(reading)).flat();
  const single = files.filter(({ inFolder }) => !inFolder);
  const areLogs = await Promise.all(single.map(isLog));
  const reply = single[areLogs.indexOf(true)] ?? (isOnReply ? single[0] : undefined);
  if (reply) {
    openReply(reply);
  }
  if (!reply || files.length > 1) {
    openFiles(files.filter((file) => file !== reply));
  }
}

function tellFailure(error) {
  part("notice").textContent = `That could not be opened: ${error.message}`;
}

function onChoice(id, action) {
  on(id, "change", ({ target }) => {
    const files = [...target.files].filter((file) => isOfProject(file.webkitRelativePath));
    // A control that still holds a file reports no change when that one is chosen again.
    target.value = "";
    Promise.all(files.map((file) => read(file)))
      .then(action)
      .catch(tellFailure);
  });
}

on("reply", "input", () => {
  state.openedReply = undefined;
  part("reply").placeholder = "";
  update();
});
on("file", "input", () => {
  retype(state.chosen, part("file").value);
  update();
});
on("path", "input", () => {
  const path = part("path").value.trim();
  const isTaken = path !== state.chosen && documents.has(path);
  part("notice").textContent = isTaken ? `Another file has the path ${path}.` : "";
  if (path && !documents.has(path)) {
    documents.set(path, documents.get(state.chosen)).delete(state.chosen);
    select(path);
    update();
  }
});
on("path", "change", () => choose(state.chosen));
on("add", "click", () => {
  let path = state.paths.find((path) => !documents.has(path) && !path.startsWith("/")) ?? "untitled";
  while (documents.has(path)) {
    path += "2";
  }
  documents.set(path, "");
  choose(path);
});
on("remove", "click", () => documents.delete(state.chosen) && choose());
on("files", "change", () => choose(part("files").value));
onChoice("open-reply", ([file]) => file && openReply(file));
onChoice("open-files", openFiles);
onChoice("open-folder", openFiles);
for (const id of ["repair", "root", "format"]) {
  on(id, "input", update);
}
on("inputs", "submit", (event) => event.preventDefault());
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  const items = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
  if (items.length > 0) {
    event.preventDefault();
    openDropped(items, event.target === part("reply")).catch(tellFailure);
  }
});

documents.set(state.chosen, sample);
choose(state.chosen);
