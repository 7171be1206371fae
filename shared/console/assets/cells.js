// @ts-check
// Checks the values that a customer types into the grid of bad cells, and sends them as edits.
import { post } from "./api.js";
import { all, one, showError } from "./dom.js";

const PAUSE_IN_TYPING_MS = 500;

/** @type {WeakMap<HTMLElement, number>} */
const pendingChecks = new WeakMap();

/** @param {HTMLElement} cell */
function fieldOf(cell) {
  const field = cell.firstElementChild;
  return field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement ? field : undefined;
}

/** @param {HTMLElement} cell */
function editOf(cell) {
  const { row, record, columnName } = cell.dataset;
  const value = fieldOf(cell)?.value ?? "";
  return { row: Number(row), record: record ? Number(record) : null, column: columnName, value };
}

/**
 * @param {HTMLElement} cell
 * @param {"bad" | "good" | "plain"} tone
 * @param {string} text
 */
function mark(cell, tone, text) {
  cell.classList.remove("bad", "good", "plain");
  cell.classList.add(tone);
  one(cell, ".problem", HTMLElement).textContent = text;
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement} cell
 */
async function check(form, cell) {
  const edit = editOf(cell);
  const path = `/v1/uploads/${form.dataset.cells}/edits/check`;
  // The value is checked again with the whole file, so a check that fails to answer stops nothing.
  const [checked] = await post(form, path, { edits: [edit] }).catch(() => []);
  if (editOf(cell).value !== edit.value) return;
  if (!checked) mark(cell, "plain", "Not checked yet");
  else if (checked.problem) mark(cell, "bad", checked.problem);
  else mark(cell, "good", "Fits the column");
}

/** @param {HTMLFormElement} form */
async function submit(form) {
  const edits = all(form, "[data-is-edited]", HTMLElement).map(editOf);
  if (edits.length === 0) {
    showError(form, "Type the right value in a cell first.");
    return;
  }
  const button = one(form, "button", HTMLButtonElement);
  button.disabled = true;
  try {
    const request = { preview_id: form.dataset.preview, edits };
    const preview = await post(form, `/v1/uploads/${form.dataset.cells}/edits`, request);
    for (const cell of all(form, "[data-is-edited]", HTMLElement)) delete cell.dataset.isEdited;
    location.assign(`/portal/uploads/${preview.upload_id}`);
  } catch (error) {
    showError(form, error);
    button.disabled = false;
  }
}

/** @param {HTMLElement} cell */
function noteEdit(cell) {
  const form = cell.closest("form");
  if (!form) return;
  cell.dataset.isEdited = "";
  // The file would be sent without what has just been typed.
  for (const send of all(document, "button[value=send]", HTMLButtonElement)) send.hidden = true;
  one(form, "button", HTMLButtonElement).classList.add("primary");
  clearTimeout(pendingChecks.get(cell));
  pendingChecks.set(
    cell,
    setTimeout(() => void check(form, cell), PAUSE_IN_TYPING_MS),
  );
}

document.addEventListener("input", ({ target }) => {
  const cell = target instanceof HTMLElement ? target.closest("td.fixable") : null;
  if (cell instanceof HTMLElement) noteEdit(cell);
});

// A browser may show the page before this script has arrived, and what was typed by then raised no event here.
for (const cell of all(document, "td.fixable", HTMLElement)) {
  const field = fieldOf(cell);
  if (field?.value !== field?.defaultValue) noteEdit(cell);
}

// As in a spreadsheet, Enter goes on to the next cell. In a table's last one it sends the form.
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.target instanceof HTMLInputElement)) return;
  const table = event.target.closest("table");
  const fields = table ? all(table, "td.fixable > :is(input, textarea)", HTMLElement) : [];
  const next = fields[fields.indexOf(event.target) + 1];
  if (!next) return;
  event.preventDefault();
  next.focus();
});

document.addEventListener("submit", (event) => {
  if (!(event.target instanceof HTMLFormElement && event.target.hasAttribute("data-cells"))) return;
  event.preventDefault();
  void submit(event.target);
});

addEventListener("beforeunload", (event) => {
  if (document.querySelector("[data-is-edited]")) event.preventDefault();
});
