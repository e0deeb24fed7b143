import { api } from "../../../scripts/api.js";
import { element, iconButton } from "../dom.js";
import { t } from "../i18n.js";
import { JobProgress } from "../job.js";
import { callRoute } from "../server.js";
import { AnimaticScreen, clamp, isDuring } from "./animatic_screen.js";
import { AnimaticTrack } from "./animatic_track.js";

const MAX_SOUND_DRIFT_SECONDS = 0.04;

/** Plays the board as a film over the viewer, with a scrubber and the shots' timing below it. */
export class AnimaticPlayer {
  #editor;
  #onCoverChange;
  #film = null; // as the route "animatic" gives it
  #loadedBoard = null; // the board that the film was asked for
  #loadCount = 0;
  #isPlaying = false;
  #time = 0;
  #lastTick = 0;
  #frameRequest;
  #shownIndex = -1;
  #sound = new Audio();
  #job = new JobProgress();
  #screen = new AnimaticScreen(() => this.#draw());
  #track = new AnimaticTrack({
    onSeek: (time) => this.#seek(time),
    onRetime: (shot, seconds) => this.#retime(shot, seconds),
  });
  #clock = element("time");
  #remarks = element("small");
  #scrubber = element("input", {
    type: "range",
    step: "any",
    ariaLabel: t("Position in the animatic"),
    oninput: () => this.#seek(this.#scrubber.valueAsNumber),
  });
  #voicesSwitch = element("input", {
    type: "checkbox",
    onchange: () => this.#load(this.#voicesSwitch.checked),
  });
  button = iconButton("play", t("Play the story through"), () => this.togglePlayback(), t("Space"));
  screen = this.#screen.root;
  root = element(
    "section",
    { className: "animegamer-transport", ariaLabel: t("Animatic"), hidden: true },
    element(
      "div",
      {},
      this.#scrubber,
      this.#clock,
      iconButton("times", t("Close the animatic"), () => this.close()),
    ),
    this.#track.root,
    element("label", {}, this.#voicesSwitch, t("Speak the dialogue with temporary voices")),
    this.#job.root,
    this.#remarks,
  );

  constructor(editor, onCoverChange) {
    this.#editor = editor;
    this.#onCoverChange = onCoverChange;
    this.button.className = "animegamer-play-film";
    this.#scrubber.onkeydown = (event) => {
      if (event.key === " ") this.togglePlayback();
    };
  }

  /** Whether the film is drawn over the viewer. */
  get coversViewer() {
    return !this.screen.hidden;
  }

  render() {
    const { board, selectedIndex } = this.#editor;
    this.button.hidden = !board.cards.some((card) => card.takes.length || card.turn);
    this.button.ariaPressed = String(this.#isPlaying);
    this.button.firstChild.className = `pi pi-${this.#isPlaying ? "pause" : "play"}`;
    for (const part of [this.#scrubber, this.#clock, this.#track.root, this.#remarks])
      part.hidden = !this.#film;
    if (this.root.hidden) return;
    if (this.button.hidden) return this.close();
    // While shots are being drawn, the film would be worked out again for each of them.
    const isDrawing = this.#editor.runTracker.progressOf(this.#editor.storyName);
    if (filmKeyOf(board) !== filmKeyOf(this.#loadedBoard) && !isDrawing) this.#load();
    const selectedShot = this.#film?.shots[selectedIndex];
    // While the film is paused, a card that is selected is uncovered, so that it can be worked on.
    if (selectedShot && selectedIndex !== this.#shownIndex)
      this.#seek(selectedShot.start, this.#isPlaying);
  }

  /** Playing moves the selection, so work on a card would end up on another shot. */
  pauseForEditing() {
    if (this.#isPlaying) this.#setPlaying(false);
    this.#cover(false);
  }

  togglePlayback() {
    if (this.#isPlaying || this.button.hidden) return this.#setPlaying(false);
    const { selectedIndex, board } = this.#editor;
    const isAtEnd = this.#film
      ? this.#time >= this.#film.seconds
      : selectedIndex === board.cards.length - 1;
    if (isAtEnd) [this.#time, this.#shownIndex] = [0, 0];
    if (isAtEnd) this.#editor.select(0);
    this.root.hidden = false;
    this.#isPlaying = true;
    // A board that looks the same may still have other music or sounds.
    if (!this.#film || board !== this.#loadedBoard) return void this.#load();
    this.#setPlaying(true);
  }

  close() {
    this.#job.cancel();
    this.root.hidden = true;
    this.#unload();
  }

  #unload() {
    this.#film = null;
    this.#setPlaying(false);
    this.#screen.release();
    this.#sound.removeAttribute("src");
    this.#cover(false);
  }

  /** `voices` switches the story's voices on or off. */
  async #load(voices = undefined) {
    const [editor, loadNumber] = [this.#editor, ++this.#loadCount];
    const showError = (error) => void editor.addMessages({ error: error.message });
    this.#loadedBoard = editor.board;
    const film = await this.#job
      .run("animatic", { ...editor.requestFields, voices })
      .catch(showError);
    const settings =
      film ?? (await callRoute("film_settings", { story: editor.storyName }).catch(() => null));
    if (loadNumber !== this.#loadCount || this.root.hidden) return;
    this.#voicesSwitch.checked = Boolean(settings?.voices);
    // Voices that can't be had must not keep the film from playing, so their switch stays in reach.
    if (!film) return settings?.voices || voices ? this.#unload() : this.close();
    const selectedShot = film.shots[editor.selectedIndex] ?? film.shots[0];
    const time = this.#film && isDuring(selectedShot, this.#time) ? this.#time : selectedShot.start;
    this.#film = film;
    const file = { filename: film.soundtrack, subfolder: "animegamer", type: "temp" };
    if (film.soundtrack) this.#sound.src = api.apiURL(`/view?${new URLSearchParams(file)}`);
    else this.#sound.removeAttribute("src");
    this.#sound.load();
    this.#remarks.textContent = film.remarks.join(" ");
    this.#scrubber.max = film.seconds;
    this.#screen.load(editor.storyName, film);
    const canRetime = ({ id }) =>
      editor.isEditable && editor.scriptCards.some((card) => card.id === id);
    this.#track.load(editor.storyName, film, canRetime);
    this.#time = time;
    this.#setPlaying(this.#isPlaying);
  }

  #setPlaying(isPlaying) {
    this.#isPlaying = isPlaying;
    cancelAnimationFrame(this.#frameRequest);
    this.#syncSound();
    if (isPlaying && this.#film) {
      this.#cover(true);
      this.#lastTick = performance.now();
      this.#frameRequest = requestAnimationFrame(this.#tick);
    }
    this.#draw();
    this.render();
  }

  #tick = () => {
    const [sound, now] = [this.#sound, performance.now()];
    this.#time += (now - this.#lastTick) / 1000;
    this.#lastTick = now;
    // The sound can't skip unnoticed, so the picture follows it.
    const hasDrifted = Math.abs(sound.currentTime - this.#time) > MAX_SOUND_DRIFT_SECONDS;
    if (!sound.paused && !sound.error && hasDrifted) this.#time = sound.currentTime;
    if (this.#time >= this.#film.seconds) {
      this.#time = this.#film.seconds;
      return this.pauseForEditing();
    }
    this.#frameRequest = requestAnimationFrame(this.#tick);
    this.#draw();
  };

  #seek(time, coversViewer = true) {
    if (!this.#film) return;
    this.#time = clamp(time, 0, this.#film.seconds);
    this.#syncSound();
    this.#draw();
    this.#cover(coversViewer);
  }

  #syncSound() {
    const sound = this.#sound;
    const hasSoundHere = this.#film?.soundtrack && !(this.#time >= sound.duration);
    if (!this.#isPlaying || !hasSoundHere) return sound.pause();
    sound.currentTime = this.#time;
    sound.play().catch(() => {}); // It was paused again meanwhile.
  }

  #draw() {
    if (!this.#film) return;
    const { shots, seconds } = this.#film;
    const index = shots.findLastIndex((shot) => shot.start <= this.#time);
    this.#screen.draw(index, this.#time, this.#isPlaying);
    this.#track.showTime(this.#time, this.#isPlaying || index !== this.#shownIndex);
    this.#scrubber.value = this.#time;
    this.#clock.textContent = `${clockText(this.#time)} / ${clockText(seconds)}`;
    this.#shownIndex = index;
    const isOnBoard = index < this.#editor.board.cards.length;
    if (isOnBoard && index !== this.#editor.selectedIndex) this.#editor.select(index);
  }

  #cover(coversViewer) {
    if (this.coversViewer === coversViewer) return;
    this.screen.hidden = !coversViewer;
    this.#onCoverChange();
  }

  async #retime(shot, seconds) {
    const editor = this.#editor;
    const setDuration = (entries) => {
      const entry = entries.find(({ id }) => id === shot.id);
      if (entry) entry.cells = { duration: String(seconds) };
    };
    const options = { draw: false, cardEdit: { shot: shot.id, cells: ["duration"] } };
    const isRetimed = await editor.runAction(() => editor.editScript(setDuration, options));
    if (!isRetimed) this.#load(); // The track still shows the length that was dragged to.
  }
}

const filmKeyOf = ({ cards }) =>
  JSON.stringify(cards.map((card) => [card.id, card.cells, card.takes[card.picked]]));

function clockText(seconds) {
  const tenths = Math.round(seconds * 10);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}
