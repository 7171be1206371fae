// @ts-check
// Transfers the file of a send form, and goes on to its preview.
import { post } from "./api.js";
import { all, one, showError } from "./dom.js";

const ATTEMPTS_FOR_PART = 3;
const NEW_DATASET = "+";

/**
 * This is set while a file is being transferred.
 * @type {AbortController | undefined}
 */
let transfer;

/**
 * The id of each attempt that has not been cancelled. A second try gets the same one, and so starts no second upload.
 * @type {Map<string, string>}
 */
const uploadIds = new Map();

/**
 * Spells a name with the letters, digits and dashes that an id may have.
 * @param {string} name
 */
function asId(name) {
  const unaccented = name.normalize("NFKD").replace(/\p{M}/gu, "");
  return (unaccented.toLowerCase().match(/[a-z0-9_.]+/g) ?? []).join("-").replace(/^[-_.]+/, "");
}

/** @param {File} file */
function newUploadId(file) {
  const stem = asId(file.name.replace(/\.\w+$/, "")).slice(0, 32).replace(/-$/, "") || "upload";
  const random = [...crypto.getRandomValues(new Uint8Array(8))].map((byte) => (byte % 36).toString(36));
  return `${stem}-${random.join("")}`;
}

/** @param {FormData} fields */
function datasetOf(fields) {
  const typed = fields.get("new_dataset");
  if (typed === null) return fields.get("dataset");
  const name = asId(String(typed));
  // Two names that differ only in the letters that an id cannot have would become one dataset.
  const hasOtherLetters = /(?![a-z])\p{L}/iu.test(String(typed).normalize("NFKD"));
  if (!name || hasOtherLetters) throw new Error("Spell the dataset's name with the letters a to z and digits.");
  return name;
}

/**
 * @param {string} url
 * @param {Blob} bytes
 * @param {AbortSignal} signal
 * @param {(sent: number) => void} report
 * @returns {Promise<boolean>}
 */
function put(url, bytes, signal, report) {
  return new Promise((resolve) => {
    // Only this interface tells how much has been sent.
    const request = new XMLHttpRequest();
    signal.addEventListener("abort", () => request.abort());
    request.upload.onprogress = (event) => report(event.loaded);
    request.onloadend = () => resolve(request.status === 200);
    request.open("PUT", url);
    request.send(bytes);
  });
}

/**
 * @param {HTMLFormElement} form
 * @param {File} file
 * @param {{url: string, offset: number, size: number}} part
 * @param {AbortSignal} signal
 */
async function putPart(form, file, { url, offset, size }, signal) {
  const { pathname, search } = new URL(url);
  const address = form.hasAttribute("data-takes-files") ? pathname + search : url;
  const report = (/** @type {number} */ sent) => showProgress(form, (offset + sent) / file.size);
  for (let attempt = 0; attempt < ATTEMPTS_FOR_PART; attempt++) {
    signal.throwIfAborted();
    if (await put(address, file.slice(offset, offset + size), signal, report)) return;
  }
  throw new Error("The file could not be transferred. Check your connection, and try again.");
}

/**
 * @param {HTMLFormElement} form
 * @param {AbortSignal} signal
 * @returns {Promise<string>} the upload's id
 */
async function transferFile(form, signal) {
  const fields = new FormData(form);
  const file = fields.get("file");
  if (!(file instanceof File) || file.size === 0) throw new Error("That file is empty. Choose another.");
  const request = {
    dataset: datasetOf(fields),
    file_name: file.name,
    size: file.size,
    schema_version: "auto",
    corrects: fields.get("corrects") || null,
  };
  const attempt = JSON.stringify([request, file.lastModified]);
  const id = uploadIds.get(attempt) ?? newUploadId(file);
  uploadIds.set(attempt, id);

  try {
    const { parts } = await post(form, "/v1/uploads", { ...request, upload_id: id });
    for (const part of parts) await putPart(form, file, part, signal);
    signal.throwIfAborted();
    await post(form, `/v1/uploads/${id}/preview`, {});
    signal.throwIfAborted();
    return id;
  } finally {
    if (signal.aborted) {
      uploadIds.delete(attempt);
      // An upload that is never confirmed loads nothing, so it does no harm if this fails.
      await post(form, `/v1/uploads/${id}/withdraw`, {}).catch(() => undefined);
    }
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {number} share
 */
function showProgress(form, share) {
  one(form, "progress", HTMLProgressElement).value = share;
  one(form, "output", HTMLOutputElement).value = `${Math.floor(100 * share)}%`;
}

/** @param {HTMLFormElement} form */
async function submit(form) {
  const button = one(form, "button.primary", HTMLButtonElement);
  const progress = one(form, ".transfer", HTMLElement);
  transfer = new AbortController();
  const { signal } = transfer;
  showError(form);
  showProgress(form, 0);
  button.disabled = true;
  progress.hidden = false;
  one(form, "[data-cancel]", HTMLButtonElement).focus();
  try {
    const id = await transferFile(form, signal);
    transfer = undefined;
    location.assign(`/portal/uploads/${id}`);
  } catch (error) {
    transfer = undefined;
    showError(form, signal.aborted ? "The transfer was cancelled, and nothing was sent." : error);
    button.disabled = false;
    progress.hidden = true;
    button.focus();
  }
}

/** Shows the chosen file's name, and the field for a new dataset's name only while it is needed. */
function showChoices() {
  for (const input of all(document, "[data-sender] input[type=file]", HTMLInputElement)) {
    const caption = input.nextElementSibling;
    if (caption) caption.textContent = input.files?.[0]?.name ?? "Drop a file here, or choose one";
  }
  for (const select of all(document, "[data-sender] select[name=dataset]", HTMLSelectElement)) {
    const label = one(document, "[data-new-dataset]", HTMLElement);
    label.hidden = select.value !== NEW_DATASET;
    one(label, "input", HTMLInputElement).disabled = label.hidden;
  }
}

document.addEventListener("submit", (event) => {
  if (!(event.target instanceof HTMLFormElement && event.target.hasAttribute("data-sender"))) return;
  event.preventDefault();
  if (!transfer) void submit(event.target);
});

document.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLElement && "cancel" in target.dataset) transfer?.abort();
});

document.addEventListener("input", showChoices);

// The browser may have filled the form in again, after Back.
addEventListener("pageshow", showChoices);

addEventListener("beforeunload", (event) => {
  if (transfer) event.preventDefault();
});
