import { element } from "../dom.js";
import { commaList, t } from "../i18n.js";
import { stillUrl } from "../server.js";
import { otherBranches } from "./branches.js";
import { isContinuation, isPending } from "./cards.js";
import {
  hasChangedStill,
  pickedTakeOf,
  pickLabel,
  showsDamagedTake,
  showsLoopTake,
  showsPendingTake,
  STAGES,
  takesOfStage,
} from "./stage_takes.js";
import { acceptDroppedTakes } from "./stage_tools.js";
import { moveShot } from "./tools.js";

const CARD_PITCH_PX = 102; // from one card to the next
const OFFSCREEN_CARD_COUNT = 3;

const hasStageLabel = (stage) =>
  ({ layout: t("has a layout"), still: t("has a still"), clip: t("has a clip") })[stage];
/** Several takes of one stage are each labelled as a take, which doesn't name that stage. */
const hasOnlyRetakes = ({ takes }) => takes.length > 1 && takes[0].stage === takes.at(-1).stage;

/** The filmstrip. Only the cards in sight exist, so a thousand turns cost no more than ten. */
export class TurnStrip {
  #editor;
  #optionsByIndex = new Map(); // each is { cardJson, option }
  #renderedSelection = null;
  #draggedIndex = null;
  #track = element("div");
  root = element(
    "div",
    {
      className: "animegamer-strip",
      role: "listbox",
      ariaLabel: t("Turns"),
      ariaOrientation: "horizontal",
      tabIndex: 0,
    },
    this.#track,
  );

  constructor(editor) {
    this.#editor = editor;
    this.root.onscroll = () => this.#renderVisibleCards();
    this.root.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
    new ResizeObserver(() => this.render(true)).observe(this.root);
  }

  render(wasResized = false) {
    const { board, selectedIndex, storyContext } = this.#editor;
    this.root.hidden = !board.cards.length;
    this.#track.style.width = `${board.cards.length * CARD_PITCH_PX - 6}px`;
    const selection = `${storyContext?.story}/${selectedIndex}`;
    if (wasResized || selection !== this.#renderedSelection) {
      this.#renderedSelection = selection;
      const minScroll = (selectedIndex + 1.4) * CARD_PITCH_PX - this.root.clientWidth;
      const maxScroll = (selectedIndex - 0.4) * CARD_PITCH_PX;
      this.root.scrollLeft = Math.min(Math.max(this.root.scrollLeft, minScroll), maxScroll);
    }
    this.root.setAttribute("aria-activedescendant", `animegamer-turn-${selectedIndex}`);
    this.#renderVisibleCards();
  }

  #onWheel(event) {
    if (event.deltaX || this.root.scrollWidth <= this.root.clientWidth) return;
    event.preventDefault();
    this.root.scrollLeft += event.deltaY;
  }

  #renderVisibleCards() {
    const { board, selectedIndex, storyContext, isEditable } = this.#editor;
    const firstIndex = Math.max(
      Math.floor(this.root.scrollLeft / CARD_PITCH_PX) - OFFSCREEN_CARD_COUNT,
      0,
    );
    const endIndex = Math.min(
      firstIndex + Math.ceil(this.root.clientWidth / CARD_PITCH_PX) + 2 * OFFSCREEN_CARD_COUNT,
      board.cards.length,
    );
    const cardJsonAt = (index) =>
      JSON.stringify([
        storyContext.story,
        isEditable,
        board.cards[index],
        this.#hasBranchAfter(index),
      ]);
    for (const [index, entry] of this.#optionsByIndex) {
      if (index >= firstIndex && index < endIndex && entry.cardJson === cardJsonAt(index)) continue;
      entry.option.remove();
      this.#optionsByIndex.delete(index);
    }
    for (let index = endIndex - 1; index >= firstIndex; index--) {
      if (!this.#optionsByIndex.has(index)) {
        const option = this.#createOption(board.cards[index], index);
        this.#track.insertBefore(option, this.#optionsByIndex.get(index + 1)?.option ?? null);
        this.#optionsByIndex.set(index, { cardJson: cardJsonAt(index), option });
      }
      const { option } = this.#optionsByIndex.get(index);
      option.ariaSelected = String(index === selectedIndex);
      option.ariaSetSize = board.cards.length;
    }
  }

  #hasBranchAfter(index) {
    return otherBranches(this.#editor.board).some(
      (branch) => branch.shared_turn_count === index + 1,
    );
  }

  #createOption(card, index) {
    const editor = this.#editor;
    const take = pickedTakeOf(card);
    const marks = [
      isContinuation(card) && ["link", t("continues the shot before")],
      card.locked && ["lock", t("locked")],
      card.stale && showsLoopTake(card) && ["history", t("stale")],
      hasChangedStill(card) && ["history", t("its still has changed")],
      take?.reworded && !showsLoopTake(card) && ["history", t("drawn for other words")],
      take?.source === "brought" && ["upload", t("your own take")],
      (card.reply ?? card).cells.dialogue && ["comment", t("with dialogue")],
      isPending(card) && [
        "hourglass",
        card.turn?.takes.length ? t("out of date") : t("not drawn yet"),
      ],
      this.#hasBranchAfter(index) && ["share-alt", t("where another branch begins")],
    ].filter(Boolean);
    const markLabels = marks.map(([, markLabel]) => markLabel);
    const takeLabel = pickLabel(card, editor.graph.hasDecoder);
    if (takeLabel) markLabels.push(takeLabel.toLowerCase());
    const furthestStage = card.takes.at(-1)?.stage;
    const namesFurthestStage = take?.stage === furthestStage && !hasOnlyRetakes(card);
    if (take && !namesFurthestStage && !editor.graph.hasDecoder)
      markLabels.push(hasStageLabel(furthestStage));
    const stageBar = (stage) =>
      element("u", { className: takesOfStage(card, stage).length ? "animegamer-lit" : "" });
    const label = commaList([
      t("Shot {shot}: {summary}", { shot: card.label, summary: card.summary }),
      ...markLabels,
    ]);
    const option = element(
      "div",
      {
        id: `animegamer-turn-${index}`,
        role: "option",
        ariaLabel: label,
        title: label,
        ariaPosInSet: index + 1,
      },
      take && !showsDamagedTake(card)
        ? element("img", {
            src: stillUrl(editor.storyContext.story, take.file),
            alt: "",
            draggable: false,
          })
        : element("p", {}, card.summary),
      element("b", {}, card.label),
      element(
        "span",
        {},
        ...[...new Set(marks.map(([icon]) => icon))].map((icon) =>
          element("i", { className: `pi pi-${icon}` }),
        ),
      ),
      takeLabel && element("small", {}, takeLabel),
      take &&
        !editor.graph.hasDecoder &&
        element("div", { className: "animegamer-reached" }, ...STAGES.map(stageBar)),
    );
    option.classList.toggle("animegamer-pending", showsPendingTake(card));
    option.style.left = `${index * CARD_PITCH_PX}px`;
    option.onclick = () => editor.select(index);
    acceptDroppedTakes(editor, option, () => card);
    if (editor.isEditable && card.in_script) this.#makeMovable(option, index);
    return option;
  }

  #makeMovable(option, index) {
    const editor = this.#editor;
    option.draggable = true;
    option.ondragstart = () => void (this.#draggedIndex = index);
    option.ondragend = () => (this.#draggedIndex = null);
    option.ondrop = () => {
      const fromIndex = this.#draggedIndex;
      if (fromIndex !== null && fromIndex !== index)
        editor.runAction(() =>
          moveShot(
            editor,
            fromIndex - editor.firstScriptCardIndex,
            index - editor.firstScriptCardIndex,
          ),
        );
    };
  }
}
