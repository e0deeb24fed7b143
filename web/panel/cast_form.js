import { chooseFiles, element, iconButton, syncChildren } from "../dom.js";
import { t } from "../i18n.js";
import { sheetPictureUrl } from "../server.js";
import { DraftInput } from "./draft_input.js";

// A sheet has the boxes that the route "cast" gives it values for.
const sheetFields = () => ({
  description: {
    label: t("Description"),
    tag: "textarea",
    placeholder: t("The look in sentences, for models that read prose"),
  },
  tags: {
    label: t("Tags"),
    tag: "textarea",
    placeholder: t("The look in tags, for models that read tags"),
  },
  negative: {
    label: t("Negative"),
    tag: "textarea",
    placeholder: t("What should not appear in any shot"),
  },
  aliases: {
    label: t("Also called"),
    tag: "input",
    placeholder: t("Other names, separated by commas"),
  },
  height: { label: t("Height (m)"), tag: "input", inputMode: "decimal" },
  personality: {
    label: t("Personality"),
    tag: "textarea",
    placeholder: t("How they think and speak. It doesn't change the pictures."),
  },
  example_lines: {
    label: t("Example lines"),
    tag: "textarea",
    placeholder: t("Things they might say, one to a line. Shift+Enter starts a new line."),
  },
});
// An outfit's words replace the character's usual ones, so they must describe all of the character.
const outfitFields = () => ({
  description: {
    ...sheetFields().description,
    placeholder: t("The whole character in this outfit"),
  },
  tags: { ...sheetFields().tags, placeholder: t("All the character's tags in this outfit") },
});
const loraFields = () => ({
  strength: { label: t("Strength"), tag: "input", inputMode: "decimal" },
  trigger: { label: t("Trigger words"), tag: "input" },
});

/** A sheet's words, pictures and LoRAs, as they show when its row is open. */
export class SheetForm {
  #page;
  #row;
  #fields;
  #loraForms = [];
  #renderedPicturesJson = "";
  #pictureList = element("div", { className: "animegamer-sheet-pictures" });
  #loraList = element("div", { className: "animegamer-loras" });
  #addLoraSelect = element("select", {
    ariaLabel: t("Add a LoRA"),
    onchange: () => this.#addLora(),
  });
  #removeButton = element("button", { onclick: () => this.#edit({ action: "remove" }) });
  #nodeHint = element(
    "p",
    { className: "animegamer-hint" },
    t("This sheet comes from other nodes of the workflow, so edit it in those nodes."),
  );

  constructor(page, row) {
    [this.#page, this.#row] = [page, row];
    const fields = row.sheet.outfit ? outfitFields() : sheetFields();
    const fieldNames = Object.keys(fields).filter((name) => name in row.sheet.values);
    this.#fields = fieldNames.map((name) => createField(page.editor, name, fields[name]));
    this.root = element(
      "div",
      { className: "animegamer-sheet-form" },
      this.#nodeHint,
      ...this.#fields.map(({ label }) => label),
      this.#pictureList,
      this.#loraList,
      element("footer", {}, this.#addLoraSelect, this.#removeButton),
    );
  }

  render(sheet) {
    const { kind, outfit, is_editable: isEditable } = sheet;
    const { lora_files: loraFiles = [] } = this.#page.cast;
    renderFields(this.#page, this.#fields, sheet, sheet.values, { action: "set" });
    this.#nodeHint.hidden = !sheet.is_from_nodes;
    this.#pictureList.hidden = kind === "style";
    this.#renderPictures(sheet);
    this.#loraForms = sheet.loras.map(
      (_, index) => this.#loraForms[index] ?? new LoraForm(this.#page, index),
    );
    syncChildren(
      this.#loraList,
      this.#loraForms.map((form) => form.render(sheet)),
    );
    this.#addLoraSelect.hidden = !isEditable || kind === "style" || Boolean(outfit);
    const prompt = loraFiles.length ? t("Add a LoRA…") : t("No LoRAs in models/loras");
    setOptions(this.#addLoraSelect, [prompt, ...loraFiles], prompt);
    this.#removeButton.hidden = !isEditable || !sheet.has_sheet;
    this.#removeButton.textContent =
      sheet.shots.length || kind === "style" ? t("Clear sheet") : t("Remove");
  }

  #renderPictures({ pictures, is_editable: isEditable }) {
    const picturesJson = JSON.stringify([pictures, isEditable]);
    if (picturesJson === this.#renderedPicturesJson) return;
    this.#renderedPicturesJson = picturesJson;
    const createTile = (picture, index) =>
      element(
        "div",
        { title: picture.name },
        picture.version
          ? element("img", { src: sheetPictureUrl(picture), alt: picture.name, draggable: false })
          : element("i", { className: "pi pi-exclamation-triangle animegamer-down" }),
        isEditable &&
          iconButton("times", t("Remove {name}", { name: picture.name }), () =>
            this.#edit({ action: "remove_picture", index }),
          ),
      );
    const addButton = iconButton("plus", t("Add a picture"), () =>
      chooseFiles("image/*", (files) => this.#row.setPictures(files, { keepsFirst: true })),
    );
    addButton.append(t("Picture"));
    this.#pictureList.replaceChildren(...pictures.map(createTile), isEditable ? addButton : "");
  }

  #addLora() {
    const values = { file: this.#addLoraSelect.value, family: this.#page.cast.family };
    this.#addLoraSelect.selectedIndex = 0;
    this.#edit({ action: "add_lora", values });
  }

  #edit(change) {
    this.#page.editor.runAction(() => this.#page.editSheet(this.#row.sheet, change));
  }
}

/** The LoRA at one place in a sheet's list. */
class LoraForm {
  #page;
  #index;
  #sheet;
  #fields;
  #fileSelect = this.#createSelect("file", "LoRA");
  #familySelect = this.#createSelect("family", t("Family"));
  #removeButton = iconButton("times", t("Remove the LoRA"), () =>
    this.#edit({ action: "remove_lora" }),
  );

  constructor(page, index) {
    [this.#page, this.#index] = [page, index];
    this.#fields = Object.entries(loraFields()).map((entry) => createField(page.editor, ...entry));
    const [strengthField, triggerField] = this.#fields;
    this.root = element(
      "div",
      { role: "group", ariaLabel: `LoRA ${index + 1}` },
      element("header", {}, this.#fileSelect, this.#removeButton),
      element("label", {}, element("span", {}, t("Family")), this.#familySelect),
      strengthField.label,
      triggerField.label,
    );
  }

  render(sheet) {
    this.#sheet = sheet;
    const lora = sheet.loras[this.#index];
    const { lora_files: loraFiles, families } = this.#page.cast;
    setOptions(this.#fileSelect, loraFiles, lora.file);
    setOptions(this.#familySelect, families, lora.family);
    const isMissing = !loraFiles.includes(lora.file);
    this.#fileSelect.ariaInvalid = String(isMissing);
    this.#fileSelect.title = isMissing
      ? t("{file} is not in models/loras.", { file: lora.file })
      : lora.file;
    for (const control of [this.#fileSelect, this.#familySelect, this.#removeButton])
      control.disabled = !sheet.is_editable;
    renderFields(this.#page, this.#fields, sheet, lora, { action: "set_lora", index: this.#index });
    return this.root;
  }

  #createSelect(name, ariaLabel) {
    const onchange = ({ target }) =>
      this.#edit({ action: "set_lora", values: { [name]: target.value } });
    return element("select", { ariaLabel, onchange });
  }

  #edit(change) {
    const edit = () => this.#page.editSheet(this.#sheet, { ...change, index: this.#index });
    this.#page.editor.runAction(edit);
  }
}

function createField(editor, name, { label, tag, ...properties }) {
  const input = element(tag, properties);
  const labelElement = element("label", {}, element("span", {}, label), input);
  labelElement.dataset.field = name;
  return { name, draftInput: new DraftInput(editor, input), label: labelElement };
}

function renderFields(page, fields, sheet, values, change) {
  for (const { name, draftInput } of fields) {
    const key = JSON.stringify([
      sheet.kind,
      sheet.name,
      sheet.outfit,
      change.index,
      values.file,
      name,
    ]);
    draftInput.input.disabled = !sheet.is_editable;
    draftInput.render(`sheet/${key}`, values[name], (text) =>
      page.editSheet(sheet, { ...change, values: { [name]: text } }),
    );
  }
}

/** Leaves a list alone unless its choices or its value have changed, since it may be open. */
function setOptions(select, choices, value) {
  const allChoices = choices.includes(value) ? choices : [value, ...choices];
  const hasChoices =
    select.options.length === allChoices.length &&
    allChoices.every((choice, index) => select.options[index].value === choice);
  if (!hasChoices)
    select.replaceChildren(...allChoices.map((choice) => new Option(choice, choice)));
  if (select.value !== value) select.value = value;
}
