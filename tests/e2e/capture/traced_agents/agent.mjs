// Vercel AI 6 with its own telemetry and test model, and nothing of trodden.
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { generateText, stepCountIs, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { z } from "zod";

const provider = new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())] });
provider.register();

const input = JSON.stringify({ amount: Number(process.env.AMOUNT ?? 49) });
const replies = [
  { type: "tool-call", toolCallId: crypto.randomUUID(), toolName: "issue_refund", input },
  { type: "text", text: "Your refund is on its way." },
];
const doGenerate = async () => ({
  content: [replies.shift()],
  finishReason: { unified: replies.length ? "tool-calls" : "stop" },
  usage: { inputTokens: { total: 10 }, outputTokens: { total: 5 } },
  warnings: [],
});

await generateText({
  model: new MockLanguageModelV3({ doGenerate }),
  system: "Be brief.",
  prompt: "Refund order 1",
  tools: { issue_refund: tool({ inputSchema: z.object({ amount: z.number() }), execute: () => ({ ok: true }) }) },
  stopWhen: stepCountIs(3),
  experimental_telemetry: { isEnabled: true },
});
await provider.shutdown();
