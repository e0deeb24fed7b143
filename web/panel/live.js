import { api } from "../../../scripts/api.js";
import { element } from "../dom.js";
import { promptNode } from "../graph.js";
import { commaList, t } from "../i18n.js";
import { callRoute, ServerUnreachable } from "../server.js";
import { draftsOf } from "./drafts.js";
import { LiveControls } from "./live_controls.js";
import { LiveScreen } from "./live_screen.js";
import { requireOpenWorkflow } from "./open_workflow.js";
import { errorMessageOf } from "./refusals.js";
import { waitForPromptOutcome } from "./runs.js";

const HEARTBEAT_MS = 1000;

/**
 * Plays on from the selected shot, or from the sentence in the command box. The saved turns join
 * the script as locked shots.
 */
export class LivePlayer {
  #editor;
  #commandBox;
  #playerId = null; // set while playing
  #promptId = null;
  #stopRequested = false;
  #recording = null; // { story, workflowKey, after (a turn's id), turns (those saved so far) }
  #controlsHint = "";
  #requestQueue = Promise.resolve();
  #unsentInput = null; // the last request in the queue, until it is sent
  #screen = new LiveScreen();
  #controls = new LiveControls((pressed) =>
    pressed === "stop" ? this.stop() : this.#sendInput({ pressed }),
  );
  screen = this.#screen.canvas;
  button = element(
    "button",
    { type: "button", className: "animegamer-go-live", onclick: () => this.#toggle() },
    element("i", { className: "pi pi-arrows-alt", ariaHidden: "true" }),
    element("span"),
  );
  #eventInput = element("input", { ariaLabel: t("An event"), autocomplete: "off" });
  #hintLine = element("p", { className: "animegamer-hint", role: "status" });
  root = element(
    "form",
    {
      className: "animegamer-command",
      hidden: true,
      onsubmit: (event) => this.#submitEvent(event),
    },
    this.#hintLine,
    element("div", {}, this.#eventInput),
  );

  constructor(editor, commandBox) {
    [this.#editor, this.#commandBox] = [editor, commandBox];
    this.screen.ariaLabel = t("The live scene");
    this.screen.onkeydown = this.screen.onkeyup = (event) => this.#onKey(event);
    this.screen.onblur = () => this.#controls.releaseKeys();
    this.#eventInput.onkeydown = (event) => {
      event.stopPropagation();
      if (event.key === "Escape") this.screen.focus();
    };
    const sendStop = () => {
      const body = JSON.stringify({ player: this.#playerId, stop: true });
      const headers = { "Content-Type": "application/json" };
      api.fetchApi("/animegamer/live", { method: "POST", headers, body, keepalive: true });
    };
    window.addEventListener("pagehide", () => this.isPlaying && sendStop(), {
      signal: editor.signal,
    });
  }

  get isPlaying() {
    return this.#playerId !== null;
  }

  render() {
    if (!this.#stopRequested && this.#recording?.workflowKey !== this.#editor.workflowKey)
      this.stop();
    this.#addRecordings();
    const { isEditable, graph, board } = this.#editor;
    const isSteerable = graph.hasDecoder && (board.is_steerable || graph.loadsControl);
    this.button.hidden = !this.isPlaying && !(isEditable && isSteerable && this.#canBegin);
    this.button.lastChild.textContent = this.isPlaying ? t("Stop") : t("Live");
    this.button.title = this.isPlaying
      ? t("Stop playing (Escape)")
      : t("Play on from this shot by keyboard or gamepad. To play a new scene, type it first.");
    this.root.hidden = this.screen.hidden = !this.isPlaying;
  }

  stop() {
    if (!this.isPlaying) return;
    this.#stopRequested = true;
    this.#sendInput();
    if (this.#promptId) api.deleteItem("queue", this.#promptId); // if it is still waiting there
  }

  get #canBegin() {
    const { scriptCards, selectedIndex, firstScriptCardIndex } = this.#editor;
    const cardsSoFar = scriptCards.slice(0, Math.max(selectedIndex - firstScriptCardIndex + 1, 0));
    return scriptCards.length ? cardsSoFar.length && cardsSoFar.every(isSaved) : true;
  }

  #toggle() {
    if (this.isPlaying) return this.stop();
    const [editor, sentence] = [this.#editor, this.#commandBox.typedText];
    const { storyName, workflowKey, board, selectedCard } = editor;
    if (!sentence && !selectedCard?.in_script) {
      this.#commandBox.focus();
      return editor.addMessages({ note: t("Type who does what and where, then press Live.") });
    }
    // A new scene goes at the story's end, or before the first shot that is yet to be drawn.
    const after = sentence ? board.head : selectedCard.turn.id;
    this.#recording = { story: storyName, workflowKey, after, turns: [] };
    this.#playerId = Math.random().toString(36).slice(2);
    [this.#promptId, this.#stopRequested] = [null, false];
    this.#hintLine.textContent = t("Waiting for ComfyUI");
    this.#screen.clear();
    editor.addMessages({ note: "", error: "" });
    this.screen.focus();
    this.#controls.start();
    const heartbeatTimer = setInterval(() => this.#sendInput(), HEARTBEAT_MS);
    const onUpdate = ({ detail }) => detail.player === this.#playerId && this.#receive(detail);
    api.addEventListener("animegamer.live", onUpdate);
    this.#play(sentence)
      .catch((error) => {
        if (!(error instanceof ServerUnreachable))
          editor.addMessages({ error: errorMessageOf(error) }, storyName);
      })
      .finally(() => {
        clearInterval(heartbeatTimer);
        api.removeEventListener("animegamer.live", onUpdate);
        this.#controls.stop();
        this.#playerId = null;
        // The sentence stays in its box unless it has become a shot.
        if (this.#recording.turns.length && sentence && sentence === this.#commandBox.typedText)
          this.#commandBox.clear();
        editor.refresh();
      });
  }

  async #play(sentence) {
    const { graph } = this.#editor;
    await this.#sendInput();
    requireOpenWorkflow(this.#recording.workflowKey);
    const buildNodes = (copyInput) => ({
      panel_live: promptNode("LivePlay", {
        story: ["panel_story", 0],
        world: copyInput(["DecodeShot", "ContinueShot"], "world"),
        control: copyInput(["ApplyControl"], "control"),
        model: copyInput(["DecodeShot", "ContinueShot"], "model"),
        strength: copyInput(["ApplyControl"], "strength"),
        player: this.#playerId,
        sentence,
      }),
    });
    this.#promptId = await graph.queueExtraNodes(this.#recording.after ?? "start", buildNodes);
    if (this.#stopRequested) this.stop();
    const { failure } = await waitForPromptOutcome(this.#promptId);
    if (failure) throw new Error(failure.exception_message.trim());
  }

  #receive({ fps, keys, events, uses_decoder: usesDecoder, frames, saved: savedTurns, problem }) {
    if (fps) {
      const takesEvents = events?.length !== 0; // null stands for any words
      this.#screen.fps = fps;
      this.#controlsHint = controlsHint(keys, takesEvents, usesDecoder);
      this.#hintLine.textContent = this.#controlsHint;
      this.#eventInput.hidden = !takesEvents;
      this.#eventInput.placeholder = events ? commaList(events) : t("What happens around them?");
    }
    if (problem) this.#hintLine.textContent = problem;
    if (frames) this.#screen.show(frames);
    this.#recording.turns.push(...savedTurns);
    if (savedTurns.length)
      draftsOf(this.#recording.story).set(`live/${this.#playerId}`, this.#recording);
  }

  /** Turns that were played in a workflow wait until that workflow is on show. */
  #addRecordings() {
    const [editor, drafts] = [this.#editor, draftsOf(this.#editor.storyName)];
    if (this.isPlaying || !editor.isEditable || editor.isOffline || !editor.showsOpenWorkflow)
      return;
    for (const [draftKey, recording] of drafts.ofKind("live")) {
      if (recording.workflowKey !== editor.workflowKey) continue;
      drafts.delete(draftKey); // If the edit fails, the turns are still among the story's branches.
      editor.runAction(() => addToScript(editor, recording), { keepsMessages: true });
    }
  }

  #onKey(event) {
    const isDown = event.type === "keydown";
    // A release always counts, or a key that is let go under Ctrl would stay held.
    if (event.key === "Tab" || (isDown && (event.ctrlKey || event.metaKey || event.altKey))) return;
    event.preventDefault();
    event.stopPropagation();
    if (this.#controls.takeKey(event) || !isDown) return;
    if (event.key === "Escape") this.stop();
    else if (event.key === "Enter") this.#eventInput.focus();
  }

  #submitEvent(event) {
    event.preventDefault();
    this.#hintLine.textContent = this.#controlsHint;
    this.#sendInput({ event: this.#eventInput.value });
    this.#eventInput.value = "";
    this.screen.focus();
  }

  /**
   * Sends the held key. Requests go in order, or a key's release could overtake its press. Input
   * that comes while one is under way is merged, so that a slow connection builds no backlog.
   */
  #sendInput({ pressed, event } = {}) {
    if (!this.isPlaying) return;
    const player = this.#playerId;
    if (this.#unsentInput?.player !== player || (event && this.#unsentInput.event)) {
      const input = (this.#unsentInput = { player });
      const send = () => {
        if (input === this.#unsentInput) this.#unsentInput = null;
        return callRoute("live", input);
      };
      const showError = (error) => (this.#hintLine.textContent = error.message);
      this.#requestQueue = this.#requestQueue.then(send).catch(showError);
    }
    const input = this.#unsentInput;
    Object.assign(input, { key: this.#controls.held, stop: this.#stopRequested });
    if (pressed && input.pressed !== "jump") input.pressed = pressed;
    if (event) input.event = event;
    return this.#requestQueue;
  }
}

const isSaved = (card) => card.state === "saved";

function controlsHint(keys, takesEvents, usesDecoder) {
  const sentences = [
    t("Arrows or WASD move."),
    keys.includes("jump") && t("Space jumps."),
    takesEvents && t("Enter types an event."),
    t("Escape stops, and what you played is kept as shots."),
    t("A gamepad works too."),
    usesDecoder && t("No live model knows this scene, so keys take longer to show."),
  ];
  return sentences.filter(Boolean).join(" ");
}

/** Adds the turns after the shot that they go on from, in one edit, which is one step to undo. */
function addToScript(editor, { after: turnId, turns }) {
  const cardIndex = editor.board.cards.findIndex((card) => card.turn?.id === turnId) + 1;
  const shotIndex = cardIndex - editor.firstScriptCardIndex;
  const isInPlace = turnId ? cardIndex > 0 : true;
  if (!isInPlace || shotIndex < 0 || !editor.scriptCards.slice(0, shotIndex).every(isSaved))
    return editor.addMessages({
      note: t("The script has changed, so live play is kept as a branch."),
    });
  const entries = turns.map(({ id, instruction, cells }) => ({
    typed: instruction,
    cells: { ...cells, lock: id },
  }));
  const options = { indexToSelect: cardIndex + entries.length - 1 };
  return editor.editScript((oldEntries) => oldEntries.splice(shotIndex, 0, ...entries), options);
}
