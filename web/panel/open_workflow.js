import { app } from "../../../scripts/app.js";
import { WorkflowGraph } from "../graph.js";
import { t } from "../i18n.js";

/** The open workflow's story name, and a key that differs for any other workflow tab or story. */
export function identifyOpenWorkflow(graph = new WorkflowGraph()) {
  const storyName = graph.storyContext?.story.trim() ?? "";
  return { storyName, workflowKey: `${app.graph.id}/${storyName}` };
}

export function requireOpenWorkflow(workflowKey) {
  if (identifyOpenWorkflow().workflowKey !== workflowKey)
    throw new Error(
      t("You went to another workflow, so your last action was not finished. Try it again."),
    );
}
