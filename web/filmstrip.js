import { api } from "../../scripts/api.js";
import { element } from "./dom.js";
import { StatBars } from "./stats.js";

/** Every turn of the story, each with its clip and stats, added as the loop plays. */
export class Filmstrip {
  static minWidth = 300;
  static minHeight = 240;

  #status = element("p", { className: "animegamer-hint" }, "Press Run, and the story appears here.");
  #list = element("ol");
  #cards = new Map(); // by turn number
  #folder = null;
  #running = null; // stops listening for the end of a run
  // Browsers run out of video decoders, so only the clips in sight are loaded.
  #watcher = new IntersectionObserver((entries) => entries.forEach(loadIfSeen));
  root = element("div", { className: "animegamer-filmstrip" }, this.#status, this.#list);

  constructor() {
    this.#list.dataset.captureWheel = "true";
    this.#list.tabIndex = 0;
  }

  show({ folder, turns, ...counts }) {
    const last = turns.at(-1)?.number ?? 0;
    const first = counts.running ? 0 : (turns[0]?.number ?? 0);
    for (const number of [...this.#cards.keys()]) {
      if (folder !== this.#folder || number > last || number < first) this.#drop(number);
    }
    this.#folder = folder;
    turns.forEach((turn) => this.#put(turn));
    this.#status.textContent = status(folder, counts);
    this.#running?.abort();
    if (counts.running) this.#follow(counts.played + counts.reused + 1);
  }

  #follow(line) {
    this.#list.scrollTop = this.#list.scrollHeight;
    this.#running = new AbortController();
    const stop = ({ detail }) => {
      this.#running.abort();
      const cause = detail.exception_message ?? "Press Run to go on.";
      this.#status.textContent = `Stopped at turn ${line} of the script. ${cause}`;
    };
    for (const event of ["execution_error", "execution_interrupted"]) {
      api.addEventListener(event, stop, { signal: this.#running.signal });
    }
  }

  #put(turn) {
    const shown = JSON.stringify(turn);
    if (this.#cards.get(turn.number)?.shown === shown) return;
    this.#drop(turn.number);
    const card = element(
      "li",
      { value: turn.number, title: `Turn ${turn.id}` },
      turn.clip ? this.#video(turn.clip) : "",
      element("p", {}, element("b", {}, `${turn.number}. `), turn.instruction),
      new StatBars().show(turn.stats).root,
    );
    const next = [...this.#list.children].find((other) => other.value > turn.number);
    this.#list.insertBefore(card, next ?? null);
    this.#cards.set(turn.number, { card, shown });
  }

  #drop(number) {
    const card = this.#cards.get(number)?.card;
    card?.querySelectorAll("video").forEach((video) => this.#watcher.unobserve(video));
    card?.remove();
    this.#cards.delete(number);
  }

  #video(clip) {
    const video = element("video", { muted: true, loop: true, autoplay: true, playsInline: true });
    video.dataset.source = api.apiURL(`/view?${new URLSearchParams(clip)}`);
    this.#watcher.observe(video);
    return video;
  }
}

function loadIfSeen({ target, isIntersecting }) {
  if (isIntersecting) {
    target.src = target.dataset.source;
  } else if (target.src) {
    target.removeAttribute("src");
    target.load();
  }
}

function status(folder, { played, reused, left, running }) {
  if (running) return `Playing turn ${played + reused + 1} of ${played + reused + left}…`;
  const done = `${played} played, ${reused} reused. Saved in output/animegamer/${folder}.`;
  return left ? `${done} Press Run again for the other ${left}.` : done;
}
