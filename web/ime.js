// An input method (IME) builds a Chinese or Japanese word over several keys. Until the word is
// confirmed, those keys belong to the input method, and the word's text box must be left alone.

const PACK_ELEMENTS = ".animegamer-panel, .animegamer-dialog, .animegamer-widget";
const IME_KEY_CODE = 229;
// The browser would submit a form, close a dialog or move the focus.
const KEYS_WITH_DEFAULT_ACTIONS = ["Enter", "Escape", "Tab"];

let composingInput = null;
const waitingUpdates = new Map();

/** Hides an input method's keys from every handler, so no field of the pack has to check for them. */
export function guardInputMethods() {
  const listen = (type, listener) => window.addEventListener(type, listener, { capture: true });
  listen("keydown", hideInputMethodKey);
  listen("keyup", hideInputMethodKey);
  listen("compositionstart", ({ target }) => (composingInput = target));
  listen("compositionend", () => {
    composingInput = null;
    runWaitingUpdates();
  });
  listen("focusout", runWaitingUpdates);
}

/** Whether a word is half typed in `area`, which is a text box or an element around one. */
export const isComposingIn = (area) =>
  composingInput === document.activeElement && area.contains(composingInput);

/**
 * Runs `update` now, or else once the half-typed word in `area` is finished.
 * Of the updates that wait under one `key`, only the last is run.
 */
export function whenNotComposing(area, update, key = area) {
  waitingUpdates.delete(key);
  if (isComposingIn(area)) waitingUpdates.set(key, [area, update]);
  else update();
}

function hideInputMethodKey(event) {
  // Safari ends a composition before it reports the key that did so. Only the key code tells.
  const isInputMethodKey = event.isComposing || event.keyCode === IME_KEY_CODE;
  if (!isInputMethodKey || !event.target.closest?.(PACK_ELEMENTS)) return;
  event.stopImmediatePropagation();
  if (KEYS_WITH_DEFAULT_ACTIONS.includes(event.key)) event.preventDefault();
}

/** Waits a moment, as the finished word's last input event may be yet to come. */
function runWaitingUpdates() {
  setTimeout(() => {
    for (const [key, [area, update]] of [...waitingUpdates]) whenNotComposing(area, update, key);
  });
}
