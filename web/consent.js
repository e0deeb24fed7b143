import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { element } from "./dom.js";

/** Asks before a model is downloaded. Agreeing tells the server, and runs the workflow again. */
export function askConsent({ subject, title, notice, licence }) {
  document.querySelector(".animegamer-consent")?.remove();
  const deleteSource = element("input", { type: "checkbox", checked: true });
  const problem = element("p", { role: "alert", className: "animegamer-down" });
  const link = { href: licence, target: "_blank", rel: "noreferrer" };
  const dialog = element(
    "dialog",
    { className: "animegamer-consent", ariaLabel: title, onclose: () => dialog.remove() },
    element("h2", {}, title),
    element("ul", {}, ...notice.map((line) => element("li", {}, line))),
    licence ? element("p", {}, element("a", link, "Read the licence")) : "",
    element("label", {}, deleteSource, " Delete the downloaded files once they are converted"),
    problem,
    element(
      "footer",
      {},
      element("button", { autofocus: true, onclick: () => dialog.close() }, "Not now"),
      element("button", { className: "animegamer-primary", onclick: agree }, "Agree and download"),
    ),
  );
  // ComfyUI's shortcuts would otherwise take Escape and Enter.
  dialog.addEventListener("keydown", (event) => event.stopPropagation());
  document.body.append(dialog);
  dialog.showModal();

  async function agree() {
    try {
      const response = await api.fetchApi("/animegamer/consent", {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify({ subject, delete_source: deleteSource.checked }),
      });
      if (!response.ok) throw new Error((await response.json()).error);
    } catch (error) {
      problem.textContent = error.message;
      return;
    }
    dialog.close();
    await app.queuePrompt(0);
  }
}
