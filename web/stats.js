import { element } from "./dom.js";

/** The lead character's stats, and the points that the last turn gave or took. */
export class StatBars {
  static minWidth = 280;
  static minHeight = 112;

  root = element(
    "div",
    { className: "animegamer-stats" },
    element("p", { className: "animegamer-hint" }, "Stats appear here after a run."),
  );

  show({ lead, values, changes }) {
    this.root.replaceChildren(
      element("strong", {}, lead),
      ...Object.entries(values).flatMap(([name, value]) => row(name, value, changes[name] ?? 0)),
    );
    return this;
  }
}

function row(name, value, points) {
  const bar = element("progress", { max: 100, value, ariaLabel: name });
  bar.dataset.stat = name;
  const arrow = points > 0 ? "▲" : "▼";
  return [
    element("span", {}, name),
    bar,
    element("output", {}, String(value)),
    element(
      "small",
      { className: points > 0 ? "animegamer-up" : "animegamer-down", title: "Points this turn" },
      points ? `${arrow}${Math.abs(points)}` : "",
    ),
  ];
}
