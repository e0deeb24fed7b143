import { element, iconButton } from "../dom.js";
import { t } from "../i18n.js";
import { callRoute, fileUrl } from "../server.js";

export const SOUND_SUFFIXES = ".wav .mp3 .flac .ogg .opus .m4a .aac .aif .aiff".split(" ");

const soundUrl = (editor, sound) => fileUrl(editor.storyContext.story, `inputs/${sound.file}`);

/** Plays a take's own sound, and its shot's sound, once. The clip's repeats are silent. */
export class ViewerSound {
  #video;
  #audio = element("audio");
  #isOn = true;
  #isCovered = false;
  #heardShot = "";
  #lastTime = 0;
  button = iconButton("volume-up", t("Sound"), () => {
    this.#isOn = !this.#isOn;
    this.#video.currentTime = 0;
    this.#playFromStart();
  });

  constructor(video) {
    this.#video = video;
    this.button.className = "animegamer-sound";
    this.button.append(this.#audio); // so that it stops when the panel is closed
    video.addEventListener("timeupdate", () => {
      if (video.currentTime < this.#lastTime) video.muted = true;
      this.#lastTime = video.currentTime;
    });
  }

  /** `clip` is the take on show, unless that is a still. */
  render(editor, clip) {
    const [card, { hasDecoder }] = [editor.selectedCard, editor.graph];
    // A world's own clips are silent, and its button for live play stands in this one's place.
    this.button.hidden = !card?.sound && (!clip || (hasDecoder && clip.source === "drawn"));
    this.button.classList.toggle("animegamer-under-live", hasDecoder);
    const shot = JSON.stringify([card?.key, clip?.file, card?.sound?.file]);
    if (shot === this.#heardShot) return;
    this.#heardShot = shot;
    if (card?.sound) this.#audio.src = soundUrl(editor, card.sound);
    else this.#audio.removeAttribute("src");
    this.#playFromStart();
  }

  setCovered(isCovered) {
    this.#isCovered = isCovered;
    if (isCovered) this.#audio.pause();
  }

  #playFromStart() {
    // Until the page has been used, a browser plays a video only if it is muted.
    const isHeard = this.#isOn && navigator.userActivation?.hasBeenActive !== false;
    this.#lastTime = 0;
    this.#video.muted = !isHeard;
    this.#audio.load();
    const isShown = this.button.isConnected && !this.#isCovered;
    if (isHeard && isShown && this.#audio.src) this.#audio.play().catch(() => {}); // it was cut off
    this.button.ariaPressed = String(this.#isOn);
    this.button.firstElementChild.className = `pi pi-volume-${this.#isOn ? "up" : "off"}`;
  }
}

/** Names the selected shot's sound, and can take away one that was added by hand. */
export class SoundNotice {
  #editor;
  #text = element("span");
  #removeButton = element(
    "button",
    { onclick: () => this.#editor.runAction(() => this.#remove()) },
    t("Remove the sound"),
  );
  root = element("p", { className: "animegamer-shot-sound" }, this.#text, this.#removeButton);

  constructor(editor) {
    this.#editor = editor;
  }

  render({ sound, cells }) {
    this.root.hidden = !sound;
    if (!sound) return;
    const isTooLong = sound.seconds > Number(cells.duration ?? Infinity) + 0.02;
    const values = { name: sound.name || t("from Record Turn"), seconds: sound.seconds.toFixed(1) };
    this.#text.textContent = isTooLong
      ? t("Sound: {name} ({seconds} s, longer than the shot)", values)
      : t("Sound: {name} ({seconds} s)", values);
    this.#removeButton.hidden = !sound.is_added;
  }

  async #remove() {
    const { storyContext, selectedCard } = this.#editor;
    await callRoute("remove-sound", { story: storyContext.story, shot: selectedCard.key });
    this.#editor.refresh();
  }
}
