import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { changeWithoutUndoStep, WorkflowGraph } from "./graph.js";
import { commaList, plural, t } from "./i18n.js";
import { isCheckingWorkflow } from "./joining.js";
import { callRoute } from "./server.js";

// The story's folder lists the words that were typed on its cards, and the Script node remembers
// the last of those edits that it has seen. So a script that comes back from ComfyUI's undo, a
// reload or another tab can be given the words that it lacks.
const LAST_EDIT_PROPERTY = "animegamer_last_card_edit";

export const lastCardEditIdOf = (graph) =>
  String(graph.scriptNode?.properties[LAST_EDIT_PROPERTY] ?? "");

export function setLastCardEditId(graph, editId) {
  if (editId !== lastCardEditIdOf(graph)) graph.scriptNode.properties[LAST_EDIT_PROPERTY] = editId;
}

/** Keeps the open workflow up to date with other browser tabs, even while the panel is closed. */
export function followCardEdits() {
  api.addEventListener("animegamer.card_edit", ({ detail }) => {
    if (detail.page !== api.clientId) applyCardEditsInBackground();
  });
  api.addEventListener("reconnected", applyCardEditsInBackground);
}

export function applyCardEditsInBackground() {
  // A script that can't be read is explained by Run and by the panel.
  return applyCardEdits().catch((error) => console.warn("AnimeGamer:", error.message));
}

/** Gives the open workflow's script the card edits that it has not seen. */
export async function applyCardEdits({ announce = true } = {}) {
  const graph = new WorkflowGraph();
  const [storyContext, lastEditId] = [graph.storyContext, lastCardEditIdOf(graph)];
  if (!storyContext || graph.readOnlyReason || isCheckingWorkflow()) return;
  const body = { ...storyContext, ...(await graph.loopContext()), last_edit: lastEditId };
  const {
    text,
    changed: changedShotLabels,
    last_edit: newLastEditId,
  } = await callRoute("card-edits", body);
  const isUnchanged =
    new WorkflowGraph().scriptNode === graph.scriptNode &&
    lastCardEditIdOf(graph) === lastEditId &&
    JSON.stringify(graph.storyContext) === JSON.stringify(storyContext);
  if (!isUnchanged || newLastEditId === lastEditId) return;
  changeWithoutUndoStep(() => {
    setLastCardEditId(graph, newLastEditId);
    if (text !== undefined) graph.setWidgets(graph.scriptNode, { text, file: "" });
  });
  if (changedShotLabels && announce) announceCardEdits(changedShotLabels, storyContext.file);
}

function announceCardEdits(shotLabels, file) {
  const sentences = [
    plural(
      shotLabels.length,
      "The Script node has been updated with the words that were typed on shot {shots} in the Play panel.",
      "The Script node has been updated with the words that were typed on shots {shots} in the Play panel.",
      { shots: commaList(shotLabels) },
    ),
    file && t("The script is now in the Script node, not in {file}.", { file }),
  ];
  app.extensionManager.toast.add({
    severity: "info",
    summary: "AnimeGamer",
    detail: sentences.filter(Boolean).join(" "),
    life: file ? 30_000 : 8000,
  });
}
