import { showDialog } from "../dialog.js";
import { element } from "../dom.js";
import { plural, t } from "../i18n.js";

/** Resolves to "lock" or "redraw", or to nothing if the artist cancels. */
export function askAboutLaterTurns(count) {
  const body = [
    element(
      "p",
      {},
      plural(
        count,
        "Each turn is drawn from the turns before it, so this edit affects {count} finished turn.",
        "Each turn is drawn from the turns before it, so this edit affects {count} finished turns.",
      ),
    ),
    element(
      "p",
      {},
      t(
        "You can lock those turns to keep their clips, or play them again so that they follow the edit. No take is deleted.",
      ),
    ),
  ];
  return showDialog(t("Keep the other clips?"), body, [
    { label: t("Cancel") },
    { label: t("Play them again"), value: "redraw" },
    { label: t("Lock and keep"), value: "lock", primary: true },
  ]);
}
