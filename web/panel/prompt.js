import { element } from "../dom.js";
import { commaList, plural, t } from "../i18n.js";
import { sheetPictureUrl } from "../server.js";
import { DraftInput } from "./draft_input.js";

/** The selected shot's prompts: one for each family in the loop that gets its own. */
export class CardPrompts {
  #editor;
  #views = [];
  root = element("div", { className: "animegamer-prompts" });

  constructor(editor) {
    this.#editor = editor;
  }

  render() {
    const prompts = this.#editor.selectedCard?.prompts ?? [];
    while (this.#views.length < prompts.length) {
      this.#views.push(new CardPrompt(this.#editor));
      this.root.append(this.#views.at(-1).root);
    }
    this.root.hidden = !prompts.length;
    this.#views.forEach((view, index) => view.render(prompts[index]));
  }
}

/** One prompt. Typing in it overrides it for this shot. */
class CardPrompt {
  #editor;
  #draftInput;
  #renderedDetailsJson = "";
  #heading = element("span");
  #resetButton = element("button", {}, t("Use the automatic prompt"));
  #details = element("dl");
  #regionsTitle = element("summary");
  #regionList = element("dl");
  #regions = element("details", {}, this.#regionsTitle, this.#regionList);

  constructor(editor) {
    this.#editor = editor;
    this.#draftInput = new DraftInput(editor, element("textarea", { spellcheck: false }));
    this.root = element(
      "div",
      { className: "animegamer-prompt" },
      element("header", {}, this.#heading, this.#resetButton),
      this.#draftInput.input,
      this.#details,
      this.#regions,
    );
  }

  render(prompt) {
    this.root.hidden = !prompt;
    if (!prompt) return;
    const editor = this.#editor;
    const { id: shotId, cells } = editor.selectedCard;
    const { families, override_field: field, own_text: ownText } = prompt;
    const [isOverridden, models] = [field in cells, commaList(families)];
    const label = t("Prompt for {models}", { models });
    this.#heading.textContent = isOverridden ? t("Your prompt for {models}", { models }) : label;
    Object.assign(this.#draftInput.input, {
      ariaLabel: label,
      disabled: !editor.isEditable || !field,
    });
    const save = (newText) =>
      (!isOverridden && newText.trim() === ownText) || saveOverride(editor, shotId, field, newText);
    this.#draftInput.render(`prompt/${shotId}/${field}`, ownText, save);
    this.#resetButton.hidden = !isOverridden || !editor.isEditable;
    this.#resetButton.onclick = () => {
      this.#draftInput.discardDraft();
      editor.runAction(() => saveOverride(editor, shotId, field, ""));
    };
    this.#renderDetails(prompt);
  }

  #renderDetails(prompt) {
    const detailsJson = JSON.stringify(prompt);
    if (detailsJson === this.#renderedDetailsJson) return;
    this.#renderedDetailsJson = detailsJson;
    const { text, own_text: ownText, negative, loras, references, regions, scene, clip } = prompt;
    const createPicture = (picture) =>
      picture.version
        ? element("img", { src: sheetPictureUrl(picture), alt: picture.name, title: picture.name })
        : element("span", {}, picture.name);
    fillList(this.#details, [
      [t("Full prompt"), text !== ownText && text],
      [t("Negative"), negative],
      [t("LoRAs"), loras.join(", ")],
      [t("Pictures"), ...references.map(createPicture)],
      [
        t("Length"),
        clip &&
          plural(clip.length, "{count} frame at {fps} fps", "{count} frames at {fps} fps", {
            fps: clip.fps,
          }),
      ],
    ]);
    this.#regions.hidden = !regions.length;
    this.#regionsTitle.textContent = t("Regions: {names}", {
      names: commaList(regions.map(({ name }) => name)),
    });
    fillList(this.#regionList, [
      [t("Scene"), scene],
      ...regions.map((each) => [each.name, each.text]),
    ]);
  }
}

/** Each row is a term and its content. A row with no content is left out. */
function fillList(list, rows) {
  list.replaceChildren(
    ...rows
      .filter(([, content]) => content)
      .flatMap(([term, ...content]) => [element("dt", {}, term), element("dd", {}, ...content)]),
  );
}

/** An empty text goes back to the prompt that is written from the sheets. */
function saveOverride(editor, shotId, field, text) {
  const index = editor.scriptCards.findIndex((card) => card.id === shotId);
  if (index < 0) return false;
  if (text.trim() === (editor.scriptCards[index].cells[field] ?? "")) return true;
  return editor.editScript((entries) => (entries[index].cells = { [field]: text, lock: "" }), {
    draw: false,
    cardEdit: { shot: shotId, cells: [field] },
  });
}
