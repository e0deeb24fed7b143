import { bullets } from "../dialog.js";
import { element, plural } from "../dom.js";
import { ask } from "../server.js";
import { isPending } from "./desk.js";
import { startStory } from "./library.js";

/** What stands in the way of playing, and what was ignored. */
export class Notices {
  #desk;
  #shown = "";
  root = element("div", { className: "animegamer-notices" });

  constructor(desk) {
    this.#desk = desk;
  }

  show() {
    const desk = this.#desk;
    const { request, wiring, board } = desk;
    const lost = board.cards.filter((card) => card.lock_missing).length;
    const missing = request ? wiring.missing() : [];
    if (lost)
      missing.push(`The takes of ${plural(lost, "locked turn")}. Ask for the story's .zip.`);
    const shown = JSON.stringify([
      Boolean(request),
      wiring.obstacle,
      board.problem,
      board.remarks,
      missing,
    ]);
    if (shown === this.#shown) return;
    this.#shown = shown;

    const button = (label, action) => element("button", { onclick: () => desk.act(action) }, label);
    const notice = (...parts) => element("div", { className: "animegamer-notice" }, ...parts);
    const fold = (title, lines, open) =>
      element(
        "details",
        { className: "animegamer-notice", open },
        element("summary", {}, title),
        bullets(lines),
      );
    const remedy = wiring.addsToEnd
      ? button("Edit the whole story", () => takeOver(desk))
      : !wiring.open && button("Start a story", () => startStory(desk));
    const notices = [
      !request &&
        notice(
          element("span", {}, "This workflow has no named story."),
          button("Start a story", () => startStory(desk)),
        ),
      request && wiring.obstacle && notice(element("span", {}, wiring.obstacle), remedy),
      board.problem && notice(element("span", { className: "animegamer-down" }, board.problem)),
      missing.length && fold("This workflow is missing something", missing, true),
      board.remarks.length && fold("How the script was read", board.remarks, false),
    ];
    this.root.replaceChildren(...notices.filter(Boolean));
  }
}

/** Puts the story so far in the script, locked, so that the two can agree from here on. */
async function takeOver(desk) {
  const { wiring } = desk;
  const own = wiring.script.widgets.find((widget) => widget.name === "text").value;
  wiring.set(wiring.story, { from: "start" });
  const { text } = await ask("branch", { ...wiring.request, lock: true });
  if (text) wiring.set(wiring.script, { text: `${own.replace(/^/gm, "# ")}\n${text}`, file: "" });
  desk.refresh();
}

/** Progress and Cancel while a run lasts; otherwise what is left to draw, or the last mistake. */
export class Progress {
  #desk;
  #words = element("span", { role: "status" });
  #bar = element("progress", { max: 1, ariaLabel: "Progress" });
  #cancel = element("button", { onclick: () => this.#desk.cancel() }, "Cancel");
  #render = element(
    "button",
    { className: "animegamer-primary", onclick: () => this.#desk.act(() => this.#desk.render()) },
    "Render",
  );
  #line = element(
    "div",
    { className: "animegamer-progress" },
    this.#words,
    this.#bar,
    this.#cancel,
    this.#render,
  );
  #error = element("p", { role: "alert", className: "animegamer-down" });
  #note = element("p", { role: "status", className: "animegamer-hint" });
  root = element("div", {}, this.#error, this.#note, this.#line);

  constructor(desk) {
    this.#desk = desk;
  }

  show(run) {
    const { error, note, editable, lines, offset } = this.#desk;
    const pending = lines.filter(isPending).length;
    const unsettled = editable && lines.some((card) => card.state !== "saved");
    this.#error.textContent = error;
    this.#note.textContent = note;
    this.#line.hidden = !run && !unsettled;
    this.#bar.hidden = this.#cancel.hidden = !run;
    this.#render.hidden = Boolean(run);
    if (run?.line) {
      this.#words.textContent = `Drawing turn ${offset + run.line} of ${offset + run.lines}`;
      this.#bar.value = run.share;
    } else if (run) {
      this.#words.textContent = "Waiting for ComfyUI";
      this.#bar.removeAttribute("value");
    } else {
      this.#words.textContent = pending
        ? `${plural(pending, "turn")} to draw`
        : "Locked turns to put in place";
    }
  }
}
