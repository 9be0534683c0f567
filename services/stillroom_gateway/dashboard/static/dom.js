// Builds elements. Strings only ever become text nodes, so nothing that was stored can become markup.

const SVG = "http://www.w3.org/2000/svg";

/** `h("a.button", {href, onclick}, "text", child)`. Null and false children are skipped. */
export function h(tag, ...rest) {
  const [name, ...classes] = tag.split(".");
  return build(document.createElement(name || "div"), classes, rest);
}

export function svg(tag, ...rest) {
  const [name, ...classes] = tag.split(".");
  return build(document.createElementNS(SVG, name), classes, rest);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

function build(element, classes, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    // The content security policy refuses style attributes, but not the object model.
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, rest);
}

/** The parameters that have a value, as `?a=1&b=2`. */
export function queryString(params = {}) {
  const text = String(new URLSearchParams(Object.entries(params).filter(([, value]) => value != null && value !== "")));
  return text && `?${text}`;
}

export const link = (page, params) => `#/${page}${queryString(params)}`;

/** Keeps a page's state in the address, so that it survives a reload and can be shared. */
export const remember = (page, params) => history.replaceState(null, "", link(page, params));

/** Whether a key press is free to be a shortcut. */
export function isShortcut(event) {
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  return !modified && !event.target.closest("input, textarea, select") && !document.querySelector("dialog[open]");
}
