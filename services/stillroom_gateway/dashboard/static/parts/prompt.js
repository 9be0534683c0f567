import { h } from "../dom.js";

const line = (text) => h(/^<\/?stillroom-/.test(text) ? "span.tag" : "span", `${text}\n`);

export const promptBlock = (prompt) => h("pre.prompt", prompt.split("\n").map(line));
