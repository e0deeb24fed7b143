import { element, iconButton } from "../dom.js";
import { t } from "../i18n.js";
import { callRoute } from "../server.js";
import { isPending } from "./cards.js";
import { FigureHandle, NO_ADJUSTMENT } from "./layout_figure.js";
import { pickedTakeOf, showsLoopTake } from "./stage_takes.js";

/** Covers the viewer with the selected shot's layout, whose figures can be moved. */
export class LayoutArranger {
  #editor;
  #isOpen = false;
  #covered = {}; // the stage and the take that were last under the cover
  #layout = null; // the answer of the route "layout", with the id of its `shot`
  #requestedKey = "";
  #unsavedCount = 0;
  #figures = [];
  #backdrop = element("img", { alt: "" });
  #frame = element("div", { className: "animegamer-layout-frame" });
  #cover = element("div", { className: "animegamer-layout", hidden: true }, this.#frame);
  #toggleButton = iconButton("arrows-alt", t("Arrange the figures"), () => {
    this.#isOpen = !this.#isOpen;
    this.render();
  });
  #resetButton = iconButton("replay", t("Reset the layout"), () => {
    this.#figures.forEach((figure) => figure.adjust(NO_ADJUSTMENT));
    this.#save();
  });
  #buttons = element(
    "div",
    { className: "animegamer-layout-buttons" },
    this.#resetButton,
    this.#toggleButton,
  );
  elements = [this.#cover, this.#buttons];

  constructor(editor) {
    this.#editor = editor;
    this.#toggleButton.append(t("Arrange"));
    this.#resetButton.append(t("Reset"));
    this.#cover.onkeydown = ({ key }) => {
      if (key !== "Escape") return;
      this.#toggleButton.click();
      this.#toggleButton.focus();
    };
  }

  render() {
    this.#closeForNewTake();
    const { selectedCard: card, selectedIndex, isEditable, board, workflowKey } = this.#editor;
    const canArrange = Boolean(isEditable && board.has_layout && card?.in_script && !card.locked);
    const isShown = canArrange && this.#isOpen;
    this.#buttons.hidden = !canArrange;
    this.#toggleButton.ariaPressed = String(isShown);
    this.#cover.hidden = !(isShown && this.#layout?.shot === card.id);
    this.#resetButton.hidden = this.#cover.hidden || !this.#figures.length;
    const key = isShown
      ? JSON.stringify([workflowKey, selectedIndex, card.id, card.own_key, card.turn?.id])
      : "";
    if (key === this.#requestedKey || this.#isBusy) return;
    this.#requestedKey = key;
    if (isShown) this.#load(card.id, key);
  }

  close() {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    this.render();
  }

  /** The cover must not hide a take that the artist has just brought, picked or gone to draw. */
  #closeForNewTake() {
    const { selectedCard: card, board } = this.#editor;
    const take = pickedTakeOf(card);
    const isOtherTake = take && take.stage !== "layout" && !showsLoopTake(card);
    const { stage, file } = this.#covered;
    if (board.stage !== stage || (isOtherTake && take.file !== file)) this.#isOpen = false;
    this.#covered = { stage: board.stage, file: take?.file };
  }

  /** While this is true, the figures are ahead of the script. */
  get #isBusy() {
    return this.#unsavedCount > 0 || this.#figures.some((figure) => figure.isMoving);
  }

  async #load(shot, key) {
    try {
      const layout = await this.#editor.callRoute("layout", { shot });
      if (key !== this.#requestedKey) return;
      if (this.#isBusy) this.#requestedKey = "";
      else this.#show({ ...layout, shot });
      this.render();
    } catch (error) {
      if (key !== this.#requestedKey) return;
      this.#isOpen = false;
      this.#editor.addMessages({ error: error.message });
    }
  }

  #show(layout) {
    const focusedName = this.#figures.find((figure) => figure.hasFocus)?.name;
    const isSameShot = layout.shot === this.#layout?.shot;
    this.#layout = layout;
    // The same elements are kept if they can be, so that a click that has begun is not lost.
    const oldFigures = isSameShot ? this.#figures : [];
    const isSameCast =
      oldFigures.length === layout.figures.length &&
      layout.figures.every(({ name }, index) => oldFigures[index].name === name);
    if (!isSameCast || !oldFigures.length) {
      this.#figures = layout.figures.map(({ name }) => new FigureHandle(name, () => this.#save()));
      this.#frame.replaceChildren(
        this.#backdrop,
        ...this.#figures.map((figure) => figure.picture),
        ...this.#figures.map((figure) => figure.handle),
      );
      this.#figures.find((figure) => figure.name === focusedName)?.handle.focus();
    }
    this.#backdrop.src = layout.backdrop;
    this.#frame.style.setProperty("--aspect", String(layout.width / layout.height));
    this.#figures.forEach((figure, index) => figure.show(layout, layout.figures[index]));
  }

  async #save() {
    const [editor, { shot }] = [this.#editor, this.#layout];
    const adjustments = Object.fromEntries(
      this.#figures.map(({ name, adjustment }) => [name, adjustment]),
    );
    this.#unsavedCount++;
    await editor.runAction(async () => {
      const cells = await callRoute("layout-cells", { adjustments });
      const index = editor.scriptCards.findIndex((card) => card.id === shot);
      if (index < 0) throw new Error(t("That shot is no longer in the script."));
      const oldCells = editor.scriptCards[index].cells;
      if (Object.entries(cells).every(([name, text]) => text === (oldCells[name] ?? ""))) return;
      // Dragging a figure must not start a model on other shots that are waiting.
      const othersWait = editor.scriptCards.some((card) => card.id !== shot && isPending(card));
      const draw = editor.board.draws_only_layouts || !othersWait;
      const isEdited = await editor.editScript((entries) => (entries[index].cells = cells), {
        draw,
      });
      if (isEdited && !draw && editor.board.draws_alone && isPending(editor.scriptCards[index]))
        await editor.queueRender({ only: editor.firstScriptCardIndex + index + 1 });
    });
    this.#unsavedCount--;
    this.#requestedKey = ""; // The script may have rounded the change, or refused it.
    this.render();
  }
}
