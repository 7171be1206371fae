// @ts-check
// Makes a part of the page look like a fresh copy from the server. Elements stay where they can, and with them the
// focus, the scroll positions, what has been unfolded, and what is being typed.

/**
 * @param {Element} present
 * @param {Element} fresh
 * @param {Set<EventTarget>} edited The controls that have been changed since the fresh copy was asked for.
 */
export function morph(present, fresh, edited) {
  if (present.hasAttribute("data-kept")) return;
  const isControl = present instanceof HTMLInputElement || present instanceof HTMLTextAreaElement;
  const typed = isControl || present instanceof HTMLSelectElement ? present.value : "";
  const isTicked = present instanceof HTMLInputElement && present.checked;

  if (!present.isEqualNode(fresh)) {
    copyAttributes(present, fresh);
    morphChildren(present, fresh, edited);
  } else if (!(isControl || present instanceof HTMLSelectElement)) {
    for (const control of present.querySelectorAll("input, select, textarea")) morph(control, control, edited);
  }

  const isEdited = edited.has(present);
  if (present instanceof HTMLSelectElement) {
    present.value = isEdited ? typed : ([...present.options].find((option) => option.defaultSelected)?.value ?? "");
  } else if (present instanceof HTMLInputElement && present.type === "checkbox") {
    present.checked = isEdited ? isTicked : present.defaultChecked;
  } else if (isControl && present.name && !isEdited && typed !== present.defaultValue) {
    present.value = present.defaultValue;
  }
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
 * @param {Set<EventTarget>} edited
 */
function morphChildren(present, fresh, edited) {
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
    if (match instanceof Element && wanted instanceof Element) morph(match, wanted, edited);
    else if (match.nodeValue !== wanted.nodeValue) match.nodeValue = wanted.nodeValue;
  }
  while (next) {
    const gone = next;
    next = next.nextSibling;
    gone.remove();
  }
}
