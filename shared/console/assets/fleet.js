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
  return [...within.querySelectorAll(selector)].filter((found) => found instanceof kind);
}

/** Replaces each part that is marked `data-follow` with its present state, until it has come to rest. */
async function follow() {
  let seen = "";
  for (;;) {
    const [part] = all(document, "[data-follow]", HTMLElement);
    if (!part) return;
    await new Promise((resume) => setTimeout(resume, 1000 * (Number(part.dataset.follow) || 1)));
    if (document.hidden) continue;
    const answer = await fetch(location.href).catch(() => undefined);
    if (answer?.status === 401) return;
    const text = answer?.ok ? await answer.text() : "";
    const fresh = new DOMParser().parseFromString(text, "text/html").getElementById(part.id);
    // Left alone while it is unchanged, so that the focus stays where it is.
    if (fresh && fresh.outerHTML !== (seen || part.outerHTML)) part.replaceWith(fresh);
    seen = fresh?.outerHTML ?? seen;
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
    const answer = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) });
    const json = await answer.json();
    if (!answer.ok) throw new Error(json.detail ?? "Fleet did not answer. Try again.");
    return json;
  };
  const given = ["dataset", "schema_version", "corrects"].map((name) => [name, fields.get(name) || null]);
  const request = { ...Object.fromEntries(given), file_name: file.name, size: file.size };
  const { upload_id: id, parts } = await post("/v1/uploads", request);
  for (const { url, offset, size } of parts) {
    const attempt = () => put(url, file.slice(offset, offset + size), (sent) => report((offset + sent) / file.size));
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

/** @param {HTMLElement} button */
function takeChoice(button) {
  const column = button.closest("[data-column]") ?? button;
  const choice = JSON.parse(button.dataset.choice ?? "{}");
  for (const name of ["precision", "scale", "formats", "decimal_separator", "thousands_separator"]) {
    for (const input of all(column, `[data-option=${name}] input`, HTMLInputElement)) {
      input.value = [choice[name] ?? ""].flat().join(" | ");
    }
  }
  for (const type of all(column, "select", HTMLSelectElement)) {
    type.value = choice.type;
    showOptionsOf(type);
  }
  all(column, "details", HTMLDetailsElement).forEach((details) => (details.open = true));
}

document.addEventListener("submit", (event) => {
  const [form, button] = [event.target, event.submitter];
  if (!(form instanceof HTMLFormElement)) return;
  const needed = form.elements.namedItem(button?.dataset.needs ?? "");
  if ("sender" in form.dataset) {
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
  if (file && caption) caption.textContent = file.name;
  for (const column of "filter" in target.dataset ? all(document, "[data-column]", HTMLElement) : []) {
    column.hidden = !column.ariaLabel?.toLowerCase().includes(target.value.toLowerCase());
  }
});

document.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLElement && target.dataset.choice) takeChoice(target);
});

void follow();
