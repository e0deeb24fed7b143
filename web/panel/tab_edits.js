import { app } from "../../../scripts/app.js";
import { showDialog } from "../dialog.js";
import { element } from "../dom.js";
import { textAndFileOf, WorkflowGraph } from "../graph.js";
import { t } from "../i18n.js";

// A stage's button carries the script and the sheets from tab to tab, but ComfyUI's tab bar doesn't.
// So a tab may have edits that the others lack, and those must not be overwritten unasked.

const storageKey = () => `AnimeGamer.carried.${app.extensionManager.workflow.activeWorkflow.path}`;

/** Notes the script and the sheets that the open tab last handed on, or else was offered. */
export function markTabAsCarried(offeredParts = {}) {
  const checksums = checksumsOf({ ...partsOfOpenTab(), ...offeredParts });
  localStorage.setItem(storageKey(), JSON.stringify(checksums));
}

/** Of a `script` and `sheets` from another tab, gives those that the open tab should take. */
export async function partsToReceive(offeredParts) {
  const [own, offered] = [partsOfOpenTab(), offeredParts].map(checksumsOf);
  const carried = JSON.parse(localStorage.getItem(storageKey())) ?? own;
  const editedHere = Object.keys(offered).filter(
    (part) => own[part] !== carried[part] && own[part] !== offered[part],
  );
  const conflicts = editedHere.filter((part) => offered[part] !== carried[part]);
  const replacedParts = conflicts.length && (await askToReplace(conflicts)) ? conflicts : [];
  const isReceived = ([part]) => !editedHere.includes(part) || replacedParts.includes(part);
  return Object.fromEntries(Object.entries(offeredParts).filter(isReceived));
}

function askToReplace(parts) {
  const [title, question] = {
    script: [
      t("Choose which script to use"),
      t(
        "You changed the script in the tab that you are leaving, and in the one that you are going to.",
      ),
    ],
    sheets: [
      t("Choose which cast to use"),
      t(
        "You changed the cast in the tab that you are leaving, and in the one that you are going to.",
      ),
    ],
    both: [
      t("Choose which script and cast to use"),
      t(
        "You changed the script and cast in the tab that you are leaving, and in the one that you are going to.",
      ),
    ],
  }[parts.length > 1 ? "both" : parts[0]];
  return showDialog(
    title,
    [element("p", {}, question)],
    [
      { label: t("The one I'm leaving"), value: true },
      { label: t("The one I'm going to"), primary: true },
    ],
  );
}

function partsOfOpenTab() {
  const { scriptNode, sheetsNode } = new WorkflowGraph();
  return { script: textAndFileOf(scriptNode), sheets: sheetsNode && textAndFileOf(sheetsNode) };
}

function checksumsOf(parts) {
  const addCharacter = (sum, character) => (Math.imul(sum, 65599) + character.codePointAt(0)) | 0;
  const checksum = (part) => [...`${part?.file}\n${part?.text}`].reduce(addCharacter, 0);
  return Object.fromEntries(Object.entries(parts).map(([name, part]) => [name, checksum(part)]));
}
