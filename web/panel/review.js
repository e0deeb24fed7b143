import { bullets, showDialog } from "../dialog.js";
import { element, plural } from "../dom.js";
import { ask } from "../server.js";
import { summary } from "./words.js";

const MAX_BYTES = 5e6;
const CHANGES_LISTED = 200;

/** Shows what a pasted or dropped shot list would change. Nothing is drawn until Render. */
export function reviewList(desk, file) {
  return desk.act(async () => {
    const name = file.name ?? "";
    if (!desk.request || desk.wiring.obstacle)
      throw new Error("Start a story first, then add the list.");
    if (file.size > MAX_BYTES) throw new Error(`${name || "The list"} is over 5 MB. Split it up.`);
    const review = await ask("review", { ...desk.request, name, content: await base64(file) });
    const body = [
      element("p", {}, `${plural(review.shots, "shot")}. ${verdict(review)}`),
      changeTable(review.changes),
      bullets(review.remarks),
    ];
    const buttons = [
      { label: "Add to the end", value: "appended", primary: !review.replaced },
      { label: "Use as the script", value: "replaced", primary: true },
    ].filter(({ value }) => review[value]);
    const choice = await showDialog(name || "Pasted list", body, [{ label: "Cancel" }, ...buttons]);
    if (choice) await desk.propose(review[choice], choice === "replaced" ? review.same : {});
  });
}

function verdict({ problem, changes }) {
  if (problem) return `It can follow the script, but not replace it. ${problem}`;
  return changes.length ? "As the script, it would change this:" : "The script says the same.";
}

function changeTable(changes) {
  const row = ({ kind, shot, before, after }) => {
    const words = element(
      "td",
      {},
      before && element("del", {}, summary(before)),
      after && element("ins", {}, summary(after)),
    );
    const made = element(
      "tr",
      {},
      element("th", { scope: "row" }, shot),
      element("td", {}, kind),
      words,
    );
    made.dataset.kind = kind;
    return made;
  };
  const more = changes.length - CHANGES_LISTED;
  return element(
    "div",
    { className: "animegamer-changes", tabIndex: 0 },
    element("table", {}, ...changes.slice(0, CHANGES_LISTED).map(row)),
    more > 0 && element("p", {}, `And ${more} more.`),
  );
}

function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(file.size ? reader.result.split(",").at(-1) : "");
    reader.onerror = () => reject(new Error("That can't be read. Drop a single file."));
    reader.readAsDataURL(file);
  });
}
