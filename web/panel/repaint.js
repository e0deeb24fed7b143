import { app } from "../../../scripts/app.js";
import { t } from "../i18n.js";
import { requireOpenWorkflow } from "./open_workflow.js";

/** Opens ComfyUI's mask editor on the selected shot's still. Saving there repaints the mask. */
export async function repaintShot(editor) {
  const {
    workflowKey,
    selectedCard: { key },
  } = editor;
  await editor.save();
  const still = await editor.callRoute("repaint", { shot: key });
  await openMaskEditor(still, ({ subfolder, filename }) =>
    editor.runAction(() => {
      requireOpenWorkflow(workflowKey);
      const index = editor.board.cards.findIndex((card) => card.key === key);
      if (index < 0) throw new Error(t("That shot is no longer in the script."));
      editor.select(index);
      return editor.drawAlone({ mask: [subfolder, filename].filter(Boolean).join("/") });
    }),
  );
}

/**
 * The editor works on the selected node: it reads the node's `images`, and sets them on saving.
 * It is given a node that is in no graph, so that the workflow doesn't change.
 */
function openMaskEditor(image, onSaved) {
  const node = new LiteGraph.LGraphNode("Repaint");
  node.previewMediaType = "image";
  Object.defineProperty(node, "images", {
    get: () => [image],
    set: ([saved]) => void onSaved(saved),
  });
  const selectedNodes = app.canvas.selected_nodes;
  app.canvas.selected_nodes = { [node.id]: node };
  return app.extensionManager.command
    .execute("Comfy.MaskEditor.OpenMaskEditor")
    .finally(() => (app.canvas.selected_nodes = selectedNodes));
}
