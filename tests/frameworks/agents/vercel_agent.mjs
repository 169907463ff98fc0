import { anthropic } from "@ai-sdk/anthropic";
import { openai } from "@ai-sdk/openai";
import { generateText, stepCountIs, streamText } from "ai";
import { MODEL, PROMPT, QUESTION, runEach, tools } from "./shop.mjs";

async function converse(generate, provider) {
  const request = { system: PROMPT, prompt: QUESTION, tools, stopWhen: stepCountIs(5), maxOutputTokens: 500 };
  return (await generate({ model: provider(MODEL), ...request })).text;
}

await runEach({
  plain: () => converse(generateText, openai),
  streamed: () => converse(streamText, openai),
  anthropic: () => converse(streamText, anthropic),
});
