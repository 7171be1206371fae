// @ts-check
// What every page does: follows work that is under way, shows local times, and asks before a button acts.
import "./cells.js";
import { all } from "./dom.js";
import { forgetDecided } from "./edits.js";
import { complete, follow } from "./follow.js";
import "./model-editor.js";
import "./review.js";
import "./send.js";

/** @param {SubmitEvent} event */
function checkBeforeSending(event) {
  const [form, button] = [event.target, event.submitter];
  if (!(form instanceof HTMLFormElement)) return;
  const needed = form.elements.namedItem(button?.dataset.needs ?? "");
  if (needed instanceof HTMLInputElement && !needed.value) {
    event.preventDefault();
    needed.placeholder = "Give a reason first";
    needed.focus();
  } else if (button?.dataset.confirm && !confirm(button.dataset.confirm)) {
    event.preventDefault();
  }
}

// These checks come before any other script takes the form over.
document.addEventListener("submit", checkBeforeSending, { capture: true });

// The second click of a double click would do the same again, or press the button that has taken the first one's place.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target instanceof HTMLButtonElement && event.target.type === "submit") {
    event.preventDefault();
  }
});

document.addEventListener("focusin", ({ target }) => {
  if (target instanceof HTMLInputElement && "select" in target.dataset) target.select();
});

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLSelectElement && target.form?.hasAttribute("data-submit-on-change")) {
    target.form.requestSubmit();
  }
});

document.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLElement && "back" in target.dataset) history.back();
});

// A customer's page that comes back from the browser's cache shows a status that has passed.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted && location.pathname.startsWith("/portal")) location.reload();
});

for (const button of all(document, "[data-back]", HTMLElement)) button.hidden = history.length < 2;

// A page that answers a form is then loaded afresh by a reload or by Back, and the form is not sent a second time.
history.replaceState(history.state, "", location.href);

// In this order, so that the page is compared as the server wrote it.
void follow();
complete(document);
forgetDecided();
