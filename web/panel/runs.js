import { api } from "../../../scripts/api.js";

const POLL_MS = 250;

/** Waits for a prompt to end. The history also has what a cached node said. */
export async function outcomeOf(id) {
  const get = async (route) => (await api.fetchApi(route)).json();
  for (;;) {
    const { queue_running, queue_pending } = await get("/queue");
    if (![...queue_running, ...queue_pending].some(([, each]) => each === id)) break;
    await new Promise((resume) => setTimeout(resume, POLL_MS));
  }
  const { outputs = {}, status } = (await get(`/history/${id}`))[id] ?? {};
  const [, failure] = status?.messages.find(([kind]) => kind === "execution_error") ?? [];
  return { outputs, failure };
}

/** Follows the runs of any loop, whether the panel or the Run button began them. */
export class Runs {
  #waiting = new Map(); // the story of each prompt that the panel queued
  #current = null; // { id, story, line, lines, share, preview }
  #ended = null;

  /** `onProgress` is cheap to call. `onSaved` means that a story's folder has changed. */
  constructor({ onProgress, onSaved, onError }) {
    const on = (event, handle) =>
      api.addEventListener(event, ({ detail }) => {
        handle(detail);
        onProgress();
      });
    on("executed", ({ prompt_id: id, output }) => {
      const [report] = output?.animegamer_story ?? [];
      if (!report) return;
      const done = report.played + report.reused;
      const lines = done + report.left;
      this.#current = {
        id,
        story: report.folder,
        line: Math.min(done + 1, lines),
        lines,
        share: 0,
      };
      if (report.played) onSaved();
    });
    on("progress", ({ value, max }) => this.#current && (this.#current.share = value / max));
    on("b_preview", (picture) => this.#current && (this.#current.preview = picture));
    for (const event of ["execution_success", "execution_interrupted", "execution_error"]) {
      on(event, ({ prompt_id: id, exception_message: message }) => {
        if (message && (this.#waiting.has(id) || this.#current)) onError(message.trim());
        this.#waiting.delete((this.#ended = id));
        this.#current = null;
        onSaved();
      });
    }
    // Runs also end unannounced: the queue is cleared, or the server restarts.
    api.addEventListener("status", ({ detail }) => {
      const idle = detail?.exec_info?.queue_remaining === 0;
      if (idle && (this.#waiting.size || this.#current)) this.catchUp().then(onProgress);
    });
  }

  expect(id, story) {
    if (id !== this.#ended) this.#waiting.set(id, story);
  }

  /** What is happening to a story: null, `{}` while it waits, or the line being drawn. */
  of(story) {
    if (this.#current?.story === story.trim()) return this.#current;
    return [...this.#waiting.values()].includes(story) ? {} : null;
  }

  /** Asks the server what is queued, as after a reload. */
  async catchUp() {
    const { queue_running, queue_pending } = await (await api.fetchApi("/queue")).json();
    const storyOf = (prompt) =>
      Object.values(prompt).find((node) => node.class_type === "AnimeGamerStory")?.inputs.name;
    const queued = [...queue_running, ...queue_pending];
    this.#waiting = new Map(queued.map(([, id, prompt]) => [id, storyOf(prompt)]));
    this.#waiting.delete(this.#ended);
    if (!this.#waiting.has(this.#current?.id)) this.#current = null;
  }

  async cancel(story) {
    const ids = [...this.#waiting].filter(([, name]) => name === story).map(([id]) => id);
    await Promise.all(ids.map((id) => api.deleteItem("queue", id)));
    const running = new Set([this.#current?.id, ...ids].filter(Boolean));
    await Promise.all([...running].map((id) => api.interrupt(id)));
    await this.catchUp();
  }
}
