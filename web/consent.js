import { app } from "../../scripts/app.js";
import { bulletList, showDialog } from "./dialog.js";
import { element } from "./dom.js";
import { t } from "./i18n.js";
import { queueAgain } from "./prompts.js";
import { callRoute } from "./server.js";
import { serverSentence } from "./server_text.js";

const answersByPromptId = new Map();

/**
 * For a run that stopped to ask about a download, a promise of the id of the run that repeats it,
 * or of null if the user declines. For any other run it is undefined.
 */
export const consentAnswerFor = (promptId) => answersByPromptId.get(promptId);

export function askConsent(consentRequest) {
  const { prompt_id } = consentRequest;
  const answer = askAboutDownload(consentRequest, () => queueAgain(prompt_id));
  answersByPromptId.set(prompt_id, answer);
}

/** Resolves to what `goAhead` gives if the user agrees, and to null otherwise. */
export async function askAboutDownload(
  {
    subject: consentKey,
    title,
    notice: noticeLines,
    licence: licenceUrl,
    converts: convertsWeights,
  },
  goAhead = () => true,
) {
  document.querySelector(".animegamer-consent")?.close();
  const deleteCheckbox = element("input", { type: "checkbox", checked: true });
  const linkProperties = { href: licenceUrl, target: "_blank", rel: "noreferrer" };
  const body = [
    bulletList(noticeLines.map(serverSentence)),
    licenceUrl && element("p", {}, element("a", linkProperties, t("Read the licence"))),
    convertsWeights &&
      element(
        "label",
        {},
        deleteCheckbox,
        " ",
        t("Delete the downloaded files once they are converted"),
      ),
  ];
  let answer = null;
  async function agree() {
    await callRoute("consent", { subject: consentKey, delete_source: deleteCheckbox.checked });
    answer = await goAhead();
  }
  const buttons = [
    { label: t("Not now"), focused: true },
    { label: t("Agree and download"), primary: true, focused: false, action: agree },
  ];
  await showDialog(serverSentence(title), body, buttons, { className: "animegamer-consent" });
  const isAskingAgain = document.querySelector(".animegamer-consent");
  if (!answer && !isAskingAgain) {
    app.extensionManager.toast.add({
      severity: "info",
      summary: "AnimeGamer",
      detail: t("Nothing was downloaded. You will be asked again the next time that it is needed."),
      life: 8000,
    });
  }
  return answer;
}
