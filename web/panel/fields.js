import { element } from "../dom.js";
import { t } from "../i18n.js";
import { isComposingIn } from "../ime.js";
import { cellLabel } from "../server_text.js";
import { isContinuation } from "./cards.js";
import { draftsOf, limitNativeUndo } from "./drafts.js";

// `steers` marks a cell that steers a continued shot, so that editing it draws the shot again.
const cardFields = () => [
  { cell: "keys", steers: true, tag: "input", placeholder: t("Such as: right x6, jump") },
  { cell: "event", steers: true, tag: "input", placeholder: t("weather") },
  { cell: "dialogue", tag: "textarea", rows: 1, placeholder: t("What is said") },
  { cell: "duration", tag: "input", inputMode: "decimal", placeholder: t("seconds") },
  { cell: "notes", tag: "textarea", rows: 1, placeholder: t("Notes to print on the storyboard") },
];

const draftKey = (shotId, cellName) => `card/${shotId}/${cellName}`;

/** The selected card's text boxes. What is typed is a draft until the script has taken it. */
export class CardFields {
  #editor;
  #fields = cardFields().map((definition) => this.#createField(definition));
  #activeDraft = null; // the draft under the cursor, which stays there even if the selection moves
  #submittedDrafts = new WeakSet();
  #renderedContext = "";
  root = element(
    "div",
    { className: "animegamer-fields" },
    ...this.#fields.map(({ label }) => label),
  );

  constructor(editor) {
    this.#editor = editor;
  }

  get #drafts() {
    return draftsOf(this.#editor.storyName);
  }

  render() {
    const { selectedCard: card, isEditable, workflowKey, isOffline } = this.#editor;
    if (this.#activeDraft?.workflowKey !== workflowKey) this.#activeDraft = null;
    if (`${isOffline} ${workflowKey}` !== this.#renderedContext)
      this.#submittedDrafts = new WeakSet();
    this.#renderedContext = `${isOffline} ${workflowKey}`;
    if (!card) return;
    for (const { cell: cellName, steers: steersContinuation, input, label } of this.#fields) {
      if (this.#activeDraft?.cell === cellName) continue;
      const text =
        this.#drafts.get(draftKey(card.id, cellName))?.text ?? card.cells[cellName] ?? "";
      if (input.value !== text) input.value = text;
      input.disabled = !(isEditable && card.in_script);
      const isInReply = cellName === "dialogue" && Boolean(card.reply);
      label.hidden = isInReply || (Boolean(steersContinuation) && !isContinuation(card));
    }
    this.#saveDrafts();
  }

  #createField({ cell: cellName, steers: steersContinuation, tag, ...properties }) {
    const input = element(tag, properties);
    limitNativeUndo(input, () => this.#activeDraft?.cell === cellName);
    input.oninput = () => {
      const { selectedCard, workflowKey } = this.#editor;
      const shotId = this.#activeDraft?.shot ?? selectedCard.id;
      this.#activeDraft = {
        shot: shotId,
        cell: cellName,
        steers: steersContinuation,
        workflowKey,
        text: input.value,
      };
      this.#drafts.set(draftKey(shotId, cellName), this.#activeDraft);
    };
    input.onblur = () => isComposingIn(input) || this.#finishTyping();
    input.onkeydown = (event) => {
      if (event.key !== "Enter" || event.shiftKey) return;
      event.preventDefault();
      this.#submittedDrafts.delete(
        this.#drafts.get(draftKey(this.#editor.selectedCard.id, cellName)),
      );
      this.#finishTyping();
    };
    return {
      cell: cellName,
      steers: steersContinuation,
      input,
      label: element("label", {}, element("span", {}, cellLabel(cellName)), input),
    };
  }

  #finishTyping() {
    this.#activeDraft = null;
    this.render();
  }

  /** A draft that is refused stays on its card, so that it can be mended. */
  #saveDrafts() {
    const [editor, drafts] = [this.#editor, this.#drafts];
    if (!editor.isEditable || editor.isOffline || !editor.showsOpenWorkflow) return;
    for (const [key, draft] of drafts.ofKind("card")) {
      const hasShot = editor.scriptCards.some((card) => card.id === draft.shot);
      if (!hasShot || draft === this.#activeDraft || this.#submittedDrafts.has(draft)) continue;
      this.#submittedDrafts.add(draft);
      const save = async () => {
        if ((await saveDraft(editor, draft)) && drafts.get(key) === draft) drafts.delete(key);
      };
      editor.runAction(save, { keepsStopReason: true });
    }
  }
}

async function saveDraft(
  editor,
  { shot: shotId, cell: cellName, steers: steersContinuation, text },
) {
  const index = editor.scriptCards.findIndex((card) => card.id === shotId);
  if (index < 0) return false;
  if (text === (editor.scriptCards[index].cells[cellName] ?? "")) return true;
  const cells = { [cellName]: text, ...(steersContinuation && { lock: "" }) };
  const options = {
    cardEdit: { shot: shotId, cells: [cellName] },
    ...(!steersContinuation && { draw: false }),
  };
  return editor.editScript((entries) => (entries[index].cells = cells), options);
}
