import { t } from "./i18n.js";
import { whenNotComposing } from "./ime.js";

/** Strings become text nodes, so what a user typed is never read as HTML. */
export function element(tag, properties = {}, ...children) {
  const newElement = Object.assign(document.createElement(tag), properties);
  newElement.append(...children.filter((child) => child || child === 0));
  return newElement;
}

/** `icon` names one of the PrimeIcons that ComfyUI ships. */
export function iconButton(icon, label, onclick, shortcut = "") {
  const title = shortcut ? `${label} (${shortcut})` : label;
  const iconElement = element("i", { className: `pi pi-${icon}`, ariaHidden: "true" });
  return element("button", { type: "button", ariaLabel: label, title, onclick }, iconElement);
}

export function chooseFile(accept, onChosen) {
  const input = element("input", {
    type: "file",
    accept,
    onchange: () => onChosen(input.files[0]),
  });
  input.click();
}

export function chooseFiles(accept, onChosen) {
  const onchange = ({ target }) => target.files.length && onChosen([...target.files]);
  element("input", { type: "file", multiple: true, accept, onchange }).click();
}

export function readBase64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(file.size ? reader.result.split(",").at(-1) : "");
    reader.onerror = () =>
      reject(new Error(t("{file} can't be read. Drop a file, not a folder.", { file: file.name })));
    reader.readAsDataURL(file);
  });
}

/** Like `replaceChildren`, but a child that is in its place is left there, and keeps the focus. */
export function syncChildren(parent, children) {
  whenNotComposing(parent, () => {
    for (const child of [...parent.children]) if (!children.includes(child)) child.remove();
    children.forEach((child, index) => {
      if (parent.children[index] !== child)
        parent.insertBefore(child, parent.children[index] ?? null);
    });
  });
}
