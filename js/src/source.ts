import { checkedText, classOf } from "./arguments.js";
import { platform } from "./folders.js";
import type { Files, Mode, Text } from "./types/inputs.js";

/** A path, its new content or null, and its mode if that is not an ordinary file's. */
export type Change = [path: string, content: Text | null, mode?: Mode];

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
  /** Where the changes to a read callback's files are held. */
  readonly #held: Map<string, Text | null> | undefined;
  /** Every file that was read, as it was then. */
  readonly seen = new Map<string, Text>();
  /** An exception may not unwind through the module, so it waits here. */
  failure: { thrown: unknown } | undefined;

  constructor(files: Files, held?: Map<string, Text | null>) {
    const isFolder = typeof files === "string" && platform.folders !== undefined;
    if (!isFolder && typeof files !== "function" && !isMap(files) && classOf(files) !== "Object") {
      throw new TypeError(`files must be an object, a Map, a function or, under Node, a folder, not ${classOf(files)}`);
    }
    this.files = files;
    this.#held = held;
  }

  get isMap(): boolean {
    return typeof this.files === "object";
  }

  get isFolder(): boolean {
    return typeof this.files === "string";
  }

  has(key: string): boolean {
    const files = this.files;
    return this.#keepingFailure(() => (isMap(files) ? files.has(key) : Object.hasOwn(files as object, key)));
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
    return this.#keepingFailure(() => {
      const found = this.#find(key);
      if (found === null || found === undefined) {
        this.seen.delete(key);
        return undefined;
      }
      const content = checkedText(found, `the content of "${key}"`);
      this.seen.set(key, snapshot(content));
      return content;
    });
  }

  /** The module finds this out as it encodes the content. */
  refuseLoneSurrogate(key: string): void {
    this.failure = {
      thrown: new TypeError(`the content of "${key}" holds a lone surrogate, which UTF-8 cannot express`),
    };
  }

  #find(key: string): Text | null | undefined {
    const files = this.files;
    if (typeof files === "function") {
      return this.#held?.has(key) ? this.#held.get(key) : files(key);
    }
    return isMap(files) ? files.get(key) : (files as Record<string, Text>)[key];
  }

  write(changes: Change[]): void {
    this.#keepingFailure(() => {
      for (const [path, content] of changes) {
        this.#put(path, content);
      }
    });
  }

  #put(path: string, content: Text | null): unknown {
    const files = this.files as Map<string, Text> | Record<string, Text>;
    if (!this.isMap) {
      return this.#held?.set(path, content);
    }
    if (isMap(files)) {
      return content === null ? files.delete(path) : files.set(path, content);
    }
    // Plain assignment would take a file named `__proto__` for the prototype.
    return content === null
      ? delete files[path]
      : Object.defineProperty(files, path, { value: content, writable: true, enumerable: true, configurable: true });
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
