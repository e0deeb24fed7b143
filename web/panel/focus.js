import { afterDialogsClose } from "../dialog.js";

/**
 * Gives the focus back to the panel when the control that had it is hidden, disabled or removed.
 * The browser would give it to the page, where letters are ComfyUI's shortcuts.
 */
export class FocusKeeper {
  #root;
  #focusBelongsInPanel = false;

  constructor(root, signal) {
    this.#root = root;
    const follow = ({ target }) => {
      if (target.closest?.(".animegamer-dialog")) afterDialogsClose(this.restore);
      else this.#focusBelongsInPanel = root.contains(target);
    };
    document.addEventListener("focusin", follow, { capture: true, signal });
    document.addEventListener("pointerdown", follow, { capture: true, signal });
  }

  restore = () => {
    if (!this.#focusBelongsInPanel) return;
    const focused = document.activeElement;
    if (focused === document.body || focused.disabled || !focused.checkVisibility())
      this.#root.focus({ preventScroll: true });
  };
}
