import OpenAI from "openai";
import { z } from "zod";
import { MODEL, PROMPT, QUESTION, runEach, tools } from "./shop.mjs";

function converse(stream) {
  const messages = [
    { role: "system", content: PROMPT },
    { role: "user", content: QUESTION },
  ];
  const functions = Object.entries(tools).map(([name, { inputSchema, execute }]) => ({
    type: "function",
    function: { name, parameters: z.toJSONSchema(inputSchema), parse: JSON.parse, function: execute },
  }));
  return new OpenAI().chat.completions.runTools({ model: MODEL, stream, messages, tools: functions }).finalContent();
}

await runEach({ plain: () => converse(false), streamed: () => converse(true) });
