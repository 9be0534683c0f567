// The Vercel AI SDK, through the proxy at STILLROOM_URL and through the middleware.
// The model at MODEL_URL calls a tool if it has one, and then answers with the request that it was sent.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, type LanguageModel, stepCountIs, streamText, tool, wrapLanguageModel } from "ai";
import { z } from "zod";
import { stillroomMiddleware } from "../src/ai.ts";
import { Stillroom } from "../src/index.ts";

const direct = createOpenAI({ baseURL: `${process.env.MODEL_URL}/v1`, apiKey: "unused" })("scripted");
const ways: Record<string, (memory: Stillroom, sessionId: string) => LanguageModel> = {
  proxy: ({ userId = "" }) =>
    createOpenAI({ baseURL: `${process.env.STILLROOM_URL}/v1`, apiKey: process.env.STILLROOM_API_KEY, headers: { "X-Stillroom-User": userId } })("scripted"),
  middleware: (memory, sessionId) => wrapLanguageModel({ model: direct, middleware: stillroomMiddleware(memory, { sessionId }) }),
};

for (const [way, modelFor] of Object.entries(ways)) {
  for (const ask of [generateText, streamText]) {
    test(`${ask.name} remembers across conversations through the ${way}, with a tool call`, { timeout: 60_000 }, async () => {
      const memory = new Stillroom({ userId: crypto.randomUUID() });
      await (await ask({ model: modelFor(memory, "one"), prompt: "My canoe is painted green." })).text;
      while (!(await memory.context("What colour is my canoe?")).prompt.includes("green")) await setTimeout(50);

      const tools = { weather: tool({ inputSchema: z.object({ town: z.string() }), execute: ({ town }) => `Rain in ${town}.` }) };
      const prompt = "What colour is my canoe?";
      const seen = await (await ask({ model: modelFor(memory, "two"), prompt, tools, stopWhen: stepCountIs(3) })).text;
      assert.match(seen, /What colour is my canoe\?.*<stillroom-.*green.*Rain in Leeds/s);
    });
  }
}

test("the chat goes on when memory fails", async () => {
  const errors: unknown[] = [];
  const middleware = stillroomMiddleware(new Stillroom(), { onError: (error) => errors.push(error) });
  assert.equal((await generateText({ model: wrapLanguageModel({ model: direct, middleware }), prompt: "Hello." })).text, "Noted.");
  assert.equal(errors.length, 2);
});
