import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { t } from "./i18n.js";
import { findPrompt } from "./prompts.js";

// Undo and a change of tab build every node afresh, so what nodes reported is kept here.
const reportsByNodePath = new Map();
const viewsByNode = new WeakMap();
// A run may begin long after it was queued, when another workflow is open.
let lastRun = { promptId: null, workflowId: Promise.resolve() };

export function attachNodeView(node, view) {
  viewsByNode.set(node, view);
}

/** Keeps and shows what nodes report under any of the given keys of their UI output. */
export function followNodeReports(outputKeys) {
  api.addEventListener("executed", async ({ detail }) => {
    const reports = outputKeys.flatMap((outputKey) => detail.output?.[outputKey] ?? []);
    if (!reports.length) return;
    const nodePath = `${await workflowIdOf(detail.prompt_id)}/${detail.display_node}`;
    for (const report of reports) {
      reportsByNodePath.set(nodePath, withEarlierTurns(report, reportsByNodePath.get(nodePath)));
    }
    renderNodeReports();
  });
  for (const event of ["execution_error", "execution_interrupted", "reconnecting"]) {
    api.addEventListener(event, async ({ detail }) => {
      await lastRun.workflowId; // so that this comes after the run's reports
      const stopMessage = detail?.exception_message ?? t("Press Run to go on.");
      for (const [nodePath, report] of reportsByNodePath) {
        if (report.running)
          reportsByNodePath.set(nodePath, { ...report, running: false, stopped: stopMessage });
      }
      renderNodeReports();
    });
  }
}

function workflowIdOf(promptId) {
  if (promptId !== lastRun.promptId) {
    const workflowId = findPrompt(promptId).then(
      (prompt) => prompt?.workflow?.id,
      () => undefined, // ComfyUI has stopped, so the report is shown on no workflow.
    );
    lastRun = { promptId, workflowId };
  }
  return lastRun.workflowId;
}

export function renderNodeReports(graph = app.graph, pathPrefix = `${app.graph.id}/`) {
  for (const node of graph.nodes) {
    if (node.subgraph) renderNodeReports(node.subgraph, `${pathPrefix}${node.id}:`);
    const report = reportsByNodePath.get(`${pathPrefix}${node.id}`);
    if (report) viewsByNode.get(node)?.render(report);
  }
}

/** While a loop runs, it reports only the turns that are new. */
function withEarlierTurns(report, previousReport) {
  if (!report.running || !previousReport?.running) return report;
  const firstNewNumber = report.turns[0]?.number ?? 0;
  const earlierTurns = previousReport.turns.filter((turn) => turn.number < firstNewNumber);
  const isRepeated = ({ after }) => report.questions.some((each) => each.after === after);
  const earlierQuestions = previousReport.questions.filter((each) => !isRepeated(each));
  return {
    ...report,
    turns: [...earlierTurns, ...report.turns],
    questions: [...earlierQuestions, ...report.questions],
  };
}
