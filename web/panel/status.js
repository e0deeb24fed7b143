import { bulletList } from "../dialog.js";
import { element } from "../dom.js";
import { plural, t } from "../i18n.js";
import { callRoute } from "../server.js";
import { isPending } from "./cards.js";
import { startStory } from "./library.js";
import { chooseShotList } from "./review.js";
import { chooseScenario, startScenario } from "./scenarios.js";

const openingTurnNote = () =>
  t("This turn comes before the script, so edit it in the nodes that make it.");

/** What stands in the way of playing, and what was ignored. */
export class Notices {
  #editor;
  #renderedJson = "";
  root = element("div", { className: "animegamer-notices" });

  constructor(editor) {
    this.#editor = editor;
  }

  render() {
    const editor = this.#editor;
    const { storyContext, graph, board } = editor;
    const missingItems = storyContext ? graph.missingDependencies() : [];
    missingItems.push(...(board.pick_remarks ?? []));
    const noticesJson = JSON.stringify([
      Boolean(storyContext),
      editor.isOffline,
      graph.readOnlyReason,
      board.problem,
      board.remarks,
      missingItems,
    ]);
    if (noticesJson === this.#renderedJson) return;
    this.#renderedJson = noticesJson;

    const button = (label, action) =>
      element("button", { onclick: () => editor.runAction(action) }, label);
    const notice = (...parts) => element("div", { className: "animegamer-notice" }, ...parts);
    const collapsibleNotice = (title, lines, open) =>
      element(
        "details",
        { className: "animegamer-notice", open },
        element("summary", {}, title),
        bulletList(lines),
      );
    const remedyButton = graph.addsToStoryEnd
      ? button(t("Edit the whole story"), () => moveStoryIntoScript(editor))
      : !graph.loopOpenNode && button(t("Start a story"), () => startStory(editor));
    const offlineText = t(
      "ComfyUI doesn't answer. The panel reconnects by itself when ComfyUI is back.",
    );
    const notices = [
      editor.isOffline && notice(element("span", { role: "status" }, offlineText)),
      !storyContext &&
        element(
          "div",
          { className: "animegamer-welcome" },
          element("i", { className: "pi pi-file-import", ariaHidden: "true" }),
          element("b", {}, t("Drop a shot list here")),
          element(
            "p",
            {},
            t(
              "A spreadsheet, a screenplay or plain lines of text become a storyboard. You need no model.",
            ),
          ),
          element(
            "button",
            { className: "animegamer-primary", onclick: () => chooseShotList(editor) },
            t("Choose a list"),
          ),
          element(
            "p",
            {},
            t("Or type what happens, and a small built-in model, the starter world, draws it."),
          ),
          button(t("Start a story"), () => startStory(editor)),
          element("p", {}, t("Or play a short game that you can win or lose.")),
          element(
            "div",
            { className: "animegamer-scenario-buttons" },
            button(t("Play The Star Lantern"), () => startScenario(editor)),
            element("button", { onclick: () => chooseScenario(editor) }, t("Open a scenario")),
          ),
        ),
      storyContext &&
        graph.readOnlyReason &&
        notice(element("span", {}, graph.readOnlyReason), remedyButton),
      board.problem && notice(element("span", { className: "animegamer-down" }, board.problem)),
      missingItems.length &&
        collapsibleNotice(t("This workflow is missing something"), missingItems, true),
      board.remarks.length && collapsibleNotice(t("How the script was read"), board.remarks, false),
    ];
    this.root.replaceChildren(...notices.filter(Boolean));
  }
}

/** Puts the story so far in the script, locked, so that the script and the story agree. */
async function moveStoryIntoScript(editor) {
  const { graph } = editor;
  const oldText = graph.scriptNode.widgets.find((widget) => widget.name === "text").value;
  graph.setWidgets(graph.storyNode, { from: "start" });
  const { text } = await callRoute("branch", {
    ...graph.storyContext,
    ...(await graph.loopContext()),
    lock: true,
  });
  if (text)
    graph.setWidgets(graph.scriptNode, {
      text: `${oldText.replace(/^/gm, "# ")}\n${text}`,
      file: "",
    });
  editor.refresh();
}

/** Progress and Cancel while a run lasts; otherwise what is left to draw, or the last mistake. */
export class RunProgress {
  #editor;
  #statusText = element("span", { role: "status" });
  #progressBar = element("progress", { max: 1, ariaLabel: t("Progress") });
  #cancelButton = element("button", { onclick: () => this.#editor.cancel() }, t("Cancel"));
  #renderButton = element(
    "button",
    {
      className: "animegamer-primary",
      onclick: () => this.#editor.runAction(() => this.#editor.queueRender()),
    },
    t("Render"),
  );
  #progressRow = element(
    "div",
    { className: "animegamer-progress" },
    this.#statusText,
    this.#progressBar,
    this.#cancelButton,
    this.#renderButton,
  );
  #errorLine = element("p", { role: "alert", className: "animegamer-down" });
  #noteLine = element("p", { role: "status", className: "animegamer-hint" });
  root = element("div", {}, this.#errorLine, this.#noteLine, this.#progressRow);

  constructor(editor) {
    this.#editor = editor;
  }

  render(runProgress) {
    const { messages, isEditable, scriptCards, firstScriptCardIndex } = this.#editor;
    const { selectedCard } = this.#editor;
    const { error = "", note = "", stopReason } = messages;
    const pendingCount = scriptCards.filter(isPending).length;
    const hasUnsavedShots = isEditable && scriptCards.some((card) => card.state !== "saved");
    this.#errorLine.textContent = error;
    this.#noteLine.textContent =
      stopReason && !runProgress
        ? `${stopReason} ${keptShotsText(scriptCards.length, pendingCount)}`
        : note || (isEditable && selectedCard && !selectedCard.in_script ? openingTurnNote() : "");
    this.#progressRow.hidden = !runProgress && !hasUnsavedShots;
    this.#progressBar.hidden = this.#cancelButton.hidden = !runProgress;
    this.#renderButton.hidden = Boolean(runProgress);
    if (runProgress?.shotNumber) {
      const turnNumber = firstScriptCardIndex + runProgress.shotNumber;
      const turnCount = firstScriptCardIndex + runProgress.shotCount;
      this.#statusText.textContent = runProgress.isAlone
        ? t("Drawing turn {number}", { number: turnNumber })
        : t("Drawing turn {number} of {total}", { number: turnNumber, total: turnCount });
      this.#progressBar.value = runProgress.fraction;
    } else if (runProgress) {
      this.#statusText.textContent = runProgress.hasStarted
        ? t("Running the nodes before the first shot")
        : t("Waiting for ComfyUI");
      this.#progressBar.removeAttribute("value");
    } else {
      this.#statusText.textContent = pendingCount
        ? plural(pendingCount, "{count} shot to draw", "{count} shots to draw")
        : t("Press Render to bring the story up to date. No shot needs drawing.");
    }
  }
}

function keptShotsText(shotCount, pendingCount) {
  const keptCount = shotCount - pendingCount;
  if (!keptCount) return t("No shot was finished, and the script is kept.");
  if (!pendingCount) return t("Every shot keeps the takes that it had.");
  return plural(keptCount, "{count} finished shot is kept.", "{count} finished shots are kept.");
}
