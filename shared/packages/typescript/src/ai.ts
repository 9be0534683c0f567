// Middleware for the Vercel AI SDK.
import type { LanguageModelMiddleware } from "ai";
import type { Stillroom } from "./client.ts";
import type { ContextOptions, Message } from "./types.ts";

type Params = Parameters<NonNullable<LanguageModelMiddleware["wrapGenerate"]>>[0]["params"];
type Part = { type: string; text?: string };

export interface MiddlewareOptions extends Pick<ContextOptions, "agentId" | "project" | "maxTokens" | "spaces"> {
  userId?: string;
  sessionId?: string;
  /** Told when memory cannot be read or written, after which the chat goes on. Default: `console.warn`. */
  onError?: (error: unknown) => void;
}

const QUERY_CHARACTERS = 4000;

/** Adds memories after the last user turn of each model call, and records that turn and the reply. */
export function stillroomMiddleware(memory: Stillroom, options: MiddlewareOptions = {}): LanguageModelMiddleware {
  const { onError = console.warn, maxTokens, spaces, sessionId = "default", ...others } = options;
  const place = { ...others, sessionId };

  async function recalled(params: Params): Promise<Params> {
    const asked = params.prompt.filter((turn) => turn.role === "user").at(-1);
    if (!asked) return params;
    const query = [...wordsOf(asked.content)].slice(-QUERY_CHARACTERS).join("");
    const text = (await memory.context(query, { ...place, maxTokens, spaces, recent: 0 }).catch(onError))?.memory_prompt;
    if (!text) return params;
    const longer = { ...asked, content: [...asked.content, { type: "text" as const, text }] };
    return { ...params, prompt: params.prompt.map((turn) => (turn === asked ? longer : turn)) };
  }

  async function record({ prompt }: Params, reply: string): Promise<void> {
    const fresh = prompt.slice(prompt.map((turn) => turn.role).lastIndexOf("assistant") + 1);
    const asked = fresh.filter((turn) => turn.role === "user");
    const turns: Message[] = asked.map((turn) => ({ role: "user", content: wordsOf(turn.content) }));
    const said = [...turns, { role: "assistant", content: reply }].filter((turn) => turn.content);
    if (said.length) await memory.add(said, place).catch(onError);
  }

  return {
    async wrapGenerate({ model, params }) {
      const result = await model.doGenerate(await recalled(params));
      await record(params, wordsOf(result.content));
      return result;
    },
    async wrapStream({ model, params }) {
      const result = await model.doStream(await recalled(params));
      let reply = "";
      let failed = false;
      const stream = result.stream.pipeThrough(
        new TransformStream({
          async transform(part, passed) {
            if (part.type === "text-delta") reply += part.delta;
            failed ||= part.type === "error";
            if (part.type === "finish") await record(params, failed ? "" : reply);
            passed.enqueue(part);
          },
        }),
      );
      return { ...result, stream };
    },
  };
}

function wordsOf(parts: readonly Part[]): string {
  return parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}
