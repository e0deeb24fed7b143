import { app } from "../../scripts/app.js";
import { chooseFile } from "./dom.js";
import { changeGraph } from "./graph.js";
import { t } from "./i18n.js";
import { uploadFile } from "./server.js";

const MAX_BVH_BYTES = 50e6; // as in animegamer_core/skeleton/bvh.py

// ComfyUI's own button offers only media, so it can't upload a BVH file.
const BVH_UPLOAD = { widgetName: "file", suffixes: [".bvh"], check: checkBvh };
// ComfyUI's own button makes a node play all that it shows as a video, which fails for a folder of
// stills and for the contact sheet. The video suffixes are as in animegamer_core/media/streams.py.
const FOOTAGE_UPLOAD = {
  widgetName: "footage",
  suffixes: ".mp4 .m4v .mov .mkv .webm .avi .wmv .mpg .ts .flv .gif".split(" "),
};
const UPLOADS_BY_NODE_TYPE = {
  AnimeGamerLoadBvh: BVH_UPLOAD,
  AnimeGamerMakeDataset: FOOTAGE_UPLOAD,
  AnimeGamerMakePlaceDataset: FOOTAGE_UPLOAD,
};

/** Lets a node that reads a file take one from a button or a drop. */
export function addUploadButton(node) {
  if (!Object.hasOwn(UPLOADS_BY_NODE_TYPE, node.comfyClass)) return;
  const kind = UPLOADS_BY_NODE_TYPE[node.comfyClass];
  const choose = () => chooseFile(kind.suffixes.join(), (file) => file && upload(node, kind, file));
  // The button has no value, so it stays out of the prompt and of the saved widget values. It has
  // the name of ComfyUI's own button, which older saved workflows list among the node's inputs.
  const button = node.addWidget("button", "upload", "", choose, { serialize: false });
  Object.assign(button, { label: t("choose file to upload"), serialize: false });
  node.onDragOver = ({ dataTransfer }) => dataTransfer?.types.includes("Files") ?? false;
  node.onDragDrop = ({ dataTransfer }) => {
    const file = [...(dataTransfer?.files ?? [])].find((each) => hasSuffix(each, kind));
    if (file) upload(node, kind, file);
    return Boolean(file); // Any other file is left to ComfyUI, since it may be a workflow.
  };
}

const hasSuffix = (file, { suffixes }) =>
  suffixes.some((suffix) => file.name.toLowerCase().endsWith(suffix));

function checkBvh(file) {
  if (!hasSuffix(file, BVH_UPLOAD))
    throw new Error(t("{file} is not a BVH file. Export the motion as .bvh.", { file: file.name }));
  if (file.size > MAX_BVH_BYTES)
    throw new Error(
      t("{file} is over {size} MB, which is too large to read. Split it into smaller files.", {
        file: file.name,
        size: MAX_BVH_BYTES / 1e6,
      }),
    );
}

async function upload(node, { widgetName, check }, file) {
  try {
    check?.(file);
    const name = await uploadFile(file);
    const widget = node.widgets.find((candidate) => candidate.name === widgetName);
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
