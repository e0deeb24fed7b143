import { element } from "../dom.js";
import { promptNode } from "../graph.js";
import { t } from "../i18n.js";
import { copyExternalDirector, panelDirectorNode, runDirector } from "./director_runs.js";
import { latestProgress } from "./goals.js";
import { IncomingReply } from "./incoming_reply.js";

const STORAGE_KEY = "AnimeGamer.director";
export const AUTOPLAY_MOVE = "Life goes on"; // The server knows this command only in English.
const NO_MODEL = "none";
// A shot that is given another command loses what was decided for the old one.
const CLEARED_CELLS = { command: "", narration: "", dialogue: "", facts: "", moves: "" };

/**
 * The switch that has a director read what is typed. The script gets the director's
 * instruction, so the loop stays as it is and no saved turn is played again.
 */
export class DirectorSwitch {
  #editor;
  #switchedOn;
  #checkbox = element("input", { type: "checkbox", role: "switch" });
  #modelSelect = element("select", { ariaLabel: t("The director's model") });
  root = element(
    "div",
    { className: "animegamer-director" },
    element(
      "label",
      {
        title: t(
          "Let a director read whatever you type, turn it into a shot, reply to it, and keep track of the story's facts.",
        ),
      },
      this.#checkbox,
      t("Director"),
    ),
    this.#modelSelect,
  );

  constructor(editor, onChange) {
    this.#editor = editor;
    this.incomingReply = new IncomingReply(editor);
    const { input } = LiteGraph.registered_node_types.AnimeGamerLoadDirector.nodeData;
    const modelNames = input.required.model[1].options;
    this.#modelSelect.append(
      ...modelNames.map((name) => new Option(name.split("/").at(-1), name)),
      new Option(t("No language model"), NO_MODEL),
    );
    const savedSettings = JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "{}");
    this.#modelSelect.value = [...modelNames, NO_MODEL].includes(savedSettings.model)
      ? savedSettings.model
      : modelNames[0];
    this.#switchedOn = Boolean(savedSettings.on);
    this.root.onchange = () => {
      this.#switchedOn = this.#checkbox.checked;
      const settings = { on: this.#switchedOn, model: this.#modelSelect.value };
      localStorage.setItem(STORAGE_KEY, JSON.stringify(settings));
      onChange();
    };
  }

  get #loopHasDirector() {
    return this.#editor.graph.hasDirector;
  }

  get isActive() {
    return this.#loopHasDirector || this.#switchedOn;
  }

  /** Whether the script gets an instruction in place of each command, even one that is retyped. */
  get rewordsCommands() {
    return this.#switchedOn && !this.#loopHasDirector && this.#editor.board.has_world;
  }

  /** The moves to suggest after the story's last turn. */
  get moves() {
    const card = this.#editor.board.cards.at(-1);
    const events = card?.turn?.stats?.events ?? [];
    const goalMoves = latestProgress(this.#editor.board)?.moves ?? [];
    const moves = [...goalMoves, ...(card?.reply?.moves ?? [])];
    return [...[...new Set([...events, ...moves])].slice(0, 3), AUTOPLAY_MOVE];
  }

  render() {
    this.#checkbox.checked = this.isActive;
    this.#checkbox.disabled = this.#loopHasDirector;
    this.#modelSelect.hidden = this.#loopHasDirector || !this.#switchedOn;
  }

  /**
   * The script entry for a command that goes at `cardIndex`, and the director's remark. There is no
   * entry if the run was cancelled, or its download was declined. An `eventEntry` goes after it.
   */
  async readCommand(typedText, cardIndex, isEditing) {
    const { has_world: hasWorld, cards } = this.#editor.board;
    const oldCard = isEditing ? cards[cardIndex] : null;
    const isDirected = isEditing
      ? this.rewordsCommands
      : this.#switchedOn && !this.#loopHasDirector;
    const losesReply = this.isActive && oldCard?.reply && (isDirected || this.#loopHasDirector);
    if (!isDirected && !losesReply) return { entry: { typed: typedText } };
    const isUnchanged = losesReply && typedText === oldCard.reply.command;
    if (isUnchanged) return { entry: {} };
    const typed = await this.#editor.callRoute("command", { typed: typedText });
    const oldEventCells = isDirected && oldCard?.cells.event && { transition: "", event: "" };
    const clearedCells = losesReply ? { ...CLEARED_CELLS, ...oldEventCells } : {};
    if (!isDirected || (hasWorld && typed.continues))
      return { entry: { typed: typedText, cells: { ...clearedCells, ...typed.cells } } };
    const decision = await this.#direct(cardIndex, typed.words);
    if (!decision) return { remark: t("The director didn't run, so nothing was added.") };
    const { instruction, remark, drawn_event: event } = decision;
    const eventCells = event?.need_own_shot ? {} : event?.cells;
    const cells = { ...clearedCells, ...eventCells, ...decision.cells, ...typed.cells };
    if (hasWorld) {
      const eventEntry = event?.need_own_shot && { typed: "Continue", cells: event.cells };
      return { entry: { typed: instruction, cells }, eventEntry, remark };
    }
    // Another model reads the prose. The place is kept beside it, for "there" and for Start Frame.
    return { entry: { typed: decision.prose, cells: { location: decision.background, ...cells } } };
  }

  /** The `narration` and `dialogue` of another reply to a card; undefined if the run was stopped. */
  async replyAgain(cardIndex) {
    const editor = this.#editor;
    const seed = Math.floor(Math.random() * 2 ** 31);
    const { cards } = editor.board;
    const decision = editor.graph.hasExternalDirector
      ? await runDirector(editor, cards[cardIndex - 1]?.turn.id ?? "start", (_, prompt) =>
          copyExternalDirector(prompt, editor, cardIndex, seed),
        )
      : await this.#direct(cardIndex + 1, "", seed);
    const { narration = "", dialogue = "" } = decision?.cells ?? {};
    return decision && { narration, dialogue };
  }

  /** The language model's answer to a question; undefined if there is no model to ask. */
  answerWithModel(question, cardCount) {
    const hasModel = this.#loopHasDirector
      ? this.#editor.graph.loadsDirector
      : this.#modelSelect.value !== NO_MODEL;
    return hasModel ? this.#direct(cardCount, question) : undefined;
  }

  #direct(cardCount, command, seed = 0) {
    const model = this.#modelSelect.value;
    const loadsModel = !this.#loopHasDirector && model !== NO_MODEL;
    return runDirector(this.#editor, "start", (copyInput) => ({
      ...(loadsModel && { panel_model: promptNode("LoadDirector", { model }) }),
      panel_director: panelDirectorNode(this.#editor, copyInput, {
        director: loadsModel ? ["panel_model", 0] : copyInput(["DirectTurn"], "director"),
        card_count: cardCount,
        command,
        seed,
      }),
    }));
  }
}
