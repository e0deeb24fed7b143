import { app } from "../../../scripts/app.js";
import { showDialog } from "../dialog.js";
import { element } from "../dom.js";
import { ExportLink } from "../export_link.js";
import { plural, t } from "../i18n.js";
import { JobProgress } from "../job.js";
import { callRoute } from "../server.js";
import { createExportOptions, optionLabels } from "./export_options.js";
import { hasOtherTake } from "./stage_takes.js";

const FILM_OPTIONS = ["size", "fps", "captions", "voices", "statBars"];
const silentFormatHints = () => ({
  voices: t("Time the shots as if the dialogue were spoken. This file has no sound."),
});
// A format's `options` are names from export_options.js. Its `hints` replace those options' own.
const exportFormats = () => [
  {
    extension: "pdf",
    name: t("Storyboard"),
    description: t("Pages of frames and words"),
    options: ["pages", "fps", "voices"],
    hints: { ...silentFormatHints(), fps: t("For the printed lengths") },
  },
  {
    extension: "png",
    name: t("Contact sheet"),
    description: t("The story in one picture"),
    options: ["voices"],
    hints: silentFormatHints(),
  },
  {
    extension: "mp4",
    name: t("Animatic"),
    description: t("One film, with sound"),
    options: [...FILM_OPTIONS, "music"],
  },
  {
    extension: "gif",
    name: t("Animatic"),
    description: t("To share in a chat"),
    options: FILM_OPTIONS,
    hints: silentFormatHints(),
  },
  {
    extension: "otio",
    name: t("Timeline"),
    description: t("For Resolve or Kdenlive"),
    options: ["fps", "voices", "music"],
    staysInFolder: true, // It isn't downloaded, because it must stay beside its clips.
  },
  {
    extension: "xml",
    name: t("Timeline"),
    description: t("For Premiere Pro"),
    options: ["size", "fps", "voices", "music"],
    staysInFolder: true,
  },
  {
    extension: "srt",
    name: t("Subtitles"),
    description: t("The dialogue, timed to the film"),
    options: ["voices"],
    hints: silentFormatHints(),
  },
  {
    extension: "stills",
    name: t("Stills"),
    description: t("A folder of numbered pictures"),
    isFolder: true,
    staysInFolder: true,
  },
  {
    extension: "html",
    name: t("Web page"),
    description: t("One file to play, with choices"),
    options: ["branches", "voices", "music"],
  },
  { extension: "csv", name: t("Shot list"), description: t("To revise and bring back") },
  { extension: "zip", name: t("Everything"), description: t("All takes, script and workflow") },
];

export async function showExportDialog(editor) {
  const { story } = editor.storyContext;
  const [exportLink, job] = [new ExportLink(), new JobProgress()];
  const optionList = element("div", { className: "animegamer-options" });
  const formats = exportFormats();
  let [chosenFormat] = formats;
  let options = {};

  async function loadOptions() {
    const newOptions = createExportOptions(await callRoute("film_settings", { story }));
    // An export may have chosen the frame size. The other options stay as the artist set them.
    options = { ...newOptions, ...options, size: newOptions.size };
    showOptions();
  }

  const shownOptions = () =>
    Object.entries(options).filter(([name]) => chosenFormat.options?.includes(name));
  const showOptions = () =>
    optionList.replaceChildren(...shownOptions().map((row) => createOptionRow(row, chosenFormat)));

  async function createRequest() {
    const request = { story, format: chosenFormat.extension, look: {}, film: {} };
    const head = editor.board.head ?? "start";
    await Promise.all([editor.save(), optionsLoaded]);
    for (const [, option] of shownOptions()) await option.addTo(request);
    return { ...request, head, workflow: app.graph.serialize() };
  }

  async function runExport() {
    exportLink.root.replaceChildren();
    choices.disabled = true;
    const result = await job
      .run("export", createRequest())
      .finally(() => (choices.disabled = false));
    if (!result) {
      exportLink.root.append(element("p", { role: "status" }, t("The export was cancelled.")));
      return false;
    }
    if (chosenFormat.options?.includes("size")) await loadOptions();
    editor.refresh(); // The animatic in the panel has the music and the voices too.
    exportLink.render(result);
    if (!chosenFormat.staysInFolder) exportLink.link.click();
    return false;
  }

  const createRadio = (format) =>
    element(
      "label",
      {},
      element("input", {
        type: "radio",
        name: "format",
        checked: format === chosenFormat,
        onchange() {
          chosenFormat = format;
          showOptions();
        },
      }),
      element("b", {}, format.isFolder ? format.name : `${format.name} .${format.extension}`),
      element("small", {}, format.description),
    );
  const choices = element(
    "fieldset",
    {},
    element(
      "div",
      { className: "animegamer-formats", role: "radiogroup", ariaLabel: t("Format") },
      ...formats.map(createRadio),
    ),
    optionList,
  );
  const optionsLoaded = loadOptions().catch((error) =>
    choices.append(element("p", { className: "animegamer-down" }, error.message)),
  );
  const warning = element("p", { ariaLive: "polite" });
  function showWarning() {
    const text = missingShotsWarning(editor);
    if (text !== warning.textContent) warning.textContent = text;
    warning.hidden = !text;
  }
  showWarning();
  editor.updates.addEventListener("update", showWarning);
  const body = [choices, warning, job.root, exportLink.root];
  const buttons = [{ label: t("Close") }, { label: t("Export"), primary: true, action: runExport }];
  await showDialog(t("Export"), body, buttons, { className: "animegamer-export" });
  editor.updates.removeEventListener("update", showWarning);
  job.cancel();
}

/** Says what an export would lack if it were made now, or gives "" if it would be whole. */
function missingShotsWarning({ board, runTracker, storyName, isOffline }) {
  if (!isOffline && runTracker.progressOf(storyName))
    return t("Shots are still being drawn. Wait for them to finish if you want them included.");
  const isExported = (card) => card.state === "saved" || hasOtherTake(card, board);
  const unsavedCount = board.cards.length - 1 - board.cards.findLastIndex(isExported);
  if (!unsavedCount) return "";
  return plural(
    unsavedCount,
    "This leaves out the last turn. Press Render first to include it.",
    "This leaves out the last {count} turns. Press Render first to include them.",
  );
}

function createOptionRow([name, { controls, hint: usualHint }], format) {
  const label = optionLabels()[name];
  const hint = format.hints?.[name] ?? usualHint;
  if (!controls[0].matches("button")) controls[0].ariaLabel = label;
  return element(
    "div",
    {
      className: "animegamer-option",
      role: "group",
      ariaLabel: t("{name} option", { name: label }),
    },
    element("span", {}, label),
    element(
      "div",
      {},
      ...controls,
      hint ? element("small", { onclick: () => controls[0].click() }, hint) : "",
    ),
  );
}
