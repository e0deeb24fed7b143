import { app } from "../../../scripts/app.js";
import { chooseFile, readBase64 } from "../dom.js";
import { WorkflowGraph } from "../graph.js";
import { t } from "../i18n.js";
import { unusedStoryName } from "../joining.js";
import { callRoute } from "../server.js";
import { fetchTemplate, openTab } from "./templates.js";

const TEMPLATE_NAME = "11 Play a game";
const SCENARIO_TYPE = "AnimeGamerScenario";
const MAX_SCENARIO_BYTES = 1e6;
const BUNDLED_SCENARIO = { story_name: "The Star Lantern", text: "" };

/** Opens a scenario in a new tab, as a new story, and draws its first shot. */
export async function startScenario(editor, { story_name: name, text } = BUNDLED_SCENARIO) {
  let storyName;
  await editor.whileOpeningStory(async () => {
    storyName = await unusedStoryName(name);
    await openTab(await fetchTemplate(TEMPLATE_NAME), storyName, (graph) =>
      graph.setWidgets(app.graph.findNodesByType(SCENARIO_TYPE)[0], { text }),
    );
  });
  editor.runAction(
    () => editor.storyName === storyName && editor.isEditable && editor.queueRender(),
    { keepsMessages: true },
  );
}

export const chooseScenario = (editor) => chooseScenarioFile((file) => openScenario(editor, file));

export async function openScenario(editor, file) {
  const scenario = await editor.runAction(() => readScenario(file));
  if (scenario) await startScenario(editor, scenario);
}

/** A scenario has the same suffix as a typed shot list, so only its text tells them apart. */
export async function isScenarioFile(file) {
  if (!/\.(txt|ini)$/i.test(file.name) || file.size > MAX_SCENARIO_BYTES) return false;
  return (await callRoute("is-scenario", await uploadOf(file))).is_scenario;
}

export function scenarioMenuItems(node) {
  const load = async (file) => {
    try {
      const { text } = await readScenario(file);
      new WorkflowGraph().setWidgets(node, { text, file: "" });
    } catch ({ message: detail }) {
      const toast = { severity: "warn", summary: "AnimeGamer", detail, life: 30_000 };
      app.extensionManager.toast.add(toast);
    }
  };
  return node.comfyClass === SCENARIO_TYPE
    ? [{ content: t("Load a scenario file"), callback: () => chooseScenarioFile(load) }]
    : [];
}

const chooseScenarioFile = (onChosen) => chooseFile(".txt,.ini", onChosen);

const uploadOf = async (file) => ({ name: file.name, content: await readBase64(file) });

const readScenario = async (file) => callRoute("read-scenario", await uploadOf(file));
