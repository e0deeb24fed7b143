import { element } from "../dom.js";

/** The canvas of live play. The server sends frames when they are due, so none waits here. */
export class LiveScreen {
  fps = 8;
  canvas = element("canvas", { className: "animegamer-screen", hidden: true, tabIndex: 0 });
  #timers = [];
  #latestUrls = null;

  /** Shows the first frame at once, and any others in time. They replace frames not yet shown. */
  async show(frameUrls) {
    this.#latestUrls = frameUrls;
    const frames = frameUrls.map((src) => element("img", { src }));
    await Promise.all(frames.map((frame) => frame.decode()));
    if (frameUrls !== this.#latestUrls) return;
    this.#timers.forEach(clearTimeout);
    this.#draw(frames.shift());
    this.#timers = frames.map((frame, index) =>
      setTimeout(() => this.#draw(frame), ((index + 1) * 1000) / this.fps),
    );
  }

  clear() {
    this.#timers.forEach(clearTimeout);
    this.#latestUrls = null;
    this.canvas.width = 0;
  }

  #draw(frame) {
    if (this.canvas.width !== frame.naturalWidth)
      Object.assign(this.canvas, { width: frame.naturalWidth, height: frame.naturalHeight });
    this.canvas.getContext("2d").drawImage(frame, 0, 0);
  }
}
