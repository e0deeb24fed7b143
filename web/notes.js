import { element } from "./dom.js";

/** A few lines that a node has to say. The first is its headline. */
export class NodeNotes {
  static minWidth = 320;
  static minHeight = 96;

  root = element("div", { className: "animegamer-notes" });

  render({ lines: [headline, ...otherLines] }) {
    this.root.replaceChildren(
      element("strong", {}, headline),
      ...otherLines.map((line) => element("p", {}, line)),
    );
    return this;
  }
}
