// The pieces that every page is made of.

import { fill, h } from "../dom.js";
import { prose } from "../format.js";
import { icon } from "./icons.js";

export const heading = (title, lead, ...tools) =>
  h("header.heading", h("div", h("h1", { dir: "auto" }, title), h("p", lead)), h(".tools", tools));

export const card = (title, ...children) => h("section.card", h("h2", title), children);

export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);

export const empty = (picture, title, advice, command) =>
  h(".empty", icon(picture), h("h3", title), h("p", prose(advice)), command && h("pre", command));

export const field = (label, control) => h("label.field", h("span", label), control);

export function select(name, options, value, attributes = {}) {
  const option = ([key, label]) => h("option", { value: key, selected: key === value }, label);
  return h("select", { name, ...attributes }, Object.entries(options).map(option));
}

export const values = (form) => Object.fromEntries(new FormData(form));

export function table(headers, rows) {
  const cell = (content, column) => h("td", { "data-label": headers[column] }, content);
  const head = h(
    "thead",
    h(
      "tr",
      headers.map((header) => h("th", { scope: "col" }, header)),
    ),
  );
  return h(
    "table",
    head,
    h(
      "tbody",
      rows.map((row) => h("tr", row.map(cell))),
    ),
  );
}

export function failure(error, retry) {
  const again = h("button", { onclick: () => retry() }, "Try again");
  return h(
    ".empty",
    { role: "alert" },
    icon("warning"),
    h("h3", "That did not load"),
    h("p", prose(error.message)),
    again,
  );
}

/** An element that shows what `draw` resolves to. Of overlapping `reload` calls, the last one wins. */
export function loaded(draw) {
  const element = h(".loaded", h("p.waiting", "Loading…"));
  let latest = 0;
  element.reload = async () => {
    const mine = ++latest;
    element.ariaBusy = "true";
    const content = await draw().catch((error) => failure(error, element.reload));
    if (mine !== latest) return;
    element.ariaBusy = null;
    fill(element, content);
  };
  element.reload();
  return element;
}
