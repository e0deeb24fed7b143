import { api } from "../../../scripts/api.js";
import { app } from "../../../scripts/app.js";
import { lastCardEditIdOf, setLastCardEditId } from "../card_edits.js";
import { textAndFileOf, WorkflowGraph } from "../graph.js";
import { t } from "../i18n.js";
import { openWithoutAsking } from "../joining.js";
import { drawWhenShown } from "./auto_draw.js";
import { callCastRoute } from "./cast_edits.js";
import { markTabAsCarried, partsToReceive } from "./tab_edits.js";

export const EMPTY_TEXT_AND_FILE = { text: "", file: "" };

/**
 * Opens one of the pack's templates in a new tab, with the open workflow's story name, script and
 * sheets. `carry` may give any of them instead: `story` is a name, and `script` and `sheets` are
 * each a `text` and a `file`. Call it inside `editor.whileOpeningStory`, so that the panel follows.
 * `template` is a name, or else an open tab of the same story, which is gone back to.
 */
export async function openTemplate(template, carry = {}) {
  const oldGraph = new WorkflowGraph();
  const {
    story: storyName = oldGraph.storyContext?.story,
    script = textAndFileOf(oldGraph.scriptNode),
    sheets,
  } = carry;
  if (!storyName)
    throw new Error(
      t(
        "This workflow has no Story node with a name typed in it, so there is no story to carry over.",
      ),
    );
  if (!script)
    throw new Error(
      t("Another node writes this script, so it can't be carried over to another workflow."),
    );
  const lastEditId = storyName === oldGraph.storyContext?.story ? lastCardEditIdOf(oldGraph) : "";
  const carried = sheets ?? (await callCastRoute("carry-sheets"));
  const hasSheets = Boolean(oldGraph.sheetsNode || carried.text);
  const isNewTab = typeof template === "string";
  if (storyName === oldGraph.storyContext?.story) markTabAsCarried();
  const carryOver = async (graph) => {
    const offeredParts = { script };
    if (graph.sheetsNode && (hasSheets || isNewTab))
      offeredParts.sheets = await callCastRoute("receive-sheets", { carried });
    const parts = isNewTab ? offeredParts : await partsToReceive(offeredParts);
    if (parts.script) {
      graph.setWidgets(graph.scriptNode, parts.script);
      setLastCardEditId(graph, lastEditId);
    }
    if (parts.sheets) graph.setWidgets(graph.sheetsNode, parts.sheets);
    markTabAsCarried(offeredParts);
    drawWhenShown();
  };
  if (isNewTab) return openTab(await fetchTemplate(template), storyName, carryOver);
  await openWithoutAsking(async () => {
    await app.loadGraphData(template.activeState, true, true, template);
    await carryOver(new WorkflowGraph());
  });
}

/** `templateName` is the name of a file in the pack's workflows folder, without its suffix. */
export async function fetchTemplate(templateName) {
  const packFolder = new URL(import.meta.url).pathname.split("/").at(-3);
  const response = await api.fetchApi(`/workflow_templates/${packFolder}/${templateName}.json`);
  if (!response.ok)
    throw new Error(
      t("The template “{name}” is missing. Install ComfyUI-AnimeGamer again.", {
        name: templateName,
      }),
    );
  return response.json();
}

/** Opens a workflow in a new tab, so that the open workflow stays as it is. */
export function openTab(workflow, storyName, rewriteScript) {
  return openWithoutAsking(async () => {
    await app.loadGraphData({ ...workflow, id: undefined }, true, true, unusedTabName(storyName));
    const graph = new WorkflowGraph();
    if (!graph.storyNode) throw new Error(t("That story's workflow has no Story node."));
    graph.setWidgets(graph.storyNode, {
      name: storyName,
      ...(rewriteScript && { from: "start", picks: "" }),
    });
    graph.storyId = "";
    await rewriteScript?.(graph);
  });
}

/** ComfyUI may load a workflow into the tab that has its name, in place of what is there. */
function unusedTabName(name) {
  const usedNames = app.extensionManager.workflow.workflows.map(({ filename }) => filename);
  for (let number = 1; ; number++) {
    const candidate = number === 1 ? name : `${name} (${number})`;
    if (!usedNames.includes(candidate)) return candidate;
  }
}
