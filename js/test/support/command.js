// The `hunkit` command, and folders for it to work in.

import { execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const CHECKOUT = fileURLToPath(new URL("../../..", import.meta.url));
const COMMAND = resolve(process.env.HUNKIT || join(CHECKOUT, "target/debug/hunkit"));

/** The JSON that the command prints. */
export function command(folder, args, input) {
  const ran = spawnSync(COMMAND, [...args, "--json"], { cwd: folder, input, maxBuffer: 1 << 28 });
  if (ran.error || ran.stdout.length === 0) {
    throw new Error(`${COMMAND} ${args.join(" ")}: ${ran.error?.message ?? ran.stderr}`);
  }
  return JSON.parse(ran.stdout);
}

/** The formats that the command writes, from its help. */
export function formats() {
  const help = execFileSync(COMMAND, ["convert", "-h"], { encoding: "utf8" });
  const [, names] = /--to <.*?possible values: ([^\]]+)/s.exec(help);
  return names.split(/,\s*/).filter((name) => name !== "json");
}

/** A new folder that lasts as long as the test. */
export function temporaryFolder(context) {
  const folder = fs.mkdtempSync(join(tmpdir(), "hunkit-"));
  context.after(() => fs.rmSync(folder, { recursive: true }));
  return folder;
}

export function writeTree(folder, { documents, modes }) {
  for (const [path, content] of Object.entries(documents)) {
    const file = join(folder, path);
    fs.mkdirSync(dirname(file), { recursive: true });
    if (modes[path] === "symlink") {
      fs.symlinkSync(content, file);
    } else {
      fs.writeFileSync(file, content, { mode: modes[path] === "executable" ? 0o755 : 0o644 });
    }
  }
}

export function readTree(root, folder = "", tree = { documents: {}, modes: {} }) {
  for (const entry of fs.readdirSync(join(root, folder), { withFileTypes: true })) {
    const path = folder + entry.name;
    const file = join(root, path);
    if (entry.isDirectory()) {
      readTree(root, `${path}/`, tree);
    } else if (entry.isSymbolicLink()) {
      tree.documents[path] = fs.readlinkSync(file, "buffer");
      tree.modes[path] = "symlink";
    } else {
      tree.documents[path] = fs.readFileSync(file);
      if (fs.statSync(file).mode & 0o100) {
        tree.modes[path] = "executable";
      }
    }
  }
  return tree;
}
