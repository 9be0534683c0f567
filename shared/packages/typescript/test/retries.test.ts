// Against a server that fails as it is told to.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { test, type TestContext } from "node:test";
import { APIError, ConnectionFailed, RateLimited, ServerError, Stillroom, TimedOut } from "../src/index.ts";

async function failing(t: TestContext, ...answers: (number | "drop" | "hang" | "html" | "later")[]) {
  const bodies: string[] = [];
  const server = createServer(async (request, response) => {
    bodies.push(await text(request));
    const answer = answers.shift() ?? 200;
    if (answer === "drop") request.socket.destroy();
    else if (answer === "html") response.end("<html>");
    else if (answer === "later") response.writeHead(429, { "retry-after": "600" }).end("{}");
    else if (answer !== "hang") response.writeHead(answer).end('{"detail": "As told."}');
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1/`;
  return { bodies, url, memory: new Stillroom({ url, userId: "ana" }) };
}

test("a message is sent again with the same id", async (t) => {
  const { bodies, memory } = await failing(t, "drop", 503);
  await memory.add("I keep bees.");
  assert.equal(bodies.length, 3);
  assert.equal(new Set(bodies).size, 1);
  assert.ok(JSON.parse(bodies[0] ?? "").messages[0].id);
});

test("feedback is sent again only after a 429", async (t) => {
  const { bodies, memory } = await failing(t, 429, 503, "drop");
  await assert.rejects(memory.feedback("trace", { reward: 1 }), ServerError);
  await assert.rejects(memory.feedback("trace", { reward: 1 }), ConnectionFailed);
  assert.equal(bodies.length, 3);
});

test("a long Retry-After, a silence and another kind of server are each their own error", async (t) => {
  const { url, memory } = await failing(t, "later", "html", "hang");
  await assert.rejects(memory.context(), (error) => error instanceof RateLimited && error.retryAfter === 600);
  await assert.rejects(memory.context(), (error) => error instanceof APIError && /not as a Stillroom/.test(error.message));
  await assert.rejects(new Stillroom({ url, userId: "ana", timeoutMs: 50, retries: 0 }).context(), TimedOut);
});
