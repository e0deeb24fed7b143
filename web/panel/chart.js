import { t } from "../i18n.js";

function svgElement(tag, attributes = {}) {
  const newElement = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => newElement.setAttribute(name, value));
  return newElement;
}

/** One character's stats over the story. A click selects a turn. */
export class StatChart {
  root = svgElement("svg", { viewBox: "0 -3 100 106", preserveAspectRatio: "none", role: "img" });

  constructor(editor) {
    this.root.classList.add("animegamer-chart");
    this.root.onclick = ({ clientX }) => {
      const { left, width } = this.root.getBoundingClientRect();
      editor.select(Math.floor(((clientX - left) / width) * editor.board.cards.length));
    };
  }

  render(cards, selectedIndex, leadName) {
    const turnWidth = 100 / cards.length;
    let stats; // A turn with none of its own, as from live play, keeps those of the turn before.
    const statPoints = cards.flatMap((card, index) => {
      if (card.state !== "saved") return [];
      stats = card.turn.stats ?? stats;
      return stats?.lead === leadName
        ? [{ x: (index + 0.5) * turnWidth, values: stats.values }]
        : [];
    });
    const statLine = (name) => {
      const points = statPoints
        .filter(({ values }) => name in values)
        .map(({ x, values }) => `${x.toFixed(2)},${100 - values[name]}`);
      // The first point twice, so that a single turn shows as a dot.
      return svgElement("polyline", {
        points: [points[0], ...points].join(" "),
        "data-stat": name,
      });
    };
    const markerWidth = Math.max(turnWidth, 1);
    this.root.ariaLabel = t("{name}'s stats over the story", { name: leadName });
    this.root.replaceChildren(
      svgElement("rect", {
        x: (selectedIndex + 0.5) * turnWidth - markerWidth / 2,
        y: -3,
        width: markerWidth,
        height: 106,
      }),
      svgElement("line", { x1: 0, x2: 100, y1: 50, y2: 50 }),
      ...Object.keys(statPoints.at(-1)?.values ?? {}).map(statLine),
    );
  }
}
