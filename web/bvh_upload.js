import { app } from "../../scripts/app.js";
import { chooseFile } from "./dom.js";
import { changeGraph } from "./graph.js";
import { t } from "./i18n.js";
import { uploadFile } from "./server.js";

const MAX_BYTES = 50e6; // as in animegamer_core/skeleton/bvh.py

/** Lets Load BVH take a file from a button or a drop. ComfyUI's own button offers only media. */
export function addBvhUpload(node) {
  if (node.comfyClass !== "AnimeGamerLoadBvh") return;
  const choose = () => chooseFile(".bvh", (file) => file && upload(node, file));
  // The button has no value, so it stays out of the prompt and of the saved widget values.
  const options = { serialize: false };
  const button = node.addWidget("button", "choose file to upload", "", choose, options);
  Object.assign(button, { label: t("choose file to upload"), serialize: false });
  node.onDragOver = ({ dataTransfer }) => dataTransfer?.types.includes("Files") ?? false;
  node.onDragDrop = ({ dataTransfer }) => {
    const file = [...(dataTransfer?.files ?? [])].find(isBvh);
    if (file) upload(node, file);
    return Boolean(file); // Any other file is left to ComfyUI, since it may be a workflow.
  };
}

const isBvh = (file) => file.name.toLowerCase().endsWith(".bvh");

async function upload(node, file) {
  try {
    if (!isBvh(file))
      throw new Error(
        t("{file} is not a BVH file. Export the motion as .bvh.", { file: file.name }),
      );
    if (file.size > MAX_BYTES)
      throw new Error(
        t("{file} is over {size} MB, which is too large to read. Split it into smaller files.", {
          file: file.name,
          size: MAX_BYTES / 1e6,
        }),
      );
    const name = await uploadFile(file);
    const widget = node.widgets.find((candidate) => candidate.name === "file");
    changeGraph(() => {
      if (!widget.options.values.includes(name)) widget.options.values.push(name);
      widget.value = name;
      widget.callback?.(name);
    });
  } catch ({ message: detail }) {
    const toast = { severity: "warn", summary: "AnimeGamer", detail, life: 30_000 };
    app.extensionManager.toast.add(toast);
  }
}
