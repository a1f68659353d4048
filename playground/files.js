// The files that the page holds. Each keeps its bytes until it is typed in, because a text box loses CRLF.

const strict = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** From each path to its content, as a string or as bytes. */
export const documents = new Map();

/** The content as text, or undefined if it is not UTF-8. */
export function textOf(content) {
  try {
    return typeof content === "string" ? content : strict.decode(content);
  } catch {
    return undefined;
  }
}

export function retype(path, text) {
  const hadCrlf = textOf(documents.get(path) ?? "")?.includes("\r\n");
  documents.set(path, hadCrlf ? text.replaceAll("\n", "\r\n") : text);
}

/** What each path held when it was opened, to tell the same file from another of its name. */
const opened = new Map();

function isSame(a, b) {
  return a.length === b.length && a.every((byte, index) => byte === b[index]);
}

/**
 * Holds a file, and returns its path and anything to tell. A browser gives a single file's name alone, so that takes a
 * path of its name from `wanted`.
 */
export function open({ name, inFolder, bytes }, wanted) {
  const isNamesake = (path) => `/${path}`.endsWith(`/${name}`) && !path.startsWith("/");
  const namesakes = [...new Set(wanted)].filter(isNamesake);
  const isTaken = (path) => documents.has(path) && opened.has(path) && !isSame(opened.get(path), bytes);
  const path = inFolder || (namesakes.find((path) => !isTaken(path)) ?? namesakes[0] ?? name);
  let remark = !inFolder && namesakes.length > 1 ? `${name} is taken for ${path}. Correct the Path if need be.` : "";
  if (!inFolder && isTaken(path)) {
    let spare = `${path} (earlier)`;
    while (documents.has(spare)) {
      spare += "+";
    }
    documents.set(spare, documents.get(path));
    remark = `Another ${path} was open. It is kept as “${spare}”.`;
  }
  documents.set(path, bytes);
  opened.set(path, bytes);
  return { path, remark };
}

export function isOfProject(path) {
  return !/(^|\/)(\.git|node_modules)(\/|$)/.test(path);
}

export async function read(file, inFolder = file.webkitRelativePath.replace(/^[^/]*\//, "")) {
  return { name: file.name, inFolder, bytes: new Uint8Array(await file.arrayBuffer()) };
}

/** The files in a dropped folder. */
export async function readFolder(folder, prefix = "") {
  const [reader, files] = [folder.createReader(), []];
  const next = () => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  // A reader gives the entries a hundred at a time.
  for (let entries = await next(); entries.length > 0; entries = await next()) {
    for (const entry of entries.filter(({ name }) => isOfProject(name))) {
      const path = prefix + entry.name;
      if (entry.isDirectory) {
        files.push(await readFolder(entry, `${path}/`));
      } else {
        files.push(await read(await new Promise((resolve, reject) => entry.file(resolve, reject)), path));
      }
    }
  }
  return files.flat();
}
