import { element, iconButton } from "../dom.js";
import { t } from "../i18n.js";
import { whenNotComposing } from "../ime.js";
import { DraftInput } from "./draft_input.js";
import { draftsOf } from "./drafts.js";
import { replyLines } from "./reply_lines.js";
import { ScriptQuestions } from "./script_questions.js";

const replyFields = () => [
  { cell: "narration", label: t("Narration"), placeholder: t("What happens") },
  { cell: "dialogue", label: t("Dialogue"), placeholder: t("Name: what is said") },
];

const draftKey = (shotId, cellName) => `reply/${shotId}/${cellName}`;

/** The text box under the clip: the selected turn's reply, and the answer to a question. */
export class ReplyBox {
  #editor;
  #director;
  #question;
  #scriptQuestions;
  #editedShotId = null;
  #renderedJson = "";
  #fields;
  #form;
  #lines = element("div", { className: "animegamer-reply-lines", ariaLive: "polite" });
  #editButton = iconButton("pencil", t("Edit the reply"), () => this.#toggleEditing());
  #againButton = iconButton("sync", t("Ask for another reply"), () => this.#askAgain());
  #tools = element(
    "div",
    { className: "animegamer-reply-tools" },
    this.#editButton,
    this.#againButton,
  );

  constructor(editor, director, question) {
    [this.#editor, this.#director, this.#question] = [editor, director, question];
    this.#scriptQuestions = new ScriptQuestions(editor);
    this.#fields = replyFields().map(({ cell, label, placeholder }) => {
      const draftInput = new DraftInput(editor, element("textarea", { rows: 1, placeholder }));
      const root = element("label", {}, element("span", {}, label), draftInput.input);
      return { cell, draftInput, root };
    });
    this.#form = element(
      "div",
      { className: "animegamer-reply-form" },
      ...this.#fields.map(({ root }) => root),
    );
    this.root = element(
      "section",
      { className: "animegamer-reply", ariaLabel: t("Reply") },
      this.#tools,
      this.#lines,
      this.#form,
      this.#scriptQuestions.root,
      question.root,
    );
    director.incomingReply.onChange = question.onChange = () =>
      whenNotComposing(this.root, () => this.render());
  }

  render() {
    const { selectedCard: card, isEditable, graph, storyName } = this.#editor;
    const incomingReply = this.#director.incomingReply.reply;
    const awaitsReply = graph.hasDirector && card?.state === "pending";
    const reply = incomingReply ?? card?.reply ?? (awaitsReply && { command: card.instruction });
    const canEdit = Boolean(isEditable && card?.in_script && card.reply);
    if (canEdit) this.#renderFields(card);
    const hasDraft = ({ cell }) => draftsOf(storyName).get(draftKey(card.id, cell));
    if (canEdit && this.#fields.some(hasDraft)) this.#editedShotId = card.id;
    const isEditing = canEdit && this.#editedShotId === card.id;
    this.#question.render();
    this.#scriptQuestions.render();
    this.root.hidden = !reply && this.#question.root.hidden && this.#scriptQuestions.root.hidden;
    this.#tools.hidden = !canEdit;
    this.#form.hidden = !isEditing;
    this.#editButton.ariaPressed = String(isEditing);
    this.#againButton.hidden = !this.#director.isActive;
    this.#againButton.ariaDisabled = String(Boolean(incomingReply));
    this.#lines.hidden = !reply;
    this.#lines.ariaBusy = String(Boolean(incomingReply && !incomingReply.is_finished));
    if (reply) this.#renderLines(isEditing ? { command: card.reply.command } : reply);
  }

  /** A `remark` names the player's words that the world couldn't play. */
  #renderLines({ command, narration, speech, remark }) {
    const json = JSON.stringify([command, narration, speech, remark]);
    if (json === this.#renderedJson) return; // or it would be read out again
    this.#renderedJson = json;
    this.#lines.replaceChildren(...replyLines({ command, narration, speech }));
    if (remark) this.#lines.append(element("p", { className: "animegamer-hint" }, remark));
  }

  #renderFields({ id: shotId, reply }) {
    for (const { cell, draftInput } of this.#fields) {
      const save = (text) => saveReply(this.#editor, shotId, { [cell]: text });
      draftInput.render(draftKey(shotId, cell), reply.cells[cell], save);
    }
  }

  #toggleEditing() {
    const shotId = this.#editor.selectedCard.id;
    const wasEditing = this.#editedShotId === shotId;
    this.#editedShotId = wasEditing ? null : shotId;
    this.render();
    if (!wasEditing) this.#fields[0].draftInput.input.focus();
  }

  #askAgain() {
    if (this.#againButton.ariaDisabled === "true") return;
    const editor = this.#editor;
    const shotId = editor.selectedCard.id;
    this.#editedShotId = null;
    editor.runAction(async () => {
      const index = editor.scriptCards.findIndex((card) => card.id === shotId);
      const oldCells = editor.scriptCards[index]?.reply?.cells;
      const cells =
        oldCells && (await this.#director.replyAgain(editor.firstScriptCardIndex + index));
      if (!cells) return;
      if (Object.keys(cells).every((name) => cells[name] === oldCells[name]))
        editor.addMessages({
          note: t("The director gave the same reply. You can edit it instead."),
        });
      await saveReply(editor, shotId, cells);
      this.#director.incomingReply.forgetPanelReply();
    });
  }
}

/** The shot is given the whole reply, which then takes the place of the director's. */
function saveReply(editor, shotId, newCells) {
  const index = editor.scriptCards.findIndex((card) => card.id === shotId);
  const card = editor.scriptCards[index];
  if (!card?.reply) return false;
  if (Object.entries(newCells).every(([name, text]) => text === card.reply.cells[name]))
    return true;
  const cells = { ...card.reply.cells, ...newCells };
  const changedNames = Object.keys(cells).filter(
    (name) => cells[name] !== (card.cells[name] ?? ""),
  );
  return editor.editScript((entries) => (entries[index].cells = cells), {
    draw: false,
    cardEdit: { shot: shotId, cells: changedNames },
  });
}
