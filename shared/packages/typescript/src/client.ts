import { BadArgument } from "./errors.ts";
import { type Options, Transport } from "./transport.ts";
import type * as api from "./types.ts";

const PAGE = 200;
const OPTIONS = ["url", "apiKey", "userId", "timeoutMs", "retries"];

type Whose = { userId?: string | null; user_id?: string; space?: string | null; spaces?: string[] };

/** A client of the gateway. */
export class Stillroom {
  readonly userId: string | undefined;
  readonly #transport: Transport;

  constructor(options: Options = {}) {
    if (typeof options !== "object" || Object.keys(options).some((name) => !OPTIONS.includes(name))) {
      throw new BadArgument(`Stillroom takes an object with any of ${OPTIONS.join(", ")}.`);
    }
    this.userId = options.userId;
    this.#transport = new Transport(options);
  }

  /** Publish one chat message or many. With `wait: "ready"` it returns once their memories are searchable. */
  async add(said: api.MessageLike | readonly api.MessageLike[], options: api.AddOptions = {}): Promise<api.Published> {
    // Each gets its id before the first attempt, so that a retry stores nothing twice.
    const messages = [said].flat().map((one) => {
      const message = typeof one === "string" ? { role: "user", content: one } : one;
      return { ...message, id: (message as api.Message | null)?.id ?? crypto.randomUUID() };
    });
    const body = { ...this.#about(options, true), sessionId: options.sessionId ?? "default", messages };
    return this.#transport.send({ method: "POST", path: "/v1/messages", body, slow: Boolean(options.wait) });
  }

  /** How far the messages of one `add` have come. */
  async receipt(receiptId: string): Promise<api.Receipt> {
    return this.#transport.send({ method: "GET", path: `/v1/receipts/${segment(receiptId)}` });
  }

  /** The session's recent turns and the memories that matter now, within `maxTokens`. */
  async context(query?: string | null, options: api.ContextOptions = {}): Promise<api.Context> {
    const body = { ...this.#about(options), query };
    return this.#transport.send({ method: "POST", path: "/v1/context", body, slow: options.rerank });
  }

  /** The memories that best match a query, best first. */
  async search(query: string, options: api.SearchOptions = {}): Promise<api.SearchResult> {
    const body = { ...this.#about(options), query };
    return this.#transport.send({ method: "POST", path: "/v1/search", body, slow: options.rerank });
  }

  /** Say which memories of a context or search helped, or how well the answer went (-1 to 1). */
  async feedback(traceId: string, options: api.FeedbackOptions): Promise<void> {
    await this.#transport.send({ method: "POST", path: "/v1/feedback", body: { ...options, traceId }, once: true });
  }

  /** Write a memory word for word. It is searchable on return. The same `key` again replaces it. */
  async remember(text: string, options: api.RememberOptions = {}): Promise<api.Memory> {
    const body = { ...this.#about(options, true), text, id: options.id ?? (options.key ? null : crypto.randomUUID()) };
    return this.#transport.send({ method: "POST", path: "/v1/memories", body, slow: true });
  }

  /** Every memory of a user that passes the filters, fetched page by page. */
  memories(options: api.ListOptions = {}): AsyncGenerator<api.Memory> {
    return this.#listed("memories", options);
  }

  /** Every session of a user. */
  sessions(options: api.UserOption = {}): AsyncGenerator<api.Session> {
    return this.#listed("sessions", options);
  }

  /** Every message of a session, oldest first. */
  messages(sessionId = "default", options: api.UserOption = {}): AsyncGenerator<api.Turn> {
    return this.#listed("messages", { ...options, sessionId });
  }

  /** One memory, with its history. */
  async get(memoryId: string, options: api.UserOption = {}): Promise<api.Memory> {
    return this.#transport.send({ method: "GET", path: memoryPath(memoryId), query: this.#about(options) });
  }

  /** Change the fields that are given. */
  async edit(memoryId: string, changes: api.EditOptions): Promise<api.Memory> {
    return this.#transport.send({ method: "PATCH", path: memoryPath(memoryId), body: this.#about(changes), slow: true });
  }

  /** Delete a memory and give it, or null if it was deleted before. What a fact says also leaves its `episodes`. */
  async forget(memoryId: string, options: api.UserOption & { episodes?: boolean } = {}): Promise<api.Memory | null> {
    return this.#transport.send({ method: "DELETE", path: memoryPath(memoryId), query: this.#about(options), slow: true });
  }

  /** Erase a user and all that derives from them. It returns once all is gone. */
  async eraseUser(userId: string): Promise<api.Erased> {
    return this.#transport.send({ method: "DELETE", path: `/v1/users/${segment(userId)}`, slow: true });
  }

  /** Erase a session, its messages and their memories. */
  async eraseSession(sessionId: string, options: api.UserOption = {}): Promise<api.Erased> {
    const query = { ...this.#about(options, true), sessionId };
    return this.#transport.send({ method: "DELETE", path: "/v1/sessions", query, slow: true });
  }

  /** Erase a message and its memories. */
  async eraseMessage(messageId: string, options: api.UserOption & { sessionId: string }): Promise<api.Erased> {
    const query = { ...this.#about(options, true), messageId };
    return this.#transport.send({ method: "DELETE", path: "/v1/messages", query, slow: true });
  }

  /** What is known at present of a user or a space, by topic and as a `prompt`. */
  async profile(options: api.ProfileOptions = {}): Promise<api.Profile> {
    return this.#transport.send({ method: "GET", path: "/v1/profile", query: this.#about(options) });
  }

  /** Have the gateway's LLM answer a question from memory, with the memories that it cites. */
  async ask(query: string, options: api.AskOptions = {}): Promise<api.AskAnswer> {
    return this.#transport.send({ method: "POST", path: "/v1/ask", body: { ...this.#about(options), query }, slow: true });
  }

  /** The next events of a user or a space, or with `everyone` of the tenant. Keep the reply's `next_cursor`. */
  async changes(cursor?: string | null, { everyone, ...options }: api.ChangeOptions = {}): Promise<api.ChangePage> {
    const query = { ...(everyone ? options : this.#about(options)), cursor };
    return this.#transport.send({ method: "GET", path: "/v1/changes", query });
  }

  /** Keep a Markdown or plain text as passages under its headings, in place of any document with this name. */
  async putDocument(name: string, text: string, options: api.DocumentOptions = {}): Promise<api.DocumentWritten> {
    return this.#transport.send({ method: "PUT", path: "/v1/documents", body: { ...this.#about(options), name, text }, slow: true });
  }

  /** Delete every passage of a document. */
  async removeDocument(name: string, options: api.UserOption & { project?: string } = {}): Promise<api.DocumentWritten> {
    return this.#transport.send({ method: "DELETE", path: "/v1/documents", query: { ...this.#about(options), name }, slow: true });
  }

  /** Copy one of a user's own memories into a space, and give the copy. */
  async share(memoryId: string, space: string, options: { userId?: string } = {}): Promise<api.Memory> {
    const query = this.#about({ ...options, space }, true);
    return this.#transport.send({ method: "POST", path: `${memoryPath(memoryId)}/share`, query, slow: true });
  }

  /** The spaces that the key may read. With `userId`, those in which that user has said something. */
  spaces(options: { userId?: string } = {}): AsyncGenerator<api.Space> {
    return this.#pages("spaces", () => options);
  }

  /** Erase all that is in a space. It takes an admin key. */
  async eraseSpace(space: string): Promise<api.Erased> {
    return this.#transport.send({ method: "DELETE", path: `/v1/spaces/${segment(space)}`, slow: true });
  }

  /** The tenant's policy. */
  async policy(): Promise<api.TenantPolicy> {
    return this.#transport.send({ method: "GET", path: "/v1/policy" });
  }

  /** Replace the tenant's policy. */
  async setPolicy(policy: api.TenantPolicy): Promise<api.TenantPolicy> {
    return this.#transport.send({ method: "PUT", path: "/v1/policy", body: policy });
  }

  /** In a space the client's user is only who `speaks`. They do not narrow a list, or limit what is changed. */
  #about(options: Whose, speaks = false): object {
    const { user_id, ...rest } = options; // untyped callers write either, and the wrong user must not stand in
    const userId = options.userId ?? user_id ?? (options.space && !speaks ? undefined : this.userId);
    if (!userId && !options.space && !options.spaces?.length) {
      throw new BadArgument("No user is named. Pass userId to this call, or to the client.");
    }
    return { ...rest, userId };
  }

  #listed<Item>(name: string, options: Whose & Record<string, unknown>): AsyncGenerator<Item> {
    return this.#pages(name, () => this.#about(options));
  }

  async *#pages<Item>(name: string, asked: () => object): AsyncGenerator<Item> {
    let cursor: unknown;
    do {
      const query = { ...asked(), limit: PAGE, cursor };
      const page = await this.#transport.send<Record<string, unknown>>({ method: "GET", path: `/v1/${name}`, query });
      yield* page[name] as Item[];
      cursor = page.next_cursor;
    } while (cursor);
  }
}

function memoryPath(memoryId: string): string {
  return `/v1/memories/${segment(memoryId)}`;
}

/** `fetch` would take a segment of only dots for a step to another route, however they are escaped. */
function segment(id: string): string {
  if (typeof id !== "string" || /^\.{0,2}$|\p{Surrogate}/u.test(id)) {
    throw new BadArgument("An id is missing, only dots, or not valid Unicode. Give 1 to 256 characters.");
  }
  return encodeURIComponent(id);
}
