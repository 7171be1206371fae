// @ts-check
// Keeps a page up to date while work is under way, and shows its times in the reader's zone.
import { all } from "./dom.js";

const LOCAL_TIME = new Intl.DateTimeFormat("en-GB", {
  day: "numeric",
  month: "short",
  year: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  timeZoneName: "short",
});

/**
 * Adds what only the browser can to a page as the server wrote it.
 * @param {ParentNode} within
 */
export function complete(within) {
  // A narrow screen shows each row as a card, in which a cell needs its own heading.
  for (const cell of all(within, ".scroll:not(.sheet) td", HTMLTableCellElement)) {
    cell.dataset.heading = cell.closest("table")?.rows[0]?.cells[cell.cellIndex]?.textContent ?? "";
  }
  for (const time of all(within, "time[datetime]", HTMLTimeElement)) {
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
  for (const typed of all(part, "[name=reason], [name=message]", HTMLInputElement)) {
    for (const field of all(fresh, `[name=${typed.name}]`, HTMLInputElement)) field.value = typed.value;
  }
  // The element itself stays, since a screen reader announces changes only within a region that it knows.
  part.replaceChildren(...fresh.childNodes);
  complete(part);
  if (fresh.dataset.follow === undefined) delete part.dataset.follow;
  else part.dataset.follow = fresh.dataset.follow;
  controls()
    .find((control) => control.outerHTML === focused)
    ?.focus();
}

/** Keeps the part that is marked `data-follow` up to date, until it has come to rest. */
export async function follow() {
  const [part] = all(document, "[data-follow]", HTMLElement);
  let seen = part?.outerHTML;
  // Ever less often, since each look counts against the tenant's rate.
  for (let pause = 0.5; part?.isConnected && part.dataset.follow !== undefined; pause = Math.min(pause * 1.3, 5)) {
    const seconds = Math.max(pause, Number(part.dataset.follow));
    await new Promise((resume) => setTimeout(resume, 1000 * seconds));
    if (document.hidden) continue;
    const address = part.dataset.followAt ?? location.href;
    // A redirect leads to the sign-in.
    const answer = await fetch(address, { redirect: "manual" }).catch(() => undefined);
    if (answer && [0, 401, 404].includes(answer.status)) return;
    const text = answer?.ok ? await answer.text().catch(() => "") : "";
    const fresh = new DOMParser().parseFromString(text, "text/html").getElementById(part.id);
    // A file that has been chosen, and values that have been typed into the grid, would be lost.
    const isInUse = part.querySelector("input[type=file]:valid, [data-is-edited]");
    const isOfOtherWork = fresh?.dataset.followAt !== part.dataset.followAt;
    if (!fresh || fresh.outerHTML === seen || isInUse || isOfOtherWork) continue;
    seen = fresh.outerHTML;
    refresh(part, fresh);
  }
}
