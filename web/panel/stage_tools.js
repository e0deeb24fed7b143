import { chooseFile } from "../dom.js";
import { t } from "../i18n.js";
import { repaintShot } from "./repaint.js";
import { SOUND_SUFFIXES } from "./sound.js";
import { drawShotAtStage } from "./stages.js";
import { addOwnTake } from "./takes.js";

const RARE_SUFFIXES = [".mkv", ".mov", ".avi", ".wmv", ".flv", ".mxf", ".psd"];

const isInScript = (editor) => editor.isEditable && editor.selectedCard?.in_script;
const hasStill = (editor) => isInScript(editor) && Boolean(editor.selectedCard.still);

/** The tools that bring the selected shot to a stage. They have the form of `turnTools`. */
export const stageTools = () => [
  {
    icon: "upload",
    caption: t("Add"),
    label: t("Add your own picture, clip or sound"),
    shortcut: "O",
    isEnabled: (editor) => Boolean(editor.selectedCard),
    run(editor) {
      const { key } = editor.selectedCard;
      chooseFile(["image/*", "video/*", ...RARE_SUFFIXES, ...SOUND_SUFFIXES].join(), (file) =>
        editor.runAction(() => addOwnTake(editor, key, file)),
      );
    },
  },
  {
    icon: "image",
    caption: t("Still"),
    label: t("Draw this shot as a still"),
    shortcut: "S",
    isEnabled: (editor) => isInScript(editor) && !editor.graph.hasDecoder,
    run: (editor) => drawShotAtStage(editor, "still"),
  },
  {
    icon: "palette",
    caption: t("Repaint"),
    label: t("Repaint a part of the still"),
    shortcut: "P",
    isEnabled: hasStill,
    run: repaintShot,
  },
  {
    icon: "video",
    caption: t("Animate"),
    label: t("Animate the picked still"),
    shortcut: "A",
    isEnabled: hasStill,
    run: (editor) => drawShotAtStage(editor, "clip"),
  },
];

/** Gives a picture, a clip or a sound that is dropped on `target` to the card that `cardOf` gives. */
export function acceptDroppedTakes(editor, target, cardOf) {
  const highlight = (isOn) => target.classList.toggle("animegamer-dropping", isOn);
  target.addEventListener("dragover", ({ dataTransfer }) =>
    highlight(Boolean(cardOf()) && [...dataTransfer.items].some(isShotFile)),
  );
  target.addEventListener("dragleave", () => highlight(false));
  target.addEventListener("drop", (event) => {
    highlight(false);
    const [card, files] = [cardOf(), [...event.dataTransfer.files].filter(isShotFile)];
    if (!card || !files.length) return;
    event.preventDefault();
    event.stopPropagation(); // or ComfyUI would open the file as a workflow
    for (const file of files) editor.runAction(() => addOwnTake(editor, card.key, file));
  });
}

// A browser gives no type for a suffix that its system doesn't know.
const isShotFile = ({ type, name = "" }) =>
  /^(image|video|audio)\//.test(type) ||
  /\.(png|jpe?g|webp|avif|gif|mp4|webm)$/i.test(name) ||
  [...RARE_SUFFIXES, ...SOUND_SUFFIXES].some((suffix) => name.toLowerCase().endsWith(suffix));
