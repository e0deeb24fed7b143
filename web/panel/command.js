import { element, iconButton } from "../dom.js";
import { t } from "../i18n.js";
import { isComposingIn, whenNotComposing } from "../ime.js";
import { AUTOPLAY_MOVE } from "./director.js";
import { draftsOf, limitNativeUndo } from "./drafts.js";
import { identifyOpenWorkflow } from "./open_workflow.js";
import { reviewShotList } from "./review.js";

const NEXT_SHOT_TARGET = { mode: "next" };

const draftKey = ({ mode, id = "" }) => `command/${mode}/${id}`;

/**
 * The box where turns are typed: a new one, an edit or an insertion. Each of those has a draft of
 * its own, and a command that is sent stays a draft until the script has taken it.
 */
export class CommandBox {
  #editor;
  #directorSwitch;
  #questionView;
  #storyName; // whose drafts the box shows; null while the panel opens a story
  #target = NEXT_SHOT_TARGET; // or the shot that is being edited or inserted before: { mode, id, label }
  #runningCommandKeys = new Set(); // their keys among the drafts
  #suggestions = [];
  #suggestedForText = null;
  #pendingCompletion = null; // set while a Tab waits for its suggestions
  #modeLabel = element("span", { role: "status" });
  #modeBar = element(
    "p",
    { className: "animegamer-mode", hidden: true },
    this.#modeLabel,
    iconButton("times", t("Stop editing"), () => this.#abandonTarget(), "Escape"),
  );
  #chipList = element("div", {
    className: "animegamer-chips",
    role: "group",
    ariaLabel: t("Suggestions"),
  });
  #input = element("input", {
    ariaLabel: t("What happens next?"),
    autocomplete: "off",
    spellcheck: false,
  });
  #sendButton = Object.assign(iconButton("send", t("Play"), null, "Enter"), { type: "submit" });
  root = element(
    "form",
    { className: "animegamer-command", onsubmit: (event) => this.#submit(event) },
    this.#modeBar,
    element("div", {}, this.#input, this.#sendButton),
    this.#chipList,
  );

  constructor(editor, directorSwitch, questionView) {
    [this.#editor, this.#directorSwitch, this.#questionView] = [
      editor,
      directorSwitch,
      questionView,
    ];
    this.root.append(this.#directorSwitch.root);
    limitNativeUndo(this.#input, () => true);
    this.#input.onbeforeinput = () => this.#followStory();
    this.#input.oninput = () => {
      this.#setText(this.#input.value);
      whenNotComposing(this.#input, () => this.#updateSuggestions());
    };
    this.#input.onkeydown = (event) => this.#onKey(event);
    this.#input.onpaste = (event) => this.#onPaste(event);
  }

  render() {
    const { isEditable, storyContext, graph, board, storyOpening } = this.#editor;
    const takesSentences = Boolean(storyContext && graph.sentenceWidget);
    this.root.hidden = !(isEditable || storyOpening || takesSentences);
    this.#directorSwitch.render();
    this.#directorSwitch.root.hidden = takesSentences;
    const readsStoryCommands = board.has_world || takesSentences || this.#directorSwitch.isActive;
    this.#input.placeholder = readsStoryCommands
      ? t("What happens next?")
      : t("Describe the next shot");
    this.#followStory();
    if (!this.#input.value) this.#restoreUnsentCommand();
    this.#renderTarget();
    this.#updateSuggestions();
  }

  focus() {
    this.#input.focus();
  }

  /** What is typed for a new last shot. It is empty while a shot is being edited or inserted. */
  get typedText() {
    return this.#target.id ? "" : this.#input.value.trim();
  }

  clear() {
    this.#setText("");
    this.#updateSuggestions();
  }

  /** Aims at the selected turn for "edit" or "insert", and at a new last turn for "next". */
  setMode(mode) {
    const { id, label, text, cells } = this.#editor.selectedCard;
    this.#setTarget(mode === "next" ? NEXT_SHOT_TARGET : { mode, id, label });
    this.#input.focus();
    if (mode === "edit" && !this.#input.value) {
      this.#setText((this.#directorSwitch.rewordsCommands && cells.command) || text);
      this.#input.select();
    }
    this.#updateSuggestions();
  }

  get #drafts() {
    return draftsOf(this.#storyName);
  }

  #setText(text) {
    if (this.#input.value !== text) this.#input.value = text;
    if (this.#storyName) this.#drafts.set(draftKey(this.#target), text);
  }

  #setTarget(target, text = this.#drafts.get(draftKey(target)) ?? "") {
    this.#target = target;
    this.#drafts.set("target", target.id && target);
    this.#setText(text);
    this.#renderTarget();
  }

  #abandonTarget() {
    this.#setText("");
    this.#setTarget(NEXT_SHOT_TARGET);
    this.#input.focus();
    this.#updateSuggestions();
  }

  #followStory() {
    const storyName = this.#editor.storyOpening ? null : identifyOpenWorkflow().storyName;
    if (storyName === this.#storyName) return;
    const typedAhead = this.#storyName === null && this.#input.value;
    this.#storyName = storyName;
    if (typedAhead) this.#setTarget(NEXT_SHOT_TARGET, typedAhead);
    else this.#setTarget(this.#drafts.get("target") ?? NEXT_SHOT_TARGET);
  }

  /** Puts back a command that failed or was cut off by a reload, unless its place is taken. */
  #restoreUnsentCommand() {
    if (this.#target.id) return;
    const isUnsent = ([key, { target }]) =>
      !this.#runningCommandKeys.has(key) && !this.#drafts.get(draftKey(target));
    const [key, command] = this.#drafts.ofKind("sent").find(isUnsent) ?? [];
    if (!command) return;
    this.#setTarget(command.target, command.text);
    this.#drafts.delete(key);
  }

  #renderTarget() {
    const { mode, id, label } = this.#target;
    const card = this.#editor.scriptCards.find((each) => each.id === id);
    const shot = card?.label ?? label;
    const activity =
      mode === "edit"
        ? t("Editing shot {shot}", { shot })
        : t("Inserting before shot {shot}", { shot });
    this.#modeBar.hidden = !id;
    this.#modeLabel.textContent = this.#targetIsGone
      ? t("Shot {shot} is no longer in the script. Enter adds this as a new shot.", { shot })
      : activity;
  }

  get #targetIsGone() {
    const { storyName, isEditable, scriptCards } = this.#editor;
    return (
      storyName === this.#storyName &&
      isEditable &&
      !scriptCards.some(({ id }) => id === this.#target.id)
    );
  }

  async #submit(event) {
    event.preventDefault();
    await this.#pendingCompletion;
    this.#followStory();
    const target = this.#targetIsGone ? NEXT_SHOT_TARGET : this.#target;
    const command = { text: this.#input.value.trim(), target };
    if (!command.text) return;
    this.#abandonTarget();
    const waitingText = this.#input.value;
    const isStoryOpen = await (this.#editor.storyOpening ?? true);
    const [drafts, key] = [this.#drafts, `sent/${Date.now()} ${Math.random()}`];
    this.#runningCommandKeys.add(key);
    drafts.set(key, command);
    if (isStoryOpen && (await this.#answerOrPlay(command))) drafts.delete(key);
    this.#runningCommandKeys.delete(key);
    if (this.#input.value === waitingText) this.#restoreUnsentCommand();
    this.render();
  }

  /** A question is answered at once. A command keeps its place behind those that came before. */
  async #answerOrPlay(command) {
    const editor = this.#editor;
    this.#questionView.dismiss();
    const isAnswered = this.#directorSwitch.isActive && this.#questionView.ask(command.text);
    if (editor.graph.sentenceWidget) return (await isAnswered) || editor.playSentence(command.text);
    const isTaken = editor.runAction(async () => (await isAnswered) || this.#play(command));
    return (await isAnswered) || isTaken;
  }

  /** Resolves to whether the script took the command. */
  async #play({ text, target }) {
    const editor = this.#editor;
    const isEditing = target.mode === "edit";
    const shotIndex = target.id
      ? editor.scriptCards.findIndex((card) => card.id === target.id)
      : editor.scriptCards.length;
    if (shotIndex < 0)
      throw new Error(t("Shot {shot} is no longer in the script.", { shot: target.label }));
    const cardIndex = editor.firstScriptCardIndex + shotIndex;
    const { entry, eventEntry, remark } = await this.#directorSwitch.readCommand(
      text,
      cardIndex,
      isEditing,
    );
    const rearrange = (entries) => {
      if (isEditing) Object.assign(entries[shotIndex], entry);
      else entries.splice(shotIndex, 0, entry);
      if (eventEntry) entries.splice(shotIndex + 1, 0, eventEntry);
    };
    const options = { indexToSelect: cardIndex, ...(!target.id && { draw: true }) };
    const isTaken = Boolean(entry) && (await editor.editScript(rearrange, options));
    this.#directorSwitch.incomingReply.forgetPanelReply();
    if (remark) editor.addMessages({ note: remark });
    return isTaken;
  }

  #onKey(event) {
    if (event.key === "Escape" && this.#target.id) {
      event.stopPropagation(); // The focus stays, for the next shot.
      this.#abandonTarget();
    }
    if (event.key !== "Tab" || event.shiftKey || !/\S$/.test(this.#input.value)) return;
    if (this.#suggestedForText === this.#input.value) {
      if (this.#completeWord()) event.preventDefault();
    } else {
      event.preventDefault();
      this.#pendingCompletion = this.#updateSuggestions().then(() => this.#completeWord());
    }
  }

  /** Finishes the word that is being typed, if the first suggestion begins with it. */
  #completeWord() {
    if (isComposingIn(this.#input)) return false;
    const partialWord = this.#input.value.split(" ").at(-1).toLowerCase();
    const isMatch = this.#suggestions[0]?.label.toLowerCase().startsWith(partialWord);
    if (isMatch) this.#acceptSuggestion(this.#suggestions[0]);
    return isMatch;
  }

  #onPaste(event) {
    const text = event.clipboardData.getData("text/plain");
    if (!text.trim().includes("\n")) return;
    event.preventDefault();
    reviewShotList(this.#editor, new Blob([text]));
  }

  #acceptSuggestion({ text, kind }) {
    this.#setText(text);
    this.#suggestions = [];
    this.#chipList.replaceChildren(); // the chips were for the old text
    if (kind === "move") this.root.requestSubmit();
    this.#input.focus();
    this.#updateSuggestions();
  }

  async #suggestionsFor(typedText) {
    const { isEditable, board } = this.#editor;
    if (this.#directorSwitch.isActive) {
      const moves = typedText.trim() || this.#target.id ? [] : this.#directorSwitch.moves;
      return moves.map((text) => ({
        label: text === AUTOPLAY_MOVE ? t("Life goes on") : text,
        kind: "move",
        text,
      }));
    }
    // A failure is shown by the next request that matters, so typing isn't interrupted for it.
    return isEditable && board.has_world
      ? this.#editor.callRoute("suggest", { typed: typedText }).catch(() => [])
      : [];
  }

  async #updateSuggestions() {
    const typedText = this.#input.value;
    const suggestions = await this.#suggestionsFor(typedText);
    if (typedText !== this.#input.value) return;
    this.#suggestedForText = typedText;
    if (JSON.stringify(suggestions) === JSON.stringify(this.#suggestions)) return;
    this.#suggestions = suggestions;
    const createChip = (suggestion) => {
      const button = element(
        "button",
        { type: "button", onclick: () => this.#acceptSuggestion(suggestion) },
        suggestion.label,
      );
      button.dataset.kind = suggestion.kind;
      return button;
    };
    this.#chipList.replaceChildren(...suggestions.map(createChip));
  }
}
