// @ts-check
// Sends files, follows work that is under way, and eases the review form.

/**
 * @template {Element} T
 * @param {ParentNode} within
 * @param {string} selector
 * @param {new () => T} kind
 * @returns {T[]}
 */
function all(within, selector, kind) {
  return [...within.querySelectorAll(selector)].flatMap((found) => (found instanceof kind ? [found] : []));
}

/** A narrow screen shows each row as a card, in which a cell needs its own heading. */
function labelCells() {
  for (const cell of all(document, "td", HTMLTableCellElement)) {
    cell.dataset.heading = cell.closest("table")?.rows[0]?.cells[cell.cellIndex]?.textContent ?? "";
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
  labelCells();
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
    if (!fresh || fresh.outerHTML === seen) continue;
    seen = fresh.outerHTML;
    refresh(part, fresh);
  }
}

/**
 * @param {string} url
 * @param {Blob} bytes
 * @param {(sent: number) => void} report
 * @returns {Promise<boolean>}
 */
function put(url, bytes, report) {
  return new Promise((resolve) => {
    // Only this interface tells how much has been sent.
    const request = new XMLHttpRequest();
    request.upload.onprogress = (event) => report(event.loaded);
    request.onloadend = () => resolve(request.status === 200);
    request.open("PUT", url);
    request.send(bytes);
  });
}

/** @type {Map<string, string>} */
const uploadIds = new Map();

/**
 * An id that the sender will recognize. A second attempt gets the same one, and so cannot load the file twice.
 * @param {File} file
 * @param {object} request
 */
function uploadIdOf(file, request) {
  const attempt = JSON.stringify([request, file.lastModified]);
  const words = file.name
    .replace(/\.\w+$/, "")
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? ["upload"];
  const random = [...crypto.getRandomValues(new Uint8Array(8))].map((byte) => (byte % 36).toString(36));
  const id = uploadIds.get(attempt) ?? `${words.join("-").slice(0, 32)}-${random.join("")}`;
  uploadIds.set(attempt, id);
  return id;
}

/**
 * @param {FormData} fields
 * @param {(share: number) => void} report
 * @returns {Promise<string>} the upload's id
 */
async function send(fields, report) {
  const file = fields.get("file");
  if (!(file instanceof File)) throw new Error("Choose a file.");
  const headers = { "x-form-token": String(fields.get("form_token")) };
  const post = async (/** @type {string} */ path, /** @type {object} */ body) => {
    const answer = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) }).catch(
      () => undefined,
    );
    if (answer?.status === 401) throw new Error("Your sign-in link has expired. Ask for a new one.");
    const json = await answer?.json().catch(() => undefined);
    if (!answer?.ok || !json) throw new Error(json?.detail ?? "Fleet did not answer. Try again.");
    return json;
  };
  const given = ["dataset", "schema_version", "corrects"].map((name) => [name, fields.get(name) || null]);
  const request = { ...Object.fromEntries(given), file_name: file.name, size: file.size, hold_repeat: true };
  request.schema_version ??= "auto";
  const id = uploadIdOf(file, request);
  const { parts } = await post("/v1/uploads", { ...request, upload_id: id });
  for (const { url, offset, size } of parts) {
    const attempt = () =>
      put(url, file.slice(offset, offset + size), (sent) => report((offset + sent) / file.size));
    if (!((await attempt()) || (await attempt()) || (await attempt()))) {
      throw new Error("The file could not be sent. Check your connection, and try again.");
    }
  }
  await post(`/v1/uploads/${id}/complete`, {});
  return id;
}

/** @param {HTMLFormElement} form */
async function submitFile(form) {
  const [[button], [bar], [alert]] = [
    all(form, "button", HTMLButtonElement),
    all(form, "progress", HTMLProgressElement),
    all(form, "[role=alert]", HTMLElement),
  ];
  if (!button || !bar || !alert) return;
  [button.disabled, bar.hidden, alert.hidden] = [true, false, true];
  try {
    location.assign(`/portal/uploads/${await send(new FormData(form), (share) => (bar.value = share || 0))}`);
  } catch (error) {
    alert.textContent = error instanceof Error ? error.message : String(error);
    [button.disabled, bar.hidden, alert.hidden] = [false, true, false];
    button.focus();
  }
}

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

document.addEventListener("submit", (event) => {
  const [form, button] = [event.target, event.submitter];
  if (!(form instanceof HTMLFormElement)) return;
  const needed = form.elements.namedItem(button?.dataset.needs ?? "");
  // The field named "dataset" hides the form's own property of that name.
  if (form.hasAttribute("data-sender")) {
    event.preventDefault();
    void submitFile(form);
  } else if (needed instanceof HTMLInputElement && !needed.value) {
    event.preventDefault();
    needed.placeholder = "Give a reason first";
    needed.focus();
  } else if (button?.dataset.confirm && !confirm(button.dataset.confirm)) {
    event.preventDefault();
  }
});

document.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLSelectElement && target.name.endsWith(".type")) showOptionsOf(target);
  if (!(target instanceof HTMLInputElement)) return;
  const [file, caption] = [target.files?.[0], target.nextElementSibling];
  if (target.type === "file" && caption)
    caption.textContent = file?.name ?? "Drop a file here, or choose one";
  for (const column of "filter" in target.dataset ? all(document, "[data-column]", HTMLElement) : []) {
    column.hidden = !column.ariaLabel?.toLowerCase().includes(target.value.toLowerCase());
  }
});

document.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLElement && target.dataset.choice) takeChoice(target);
  if (target instanceof HTMLElement && "back" in target.dataset) history.back();
});

// Enter would press the form's first button, which may save a draft or reopen a version.
document.addEventListener("keydown", (event) => {
  const isAside = event.target instanceof Element && event.target.matches("[data-filter], [name=reason]");
  if (isAside && event.key === "Enter") event.preventDefault();
});

// A page that comes back from the browser's cache shows a status that has passed.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted && document.querySelector("[data-sender]")) location.reload();
});

for (const button of all(document, "[data-back]", HTMLElement)) button.hidden = history.length < 2;

// In this order, so that the page is compared as the server wrote it.
void follow();
labelCells();
