import { chooseFile, element } from "../dom.js";
import { t } from "../i18n.js";
import { uploadFile } from "../server.js";

const FRAME_RATES = ["8", "12", "23.976", "24", "25", "29.97", "30", "60"];
const frameSizes = () => ({
  "0x0": t("Match the takes"),
  "1280x720": "720p, 16:9",
  "1920x1080": "1080p, 16:9",
  "720x1280": t("720p portrait, 9:16"),
  "1080x1920": t("1080p portrait, 9:16"),
  "1080x1080": t("Square, 1:1"),
  "1440x1080": t("Standard, 4:3"),
  "1920x804": t("Scope, 2.39:1"),
  custom: t("Custom"),
});

export const optionLabels = () => ({
  pages: t("Pages"),
  size: t("Frame size"),
  fps: t("Frame rate"),
  captions: t("Captions"),
  branches: t("Branches"),
  music: t("Music"),
  voices: t("Voices"),
  statBars: t("Stat bars"),
});

/**
 * The Export dialog's options by name, in the order shown. `film` is the story's settings.
 * Each has its `controls`, perhaps a `hint`, and `addTo`, which puts its value in the request.
 */
export function createExportOptions(film) {
  const rates = [...new Set([...FRAME_RATES, `${film.fps}`])].sort((a, b) => +a - +b);
  return {
    pages: selectOption(
      Object.entries({
        grid: t("Six shots to a page"),
        single: t("One shot to a page"),
        "e-konte": t("E-konte (Japanese storyboard)"),
      }),
      "grid",
      (request, layout) => (request.page_layout = layout),
    ),
    size: frameSizeOption(film),
    fps: selectOption(
      rates.map((rate) => [rate, t("{rate} frames a second", { rate })]),
      `${film.fps}`,
      (request, rate) => (request.film.fps = Number(rate)),
    ),
    captions: selectOption(
      Object.entries({ none: t("None"), dialogue: t("Dialogue"), all: t("Dialogue and action") }),
      "dialogue",
      (request, captions) => (request.look.captions = captions),
    ),
    branches: withHint(
      checkboxOption(true, (request, isOn) => (request.branches = isOn)),
      t("Offer the other branches as choices"),
    ),
    music: musicOption(film),
    voices: withHint(
      checkboxOption(film.voices, (request, isOn) => (request.film.voices = isOn)),
      t("Speak the dialogue with temporary voices"),
    ),
    statBars: checkboxOption(false, (request, isOn) => (request.look.stat_bars = isOn)),
  };
}

/** `choices` has each value with its text. */
function createSelect(choices, value) {
  const options = choices.map(([value, text]) => element("option", { value }, text));
  return Object.assign(element("select", {}, ...options), { value });
}

function selectOption(choices, value, addTo) {
  const select = createSelect(choices, value);
  return { controls: [select], addTo: (request) => addTo(request, select.value) };
}

function checkboxOption(checked, addTo) {
  const checkbox = element("input", { type: "checkbox", checked });
  return { controls: [checkbox], addTo: (request) => addTo(request, checkbox.checked) };
}

const withHint = (option, hint) => ({ ...option, hint });

function frameSizeOption(film) {
  const select = createSelect(Object.entries(frameSizes()), "");
  const sides = [t("Width"), t("Height")].map((ariaLabel) =>
    element("input", { type: "number", min: 16, step: 2, ariaLabel, placeholder: t("auto") }),
  );
  const size = () => sides.map((input) => Math.round(Number(input.value)));
  const showSize = (lengths) => sides.forEach((input, n) => (input.value = +lengths[n] || ""));
  const showName = () => {
    select.value = size().join("x") in frameSizes() ? size().join("x") : "custom";
  };
  select.onchange = () =>
    select.value === "custom" ? sides[0].focus() : showSize(select.value.split("x"));
  sides.forEach((input) => (input.oninput = showName));
  showSize([film.width, film.height]);
  showName();
  return {
    controls: [select, sides[0], "×", sides[1]],
    addTo(request) {
      if (size().filter(Boolean).length === 1)
        throw new Error(t("Give both a width and a height, or clear both to match the takes."));
      request.film.size = size();
    },
  };
}

function musicOption(film) {
  let choice; // a file, null for no music, or undefined for what the story has
  const name = element("span");
  const chooseButton = element(
    "button",
    { onclick: () => chooseFile("audio/*", show) },
    t("Choose…"),
  );
  const removeButton = element("button", { onclick: () => show(null) }, t("Remove"));
  function show(newChoice) {
    choice = newChoice;
    name.textContent = choice === undefined ? film.music : (choice?.name ?? "");
    name.hidden = removeButton.hidden = !name.textContent;
  }
  show(undefined);
  return {
    controls: [chooseButton, name, removeButton],
    async addTo(request) {
      if (choice !== undefined) request.film.music = choice ? await uploadFile(choice) : "";
    },
  };
}
