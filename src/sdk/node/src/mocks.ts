/** The request's mocks: which one answers a call, and whether a call with none may run. */
import { isDeepStrictEqual } from "node:util";
import { isRecord, toText } from "./values.js";

export type Effect = "read" | "write" | "check" | "ignore";

export interface Mock {
  match_args?: unknown;
  exact?: boolean;
  output?: unknown;
  error?: unknown;
}

export interface MockSettings {
  mocks?: Record<string, Mock | Mock[]>;
  mock_mode?: "required" | "recorded";
  effects?: Record<string, Effect>;
}

/** A tool was not run, because `mock_mode` is set and no mock matches the call. */
export class MockNotFoundError extends Error {
  override name = "MockNotFoundError";
}

/** The error that a mock gives in place of a result. */
export class MockedError extends Error {
  override name = "MockedError";
}

export class Mocks {
  readonly mode: MockSettings["mock_mode"];
  /** The tools whose mocks `getMock` handed out, for calls that the agent has yet to report. */
  readonly handedOut: string[] = [];
  private readonly byTool: Map<string, Mock | Mock[]>;
  private readonly effects: Map<string, Effect>;
  private readonly used = new Set<Mock>();

  constructor(settings: MockSettings) {
    this.mode = settings.mock_mode;
    this.byTool = new Map(Object.entries(settings.mocks ?? {}));
    this.effects = new Map(Object.entries(settings.effects ?? {}));
  }

  /** The next mock that matches. They are used in order, and the last one repeats. */
  take(name: string, args: unknown): Mock | undefined {
    const matching = [this.byTool.get(name) ?? []].flat().filter((mock) => matches(mock, args));
    const mock = matching.find((candidate) => !this.used.has(candidate)) ?? matching.at(-1);
    if (mock) this.used.add(mock);
    return mock;
  }

  /** Why a call that no mock answers must not run, if so. */
  refusal(name: string, declared?: Effect): MockNotFoundError | undefined {
    const effect = this.effects.get(name) ?? declared;
    if (!this.mode || effect === "read" || effect === "check") return undefined;
    return new MockNotFoundError(
      `${name} was not run: no mock matches this call, and with mock_mode ${this.mode} only reads may run`,
    );
  }
}

export function outputOf(mock: Mock): unknown {
  if (mock.error != null) throw new MockedError(toText(mock.error));
  // A copy, since the agent may change what it gets and the mock may answer again.
  return structuredClone(mock.output);
}

function matches(mock: Mock, args: unknown): boolean {
  const wanted = mock.match_args ?? {};
  if (mock.exact || !isRecord(wanted)) return isDeepStrictEqual(wanted, args);
  return Object.entries(wanted).every(([name, value]) => isRecord(args) && isDeepStrictEqual(value, args[name]));
}
