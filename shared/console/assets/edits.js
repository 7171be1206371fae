// @ts-check
// Keeps a review's unsaved edits in the browser, so that they outlast a reload, a closed tab and an ended session.
// Each tab keeps its own, and the browser keeps those of the tab that changed last, for a tab that has none.
import { all } from "./dom.js";

const PREFIX = "fleet-edits ";
const KEPT_FOR_MILLISECONDS = 14 * 24 * 60 * 60 * 1000;

/**
 * @typedef {object} Kept
 * @property {string} fields The fields that bring the edits back, as a query.
 * @property {number} at
 * @property {string} [confirming] What the page that tells of a decision on just these edits will name.
 */

/** @param {HTMLFormElement} form */
const keyOf = (form) => `${PREFIX}${form.dataset.owner} ${form.dataset.subject ?? form.getAttribute("action")}`;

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

/** @returns {Storage[]} */
const storages = () => ifPossible(() => [sessionStorage, localStorage]) ?? [];

/**
 * @param {Storage} storage
 * @param {string} key
 * @returns {Kept | undefined}
 */
function read(storage, key) {
  /** @type {Kept | null | undefined} */
  const kept = ifPossible(() => JSON.parse(storage.getItem(key) ?? "null"));
  return kept && Date.now() - kept.at < KEPT_FOR_MILLISECONDS ? kept : undefined;
}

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
    if (area.value !== area.defaultValue || "kept" in area.dataset) changed.set(area.name, area.value);
  }
  for (const select of all(form, "select", HTMLSelectElement)) {
    if (!select.selectedOptions[0]?.defaultSelected) changed.set(select.name, select.value);
  }
  return changed;
}

/**
 * The controls that no longer have what the server has shown, apart from those that it does not keep.
 * @param {HTMLFormElement} form
 */
export function changedControls(form) {
  const changed = changedFields(form);
  const controls = all(form, "[name]:not([data-kept], [type=hidden])", HTMLElement);
  return controls.filter((control) => changed.has(control.getAttribute("name") ?? ""));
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
  const kept = JSON.stringify({ fields: `${fields}`, at: Date.now(), confirming });
  for (const storage of storages()) ifPossible(() => storage.setItem(keyOf(form), kept));
}

/**
 * Leaves what another tab has kept.
 * @param {HTMLFormElement} form
 */
function forget(form) {
  const own = storages()[0]?.getItem(keyOf(form));
  for (const storage of storages()) {
    if (storage.getItem(keyOf(form)) === own) storage.removeItem(keyOf(form));
  }
}

/**
 * Makes the browser's edits this tab's own, unless it has some.
 * @param {HTMLFormElement} form
 */
export function keptFields(form) {
  const [kept] = storages().flatMap((storage) => read(storage, keyOf(form)) ?? []);
  if (kept) ifPossible(() => sessionStorage.setItem(keyOf(form), JSON.stringify(kept)));
  return kept && new URLSearchParams(kept.fields);
}

/** Drops the edits that this page says have been decided on, and any that are old. */
export function forgetDecided() {
  const decided = all(document, "[data-decided]", HTMLElement)[0]?.dataset.decided;
  for (const storage of storages()) {
    for (const key of Object.keys(storage).filter((key) => key.startsWith(PREFIX))) {
      const kept = read(storage, key);
      if (!kept || (decided && kept.confirming === decided)) storage.removeItem(key);
    }
  }
}
