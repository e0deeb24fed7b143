import { element } from "../dom.js";
import { t } from "../i18n.js";
import { stillUrl } from "../server.js";
import { clamp } from "./animatic_screen.js";

const MIN_PIXELS_PER_SECOND = 16;
const [MIN_SECONDS, MAX_SECONDS, KEY_STEP_SECONDS] = [0.1, 600, 0.1];

/** The animatic's shots, each as wide as it is long. Dragging a shot's end retimes it. */
export class AnimaticTrack {
  #onSeek;
  #onRetime;
  #pixelsPerSecond = MIN_PIXELS_PER_SECOND;
  #filmSeconds = Infinity;
  #playhead = element("i", { className: "animegamer-playhead" });
  root = element("div", { className: "animegamer-track", role: "group", ariaLabel: t("Timing") });

  constructor({ onSeek, onRetime }) {
    [this.#onSeek, this.#onRetime] = [onSeek, onRetime];
    new ResizeObserver(() => this.#fit()).observe(this.root);
  }

  /** `canRetime` tells whether a shot's duration can be edited. */
  load(storyName, film, canRetime) {
    const focusedLabel =
      this.root.contains(document.activeElement) && document.activeElement.ariaLabel;
    this.#filmSeconds = film.seconds;
    this.#fit();
    const blocks = film.shots.map((shot) => this.#createBlock(storyName, shot, canRetime(shot)));
    this.root.replaceChildren(...blocks, this.#playhead);
    const handles = [...this.root.querySelectorAll("[role=slider]")];
    handles.find((handle) => handle.ariaLabel === focusedLabel)?.focus();
  }

  showTime(time, followsPlayhead) {
    const x = time * this.#pixelsPerSecond;
    this.#playhead.style.setProperty("--seconds", time);
    const isInView = x >= this.root.scrollLeft && x < this.root.scrollLeft + this.root.clientWidth;
    if (followsPlayhead && !isInView) this.root.scrollLeft = x - 0.1 * this.root.clientWidth;
  }

  #fit() {
    // The room at the end lets the last shot be dragged longer.
    const fittingScale = (0.9 * this.root.clientWidth) / this.#filmSeconds;
    this.#pixelsPerSecond = Math.max(fittingScale, MIN_PIXELS_PER_SECOND);
    this.root.style.setProperty("--pixels-per-second", String(this.#pixelsPerSecond));
  }

  #createBlock(storyName, shot, canRetime) {
    const lengthLabel = element("small");
    const block = element(
      "div",
      { onclick: ({ offsetX }) => this.#onSeek(shot.start + offsetX / this.#pixelsPerSecond) },
      shot.take &&
        element("img", { alt: "", loading: "lazy", src: stillUrl(storyName, shot.take) }),
      element("b", {}, shot.label),
      lengthLabel,
    );
    const showLength = (seconds) => {
      block.style.setProperty("--seconds", seconds);
      const values = { shot: shot.label, seconds: Number(seconds.toFixed(2)) };
      lengthLabel.textContent = t("{seconds} s", values);
      block.title = shot.is_too_short
        ? t("Shot {shot}, {seconds} s. It is too short for its speech or sound.", values)
        : t("Shot {shot}, {seconds} s", values);
    };
    block.classList.toggle("animegamer-too-short", shot.is_too_short);
    showLength(shot.seconds);
    if (canRetime) block.append(this.#createHandle(shot, showLength));
    return block;
  }

  #createHandle(shot, showLength) {
    const oldSeconds = shot.seconds;
    let [seconds, dragStartX] = [null, null];
    const handle = element("span", {
      role: "slider",
      tabIndex: 0,
      ariaLabel: t("End of shot {shot}", { shot: shot.label }),
      title: t("Drag to change this shot's duration"),
      ariaValueMin: MIN_SECONDS,
      ariaValueMax: MAX_SECONDS,
      ariaValueNow: oldSeconds.toFixed(2),
    });
    const propose = (newSeconds) => {
      seconds = clamp(Math.round(newSeconds * 10) / 10, MIN_SECONDS, MAX_SECONDS);
      handle.ariaValueNow = String(seconds);
      showLength(seconds);
    };
    const commit = () => {
      if (seconds !== null) this.#onRetime(shot, seconds);
      [seconds, dragStartX] = [null, null];
    };
    handle.onclick = (event) => event.stopPropagation();
    handle.onpointerdown = (event) => {
      handle.setPointerCapture(event.pointerId);
      dragStartX = event.clientX;
    };
    handle.onpointermove = ({ clientX }) => {
      if (dragStartX !== null && (seconds !== null || clientX !== dragStartX))
        propose(oldSeconds + (clientX - dragStartX) / this.#pixelsPerSecond);
    };
    handle.onpointerup = handle.onkeyup = handle.onblur = commit;
    handle.onpointercancel = () => {
      [seconds, dragStartX] = [null, null];
      showLength(oldSeconds);
    };
    handle.onkeydown = (event) => {
      const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!direction) return;
      event.preventDefault();
      event.stopPropagation(); // or the panel would select another card
      propose(Number(handle.ariaValueNow) + direction * KEY_STEP_SECONDS);
    };
    return handle;
  }
}
