// @ts-check
// Sends the review's form after each change, and shows the server's answer in place. The server has all the rules.
import { all, one } from "./dom.js";
import { changedControls, fieldsOf, keep, keptFields } from "./edits.js";
import { complete, follow } from "./follow.js";
import { morph } from "./morph.js";

const CONFLICT = 409;
const SESSION_ENDED = [401, 403];

/** The controls that have been changed since the last request was sent. */
const edited = new Set();
/** Requests go one at a time, so that each starts from the answer to the one before. */
let lastRequest = Promise.resolve();
let waitingRequests = 0;
/** How many conflicts the page has shown. A button that was pressed before one is shown does nothing. */
let conflicts = 0;
/** A page that moves between the press and the release of a button loses the click. */
let pointerReleased = Promise.resolve();

/**
 * @param {HTMLFormElement} form
 * @param {() => Promise<void>} request
 */
function enqueue(form, request) {
  waitingRequests += 1;
  form.ariaBusy = "true";
  lastRequest = lastRequest
    .then(request)
    .catch(() => showTrouble(form, "Fleet could not be reached. Your edits are kept in this browser."))
    .finally(() => {
      waitingRequests -= 1;
      form.ariaBusy = String(waitingRequests > 0);
    });
}

/**
 * @param {HTMLFormElement} form
 * @param {string} text
 */
function showTrouble(form, text) {
  const trouble = one(form, "#trouble", HTMLElement);
  trouble.textContent = text;
  trouble.hidden = text === "";
}

/**
 * @param {HTMLFormElement} form
 * @param {URLSearchParams} fields
 * @param {{ button?: HTMLButtonElement, address?: string }} [cause]
 */
async function send(form, fields, { button, address } = {}) {
  edited.clear();
  const ownPath = form.getAttribute("action") ?? "";
  const answer = await fetch(address ?? ownPath, { method: "POST", body: fields });
  const arrivedAt = new URL(answer.url);
  if (answer.redirected && button && "final" in button.dataset) {
    for (const input of all(form, "input[data-kept]", HTMLInputElement)) input.value = "";
  }
  if (answer.redirected && arrivedAt.pathname !== ownPath) {
    keep(form, arrivedAt.pathname);
    // What the reviewer goes on to do is no news when they come back.
    history.replaceState(null, "");
    return location.assign(arrivedAt);
  }

  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  const fresh = page.getElementById(form.id);
  if (SESSION_ENDED.includes(answer.status)) {
    return showTrouble(form, "Your session has ended. Sign in again and open this page, and your edits will be back.");
  }
  if (!fresh) {
    return showTrouble(form, `${page.querySelector("main p")?.textContent ?? ""} Your edits are kept in this browser.`);
  }
  await pointerReleased;
  show(form, fresh, button !== undefined);
  if (answer.status === CONFLICT) conflicts += 1;
  if (button || answer.status === CONFLICT) drawAttention(form, answer, button);
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement} fresh
 * @param {boolean} isAnswerToButton
 */
function show(form, fresh, isAnswerToButton) {
  const notices = one(fresh, "#notices", HTMLElement);
  // A notice stays while the reviewer goes on typing.
  if (!notices.hasChildNodes() && !isAnswerToButton) {
    notices.replaceWith(one(form, "#notices", HTMLElement).cloneNode(true));
  }
  complete(fresh);
  fresh.ariaBusy = form.ariaBusy;
  const wasFollowing = form.querySelector("[data-follow]") !== null;
  morph(form, fresh, edited);
  filterColumns(form);
  showTrouble(form, "");
  keep(form);
  rememberSeen(form);
  if (!wasFollowing) void follow();
}

/**
 * @param {HTMLFormElement} form
 * @param {Response} answer
 * @param {HTMLButtonElement} [button]
 */
function drawAttention(form, answer, button) {
  const hasNews = !answer.ok || form.querySelector("#notices [role=alert]") !== null;
  const [place] = all(form, hasNews ? "#notices" : "#trial", HTMLElement);
  if (place && (hasNews || button?.value === "try")) {
    place.focus({ preventScroll: true });
    place.scrollIntoView({ block: "start" });
  }
}

/**
 * Notes in the browser's history what the page shows, so that Back can tell what others have done since.
 * @param {HTMLFormElement} form
 */
function rememberSeen(form) {
  const valueOf = (/** @type {string} */ name) => one(form, `#state [name=${name}]`, HTMLInputElement).value;
  const upload = valueOf("upload");
  const address = `${form.getAttribute("action")}${upload && `?upload=${upload}`}`;
  history.replaceState({ seen: valueOf("seen"), status: valueOf("status") }, "", address);
}

/**
 * Brings back the edits that this browser has kept, or else the state in which the page was left.
 * @param {HTMLFormElement} form
 */
function restore(form) {
  const present = fieldsOf(form);
  const left = new URLSearchParams(history.state ?? {});
  const isStale = [...left].some(([name, value]) => present.get(name) !== value);
  const fields = keptFields(form) ?? (isStale ? left : undefined);
  if (!fields) {
    keep(form);
    return rememberSeen(form);
  }
  for (const input of all(form, "input[data-kept]", HTMLInputElement)) {
    if (input.type === "checkbox") input.checked ||= fields.has(input.name);
    else input.value = fields.get(input.name) ?? input.value;
  }
  fields.set("form_token", present.get("form_token") ?? "");
  fields.set("upload", present.get("upload") ?? "");
  fields.set("action", "restore");
  // The address may ask for an amendment, which is then made on top of the edits.
  const address = location.href;
  enqueue(form, () => send(form, fields, { address }));
}

/** @param {HTMLFormElement} form */
function filterColumns(form) {
  const [finder] = all(form, "[data-filter]", HTMLInputElement);
  const wanted = finder?.value.trim().toLowerCase() ?? "";
  for (const column of all(form, "[data-column]", HTMLElement)) {
    const name = column.querySelector("input")?.value ?? "";
    column.hidden = !`${column.ariaLabel} ${name}`.toLowerCase().includes(wanted);
  }
  if (wanted) one(form, "#columns details", HTMLDetailsElement).open = true;
}

/** @param {HTMLFormElement} form */
function takeOver(form) {
  form.addEventListener("input", ({ target }) => {
    if (target instanceof HTMLElement && "filter" in target.dataset) return;
    edited.add(target);
    keep(form);
  });
  const refresh = () => enqueue(form, () => send(form, fieldsOf(form)));
  // A key that moves through a closed list chooses each option that it passes, so only the last one is sent.
  let isChoosingByKeys = false;
  form.addEventListener("keydown", ({ target, key }) => {
    isChoosingByKeys = target instanceof HTMLSelectElement && key !== "Enter";
  });
  form.addEventListener("pointerdown", () => (isChoosingByKeys = false));
  form.addEventListener("focusout", ({ target }) => {
    if (target instanceof HTMLSelectElement && edited.has(target)) refresh();
  });
  form.addEventListener("change", ({ target }) => {
    const isPassing = isChoosingByKeys && target instanceof HTMLSelectElement;
    if (target instanceof Element && !target.matches("[data-filter], [data-kept]") && !isPassing) refresh();
  });
  form.addEventListener("submit", (event) => {
    // Enter in a dialog means that dialog's own button.
    const dialog = event.submitter?.closest("#state") && document.activeElement?.closest(":popover-open");
    const button = dialog ? dialog.querySelector("[name=action]") : event.submitter;
    if (event.defaultPrevented || !(button instanceof HTMLButtonElement)) return;
    event.preventDefault();
    const { name, value } = button;
    const conflictsBefore = conflicts;
    all(form, ":popover-open", HTMLElement).forEach((dialog) => dialog.hidePopover());
    enqueue(form, async () => {
      if (conflicts !== conflictsBefore) return;
      const fields = fieldsOf(form);
      fields.set(name, value);
      await send(form, fields, { button });
    });
  });
  form.addEventListener("pointerdown", ({ target }) => {
    if (!(target instanceof Element && target.closest("button, summary, a, .check"))) return;
    pointerReleased = new Promise((resume) => {
      const release = () => setTimeout(resume);
      for (const end of ["pointerup", "pointercancel"]) addEventListener(end, release, { once: true });
    });
  });
  // A browser may show the page before this script has arrived, and what was typed by then raised no event here.
  const wasEditedEarly = changedControls(form).length > 0;
  restore(form);
  if (wasEditedEarly) refresh();
}

for (const form of all(document, "form#review", HTMLFormElement)) {
  all(form, "[data-filter]", HTMLInputElement)[0]?.addEventListener("input", () => filterColumns(form));
  if (form.dataset.owner !== undefined) takeOver(form);
}
