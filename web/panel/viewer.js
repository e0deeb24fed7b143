import { element } from "../dom.js";
import { t } from "../i18n.js";
import { clipUrl, isStill } from "../server.js";
import { ViewerSound } from "./sound.js";
import { pickedTakeOf, showsDamagedTake, showsPendingTake } from "./stage_takes.js";
import { acceptDroppedTakes } from "./stage_tools.js";

/** The selected turn's clip, large, with its dialogue over it. */
export class TurnViewer {
  #editor;
  #previewBlob = null;
  #isCovered = false;
  #video = element("video", { muted: true, autoplay: true, loop: true, playsInline: true });
  #still = element("img", {
    alt: "",
    className: "animegamer-still",
    hidden: true,
    draggable: false,
  });
  #previewImage = element("img", { alt: "", hidden: true });
  #title = element("p", { className: "animegamer-slate" });
  #dialogue = element("p", { className: "animegamer-speech" });
  #placeholder = element("p", { className: "animegamer-blank" });
  #sound = new ViewerSound(this.#video);
  root = element(
    "figure",
    { className: "animegamer-stage" },
    ...[
      this.#video,
      this.#still,
      this.#previewImage,
      this.#placeholder,
      this.#title,
      this.#sound.button,
      this.#dialogue,
    ],
  );

  constructor(editor) {
    this.#editor = editor;
    acceptDroppedTakes(editor, this.root, () => editor.selectedCard);
    this.#video.onerror = this.#still.onerror = () =>
      (this.#placeholder.textContent = editor.isOffline
        ? t("This take will show when ComfyUI is back.")
        : pickedTakeOf(editor.selectedCard)?.source === "drawn"
          ? t("This take's file is lost. Press Run to draw it again.")
          : t("This take's file is lost. Add it again, or pick another take."));
  }

  render() {
    const { selectedCard: card, storyContext } = this.#editor;
    const take = pickedTakeOf(card);
    const takeUrl = take ? clipUrl(storyContext.story, take.file) : null;
    const showsStill = Boolean(take && isStill(take.file));
    this.#still.hidden = !showsStill || showsDamagedTake(card);
    if (!this.#still.hidden) this.#still.src = takeUrl;
    const sourceUrl = showsStill ? null : takeUrl;
    if (sourceUrl !== this.#video.getAttribute("src")) {
      if (sourceUrl) this.#video.setAttribute("src", sourceUrl);
      else this.#video.removeAttribute("src");
      this.#video.load();
    }
    this.root.classList.toggle("animegamer-pending", Boolean(card && showsPendingTake(card)));
    // `played` is a summary of the instruction that the card's turn was played with.
    this.#title.replaceChildren(...(card ? [element("b", {}, card.label), card.played] : []));
    this.#title.title = (this.#editor.board.has_world ? card?.instruction : card?.played) ?? "";
    this.#dialogue.textContent = card?.reply ? "" : (card?.cells.dialogue ?? "");
    if (!this.#video.error) this.#placeholder.textContent = placeholderText(card, take);
    this.#sound.render(this.#editor, showsStill ? null : take);
  }

  /** Shows the sampler's preview of the selected turn, while that is being drawn. */
  renderProgress(runProgress) {
    const shotNumber = this.#editor.selectedIndex - this.#editor.firstScriptCardIndex + 1;
    const preview = runProgress?.shotNumber === shotNumber ? runProgress.preview : null;
    if (preview === this.#previewBlob) return;
    URL.revokeObjectURL(this.#previewImage.src);
    this.#previewBlob = preview;
    this.#previewImage.hidden = !preview;
    if (preview) this.#previewImage.src = URL.createObjectURL(preview);
  }

  /** Pauses the clip while live play or the animatic covers it, so that it needn't be decoded. */
  setCovered(isCovered) {
    this.#sound.setCovered(isCovered);
    if (isCovered) this.#video.pause();
    else if (this.#isCovered) this.#resume();
    this.#isCovered = isCovered;
    this.#video.autoplay = !isCovered;
  }

  #resume() {
    if (this.#video.src) this.#video.play().catch(() => {}); // a newer clip has cut in
  }
}

function placeholderText(card, take) {
  if (!card) return t("This story has no shots yet. Type the first one in the box below.");
  if (showsDamagedTake(card))
    return t("This take's file is missing or damaged. Press Render to draw it again.");
  if (showsPendingTake(card)) return take ? t("Out of date") : t("Not drawn yet");
  return take ? "" : t("This turn has no clip.");
}
