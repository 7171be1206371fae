// @ts-check
// What every page does: follows work that is under way, shows local times, and asks before a button acts.
import "./cells.js";
import { all } from "./dom.js";
import "./review.js";
import "./send.js";

const LOCAL_TIME = new Intl.DateTimeFormat("en-GB", {
  day: "numeric",
  month: "short",
  year: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  timeZoneName: "short",
});

/** Adds what only the browser can to a page as the server wrote it. */
function complete() {
  // A narrow screen shows each row as a card, in which a cell needs its own heading.
  for (const cell of all(document, "td", HTMLTableCellElement)) {
    cell.dataset.heading = cell.closest("table")?.rows[0]?.cells[cell.cellIndex]?.textContent ?? "";
  }
  for (const time of all(document, "time[datetime]", HTMLTimeElement)) {
    time.textContent = LOCAL_TIME.format(new Date(time.dateTime));
  }
}

/**
 * Gives `part` the content of `fresh`, and keeps what was typed in it and where the focus was.
 * @param {HTMLElement} part
 * @param {HTMLElement} fresh
 */
function refresh(part, fresh) {
  const controls = () => all(part, "a, button, input, [tabindex]", HTMLElement);
  const focused = controls().find((control) => control === document.activeElement)?.outerHTML;
  const [typed] = all(part, "[name=reason]", HTMLInputElement);
  const [field] = all(fresh, "[name=reason]", HTMLInputElement);
  if (typed && field) field.value = typed.value;
  // The element itself stays, since a screen reader announces changes only within a region that it knows.
  part.replaceChildren(...fresh.childNodes);
  complete();
  if (fresh.dataset.follow === undefined) delete part.dataset.follow;
  else part.dataset.follow = fresh.dataset.follow;
  controls()
    .find((control) => control.outerHTML === focused)
    ?.focus();
}

/** Keeps the part that is marked `data-follow` up to date, until it has come to rest. */
async function follow() {
  const [part] = all(document, "[data-follow]", HTMLElement);
  let seen = part?.outerHTML;
  // Ever less often, since each look counts against the tenant's rate.
  for (let pause = 0.5; part?.dataset.follow !== undefined; pause = Math.min(pause * 1.3, 5)) {
    const seconds = Math.max(pause, Number(part.dataset.follow));
    await new Promise((resume) => setTimeout(resume, 1000 * seconds));
    if (document.hidden) continue;
    // A redirect leads to the sign-in.
    const answer = await fetch(location.href, { redirect: "manual" }).catch(() => undefined);
    if (answer && [0, 401, 404].includes(answer.status)) return;
    const text = answer?.ok ? await answer.text().catch(() => "") : "";
    const fresh = new DOMParser().parseFromString(text, "text/html").getElementById(part.id);
    // A file that has been chosen, and values that have been typed into the grid, would be lost.
    const isInUse = part.querySelector("input[type=file]:valid, [data-is-edited]");
    if (!fresh || fresh.outerHTML === seen || isInUse) continue;
    seen = fresh.outerHTML;
    refresh(part, fresh);
  }
}

document.addEventListener("submit", (event) => {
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

// In this order, so that the page is compared as the server wrote it.
void follow();
complete();
