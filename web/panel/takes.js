// Picks, adds and draws again the takes of a StoryEditor's cards. Each action can be undone.
import { t } from "../i18n.js";
import { syncPicks } from "../picks.js";
import { callRoute } from "../server.js";
import { isPending } from "./cards.js";

/** `takeIndex` is among the selected card's takes of every stage. */
export async function pickTake(editor, takeIndex) {
  const { key, takes } = editor.selectedCard;
  editor.history.add(await applyPickStep(editor, { shot: key, takes: [takes[takeIndex]] }));
}

/** Makes a picture or a clip the picked take of the card that has this key. */
export async function addOwnTake(editor, key, file) {
  const index = editor.board.cards.findIndex((card) => card.key === key);
  const reverseStep = pickStepOf(editor.board.cards[index]);
  const query = new URLSearchParams({ story: editor.storyName, shot: key, name: file.name });
  editor.addMessages({ note: t("Adding {file}…", { file: file.name }) });
  const added = await callRoute(`add-take?${query}`, file, "application/octet-stream").finally(
    () => editor.addMessages({ note: "" }),
  );
  await editor.reloadBoard({ save: editor.isEditable });
  if (reverseStep.takes.length && !added.is_sound) editor.history.add(reverseStep);
  editor.select(index);
}

/** Draws the selected turn as a "retake" or a "final". Pending shots are left out of the run. */
export async function drawAgain(editor, inputName) {
  const reverseStep = pickStepOf(editor.selectedCard);
  const firstPendingIndex = editor.scriptCards.findIndex(isPending);
  if (firstPendingIndex >= 0 && editor.board.draws_alone)
    return drawAlone(editor, { [inputName]: String(editor.selectedIndex + 1) });
  const entries = editor.scriptCards.slice(0, firstPendingIndex).map(({ id }) => ({ id }));
  if (firstPendingIndex >= 0) await editor.save(); // so that omitted shots keep their ids
  const { text } = firstPendingIndex < 0 ? {} : await editor.callRoute("edit", { entries });
  await editor.queueRender({ [inputName]: String(editor.selectedIndex + 1), text });
  editor.history.add(reverseStep);
}

/** Draws the selected shot and no other. The options are those of `queueLoop`. */
export async function drawAlone(editor, runOptions) {
  await editor.save();
  const reverseStep = pickStepOf(editor.selectedCard);
  await editor.queueRender({ ...runOptions, only: editor.selectedIndex + 1 });
  if (reverseStep.takes.length) editor.history.add(reverseStep);
}

/** Picks a shot's takes in order, and gives the step of history that reverses this. */
export async function applyPickStep(editor, { shot, takes }) {
  const index = editor.board.cards.findIndex((card) => card.key === shot);
  const reverseStep = index < 0 ? { shot, takes } : pickStepOf(editor.board.cards[index]);
  for (const { turn, index: take } of takes)
    await callRoute("pick", { story: editor.storyContext.story, shot, turn, take });
  await syncPicks();
  await editor.reloadBoard();
  if (index >= 0) editor.select(index);
  return reverseStep;
}

/** The step of history that restores a card's pick at each stage, and last the one on show. */
function pickStepOf({ key, takes, picked }) {
  const otherPicks = takes.filter((take, index) => take.is_stage_pick && index !== picked);
  const picks = picked === null ? [] : [...otherPicks, takes[picked]];
  return { shot: key, takes: picks.map(({ turn, index }) => ({ turn, index })) };
}
