// Calls the gateway. Addresses are relative, so that it also works behind a proxy's path prefix.

import { queryString } from "./address.js";
import { sentence } from "./format.js";

const KEY = "stillroom-key";

/** Who the key says we are: `tenant`, `scope`, `user_id` and `operator`. */
export const caller = {};
export const may = (scope) => caller.scope === "admin" || caller.scope === scope;
export const runsTenant = () => caller.scope === "admin" && !caller.user_id;

export const hasKey = () => sessionStorage.getItem(KEY) !== null;
export const setKey = (key) => sessionStorage.setItem(KEY, key);
export const forgetKey = () => sessionStorage.removeItem(KEY);

export class Problem extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

// A remedy that speaks of fields or routes is for programs.
const FOR_PROGRAMS = /\/docs|\/v1|\b[a-z]+_[a-z]+\b|Authorization|\b(?:[Rr]equest|Send|Pass)\b/;

function inPlainWords({ detail, remedy = "" }, status) {
  if (typeof detail !== "string") return `The gateway answered ${status}.`;
  const text = FOR_PROGRAMS.test(remedy) ? detail.replace(remedy, "").trim() : detail;
  return text.replace(/^([a-z_]+)[\w.]*: /, (_, name) => `${sentence(name)}: `);
}

/** With `patience`, it gives up after so many milliseconds. */
export async function request(method, path, params, body, patience) {
  const headers = {};
  if (hasKey()) headers.Authorization = `Bearer ${sessionStorage.getItem(KEY)}`;
  if (body) headers["Content-Type"] = "application/json";
  let response;
  try {
    response = await fetch(path + queryString(params), {
      method,
      headers,
      body: JSON.stringify(body),
      cache: "no-store",
      signal: patience && AbortSignal.timeout(patience),
    });
  } catch {
    throw new Problem("The gateway does not answer. Check that `stillroom up` is running.", 0);
  }
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("keyrefused"));
  const problem = await response.json().catch(() => ({}));
  throw new Problem(inPlainWords(problem, response.status), response.status);
}

async function json(...call) {
  const text = await (await request(...call)).text();
  return text ? JSON.parse(text) : null;
}

export const get = (path, params, patience = 30000) => json("GET", path, params, undefined, patience);
export const post = (path, body, params) => json("POST", path, params, body);
export const put = (path, body) => json("PUT", path, {}, body);
export const patch = (path, body) => json("PATCH", path, {}, body);
export const remove = (path, params) => json("DELETE", path, params);

/** A template tag that escapes each id, which may hold any character. */
export const path = (parts, ...ids) => String.raw(parts, ...ids.map(encodeURIComponent));

/** The entry of a person or a space in the tenant's list, or undefined if there is none. */
export async function entryOf({ user_id, space }) {
  return space ? (await get("v1/spaces", { id: space })).spaces[0] : (await get("v1/users", { id: user_id })).users[0];
}
