// @ts-check
// Makes a part of the page look like a fresh copy from the server. Elements stay where they can, and with them the
// focus, the scroll positions, what has been unfolded, and what is being typed.
import { all } from "./dom.js";

/**
 * @param {Element} present
 * @param {Element} fresh
 * @param {Set<EventTarget>} edited The controls that have been changed since the fresh copy was asked for.
 */
export function morph(present, fresh, edited) {
  const selects = [...edited].filter((control) => control instanceof HTMLSelectElement);
  const chosen = new Map(selects.map((select) => [select, select.value]));
  morphElement(present, fresh);

  // A control that has ever been changed no longer follows its attributes by itself.
  for (const select of all(present, "select", HTMLSelectElement)) {
    const wanted = chosen.get(select) ?? [...select.options].find((option) => option.defaultSelected)?.value ?? "";
    if (select.value !== wanted) select.value = wanted;
  }
  for (const control of present.querySelectorAll("input[name]:not([data-kept], [type=hidden]), textarea")) {
    if (edited.has(control)) continue;
    if (control instanceof HTMLInputElement && control.type === "checkbox") {
      control.checked = control.defaultChecked;
    } else if (control instanceof HTMLInputElement || control instanceof HTMLTextAreaElement) {
      if (control.value !== control.defaultValue) control.value = control.defaultValue;
    }
  }
}

/**
 * @param {Element} present
 * @param {Element} fresh
 */
function morphElement(present, fresh) {
  if (present.hasAttribute("data-kept") || present.isEqualNode(fresh)) return;
  copyAttributes(present, fresh);
  morphChildren(present, fresh);
}

/**
 * @param {Element} present
 * @param {Element} fresh
 */
function copyAttributes(present, fresh) {
  for (const name of present.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open") present.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (present.getAttribute(name) !== value) present.setAttribute(name, value);
  }
}

/**
 * Two nodes with the same key can stand for each other. A field is known by the name of its control.
 * @param {Node} node
 */
function keyOf(node) {
  if (!(node instanceof Element)) return node.nodeName;
  const control = node.matches(".field") ? node.querySelector("[name]") : node;
  return [node.nodeName, node.id, node.getAttribute("type"), control?.getAttribute("name")].join(" ");
}

/**
 * @param {Element} present
 * @param {Element} fresh
 */
function morphChildren(present, fresh) {
  let next = present.firstChild;
  for (const wanted of [...fresh.childNodes]) {
    const key = keyOf(wanted);
    let match = next;
    // Text is never looked for further on, since that would drop the elements before it.
    while (match && keyOf(match) !== key) match = wanted instanceof Element ? match.nextSibling : null;
    if (!match) {
      present.insertBefore(wanted, next);
      continue;
    }
    while (next && next !== match) {
      const gone = next;
      next = next.nextSibling;
      gone.remove();
    }
    next = match.nextSibling;
    if (match instanceof Element && wanted instanceof Element) morphElement(match, wanted);
    else if (match.nodeValue !== wanted.nodeValue) match.nodeValue = wanted.nodeValue;
  }
  while (next) {
    const gone = next;
    next = next.nextSibling;
    gone.remove();
  }
}
