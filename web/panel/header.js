import { element, iconButton } from "../dom.js";
import { t } from "../i18n.js";
import { showExportDialog } from "./exporting.js";
import { showStoryLibrary } from "./library.js";
import { chooseShotList } from "./review.js";
import { toggleAllLocks } from "./tools.js";

/** The story's name, and the buttons that act on the whole story. */
export class PanelHeader {
  #editor;
  #storyNameLabel = element("span");
  #buttons;

  constructor(editor) {
    this.#editor = editor;
    const actionButton = (icon, label, action, shortcut) =>
      iconButton(icon, label, () => editor.runAction(action), shortcut);
    const undo = () => editor.stepHistory("undo");
    const redo = () => editor.stepHistory("redo");
    this.#buttons = [
      {
        button: actionButton("undo", t("Undo"), undo, "U"),
        isEnabled: () => editor.history?.canStep("undo"),
      },
      {
        button: actionButton("undo animegamer-mirrored", t("Redo"), redo, "Shift+U"),
        isEnabled: () => editor.history?.canStep("redo"),
      },
      {
        button: actionButton("lock", t("Lock or unlock all"), () => toggleAllLocks(editor)),
        isEnabled: () => editor.isEditable && editor.board.head,
      },
      {
        button: iconButton("file-import", t("Bring a shot list"), () => chooseShotList(editor)),
        isEnabled: () => !editor.isOffline,
      },
      {
        button: actionButton("download", t("Export"), () => void showExportDialog(editor)),
        isEnabled: () => editor.board.head || editor.board.cards.some((card) => card.takes.length),
      },
    ];
    const libraryButton = actionButton("book", t("Stories"), () => showStoryLibrary(editor));
    libraryButton.append(this.#storyNameLabel);
    this.root = element("header", {}, libraryButton, ...this.#buttons.map(({ button }) => button));
  }

  render() {
    this.#storyNameLabel.textContent = this.#editor.storyContext?.story ?? t("Stories");
    for (const { button, isEnabled } of this.#buttons) button.disabled = !isEnabled();
  }
}
