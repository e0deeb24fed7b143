import { element } from "./dom.js";
import { t } from "./i18n.js";
import { statLabel } from "./server_text.js";

/** The lead character's stats, and how far the last turn moved each. */
export class StatBars {
  static minWidth = 280;
  static minHeight = 124;

  #leadName = element("strong");
  #rows = [];
  #eventLine = element("p", { className: "animegamer-event" });
  root = element(
    "div",
    { className: "animegamer-stats" },
    element(
      "p",
      { className: "animegamer-hint" },
      t("The lead character's stats appear here after a run."),
    ),
  );

  render({ lead: leadName, values, changes, events = [] }) {
    // The bars are kept from turn to turn, so that they glide.
    const statNames = Object.keys(values);
    if (String(statNames) !== String(this.#rows.map((row) => row.name))) {
      this.#rows = statNames.map((name) => new StatRow(name));
      this.root.replaceChildren(
        this.#leadName,
        ...this.#rows.flatMap((row) => row.cells),
        this.#eventLine,
      );
    }
    this.#eventLine.textContent = events.map((text) => `⚡ ${text}`).join("\n");
    this.#leadName.textContent = leadName;
    this.#rows.forEach((row) => row.render(values[row.name], changes[row.name] ?? 0));
    return this;
  }
}

class StatRow {
  #bar = element("progress", { max: 100 });
  #valueLabel = element("output");
  #changeLabel = element("span", { title: t("How much this turn changed the stat") });

  constructor(name) {
    this.name = this.#bar.dataset.stat = name;
    const label = (this.#bar.ariaLabel = statLabel(name));
    this.cells = [element("span", {}, label), this.#bar, this.#valueLabel, this.#changeLabel];
  }

  render(value, change) {
    this.#bar.value = this.#valueLabel.value = value;
    this.#changeLabel.className = change > 0 ? "animegamer-up" : "animegamer-down";
    this.#changeLabel.textContent = change ? `${change > 0 ? "▲" : "▼"}${Math.abs(change)}` : "";
  }
}
