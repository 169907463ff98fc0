/**
 * Report what an agent does to trodden. The package only reads the request and emits events. Outside
 * trodden, or with TRODDEN_DISABLED=1, everything here passes straight through.
 */
export { MockedError, MockNotFoundError } from "./mocks.js";
export type { Effect, Mock } from "./mocks.js";
export { emit, record, Recorder } from "./recording.js";
export type { RecorderOptions, RecordOptions, Step } from "./recording.js";
export { getMock, tool, toolCall } from "./tools.js";
export type { ToolOptions, ToolOutcome } from "./tools.js";
export { request, worker } from "./worker.js";
export type { AgentRequest } from "./worker.js";
