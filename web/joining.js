import { api } from "../../scripts/api.js";
import { bulletList, showDialog } from "./dialog.js";
import { element } from "./dom.js";
import { t } from "./i18n.js";
import { callRoute } from "./server.js";
import { WorkflowGraph } from "./graph.js";

// A workflow remembers its story's id. If it names a saved story but lacks that id, it came
// from someone else, or from a template.
let pendingCheck = null; // an AbortController, while the open workflow is being checked
let isOpeningOwnWorkflow = false;

/** Whether the open workflow may yet turn out to be for another story than the one it names. */
export const isCheckingWorkflow = () => isOpeningOwnWorkflow || pendingCheck !== null;

export function rememberStoryIds() {
  api.addEventListener("execution_success", () => rememberStoryId());
  api.addEventListener("executed", ({ detail }) => {
    const turnsPlayed = detail.output?.animegamer_story?.[0]?.played;
    if (turnsPlayed === 1) rememberStoryId(); // in case the page is closed before the run ends
  });
}

/** Opens a workflow that is known to belong to its story. */
export async function openWithoutAsking(openWorkflow) {
  isOpeningOwnWorkflow = true;
  try {
    await openWorkflow();
  } finally {
    isOpeningOwnWorkflow = false;
  }
  await rememberStoryId();
}

/** Checks the workflow that has just opened, and withdraws any question about the one before. */
export async function askBeforeJoiningStory() {
  pendingCheck?.abort();
  const graph = new WorkflowGraph();
  const storyContext = graph.storyContext;
  pendingCheck = storyContext && !isOpeningOwnWorkflow ? new AbortController() : null;
  if (!pendingCheck) return;
  const { signal } = pendingCheck;
  try {
    const board = await callRoute("board", { story: storyContext.story });
    signal.throwIfAborted();
    const isForeign = await isForeignWorkflow(graph, board);
    const hasSameName = graph.storyContext?.story === storyContext.story;
    if (isForeign && hasSameName) await showJoinDialog(graph, storyContext.story, board, signal);
  } catch (error) {
    // A bad name is explained by Run and by the panel.
    if (!signal.aborted) console.warn("AnimeGamer:", error.message);
  } finally {
    if (!signal.aborted) pendingCheck = null;
  }
}

/** Counts on from `name` to a free one. Its own number is dropped first, unless `keepsNumber`. */
export async function unusedStoryName(name, { keepsNumber = false } = {}) {
  const usedNames = new Set((await callRoute("stories")).map((story) => story.name.toLowerCase()));
  const fullStem = keepsNumber ? name.trim() : name.trim().replace(/ \d+$/, "");
  const stem = [...fullStem].slice(0, 70).join("").replace(/[. ]+$/, "");
  for (let number = 1; ; number++) {
    const candidate = number === 1 ? stem : `${stem} ${number}`;
    if (!usedNames.has(candidate.toLowerCase())) return candidate;
  }
}

async function isForeignWorkflow(graph, { id, branches }) {
  if (!branches.length || (id && id === graph.storyId)) return false;
  if (graph.storyId || graph.readOnlyReason) return true;
  const { cards, problem } = await callRoute("board", {
    ...graph.storyContext,
    ...(await graph.loopContext()),
  });
  return Boolean(problem) || cards.some((card) => card.state !== "saved");
}

async function showJoinDialog(graph, name, board, signal) {
  const [newName, missingItems] = [await unusedStoryName(name), graph.missingDependencies()];
  const body = [
    element(
      "p",
      {},
      t("This workflow saves its story as “{name}”, and you already have a story of that name.", {
        name,
      }),
    ),
    element(
      "p",
      {},
      t(
        "If you join them, the workflow adds its turns to your story, and nothing is overwritten. Or it can start a new story under another name.",
      ),
    ),
    missingItems.length > 0 &&
      element("p", {}, t("The workflow also needs these, which this ComfyUI doesn't have:")),
    bulletList(missingItems),
  ];
  const buttons = [
    { label: t("Join my story"), value: true },
    { label: t("Start “{name}”", { name: newName }), primary: true },
  ];
  if (await showDialog(t("Join your story?"), body, buttons, { signal })) {
    graph.storyId = board.id;
  } else {
    graph.setWidgets(graph.storyNode, { name: newName });
    graph.storyId = "";
  }
}

async function rememberStoryId() {
  const graph = new WorkflowGraph();
  const storyName = graph.storyContext?.story;
  if (isCheckingWorkflow() || storyName === undefined) return;
  const { id } = await callRoute("board", { story: storyName }).catch(() => ({}));
  if (id) graph.storyId = id;
}
