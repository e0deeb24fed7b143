import { element, iconButton } from "../dom.js";
import { reviewList } from "./review.js";
import { suggest } from "./words.js";

/** The box where turns are typed: a new one, an edit or an insertion. */
export class CommandBox {
  #desk;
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
    this.#input.oninput = () => this.#suggest();
    this.#input.onkeydown = (event) => this.#onKey(event);
    this.#input.onpaste = (event) => this.#onPaste(event);
  }

  show() {
    const { editable, board } = this.#desk;
    this.root.hidden = !editable;
    this.#input.placeholder = board.words ? "What happens next?" : "Describe the next shot";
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
    const done = await desk.act(() => {
      const line = target?.line ?? desk.lines.length;
      const select = desk.offset + line;
      if (target?.mode === "edit") return desk.edit((all) => (all[line].typed = typed), { select });
      return desk.edit(
        (all) => all.splice(line, 0, { typed }),
        target ? { select } : { select, draw: true },
      );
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

  #take({ text }) {
    this.#input.value = text;
    this.#input.focus();
    this.#suggest();
  }

  #suggest() {
    const offers = suggest(this.#input.value, this.#desk.board);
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
