import { chooseFiles, element, iconButton, syncChildren } from "../dom.js";
import { t } from "../i18n.js";
import { callCastRoute, exportSheets, rewriteSheets } from "./cast_edits.js";
import { castNotice } from "./cast_notice.js";
import { SheetRow, sheetKey } from "./cast_row.js";

const sections = () => [
  {
    kind: "characters",
    title: t("Characters"),
    addLabels: [t("Add a character"), t("Add the character")],
  },
  {
    kind: "locations",
    title: t("Locations"),
    addLabels: [t("Add a location"), t("Add the location")],
  },
  { kind: "props", title: t("Props"), addLabels: [t("Add a prop"), t("Add the prop")] },
  { kind: "style", title: t("Style") },
];
const SHEETS_FILE = /\.(json|zip|charx)$/i;

/** The page that lists the script's characters and locations, and edits their sheets. */
export class CastPage {
  isOpen = false;
  cast = null; // what the route "cast" last gave

  #onToggle;
  #stageSwitch;
  #header;
  #loadedFingerprint = "";
  #loadedBoard = null;
  #lastLoad = Promise.resolve();
  #renderedWorkflowKey;
  #renderedNoticeJson = "";
  #rowsByKey = new Map();
  #notice = element("div", { className: "animegamer-notices" });
  #sections = sections().map((definition) => this.#createSection(definition));
  #hint = element("p", { className: "animegamer-hint" });
  #importButton = iconButton("file-import", t("Import sheets"), () =>
    chooseFiles(".json,.zip,image/*", (files) => this.#importSheets(files)),
  );
  #exportButton = iconButton("download", t("Export sheets"), () =>
    this.editor.runAction(() => exportSheets(this.editor)),
  );
  button = iconButton("users", t("Cast"), () => this.show(!this.isOpen));
  buttonRow = element("nav", { className: "animegamer-pages" });
  root = element(
    "section",
    { className: "animegamer-cast", ariaLabel: t("Cast") },
    element("header", {}, this.#hint, this.#importButton, this.#exportButton),
    this.#notice,
    ...this.#sections.map(({ root }) => root),
  );

  constructor(editor, onToggle) {
    [this.editor, this.#onToggle] = [editor, onToggle];
    this.button.append(element("span", {}, t("Cast")));
    this.button.className = "animegamer-cast-button";
    this.#importButton.append(t("Import sheets"));
    this.#exportButton.append(t("Export sheets"));
    this.root.ondrop = (event) => this.#onDrop(event);
    // The browser sends a paste to the text selection, which need not be where the focus is.
    document.addEventListener("paste", (event) => this.#onPaste(event), {
      capture: true,
      signal: editor.signal,
    });
  }

  /** The button sits beside the stages, or in the header if the workflow has none. */
  placeButton(stageSwitch, header) {
    [this.#stageSwitch, this.#header] = [stageSwitch, header];
    this.buttonRow.append(stageSwitch);
  }

  show(isOpen) {
    this.isOpen = isOpen;
    this.#onToggle();
  }

  render() {
    const { storyContext, storyName, graph, board, workflowKey, isOffline, runTracker } =
      this.editor;
    if (workflowKey !== this.#renderedWorkflowKey) [this.cast, this.#rowsByKey] = [null, new Map()];
    this.#renderedWorkflowKey = workflowKey;
    this.buttonRow.hidden = this.#stageSwitch.hidden;
    const parent = this.buttonRow.hidden ? this.#header : this.buttonRow;
    if (this.button.parentNode !== parent) parent.firstChild.after(this.button);
    this.button.hidden = !storyContext;
    this.root.hidden = !(this.isOpen && storyContext);
    this.button.ariaPressed = String(!this.root.hidden);
    if (this.root.hidden) return;
    // Each turn of a run brings a new board, and changes nothing here.
    const isRunning = runTracker.progressOf(storyName);
    const mayHaveChanged =
      !isRunning || !this.cast || graph.fingerprint !== this.#loadedFingerprint;
    if (board !== this.#loadedBoard && mayHaveChanged && !isOffline) this.#load();
    this.#loadedBoard = board;
    this.#renderCast();
  }

  /** Changes one sheet, and resolves once the page shows that. Call it in one of the editor's actions. */
  async editSheet({ kind, name, outfit }, change, files, takesCards = false) {
    const edit = { kind, name, outfit, ...change };
    await rewriteSheets(this.editor, "edit-sheets", { edit, takes_cards: takesCards }, files);
    await this.#load();
    return true;
  }

  /** The row for a sheet or an outfit. Rows are kept, so that their text boxes keep the cursor. */
  renderRow(sheet) {
    const key = sheetKey(sheet);
    if (!this.#rowsByKey.has(key)) this.#rowsByKey.set(key, new SheetRow(this));
    return this.#rowsByKey.get(key).render(sheet);
  }

  #load() {
    const { workflowKey, graph } = this.editor;
    this.#loadedFingerprint = graph.fingerprint;
    return (this.#lastLoad = this.#lastLoad.then(async () => {
      const cast = await callCastRoute("cast").catch((error) => ({
        ...(this.cast ?? { sheets: [] }),
        problem: error.message,
      }));
      if (workflowKey !== this.editor.workflowKey || !this.editor.showsOpenWorkflow) return;
      this.cast = cast;
      this.#renderCast();
    }));
  }

  #renderCast() {
    const { sheets = [], is_editable: isEditable = false } = this.cast ?? {};
    this.#hint.textContent = isEditable
      ? t("Drop a picture on a name, or drop a character card to add a character.")
      : "";
    this.#importButton.disabled = !isEditable;
    this.#exportButton.disabled = !sheets.some((sheet) => sheet.has_sheet);
    const noticeJson = JSON.stringify([this.cast?.problem, isEditable, this.editor.workflowKey]);
    if (noticeJson !== this.#renderedNoticeJson || !this.cast)
      this.#notice.replaceChildren(this.cast ? castNotice(this) : "");
    this.#renderedNoticeJson = this.cast ? noticeJson : "";
    for (const { kind, root, list, addForm } of this.#sections) {
      const sheetsOfKind = sheets.filter((sheet) => sheet.kind === kind);
      syncChildren(
        list,
        sheetsOfKind.map((sheet) => this.renderRow(sheet)),
      );
      root.hidden = !sheetsOfKind.length && !isEditable;
      if (addForm) addForm.hidden = !isEditable;
    }
  }

  #createSection({ kind, title, addLabels }) {
    const list = element("div", { className: "animegamer-sheets" });
    const addForm = addLabels && this.#createAddForm(kind, ...addLabels);
    const heading = element("header", {}, element("h3", {}, title), addForm);
    return { kind, list, addForm, root: element("section", { ariaLabel: title }, heading, list) };
  }

  #createAddForm(kind, inputLabel, buttonLabel) {
    const input = element("input", { placeholder: inputLabel, ariaLabel: inputLabel });
    const addButton = Object.assign(iconButton("plus", buttonLabel), { type: "submit" });
    const onsubmit = (event) => {
      event.preventDefault();
      const name = input.value;
      if (!name.trim()) return input.focus();
      this.editor.runAction(async () => {
        await this.editSheet({ kind, name }, { action: "add" });
        if (input.value === name) input.value = "";
      });
    };
    return element("form", { onsubmit }, input, addButton);
  }

  #importSheets(files) {
    this.editor.runAction(() => rewriteSheets(this.editor, "import-sheets", {}, files));
  }

  #onDrop(event) {
    const files = [...event.dataTransfer.files];
    const row = this.#rowAround(event.target);
    if (files.some(({ name }) => SHEETS_FILE.test(name))) this.#importSheets(files);
    else if (row && files.length) row.setPictures(files, { takesCards: true });
    else if (/\.png$/i.test(files[0]?.name)) this.#importSheets(files);
    else if (files[0]?.type.startsWith("image/"))
      this.editor.addMessages({
        error: t("Drop {file} on the name of the character, location or prop that it shows.", {
          file: files[0].name,
        }),
      });
    else return; // The panel reviews a shot list.
    event.preventDefault();
    event.stopPropagation();
  }

  #onPaste(event) {
    const [file] = event.clipboardData?.files ?? [];
    const row = file && this.#rowAround(document.activeElement);
    // Office programs copy a picture of the words along with them.
    const isForTextBox = event.target.matches?.("input, textarea");
    if (!row || (isForTextBox && event.clipboardData.getData("text/plain"))) return;
    event.preventDefault();
    event.stopPropagation();
    row.setPictures([file]);
  }

  #rowAround(target) {
    const rowElement = target?.closest(".animegamer-sheet");
    return [...this.#rowsByKey.values()].find((row) => row.root === rowElement);
  }
}
