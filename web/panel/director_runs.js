import { promptNode } from "../graph.js";
import { t } from "../i18n.js";
import { requireOpenWorkflow } from "./open_workflow.js";
import { waitForPromptOutcome } from "./runs.js";

const CAST_CONSUMERS = ["DirectTurn", "ApplyCast", "CastRegions", "StartFrame"];

/**
 * Queues the nodes from `buildNodes`, as `queueExtraNodes` does, and gives what the one named
 * "panel_director" decided. That is undefined if the run was cancelled.
 */
export async function runDirector(editor, storyPosition, buildNodes) {
  const requireSameWorkflow = () => requireOpenWorkflow(editor.workflowKey);
  requireSameWorkflow();
  const promptId = await editor.graph.queueExtraNodes(storyPosition, buildNodes);
  editor.addMessages({ note: t("The director is reading…") });
  const { outputs, failure } = await waitForPromptOutcome(promptId, requireSameWorkflow).finally(
    () => editor.addMessages({ note: "" }),
  );
  if (failure) throw new Error(failure.exception_message.trim());
  return outputs.panel_director?.animegamer_direction?.[0];
}

export function panelDirectorNode(editor, copyInput, inputs) {
  const { prompt, ...request } = editor.requestFields; // The node has the prompt that it is in.
  return promptNode("PanelDirector", {
    request: JSON.stringify(request),
    world: copyInput(["DirectTurn", "PredictTurn"], "world"),
    cast: copyInput(CAST_CONSUMERS, "cast"),
    ...inputs,
  });
}

/** Copies Director Reply and the loop's nodes that feed it, to play one card with another seed. */
export function copyExternalDirector(prompt, editor, cardIndex, seed) {
  const { instruction } = editor.board.cards[cardIndex];
  const shotIndex = cardIndex - editor.firstScriptCardIndex;
  const loopOutputs = [null, ["panel_story", 0], instruction, shotIndex, seed];
  const copies = {};
  const copyInput = (value) => {
    if (!Array.isArray(value)) return value;
    const [nodeId, slot] = value;
    if (nodeId === editor.requestFields.loop) return loopOutputs[slot];
    copies[`panel_copy_${nodeId}`] ??= copyNode(prompt[nodeId]);
    return [`panel_copy_${nodeId}`, slot];
  };
  const copyNode = (node) => {
    const inputs = Object.entries(node.inputs).map(([name, value]) => [name, copyInput(value)]);
    return { ...node, inputs: Object.fromEntries(inputs) };
  };
  const replyNode = Object.values(prompt).find(
    (node) => node.class_type === "AnimeGamerDirectorReply",
  );
  const director = copyNode(replyNode);
  return { ...copies, panel_director: director };
}
