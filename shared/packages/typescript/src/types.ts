// Options are the API's fields in camelCase. Messages and replies keep the API's own names.
import type { components, paths } from "./schema.ts";

type Schemas = components["schemas"];
type Camel<Name> = Name extends `${infer Head}_${infer Rest}` ? `${Head}${Capitalize<Camel<Rest>>}` : Name;
type OptionsOf<Fields, Given extends keyof Fields = never> = {
  [Name in Exclude<keyof Fields, Given> as Camel<Name>]?: Fields[Name];
};

export type Message = Schemas["Message"];
export type Turn = Schemas["Turn"];
export type Session = Schemas["Session"];
export type Memory = Schemas["Memory"];
export type Context = Schemas["Context"];
export type SearchResult = Schemas["SearchResult"];
export type Published = Schemas["Published"];
export type Receipt = Schemas["Receipt"];
export type Erased = Schemas["Erased"];
export type Problem = Schemas["Problem"];

/** What the user said, or a chat message, such as one from the `openai` or `@anthropic-ai/sdk` package. */
export type MessageLike = string | Message | { role: string; content?: unknown };
export type UserOption = { userId?: string };
export type AddOptions = OptionsOf<Schemas["PublishRequest"], "messages">;
export type ContextOptions = OptionsOf<Schemas["ContextRequest"], "query">;
export type SearchOptions = OptionsOf<Schemas["SearchRequest"], "query">;
export type RememberOptions = OptionsOf<Schemas["MemoryWrite"], "text">;
export type EditOptions = OptionsOf<Schemas["MemoryEdit"]>;
export type FeedbackOptions = OptionsOf<Schemas["FeedbackRequest"], "trace_id">;
export type ListOptions = OptionsOf<paths["/v1/memories"]["get"]["parameters"]["query"], "cursor" | "limit" | "metadata"> & {
  metadata?: Record<string, unknown>;
};
