// Calls the gateway. Addresses are relative, so that it also works behind a proxy's path prefix.

import { queryString } from "./dom.js";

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

export async function request(method, path, params, body) {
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
    });
  } catch {
    throw new Problem("The gateway does not answer. Check that `stillroom up` is running.", 0);
  }
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("keyrefused"));
  const problem = await response.json().catch(() => ({}));
  throw new Problem(problem.detail ?? `The gateway answered ${response.status}.`, response.status);
}

async function json(...call) {
  const text = await (await request(...call)).text();
  return text ? JSON.parse(text) : null;
}

export const get = (path, params) => json("GET", path, params);
export const post = (path, body, params) => json("POST", path, params, body);
export const patch = (path, body) => json("PATCH", path, {}, body);
export const remove = (path, params) => json("DELETE", path, params);

/** A template tag that escapes each id, which may hold any character. */
export const path = (parts, ...ids) => String.raw(parts, ...ids.map(encodeURIComponent));
