import { continues, isPending } from "./desk.js";

const line = (desk) => desk.selected - desk.offset;
const inScript = (desk) => desk.editable && desk.card?.in_script;
const drawn = (desk) =>
  inScript(desk) && desk.board.cards.slice(0, desk.selected + 1).every((card) => !isPending(card));
const hasTake = (desk) => drawn(desk) && desk.card.turn.takes.length > 0;
const picked = ({ card: { turn } }) => turn.takes[turn.picked];

export function move(desk, from, to) {
  const rearrange = (entries) => entries.splice(to, 0, ...entries.splice(from, 1));
  return desk.edit(rearrange, { select: desk.offset + to });
}

export function toggleAllLocks(desk) {
  const unlock = desk.lines.every((card) => card.locked || !card.turn);
  const lock = (index) => (unlock ? "" : desk.lines[index].turn?.origin);
  return desk.edit((entries) => entries.forEach((e) => (e.lock = lock(e.keep))), { draw: false });
}

function toggleLock(desk) {
  const lock = desk.card.locked ? "" : desk.card.turn.origin;
  return desk.edit((entries) => (entries[line(desk)].lock = lock), { draw: false });
}

function toggleTransition(desk) {
  const fields = { transition: continues(desk.card) ? "" : "continue" };
  return desk.edit((entries) => Object.assign(entries[line(desk)], { fields, lock: "" }));
}

/** A stale turn that is locked needs its new history; one that read an old take, a retake. */
export function playAgain(desk) {
  const { id, origin } = desk.card.turn;
  if (id === origin && desk.card.state === "saved") return desk.drawAgain("retake");
  return desk.edit((entries) => (entries[line(desk)].lock = ""), { draw: true });
}

function branch(desk) {
  const done = desk.edit((entries) => entries.splice(line(desk) + 1), { draw: false });
  return done.then(() => (desk.note = "Type what happens next. The old branch is kept."));
}

/** What can be done to the selected turn. One with `types` goes on in the command box. */
export const TOOLS = [
  {
    icon: "refresh",
    caption: "Retake",
    label: "Retake",
    key: "R",
    can: hasTake,
    run: (desk) => desk.drawAgain("retake"),
  },
  {
    icon: "star",
    caption: "Final",
    label: "Render at final quality",
    key: "F",
    can: (desk) => hasTake(desk) && desk.wiring.hasDecoder && picked(desk).quality !== "reference",
    run: (desk) => desk.drawAgain("final"),
  },
  {
    icon: "lock",
    caption: "Lock",
    label: "Lock",
    key: "L",
    can: (desk) => inScript(desk) && desk.card.turn,
    pressed: (desk) => desk.card?.locked,
    run: toggleLock,
  },
  {
    icon: "link",
    caption: "Go on",
    label: "Continue the shot before",
    key: "C",
    can: (desk) => inScript(desk) && desk.selected > 0,
    pressed: (desk) => continues(desk.card),
    run: toggleTransition,
  },
  { icon: "pencil", caption: "Edit", label: "Edit", key: "E", can: inScript, types: "edit" },
  {
    icon: "plus",
    caption: "Insert",
    label: "Insert before",
    key: "I",
    can: inScript,
    types: "insert",
  },
  {
    icon: "arrow-left",
    caption: "Earlier",
    label: "Move earlier",
    key: "[",
    can: (desk) => inScript(desk) && line(desk) > 0,
    run: (desk) => move(desk, line(desk), line(desk) - 1),
  },
  {
    icon: "arrow-right",
    caption: "Later",
    label: "Move later",
    key: "]",
    can: (desk) => inScript(desk) && line(desk) < desk.lines.length - 1,
    run: (desk) => move(desk, line(desk), line(desk) + 1),
  },
  {
    icon: "share-alt",
    caption: "Branch",
    label: "Branch from here",
    key: "B",
    can: (desk) => drawn(desk) && line(desk) < desk.lines.length - 1,
    run: branch,
  },
  {
    icon: "trash",
    caption: "Delete",
    label: "Delete from the script",
    key: "Delete",
    can: inScript,
    run: (desk) => desk.edit((entries) => entries.splice(line(desk), 1)),
  },
];
