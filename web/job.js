import { askAboutDownload } from "./consent.js";
import { element } from "./dom.js";
import { t } from "./i18n.js";
import { fetchFromServer, refusal } from "./server.js";
import { serverSentence } from "./server_text.js";

/** Runs one of the server's long jobs at a time, as a progress bar with a Cancel button. */
export class JobProgress {
  #controller;
  #activity = element("small", { role: "status" });
  #bar = element("progress", { ariaLabel: t("Progress") });
  cancelButton = element("button", { type: "button", onclick: () => this.cancel() }, t("Cancel"));
  root = element(
    "div",
    { className: "animegamer-job", hidden: true },
    this.#activity,
    this.#bar,
    this.cancelButton,
  );

  /**
   * Resolves to the result of a job's route, or to undefined if the job is cancelled.
   * `body` may be a promise, so that the bar also shows while a file is uploaded.
   */
  async run(route, body) {
    this.cancel();
    const controller = (this.#controller = new AbortController());
    this.#show({ activity: "Starting", done: 0, total: 0 });
    this.root.hidden = false;
    try {
      for await (const message of jobMessages(route, await body, controller.signal)) {
        if ("result" in message) return message.result;
        if ("consent" in message) {
          const isAgreed = await askAboutDownload(message.consent);
          return isAgreed && !controller.signal.aborted ? await this.run(route, body) : undefined;
        }
        if ("error" in message) throw new Error(message.error);
        this.#show(message);
      }
      throw new Error(t("ComfyUI stopped before it had finished. Its log may say why."));
    } catch (error) {
      if (!controller.signal.aborted) throw error;
    } finally {
      if (this.#controller === controller) this.root.hidden = true;
    }
  }

  /** The server stops a job when its request ends, which closing the page does too. */
  cancel() {
    this.#controller?.abort();
  }

  #show({ activity, done, total }) {
    const text = serverSentence(activity);
    if (this.#activity.textContent !== text) this.#activity.textContent = text;
    if (total) this.#bar.value = done / total;
    else this.#bar.removeAttribute("value");
  }
}

async function* jobMessages(route, body, signal) {
  const response = await fetchFromServer(`/animegamer/${route}`, {
    method: "POST",
    headers: { "Content-Type": "application/json", Accept: "application/x-ndjson" },
    body: JSON.stringify(body),
    signal,
  });
  if (!response.ok) throw await refusal(response);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const nextText = async () => (await reader.read().catch(() => undefined))?.value;
  let unfinishedLine = "";
  for (let text = await nextText(); text !== undefined; text = await nextText()) {
    const lines = (unfinishedLine + text).split("\n");
    unfinishedLine = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}
