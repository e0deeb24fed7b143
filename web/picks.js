import { api } from "../../scripts/api.js";
import { WorkflowGraph } from "./graph.js";
import { t } from "./i18n.js";
import { callRoute } from "./server.js";

// The story's folder holds the picks. Each Story node has a copy, so that a saved workflow does.
const POLL_MS = 1000; // ComfyUI has no one event for every way in which a workflow is changed.
let lastSync = Promise.resolve();

export function keepPicksInWorkflow() {
  for (const event of ["execution_success", "execution_interrupted", "execution_error"])
    api.addEventListener(event, () => syncPicks());
  // Another tab or the command line may have picked meanwhile.
  window.addEventListener("focus", () => syncPicks({ onlyIfJoined: true }));
  followEdits();
}

/** The picks are JSON that nobody types, so the Story node doesn't show them. */
export function hidePicksWidget(node) {
  const widget = picksWidgetOf(node);
  if (!widget) return;
  widget.hidden = widget.options.hidden = true; // Each of ComfyUI's two renderers reads one.
  node.setSize([node.size[0], node.computeSize()[1]]);
}

export function picksMenuItems(node) {
  const callback = () => new WorkflowGraph().setWidgets(node, { picks: "" });
  return picksWidgetOf(node)?.value
    ? [{ content: t("Forget picks from other stories"), callback }]
    : [];
}

const picksWidgetOf = (node) =>
  node.comfyClass === "AnimeGamerStory" ? node.widgets.find(({ name }) => name === "picks") : null;

/** An opened workflow may have old picks, and an edited script may be another branch's. */
async function followEdits(syncedFingerprint) {
  let fingerprint;
  try {
    const graph = new WorkflowGraph();
    fingerprint = graph.loopOpenNode && graph.fingerprint;
    if (fingerprint !== syncedFingerprint) await syncPicks({ onlyIfJoined: true });
  } finally {
    setTimeout(followEdits, POLL_MS, fingerprint);
  }
}

/**
 * Brings the open workflow's picks up to date. With `onlyIfJoined`, a workflow that someone else
 * made keeps its picks, although a story here has the same name.
 */
export function syncPicks({ onlyIfJoined = false } = {}) {
  // A script or a loop that can't be read keeps its picks. Run and the panel explain the mistake.
  const onError = (error) => console.warn("AnimeGamer:", error.message);
  return (lastSync = lastSync.then(() => syncStoryNodes(onlyIfJoined)).catch(onError));
}

async function syncStoryNodes(onlyIfJoined) {
  const graph = new WorkflowGraph();
  if (!graph.loopOpenNode) return;
  for (const { node, storyName, picks } of graph.namedStoryNodes) {
    const { fingerprint } = graph;
    const drivesLoop = node === graph.storyNode;
    const loopContext = drivesLoop ? { ...graph.storyContext, ...(await graph.loopContext()) } : {};
    const joinedId = (drivesLoop && graph.storyId) || "";
    const requestBody = {
      ...loopContext,
      story: storyName,
      picks,
      story_id: onlyIfJoined ? joinedId : null,
    };
    const { picks: newPicks } = await callRoute("picks", requestBody);
    const graphNow = new WorkflowGraph();
    if (graphNow.loopOpenNode !== graph.loopOpenNode) return; // another workflow has been opened
    if (graphNow.fingerprint !== fingerprint) return syncStoryNodes(onlyIfJoined);
    if (newPicks !== picks) graph.setPicks(node, newPicks);
  }
}
