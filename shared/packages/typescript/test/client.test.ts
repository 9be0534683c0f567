// Against the gateway at STILLROOM_URL.
import assert from "node:assert/strict";
import { test } from "node:test";
import { BadArgument, InvalidRequest, NotFound, Stillroom } from "../src/index.ts";

const newUser = () => new Stillroom({ userId: `陶/${crypto.randomUUID()} &?#` });

async function all<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}

test("what is added is in a later context, takes feedback, and can be erased", async () => {
  const memory = newUser();
  const said = ["My canoe is green.", { role: "assistant", content: "A fine colour." }];
  const published = await memory.add(said, { sessionId: "s 1", wait: "ready" });
  assert.equal((await memory.receipt(published.receipt_id)).status, "ready");
  const context = await memory.context("What colour is my canoe?", { sessionId: "s2", maxTokens: 200 });
  assert.match(context.prompt, /green/);
  await memory.feedback(context.trace_id, { useful: context.memories.map((one) => one.id) });
  assert.deepEqual((await all(memory.sessions())).map((one) => one.session_id), ["s 1"]);

  await memory.eraseMessage(published.message_ids[1] ?? "", { sessionId: "s 1" });
  assert.deepEqual((await all(memory.messages("s 1"))).map((turn) => turn.content), ["My canoe is green."]);
  assert.equal((await memory.eraseSession("s 1")).messages, 1);
  await memory.remember("Keeps bees.");
  assert.equal((await memory.eraseUser(memory.userId ?? "")).memories, 1);
  assert.deepEqual((await memory.search("canoe bees")).memories, []);
});

test("a memory is written, filtered, edited and forgotten, and its metadata keeps its names", async () => {
  const memory = newUser();
  const metadata = { teamName: "kiln" };
  const { id } = await memory.remember("We deploy on Tuesdays.", { key: "deploys", metadata });
  await memory.remember("Lunch is at noon.");
  assert.deepEqual((await all(memory.memories({ metadata }))).map((one) => [one.id, one.metadata]), [[id, metadata]]);
  await memory.edit(id, { text: "We deploy on Fridays." });
  assert.match((await memory.search("deploy", { limit: 1 })).memories[0]?.text ?? "", /Fridays/);
  assert.equal((await memory.forget(id))?.id, id);
  assert.equal(await memory.forget(id), null);
  await assert.rejects(memory.get(id), NotFound);
});

test("a list goes on past its first page", async () => {
  const memory = newUser();
  await memory.add(Array.from({ length: 205 }, () => ({ role: "user", content: "ok", remember: false })), { wait: "stored" });
  assert.equal((await all(memory.messages())).length, 205);
});

test("a bad call names its cause", async () => {
  await assert.rejects(new Stillroom().context("hello"), BadArgument);
  await assert.rejects(newUser().eraseUser(".."), BadArgument);
  await assert.rejects(newUser().search("bees", { limit: 0 }), (error) => error instanceof InvalidRequest && /limit/.test(error.message));
  assert.throws(() => new Stillroom({ url: "localhost:8420" }), BadArgument);
});

test("a space is filled, read, filtered, followed and erased", async () => {
  const [space, memory] = [crypto.randomUUID(), new Stillroom({ userId: crypto.randomUUID() })];
  const note = await memory.remember("We deploy on Tuesdays.", { metadata: { rank: 5 } });
  await memory.share(note.id, space);
  await memory.putDocument("guide.md", "# Kilns\nFire slowly.", { space });
  const { prompt } = await new Stillroom().context("How do we fire a kiln?", { spaces: [space] });
  assert.match(prompt, /slowly/);
  assert.match((await memory.profile({ space })).prompt, /Tuesdays/);
  assert.equal((await Array.fromAsync(memory.memories({ types: ["note", "todo"], filter: { rank: { gte: 3 } } }))).length, 1);
  assert.deepEqual((await Array.fromAsync(memory.spaces({ userId: memory.userId }))).map((one) => one.space), [space]);
  assert.equal((await memory.removeDocument("guide.md", { space })).removed, 1);
  assert.deepEqual((await memory.changes(null, { space })).changes.map((one) => one.type), ["added", "added", "removed"]);
  assert.equal((await memory.eraseSpace(space)).memories, 1);
});
