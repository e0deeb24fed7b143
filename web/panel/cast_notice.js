import { element } from "../dom.js";
import { textAndFileOf, WorkflowGraph } from "../graph.js";
import { t } from "../i18n.js";
import { addSheetsNode, editSheetsJson } from "../sheets_node.js";
import { startBoard } from "./library.js";

/** Says why the Cast page can't edit the sheets, with a way forward. It is empty if it can. */
export function castNotice(page) {
  const { editor } = page;
  const { problem, is_editable: isEditable } = page.cast;
  const graph = new WorkflowGraph();
  const notice = (text, label, action) =>
    element(
      "div",
      { className: "animegamer-notice" },
      element("span", {}, text),
      action && element("button", { onclick: () => editor.runAction(action) }, label),
    );
  const sheets = textAndFileOf(graph.sheetsNode);
  if (problem) {
    const mendsText = !isEditable && sheets && !sheets.file;
    return notice(
      problem,
      t("Edit the JSON"),
      mendsText && (() => void editSheetsJson(graph.sheetsNode)),
    );
  }
  if (isEditable) return "";
  if (graph.sheetsNode && !sheets)
    return notice(t("Another node writes the Sheets node's text or file, so edit the cast there."));
  if (graph.castConsumers.length)
    return notice(
      t("To edit the cast here, this workflow needs a Sheets node that its loop reads."),
      graph.sheetsNode ? t("Connect it") : t("Add one"),
      () => (addSheetsNode(), editor.refresh()),
    );
  const script = textAndFileOf(graph.scriptNode);
  return notice(
    t(
      "This workflow doesn't use the cast's pictures or descriptions. A board of layouts uses them, and needs no model.",
    ),
    script ? t("Board this script") : t("Start a board"),
    () => startBoard(editor, editor.storyName, script ?? undefined).then(() => page.show(true)),
  );
}
