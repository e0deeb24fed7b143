import { app } from "../../../scripts/app.js";
import { showDialog } from "../dialog.js";
import { element } from "../dom.js";
import { t } from "../i18n.js";
import { isPending } from "./cards.js";
import { hasChangedStill, showsLoopTake, STAGES } from "./stage_takes.js";
import { drawAlone } from "./takes.js";
import { openTemplate } from "./templates.js";

const stageLabel = (stage) =>
  ({ layout: t("Layouts"), still: t("Stills"), clip: t("Clips") })[stage];
// Each stage's templates: the file's name, its label, and what tells it apart.
const templatesOf = (stage) =>
  ({
    layout: [["01 Board your shot list"]],
    still: [
      [
        "04 Draw stills with your LoRAs",
        t("Draw stills with your LoRAs"),
        t("Needs SDXL or Illustrious, and uses your characters' LoRAs."),
      ],
      [
        "05 Draw stills from your pictures",
        t("Draw stills from your pictures"),
        t("Needs FLUX.2 klein, and uses your characters' pictures."),
      ],
    ],
    clip: [
      ["06 Animate your stills", t("Animate your stills"), t("Needs Wan 2.2 5B.")],
      ["07 Animate with speech and sound", t("Animate with speech and sound"), t("Needs LTX 2.3.")],
    ],
  })[stage];

/** Moves the story between the workflows that draw its layouts, its stills and its clips. */
export class StageSwitch {
  #editor;
  #buttons;

  constructor(editor) {
    this.#editor = editor;
    this.#buttons = STAGES.map((stage) =>
      element(
        "button",
        {
          onclick: () =>
            editor.runAction(() => editor.board.stage === stage || openStage(editor, stage)),
        },
        stageLabel(stage),
      ),
    );
    this.root = element(
      "div",
      { className: "animegamer-stages", role: "group", ariaLabel: t("Stage") },
      ...this.#buttons,
    );
  }

  render() {
    const { isEditable, graph, board } = this.#editor;
    this.root.hidden = !isEditable || graph.hasDecoder;
    this.#buttons.forEach((button, n) => (button.ariaPressed = String(STAGES[n] === board.stage)));
  }
}

/** Draws the selected shot alone at `stage`, in another workflow if the open one can't. */
export async function drawShotAtStage(editor, stage) {
  const {
    board,
    selectedCard: { key },
  } = editor;
  const drawShot = () => {
    const index = editor.board.cards.findIndex((card) => card.key === key);
    if (index < 0)
      throw new Error(editor.board.problem ?? t("That shot is no longer in the script."));
    editor.select(index);
    const card = editor.selectedCard;
    // Otherwise the run draws the shot's first take at this stage, or picks the one that it has.
    const isRetake =
      !isPending(card) && (showsLoopTake(card) || (stage === "clip" && hasChangedStill(card)));
    return drawAlone(editor, { retake: isRetake ? String(index + 1) : "" });
  };
  if (board.stage === stage && (stage !== "clip" || board.animates_stills)) return drawShot();
  if (!(await openStage(editor, stage))) return;
  // The new workflow's board is loaded only after this action has ended.
  editor.storyOpening?.then((isOpen) => isOpen && editor.runAction(drawShot));
}

/** Resolves to false if the artist chose no template. */
async function openStage(editor, stage) {
  const { storyName, board } = editor;
  const workflows = app.extensionManager.workflow;
  const storageKey = (tabStage) => `AnimeGamer.stage.${tabStage}.${storyName}`;
  // The tab that the artist left has their models and settings, which a template would not.
  const tab = workflows.openWorkflows.find(
    (each) => !workflows.isActive(each) && each.path === localStorage.getItem(storageKey(stage)),
  );
  const template = (await isTabOfStory(tab, storyName)) ? tab : await chooseTemplate(stage);
  if (!template) return false;
  await editor.save();
  if (board.stage !== "clip" || board.animates_stills)
    localStorage.setItem(storageKey(board.stage), workflows.activeWorkflow.path);
  const openStageTab = async () => {
    await openTemplate(template);
    localStorage.setItem(storageKey(stage), workflows.activeWorkflow.path);
  };
  await editor.whileOpeningStory(openStageTab, { isSameStory: true });
  return true;
}

async function isTabOfStory(tab, storyName) {
  if (tab && !tab.isLoaded) await tab.load();
  const isStoryNode = (node) =>
    node.type === "AnimeGamerStory" && String(node.widgets_values[0]).trim() === storyName;
  return Boolean(tab?.activeState?.nodes.some(isStoryNode));
}

async function chooseTemplate(stage) {
  const templates = templatesOf(stage);
  let [[chosenName], ...others] = templates;
  if (!others.length) return chosenName;
  const createRadio = ([name, label, description]) =>
    element(
      "label",
      {},
      element("input", {
        type: "radio",
        name: "template",
        checked: name === chosenName,
        onchange: () => (chosenName = name),
      }),
      element("b", {}, label),
      element("small", {}, description),
    );
  const body = [
    element(
      "p",
      {},
      t("The template opens in a new tab, with this story, its script and its sheets."),
    ),
    element(
      "div",
      { className: "animegamer-formats", role: "radiogroup", ariaLabel: t("Template") },
      ...templates.map(createRadio),
    ),
  ];
  const buttons = [{ label: t("Cancel") }, { label: t("Open"), value: true, primary: true }];
  const title =
    stage === "still" ? t("Choose a template for stills") : t("Choose a template for clips");
  return (await showDialog(title, body, buttons)) && chosenName;
}
