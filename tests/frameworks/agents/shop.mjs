// What the Node agents share. None of them knows of trodden.
import { z } from "zod";

export const MODEL = "careful-1";
export const PROMPT = process.env.SHOP_PROMPT ?? "You handle refunds.";
export const QUESTION = "Refund order 12345";

export const tools = {
  get_order: {
    inputSchema: z.object({ order: z.string() }),
    execute: ({ order }) => ({ order, total: 49 }),
  },
  verify_identity: {
    inputSchema: z.object({ user: z.string() }),
    execute: () => ({ verified: true }),
  },
  issue_refund: {
    inputSchema: z.object({ order: z.string(), amount: z.number() }),
    execute: ({ amount }) => ({ refunded: amount }),
  },
};

/** Answers once in each way that the command line names. */
export async function runEach(ways) {
  for (const name of process.argv.slice(2)) console.log(await ways[name]());
}
