import { api } from "../../../scripts/api.js";
import { app } from "../../../scripts/app.js";
import { applyCardEdits, lastCardEditIdOf, setLastCardEditId } from "../card_edits.js";
import { commaList, t } from "../i18n.js";
import { callRoute, ServerUnreachable } from "../server.js";
import { WorkflowGraph } from "../graph.js";
import { isPending } from "./cards.js";
import { UndoHistory } from "./history.js";
import { askAboutLaterTurns } from "./later_turns.js";
import { identifyOpenWorkflow, requireOpenWorkflow } from "./open_workflow.js";
import { errorMessageOf } from "./refusals.js";
import { RunTracker, waitForPromptOutcome } from "./runs.js";

const EMPTY_BOARD = { cards: [], branches: [], remarks: [], head: null };

/**
 * What the panel shows and does. The Script node holds the shots and the story's folder holds the
 * takes; nothing is kept here that either could contradict.
 */
export class StoryEditor {
  graph = new WorkflowGraph();
  storyContext = null; // the workflow's story and script, as the server's routes take them
  storyName = "";
  workflowKey = "";
  board = EMPTY_BOARD;
  history = null;
  selectedIndex = -1;
  isOffline = false;
  storyOpening = null; // while the panel opens a story, a promise of whether it could
  updates = new EventTarget(); // fires "update" when the board or a run's progress may have changed

  #messagesByStoryName = new Map();
  #loopContext = {};
  #graphFingerprint = "";
  #lastEditId = ""; // the last card edit that the script on show has seen
  #savedBoard = null; // the board that the story's folder was last brought in step with
  #onChange;
  #onStoryOpening;
  #jobQueue = Promise.resolve();
  #refreshIsQueued = false;
  #selectsNewTurn = false;
  #lifetime = new AbortController();

  constructor({ onChange, onProgress, onStoryOpening }) {
    const withUpdateEvent = (callback) => () => {
      callback();
      this.updates.dispatchEvent(new Event("update"));
    };
    [this.#onChange, this.#onStoryOpening] = [withUpdateEvent(onChange), onStoryOpening];
    const onRunEnded = (storyName, messages) => this.addMessages(messages, storyName);
    this.runTracker = new RunTracker({
      onProgress: withUpdateEvent(onProgress),
      onRunEnded,
      onStoryFolderChanged: () => this.refresh(),
      signal: this.signal,
    });
    api.addEventListener("reconnecting", () => this.refresh(), { signal: this.signal });
  }

  /** For the panel's listeners on the page and on ComfyUI, which `dispose` removes. */
  get signal() {
    return this.#lifetime.signal;
  }

  dispose() {
    this.#lifetime.abort();
  }

  /** What there is to say about the story on show: an `error`, a `note` or a `stopReason`. */
  get messages() {
    return this.#messagesByStoryName.get(this.storyName) ?? {};
  }

  /** False for a moment after another workflow is opened. */
  get showsOpenWorkflow() {
    return identifyOpenWorkflow().workflowKey === this.workflowKey;
  }

  get selectedCard() {
    return this.board.cards[this.selectedIndex];
  }

  get isEditable() {
    return Boolean(this.storyContext) && !this.graph.readOnlyReason && !this.board.problem;
  }

  /** How many cards come before the script's first shot. */
  get firstScriptCardIndex() {
    return this.board.cards.filter((card) => !card.in_script).length;
  }

  get scriptCards() {
    return this.board.cards.slice(this.firstScriptCardIndex);
  }

  select(index) {
    this.selectedIndex = Math.max(0, Math.min(index, this.board.cards.length - 1));
    if (this.storyContext)
      sessionStorage.setItem(`AnimeGamer.turn.${this.storyContext.story}`, this.selectedIndex);
    this.#onChange();
  }

  /** The open workflow, as the panel's routes take it. */
  get requestFields() {
    return { ...this.storyContext, ...this.#loopContext };
  }

  /** Calls one of the panel's routes about the open workflow. */
  callRoute(route, extraFields = {}) {
    return callRoute(route, { ...this.requestFields, ...extraFields });
  }

  /** Adds to a story's messages. Those of another story wait until it is shown. */
  addMessages(messages, storyName = this.storyName) {
    this.#messagesByStoryName.set(storyName, {
      ...this.#messagesByStoryName.get(storyName),
      ...messages,
    });
    this.#onChange();
  }

  /** Resolves once the actions and refreshes that are queued by now have ended. */
  get jobsFinished() {
    return this.#jobQueue;
  }

  followWorkflow() {
    if (this.#boardIsStale()) this.refresh();
  }

  refresh() {
    if (this.#refreshIsQueued) return;
    this.#refreshIsQueued = true;
    this.#enqueue(() => {
      this.#refreshIsQueued = false;
      return this.#loadBoard();
    });
  }

  /**
   * Runs one of the user's actions, after any that came before, and only on the workflow that is
   * open now. Resolves to false if it failed.
   */
  runAction(action, { keepsStopReason = false, keepsMessages = false } = {}) {
    const { storyName, workflowKey } = identifyOpenWorkflow();
    const job = async () => {
      requireOpenWorkflow(workflowKey);
      const { stopReason } = keepsStopReason
        ? (this.#messagesByStoryName.get(storyName) ?? {})
        : {};
      if (!keepsMessages) this.#messagesByStoryName.set(storyName, { stopReason });
      if (this.#boardIsStale()) await this.#loadBoard();
      return !this.isOffline && action();
    };
    return this.#enqueue(job, storyName);
  }

  /** Runs `openStory`, which opens a story in a new tab. Commands can be typed for it meanwhile. */
  async whileOpeningStory(openStory, { isSameStory = false } = {}) {
    const attempt = Promise.resolve().then(openStory);
    this.storyOpening = Promise.allSettled([attempt]).then(async ([{ reason: error }]) => {
      await this.#enqueue(() => this.#loadBoard().finally(() => (this.storyOpening = null)));
      if (error) this.addMessages({ error: error.message });
      return !error;
    });
    this.#onStoryOpening(isSameStory);
    await Promise.allSettled([attempt]);
  }

  /**
   * `rearrange` changes a list of entries, one for each shot, as the route "edit" takes them.
   * Shots that then need drawing are drawn, unless some were already waiting before the edit.
   * Resolves to whether the script took the edit.
   */
  async editScript(
    rearrange,
    { draw = !this.scriptCards.some(isPending), indexToSelect, cardEdit } = {},
  ) {
    const entries = this.scriptCards.map(({ id }) => ({ id }));
    rearrange(entries);
    const { text, ignored: ignoredWords } = await this.callRoute("edit", { entries });
    if (!(await this.proposeScript(text, cardEdit))) return false;
    if (ignoredWords.length)
      this.addMessages({
        note: t("This world can't draw these words, so it ignored them: {words}", {
          words: commaList(ignoredWords),
        }),
      });
    if (indexToSelect !== undefined) this.select(indexToSelect);
    if (draw && this.scriptCards.some((card) => card.state !== "saved"))
      await this.queueRender().catch((error) => this.addMessages({ error: errorMessageOf(error) }));
    return true;
  }

  /** Makes `text` the script. If that would cost unchanged shots their takes, it asks first. */
  async proposeScript(text, cardEdit) {
    const { cards } = await this.callRoute("board", { text, file: "" });
    const oldCardsById = new Map(this.scriptCards.map((card) => [card.id, card]));
    const entryOf = (card) => {
      const oldCard = oldCardsById.get(card.id);
      // `own_key` is a hash of what the renderer gets from the shot itself, without earlier turns.
      const isUnchanged = oldCard && !oldCard.locked && oldCard.own_key === card.own_key;
      const losesTake = isUnchanged && isPending(card) && !isPending(oldCard);
      return losesTake ? { id: card.id, cells: { lock: oldCard.turn.id } } : { id: card.id };
    };
    const entries = cards.filter((card) => card.in_script).map(entryOf);
    const lostTakeCount = entries.filter((entry) => entry.cells).length;
    const choice = lostTakeCount ? await askAboutLaterTurns(lostTakeCount) : "redraw";
    if (!choice) return false;
    if (choice === "lock") ({ text } = await this.callRoute("edit", { text, file: "", entries }));
    await this.setScript({ text, cardEdit });
    return true;
  }

  async setScript({ text, lastEdit: lastEditId = this.#lastEditId, cardEdit }) {
    requireOpenWorkflow(this.workflowKey);
    if (this.#storyContextIsStale())
      throw new Error(
        t("The workflow has changed meanwhile, so your edit was not saved. Make the edit again."),
      );
    const { file } = this.storyContext;
    await this.save(); // so that the user can return to this branch as it is
    this.history.add(await this.applyScriptStep({ text, lastEdit: lastEditId, cardEdit }));
    if (file)
      this.addMessages({
        note: t("The script is now in the Script node, not in {file}.", { file }),
      });
  }

  /** Takes one step in `direction`, which is "undo" or "redo". */
  stepHistory(direction) {
    return this.history?.step(direction, this);
  }

  async queueRender(runOptions) {
    requireOpenWorkflow(this.workflowKey);
    this.addMessages({ stopReason: "" });
    this.runTracker.trackPrompt(await this.graph.queueLoop(runOptions), this.storyName);
  }

  /** Plays a sentence if the cards can't be edited. Resolves to whether the workflow took it. */
  async playSentence(sentence) {
    const [{ storyName }, { appends }] = [this, this.graph.sentenceWidget];
    const promptId = await this.runAction(() => this.graph.queueSentence(sentence));
    if (!promptId) return false;
    this.runTracker.trackPrompt(promptId, storyName);
    this.#selectsNewTurn = true;
    if (appends) return true;
    // Only the run reads the sentence. If ComfyUI goes away meanwhile, the text node still has it.
    const { failure } = await waitForPromptOutcome(promptId).catch(() => ({}));
    if (failure) this.addMessages({ error: failure.exception_message.trim() }, storyName);
    return !failure;
  }

  /** Cancels the story's runs at once, without waiting for other actions. */
  cancel() {
    const cancellation = this.runTracker.cancel(this.storyName);
    this.runAction(() =>
      cancellation.then(() => this.addMessages({ stopReason: t("Cancelled.") })),
    );
  }

  /** Saves what the panel shows into the story's folder. */
  async save() {
    if (this.isEditable && this.board !== this.#savedBoard) await this.reloadBoard({ save: true });
  }

  /**
   * Sets the script, and gives the step of history that reverses this. `lastEdit` is the id of the
   * last card edit that the text has seen. `cardEdit` has the id of a `shot`, and the names of the
   * `cells` that the text has new words for.
   */
  async applyScriptStep({
    text,
    file = "",
    lastEdit: lastEditId = "",
    cardEdit,
    selected: selectedIndex,
  }) {
    const reverseStep = { ...this.#currentScriptStep(), cardEdit };
    for (const cell of cardEdit?.cells ?? []) {
      const before = this.scriptCards.find((card) => card.id === cardEdit.shot)?.cells[cell];
      const response = await this.callRoute("card-edits", {
        ...{ text, file, last_edit: lastEditId, page: api.clientId },
        new_edit: { shot: cardEdit.shot, cell, before: before ?? "" },
      });
      lastEditId = response.last_edit;
      if (response.text !== undefined) [text, file] = [response.text, ""];
    }
    requireOpenWorkflow(this.workflowKey);
    setLastCardEditId(this.graph, lastEditId);
    this.graph.setWidgets(this.graph.scriptNode, { text, file });
    await this.#loadBoard({ save: true });
    this.select(selectedIndex ?? this.selectedIndex);
    return reverseStep;
  }

  #currentScriptStep() {
    const { text, file } = this.storyContext;
    return { text, file, lastEdit: this.#lastEditId, selected: this.selectedIndex };
  }

  #boardIsStale() {
    const graph = new WorkflowGraph();
    const hasChanged =
      graph.fingerprint !== this.#graphFingerprint || lastCardEditIdOf(graph) !== this.#lastEditId;
    return this.isOffline || hasChanged || this.#storyContextIsStale();
  }

  #storyContextIsStale() {
    const graph = new WorkflowGraph();
    const isSameWorkflow =
      graph.storyNode === this.graph.storyNode &&
      graph.readOnlyReason === this.graph.readOnlyReason;
    return (
      !isSameWorkflow || JSON.stringify(graph.storyContext) !== JSON.stringify(this.storyContext)
    );
  }

  /** Loads the board in the middle of an action, which must not go on in another workflow. */
  reloadBoard(options) {
    requireOpenWorkflow(this.workflowKey);
    return this.#loadBoard(options);
  }

  async #loadBoard({ save = false } = {}) {
    const graph = new WorkflowGraph();
    const { storyContext, fingerprint } = graph;
    const [{ storyName, workflowKey }, lastEditId] = [
      identifyOpenWorkflow(graph),
      lastCardEditIdOf(graph),
    ];
    const isSameWorkflow = workflowKey === this.workflowKey;
    const loopContext = await graph.loopContext();
    const [route, extraFields] = save
      ? ["save", { workflow: app.graph.serialize(), last_edit: lastEditId }]
      : ["board", {}];
    let [board, isOffline] = [EMPTY_BOARD, false];
    try {
      if (storyContext)
        board = await callRoute(route, { ...storyContext, ...loopContext, ...extraFields });
      if (storyContext && !board.problem && board.last_edit !== lastEditId) {
        await applyCardEdits({ announce: !save });
        const gainedCardEdits =
          lastCardEditIdOf(graph) !== lastEditId &&
          identifyOpenWorkflow().workflowKey === workflowKey;
        if (gainedCardEdits) return await this.#loadBoard({ save });
      }
    } catch (error) {
      isOffline = error instanceof ServerUnreachable;
      if (!isOffline) board = { ...EMPTY_BOARD, problem: error.message };
      else if (isSameWorkflow) board = this.board;
    }

    const [oldFirstScriptCardIndex, hadProblem] = [this.firstScriptCardIndex, this.board.problem];
    if (this.#selectsNewTurn && board.head !== this.board.head)
      [this.selectedIndex, this.#selectsNewTurn] = [board.cards.length - 1, false];
    this.board = board;
    if (!isSameWorkflow) {
      this.history = storyContext && new UndoHistory(workflowKey);
      const lastDrawnIndex = board.cards.findLastIndex((card) => !isPending(card));
      this.selectedIndex = Number(
        sessionStorage.getItem(`AnimeGamer.turn.${storyContext?.story}`) ?? lastDrawnIndex,
      );
    } else if (storyContext?.text !== undefined && this.storyContext.text !== undefined) {
      const isEditedByHand =
        storyContext.text !== this.storyContext.text && lastEditId === this.#lastEditId;
      if (isEditedByHand && !save) this.history.addTypingStep(this.#currentScriptStep());
      if (!board.problem && !hadProblem && this.selectedIndex >= oldFirstScriptCardIndex)
        this.selectedIndex += this.firstScriptCardIndex - oldFirstScriptCardIndex;
    }
    Object.assign(this, { graph, storyContext, storyName, workflowKey, isOffline });
    [this.#loopContext, this.#graphFingerprint, this.#lastEditId] = [
      loopContext,
      fingerprint,
      lastEditId,
    ];
    this.#savedBoard = save && !isOffline ? board : null;
    this.selectedIndex = Math.max(0, Math.min(this.selectedIndex, board.cards.length - 1));
  }

  #enqueue(job, storyName) {
    this.#jobQueue = this.#jobQueue
      .then(job)
      .catch((error) => {
        // A lost connection has a notice of its own, which goes when ComfyUI is back.
        if (error instanceof ServerUnreachable) this.isOffline = true;
        else this.addMessages({ error: errorMessageOf(error) }, storyName);
        return false;
      })
      .finally(this.#onChange);
    return this.#jobQueue;
  }
}
