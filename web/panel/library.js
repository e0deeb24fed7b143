import { app } from "../../../scripts/app.js";
import { showDialog } from "../dialog.js";
import { chooseFile, element } from "../dom.js";
import { language, plural, t } from "../i18n.js";
import { unusedStoryName } from "../joining.js";
import { callRoute, stillUrl } from "../server.js";
import { WorkflowGraph } from "../graph.js";
import { EMPTY_TEXT_AND_FILE, fetchTemplate, openTab, openTemplate } from "./templates.js";

const TEMPLATE_NAME = "02 Play a story";
const LAYOUTS_TEMPLATE_NAME = "01 Board your shot list";
const WINDOWS_DEVICE_NAME = /^(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|$)/i;

export async function showStoryLibrary(editor) {
  const stories = await callRoute("stories");
  const nameInput = element("input", {
    ariaLabel: t("Name of a new story"),
    value: await unusedStoryName("my story"),
  });
  const createRow = (story) =>
    element(
      "button",
      { disabled: Boolean(story.problem), onclick: () => openStory(story) },
      story.take
        ? element("img", { src: stillUrl(story.name, story.take), alt: "", loading: "lazy" })
        : element("span"),
      element("b", {}, story.name),
      element(
        "small",
        {},
        story.problem ??
          `${plural(story.turns, "{count} turn", "{count} turns")} · ${formatDate(story.modified)}`,
      ),
    );
  const storyList = element("div", { className: "animegamer-library" }, ...stories.map(createRow));

  function openStory(story) {
    storyList.closest("dialog").close();
    editor.runAction(() => editor.whileOpeningStory(() => reopenStory(story)));
  }

  async function startNamedStory() {
    const { branches } = await callRoute("board", { story: nameInput.value });
    if (branches.length) throw new Error(t("You have a story of that name. Choose another."));
    editor.runAction(() => startStory(editor, nameInput.value.trim()));
  }

  const body = [
    stories.length ? storyList : element("p", {}, t("No story is saved yet.")),
    element("label", { className: "animegamer-new" }, t("New story"), nameInput),
  ];
  showDialog(t("Stories"), body, [
    { label: t("Close"), focused: true },
    {
      label: t("Open a .zip"),
      action: () => chooseFile(".zip", (file) => openStoryArchive(editor, file)),
    },
    { label: t("Start it"), primary: true, focused: false, action: startNamedStory },
  ]);
}

function formatDate(seconds) {
  // In English, the browser's own region decides the order of day and month.
  const locales = language === "en" ? [] : [language];
  return new Date(1000 * seconds).toLocaleString(locales, {
    dateStyle: "medium",
    timeStyle: "short",
  });
}

export function openStoryArchive(editor, file) {
  return editor.runAction(async () => {
    const route = `unpack?${new URLSearchParams({ name: file.name })}`;
    await reopenStory(await callRoute(route, file, "application/zip"));
    editor.refresh();
  });
}

export const startStory = (editor, name) => editor.whileOpeningStory(() => openNewStory(name));

/** Opens a loop that draws layouts, with no sheets yet, under a story name that is not taken. */
export const startBoard = (editor, name = "my story", script = EMPTY_TEXT_AND_FILE) =>
  editor.whileOpeningStory(async () => openBoard(await unusedStoryName(name), script));

/** Starts an empty board that is named after a shot list's file. A pasted list has no file name. */
export const startBoardForFile = (editor, fileName) =>
  editor.whileOpeningStory(async () => {
    // A number at the end, as in "Episode 3", is part of the title.
    const story = await unusedStoryName(storyNameOfFile(fileName), { keepsNumber: true });
    await openBoard(story, EMPTY_TEXT_AND_FILE);
  });

const openBoard = (story, script) =>
  openTemplate(LAYOUTS_TEMPLATE_NAME, { story, script, sheets: EMPTY_TEXT_AND_FILE });

/** A story's name is also its folder's, so it must be one that every system allows. */
function storyNameOfFile(fileName) {
  const name = fileName
    .normalize("NFC")
    .replace(/\.[^.]*$/, "")
    .replace(/[\\/:*?"<>|\p{Cc}\s]+/gu, " ")
    .replace(/^[. ]+|[. ]+$/g, "");
  return name && !WINDOWS_DEVICE_NAME.test(name) ? name : "my story";
}

async function openNewStory(name) {
  const clearScript = (graph) => graph.setWidgets(graph.scriptNode, EMPTY_TEXT_AND_FILE);
  await openTab(await playableWorkflow(), name ?? (await unusedStoryName("my story")), clearScript);
}

/** A story from the command line has no workflow. Its turns are locked so as to keep them. */
async function reopenStory({ name, remarks: importRemarks = [] }) {
  const { workflow, remarks, has_inputs } = await callRoute("open", { story: name });
  for (const detail of [...importRemarks, ...remarks])
    app.extensionManager.toast.add({
      severity: "info",
      summary: "AnimeGamer",
      detail,
      life: 30_000,
    });
  if (has_inputs) await app.refreshComboInNodes(); // They may be new to the input folder.
  if (workflow) return openTab(workflow, name);
  await openTab(await playableWorkflow(), name, async (graph) => {
    const { text } = await callRoute("branch", {
      ...graph.storyContext,
      ...(await graph.loopContext()),
      lock: true,
    });
    graph.setWidgets(graph.scriptNode, { text, file: "" });
  });
}

/** The open workflow if the panel can play it, or else the template. */
async function playableWorkflow() {
  const graph = new WorkflowGraph();
  if (graph.storyContext && !graph.readOnlyReason)
    return JSON.parse(JSON.stringify(app.graph.serialize()));
  return fetchTemplate(TEMPLATE_NAME);
}
