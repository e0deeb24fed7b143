import { api } from "../../scripts/api.js";
import { element } from "./dom.js";
import { plural, t } from "./i18n.js";
import { isStill } from "./server.js";
import { StatBars } from "./stats.js";

/** Every turn of the story, each with its clip and stats, added as the loop plays. */
export class Filmstrip {
  static minWidth = 300;
  static minHeight = 240;

  #statusLine = element(
    "p",
    { className: "animegamer-hint" },
    t("Press Run, and the story appears here."),
  );
  #cardList = element("ol");
  #cardsByNumber = new Map();
  #questionCards = [];
  #report = null;
  // Browsers run out of video decoders, so only the clips in sight are loaded.
  #visibilityObserver = new IntersectionObserver((entries) => entries.forEach(loadIfVisible));
  root = element("div", { className: "animegamer-filmstrip" }, this.#statusLine, this.#cardList);

  constructor() {
    this.#cardList.dataset.captureWheel = "true";
    this.#cardList.tabIndex = 0;
  }

  render(report) {
    if (report === this.#report) return;
    this.#report = report;
    const turnNumbers = new Set(report.turns.map((turn) => turn.number));
    for (const number of [...this.#cardsByNumber.keys()]) {
      if (!turnNumbers.has(number)) this.#removeTurn(number);
    }
    this.#questionCards.forEach((card) => card.remove());
    report.turns.forEach((turn) => this.#renderTurn(turn));
    this.#questionCards = report.questions.map((question) => this.#addQuestion(question));
    this.#statusLine.textContent = [statusText(report), ...report.remarks].join(" ");
    if (report.running) this.#cardList.scrollTop = this.#cardList.scrollHeight;
  }

  #renderTurn(turn) {
    const turnJson = JSON.stringify(turn);
    if (this.#cardsByNumber.get(turn.number)?.turnJson === turnJson) return;
    this.#removeTurn(turn.number);
    const card = element(
      "li",
      { value: turn.number, title: t("This turn's id is {id}.", { id: turn.id }) },
      turn.clip ? this.#createPlayer(turn.clip) : "",
      element("p", {}, element("b", {}, `${turn.label}. `), turn.caption),
      turn.direction?.remark &&
        element("p", { className: "animegamer-hint" }, turn.direction.remark),
      new StatBars().render(turn.stats).root,
    );
    const nextCard = [...this.#cardList.children].find((other) => other.value > turn.number);
    this.#cardList.insertBefore(card, nextCard ?? null);
    this.#cardsByNumber.set(turn.number, { card, turnJson });
  }

  #addQuestion({ question, after, reply }) {
    const card = element(
      "li",
      { value: after, className: "animegamer-question" },
      element("b", {}, question),
      element("p", {}, reply.narration),
      ...reply.speech.map(({ speaker, text }) => element("p", {}, `${speaker}: ${text}`)),
    );
    const nextCard = [...this.#cardList.children].find((other) => other.value > after);
    return this.#cardList.insertBefore(card, nextCard ?? null);
  }

  #removeTurn(number) {
    const card = this.#cardsByNumber.get(number)?.card;
    card?.querySelectorAll("video").forEach((video) => this.#visibilityObserver.unobserve(video));
    card?.remove();
    this.#cardsByNumber.delete(number);
  }

  #createPlayer(clip) {
    const src = api.apiURL(`/view?${new URLSearchParams(clip)}`);
    if (isStill(clip.filename)) return element("img", { loading: "lazy", alt: "", src });
    const video = element("video", { muted: true, loop: true, autoplay: true, playsInline: true });
    video.dataset.source = src;
    this.#visibilityObserver.observe(video);
    return video;
  }
}

function loadIfVisible({ target, isIntersecting }) {
  if (isIntersecting) {
    target.src = target.dataset.source;
  } else if (target.src) {
    target.removeAttribute("src");
    target.load();
  }
}

function statusText({
  folder,
  played: playedCount,
  reused: reusedCount,
  left: remainingCount,
  running: isRunning,
  stopped: stopMessage,
}) {
  const doneCount = playedCount + reusedCount;
  const position = { number: doneCount + 1, total: doneCount + remainingCount };
  if (isRunning) return t("Playing shot {number} of {total}…", position);
  if (stopMessage) return `${t("Stopped at shot {number} of {total}.", position)} ${stopMessage}`;
  if (!playedCount && !reusedCount)
    return t("The script holds only questions, so nothing was drawn or saved.");
  const summary = t("{played} played, {reused} reused. Saved in {folder}.", {
    played: playedCount,
    reused: reusedCount,
    folder: `output/animegamer/${folder}`,
  });
  if (!remainingCount) return summary;
  return `${summary} ${plural(remainingCount, "{count} more shot is queued.", "{count} more shots are queued.")}`;
}
