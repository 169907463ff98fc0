/** JavaScript values as JSON that is the same on every run. */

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

/** A copy of the value made of JSON's types alone. */
export function toJson(value: unknown, ancestors = new Set<unknown>()): unknown {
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
  if (ancestors.has(value)) return "<cycle>";
  ancestors.add(value);
  const converted = convertObject(value, (item) => toJson(item, ancestors));
  ancestors.delete(value);
  return converted;
}

function convertObject(value: object, convert: (item: unknown) => unknown): unknown {
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  if (value instanceof Error) return convert(describe(value));
  if (value instanceof RegExp) return String(value);
  if ("toJSON" in value && typeof value.toJSON === "function") return convert(value.toJSON());
  if (Array.isArray(value)) return value.map((item) => convert(item) ?? null);
  if (value instanceof Set) return [...value].map(convert).sort((a, b) => (toText(a) < toText(b) ? -1 : 1));
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  return Object.fromEntries(
    entries.filter(([, item]) => item !== undefined).map(([key, item]) => [toText(convert(key)), convert(item)]),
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
