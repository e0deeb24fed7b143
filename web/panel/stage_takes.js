import { t } from "../i18n.js";
import { isPending } from "./cards.js";

export const STAGES = ["layout", "still", "clip"];
const stageName = (stage) => ({ layout: t("Layout"), still: t("Still"), clip: t("Clip") })[stage];

/** The take that a card shows, which may be of any stage or the artist's own. */
export const pickedTakeOf = (card) => card?.takes[card.picked];

/** Whether a card shows the open loop's own take, which is what its `state` is about. */
export function showsLoopTake(card) {
  const take = pickedTakeOf(card);
  return !take || take.turn === card.turn?.owner;
}

export const showsPendingTake = (card) => isPending(card) && showsLoopTake(card);
export const showsDamagedTake = (card) => card.damaged && showsLoopTake(card);
export const hasChangedStill = (card) =>
  card.takes.some((take) => take.is_stage_pick && take.still_changed);
/** Whether a shot has a take of the artist's own, or one that can be exported without the loop. */
export const hasOtherTake = (card, { head, stage }) =>
  card.takes.some((take) => !take.turn || !head || take.stage !== stage);
export const takesOfStage = (card, stage) => card.takes.filter((take) => take.stage === stage);

/** 'Take 2' while a shot has only one stage, and otherwise such as 'Layout' or 'Still 2'. */
export function takeName(card, take) {
  const stageTakes = takesOfStage(card, take.stage);
  const number = stageTakes.indexOf(take) + 1;
  if (stageTakes.length === card.takes.length) return t("Take {number}", { number });
  return stageName(take.stage) + (stageTakes.length > 1 ? ` ${number}` : "");
}

/** Such as 'Still' or 'Still 2 of 3', named as in `takeName`. A world's one clip needs none. */
export function pickLabel(card, hasWorld) {
  const take = pickedTakeOf(card);
  if (!take) return "";
  const stageTakes = takesOfStage(card, take.stage);
  const [number, total] = [stageTakes.indexOf(take) + 1, stageTakes.length];
  const stage = stageName(take.stage);
  if (total === 1) return hasWorld && card.takes.length === 1 && take.stage === "clip" ? "" : stage;
  return total === card.takes.length
    ? t("Take {number} of {total}", { number, total })
    : t("{stage} {number} of {total}", { stage, number, total });
}
