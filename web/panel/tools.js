import { t } from "../i18n.js";
import { isContinuation, isPending } from "./cards.js";
import { drawAgain } from "./takes.js";

const selectedShotIndex = (editor) => editor.selectedIndex - editor.firstScriptCardIndex;
const isInScript = (editor) => editor.isEditable && editor.selectedCard?.in_script;
const isDrawn = (editor) =>
  isInScript(editor) &&
  editor.board.cards.slice(0, editor.selectedIndex + 1).every((card) => !isPending(card));
const isDrawnAlone = (editor) =>
  isInScript(editor) && editor.board.draws_alone && !isPending(editor.selectedCard);
const hasTake = (editor) =>
  (isDrawn(editor) || isDrawnAlone(editor)) && editor.selectedCard.turn.takes.length > 0;
const pickedTake = ({ selectedCard: { turn } }) => turn.takes[turn.picked];

export function moveShot(editor, fromIndex, toIndex) {
  const rearrange = (entries) => entries.splice(toIndex, 0, ...entries.splice(fromIndex, 1));
  return editor.editScript(rearrange, { indexToSelect: editor.firstScriptCardIndex + toIndex });
}

export function toggleAllLocks(editor) {
  const scriptCards = editor.scriptCards;
  const shouldUnlock = scriptCards.every((card) => card.locked || !card.can_lock);
  const setLock = (entry, index) => {
    const { locked, can_lock, turn } = scriptCards[index];
    if (shouldUnlock || (can_lock && !locked)) entry.cells = { lock: shouldUnlock ? "" : turn.id };
  };
  return editor.editScript((entries) => entries.forEach(setLock), { draw: false });
}

function setCells(editor, cells, options) {
  return editor.editScript(
    (entries) => (entries[selectedShotIndex(editor)].cells = cells),
    options,
  );
}

function toggleLock(editor) {
  return setCells(
    editor,
    { lock: editor.selectedCard.locked ? "" : editor.selectedCard.turn.id },
    { draw: false },
  );
}

function toggleTransition(editor) {
  return setCells(editor, {
    transition: isContinuation(editor.selectedCard) ? "" : "continue",
    lock: "",
  });
}

/** Draws a stale shot again: by unlocking it if it is locked, and otherwise with a retake. */
export function redrawStaleShot(editor) {
  if (!editor.selectedCard.locked) return drawAgain(editor, "retake");
  return setCells(editor, { lock: "" }, { draw: true });
}

async function branchFromHere(editor) {
  await editor.editScript((entries) => entries.splice(selectedShotIndex(editor) + 1), {
    draw: false,
  });
  editor.addMessages({ note: t("Type what happens next. The old branch is kept.") });
}

/**
 * The tools for the selected turn. A tool's `commandMode` is what it sets the command box to, and
 * its `hint` is the tooltip, where the label alone would leave a newcomer guessing.
 */
export const turnTools = () => [
  {
    icon: "refresh",
    caption: t("Retake"),
    label: t("Retake"),
    hint: t("Draw another take of this shot. Its earlier takes are kept."),
    shortcut: "R",
    isEnabled: hasTake,
    run: (editor) => drawAgain(editor, "retake"),
  },
  {
    icon: "star",
    caption: t("Final"),
    label: t("Render at final quality"),
    hint: t("Draw the picked take again at the best quality, which is slower."),
    shortcut: "F",
    isEnabled: (editor) =>
      hasTake(editor) && editor.graph.hasDecoder && pickedTake(editor).quality !== "reference",
    run: (editor) => drawAgain(editor, "final"),
  },
  {
    icon: "lock",
    caption: t("Lock"),
    label: t("Lock"),
    hint: t("Lock this shot, so that it keeps its take when other shots or settings change."),
    shortcut: "L",
    isEnabled: (editor) => isInScript(editor) && editor.selectedCard.can_lock,
    isPressed: (editor) => editor.selectedCard?.locked,
    run: toggleLock,
  },
  {
    icon: "link",
    caption: t("Go on"),
    label: t("Continue the shot before"),
    hint: t("Make this shot continue from the one before it, with no cut."),
    shortcut: "C",
    isEnabled: (editor) => isInScript(editor) && editor.selectedIndex > 0,
    isPressed: (editor) => isContinuation(editor.selectedCard),
    run: toggleTransition,
  },
  {
    icon: "pencil",
    caption: t("Edit"),
    label: t("Edit"),
    hint: t("Edit what happens in this shot."),
    shortcut: "E",
    isEnabled: isInScript,
    commandMode: "edit",
  },
  {
    icon: "plus",
    caption: t("Insert"),
    label: t("Insert before"),
    hint: t("Insert a new shot before this one."),
    shortcut: "I",
    isEnabled: isInScript,
    commandMode: "insert",
  },
  {
    icon: "arrow-left",
    caption: t("Earlier"),
    label: t("Move earlier"),
    shortcut: "[",
    isEnabled: (editor) => isInScript(editor) && selectedShotIndex(editor) > 0,
    run: (editor) => moveShot(editor, selectedShotIndex(editor), selectedShotIndex(editor) - 1),
  },
  {
    icon: "arrow-right",
    caption: t("Later"),
    label: t("Move later"),
    shortcut: "]",
    isEnabled: (editor) =>
      isInScript(editor) && selectedShotIndex(editor) < editor.scriptCards.length - 1,
    run: (editor) => moveShot(editor, selectedShotIndex(editor), selectedShotIndex(editor) + 1),
  },
  {
    icon: "share-alt",
    caption: t("Branch"),
    label: t("Branch from here"),
    hint: t("Let the story go another way after this shot. The later shots are kept as a branch."),
    shortcut: "B",
    isEnabled: (editor) =>
      isDrawn(editor) && selectedShotIndex(editor) < editor.scriptCards.length - 1,
    commandMode: "next",
    run: branchFromHere,
  },
  {
    icon: "trash",
    caption: t("Delete"),
    label: t("Delete from the script"),
    shortcut: "Delete",
    isEnabled: isInScript,
    run: (editor) => editor.editScript((entries) => entries.splice(selectedShotIndex(editor), 1)),
  },
];
