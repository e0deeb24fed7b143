import { app } from "../../scripts/app.js";
import { bullets, showDialog } from "./dialog.js";
import { element } from "./dom.js";
import { ask } from "./server.js";

export const AGREED = "animegamer-agreed";

/**
 * Asks before a model is downloaded. Agreeing tells the server, and runs the workflow again, unless
 * a listener to AGREED prevents that, to repeat a run of its own.
 */
export async function askConsent({ subject, title, notice, licence, converts }) {
  document.querySelector(".animegamer-consent")?.close();
  const deleteSource = element("input", { type: "checkbox", checked: true });
  const link = { href: licence, target: "_blank", rel: "noreferrer" };
  const body = [
    bullets(notice),
    licence && element("p", {}, element("a", link, "Read the licence")),
    converts &&
      element("label", {}, deleteSource, " Delete the downloaded files once they are converted"),
  ];
  const action = () => ask("consent", { subject, delete_source: deleteSource.checked });
  const buttons = [
    { label: "Not now", focused: true },
    { label: "Agree and download", value: true, primary: true, focused: false, action },
  ];
  if (!(await showDialog(title, body, buttons, "animegamer-consent"))) return;
  if (document.dispatchEvent(new Event(AGREED, { cancelable: true }))) await app.queuePrompt(0);
}
