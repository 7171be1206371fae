// @ts-check
// Calls the customer's API from a page.
import { one } from "./dom.js";

/**
 * @param {HTMLFormElement} form holds the token that lets the page post
 * @param {string} path
 * @param {object} body
 * @returns {Promise<any>} the answer's JSON
 */
export async function post(form, path, body) {
  const headers = { "x-form-token": one(form, "[name=form_token]", HTMLInputElement).value };
  const request = { method: "POST", headers, body: JSON.stringify(body) };
  const answer = await fetch(path, request).catch(() => undefined);
  if (answer?.status === 401) throw new Error("Your sign-in link has expired. Ask for a new one.");
  const json = await answer?.json().catch(() => undefined);
  if (!answer?.ok || !json) throw new Error(json?.detail ?? "Fleet did not answer. Try again.");
  return json;
}
