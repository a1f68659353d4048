import { checkedDocument, classOf } from "./arguments.js";
import type { Files, Text } from "./types/inputs.js";

export function isMap(files: unknown): files is ReadonlyMap<string, Text> {
  return classOf(files) === "Map";
}

/** Bytes are copied, since their owner may overwrite them. */
export function snapshot(text: Text): Text {
  return typeof text === "string" ? text : new Uint8Array(text);
}

/** The caller's files, in the one shape that `native/files.rs` reads. It serves one call. */
export class Source {
  readonly files: Files;
  /** Every file that was read, as it was then. */
  readonly seen = new Map<string, Text>();
  /** An exception may not unwind through the module, so it waits here. */
  failure: { thrown: unknown } | undefined;

  constructor(files: Files) {
    if (typeof files !== "function" && !isMap(files) && classOf(files) !== "Object") {
      throw new TypeError(`files must be an object, a Map or a function, not ${classOf(files)}`);
    }
    this.files = files;
  }

  get isMap(): boolean {
    return typeof this.files !== "function";
  }

  has(key: string): boolean {
    const files = this.files;
    return this.#keepingFailure(() => (isMap(files) ? files.has(key) : Object.hasOwn(files, key)));
  }

  keys(): string[] {
    const files = this.files;
    return this.#keepingFailure(() => {
      const keys = isMap(files) ? [...files.keys()] : Object.keys(files);
      if (keys.some((key) => typeof key !== "string")) {
        throw new TypeError("the keys of files must be strings");
      }
      return keys;
    });
  }

  read(key: string): Text | undefined {
    const files = this.files;
    return this.#keepingFailure(() => {
      const found = typeof files === "function" ? files(key) : isMap(files) ? files.get(key) : files[key];
      if (found === null || found === undefined) {
        return undefined;
      }
      const content = checkedDocument(found, `the content of "${key}"`);
      this.seen.set(key, snapshot(content));
      return content;
    });
  }

  #keepingFailure<T>(work: () => T): T {
    if (this.failure) {
      throw this.failure.thrown;
    }
    try {
      return work();
    } catch (thrown) {
      this.failure = { thrown };
      throw thrown;
    }
  }
}
