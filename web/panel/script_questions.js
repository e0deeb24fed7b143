import { element } from "../dom.js";
import { t } from "../i18n.js";
import { replyLines } from "./reply_lines.js";

const waitingReply = () => ({
  narration: t("This is answered once the shots before it are drawn."),
});

/** The questions that follow the selected shot in the script, with their answers. */
export class ScriptQuestions {
  #editor;
  #renderedJson = "";
  root = element("div", {
    className: "animegamer-answer",
    role: "group",
    ariaLabel: t("Questions in the script"),
  });

  constructor(editor) {
    this.#editor = editor;
  }

  render() {
    const { board, selectedIndex } = this.#editor;
    // A question before the first shot is shown with that shot.
    const shotNumber = Math.max(Math.min(selectedIndex + 1, board.cards.length), 1);
    const questions = board.questions?.filter(({ after }) => (after || 1) === shotNumber) ?? [];
    this.root.hidden = !questions.length;
    const json = JSON.stringify(questions);
    if (json === this.#renderedJson) return;
    this.#renderedJson = json;
    const blocks = questions.map(({ question, reply }) =>
      element(
        "div",
        { className: "animegamer-reply-lines" },
        ...replyLines({ command: question, ...(reply ?? waitingReply()) }),
      ),
    );
    this.root.replaceChildren(...blocks);
  }
}
