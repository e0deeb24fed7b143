import { api } from "../../../scripts/api.js";
import { app } from "../../../scripts/app.js";
import { readBase64 } from "../dom.js";
import { textAndFileOf, WorkflowGraph } from "../graph.js";
import { commaList, t } from "../i18n.js";
import { callRoute } from "../server.js";
import { requireOpenWorkflow } from "./open_workflow.js";

// ComfyUI takes requests of up to 100 MB, and base64 adds a third.
const MAX_UPLOAD_BYTES = 70e6;

/** Calls a route about the open workflow's cast. It needs no script that can be read. */
export async function callCastRoute(route, extraFields = {}) {
  const graph = new WorkflowGraph();
  const sheets = textAndFileOf(graph.sheetsNode);
  const { loop, prompt = (await app.graphToPrompt()).output } = await graph.loopContext();
  return callRoute(route, { ...graph.storyContext, loop, prompt, sheets, ...extraFields });
}

/** Has a route rewrite the Sheets node's text, as one step of history. `files` go with it. */
export async function rewriteSheets(editor, route, body, files = []) {
  const sheets = textAndFileOf(new WorkflowGraph().sheetsNode);
  if (!sheets) throw new Error(t("This workflow has no Sheets node that the Cast page can edit."));
  const uploads = await readUploads(files);
  const { text, remarks } = await callRoute(route, { ...body, sheets, uploads });
  requireOpenWorkflow(editor.workflowKey);
  if (JSON.stringify(textAndFileOf(new WorkflowGraph().sheetsNode)) !== JSON.stringify(sheets))
    throw new Error(
      t("The Sheets node has changed meanwhile, so your edit was not saved. Make the edit again."),
    );
  if (text !== sheets.text || sheets.file)
    editor.history.add(applySheetsStep(editor, { sheets: { text, file: "" } }));
  if (sheets.file)
    remarks.push(t("The sheets are now in the Sheets node, not in {file}.", { file: sheets.file }));
  if (remarks.length) editor.addMessages({ note: remarks.join(" ") });
}

/** Sets the Sheets node's text and file, and gives the step of history that reverses this. */
export function applySheetsStep(editor, { sheets }) {
  const graph = new WorkflowGraph();
  const reverseStep = { sheets: textAndFileOf(graph.sheetsNode) ?? sheets };
  if (graph.sheetsNode) graph.setWidgets(graph.sheetsNode, sheets);
  editor.refresh();
  return reverseStep;
}

export async function exportSheets(editor) {
  const { subfolder, filename, remarks } = await callCastRoute("export-sheets");
  const query = new URLSearchParams({ type: "temp", subfolder, filename });
  const link = { href: api.apiURL(`/view?${query}`), download: filename };
  Object.assign(document.createElement("a"), link).click();
  editor.addMessages({ note: remarks.join(" ") });
}

function readUploads(files) {
  if (files.reduce((bytes, file) => bytes + file.size, 0) > MAX_UPLOAD_BYTES) {
    const names = commaList(files.map((file) => file.name));
    throw new Error(
      t("These files come to over 70 MB: {files}. Bring smaller pictures, or fewer at a time.", {
        files: names,
      }),
    );
  }
  return Promise.all(
    files.map(async (file) => ({ name: file.name, content: await readBase64(file) })),
  );
}
