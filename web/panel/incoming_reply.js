import { api } from "../../../scripts/api.js";

/** The reply that a director is writing, until a card has it. */
export class IncomingReply {
  #editor;
  #message = null; // the last that the server sent
  onChange = () => {};

  constructor(editor) {
    this.#editor = editor;
    const listen = (event, handler) =>
      api.addEventListener(event, handler, { signal: editor.signal });
    listen("animegamer.reply", ({ detail: message }) => {
      this.#message = message;
      if (message.is_finished && message.card_index !== null) editor.refresh();
      this.onChange();
    });
    for (const event of ["execution_success", "execution_interrupted", "execution_error"]) {
      listen(event, () => this.#forgetAfterActions());
    }
    listen("reconnected", () => this.#forgetAfterActions());
  }

  /** The reply to show in place of the selected card's, if there is one. */
  get reply() {
    const [message, { board, selectedCard, storyName }] = [this.#message, this.#editor];
    if (message?.story !== storyName.normalize()) return null;
    const card = board.cards[message.card_index]; // There is none yet for the switch's command.
    return !card || (card === selectedCard && !card.reply) ? message : null;
  }

  /** For a reply that the panel asked for, and has now written on its shot. */
  forgetPanelReply() {
    if (this.#message?.card_index === null) this.#message = null;
  }

  /** The actions that are under way put the reply on its card first, so that it never blinks. */
  #forgetAfterActions() {
    const message = this.#message;
    if (!message) return;
    this.#editor.runAction(() => this.#message === message && (this.#message = null), {
      keepsMessages: true,
    });
  }
}
