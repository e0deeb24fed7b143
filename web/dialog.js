import { element } from "./dom.js";

/**
 * Shows a modal dialog, and resolves to the `value` of the button that closed it.
 * A button's `action` runs first. If that throws, or gives `false`, the dialog stays open.
 */
export function showDialog(title, body, buttons, className = "") {
  const problem = element("p", { role: "alert", className: "animegamer-down" });
  const footer = element("footer", {}, ...buttons.map(button));
  const dialog = element(
    "dialog",
    { className: `animegamer-dialog ${className}`, ariaLabel: title },
    element("h2", {}, title),
    element("div", {}, ...body),
    problem,
    footer,
  );
  let chosen;

  function button({ label, value, primary, focused = primary, action }) {
    const made = element("button", { autofocus: focused, onclick }, label);
    made.classList.toggle("animegamer-primary", Boolean(primary));
    async function onclick() {
      if (made.ariaBusy) return;
      problem.textContent = "";
      made.ariaBusy = "true";
      try {
        if ((await action?.()) === false) return;
        chosen = value;
        dialog.close();
      } catch (error) {
        problem.textContent = error.message;
      } finally {
        made.ariaBusy = null;
      }
    }
    return made;
  }

  // ComfyUI's shortcuts would otherwise take Escape and Enter.
  dialog.addEventListener("keydown", (event) => event.stopPropagation());
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(chosen);
    };
  });
}

export function bullets(lines) {
  return lines.length ? element("ul", {}, ...lines.map((line) => element("li", {}, line))) : "";
}
