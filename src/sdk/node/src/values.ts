/** JavaScript values as JSON that is the same on every run. */
import { types } from "node:util";
import { fileContent, handleName, isHandle, isStream, prototypesOf, tagOf } from "./streams.js";

export type Fields = Record<string, unknown>;

export function isRecord(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function describe(error: unknown): string {
  return error instanceof Error ? `${error.name}: ${error.message}` : toText(error);
}

/** Text as it is, anything else as its JSON. */
export function toText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(toJson(value) ?? null);
}

interface Walk {
  ancestors: Set<object>;
  /** Where this is in a tool's arguments, in which what cannot be read is an error. Not set elsewhere. */
  path?: string;
}

/** A copy of the value made of JSON's types alone. */
export function toJson(value: unknown): unknown {
  return convertValue(value, { ancestors: new Set() });
}

/** As `toJson`, for a tool's arguments, of which a part that cannot be read could change unseen. */
export function argumentsToJson(value: unknown): unknown {
  return convertValue(value, { ancestors: new Set(), path: "$" });
}

function convertValue(value: unknown, walk: Walk): unknown {
  switch (typeof value) {
    case "string":
      // The round trip replaces half a surrogate pair, which is not valid in JSON.
      return Buffer.from(value).toString();
    case "number":
      return Number.isFinite(value) ? value : String(value);
    case "bigint":
      return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    case "function":
      return `<function ${value.name}>`;
    case "symbol":
      return value.toString();
    case "object":
      break;
    default:
      return value;
  }
  if (value === null) return null;
  if (walk.ancestors.has(value)) return "<cycle>";
  walk.ancestors.add(value);
  const converted = convertObject(value, walk.path && isHandle(value) ? { ancestors: walk.ancestors } : walk);
  walk.ancestors.delete(value);
  return converted;
}

function convertObject(value: object, walk: Walk): unknown {
  const convert = (item: unknown): unknown => convertValue(item, walk);
  if (types.isAnyArrayBuffer(value)) return Buffer.from(value).toString("base64");
  if (value instanceof Uint8Array || value instanceof DataView) {
    return Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString("base64");
  }
  if (types.isBoxedPrimitive(value)) return convert(value.valueOf());
  if (value instanceof Error) return convert(describe(value));
  if (value instanceof RegExp) return String(value);
  if ("toJSON" in value && typeof value.toJSON === "function") return convert(value.toJSON());
  if (Array.isArray(value)) return value.map((item, index) => convertValue(item, into(walk, `[${index}]`)) ?? null);
  if (value instanceof Set) return [...value].map(convert).sort((a, b) => (toText(a) < toText(b) ? -1 : 1));
  if (isStream(value) && !isHandle(value)) return convert(fileContent(value) ?? unread(value, walk));
  const entries = entriesOf(value, walk);
  if (!entries) return convert(textOf(value, walk));
  const converted: [string, unknown][] = [];
  for (const [key, item] of entries) {
    if (item === undefined) continue;
    const name = toText(convert(key));
    const namesHandle = walk.path && handleName.test(name) && !isStream(item);
    converted.push([name, convertValue(item, namesHandle ? { ancestors: walk.ancestors } : into(walk, `.${name}`))]);
  }
  return Object.fromEntries(converted);
}

function into(walk: Walk, step: string): Walk {
  return walk.path ? { ...walk, path: walk.path + step } : walk;
}

/** What an object holds, unless it hides all of it. */
function entriesOf(value: object, walk: Walk): [unknown, unknown][] | undefined {
  const prototype = Object.getPrototypeOf(value);
  if (prototype === null || prototype === Object.prototype) return [...Object.entries(value), ...symbolsOf(value)];
  if (value instanceof Map) return [...value];
  if (/^(URLSearchParams|Headers|FormData)$/.test(tagOf(value))) {
    const byName = new Map<string, unknown[]>();
    for (const [name, item] of value as Iterable<[string, unknown]>) {
      byName.set(name, [...(byName.get(name) ?? []), item]);
    }
    return [...byName].map(([name, items]) => [name, items.length === 1 ? items[0] : items]);
  }
  const own = Object.entries(value);
  const hides = hidesFields(value);
  const shown = own.length === 0 || hides ? [...own, ...gettersOf(value, walk)] : own;
  if (shown.length > 0) return shown;
  // Beside other fields, a class keeps its internals under symbols.
  return hides ? undefined : symbolsOf(value);
}

function symbolsOf(value: object): [symbol, unknown][] {
  return Object.getOwnPropertySymbols(value)
    .filter((key) => Object.prototype.propertyIsEnumerable.call(value, key))
    .map((key) => [key, Reflect.get(value, key)]);
}

/** Whether its class has #private fields, as written or as a compiler lowers them. */
function hidesFields(value: object): boolean {
  return prototypesOf(value).some((kind) => /\.#[\w$]|PrivateField|__private/.test(String(kind.constructor)));
}

function gettersOf(value: object, walk: Walk): [string, unknown][] {
  // A getter such as `negated` makes a new instance each time, which is a cycle too.
  if ([...walk.ancestors].filter((outer) => outer.constructor === value.constructor).length > 2) {
    return [["<cycle>", true]];
  }
  const properties = prototypesOf(value).flatMap((kind) => Object.entries(Object.getOwnPropertyDescriptors(kind)));
  return properties.flatMap(([name, property]): [string, unknown][] => {
    try {
      return property.get ? [[name, Reflect.get(value, name)]] : [];
    } catch {
      return []; // It has no value in this state.
    }
  });
}

function textOf(value: object, walk: Walk): unknown {
  if (value.valueOf !== Object.prototype.valueOf) return value.valueOf();
  if (value.toString !== Object.prototype.toString) return value.toString();
  return unread(value, walk, " with only private fields");
}

function unread(value: object, walk: Walk, why = ""): string {
  const tag = tagOf(value);
  const name = tag === "Object" ? (value.constructor?.name ?? tag) : tag;
  if (!walk.path) return `<${name}>`;
  throw new Error(
    `the tool argument ${walk.path} (${name}${why}) cannot be read, so a change to it would go unseen: ` +
      "pass its content, give it toJSON(), or leave it out with the args option",
  );
}

/** Call a sync or async function, see how it ends, and give the caller the same outcome. */
export function observe<Result>(
  call: () => Result,
  returned: (value: unknown) => void,
  threw: (error: unknown) => void,
): Result {
  const pass = <Value>(value: Value): Value => (returned(value), value);
  const rethrow = (error: unknown): never => {
    threw(error ?? "an error with no value");
    throw error;
  };
  let result: Result;
  try {
    result = call();
  } catch (error) {
    return rethrow(error);
  }
  const isThenable = isRecord(result) && typeof result.then === "function";
  return isThenable ? (Promise.resolve(result).then(pass, rethrow) as Result) : pass(result);
}
