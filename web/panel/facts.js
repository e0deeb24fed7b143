import { element, iconButton, syncChildren } from "../dom.js";
import { t } from "../i18n.js";
import { DraftInput } from "./draft_input.js";

/** What the story knows at the selected turn. Each fact is a sentence that can be retyped. */
export class FactsView {
  #editor;
  #director;
  #requested = {}; // the board and the card that the last request was for
  #rowsByLine = new Map();
  #newFact;
  #list = element("ul", { ariaLabel: t("Facts") });
  #hint = element("p", { className: "animegamer-hint" });

  constructor(editor, director) {
    [this.#editor, this.#director] = [editor, director];
    const properties = {
      ariaLabel: t("Add a fact"),
      placeholder: t("Add a fact, such as: Mira has the key"),
    };
    this.#newFact = new DraftInput(editor, element("textarea", { rows: 1, ...properties }));
    this.root = element(
      "details",
      { className: "animegamer-facts", ontoggle: () => this.render() },
      element("summary", {}, t("Facts")),
      this.#list,
      this.#hint,
      this.#newFact.input,
    );
  }

  render() {
    const { board, selectedCard: card, isEditable, graph } = this.#editor;
    const isPlayed = this.#director.isActive || board.cards.some(({ reply }) => reply);
    this.root.hidden = !card || !isPlayed;
    if (this.root.hidden || !this.root.open) return;
    // A cell that was written before the loop's director had decided would overrule it.
    const awaitsDirector = graph.hasDirector && card.state === "pending" && !card.reply;
    const canEdit = isEditable && card.in_script && !awaitsDirector;
    this.#newFact.input.hidden = this.#newFact.input.disabled = !canEdit;
    this.#newFact.render(`fact/${card.id}/`, "", (text) =>
      saveCorrection(this.#editor, card.id, "", text),
    );
    if (this.#requested.board !== board || this.#requested.card !== card) this.#load(card, canEdit);
  }

  async #load(card, canEdit) {
    const editor = this.#editor;
    const requested = (this.#requested = { board: editor.board, card });
    this.#list.ariaBusy = "true";
    const { facts = [], error } = await editor
      .callRoute("facts", { card_count: editor.selectedIndex + 1 })
      .then(
        (facts) => ({ facts, error: "" }),
        ({ message }) => ({ facts: [], error: message }),
      );
    if (requested !== this.#requested) return;
    this.#list.ariaBusy = "false";
    this.#hint.textContent =
      error || (facts.length ? "" : t("The story has no facts yet, such as who has what."));
    const oldRows = this.#rowsByLine;
    this.#rowsByLine = new Map(
      facts.map(({ line }) => [line, oldRows.get(line) ?? new FactRow(editor, line)]),
    );
    const rows = [...this.#rowsByLine.values()];
    rows.forEach((row, index) => row.render(card.id, facts[index].is_changed, canEdit));
    syncChildren(
      this.#list,
      rows.map(({ root }) => root),
    );
  }
}

class FactRow {
  #editor;
  #line;
  #draftInput;
  #removeButton;
  #changeMark = element("small", { title: t("This turn added or changed this fact") }, t("new"));

  constructor(editor, line) {
    [this.#editor, this.#line] = [editor, line];
    const input = element("textarea", {
      rows: 1,
      spellcheck: false,
      ariaLabel: t("Correct “{fact}”", { fact: line }),
    });
    this.#draftInput = new DraftInput(editor, input);
    this.#removeButton = iconButton("times", t("Remove “{fact}”", { fact: line }));
    this.root = element("li", {}, input, this.#changeMark, this.#removeButton);
  }

  render(shotId, isChanged, canEdit) {
    const save = (text) => saveCorrection(this.#editor, shotId, this.#line, text);
    this.#draftInput.input.readOnly = this.#removeButton.hidden = !canEdit;
    this.#changeMark.hidden = !isChanged;
    this.#draftInput.render(`fact/${shotId}/${this.#line}`, this.#line, save);
    this.#removeButton.onclick = () => {
      this.#draftInput.discardDraft();
      this.#editor.runAction(() => save(""));
    };
  }
}

/** With no `oldLine` a fact is added, and with no `newLine` one is removed. */
async function saveCorrection(editor, shotId, oldLine, newLine) {
  const index = editor.scriptCards.findIndex((card) => card.id === shotId);
  if (index < 0) return false;
  if (newLine.trim() === oldLine) return true;
  const { cell } = await editor.callRoute("correct-fact", {
    card_count: editor.firstScriptCardIndex + index + 1,
    old_line: oldLine,
    new_line: newLine,
  });
  return editor.editScript((entries) => (entries[index].cells = { facts: cell }), {
    draw: false,
    cardEdit: { shot: shotId, cells: ["facts"] },
  });
}
