import { element } from "./dom.js";
import { language } from "./i18n.js";
import { whenNotComposing } from "./ime.js";

const waitingCallbacks = new Set();

/** Calls back as soon as none of the pack's dialogs is open, since one keeps the focus. */
export function afterDialogsClose(callback) {
  waitingCallbacks.add(callback);
  callBackIfClosed();
}

function callBackIfClosed() {
  if (document.querySelector(".animegamer-dialog[open]")) return;
  for (const callback of waitingCallbacks) {
    waitingCallbacks.delete(callback);
    callback();
  }
}

/**
 * Shows a modal dialog, and resolves to the `value` of the button that closed it.
 * A button's `action` runs first. If that throws, or gives `false`, the dialog stays open.
 * Aborting `signal` withdraws the dialog, and rejects with the signal's reason.
 */
export function showDialog(title, body, buttons, { className = "", signal } = {}) {
  signal?.throwIfAborted();
  const errorLine = element("p", { role: "alert", className: "animegamer-down" });
  const footer = element("footer", {}, ...buttons.map(createButton));
  const dialog = element(
    "dialog",
    { className: `animegamer-dialog ${className}`, ariaLabel: title, lang: language },
    element("h2", {}, title),
    element("div", {}, ...body),
    errorLine,
    footer,
  );
  let chosenValue;

  function createButton({ label, value, primary, focused = primary, action }) {
    const button = element("button", { autofocus: focused, onclick }, label);
    button.classList.toggle("animegamer-primary", Boolean(primary));
    async function onclick() {
      if (button.ariaBusy) return;
      errorLine.textContent = "";
      button.ariaBusy = "true";
      try {
        if ((await action?.()) === false) return;
        chosenValue = value;
        dialog.close();
        callBackIfClosed(); // The close event comes too late for someone who types straight on.
      } catch (error) {
        errorLine.textContent = error.message;
      } finally {
        button.ariaBusy = null;
      }
    }
    return button;
  }

  // ComfyUI's shortcuts would otherwise take Escape and Enter.
  dialog.addEventListener("keydown", (event) => event.stopPropagation());
  // An error is about the choices as they were when the button was pressed.
  dialog.addEventListener("input", () => (errorLine.textContent = ""));
  document.body.append(dialog);
  // Taking the focus would cut off a word that is half typed.
  whenNotComposing(document.body, () => dialog.isConnected && dialog.showModal(), dialog);
  return new Promise((resolve, reject) => {
    dialog.onclose = () => resolve(chosenValue);
    signal?.addEventListener("abort", () => reject(signal.reason));
  }).finally(() => {
    dialog.remove();
    callBackIfClosed();
  });
}

export function bulletList(lines) {
  return lines.length ? element("ul", {}, ...lines.map((line) => element("li", {}, line))) : "";
}
