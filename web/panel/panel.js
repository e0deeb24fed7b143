import { api } from "../../../scripts/api.js";
import { afterDialogsClose } from "../dialog.js";
import { element } from "../dom.js";
import { language } from "../i18n.js";
import { whenNotComposing } from "../ime.js";
import { StatBars } from "../stats.js";
import { AnimaticPlayer } from "./animatic.js";
import { AutoDraw } from "./auto_draw.js";
import { BranchList } from "./branches.js";
import { CastPage } from "./cast_page.js";
import { StatChart } from "./chart.js";
import { CommandBox } from "./command.js";
import { DirectorSwitch } from "./director.js";
import { StoryEditor } from "./editor.js";
import { FactsView } from "./facts.js";
import { FocusKeeper } from "./focus.js";
import { EndingCard, GoalList } from "./goals.js";
import { PanelHeader } from "./header.js";
import { LayoutArranger } from "./layout.js";
import { openStoryArchive } from "./library.js";
import { LivePlayer } from "./live.js";
import { QuestionView } from "./question.js";
import { ReplyBox } from "./reply.js";
import { reviewShotList } from "./review.js";
import { pickTake } from "./takes.js";
import { TurnViewer } from "./viewer.js";
import { stageTools } from "./stage_tools.js";
import { StageSwitch } from "./stages.js";
import { Notices, RunProgress } from "./status.js";
import { TurnStrip } from "./strip.js";
import { turnTools } from "./tools.js";
import { TurnEditor } from "./turn.js";

// ComfyUI has no one event for a widget that typing, undo or another extension has changed.
const POLL_MS = 300;

/** The Play tab of the sidebar. */
export class PlayPanel {
  #editor = new StoryEditor({
    onChange: () => this.#render(),
    onProgress: () => this.#renderProgress(),
    onStoryOpening: (isSameStory) => {
      this.#castPage.isOpen &&= isSameStory; // It would hide a new story's command box.
      this.#render();
      afterDialogsClose(() => this.#commandBox.focus());
    },
  });
  #viewer = new TurnViewer(this.#editor);
  #animatic = new AnimaticPlayer(this.#editor, () => this.#coverViewer());
  #arranger = new LayoutArranger(this.#editor);
  #castPage = new CastPage(this.#editor, () => this.#render());
  #autoDraw = new AutoDraw(this.#editor);
  #director = new DirectorSwitch(this.#editor, () => this.#render());
  #question = new QuestionView(this.#editor, this.#director);
  #commandBox = new CommandBox(this.#editor, this.#director, this.#question);
  #livePlayer = new LivePlayer(this.#editor, this.#commandBox);
  #progress = new RunProgress(this.#editor);
  #strip = new TurnStrip(this.#editor);
  #statBars = new StatBars();
  #chart = new StatChart(this.#editor);
  #statsDisplay = element(
    "div",
    { className: "animegamer-hud" },
    this.#statBars.root,
    this.#chart.root,
  );
  #views;
  #editingViews;
  #focusKeeper;
  #renderedWorkflowKey;
  #pollTimer;

  constructor() {
    const editor = this.#editor;
    const { signal } = editor;
    const [header, notices, branches] = [PanelHeader, Notices, BranchList].map(
      (View) => new View(editor),
    );
    const turnEditor = new TurnEditor(editor, (tool) => this.#useTool(tool));
    const stageSwitch = new StageSwitch(editor);
    const replyBox = new ReplyBox(editor, this.#director, this.#question);
    const factsView = new FactsView(editor, this.#director);
    const goalList = new GoalList(editor);
    const endingCard = new EndingCard(editor, () => this.#commandBox.focus());
    this.#views = [
      stageSwitch,
      header,
      notices,
      this.#viewer,
      replyBox,
      goalList,
      endingCard,
      factsView,
      this.#animatic,
      this.#strip,
      turnEditor,
      branches,
      this.#commandBox,
      this.#castPage,
      this.#arranger,
    ];
    this.#castPage.placeButton(stageSwitch.root, header.root);
    this.#editingViews = [header, this.#strip, branches, turnEditor, this.#castPage];
    this.#editingViews.push(replyBox, factsView);
    this.#viewer.root.append(...this.#arranger.elements);
    this.#viewer.root.append(this.#animatic.screen, this.#animatic.button);
    this.#viewer.root.append(this.#livePlayer.screen, this.#livePlayer.button);
    this.root = element(
      "div",
      { className: "animegamer-panel", tabIndex: -1, lang: language },
      header.root,
      this.#castPage.buttonRow,
      element(
        "div",
        { className: "animegamer-table" },
        ...[
          notices.root,
          this.#viewer.root,
          element("div", { className: "animegamer-story-text" }, replyBox.root, goalList.root),
          factsView.root,
          this.#animatic.root,
          this.#strip.root,
          branches.root,
          turnEditor.root,
          this.#statsDisplay,
          this.#castPage.root,
        ],
      ),
      element(
        "footer",
        {},
        this.#progress.root,
        endingCard.root,
        this.#commandBox.root,
        this.#livePlayer.root,
      ),
    );
    this.#focusKeeper = new FocusKeeper(this.root, signal);
    this.root.onkeydown = (event) => this.#onKey(event);
    for (const type of ["pointerdown", "focusin"])
      this.root.addEventListener(type, (event) => this.#onControlUse(event), { capture: true });
    this.root.onpaste = (event) => this.#onPaste(event);
    this.root.ondragover = (event) => event.preventDefault();
    this.root.ondrop = (event) => this.#onDrop(event);
    // A model, a list or a take may have been changed on disk while another program had the focus.
    window.addEventListener("focus", () => this.root.isConnected && editor.refresh(), { signal });
    api.addEventListener("reconnected", () => this.#reloadFailedMedia(), { signal });
    this.#render();
  }

  mount(container) {
    if (this.root.parentNode === container) return;
    container.style.height = "100%";
    container.replaceChildren(this.root);
    clearInterval(this.#pollTimer);
    this.#pollTimer = setInterval(() => {
      this.#editor.followWorkflow();
      this.#autoDraw.followBoard();
    }, POLL_MS);
    // Another workflow may have been opened while the panel was closed.
    this.root.ariaBusy = String(!this.#editor.showsOpenWorkflow);
    this.#editor.refresh();
    this.#editor.jobsFinished.then(() => (this.root.ariaBusy = "false"));
    this.#editor.runTracker.catchUp().then(() => this.#renderProgress());
    this.#viewer.setCovered(false);
  }

  unmount() {
    clearInterval(this.#pollTimer);
    this.#animatic.close();
    this.#viewer.setCovered(true);
    this.#livePlayer.stop();
    this.#castPage.isOpen = false;
    this.root.remove();
  }

  /** Ends this panel, so that another can take its place. */
  dispose() {
    this.unmount();
    this.#editor.dispose();
  }

  showCastPage() {
    this.#castPage.show(true);
  }

  followWorkflow() {
    if (this.root.isConnected) this.#editor.followWorkflow();
  }

  #reloadFailedMedia() {
    for (const image of this.root.querySelectorAll("img[src]")) {
      if (!image.naturalWidth) image.setAttribute("src", image.src);
    }
    for (const video of this.root.querySelectorAll("video")) if (video.error) video.load();
  }

  /** A view may hide, move or refill the box that a word is half typed in, so the views wait. */
  #render() {
    whenNotComposing(this.root, () => this.#renderViews());
    this.#renderProgress();
  }

  #renderViews() {
    const isOtherWorkflow = this.#renderedWorkflowKey !== this.#editor.workflowKey;
    if (isOtherWorkflow || this.#livePlayer.isPlaying || this.#castPage.isOpen)
      this.#animatic.close();
    this.#renderedWorkflowKey = this.#editor.workflowKey;
    this.#views.forEach((view) => view.render());
    this.#livePlayer.render();
    this.#coverViewer();
    this.#commandBox.root.hidden ||= this.#livePlayer.isPlaying;
    this.root.classList.toggle("animegamer-playing", this.#livePlayer.isPlaying);
    this.root.classList.toggle("animegamer-casting", !this.#castPage.root.hidden);
    if (this.root.isConnected) this.#autoDraw.followBoard();
    // The story's end must stay where it is while turns are being added to it.
    this.#editingViews.forEach((view) => (view.root.inert = this.#livePlayer.isPlaying));
    const { board, selectedIndex } = this.#editor;
    // While a turn is being drawn, the bars wait at the turn before.
    const statsCard = board.cards
      .slice(0, selectedIndex + 1)
      .findLast((card) => card.state !== "pending" && card.turn.stats);
    this.#statsDisplay.hidden = !statsCard;
    if (statsCard) {
      this.#statBars.render({
        ...statsCard.turn.stats,
        ...(statsCard !== this.#editor.selectedCard && { changes: {}, events: [] }),
      });
      this.#chart.render(board.cards, selectedIndex, statsCard.turn.stats.lead);
    }
    this.#focusKeeper.restore();
  }

  #coverViewer() {
    this.root.classList.toggle("animegamer-screening", this.#animatic.coversViewer);
    if (this.#animatic.coversViewer) this.#arranger.close();
    const isCovered = this.#livePlayer.isPlaying || this.#animatic.coversViewer;
    this.#viewer.setCovered(isCovered || !this.root.isConnected);
  }

  #renderProgress() {
    const { storyName, runTracker, isOffline } = this.#editor;
    const runProgress = isOffline ? null : runTracker.progressOf(storyName);
    this.#progress.render(runProgress);
    this.#viewer.renderProgress(runProgress);
    this.#focusKeeper.restore();
  }

  #onControlUse({ target }) {
    const playerParts = [this.#animatic.root, this.#animatic.button, this.#strip.root];
    const isPlayers = playerParts.some((part) => part.contains(target));
    if (!isPlayers && target.closest("button, input, textarea, select, label"))
      this.#animatic.pauseForEditing();
  }

  #useTool(tool) {
    const editor = this.#editor;
    this.#animatic.pauseForEditing();
    if (tool.run) editor.runAction(() => tool.isEnabled(editor) && tool.run(editor));
    if (tool.commandMode && tool.isEnabled(editor)) this.#commandBox.setMode(tool.commandMode);
  }

  #onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return; // ComfyUI handles these shortcuts
    event.stopPropagation(); // or Delete would also delete the selected node
    if (this.#livePlayer.isPlaying) {
      if (event.key === "Escape") this.#livePlayer.stop();
    } else if (event.target.matches("input, textarea, select")) {
      if (event.key === "Escape") (this.#strip.root.hidden ? this.root : this.#strip.root).focus();
    } else if (!(event.target.matches("button, summary") && [" ", "Enter"].includes(event.key))) {
      const action = this.#actionFor(event);
      if (action) event.preventDefault();
      action?.();
    }
  }

  #actionFor({ key, shiftKey }) {
    const editor = this.#editor;
    const tool =
      this.#castPage.root.hidden &&
      [...stageTools(), ...turnTools()].find(
        (candidate) => candidate.shortcut.toLowerCase() === key.toLowerCase(),
      );
    if (tool) return () => this.#useTool(tool);
    if (/^[1-9]$/.test(key) && editor.selectedCard?.takes[key - 1])
      return () => editor.runAction(() => pickTake(editor, key - 1));
    return {
      arrowleft: () => editor.select(editor.selectedIndex - 1),
      arrowright: () => editor.select(editor.selectedIndex + 1),
      home: () => editor.select(0),
      end: () => editor.select(Infinity),
      " ": () => this.#animatic.togglePlayback(),
      enter: () => this.#commandBox.focus(),
      u: () => editor.runAction(() => editor.stepHistory(shiftKey ? "redo" : "undo")),
    }[key.toLowerCase()];
  }

  #onPaste(event) {
    event.stopPropagation(); // or ComfyUI would paste nodes
    const text = event.clipboardData.getData("text/plain");
    if (text && !event.target.matches("input, textarea"))
      reviewShotList(this.#editor, new Blob([text]));
  }

  #onDrop(event) {
    const [file] = event.dataTransfer.files;
    if (/\.(json|png|mp4|webp)$/i.test(file?.name)) return; // a workflow, for ComfyUI to open
    event.preventDefault();
    if (!file) return;
    if (/\.zip$/i.test(file.name)) openStoryArchive(this.#editor, file);
    else reviewShotList(this.#editor, file);
  }
}
