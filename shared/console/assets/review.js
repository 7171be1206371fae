// @ts-check
// Eases the operator's review form.
import { all } from "./dom.js";

/** @param {HTMLSelectElement} type */
function showOptionsOf(type) {
  /** @type {string[]} */
  const foreign = JSON.parse(type.form?.dataset.foreign ?? "{}")[type.value] ?? [];
  for (const label of all(type.closest("[data-column]") ?? type, "[data-option]", HTMLElement)) {
    label.hidden = foreign.includes(label.dataset.option ?? "");
  }
}

// A choice clears these unless it sets them.
const READING_OPTIONS = [
  "precision",
  "scale",
  "formats",
  "decimal_separator",
  "thousands_separator",
  "currency",
  "negative",
  "percent",
];

/** @param {HTMLElement} button */
function takeChoice(button) {
  const column = button.closest("[data-column]") ?? button;
  const choice = JSON.parse(button.dataset.choice ?? "{}");
  for (const name of new Set([...READING_OPTIONS, ...Object.keys(choice)])) {
    for (const input of all(column, `[data-option=${name}] input`, HTMLInputElement)) {
      if (input.type === "checkbox") input.checked = choice[name] === true;
      else input.value = [choice[name] ?? ""].flat().join(" | ");
    }
    for (const select of all(column, `[data-option=${name}] select`, HTMLSelectElement)) {
      select.value = choice[name] ?? "";
    }
  }
  all(column, "[data-option=type] select", HTMLSelectElement).forEach(showOptionsOf);
  all(column, "details", HTMLDetailsElement).forEach((details) => (details.open = true));
}

document.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLSelectElement && target.name.endsWith(".type")) showOptionsOf(target);
  if (!(target instanceof HTMLInputElement && "filter" in target.dataset)) return;
  for (const column of all(document, "[data-column]", HTMLElement)) {
    column.hidden = !column.ariaLabel?.toLowerCase().includes(target.value.toLowerCase());
  }
});

document.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLElement && target.dataset.choice) takeChoice(target);
});

// Enter would press the form's first button, which may save a draft or reopen a version.
document.addEventListener("keydown", (event) => {
  const isAside = event.target instanceof Element && event.target.matches("[data-filter], [name=reason]");
  if (isAside && event.key === "Enter") event.preventDefault();
});
