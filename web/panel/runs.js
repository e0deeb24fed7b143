import { api } from "../../../scripts/api.js";
import { consentAnswerFor } from "../consent.js";
import { t } from "../i18n.js";
import { promptHistoryOf, queuedPrompts } from "../prompts.js";

const POLL_MS = 250;

/**
 * Waits for a prompt to end. It reads ComfyUI's history, which has cached outputs too. If the
 * prompt asks about a download, the run that repeats it counts. `onPoll` may throw to stop waiting.
 */
export async function waitForPromptOutcome(promptId, onPoll = () => {}) {
  while ((await queuedPrompts()).some(({ id }) => id === promptId)) {
    onPoll();
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
  const { outputs = {}, status } = (await promptHistoryOf(promptId)) ?? {};
  const newPromptId = await consentAnswerFor(promptId);
  if (newPromptId) return waitForPromptOutcome(newPromptId, onPoll);
  const [, failure] = status?.messages.find(([eventName]) => eventName === "execution_error") ?? [];
  return { outputs, failure };
}

/** Follows the runs of any loop, whether the panel or the Run button began them. */
export class RunTracker {
  #storyNamesByPromptId = new Map(); // for the prompts that the panel queued
  #currentRun = null; // { promptId, storyName, shotNumber, shotCount, fraction, preview }
  #startedPromptId = null;
  #endedPromptIds = new Set();
  #cancelledPromptIds = new Set();

  /**
   * `onRunEnded` gets the name of a story whose run has ended, with its `error` or with a
   * `stopReason`, which may be empty. It listens until `signal` is aborted.
   */
  constructor({ onProgress, onStoryFolderChanged, onRunEnded, signal }) {
    const on = (event, listener) => api.addEventListener(event, listener, { signal });
    const listen = (event, handler) =>
      on(event, async ({ detail }) => {
        await handler(detail);
        onProgress();
      });
    // Steps can arrive faster than the page can be laid out, so they are shown once a frame.
    let frameRequest;
    const listenToSteps = (event, handler) =>
      on(event, ({ detail }) => {
        if (!this.#currentRun) return;
        handler(detail);
        cancelAnimationFrame(frameRequest);
        frameRequest = requestAnimationFrame(() => onProgress());
      });
    on("executed", ({ detail: { prompt_id: promptId, output } }) => {
      const [report] = output?.animegamer_story ?? [];
      if (!report) return;
      const shotsDone = report.played + report.reused;
      const shotCount = shotsDone + report.left;
      this.#currentRun = {
        promptId,
        storyName: report.folder,
        shotNumber: report.skipped + Math.min(shotsDone + 1, shotCount),
        shotCount,
        isAlone: report.is_alone,
        fraction: 0,
      };
      if (report.played) onStoryFolderChanged();
      onProgress();
    });
    listenToSteps("progress", ({ value, max }) => (this.#currentRun.fraction = value / max));
    listenToSteps("b_preview", (picture) => (this.#currentRun.preview = picture));
    // ComfyUI forgets an interruption that comes between leaving the queue and starting.
    listen("execution_start", ({ prompt_id: promptId }) => {
      this.#startedPromptId = promptId;
      if (this.#cancelledPromptIds.has(promptId)) return api.interrupt(promptId);
    });
    for (const event of ["execution_success", "execution_interrupted", "execution_error"]) {
      listen(event, ({ prompt_id: promptId, exception_message: message }) => {
        const storyName = this.#storyNamesByPromptId.get(promptId) ?? this.#currentRun?.storyName;
        const isCancelled = event === "execution_interrupted" && !consentAnswerFor(promptId);
        if (storyName && message) onRunEnded(storyName, { error: message.trim() });
        else if (storyName)
          onRunEnded(storyName, { stopReason: isCancelled ? t("Cancelled.") : "" });
        this.#forget(promptId);
        this.#currentRun = null;
        onStoryFolderChanged();
      });
    }
    listen("animegamer.consent", async ({ prompt_id: promptId }) => {
      if (await consentAnswerFor(promptId)) await this.catchUp();
    });
    // Runs also end unannounced: the queue is cleared, or the server restarts.
    listen("status", (status) => {
      const isIdle = status?.exec_info?.queue_remaining === 0;
      if (isIdle && this.#runningStoryNames.length) return this.catchUp();
    });
    listen("reconnected", async () => {
      const storyNames = this.#runningStoryNames;
      await this.catchUp();
      for (const storyName of storyNames.filter((name) => !this.progressOf(name))) {
        onRunEnded(storyName, { stopReason: t("ComfyUI is back, but the run has ended.") });
      }
      onStoryFolderChanged();
    });
  }

  get #runningStoryNames() {
    return [...this.#storyNamesByPromptId.values(), this.#currentRun?.storyName].filter(Boolean);
  }

  trackPrompt(promptId, storyName) {
    if (!this.#endedPromptIds.has(promptId)) this.#storyNamesByPromptId.set(promptId, storyName);
  }

  /** A story's run: null, `{ hasStarted }` before its loop, or the shot that is being drawn. */
  progressOf(storyName) {
    if (this.#currentRun?.storyName === storyName) return this.#currentRun;
    if (![...this.#storyNamesByPromptId.values()].includes(storyName)) return null;
    return { hasStarted: this.#storyNamesByPromptId.get(this.#startedPromptId) === storyName };
  }

  /** Asks the server what is queued, as after a reload. Reconnecting does so again. */
  async catchUp() {
    const knownIds = [...this.#storyNamesByPromptId.keys(), this.#currentRun?.promptId];
    const prompts = await queuedPrompts().catch(() => null);
    if (!prompts) return;
    knownIds
      .filter((promptId) => !prompts.some((prompt) => prompt.id === promptId))
      .forEach(this.#forget);
    for (const { id: promptId, nodes } of prompts) {
      const storyNode = Object.values(nodes).find((node) => node.class_type === "AnimeGamerStory");
      const isLoop = !nodes.panel_story; // Live play and the director show their own progress.
      if (isLoop && storyNode?.inputs.name.trim)
        this.trackPrompt(promptId, storyNode.inputs.name.trim());
    }
  }

  async cancel(storyName) {
    const promptIds = [...this.#storyNamesByPromptId]
      .filter(([, name]) => name === storyName)
      .map(([promptId]) => promptId);
    if (this.#currentRun?.storyName === storyName) promptIds.push(this.#currentRun.promptId);
    // Neither request waits for the other's answer, which a busy page may be slow to read.
    const requests = [...new Set(promptIds)].flatMap((promptId) => {
      this.#cancelledPromptIds.add(promptId);
      return [api.deleteItem("queue", promptId), api.interrupt(promptId)];
    });
    await Promise.all(requests);
    await this.catchUp();
  }

  #forget = (promptId) => {
    this.#endedPromptIds.add(promptId);
    this.#storyNamesByPromptId.delete(promptId);
    if (this.#currentRun?.promptId === promptId) this.#currentRun = null;
  };
}
