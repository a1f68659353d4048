// A canvas with no file system: one document in a text box, checked at each keystroke.

import { convert, lint, stat } from "hunkit";
import { coloured, element, listing } from "./view.js";

const part = (id) => document.getElementById(id);

function rewritten(reply, format, documents, options) {
  try {
    return coloured(convert(reply, format, documents, options).text);
  } catch (error) {
    return element("error", error.message);
  }
}

function showVerdict(className, text) {
  Object.assign(part("verdict"), { className, textContent: text });
}

function show() {
  const reply = part("reply").value;
  const options = { repair: part("repair").checked };
  // Unless a path is typed, the file is the first that the patch expects to exist.
  const first = stat(reply, null, options).files.find((file) => file.op !== "add");
  part("path").placeholder = first?.from ?? first?.path ?? "";
  const path = part("path").value || part("path").placeholder;
  const documents = new Map(path ? [[path, part("file").value]] : []);

  const { ok, totals, diagnostics, feedback } = lint(reply, documents, options);
  showVerdict(ok ? "good" : "error", ok ? `Applies: +${totals.added ?? "?"} −${totals.removed ?? "?"}` : "Refused");
  part("listing").replaceChildren(listing(reply, diagnostics));
  part("result-title").textContent = ok ? "Resulting diff" : "What the model is told";
  part("result").replaceChildren(ok ? rewritten(reply, "unified", documents, options) : feedback);
  part("conversion").replaceChildren(ok ? rewritten(reply, part("format").value, documents, options) : "");
}

function update() {
  try {
    show();
  } catch (error) {
    showVerdict("error", error.message);
    for (const id of ["listing", "result", "conversion"]) {
      part(id).replaceChildren();
    }
  }
}

document.addEventListener("input", update);
part("inputs").addEventListener("submit", (event) => event.preventDefault());
update();
