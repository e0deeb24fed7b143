import { element, iconButton } from "../dom.js";
import { stillUrl } from "../server.js";
import { continues, isPending } from "./desk.js";
import { playAgain, TOOLS } from "./tools.js";

/** The selected turn's tools, takes and words. */
export class TurnEditor {
  #desk;
  #tools;
  #fields;
  #steering;
  #shownTakes = "";
  #takes = element("div", { className: "animegamer-takes", role: "group", ariaLabel: "Takes" });
  #remark = element("p", { className: "animegamer-hint" });
  #stale = element(
    "p",
    { className: "animegamer-notice" },
    element("span", {}, "Stale: something before this turn has changed."),
    element(
      "button",
      { onclick: () => this.#desk.act(() => playAgain(this.#desk)) },
      "Play it again",
    ),
  );

  /** `use` carries out one of the TOOLS. */
  constructor(desk, use) {
    this.#desk = desk;
    this.#tools = TOOLS.map((tool) => [
      tool,
      iconButton(tool.icon, tool.label, () => use(tool), tool.key),
    ]);
    this.#steering = [
      this.#field("keys", element("input", { placeholder: "right x6, jump" }), true),
      this.#field("event", element("input", { placeholder: "rain" }), true),
    ];
    this.#fields = [
      ...this.#steering,
      this.#field("dialogue", element("textarea", { rows: 1, placeholder: "What is said" })),
      this.#field("duration", element("input", { placeholder: "seconds", inputMode: "decimal" })),
      this.#field("notes", element("textarea", { rows: 1, placeholder: "For the board" })),
    ];
    this.#tools.forEach(([tool, button]) => button.append(tool.caption));
    const buttons = this.#tools.map(([, button]) => button);
    this.root = element(
      "section",
      { className: "animegamer-turn", ariaLabel: "This turn" },
      element(
        "div",
        { className: "animegamer-tools", role: "toolbar", ariaLabel: "This turn" },
        ...buttons,
      ),
      this.#stale,
      this.#remark,
      this.#takes,
      element("div", { className: "animegamer-fields" }, ...this.#fields.map(({ label }) => label)),
    );
  }

  show() {
    const desk = this.#desk;
    this.root.hidden = !desk.card;
    if (!desk.card) return;
    for (const [tool, button] of this.#tools) {
      button.ariaDisabled = String(!tool.can(desk)); // unlike `disabled`, it keeps the focus
      if (tool.pressed) button.ariaPressed = String(tool.pressed(desk));
    }
    const { remark, reason } = (!isPending(desk.card) && desk.card.turn.direction) || {};
    this.#remark.textContent = [remark, reason].filter(Boolean).join(" ");
    this.#stale.hidden = !(desk.card.stale && desk.editable);
    this.#steering.forEach(({ label }) => (label.hidden = !continues(desk.card)));
    for (const field of this.#fields) {
      field.input.disabled = !(desk.editable && desk.card.in_script);
      const { refused, line, story } = field.typingIn ?? {};
      const movedOn = line !== desk.selected - desk.offset || story !== desk.request.story;
      if (refused && movedOn) field.typingIn = null;
      if (!field.typingIn) field.input.value = desk.card.fields[field.name] ?? "";
    }
    this.#showTakes(desk.card.turn);
  }

  #showTakes(turn) {
    const takes = turn?.takes ?? [];
    this.#takes.hidden = takes.length < 2;
    if (JSON.stringify(takes) !== this.#shownTakes) {
      this.#shownTakes = JSON.stringify(takes);
      this.#takes.replaceChildren(...takes.map((take, index) => this.#take(take, index)));
    }
    [...this.#takes.children].forEach(
      (button, index) => (button.ariaPressed = String(index === turn.picked)),
    );
  }

  #take({ file, seed, quality, approximations }, index) {
    const desk = this.#desk;
    const title = [`Take ${index + 1}`, quality, ...approximations, seed !== null && `seed ${seed}`]
      .filter(Boolean)
      .join(", ");
    return element(
      "button",
      { ariaLabel: `Take ${index + 1}`, title, onclick: () => desk.act(() => desk.pick(index)) },
      element("img", { src: stillUrl(desk.request.story, file), alt: "", loading: "lazy" }),
      `Take ${index + 1}${quality === "reference" ? " ★" : ""}`,
    );
  }

  #field(name, input, redraws = false) {
    const desk = this.#desk;
    const field = {
      name,
      input,
      label: element("label", {}, element("span", {}, name), input),
      typingIn: null,
    };
    // The selection may move before the field loses the focus.
    input.oninput = () =>
      (field.typingIn ??= { line: desk.selected - desk.offset, story: desk.request.story });
    input.onblur = () => {
      const [typingIn, fields] = [field.typingIn, { [name]: input.value }];
      if (!typingIn) return;
      desk.act(async () => {
        typingIn.refused = true; // until it is saved, so that what was typed can be mended
        if (typingIn.story !== desk.request?.story) return;
        const draws = redraws && fields[name] !== (desk.lines[typingIn.line].fields[name] ?? "");
        const change = (all) =>
          Object.assign(all[typingIn.line], { fields }, draws && { lock: "" });
        await desk.edit(change, draws ? {} : { draw: false });
        typingIn.refused = false;
        if (input.value === fields[name]) field.typingIn = null;
      });
    };
    input.onkeydown = (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      input.blur();
      input.focus();
    };
    return field;
  }
}
