import { applySheetsStep } from "./cast_edits.js";
import { applyPickStep } from "./takes.js";

const MAX_STEPS = 50;

/**
 * Undo and redo for one workflow's story, kept through a reload. A step says how to put things back:
 * it is a script, the `sheets`, or a pick, which has a `shot`'s key and the `takes` to pick in order.
 */
export class UndoHistory {
  #storageKey;
  #stacks;

  constructor(workflowKey) {
    this.#storageKey = `AnimeGamer.history.${workflowKey}`;
    this.#stacks = JSON.parse(sessionStorage.getItem(this.#storageKey)) ?? { undo: [], redo: [] };
  }

  canStep(direction) {
    return this.#stacks[direction].length > 0;
  }

  add(step) {
    this.#stacks = { undo: [...this.#stacks.undo, step].slice(-MAX_STEPS), redo: [] };
    this.#save();
  }

  /** Typing in the Script node is one step, however long it goes on. */
  addTypingStep(step) {
    if (this.canStep("redo") || !this.#stacks.undo.at(-1)?.byHand)
      this.add({ ...step, byHand: true });
  }

  /** Applies the newest step of `direction`, which is "undo" or "redo", to a StoryEditor. */
  async step(direction, editor) {
    if (!this.canStep(direction)) return;
    const step = this.#stacks[direction].at(-1);
    let reverseStep;
    if (step.sheets) reverseStep = applySheetsStep(editor, step);
    else if (step.takes) reverseStep = await applyPickStep(editor, step);
    else reverseStep = await editor.applyScriptStep(step);
    this.#stacks[direction].pop();
    this.#stacks[direction === "undo" ? "redo" : "undo"].push(reverseStep);
    this.#save();
  }

  #save() {
    // ComfyUI keeps the open workflow in the same small store, and must not find it full.
    const fullJson = JSON.stringify(this.#stacks);
    const lastStepOnly = { undo: this.#stacks.undo.slice(-1), redo: [] };
    const storedJson = [fullJson, JSON.stringify(lastStepOnly)].find(
      (json) => json.length < 500_000,
    );
    try {
      sessionStorage.setItem(this.#storageKey, storedJson ?? "null");
    } catch {
      sessionStorage.removeItem(this.#storageKey);
    }
  }
}
