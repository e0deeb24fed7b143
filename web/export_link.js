import { element } from "./dom.js";
import { tParts } from "./i18n.js";
import { fileUrl } from "./server.js";

/** Where an export was saved, as a link that downloads it. */
export class ExportLink {
  static minWidth = 300;
  static minHeight = 64;

  root = element("div", { className: "animegamer-export-link" });

  render({ story: storyName, path, is_folder: isFolder, remarks }) {
    const [name, folder] = [path.split("/").at(-1), `output/animegamer/${storyName}/exports`];
    this.link = isFolder
      ? element("b", {}, name)
      : element("a", { href: fileUrl(storyName, path), download: name }, name);
    this.root.replaceChildren(
      element("p", {}, ...tParts("Saved {file} in {folder}.", { file: this.link, folder })),
      ...remarks.map((remark) => element("p", { className: "animegamer-hint" }, remark)),
    );
    return this;
  }
}
