import { chooseFiles, element, syncChildren } from "../dom.js";
import { plural, t } from "../i18n.js";
import { sheetPictureUrl } from "../server.js";
import { SheetForm } from "./cast_form.js";

const ICONS_BY_KIND = { characters: "user", locations: "image", props: "box", style: "palette" };

export const sheetKey = ({ kind, name, outfit }) => JSON.stringify([kind, name, outfit]);

/** One name on the Cast page. It takes a dropped picture, and opens to show its sheet. */
export class SheetRow {
  sheet; // one of the sheets that the route "cast" gives

  #page;
  #form = null; // made when the row is first opened
  #renderedPictureJson;
  #pictureButton = element("button", {
    className: "animegamer-sheet-picture",
    onclick: () => chooseFiles("image/*", (files) => this.setPictures(files)),
  });
  #title = element("b");
  #shotCount = element("small");
  #summary = element("span");
  #toggleButton = element(
    "button",
    { className: "animegamer-sheet-title", ariaExpanded: "false", onclick: () => this.#toggle() },
    ...[this.#title, this.#shotCount, this.#summary],
    element("i", { className: "pi pi-chevron-down", ariaHidden: "true" }),
  );
  #outfitList = element("div", { className: "animegamer-outfits" });
  root = element(
    "div",
    { className: "animegamer-sheet", role: "group" },
    element("header", {}, this.#pictureButton, this.#toggleButton),
    this.#outfitList,
  );

  constructor(page) {
    this.#page = page;
    const followDrag = ({ type, target, dataTransfer }) => {
      const isOver = type === "dragover" && target.closest(".animegamer-sheet") === this.root;
      const takesDrop = isOver && dataTransfer.types.includes("Files");
      this.root.classList.toggle("animegamer-drop-target", takesDrop);
    };
    this.root.ondragover = this.root.ondragleave = this.root.ondrop = followDrag;
  }

  render(sheet) {
    this.sheet = sheet;
    const { kind, outfit, shots, values, pictures, loras } = sheet;
    const name = kind === "style" ? t("Every shot") : sheet.name;
    const label = outfit ? `${name} (${outfit})` : name;
    this.root.ariaLabel = label;
    this.#toggleButton.ariaLabel = t("Sheet of {name}", { name: label });
    this.#title.textContent = outfit || name;
    this.#shotCount.textContent = [
      kind !== "style" &&
        (shots.length ? plural(shots.length, "{count} shot", "{count} shots") : t("in no shot")),
      loras.length && plural(loras.length, "{count} LoRA", "{count} LoRAs"),
    ]
      .filter(Boolean)
      .join(" · ");
    const missingPicture = pictures.find((picture) => !picture.version);
    this.#summary.classList.toggle("animegamer-down", Boolean(missingPicture));
    this.#summary.textContent = missingPicture
      ? t("The picture {file} is missing.", { file: missingPicture.name })
      : values.description || values.tags || (sheet.is_editable ? t("No description yet") : "");
    this.#pictureButton.ariaLabel = this.#pictureButton.title = t("Choose a picture for {name}", {
      name: label,
    });
    this.#pictureButton.disabled = !sheet.is_editable || kind === "style";
    this.#renderPicture(pictures[0], ICONS_BY_KIND[kind]);
    this.#form?.render(sheet);
    syncChildren(
      this.#outfitList,
      sheet.outfits.map((outfitSheet) => this.#page.renderRow(outfitSheet)),
    );
    return this.root;
  }

  /**
   * The files take the place of the sheet's first picture, or else come after its last.
   * With `takesCards`, a picture that holds a character card brings that character instead.
   */
  setPictures(files, { keepsFirst = false, takesCards = false } = {}) {
    const { editor } = this.#page;
    editor.runAction(async () => {
      const { sheet } = this;
      if (sheet.is_from_nodes)
        throw new Error(
          t("A Cast Sheet node makes {name}'s sheet. Give it the picture there.", {
            name: sheet.name,
          }),
        );
      await this.#page.editSheet(
        sheet,
        { action: keepsFirst ? "add_pictures" : "set_picture" },
        files,
        takesCards,
      );
      const index = editor.board.cards.findIndex((card) => sheet.shots.includes(card.id));
      if (index >= 0 && !sheet.shots.includes(editor.selectedCard?.id)) editor.select(index);
    });
  }

  #renderPicture(picture, icon) {
    const pictureJson = JSON.stringify(picture ?? icon);
    if (pictureJson === this.#renderedPictureJson) return;
    this.#renderedPictureJson = pictureJson;
    this.#pictureButton.replaceChildren(
      picture?.version
        ? element("img", { src: sheetPictureUrl(picture), alt: "", draggable: false })
        : element("i", { className: `pi pi-${icon}`, ariaHidden: "true" }),
    );
  }

  #toggle() {
    const isOpen = this.#toggleButton.ariaExpanded !== "true";
    this.#toggleButton.ariaExpanded = String(isOpen);
    if (!this.#form) {
      this.#form = new SheetForm(this.#page, this);
      this.#outfitList.before(this.#form.root);
      this.#form.render(this.sheet);
    }
    this.#form.root.hidden = !isOpen;
    if (isOpen) this.root.scrollIntoView({ block: "nearest" });
  }
}
