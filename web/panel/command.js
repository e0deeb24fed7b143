import { element, iconButton } from "../dom.js";
import { DirectorSwitch } from "./director.js";
import { reviewList } from "./review.js";
import { suggest } from "./words.js";

/** The box where turns are typed: a new one, an edit or an insertion. */
export class CommandBox {
  #desk;
  #director;
  #target = null; // { mode, line, instruction }
  #offers = [];
  #mode = element("span");
  #modeBar = element(
    "p",
    { className: "animegamer-mode", hidden: true },
    this.#mode,
    iconButton("times", "Stop editing", () => this.aim(null), "Escape"),
  );
  #chips = element("div", {
    className: "animegamer-chips",
    role: "group",
    ariaLabel: "Suggestions",
  });
  #input = element("input", {
    ariaLabel: "What happens next?",
    autocomplete: "off",
    spellcheck: false,
  });
  #send = Object.assign(iconButton("send", "Play", null, "Enter"), { type: "submit" });
  root = element(
    "form",
    { className: "animegamer-command", onsubmit: (event) => this.#submit(event) },
    this.#modeBar,
    element("div", {}, this.#input, this.#send),
    this.#chips,
  );

  constructor(desk) {
    this.#desk = desk;
    this.#director = new DirectorSwitch(desk, {
      onChange: () => this.show(),
      // In turn, since the command that failed may not have put its text back yet.
      retry: () => desk.act(() => {}).then(() => this.root.requestSubmit()),
    });
    this.root.append(this.#director.root);
    this.#input.oninput = () => this.#suggest();
    this.#input.onkeydown = (event) => this.#onKey(event);
    this.#input.onpaste = (event) => this.#onPaste(event);
  }

  show() {
    const { editable, board } = this.#desk;
    this.root.hidden = !editable;
    this.#director.show();
    const isStory = board.words || this.#director.active;
    this.#input.placeholder = isStory ? "What happens next?" : "Describe the next shot";
    const aimedAt = this.#desk.lines[this.#target?.line];
    if (aimedAt?.instruction !== this.#target?.instruction) this.#drop();
    this.#suggest();
  }

  focus() {
    this.#input.focus();
  }

  /** `mode` is "edit" or "insert", for the selected turn; or null, for a new last turn. */
  aim(mode) {
    const { selected, offset, card } = this.#desk;
    this.#drop();
    if (mode) {
      this.#target = { mode, line: selected - offset, instruction: card.instruction };
      this.#mode.textContent = `${mode === "edit" ? "Editing" : "Inserting before"} turn ${selected + 1}`;
      this.#modeBar.hidden = false;
    }
    this.#input.value = mode === "edit" ? card.instruction : "";
    this.#input.focus();
    this.#input.select();
    this.#suggest();
  }

  #drop() {
    this.#target = null;
    this.#modeBar.hidden = true;
  }

  async #submit(event) {
    event.preventDefault();
    const [desk, typed, target] = [this.#desk, this.#input.value.trim(), this.#target];
    if (!typed) return;
    this.#input.value = "";
    const done = await desk.act(async () => {
      const index = target?.line ?? desk.lines.length;
      const select = desk.offset + index;
      const { line, remark } = await this.#director.read(typed, select, target?.mode === "edit");
      const rearrange = (all) =>
        target?.mode === "edit" ? (all[index].typed = line) : all.splice(index, 0, { typed: line });
      const edited = await desk.edit(rearrange, target ? { select } : { select, draw: true });
      if (remark) desk.note = remark;
      return edited;
    });
    if (done === false) this.#input.value ||= typed;
    else this.#drop();
    this.#suggest();
  }

  #onKey(event) {
    const completes = this.#offers.length && /\S$/.test(this.#input.value);
    const partial = this.#input.value.split(" ").at(-1).toLowerCase();
    if (
      event.key === "Tab" &&
      !event.shiftKey &&
      completes &&
      this.#offers[0].label.toLowerCase().startsWith(partial)
    ) {
      event.preventDefault();
      this.#take(this.#offers[0]);
    } else if (event.key === "Escape" && this.#target) {
      this.aim(null);
    }
  }

  #onPaste(event) {
    const text = event.clipboardData.getData("text/plain");
    if (!text.trim().includes("\n")) return;
    event.preventDefault();
    reviewList(this.#desk, new Blob([text]));
  }

  #take({ text, kind }) {
    this.#input.value = text;
    if (kind === "move") this.root.requestSubmit();
    this.#input.focus();
    this.#suggest();
  }

  #suggest() {
    const [typed, director] = [this.#input.value, this.#director];
    const moves = typed.trim() || this.#target ? [] : director.moves;
    const offers = director.active
      ? moves.map((text) => ({ label: text, kind: "move", text }))
      : suggest(typed, this.#desk.board);
    if (JSON.stringify(offers) === JSON.stringify(this.#offers)) return;
    this.#offers = offers;
    const chip = (offer) => {
      const made = element(
        "button",
        { type: "button", onclick: () => this.#take(offer) },
        offer.label,
      );
      made.dataset.kind = offer.kind;
      return made;
    };
    this.#chips.replaceChildren(...offers.map(chip));
  }
}
