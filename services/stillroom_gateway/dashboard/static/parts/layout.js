// The pieces that every page is made of.

import { h } from "../dom.js";
import { prose } from "../format.js";
import { icon } from "./icons.js";

export const heading = (title, lead, ...tools) =>
  h("header.heading", h("div", h("h1", { dir: "auto" }, title), h("p", lead)), h(".tools", tools));

export const card = (title, ...children) => h("section.card", h("h2", title), children);

export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);

export const empty = (picture, title, advice) => h(".empty", icon(picture), h("h3", title), h("p", prose(advice)));

export const field = (label, control) => h("label.field", h("span", label), control);

export const input = (label, name, value, more) =>
  field(label, h("input", { name, value, autocomplete: "off", dir: "auto", ...more }));

/** Each is `[label, href, whether it is the current one]`. */
export const choices = (look, links) =>
  h(look, links.map(([label, href, current]) => h("a", { href, "aria-current": current && "true" }, label)));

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
