import { app } from "../../../scripts/app.js";
import { showDialog } from "../dialog.js";
import { element, plural } from "../dom.js";
import { ask } from "../server.js";
import { Wiring } from "../wiring.js";
import { History } from "./history.js";
import { Runs } from "./runs.js";

const EMPTY = { cards: [], branches: [], remarks: [], head: null };

/**
 * What the panel shows and does. The Script node holds the lines and the story's folder holds the
 * takes; nothing is kept here that either could contradict.
 */
export class Desk {
  wiring = new Wiring();
  request = null;
  board = EMPTY;
  history = null;
  selected = -1;
  error = "";
  note = "";

  #onChange;
  #work = Promise.resolve();
  #refreshWaits = false;

  constructor({ onChange, onProgress }) {
    this.#onChange = onChange;
    const onError = (message) => (this.error = message);
    this.runs = new Runs({ onProgress, onError, onSaved: () => this.refresh() });
  }

  get card() {
    return this.board.cards[this.selected];
  }

  get editable() {
    return Boolean(this.request) && !this.wiring.obstacle && !this.board.problem;
  }

  /** How many cards come before the script's first line. */
  get offset() {
    return this.board.cards.filter((card) => !card.in_script).length;
  }

  get lines() {
    return this.board.cards.slice(this.offset);
  }

  select(index) {
    this.selected = Math.max(0, Math.min(index, this.board.cards.length - 1));
    if (this.request)
      sessionStorage.setItem(`AnimeGamer.turn.${this.request.story}`, this.selected);
    this.#onChange();
  }

  tell(note) {
    this.note = note;
    this.#onChange();
  }

  followWorkflow() {
    if (this.#isBehind()) this.refresh();
  }

  refresh() {
    if (this.#refreshWaits) return;
    this.#refreshWaits = true;
    this.#inTurn(() => {
      this.#refreshWaits = false;
      return this.#load();
    });
  }

  /** Runs one of the user's actions, after any that came before. Resolves to false if it failed. */
  act(action) {
    return this.#inTurn(async () => {
      this.error = this.note = "";
      if (this.#isBehind()) await this.#load();
      return action();
    });
  }

  /**
   * `rearrange` changes a list of entries, one for each line, as the route "edit" takes them.
   * What that leaves to draw is drawn, unless the script was already waiting to be.
   */
  async edit(rearrange, { draw = !this.lines.some(isPending), select = this.selected } = {}) {
    const entries = this.lines.map((_, keep) => ({ keep }));
    rearrange(entries);
    const { text, ignored } = await ask("edit", { ...this.request, entries });
    const same = entries.map((entry) => (entry.lock === "" ? undefined : entry.keep));
    if (!(await this.propose(text, same))) return false;
    if (ignored.length) this.note = `Ignored: ${ignored.join(", ")}`;
    this.select(select);
    if (draw && this.lines.some((card) => card.state !== "saved")) await this.render();
  }

  /** Makes `text` the script. `same` gives, for a new line, the old line that it came from. */
  async propose(text, same) {
    const request = { ...this.request, text, file: "" };
    const { cards } = await ask("board", request);
    const after = cards.filter((card) => card.in_script);
    const before = this.lines;
    const locks = after.map((card, index) => {
      const old = before[same[index]];
      const loses =
        isPending(card) && old && !isPending(old) && old.instruction === card.instruction;
      return loses ? old.turn.origin : undefined;
    });
    const losing = locks.filter(Boolean).length;
    const choice = losing ? await askAboutLaterTurns(losing) : "redraw";
    if (!choice) return false;
    if (choice === "lock") {
      ({ text } = await ask("edit", {
        ...request,
        entries: locks.map((lock, keep) => ({ keep, lock })),
      }));
    }
    await this.setScript({ text });
    return true;
  }

  async setScript({ text }) {
    if (this.#isBehind()) throw new Error("The workflow has changed meanwhile. Try again.");
    const { file } = this.request;
    await this.keep(); // so that this branch can be come back to as it is
    this.history.add(await this.#putScript({ text }));
    if (file) this.note = `The script is now in the Script node, not in ${file}.`;
  }

  async pick(take) {
    this.history.add(await this.#putPick({ turn: this.card.turn.origin, take }));
  }

  travel(direction) {
    return this.history?.go(direction, (step) =>
      step.turn ? this.#putPick(step) : this.#putScript(step),
    );
  }

  async render(once) {
    this.runs.expect(await this.wiring.queue(once), this.request.story);
  }

  /** Starts at once, without waiting for other actions. */
  cancel() {
    const stopping = this.runs.cancel(this.request.story);
    this.act(() => stopping);
  }

  /** `kind` is "retake" or "final". Lines that wait to be drawn are left out of the run. */
  async drawAgain(kind) {
    const { origin: turn, picked: take } = this.card.turn;
    const waiting = this.lines.findIndex(isPending);
    const entries = this.lines.slice(0, waiting).map((_, keep) => ({ keep }));
    const { text } = waiting < 0 ? {} : await ask("edit", { ...this.request, entries });
    await this.render({ [kind]: String(this.selected + 1), text });
    this.history.add({ turn, take });
  }

  /** Saves what the panel shows into the story's folder. */
  async keep() {
    if (this.editable) await ask("keep", { ...this.request, workflow: app.graph.serialize() });
  }

  // These two each carry out a step of history, and give the step that reverses it.

  async #putScript({ text, file = "", selected = this.selected }) {
    const back = this.#scriptStep();
    this.wiring.set(this.wiring.script, { text, file });
    this.request = { ...this.request, text, file };
    await this.#load();
    this.select(selected);
    await this.keep();
    return back;
  }

  async #putPick({ turn, take }) {
    const index = this.board.cards.findIndex((card) => card.turn?.origin === turn);
    const back = { turn, take: this.board.cards[index]?.turn.picked ?? take };
    await ask("pick", { story: this.request.story, turn, take });
    await this.#load();
    if (index >= 0) this.select(index);
    return back;
  }

  #scriptStep() {
    return { text: this.request.text, file: this.request.file, selected: this.selected };
  }

  #isBehind() {
    const wiring = new Wiring();
    const same = wiring.story === this.wiring.story && wiring.obstacle === this.wiring.obstacle;
    return !same || JSON.stringify(wiring.request) !== JSON.stringify(this.request);
  }

  async #load() {
    const wiring = new Wiring();
    const request = wiring.request;
    const unreadable = (error) => ({ ...EMPTY, problem: error.message });
    const offset = this.offset;
    this.board = request ? await ask("board", request).catch(unreadable) : EMPTY;
    if (request?.story !== this.request?.story) {
      this.history = request && new History(request.story);
      this.error = this.note = "";
      const saved = this.board.cards.findLastIndex((card) => !isPending(card));
      this.selected = Number(sessionStorage.getItem(`AnimeGamer.turn.${request?.story}`) ?? saved);
    } else if (request?.text !== undefined && this.request.text !== undefined) {
      if (request.text !== this.request.text) this.history.addByHand(this.#scriptStep());
      if (this.selected >= offset) this.selected += this.offset - offset;
    }
    Object.assign(this, { wiring, request });
    this.selected = Math.max(0, Math.min(this.selected, this.board.cards.length - 1));
  }

  #inTurn(job) {
    this.#work = this.#work
      .then(job)
      .catch((error) => {
        this.error = error.message;
        return false;
      })
      .finally(this.#onChange);
    return this.#work;
  }
}

export const isPending = (card) => card.state === "pending";
export const continues = (card) => card?.fields.transition === "continue";

function askAboutLaterTurns(count) {
  const body = [
    element("p", {}, `This changes what ${plural(count, "finished turn")} would remember.`),
    element("p", {}, "Lock them to keep their clips, or play them again. No take is deleted."),
  ];
  return showDialog("Keep the other clips?", body, [
    { label: "Cancel" },
    { label: "Play them again", value: "redraw" },
    { label: "Lock and keep", value: "lock", primary: true },
  ]);
}
