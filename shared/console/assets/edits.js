// @ts-check
// Keeps a review's unsaved edits in the browser, so that they outlast a reload, a closed tab and an ended session.
import { all } from "./dom.js";

const PREFIX = "fleet-edits ";
const KEPT_FOR_MILLISECONDS = 14 * 24 * 60 * 60 * 1000;

/**
 * @typedef {object} Kept
 * @property {string} fields The fields that bring the edits back, as a query.
 * @property {number} at
 * @property {string} [confirming] The path of the page on which just these edits are being confirmed.
 */

/** @param {HTMLFormElement} form */
const keyOf = (form) => `${PREFIX}${form.dataset.owner} ${form.getAttribute("action")}`;

/**
 * A browser may have no room, or no storage at all. The page then works as it would without.
 * @template T
 * @param {() => T} use
 * @returns {T | undefined}
 */
function ifPossible(use) {
  try {
    return use();
  } catch {
    return undefined;
  }
}

/**
 * @param {string} key
 * @returns {Kept | undefined}
 */
const read = (key) => ifPossible(() => JSON.parse(localStorage.getItem(key) ?? "null")) ?? undefined;

/**
 * The fields that differ from what the server has shown, and those that the server does not keep.
 * @param {HTMLFormElement} form
 */
function changedFields(form) {
  const changed = new URLSearchParams();
  for (const input of all(form, "input[name]:not([type=hidden])", HTMLInputElement)) {
    const isKept = "kept" in input.dataset;
    if (input.type === "checkbox") {
      if (input.checked !== (input.defaultChecked && !isKept)) changed.set(input.name, input.checked ? "on" : "");
    } else if (input.value !== (isKept ? "" : input.defaultValue.replace(/[\r\n]/g, ""))) {
      changed.set(input.name, input.value);
    }
  }
  for (const area of all(form, "textarea", HTMLTextAreaElement)) {
    if (area.value !== area.defaultValue) changed.set(area.name, area.value);
  }
  for (const select of all(form, "select", HTMLSelectElement)) {
    if (!select.selectedOptions[0]?.defaultSelected) changed.set(select.name, select.value);
  }
  return changed;
}

/**
 * All that the server needs to know of the form.
 * @param {HTMLFormElement} form
 */
export function fieldsOf(form) {
  const fields = changedFields(form);
  for (const input of all(form, "#state input", HTMLInputElement)) fields.set(input.name, input.value);
  return fields;
}

/**
 * @param {HTMLFormElement} form
 * @param {string} [confirming]
 */
export function keep(form, confirming) {
  if (!("unsaved" in form.dataset) && changedFields(form).size === 0) return forget(form);
  const fields = fieldsOf(form);
  fields.delete("form_token");
  fields.delete("resends_seen");
  ifPossible(() => localStorage.setItem(keyOf(form), JSON.stringify({ fields: `${fields}`, at: Date.now(), confirming })));
}

/** @param {HTMLFormElement} form */
function forget(form) {
  ifPossible(() => localStorage.removeItem(keyOf(form)));
}

/** @param {HTMLFormElement} form */
export function keptFields(form) {
  const kept = read(keyOf(form));
  return kept && new URLSearchParams(kept.fields);
}

/** Drops the edits that this page says have been decided on, and any that are old. */
export function forgetDecided() {
  const decided = all(document, "[data-decided]", HTMLElement)[0]?.dataset.decided;
  for (const key of ifPossible(() => Object.keys(localStorage)) ?? []) {
    const kept = key.startsWith(PREFIX) ? read(key) : undefined;
    if (kept && (Date.now() - kept.at > KEPT_FOR_MILLISECONDS || (decided && kept.confirming === decided))) {
      localStorage.removeItem(key);
    }
  }
}
