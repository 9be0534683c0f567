// Options are the API's fields in camelCase. Messages and replies keep the API's own names.
import type { components, paths } from "./schema.ts";

type Schemas = components["schemas"];
type ListQuery = NonNullable<paths["/v1/memories"]["get"]["parameters"]["query"]>;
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
export type DocumentWritten = Schemas["DocumentWritten"];
export type Profile = Schemas["Profile"];
export type AskAnswer = Schemas["AskAnswer"];
export type ChangePage = Schemas["ChangePage"];
export type Space = Schemas["Space"];
export type TenantPolicy = Schemas["TenantPolicy"];
export type Problem = Schemas["Problem"];

/** What the user said, or a chat message, such as one from the `openai` or `@anthropic-ai/sdk` package. */
export type MessageLike = string | Message | { role: string; content?: unknown };
export type UserOption = { userId?: string; space?: string };
export type AddOptions = OptionsOf<Schemas["PublishRequest"], "messages">;
export type ContextOptions = OptionsOf<Schemas["ContextRequest"], "query">;
export type SearchOptions = OptionsOf<Schemas["SearchRequest"], "query">;
export type RememberOptions = OptionsOf<Schemas["MemoryWrite"], "text">;
export type EditOptions = OptionsOf<Schemas["MemoryEdit"]>;
export type FeedbackOptions = OptionsOf<Schemas["FeedbackRequest"], "trace_id">;
export type ListOptions = OptionsOf<ListQuery, "cursor" | "limit" | "metadata" | "filter"> & {
  metadata?: Record<string, unknown>;
  filter?: Record<string, unknown>;
};
export type DocumentOptions = OptionsOf<Schemas["DocumentWrite"], "name" | "text">;
export type AskOptions = OptionsOf<Schemas["AskRequest"], "query">;
export type ProfileOptions = UserOption & { agentId?: string; project?: string; maxTokens?: number };
export type ChangeOptions = UserOption & { everyone?: boolean; limit?: number };
