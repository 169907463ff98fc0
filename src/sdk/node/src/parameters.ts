/** Which of the arguments that a function was passed are its own. */
import { isRecord } from "./values.js";

const literals = /\/\*[^]*?\*\/|\/\/.*|(["'`])(?:\\[^]|(?!\1)[^\\])*\1/g;

/**
 * The arguments that the function can read. `Array.map` and frameworks pass more. One that declares no
 * parameter may be a stub, whose arguments still matter.
 */
export function ownArguments(takes: number, passed: unknown[]): unknown[] {
  return passed.slice(0, takes || passed.length);
}

/** Without the context that Vercel AI's `execute` and OpenAI's `runTools` get after the model's arguments. */
export function withoutCallContext(passed: unknown[]): unknown[] {
  const [, second] = passed;
  const isContext =
    isRecord(second) &&
    (typeof second.toolCallId === "string" || second.controller instanceof AbortController) &&
    Array.isArray(second.messages);
  return isContext ? passed.slice(0, 1) : passed;
}

/** How many parameters a function has, or Infinity if that is unknown. `length` stops at the first default. */
export function parameterCount(fn: (...args: never[]) => unknown): number {
  const source = Function.prototype.toString.call(fn).replace(literals, " ");
  // Bound functions have no source, and compilers turn defaults into uses of `arguments`.
  if (/\[native code\]|(?<![.\w$])arguments\b(?!\s*:)/.test(source)) return Infinity;
  if (/^(async\s+)?[\w$]+\s*=>/.test(source)) return 1;
  let depth = 0;
  let list = "";
  for (const character of source.slice(source.indexOf("("))) {
    if ("([{".includes(character)) depth += 1;
    else if (")]}".includes(character) && --depth === 0) break;
    // A regular expression in a default may hide brackets.
    else if (character === "/") return Infinity;
    else if (depth === 1) list += character;
    if (depth === 2 && "([{".includes(character)) list += "_";
  }
  if (list.includes("...")) return Infinity;
  return Math.max(fn.length, list.split(",").filter((parameter) => parameter.trim()).length);
}
