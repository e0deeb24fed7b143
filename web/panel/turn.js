import { element, iconButton } from "../dom.js";
import { commaList, t } from "../i18n.js";
import { stillUrl } from "../server.js";
import { takeDetail } from "../server_text.js";
import { isPending } from "./cards.js";
import { CardFields } from "./fields.js";
import { hasChangedStill, showsLoopTake, takeName } from "./stage_takes.js";
import { stageTools } from "./stage_tools.js";
import { drawShotAtStage } from "./stages.js";
import { CardPrompts } from "./prompt.js";
import { SoundNotice } from "./sound.js";
import { pickTake } from "./takes.js";
import { redrawStaleShot, turnTools } from "./tools.js";

/** The selected turn's tools, takes and words. */
export class TurnEditor {
  #editor;
  #toolButtons;
  #fields;
  #prompts;
  #soundNotice;
  #renderedPick = "";
  #renderedTakesJson = "";
  #takeList = element("div", {
    className: "animegamer-takes",
    role: "group",
    ariaLabel: t("Takes"),
  });
  #remarkLine = element("p", { className: "animegamer-hint" });
  #staleNotice = element(
    "p",
    { className: "animegamer-notice" },
    element("span", {}, t("Stale: something that this take was drawn from has changed.")),
    element(
      "button",
      { onclick: () => this.#editor.runAction(() => redrawStaleShot(this.#editor)) },
      t("Play it again"),
    ),
  );
  #changedStillNotice = element(
    "p",
    { className: "animegamer-notice" },
    element("span", {}, t("The still has changed since this shot's clip was drawn.")),
    element(
      "button",
      { onclick: () => this.#editor.runAction(() => drawShotAtStage(this.#editor, "clip")) },
      t("Animate again"),
    ),
  );

  /** `useTool` carries out one of the `stageTools` or the `turnTools`. */
  constructor(editor, useTool) {
    this.#editor = editor;
    const createButton = (tool) => {
      const button = iconButton(tool.icon, tool.label, () => useTool(tool), tool.shortcut);
      if (tool.hint) button.title = `${tool.hint} (${tool.shortcut})`;
      button.append(tool.caption);
      return button;
    };
    this.#toolButtons = [...stageTools(), ...turnTools()].map((tool) => [tool, createButton(tool)]);
    this.#fields = new CardFields(editor);
    this.#prompts = new CardPrompts(editor);
    this.#soundNotice = new SoundNotice(editor);
    new ResizeObserver(() => this.#scrollToPickedTake()).observe(this.#takeList);
    const buttons = this.#toolButtons.map(([, button]) => button);
    this.root = element(
      "section",
      { className: "animegamer-turn", ariaLabel: t("This turn") },
      this.#takeList,
      element(
        "div",
        {
          className: "animegamer-stage-tools",
          role: "toolbar",
          ariaLabel: t("This shot's stages"),
        },
        ...buttons.slice(0, stageTools().length),
      ),
      element(
        "div",
        { className: "animegamer-tools", role: "toolbar", ariaLabel: t("This turn") },
        ...buttons.slice(stageTools().length),
      ),
      this.#staleNotice,
      this.#changedStillNotice,
      this.#remarkLine,
      this.#soundNotice.root,
      this.#fields.root,
      this.#prompts.root,
    );
  }

  render() {
    const editor = this.#editor;
    this.root.hidden = !editor.selectedCard;
    this.#fields.render();
    this.#prompts.render();
    if (!editor.selectedCard) return;
    for (const [tool, button] of this.#toolButtons) {
      // Unlike `disabled`, `ariaDisabled` lets the button keep the focus.
      button.ariaDisabled = String(!tool.isEnabled(editor));
      if (tool.isPressed) button.ariaPressed = String(tool.isPressed(editor));
    }
    const { remark, reason } =
      (!isPending(editor.selectedCard) && editor.selectedCard.turn.direction) || {};
    this.#remarkLine.textContent = [remark, reason].filter(Boolean).join(" ");
    this.#staleNotice.hidden = !(
      editor.selectedCard.stale &&
      showsLoopTake(editor.selectedCard) &&
      editor.isEditable
    );
    this.#changedStillNotice.hidden = !(hasChangedStill(editor.selectedCard) && editor.isEditable);
    this.#soundNotice.render(editor.selectedCard);
    this.#renderTakes(editor.selectedCard);
  }

  #renderTakes(card) {
    const { takes, picked } = card;
    const takesJson = JSON.stringify(takes.map((take) => ({ ...take, is_stage_pick: null })));
    this.#takeList.hidden = takes.length < 2;
    this.#takeList.classList.toggle("animegamer-staged", takes[0]?.stage !== takes.at(-1)?.stage);
    if (takesJson !== this.#renderedTakesJson) {
      this.#renderedTakesJson = takesJson;
      this.#takeList.replaceChildren(
        ...takes.map((take, index) => this.#createTakeButton(take, index, takeName(card, take))),
      );
    }
    [...this.#takeList.children].forEach(
      (button, index) => (button.ariaPressed = String(index === picked)),
    );
    const pick = `${takesJson}/${picked}`;
    if (pick !== this.#renderedPick) this.#scrollToPickedTake();
    this.#renderedPick = pick;
  }

  #scrollToPickedTake() {
    const button = this.#takeList.querySelector("[aria-pressed='true']");
    button?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  #createTakeButton({ file, seed, quality, approximations, source, still_changed }, index, name) {
    const editor = this.#editor;
    const details = [
      name,
      { brought: t("your own take"), repainted: t("repainted") }[source],
      still_changed && t("its still has changed"),
      ...[quality, ...approximations].map(takeDetail),
      seed !== null && t("seed {seed}", { seed }),
    ];
    return element(
      "button",
      {
        ariaLabel: name,
        title: commaList(details.filter(Boolean)),
        onclick: () => editor.runAction(() => pickTake(editor, index)),
      },
      element("img", { src: stillUrl(editor.storyContext.story, file), alt: "", loading: "lazy" }),
      `${name}${quality === "reference" ? " ★" : ""}`,
      still_changed && element("i", { className: "pi pi-history", ariaHidden: "true" }),
    );
  }
}
