import { app, ComfyApp } from "../../../scripts/app.js";
import { t } from "../i18n.js";
import { requireOpenWorkflow } from "./open_workflow.js";
import { drawAlone } from "./takes.js";

/** Opens ComfyUI's mask editor on the selected shot's still. Saving there repaints the mask. */
export async function repaintShot(editor) {
  const {
    workflowKey,
    selectedCard: { key },
  } = editor;
  await editor.save();
  const still = await editor.callRoute("repaint", { shot: key });
  openMaskEditor(still, ({ subfolder, filename }) =>
    editor.runAction(() => {
      requireOpenWorkflow(workflowKey);
      const index = editor.board.cards.findIndex((card) => card.key === key);
      if (index < 0) throw new Error(t("That shot is no longer in the script."));
      editor.select(index);
      return drawAlone(editor, { mask: [subfolder, filename].filter(Boolean).join("/") });
    }),
  );
}

/**
 * The editor works on a node: it reads the node's `images`, and sets them on saving. It is given a
 * node that no graph holds, so that the workflow doesn't change. ComfyUI's command for the editor
 * can't be used, because it takes only a node that is selected in the graph.
 */
function openMaskEditor(image, onSaved) {
  const node = new LiteGraph.LGraphNode("Repaint");
  node.previewMediaType = "image";
  node.graph = app.graph; // Newer pages save nothing to a node that names no graph.
  Object.defineProperty(node, "images", {
    get: () => [image],
    set: ([saved]) => void onSaved(saved),
  });
  const { clipspace_return_node: returnNode } = ComfyApp;
  ComfyApp.clipspace_return_node = node;
  ComfyApp.open_maskeditor();
  ComfyApp.clipspace_return_node = returnNode;
}
