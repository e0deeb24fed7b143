import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { applyCardEditsInBackground, followCardEdits } from "./card_edits.js";
import { askConsent } from "./consent.js";
import { DoctorReport } from "./doctor.js";
import { element } from "./dom.js";
import { ExportLink } from "./export_link.js";
import { fillInPrefixTokens } from "./file_prefix.js";
import { Filmstrip } from "./filmstrip.js";
import { followLanguageSetting, language, t } from "./i18n.js";
import { guardInputMethods } from "./ime.js";
import { askBeforeJoiningStory, rememberStoryIds } from "./joining.js";
import { NodeNotes } from "./notes.js";
import { PlayPanel } from "./panel/panel.js";
import { scenarioMenuItems } from "./panel/scenarios.js";
import { hidePicksWidget, keepPicksInWorkflow, picksMenuItems } from "./picks.js";
import { attachNodeView, followNodeReports, renderNodeReports } from "./reports.js";
import { sheetsMenuItems, showSheetsSummary } from "./sheets_node.js";
import { StatBars } from "./stats.js";
import { addUploadButton } from "./upload_button.js";

const NODES_WITH_NOTES = [
  ...["LoadCharacter", "MakeDataset", "TrainCharacter", "ExtractCharacter"],
  ...["MakePlaceDataset", "TrainPlace"],
  ...["DirectTurn", "DirectorPrompt", "DirectorReply"],
  ...["ApplyCast", "CastRegions", "ShotConditioning", "CharacterCard"],
  ...["GenerateMotion", "LoadBvh", "SaveBvh"],
];

// A view has a root element, the height it needs, and a `render` for what its node reports.
// `outputKey` is where the node's UI output holds that report.
const VIEWS_BY_NODE_TYPE = {
  AnimeGamerUpdateStats: { View: StatBars, outputKey: "animegamer_stats" },
  AnimeGamerLoopClose: { View: Filmstrip, outputKey: "animegamer_story" },
  AnimeGamerExportStory: { View: ExportLink, outputKey: "animegamer_export" },
  AnimeGamerDoctor: { View: DoctorReport, outputKey: "animegamer_diagnosis" },
  ...Object.fromEntries(
    NODES_WITH_NOTES.map((nodeType) => [
      `AnimeGamer${nodeType}`,
      { View: NodeNotes, outputKey: "animegamer_notes" },
    ]),
  ),
};

const WIRE_COLOURS = {
  ANIMEGAMER_WORLD: "#8d9be0",
  ANIMEGAMER_STORY: "#f2d16b",
  ANIMEGAMER_SCRIPT: "#d9c7a3",
  ANIMEGAMER_SHOT: "#4fd6c8",
  ANIMEGAMER_CHANGES: "#f08a7a",
  ANIMEGAMER_STATS: "#e86bb8",
  ANIMEGAMER_LOOP: "#ffffff",
  ANIMEGAMER_DATASET: "#9bd46a",
  ANIMEGAMER_DIRECTOR: "#c98bf0",
  ANIMEGAMER_DIRECTION: "#b9a0d8",
  ANIMEGAMER_SCENARIO: "#f7a8c4",
  ANIMEGAMER_CONTROL: "#5fd08a",
  ANIMEGAMER_MOTION: "#7ad7f0",
  ANIMEGAMER_CAST: "#ff9d5c",
};

/** Shows this pack's errors, which say what to do. ComfyUI keeps them behind a button. */
function showErrorToast({ exception_type, exception_message }) {
  if (!exception_type?.endsWith(".AnimeGamerError")) return;
  app.extensionManager.toast.add({
    severity: "warn",
    summary: "AnimeGamer",
    detail: exception_message.trim(),
    life: 30_000,
  });
}

let panel; // made when its tab is first opened
const PANEL_TAB_ID = "animegamer-play";

function openCastPage() {
  const { sidebarTab } = app.extensionManager;
  if (sidebarTab.activeSidebarTabId !== PANEL_TAB_ID) sidebarTab.toggleSidebarTab(PANEL_TAB_ID);
  (panel ??= new PlayPanel()).showCastPage();
}

const panelTabLabels = () => ({ title: t("Play"), tooltip: t("Play an AnimeGamer story") });

/** ComfyUI builds its nodes again in the new language, and the panel does the same. */
function rebuildPanel() {
  const tab = app.extensionManager.getSidebarTabs().find(({ id }) => id === PANEL_TAB_ID);
  if (tab) Object.assign(tab, panelTabLabels());
  const container = panel?.root.parentNode;
  panel?.dispose();
  panel = undefined;
  if (container) (panel = new PlayPanel()).mount(container);
}

app.registerExtension({
  name: "AnimeGamer",

  async init() {
    const href = new URL("animegamer.css", import.meta.url).href;
    document.head.append(element("link", { rel: "stylesheet", href }));
    api.addEventListener("animegamer.consent", ({ detail }) => askConsent(detail));
    api.addEventListener("execution_error", ({ detail }) => showErrorToast(detail));
    followNodeReports([
      ...new Set(Object.values(VIEWS_BY_NODE_TYPE).map(({ outputKey }) => outputKey)),
    ]);
    rememberStoryIds();
    followCardEdits();
    guardInputMethods();
    await followLanguageSetting(rebuildPanel);
  },

  setup() {
    keepPicksInWorkflow();
    app.extensionManager.registerSidebarTab({
      id: PANEL_TAB_ID,
      type: "custom",
      icon: "pi pi-video",
      ...panelTabLabels(),
      render: (container) => (panel ??= new PlayPanel()).mount(container),
      destroy: () => panel?.unmount(),
    });
  },

  afterConfigureGraph() {
    renderNodeReports();
    askBeforeJoiningStory().then(applyCardEditsInBackground);
    panel?.followWorkflow();
    // Loading a theme blanks the colours of types that it doesn't know, so this comes late.
    for (const [type, colour] of Object.entries(WIRE_COLOURS)) {
      app.canvas.default_connection_color_byType[type] ||= colour;
      LGraphCanvas.link_type_colors[type] ||= colour;
    }
  },

  getNodeMenuItems: (node) => [
    ...picksMenuItems(node),
    ...sheetsMenuItems(node),
    ...scenarioMenuItems(node),
  ],

  nodeCreated(node) {
    hidePicksWidget(node);
    fillInPrefixTokens(node);
    addUploadButton(node);
    showSheetsSummary(node, openCastPage);
    if (!Object.hasOwn(VIEWS_BY_NODE_TYPE, node.comfyClass)) return;
    const { View, outputKey } = VIEWS_BY_NODE_TYPE[node.comfyClass];
    const view = new View();
    view.root.classList.add("animegamer-widget");
    view.root.lang = language;
    const widget = node.addDOMWidget(outputKey, outputKey, view.root, {
      serialize: false, // keeps it out of the prompt
      hideOnZoom: false,
      getMinHeight: () => View.minHeight,
    });
    widget.serialize = false; // and out of the saved widget values, so widgets can be appended
    node.setSize([Math.max(node.size[0], View.minWidth), node.computeSize()[1]]);
    attachNodeView(node, view);
  },
});
