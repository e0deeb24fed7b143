import { language, t } from "./i18n.js";

// The fixed words and sentences that the server sends. Anything else that it sends, such as a stat
// that a scenario made up or an error's message, is shown as it is.

export const statLabel = labelsOf(["stamina", "social", "entertainment"]);

/** What a column of a shot list holds. */
export const cellLabel = labelsOf([
  ...["action", "description", "motion", "instruction", "prompt", "id", "scene", "shot", "cast"],
  ...["location", "time", "size", "angle", "camera", "transition", "duration", "frames"],
  ...["dialogue", "speaker", "voiceover", "audio", "notes", "seed", "motion level", "keys"],
  ...["event", "lock"],
]);

/** What a revised shot list does to a shot. */
export const changeLabel = labelsOf([
  ...["added", "removed", "changed", "moved", "reworded", "renumbered"],
]);

/** A take's quality, or a shortcut that was taken in drawing it. */
export const takeDetail = labelsOf([
  ...["reference", "balanced", "draft", "fast"],
  ...["split screen", "tiled VAE"],
]);

/** What the lines of a Sheets node's summary begin with. */
export const sheetKindLabel = labelsOf(["Characters", "Locations", "Props", "Style"]);

// A test checks that the Python still says each of these.
const SENTENCES = [
  // The progress of a job
  "Starting",
  "Measuring the takes",
  "Reading the shots",
  "Speaking the dialogue",
  "Mixing the sound",
  "Writing the contact sheet",
  "Writing the storyboard",
  "Writing the animatic",
  "Writing the timeline",
  "Writing the Final Cut Pro 7 timeline",
  "Writing the shot list",
  "Writing the story and workflow",
  "Writing the subtitles",
  "Writing the web page",
  "Writing the stills",
  // The questions before a download
  "Download the director?",
  "Download the labeller?",
  "Download the sentence encoder?",
  "Download the encoders?",
  "Download the voices?",
  "Download the world {name}?",
  "This downloads {size} from {repo} on Hugging Face, into models/{folder}.",
  "This downloads {size} from {repo} on Hugging Face.",
  "This downloads {size} of files from {repo} on Hugging Face.",
  "{size} more comes from {repo}.",
  "If those files lack the VAE, {size} more comes from {repo}.",
  "While the world is made, it takes up to {size} of disk.",
  "While it is converted, it takes up to {size} of disk.",
  "The weights are under Tencent's licence, which excludes use in the European Union.",
  "This world draws only the cast and places of its own film, {film}.",
  "Encode Shot needs {models}.",
  "Speaking the dialogue downloads voices from {repo} on Hugging Face, into {folder}.",
  "{model} is {size}.",
  "Its licence is MIT, and it was trained on the public-domain LJ Speech recordings.",
  "Its licence is MIT, and it was trained on public-domain LibriVox recordings.",
  "Its licence is in the MODEL_CARD at {url}.",
  // An empty Sheets node, and the place that a shot moves from or to
  "There are no sheets yet.",
  "Press Edit the cast to give your characters pictures, descriptions and LoRAs.",
  "turn {number}",
];

/** Translates each sentence of a text that the server sent, if it is one of the fixed ones. */
export function serverSentence(text) {
  if (language === "en") return text;
  const translateSentence = (sentence) => {
    for (const template of SENTENCES) {
      const match = patternOf(template).exec(sentence);
      if (match) return t(template, match.groups);
    }
    return sentence;
  };
  return text
    .split(/(?<=[.?]) (?=[A-Z\d])/)
    .map(translateSentence)
    .join(" ");
}

function patternOf(template) {
  const escaped = template.replace(/[.*+?^$()|[\]\\]/g, "\\$&");
  const group = (_, name) => (name === "size" ? "(?<size>[0-9.]+ [MG]B)" : `(?<${name}>.+)`);
  return new RegExp(`^${escaped.replace(/\{(\w+)\}/g, group)}$`);
}

function labelsOf(knownLabels) {
  return (label) => (knownLabels.includes(label) ? t(label) : label);
}
