// @ts-check
// Keeps the text of a model in the browser until it has been applied.
import { all, one } from "./dom.js";
import { keep, keptFields } from "./edits.js";

for (const form of all(document, "form#model-editor", HTMLFormElement)) {
  const text = one(form, "textarea", HTMLTextAreaElement);
  const restored = one(form, "#restored", HTMLElement);
  const keepText = () => keep(form, form.dataset.subject);

  // A form that has been sent shows the text that it was sent with, which is still not applied.
  const kept = "unsaved" in form.dataset ? undefined : keptFields(form)?.get(text.name);
  if (kept) {
    text.value = kept;
    restored.hidden = false;
  }
  keepText();
  text.addEventListener("input", keepText);
  form.addEventListener("reset", () => {
    restored.hidden = true;
    // The fields are reset only after this event.
    setTimeout(keepText);
  });
}
