import { element } from "../dom.js";
import { t } from "../i18n.js";
import { statLabel } from "../server_text.js";

const MAX_STATS_SHOWN = 6;

/** The goals and the ending after the last turn that is played; undefined without a scenario. */
export const latestProgress = (board) => board.scenario?.progress.at(-1);

/** A scenario's goals and the stats that they depend on, as they stand at the selected turn. */
export class GoalList {
  #editor;
  #renderedJson = "";
  root = element("section", { className: "animegamer-goals", ariaLabel: t("Goals") });

  constructor(editor) {
    this.#editor = editor;
  }

  render() {
    const { board, selectedIndex } = this.#editor;
    this.root.hidden = !board.scenario?.goals.length;
    if (this.root.hidden) return;
    const { title, progress } = board.scenario;
    const shown = progress[selectedIndex] ?? latestProgress(board) ?? board.scenario;
    const { goals, stats = {}, turn_count: turnCount } = shown;
    const json = JSON.stringify([title, shown, selectedIndex]);
    if (json === this.#renderedJson) return;
    this.#renderedJson = json;
    this.root.replaceChildren(
      element(
        "header",
        {},
        element("b", {}, title),
        element("span", {}, turnCount ? t("Turn {number}", { number: turnCount }) : ""),
      ),
      element("ul", {}, ...goals.map((goal) => goalRow(goal, selectedIndex + 1))),
      element("div", {}, ...Object.entries(stats).slice(0, MAX_STATS_SHOWN).map(statBar)),
    );
  }
}

function statBar([name, value]) {
  const bar = element("i");
  bar.style.setProperty("--value", `${value}%`);
  return element("p", {}, element("span", {}, statLabel(name)), element("b", {}, value), bar);
}

function goalRow({ text, done, turn, words }, turnNumber) {
  const icon = element("i", {
    className: `pi pi-${done ? "check-circle" : "circle"}`,
    role: "img",
    ariaLabel: done ? t("Done") : t("To do"),
  });
  const news = turn === turnNumber && words && element("small", {}, words);
  const className = done ? "animegamer-goal-done" : "";
  return element("li", { className }, icon, element("span", {}, text), news);
}

/** Takes the command box's place once the story is over, and offers the ways on. */
export class EndingCard {
  #editor;
  #verdict = element("small");
  #title = element("b");
  #text = element("p");
  #unplayedNote = element("p", { className: "animegamer-hint" });
  #backButton = element("button", { onclick: () => this.#run(() => this.#goBack()) });
  #againButton = element(
    "button",
    { className: "animegamer-primary", onclick: () => this.#run(() => this.#startAgain()) },
    t("Start again"),
  );
  #onResume;
  root = element(
    "section",
    { className: "animegamer-ending", ariaLabel: t("Ending") },
    element("div", { ariaLive: "polite" }, this.#verdict, this.#title, this.#text),
    this.#unplayedNote,
    element("footer", {}, this.#backButton, this.#againButton),
  );

  /** `onResume` is called when the story can go on again. */
  constructor(editor, onResume) {
    [this.#editor, this.#onResume] = [editor, onResume];
  }

  get #ending() {
    return latestProgress(this.#editor.board)?.ending;
  }

  /** The turn to go back to: the selected one, or else the last before the ending. */
  get #keptTurnCount() {
    return Math.min(this.#editor.selectedIndex + 1, this.#ending.turn - 1);
  }

  render() {
    const { board, isEditable, firstScriptCardIndex } = this.#editor;
    const ending = this.#ending;
    this.root.hidden = !ending;
    if (!ending) return;
    this.root.dataset.verdict = ending.is_win ? "won" : "lost";
    setText(
      this.#verdict,
      ending.is_win ? t("The story is over. You won.") : t("The story is over. You lost."),
    );
    setText(this.#title, ending.title);
    setText(this.#text, ending.text);
    this.#unplayedNote.textContent =
      board.cards.length > ending.turn
        ? t("The shots after turn {number} don't count.", { number: ending.turn })
        : "";
    this.#backButton.textContent = t("Go back to turn {number}", { number: this.#keptTurnCount });
    this.#backButton.hidden =
      !isEditable || this.#keptTurnCount < Math.max(firstScriptCardIndex, 1);
    this.#againButton.hidden = !isEditable || !this.#editor.scriptCards.some(isOpening);
  }

  async #run(action) {
    await this.#editor.runAction(() => this.#ending && action());
    this.#onResume();
  }

  #goBack() {
    const [editor, count] = [this.#editor, this.#keptTurnCount];
    const dropLaterShots = (entries) => entries.splice(count - editor.firstScriptCardIndex);
    return editor.editScript(dropLaterShots, { indexToSelect: count - 1, draw: true });
  }

  #startAgain() {
    const editor = this.#editor;
    const index = editor.scriptCards.findIndex(isOpening);
    const indexToSelect = editor.firstScriptCardIndex + index;
    return editor.editScript((entries) => entries.splice(index + 1), { indexToSelect, draw: true });
  }
}

const isOpening = (card) => card.id === "opening";

/** Text that is set again would be read out again. */
function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}
