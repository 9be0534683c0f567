export { Stillroom } from "./client.ts";
export * from "./errors.ts";
export type { Options } from "./transport.ts";
export type * from "./types.ts";
