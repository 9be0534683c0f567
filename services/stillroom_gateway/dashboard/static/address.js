// A page's state lives in its address, so that it survives a reload and Back, and can be shared.

/** The parameters that have a value, as `?a=1&b=2`. A list repeats its name. */
export function queryString(params = {}) {
  const pairs = Object.entries(params).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  const text = String(new URLSearchParams(pairs.filter(([, value]) => value != null && value !== "")));
  return text && `?${text}`;
}

export const link = (page, params) => `#/${page}${queryString(params)}`;

/** The page of a person or a space, given the `user_id` and `space` of anything of theirs. */
export const linkTo = ({ user_id, space }, params) =>
  space ? link("spaces", { space, ...params }) : link("people", { user: user_id, ...params });

export function address() {
  const [, page, query] = location.hash.match(/^#\/(\w+)\??(.*)/) ?? [];
  return { page, params: Object.fromEntries(new URLSearchParams(query)), unlisted: history.state ?? {} };
}

/** Changes the present address. What is `unlisted` comes back with Back, but is in no link or list of visits. */
export function remember(params, unlisted) {
  const now = address();
  history.replaceState({ ...now.unlisted, ...unlisted }, "", link(now.page, { ...now.params, ...params }));
}

/** Goes to an address in place of the present one, which Back then passes over. */
export function replace(href) {
  history.replaceState(null, "", href);
  dispatchEvent(new Event("hashchange"));
}
