import { element } from "./dom.js";
import { t } from "./i18n.js";

/** The doctor's report, with a button that copies it. */
export class DoctorReport {
  static minWidth = 620;
  static minHeight = 380;

  root = element(
    "div",
    { className: "animegamer-doctor" },
    element(
      "p",
      { className: "animegamer-hint" },
      t("Press Run to check that AnimeGamer is installed and working."),
    ),
  );

  render({ ok, lines }) {
    const value = lines.join("\n");
    const text = element("textarea", { value, readOnly: true, ariaLabel: t("Report") });
    const copy = async () => {
      // The fence keeps the columns straight on GitHub and Discord.
      await copyText(`\`\`\`\n${value}\n\`\`\`\n`, text);
      button.textContent = t("Copied");
    };
    const button = element("button", { type: "button", onclick: copy }, t("Copy report"));
    const headline = element(
      "strong",
      {},
      ok ? t("Every check passed.") : t("A check failed. The report below says which."),
    );
    this.root.replaceChildren(element("header", {}, headline, button), text);
    return this;
  }
}

/** A page that is served over plain HTTP from another machine has no `navigator.clipboard`. */
async function copyText(text, fallbackBox) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  fallbackBox.select();
  document.execCommand("copy");
}
