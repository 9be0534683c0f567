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

/** After Retry the focus must not land on Discard. */
function sameKind(controls, key, place) {
  const alike = controls.filter((each) => each.dataset.key?.split(" ")[0] === key?.split(" ")[0]);
  const among = alike.length ? alike : controls;
  return among.find((each) => controls.indexOf(each) >= place) ?? among.at(-1);
}

/** Like `fill`, but the focus stays on the same control, or failing that on the one that has taken its place. */
export function refill(element, ...children) {
  const controls = () => [...element.querySelectorAll("a, button:enabled, summary")];
  const [place, key] = [controls().indexOf(document.activeElement), document.activeElement?.dataset.key];
  fill(element, children);
  if (place < 0) return;
  const now = controls();
  const next = now.find((each) => key && each.dataset.key === key) ?? sameKind(now, key, place);
  (next ?? element.closest("dialog, main"))?.focus({ preventScroll: true });
}

/** Whether a key press is free to be a shortcut. */
export function isShortcut(event) {
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  return !modified && !event.target.closest("input, textarea, select") && !document.querySelector("dialog[open]");
}
