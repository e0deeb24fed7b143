import { app } from "../../../scripts/app.js";
import { element, iconButton } from "../dom.js";
import { t } from "../i18n.js";
import { callRoute } from "../server.js";
import { replyLines } from "./reply_lines.js";

/**
 * The player's last question, answered from the facts at the selected turn. It is answered afresh
 * whenever the board changes, so a command that was still on its way is taken into account.
 */
export class QuestionView {
  #editor;
  #director;
  #question = null; // { text, workflowKey, board, cardCount, answerJson }
  #dismissalCount = 0;
  #lines = element("div", { className: "animegamer-reply-lines", role: "status" });
  root = element(
    "div",
    { className: "animegamer-answer", role: "group", ariaLabel: t("Answer"), hidden: true },
    element(
      "div",
      { className: "animegamer-reply-tools" },
      iconButton("times", t("Close the answer"), () => this.dismiss()),
    ),
    this.#lines,
  );
  onChange = () => {};

  constructor(editor, director) {
    [this.#editor, this.#director] = [editor, director];
  }

  /** Resolves to whether the text is a question. If so, its answer is on its way. */
  async ask(text) {
    const [{ workflowKey, storyName }, dismissalCount] = [this.#editor, this.#dismissalCount];
    // Playing the text meets the same failure, and tells the player.
    const typed = await callRoute("command", { story: storyName, typed: text }).catch(() => ({}));
    const isQuestion = Boolean(typed.is_question);
    if (isQuestion && dismissalCount === this.#dismissalCount) {
      this.#question = { text: typed.words, workflowKey };
      this.#lines.replaceChildren(...replyLines({ command: text }));
      this.onChange();
    }
    return isQuestion;
  }

  dismiss() {
    this.#question = null;
    this.#dismissalCount++;
    this.onChange();
  }

  render() {
    const [question, { workflowKey, board, selectedIndex }] = [this.#question, this.#editor];
    this.root.hidden = question?.workflowKey !== workflowKey;
    const cardCount = Math.min(selectedIndex + 1, board.cards.length);
    if (this.root.hidden || (question.board === board && question.cardCount === cardCount)) return;
    Object.assign(question, { board, cardCount });
    this.#answer(question);
  }

  async #answer(question) {
    const { text, board, cardCount } = question;
    const { output: prompt } = await app.graphToPrompt(); // It has the sheets, even with no loop.
    const answer = await this.#editor
      .callRoute("answer", { prompt, question: text, card_count: cardCount })
      .catch((error) => ({ narration: error.message }));
    const isOutdated = question.board !== board || question.cardCount !== cardCount;
    const answerJson = JSON.stringify([answer, answer.needs_model && [cardCount, board.head]]);
    if (question !== this.#question || isOutdated || answerJson === question.answerJson) return;
    question.answerJson = answerJson;
    this.#show(text, answer);
    if (!answer.needs_model) return;
    const betterAnswer = await this.#director
      .answerWithModel(text, cardCount)
      ?.catch((error) => this.#editor.addMessages({ error: error.message }));
    if (betterAnswer && question === this.#question && answerJson === question.answerJson)
      this.#show(text, betterAnswer);
  }

  #show(text, answer) {
    this.#lines.replaceChildren(...replyLines({ command: text, ...answer }));
    this.root.scrollIntoView({ block: "nearest" });
  }
}
