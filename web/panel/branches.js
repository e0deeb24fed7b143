import { showDialog } from "../dialog.js";
import { element } from "../dom.js";
import { plural, t } from "../i18n.js";
import { stillUrl } from "../server.js";
import { isPending } from "./cards.js";

export const otherBranches = (board) =>
  board.branches.filter(({ head: headId }) => headId !== board.head);

/** The story's other branches, each with a picture, a name and the shot where it parts. */
export class BranchList {
  #editor;
  #renderedJson = "";
  root = element("div", {
    className: "animegamer-branches",
    role: "group",
    ariaLabel: t("Branches"),
  });

  constructor(editor) {
    this.#editor = editor;
  }

  render() {
    const { board, isEditable, storyName } = this.#editor;
    const rows = otherBranches(board).map((branch) => {
      const lastSharedCard = board.cards[branch.shared_turn_count - 1];
      const parting = lastSharedCard
        ? t("Branches off after shot {shot}", { shot: lastSharedCard.label })
        : t("Branches off at the start");
      return {
        ...branch,
        storyName,
        detail: `${parting} · ${plural(branch.turn_count, "{count} shot", "{count} shots")}`,
      };
    });
    this.root.hidden = !isEditable || !rows.length;
    if (JSON.stringify(rows) === this.#renderedJson) return;
    this.#renderedJson = JSON.stringify(rows);
    this.root.replaceChildren(...rows.map((row) => this.#createButton(row)));
  }

  #createButton({ storyName, head: headId, name, thumbnail_take_file: takeFile, detail }) {
    const editor = this.#editor;
    return element(
      "button",
      {
        title: t("Go to the branch “{name}”", { name }),
        onclick: () => editor.runAction(() => openBranch(editor, headId)),
      },
      takeFile
        ? element("img", { src: stillUrl(storyName, takeFile), alt: "", loading: "lazy" })
        : element("span"),
      element("b", {}, name),
      element("small", {}, detail),
      element("i", { className: "pi pi-share-alt", ariaHidden: "true" }),
    );
  }
}

async function openBranch(editor, headId) {
  if (!(await confirmLeaving(editor))) return;
  const { text, last_edit: lastEditId } = await editor.callRoute("branch", { head: headId });
  await editor.setScript({ text, lastEdit: lastEditId });
  editor.select(Infinity);
}

/** Asks before leaving a script with undrawn shots that no branch holds, as only Undo has it. */
function confirmLeaving({ board, scriptCards }) {
  const undrawnCount = scriptCards.filter(isPending).length;
  if (!undrawnCount || board.branches.some(({ head: headId }) => headId === board.head))
    return true;
  const message = plural(
    undrawnCount,
    "This script has {count} shot that is not drawn yet, so no branch holds it. If you leave, only Undo can bring it back.",
    "This script has {count} shots that are not drawn yet, so no branch holds them. If you leave, only Undo can bring them back.",
  );
  const buttons = [
    { label: t("Stay"), primary: true },
    { label: t("Leave"), value: true },
  ];
  return showDialog(t("Leave this script?"), [element("p", {}, message)], buttons);
}
