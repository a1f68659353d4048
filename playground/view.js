// Builds the page's elements. Text only ever goes in through `textContent`, so markup in it stays text.

/** More lines than this would take long to lay out. Copy and Download always give them all. */
const MOST_LINES = 400;

export function element(className, text, tag = "div") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function lines(text) {
  return text === "" ? [] : text.replace(/\n$/, "").split("\n");
}

function note({ severity, code, path, message, help }) {
  return element(
    `diagnostic ${severity}`,
    `${severity}[${code}]: ${path ? `${path}: ` : ""}${message}${help ? `\nfix: ${help}` : ""}`,
  );
}

/** The diagnostics, each under its line of the reply. Those of no one line come first. */
export function listing(reply, diagnostics) {
  const [all, rows, texts] = [document.createDocumentFragment(), new Map(), lines(reply)];
  // Inside JSON a patch has no lines of its own, and a diagnostic counts those of the decoded text.
  const isPlain = /^[ \t>]*(\*\*\* |@@|--- |diff |<<<)/m.test(reply);
  for (const diagnostic of diagnostics.slice(0, MOST_LINES)) {
    const { line, span } = diagnostic;
    if (isPlain && span && line <= texts.length && !rows.has(line)) {
      rows.set(line, element("line", texts[line - 1]));
      rows.get(line).dataset.number = line;
    }
    ((span && rows.get(line)) || all).append(note(diagnostic));
  }
  all.append(...rows.values());
  return diagnostics.length > 0 ? all : element("note", "None.");
}

function colourOf(line) {
  return /^(--- |\+\+\+ )/.test(line) ? "" : ({ "+": "added", "-": "removed" }[line[0]] ?? "");
}

function button(label, action) {
  const made = Object.assign(element("", label, "button"), { type: "button" });
  made.addEventListener("click", async () => {
    made.textContent = await action().catch(() => `${label} failed`);
  });
  return made;
}

/** A result under its title, to be taken away. `content` is exact, and `text` is how it reads. */
export function panel({ title, name, text, content = text, isDiff = false }) {
  const bar = element("bar", "");
  const copy = () => navigator.clipboard.writeText(text).then(() => "Copied");
  const download = async () => {
    const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    return "Download";
  };
  bar.append(element("", title, "h2"), button("Copy", copy), button("Download", download));
  const [code, all] = [element("code", ""), lines(text)];
  code.append(...all.slice(0, MOST_LINES).map((line) => element(isDiff ? colourOf(line) : "", `${line}\n`)));
  if (all.length > MOST_LINES) {
    code.append(element("note", `${all.length - MOST_LINES} more lines are not shown.`));
  }
  return [bar, code];
}
