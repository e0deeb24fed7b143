import { isComposingIn } from "../ime.js";
import { draftsOf, limitNativeUndo } from "./drafts.js";

/**
 * Looks after a text box whose words are a draft until the workflow has taken them. They are sent
 * at Enter, or when the box loses the focus. A draft that is refused stays, so that it can be mended.
 */
export class DraftInput {
  #editor;
  #target = null; // the arguments of the last `render`
  #typingTarget = null; // the target under the cursor, which stays there even if another is rendered
  #submittedTextsByKey = new Map();

  constructor(editor, input) {
    [this.#editor, this.input] = [editor, input];
    limitNativeUndo(input, () => Boolean(this.#typingTarget));
    input.addEventListener("compositionstart", () => (this.#typingTarget ??= this.#target));
    input.oninput = () => {
      const { drafts, key } = (this.#typingTarget ??= this.#target);
      drafts.set(key, { text: input.value });
    };
    // A window can lose the focus in the middle of a word, which then goes on afterwards.
    input.onblur = () => isComposingIn(input) || this.#finishTyping();
    input.onkeydown = (event) => {
      if (event.key !== "Enter" || event.shiftKey) return;
      event.preventDefault();
      this.#submittedTextsByKey.delete(this.#target.key);
      this.#finishTyping();
    };
  }

  /** `key` names the draft. `save` is given its text, and resolves to whether that was taken. */
  render(key, savedText, save) {
    const { storyName, workflowKey } = this.#editor;
    this.#target = { drafts: draftsOf(storyName), workflowKey, key, savedText, save };
    if (this.#typingTarget?.workflowKey !== workflowKey) this.#typingTarget = null;
    if (!this.#typingTarget) this.#showDraft();
  }

  discardDraft() {
    this.#target.drafts.delete(this.#target.key);
    this.#typingTarget = null;
    this.#showDraft();
  }

  #finishTyping() {
    if (this.#typingTarget) this.#submit(this.#typingTarget);
    this.#typingTarget = null;
    if (this.#target) this.#showDraft();
  }

  #showDraft() {
    const { drafts, key, savedText } = this.#target;
    const draft = drafts.get(key);
    const text = draft?.text ?? savedText;
    if (this.input.value !== text) this.input.value = text;
    this.input.ariaInvalid = String(Boolean(draft?.isRefused));
    this.#submit(this.#target);
  }

  #submit({ drafts, workflowKey, key, save }) {
    const [editor, draft] = [this.#editor, drafts.get(key)];
    const canSave = !editor.isOffline && editor.showsOpenWorkflow && !this.input.disabled;
    if (!draft || !canSave || workflowKey !== editor.workflowKey) return;
    if (this.#submittedTextsByKey.get(key) === draft.text) return;
    this.#submittedTextsByKey.set(key, draft.text);
    editor
      .runAction(() => save(draft.text), { keepsStopReason: true })
      .then((isSaved) => {
        if (isSaved || editor.isOffline) this.#submittedTextsByKey.delete(key);
        if (drafts.get(key) !== draft) return;
        if (isSaved) drafts.delete(key);
        else draft.isRefused = !editor.isOffline;
        if (!this.#typingTarget) this.#showDraft();
      });
  }
}
