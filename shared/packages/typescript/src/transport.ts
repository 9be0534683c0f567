// Sends one call, with its retries, and turns every failure into one of our errors.
import * as errors from "./errors.ts";
import type { Problem } from "./types.ts";

export interface Options {
  /** The gateway's address. Default: STILLROOM_URL, or else http://127.0.0.1:8420. */
  url?: string;
  /** Default: STILLROOM_API_KEY. */
  apiKey?: string;
  /** The user of calls that name none. */
  userId?: string;
  /** For each attempt. Default: 30,000. Calls that wait for the workers get at least 300,000. */
  timeoutMs?: number;
  /** How many times a failed call is made again. Default: 2. */
  retries?: number;
}

export interface Call {
  method: string;
  path: string;
  query?: object;
  body?: object;
  /** The gateway waits for its workers. */
  slow?: boolean;
  /** It may not be sent again when nobody knows whether it took effect. */
  once?: boolean;
}

const BY_STATUS: Record<number, typeof errors.APIError> = {
  400: errors.InvalidRequest,
  401: errors.Unauthorized,
  403: errors.Forbidden,
  404: errors.NotFound,
  409: errors.Conflict,
  413: errors.InvalidRequest,
  415: errors.InvalidRequest,
  422: errors.InvalidRequest,
  429: errors.RateLimited,
};
const SLOW_MS = 300_000;
const LONGEST_RETRY_AFTER = 60;

export class Transport {
  readonly #base: string;
  readonly #headers: Record<string, string> = { "content-type": "application/json" };
  readonly #timeoutMs: number;
  readonly #retries: number;

  constructor({ url, apiKey, timeoutMs = 30_000, retries = 2 }: Options) {
    const env = typeof process === "undefined" ? {} : process.env;
    // The proxy's base URL, which people have at hand, ends in /v1. Every route adds that itself.
    this.#base = (url || env.STILLROOM_URL || "http://127.0.0.1:8420").replace(/(\/v1)?\/*$/, "");
    if (!/^https?:\/\/[^@]+$/.test(this.#base) || !URL.canParse(this.#base)) {
      throw new errors.BadArgument("The gateway's address is not an HTTP URL. Write it like http://127.0.0.1:8420.");
    }
    const key = (apiKey ?? env.STILLROOM_API_KEY ?? "").trim();
    if (/[^!-~]/.test(key)) throw new errors.BadArgument("The API key holds characters that no key has. Copy it again.");
    if (key) this.#headers.authorization = `Bearer ${key}`;
    this.#timeoutMs = timeoutMs;
    this.#retries = retries;
  }

  async send<Reply>(call: Call): Promise<Reply> {
    const [url, body] = this.#encoded(call);
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.#attempt<Reply>(call, url, body);
      } catch (error) {
        const asked = (error instanceof errors.APIError && error.retryAfter) || 0;
        if (attempt >= this.#retries || !mayRepeat(call, error) || asked > LONGEST_RETRY_AFTER) throw error;
        const backoff = Math.min(250 * 2 ** attempt, 8000) * (0.5 + Math.random() / 2);
        await new Promise((resume) => setTimeout(resume, 1000 * asked + backoff));
      }
    }
  }

  #encoded({ path, query, body }: Call): [string, string | undefined] {
    try {
      const pairs = Object.entries(inSnakeCase(query ?? {})).flatMap(([name, values]) =>
        [values].flat().map((value) => `${name}=${encodeURIComponent(typeof value === "string" ? value : JSON.stringify(value))}`),
      );
      return [this.#base + path + (pairs.length ? `?${pairs.join("&")}` : ""), body && JSON.stringify(inSnakeCase(body))];
    } catch (cause) {
      throw new errors.BadArgument("The request holds what JSON or a URL cannot. Pass plain values.", { cause });
    }
  }

  async #attempt<Reply>(call: Call, url: string, body: string | undefined): Promise<Reply> {
    const signal = AbortSignal.timeout(call.slow ? Math.max(this.#timeoutMs, SLOW_MS) : this.#timeoutMs);
    const { origin } = new URL(this.#base);
    let response: Response, text: string;
    try {
      response = await fetch(url, { method: call.method, headers: this.#headers, body, signal, redirect: "manual" });
      text = await response.text();
    } catch (cause) {
      throw signal.aborted
        ? new errors.TimedOut(`The gateway at ${origin} did not answer in time. Raise timeoutMs.`, { cause })
        : new errors.ConnectionFailed(`No gateway answers at ${origin}. Start one with \`stillroom up\`.`, { cause });
    }
    const reply = parsed(text);
    if (response.ok && (reply || !text)) return reply as Reply;
    const { detail, remedy } = (reply ?? {}) as Partial<Problem>;
    const kind = BY_STATUS[response.status] ?? (response.status >= 500 ? errors.ServerError : errors.APIError);
    const foreign = `${origin} answered ${response.status}, and not as a Stillroom gateway does. Check the address.`;
    const retryAfter = Number(response.headers.get("retry-after")) || undefined;
    throw new kind(typeof detail === "string" ? detail : foreign, response.status, remedy, retryAfter);
  }
}

function mayRepeat(call: Call, error: unknown): boolean {
  // A 429 is refused before any work is done.
  if (error instanceof errors.RateLimited) return true;
  if (call.once || (call.slow && error instanceof errors.TimedOut)) return false;
  return error instanceof errors.APIError ? [502, 503, 504].includes(error.status) : true;
}

/** Only the top level: metadata and messages are the caller's own. */
function inSnakeCase(fields: object): Record<string, unknown> {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined && value !== null);
  return Object.fromEntries(given.map(([name, value]) => [name.replace(/[A-Z]+/g, "_$&").toLowerCase(), value]));
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}
