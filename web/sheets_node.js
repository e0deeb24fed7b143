import { showDialog } from "./dialog.js";
import { element } from "./dom.js";
import { changeGraph, textAndFileOf, WorkflowGraph } from "./graph.js";
import { language, t } from "./i18n.js";
import { callRoute } from "./server.js";
import { serverSentence, sheetKindLabel } from "./server_text.js";

const SHEETS_TYPE = "AnimeGamerSheets";
const viewsByNode = new WeakMap();

/** Hides the JSON in a Sheets node, and shows who is in it, with a button to the Cast page. */
export function showSheetsSummary(node, openCastPage) {
  if (node.comfyClass !== SHEETS_TYPE) return;
  const summary = element("div", { className: "animegamer-notes" });
  const root = element(
    "div",
    { className: "animegamer-widget animegamer-sheets-summary", lang: language },
    summary,
    element(
      "button",
      { className: "animegamer-primary", onclick: openCastPage },
      t("Edit the cast"),
    ),
  );
  const textWidget = node.widgets.find(({ name }) => name === "text");
  textWidget.hidden = textWidget.options.hidden = true; // Each of ComfyUI's renderers reads one.
  const options = { serialize: false, hideOnZoom: false, getMinHeight: () => 130 };
  node.addDOMWidget("animegamer_sheets", "animegamer_sheets", root, options).serialize = false;
  node.setSize([Math.max(node.size[0], 280), node.computeSize()[1]]);
  viewsByNode.set(node, { summary, sheetsJson: "" });
  for (const widget of node.widgets.filter(({ name }) => ["text", "file"].includes(name))) {
    const { callback } = widget;
    widget.callback = function (...values) {
      callback?.apply(this, values);
      renderSummary(node);
    };
  }
  setTimeout(() => renderSummary(node)); // A node that is loaded or pasted has no values yet.
}

async function renderSummary(node) {
  const [view, sheets] = [viewsByNode.get(node), textAndFileOf(node)];
  const sheetsJson = (view.sheetsJson = JSON.stringify(sheets));
  const { lines } = sheets
    ? await callRoute("sheets-summary", sheets).catch((error) => ({ lines: [error.message] }))
    : { lines: [t("These sheets come from the node that is connected to this one.")] };
  if (view.sheetsJson === sheetsJson)
    view.summary.replaceChildren(
      ...lines.map((line) =>
        element("p", {}, serverSentence(line).replace(/^\w+(?=: )/, sheetKindLabel)),
      ),
    );
}

export function sheetsMenuItems(node) {
  const hasText = node.comfyClass === SHEETS_TYPE && textAndFileOf(node);
  return hasText
    ? [{ content: t("Edit the sheets as JSON"), callback: () => editSheetsJson(node) }]
    : [];
}

export function editSheetsJson(node) {
  const { text: value } = textAndFileOf(node);
  const input = element("textarea", { value, ariaLabel: t("Sheets as JSON"), spellcheck: false });
  const save = async () => {
    await callRoute("sheets-summary", { text: input.value }); // It refuses what it can't read.
    new WorkflowGraph().setWidgets(node, { text: input.value });
  };
  const buttons = [
    { label: t("Cancel") },
    { label: t("Save"), primary: true, focused: false, action: save },
  ];
  return showDialog(t("Sheets as JSON"), [input], buttons, { className: "animegamer-json" });
}

/** Puts a Sheets node between the workflow's Cast Sheets, if it has any, and all that take a cast. */
export function addSheetsNode() {
  const { castConsumers, sheetsNode: unusedNode } = new WorkflowGraph();
  const [firstConsumer] = castConsumers;
  const consumers = castConsumers.filter((node) => node.graph === firstConsumer.graph);
  const sourceOf = (node) => node.getInputNode(node.findInputSlot("cast"));
  const source = consumers.map(sourceOf).find(Boolean);
  changeGraph(() => {
    const isReused = unusedNode?.graph === firstConsumer.graph;
    const node = isReused ? unusedNode : LiteGraph.createNode(SHEETS_TYPE);
    if (!isReused) {
      const bottom = Math.max(
        ...firstConsumer.graph.nodes.map(({ pos, size }) => pos[1] + size[1]),
      );
      node.pos = [(source ?? firstConsumer).pos[0], bottom + 80];
      firstConsumer.graph.add(node);
    }
    if (source && source !== node)
      source.connect(source.findOutputSlot("cast"), node, node.findInputSlot("cast"));
    // A node with a cast of its own keeps that.
    for (const consumer of consumers.filter((each) => (sourceOf(each) ?? source) === source))
      node.connect(0, consumer, consumer.findInputSlot("cast"));
  });
}
