/** Strings become text nodes, so what a user typed is never read as HTML. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

/** `icon` is one of the PrimeIcons that ComfyUI ships. */
export function iconButton(icon, label, onclick, key = "") {
  const title = key ? `${label} (${key})` : label;
  const picture = element("i", { className: `pi pi-${icon}`, ariaHidden: "true" });
  return element("button", { type: "button", ariaLabel: label, title, onclick }, picture);
}

export function plural(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function chooseFile(accept, onChosen) {
  const input = element("input", {
    type: "file",
    accept,
    onchange: () => onChosen(input.files[0]),
  });
  input.click();
}
