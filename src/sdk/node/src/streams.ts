/** Content that is not in an object's fields, and handles, which have none. Python has the same rule. */
import { readFileSync, ReadStream, statSync } from "node:fs";
import { types } from "node:util";

// As base64, a longer file would soon pass the limit on an event.
const longestFile = 8 * 2 ** 20;
const handleMethods = ["connect", "execute", "query", "request", "send"];

export const handleName = new RegExp(
  "(callbacks?|client|conn|connection|context|contextwrapper|ctx|cursor|database|db|deps|engine|logger" +
    "|pool|runtime|self|service|session|socket)$",
  "i",
);

/** Unlike `instanceof`, this does not load all of fetch for the sake of its classes. */
export function tagOf(value: object): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

export function prototypesOf(value: object): object[] {
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || prototype === Object.prototype ? [] : [prototype, ...prototypesOf(prototype)];
}

/** Whether only consuming it, or waiting, would give its content. */
export function isStream(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return (
    types.isPromise(value) ||
    Symbol.asyncIterator in value ||
    (Symbol.iterator in value && "next" in value && typeof value.next === "function") ||
    /^(Blob|File|WeakMap|WeakSet|WeakRef)$/.test(tagOf(value))
  );
}

/** Whether a tool works through the value, as it does through a client, and not on it. */
export function isHandle(value: object): boolean {
  if ("writable" in value && "write" in value && !("read" in value)) return true;
  return prototypesOf(value).some(
    (kind) =>
      (Object.hasOwn(kind, "constructor") && handleName.test(kind.constructor.name)) ||
      handleMethods.some((name) => typeof Object.getOwnPropertyDescriptor(kind, name)?.value === "function"),
  );
}

/** What a stream of a file will give, read from the file so that the tool still gets all of it. */
export function fileContent(value: object): Buffer | string | undefined {
  if (!(value instanceof ReadStream) || !value.path) return undefined;
  const file = statSync(value.path, { throwIfNoEntry: false });
  if (!file?.isFile() || file.size > longestFile) return undefined;
  const { start = 0, end = Infinity } = value as { start?: number; end?: number };
  const content = readFileSync(value.path).subarray(start, end + 1);
  return value.readableEncoding ? content.toString(value.readableEncoding) : content;
}
