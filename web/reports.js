import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";

// Undo and a change of tab build every node afresh, so what nodes reported is kept here.
const reports = new Map(); // by workflow and node
const views = new WeakMap(); // by node
let runningWorkflow = null;

export function attach(node, view) {
  views.set(node, view);
}

/** `outputs` are the keys that our nodes report under. */
export function followReports(outputs) {
  api.addEventListener("execution_start", () => (runningWorkflow = app.graph.id));
  api.addEventListener("executed", ({ detail }) => {
    const key = `${runningWorkflow ?? app.graph.id}/${detail.display_node}`;
    for (const report of outputs.flatMap((output) => detail.output?.[output] ?? [])) {
      reports.set(key, withEarlierTurns(report, reports.get(key)));
      showReports();
    }
  });
  for (const event of ["execution_error", "execution_interrupted"]) {
    api.addEventListener(event, ({ detail }) => {
      const stopped = detail.exception_message ?? "Press Run to go on.";
      for (const [key, report] of reports) {
        if (report.running) reports.set(key, { ...report, running: false, stopped });
      }
      showReports();
    });
  }
}

export function showReports(graph = app.graph, path = `${app.graph.id}/`) {
  for (const node of graph.nodes) {
    if (node.subgraph) showReports(node.subgraph, `${path}${node.id}:`);
    const report = reports.get(`${path}${node.id}`);
    if (report) views.get(node)?.show(report);
  }
}

/** While a loop runs, it reports only the turns that are new. */
function withEarlierTurns(report, before) {
  if (!report.running || !before?.running) return report;
  const first = report.turns[0]?.number ?? 0;
  return { ...report, turns: [...before.turns.filter((t) => t.number < first), ...report.turns] };
}
