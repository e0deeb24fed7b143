import { api } from "../../scripts/api.js";
import { t } from "./i18n.js";
import { fetchFromServer } from "./server.js";

const fetchJson = async (route) => (await fetchFromServer(route)).json();

const promptOf = ([, id, nodes, extraData, outputIds]) => ({
  id,
  nodes,
  workflow: extraData.extra_pnginfo?.workflow,
  outputIds,
});

/** The prompts that ComfyUI is running, or has yet to run. */
export async function queuedPrompts() {
  const { queue_running, queue_pending } = await fetchJson("/queue");
  return [...queue_running, ...queue_pending].map(promptOf);
}

export async function promptHistoryOf(promptId) {
  return (await fetchJson(`/history/${promptId}`))[promptId];
}

/** A prompt as it was sent, whether or not it has ended; undefined if ComfyUI has forgotten it. */
export async function findPrompt(promptId) {
  const queuedPrompt = (await queuedPrompts()).find(({ id }) => id === promptId);
  if (queuedPrompt) return queuedPrompt;
  const history = await promptHistoryOf(promptId);
  return history && promptOf(history.prompt);
}

/** Runs a prompt once more, whichever workflow is open by now. Gives the new prompt's id. */
export async function queueAgain(promptId) {
  const prompt = await findPrompt(promptId);
  if (!prompt)
    throw new Error(
      t(
        "ComfyUI no longer has the run that asked for this download. Close this dialog, and run the workflow again.",
      ),
    );
  const { nodes: output, workflow, outputIds: partialExecutionTargets } = prompt;
  return (await api.queuePrompt(0, { output, workflow }, { partialExecutionTargets })).prompt_id;
}
