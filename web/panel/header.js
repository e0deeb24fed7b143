import { showDialog } from "../dialog.js";
import { chooseFile, element, iconButton, plural } from "../dom.js";
import { ask } from "../server.js";
import { isPending } from "./desk.js";
import { showExports } from "./exporting.js";
import { showLibrary } from "./library.js";
import { reviewList } from "./review.js";
import { toggleAllLocks } from "./tools.js";
import { summary } from "./words.js";

const LISTS = ".txt,.csv,.tsv,.fountain,.spmd";

/** The story's name, and what applies to all of it. */
export class Header {
  #desk;
  #name = element("span");
  #buttons;

  constructor(desk) {
    this.#desk = desk;
    const act = (action) => () => desk.act(action);
    this.#buttons = [
      [
        iconButton(
          "undo",
          "Undo",
          act(() => desk.travel("undo")),
          "U",
        ),
        () => desk.history?.can("undo"),
      ],
      [
        iconButton(
          "undo animegamer-mirrored",
          "Redo",
          act(() => desk.travel("redo")),
          "Shift+U",
        ),
        () => desk.history?.can("redo"),
      ],
      [
        iconButton(
          "lock",
          "Lock or unlock all",
          act(() => toggleAllLocks(desk)),
        ),
        () => desk.editable && desk.board.head,
      ],
      [
        iconButton("file-import", "Bring a shot list", () =>
          chooseFile(LISTS, (file) => reviewList(desk, file)),
        ),
        () => desk.request && !desk.wiring.obstacle,
      ],
      [
        iconButton(
          "download",
          "Export",
          act(() => void showExports(desk)),
        ),
        () => desk.board.head,
      ],
    ];
    const stories = iconButton(
      "book",
      "Stories",
      act(() => showLibrary(desk)),
    );
    stories.append(this.#name);
    this.root = element("header", {}, stories, ...this.#buttons.map(([button]) => button));
  }

  show() {
    this.#name.textContent = this.#desk.request?.story ?? "Stories";
    for (const [button, can] of this.#buttons) button.disabled = !can();
  }
}

/** A choice among the story's branches, once it has more than the one on show. */
export class Branches {
  #desk;
  #shown = "";
  root = element("select", { className: "animegamer-branches", ariaLabel: "Branch" });

  constructor(desk) {
    this.#desk = desk;
    this.root.onchange = () => {
      const head = this.root.value;
      this.#shown = "";
      desk.act(async () => {
        if (!(await mayLeave(desk))) return;
        await desk.setScript(await ask("branch", { ...desk.request, head }));
        desk.select(Infinity);
      });
    };
  }

  show() {
    const { board, editable } = this.#desk;
    const others = board.branches.filter(({ head }) => head !== board.head);
    this.root.hidden = !editable || !others.length;
    if (JSON.stringify(others) === this.#shown) return;
    this.#shown = JSON.stringify(others);
    const option = ({ head, turns, last }) =>
      element(
        "option",
        { value: head },
        `${plural(turns, "turn")}, ending: ${summary(last).slice(0, 80)}`,
      );
    const title = `${others.length} other ${others.length > 1 ? "branches" : "branch"}`;
    this.root.replaceChildren(
      element("option", { hidden: true, selected: true }, title),
      ...others.map(option),
    );
  }
}

/** A script is kept with the branch that it ends. One that ends none would be left to Undo. */
function mayLeave({ board, lines }) {
  const undrawn = lines.filter(isPending).length;
  if (!undrawn || board.branches.some(({ head }) => head === board.head)) return true;
  const words = `No branch has the ${plural(undrawn, "line")} still to be drawn. Undo brings them back.`;
  const buttons = [
    { label: "Stay", primary: true },
    { label: "Leave", value: true },
  ];
  return showDialog("Leave this script?", [element("p", {}, words)], buttons);
}
