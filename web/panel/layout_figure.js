import { element, iconButton } from "../dom.js";
import { t } from "../i18n.js";

export const NO_ADJUSTMENT = { x: 0, y: 0, scale: 1, flipped: false };

const STEP = 0.01; // of the frame, for an arrow key; Shift makes it ten times as far
const SCALE_STEP = 1.05;
const SMALLEST_HANDLE = 0.06; // of the frame, so that a figure outside it can be fetched back
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const clamp = (value, lowest, highest) => Math.min(highest, Math.max(lowest, value));
const percent = (share) => `${100 * share}%`;

/** One figure of a layout: its picture, and the box that moves, flips and resizes it. */
export class FigureHandle {
  adjustment = NO_ADJUSTMENT;
  isMoving = false;
  picture = element("img", { alt: "" });
  #layout;
  #figure;
  #onChanged;

  /** `onChanged` is called when a drag or a key press ends. */
  constructor(name, onChanged) {
    this.name = name;
    this.#onChanged = onChanged;
    const flipButton = iconButton("arrows-h", t("Flip {name}", { name }), () => {
      this.adjust({ flipped: !this.adjustment.flipped });
      onChanged();
    });
    const corner = element("span", {
      className: "animegamer-resize",
      title: t("Resize {name}", { name }),
    });
    const help = t(
      "Drag this figure, or move it with the arrow keys. + and - resize it, F flips it, and 0 resets it.",
    );
    this.handle = element(
      "div",
      { className: "animegamer-figure", role: "group", ariaLabel: name, title: help, tabIndex: 0 },
      element("b", {}, name),
      flipButton,
      corner,
    );
    this.handle.onpointerdown = (event) => {
      if (event.button === 0 && !flipButton.contains(event.target))
        this.#drag(event, event.target === corner);
    };
    this.handle.onkeydown = (event) => this.#onKey(event);
    this.handle.onkeyup = this.handle.onlostpointercapture = () => this.#finish();
    this.handle.onblur = () => this.#finish();
  }

  get hasFocus() {
    return this.handle.contains(document.activeElement);
  }

  show(layout, figure) {
    [this.#layout, this.#figure] = [layout, figure];
    this.picture.src = figure.picture;
    this.adjust(figure.adjustment);
  }

  adjust(changes) {
    const { width, height, roll, scale_limits: scaleLimits } = this.#layout;
    const adjustment = { ...this.adjustment, ...changes };
    const scale = (adjustment.scale = clamp(adjustment.scale, scaleLimits[0], scaleLimits[1]));
    this.adjustment = adjustment;
    const [x, y] = this.#pivot;
    const { picture_box: box, handle_box: body } = this.#figure;
    const transform = new DOMMatrix()
      .rotate(roll)
      .scale(adjustment.flipped ? -scale : scale, scale);
    Object.assign(this.picture.style, {
      left: percent((x + box.left) / width),
      top: percent((y + box.top) / height),
      width: percent(box.width / width),
      height: percent(box.height / height),
      transformOrigin: `${percent(-box.left / box.width)} ${percent(-box.top / box.height)}`,
      transform: transform.toString(),
    });
    const middle = transform.transformPoint({
      x: body.left + body.width / 2,
      y: body.top + body.height / 2,
    });
    const [left, right] = spanInFrame((x + middle.x) / width, (scale * body.width) / width);
    const [top, bottom] = spanInFrame((y + middle.y) / height, (scale * body.height) / height);
    this.handle.style.inset = [top, 1 - right, 1 - bottom, left].map(percent).join(" ");
  }

  /** The point that the figure is resized about, in the layout's pixels. */
  get #pivot() {
    const [x, y] = this.#figure.pivot;
    const { width, height } = this.#layout;
    return [x + this.adjustment.x * width, y + this.adjustment.y * height];
  }

  #drag(start, isResizing) {
    const frame = this.handle.parentElement.getBoundingClientRect();
    const before = this.adjustment;
    const [x, y] = this.#pivot.map((value) => (value * frame.width) / this.#layout.width);
    const reach = ({ clientX, clientY }) =>
      Math.max(1, Math.hypot(clientX - frame.left - x, clientY - frame.top - y));
    this.handle.focus();
    this.isMoving = true;
    this.handle.setPointerCapture(start.pointerId);
    this.handle.onpointermove = (event) =>
      this.adjust(
        isResizing
          ? { scale: (before.scale * reach(event)) / reach(start) }
          : {
              x: before.x + (event.clientX - start.clientX) / frame.width,
              y: before.y + (event.clientY - start.clientY) / frame.height,
            },
      );
  }

  #onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { x, y, scale, flipped } = this.adjustment;
    const [arrow, step] = [ARROWS[event.key], event.shiftKey ? 10 * STEP : STEP];
    const changes = arrow
      ? { x: x + arrow[0] * step, y: y + arrow[1] * step }
      : {
          "+": { scale: scale * SCALE_STEP },
          "=": { scale: scale * SCALE_STEP },
          "-": { scale: scale / SCALE_STEP },
          f: { flipped: !flipped },
          0: NO_ADJUSTMENT,
          delete: NO_ADJUSTMENT, // The panel would delete the whole shot.
        }[event.key.toLowerCase()];
    if (!changes) return;
    event.preventDefault();
    event.stopPropagation();
    this.isMoving = true;
    this.adjust(changes);
  }

  #finish() {
    this.handle.onpointermove = null;
    if (!this.isMoving) return;
    this.isMoving = false;
    this.#onChanged();
  }
}

function spanInFrame(middle, length) {
  const half = Math.max(length, SMALLEST_HANDLE) / 2;
  return [clamp(middle - half, 0, 1 - SMALLEST_HANDLE), clamp(middle + half, SMALLEST_HANDLE, 1)];
}
