// The command's flags, as the package's options.

const SWITCHES = {
  "--repair": { repair: true },
  "--last": { last: true },
  "--log": { log: true },
  "--strict": { strict: true },
  "-R": { reverse: true },
  "--reverse": { reverse: true },
  "--overwrite": { overwrite: true },
  "--unidiff-zero": { unidiffZero: true },
  "--deny-tests": { limits: { allowTestsEdit: false } },
  "--deny-deps": { limits: { allowDepsEdit: false } },
};

const WITH_VALUE = {
  "-p": (value) => ({ strip: Number(value) }),
  "--dialect": (dialect) => ({ dialect }),
  "--virtual-root": (virtualRoot) => ({ virtualRoot }),
  "--format": (format) => ({ format: format === "auto" ? null : format }),
  "--error": (codes) => ({ error: codes.split(",") }),
  "--ignore": (codes) => ({ ignore: codes.split(",") }),
  "--max-patch-bytes": (value) => ({ maxPatchBytes: Number(value) }),
  "--max-file-bytes": (value) => ({ maxFileBytes: Number(value) }),
  "--max-binary-bytes": (value) => ({ maxBinaryBytes: Number(value) }),
  "--max-plan-bytes": (value) => ({ maxPlanBytes: Number(value) }),
  "--max-json-depth": (value) => ({ maxJsonDepth: Number(value) }),
  "--edit-tool": (name) => ({ editTools: [name] }),
  "--max-files": (value) => ({ limits: { maxFilesChanged: Number(value) } }),
  "--max-lines": (value) => ({ limits: { maxLinesChanged: Number(value) } }),
  "--allow": (glob) => ({ limits: { allow: [glob] } }),
  "--deny": (glob) => ({ limits: { deny: [glob] } }),
  "--forbid": (pattern) => ({ limits: { forbid: [pattern] } }),
};

function merge(into, more) {
  for (const [key, value] of Object.entries(more)) {
    if (Array.isArray(value)) {
      into[key] = [...(into[key] ?? []), ...value];
    } else {
      into[key] = key === "limits" ? merge(into[key] ?? {}, value) : value;
    }
  }
  return into;
}

/** `--format=v4a` and `-p1` as two words each. */
function split(word) {
  return /^(--[\w-]+)=(.*)$/s.exec(word)?.slice(1) ?? /^(-p)(\d+)$/.exec(word)?.slice(1) ?? [word];
}

/** The options, and the arguments without the limits, which `stat` and `convert` do not take. */
export function fromFlags(args) {
  const [words, options, reading] = [[...args], {}, []];
  while (words.length > 0) {
    const [flag, ...values] = split(words.shift());
    if (Object.hasOwn(WITH_VALUE, flag) && values.length === 0) {
      values.push(words.shift());
    }
    const more = values.length > 0 ? WITH_VALUE[flag]?.(values[0]) : SWITCHES[flag];
    if (!more) {
      throw new Error(`no option is known for ${flag}; add it to test/support/flags.js`);
    }
    merge(options, more);
    reading.push(...(more.limits ? [] : [flag, ...values]));
  }
  return { options, reading };
}
