import { element } from "./dom.js";

/** The lead character's stats, and the points that the last turn gave or took. */
export class StatBars {
  static minWidth = 280;
  static minHeight = 112;

  #lead = element("strong");
  #rows = [];
  #events = element("p", { className: "animegamer-event" });
  root = element(
    "div",
    { className: "animegamer-stats" },
    element("p", { className: "animegamer-hint" }, "Stats appear here after a run."),
  );

  show({ lead, values, changes, events = [] }) {
    // The bars are kept from turn to turn, so that they glide.
    const names = Object.keys(values);
    if (String(names) !== String(this.#rows.map((row) => row.name))) {
      this.#rows = names.map((name) => new Row(name));
      this.root.replaceChildren(this.#lead, ...this.#rows.flatMap((r) => r.cells), this.#events);
    }
    this.#events.textContent = events.map((text) => `⚡ ${text}`).join("\n");
    this.#lead.textContent = lead;
    this.#rows.forEach((row) => row.show(values[row.name], changes[row.name] ?? 0));
    return this;
  }
}

class Row {
  #bar = element("progress", { max: 100 });
  #value = element("output");
  #points = element("small", { title: "Points this turn" });

  constructor(name) {
    this.name = this.#bar.ariaLabel = this.#bar.dataset.stat = name;
    this.cells = [element("span", {}, name), this.#bar, this.#value, this.#points];
  }

  show(value, points) {
    this.#bar.value = this.#value.value = value;
    this.#points.className = points > 0 ? "animegamer-up" : "animegamer-down";
    this.#points.textContent = points ? `${points > 0 ? "▲" : "▼"}${Math.abs(points)}` : "";
  }
}
