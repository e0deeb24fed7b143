import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { t } from "./i18n.js";

const ACTIVE_MODE = 0; // the mode of a node that is neither muted nor bypassed
const STORY_ID_PROPERTY = "animegamer_story_id";

/** Finds, reads and edits the open workflow's Story, Script and Loop Open nodes. */
export class WorkflowGraph {
  #promptIdsByNode = new Map(activeNodesWithIds(app.graph));

  constructor() {
    const isFirstLoop = (loopOpen) => !upstreamNodes(loopOpen, "story").some(isOfType("LoopClose"));
    this.loopOpenNode = this.#nodesOfType("LoopOpen").find(isFirstLoop);
    this.storyNode = this.loopOpenNode
      ? this.#sourceNodeOfType(this.loopOpenNode, "story", "Story")
      : this.#nodesOfType("Story")[0];
    this.scriptNode =
      this.loopOpenNode && this.#sourceNodeOfType(this.loopOpenNode, "script", "Script");
  }

  /** The Sheets node that the Cast page edits: the last of a chain, and one in use if any is. */
  get sheetsNode() {
    const nodes = this.#nodesOfType("Sheets");
    const earlierNodes = nodes.flatMap((node) => upstreamNodes(node, "cast"));
    const lastNodes = nodes.filter((node) => !earlierNodes.includes(node));
    return lastNodes.find((node) => node.isOutputConnected(0)) ?? lastNodes[0];
  }

  /** The nodes that draw or write from a cast, or could. */
  get castConsumers() {
    const hasCastSocket = (sockets) => sockets?.some(({ type }) => type === "ANIMEGAMER_CAST");
    const nodes = [...this.#promptIdsByNode.keys()];
    return nodes.filter((node) => hasCastSocket(node.inputs) && !hasCastSocket(node.outputs));
  }

  /** Which story and script the workflow has, for the server; null if there is no story. */
  get storyContext() {
    const storyName = widgetValue(this.storyNode, "name");
    if (typeof storyName !== "string") return null;
    if (this.readOnlyReason) return { story: storyName };
    const nodesBeforeLoop = upstreamNodes(this.loopOpenNode, "story");
    return {
      story: storyName,
      at: widgetValue(this.storyNode, "from") ?? "start",
      opening_turns: nodesBeforeLoop.filter(isOfType("RecordTurn")).length,
      text: widgetValue(this.scriptNode, "text"),
      file: widgetValue(this.scriptNode, "file") ?? "",
    };
  }

  /** The loop as Run would send it, so that the server can tell what it would draw. */
  async loopContext() {
    if (!this.storyContext || this.readOnlyReason) return {};
    return {
      prompt: (await app.graphToPrompt()).output,
      loop: this.#promptIdsByNode.get(this.loopOpenNode),
    };
  }

  /** A text that changes whenever `loopContext` would. It is cheap enough to poll. */
  get fingerprint() {
    const describeNode = (node, id) => [
      id,
      node.inputs?.map((input) => input.link),
      node.widgets?.filter((widget) => widget.serialize !== false).map((widget) => widget.value),
    ];
    return JSON.stringify([...this.#promptIdsByNode].map(([node, id]) => describeNode(node, id)));
  }

  /** Why the panel can only show this story, and not play it. */
  get readOnlyReason() {
    if (!this.loopOpenNode)
      return this.sentenceWidget
        ? t(
            "This workflow has no loop, so each sentence plays one turn, and earlier turns can't be edited.",
          )
        : t(
            "This workflow has no loop, so the panel can only show its story. Press ComfyUI's Run button to play it.",
          );
    if (widgetValue(this.scriptNode, "text") === null)
      return t("Another node writes the script, so edit it in that node.");
    if (this.#hasAutoplay)
      return t("Autoplay adds turns after this script, so its shots can't be edited here.");
    return this.addsToStoryEnd
      ? t("Each Run adds this script to the story's end, so its shots can't be edited here.")
      : "";
  }

  /** Where a typed sentence goes if the panel can't edit the cards: `{ node, name, appends }`. */
  get sentenceWidget() {
    if (this.loopOpenNode) {
      const isTyped = ["text", "file"].every((name) => widgetValue(this.scriptNode, name) !== null);
      const appends =
        isTyped && !widgetValue(this.scriptNode, "file").trim() && !this.addsToStoryEnd;
      return appends && this.#hasAutoplay ? { node: this.scriptNode, name: "text", appends } : null;
    }
    const recordNodes = this.#nodesOfType("RecordTurn");
    const [node] = recordNodes.length === 1 ? upstreamNodes(recordNodes[0], "instruction") : [];
    const isText = node?.type.startsWith("PrimitiveString") && widgetValue(node, "value") !== null;
    return isText ? { node, name: "value", appends: false } : null;
  }

  get #hasAutoplay() {
    return upstreamNodes(this.loopOpenNode, "script").some(isOfType("Autoplay"));
  }

  get addsToStoryEnd() {
    return (
      Boolean(this.loopOpenNode) &&
      widgetValue(this.storyNode, "from")?.trim().toLowerCase() === "latest"
    );
  }

  /** Whether a world's own decoder draws the turns. */
  get hasDecoder() {
    return this.#nodesOfType("DecodeShot").length + this.#nodesOfType("ContinueShot").length > 0;
  }

  get loadsControl() {
    return this.#nodesOfType("LoadControl").length > 0;
  }

  /** Whether the loop has a director that rewords its shots. */
  get hasDirector() {
    return this.#nodesOfType("DirectTurn").length + this.#nodesOfType("DirectorReply").length > 0;
  }

  get loadsDirector() {
    return this.#nodesOfType("LoadDirector").length > 0;
  }

  /** Whether another pack's language model directs the loop, through Director Reply. */
  get hasExternalDirector() {
    return this.#nodesOfType("DirectorReply").length > 0;
  }

  /** The id of the story that this workflow has played into. Another may have its name. */
  get storyId() {
    return this.storyNode.properties[STORY_ID_PROPERTY];
  }

  set storyId(id) {
    if (id !== this.storyId) changeGraph(() => (this.storyNode.properties[STORY_ID_PROPERTY] = id));
  }

  /** Each Story node whose name is typed in, with that name and the picks that it holds. */
  get namedStoryNodes() {
    return this.#nodesOfType("Story")
      .map((node) => ({
        node,
        storyName: widgetValue(node, "name"),
        picks: widgetValue(node, "picks"),
      }))
      .filter(({ storyName, picks }) => storyName !== null && picks !== null);
  }

  setPicks(storyNode, picks) {
    changeWithoutUndoStep(() => this.setWidgets(storyNode, { picks }));
  }

  setWidgets(node, values) {
    changeGraph(() => {
      for (const [name, value] of Object.entries(values)) {
        const widget = node.widgets.find((candidate) => candidate.name === name);
        widget.value = value;
        widget.callback?.(value);
      }
    });
  }

  /** Queues the loop alone. The options are for this run only, and aren't saved in the workflow. */
  async queueLoop({ retake = "", final = "", text, only, mask } = {}) {
    const { output, workflow } = await app.graphToPrompt();
    const loopOpenId = this.#promptIdsByNode.get(this.loopOpenNode);
    const scriptId = this.#promptIdsByNode.get(this.scriptNode);
    if (output[scriptId]?.inputs.text !== widgetValue(this.scriptNode, "text")) {
      throw new Error(
        t(
          "The Script node gets its text from a wire or a subgraph's widget, so the panel can't edit it. Disconnect the wire, or unpromote the widget.",
        ),
      );
    }
    Object.assign(output[loopOpenId].inputs, { retake, final });
    if (only)
      Object.assign(output[loopOpenId].inputs, { animegamer_only: only, animegamer_mask: mask });
    if (text !== undefined) Object.assign(output[scriptId].inputs, { text, file: "" });
    const loopCloseIds = Object.keys(output).filter(
      (id) => output[id].inputs.loop?.[0] === loopOpenId,
    );
    if (!loopCloseIds.length)
      throw new Error(
        t("The loop has no end. Connect the “loop” output of Loop Open to a Loop Close node."),
      );
    const options = { partialExecutionTargets: loopCloseIds };
    return (await api.queuePrompt(0, { output, workflow }, options)).prompt_id;
  }

  /** Writes a sentence into `sentenceWidget`, and queues the whole workflow. */
  async queueSentence(sentence) {
    const { node, name, appends } = this.sentenceWidget;
    const earlierLines = appends ? widgetValue(node, name).trimEnd() : "";
    this.setWidgets(node, { [name]: [earlierLines, sentence].filter(Boolean).join("\n") });
    return (await api.queuePrompt(0, await app.graphToPrompt())).prompt_id;
  }

  /**
   * Adds the nodes from `buildNodes` to the prompt, and runs the last. `buildNodes` gets a function
   * that copies a workflow node's input, and the workflow's prompt. The node "panel_story" has the story at `storyPosition`,
   * which is "start", "latest" or a turn's id.
   */
  async queueExtraNodes(storyPosition, buildNodes) {
    const { output, workflow } = await app.graphToPrompt();
    const copyInput = (nodeTypes, input) => sharedInput(output, nodeTypes, input);
    const storyNode = output[this.#promptIdsByNode.get(this.storyNode)];
    const extraNodes = {
      panel_story: { ...storyNode, inputs: { ...storyNode.inputs, from: storyPosition } },
      ...buildNodes(copyInput, output),
    };
    const options = { partialExecutionTargets: Object.keys(extraNodes).slice(-1) };
    const prompt = { output: { ...output, ...extraNodes }, workflow };
    return (await api.queuePrompt(0, prompt, options)).prompt_id;
  }

  /** Nodes, models and files that the workflow names and this ComfyUI lacks. */
  missingDependencies() {
    const descriptions = [...this.#promptIdsByNode.keys()].flatMap((node) => {
      if (!node.subgraph && !LiteGraph.registered_node_types[node.type]) {
        return [t("The node {type}", { type: node.type })];
      }
      return (node.widgets ?? [])
        .filter((widget) => widgetValue(node, widget.name) !== null && hasMissingChoice(widget))
        .map((widget) => t("{file}, for {node}", { file: widget.value, node: node.title }));
    });
    return [...new Set(descriptions)];
  }

  #nodesOfType(nodeType) {
    return [...this.#promptIdsByNode.keys()].filter(isOfType(nodeType));
  }

  /** A wire is lost at a subgraph's edge, so the only node of its type is also accepted. */
  #sourceNodeOfType(node, inputName, nodeType) {
    const candidates = this.#nodesOfType(nodeType);
    return (
      upstreamNodes(node, inputName).find(isOfType(nodeType)) ??
      (candidates.length === 1 ? candidates[0] : undefined)
    );
  }
}

export const promptNode = (nodeType, inputs) => ({ class_type: `AnimeGamer${nodeType}`, inputs });

/** What a Script or Sheets node holds; null if there is no such node, or a wire feeds it. */
export function textAndFileOf(node) {
  const [text, file] = [widgetValue(node, "text"), widgetValue(node, "file")];
  return text === null || file === null ? null : { text, file };
}

const isOfType = (nodeType) => (node) =>
  node.type === `AnimeGamer${nodeType}` && node.mode === ACTIVE_MODE;

function activeNodesWithIds(graph, prefix = "") {
  return graph.nodes
    .filter((node) => node.mode === ACTIVE_MODE)
    .flatMap((node) => [
      [node, `${prefix}${node.id}`],
      ...(node.subgraph ? activeNodesWithIds(node.subgraph, `${prefix}${node.id}:`) : []),
    ]);
}

/** Every node that feeds one input, nearest first. */
function upstreamNodes(node, inputName) {
  if (!node.graph) return []; // Its workflow has been closed, and the panel has yet to follow.
  const sourceNodes = new Set([node.getInputNode(node.findInputSlot(inputName))].filter(Boolean));
  for (const source of sourceNodes) {
    source.inputs?.forEach((_, slot) => sourceNodes.add(source.getInputNode(slot) ?? source));
  }
  return [...sourceNodes];
}

/** An input of the first node of the given types. Throws if it changes from turn to turn. */
function sharedInput(prompt, nodeTypes, inputName) {
  const typeOf = (node) => node.class_type.replace("AnimeGamer", "");
  const consumer = Object.values(prompt).find((node) => nodeTypes.includes(typeOf(node)));
  const upstreamValues = new Set([consumer?.inputs[inputName]]);
  for (const value of upstreamValues) {
    const source = Array.isArray(value) && prompt[value[0]];
    if (!source) continue;
    if (typeOf(source) === "LoopOpen")
      throw new Error(
        t(
          "The “{input}” input of {node} changes from turn to turn, and the panel needs one that is fixed. Connect it from outside the loop.",
          { input: inputName, node: consumer._meta.title },
        ),
      );
    Object.values(source.inputs).forEach((sourceValue) => upstreamValues.add(sourceValue));
  }
  return consumer?.inputs[inputName];
}

/** A widget's value; null if there is no such node, or a wire feeds the widget. */
function widgetValue(node, name) {
  if (!node || node.inputs.find((input) => input.name === name)?.link != null) return null;
  return node.widgets.find((widget) => widget.name === name)?.value ?? null;
}

function hasMissingChoice({ type, value: choice, options }) {
  if (type !== "combo" || typeof choice !== "string" || !Array.isArray(options.values))
    return false;
  const withForwardSlashes = (name) => String(name).replaceAll("\\", "/");
  return (
    !/ \[\w+]$/.test(choice) &&
    !options.values.map(withForwardSlashes).includes(withForwardSlashes(choice))
  );
}

/** Edits the graph so that ComfyUI saves the change and can undo it. */
export function changeGraph(applyChange) {
  app.canvas.emitBeforeChange();
  applyChange();
  app.canvas.emitAfterChange();
  app.canvas.setDirty(true, true);
}

/** For what is copied from a story's folder. Undoing that would only copy it again. */
export function changeWithoutUndoStep(applyChange) {
  const { undoQueue, redoQueue } = app.extensionManager.workflow.activeWorkflow.changeTracker;
  changeGraph(() => {}); // An edit that ComfyUI hasn't noticed yet gets a step of its own.
  const [undoSteps, redoSteps] = [[...undoQueue], [...redoQueue]];
  changeGraph(applyChange);
  undoQueue.splice(0, Infinity, ...undoSteps);
  redoQueue.splice(0, Infinity, ...redoSteps);
}
