// @ts-check
// Finds elements by their kind, so that the other scripts can be type-checked.

/**
 * @template {Element} T
 * @param {ParentNode} within
 * @param {string} selector
 * @param {new () => T} kind
 * @returns {T[]}
 */
export function all(within, selector, kind) {
  return [...within.querySelectorAll(selector)].flatMap((found) => (found instanceof kind ? [found] : []));
}

/**
 * Finds an element that the page is known to have.
 * @template {Element} T
 * @param {ParentNode} within
 * @param {string} selector
 * @param {new () => T} kind
 * @returns {T}
 */
export function one(within, selector, kind) {
  const [found] = all(within, selector, kind);
  if (!found) throw new Error(`The page has no ${selector}.`);
  return found;
}

/**
 * Shows what went wrong in the form's alert or, given nothing, hides that.
 * @param {HTMLFormElement} form
 * @param {unknown} [error]
 */
export function showError(form, error) {
  const alert = one(form, "[role=alert]", HTMLElement);
  alert.hidden = error === undefined;
  alert.textContent = error instanceof Error ? error.message : String(error ?? "");
}
