// Builds the page's elements. Text only ever goes in through `textContent`, so markup in it stays text.

export function element(className, text) {
  return Object.assign(document.createElement("div"), { className, textContent: text });
}

function lines(text) {
  return text === "" ? [] : text.replace(/\n$/, "").split("\n");
}

function note({ severity, code, message, help }) {
  return element(`diagnostic ${severity}`, `${severity}[${code}]: ${message}${help ? `\nfix: ${help}` : ""}`);
}

/** The numbered lines of a reply, each with its diagnostics below it. Those of no one line come first. */
export function listing(reply, diagnostics) {
  const rows = lines(reply).map((text, index) => {
    const row = element("line", text);
    row.dataset.number = index + 1;
    return row;
  });
  const all = document.createDocumentFragment();
  // Inside JSON a patch has no lines of its own, and a diagnostic counts those of the decoded text.
  const isPlain = /^[ \t>]*(\*\*\* |@@|--- |diff |<<<)/m.test(reply);
  for (const diagnostic of diagnostics) {
    const row = isPlain && diagnostic.span && rows[diagnostic.line - 1];
    (row || all).append(note(diagnostic));
  }
  for (const row of rows) {
    all.append(row);
  }
  return all;
}

/** A patch, with its added and removed lines in colour. */
export function coloured(patch) {
  const all = document.createDocumentFragment();
  for (const line of lines(patch)) {
    all.append(element({ "+": "added", "-": "removed" }[line[0]] ?? "", `${line}\n`));
  }
  return all;
}
