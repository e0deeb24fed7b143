import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";

// Each locales/<language>/main.json maps the English sentences to its own under this key.
const SECTION = "animegamerPanel";
const LANGUAGE_SETTING = "Comfy.Locale";

let translations = {};
/** The language that `t` gives. It is "en" if the pack lacks the one that ComfyUI is set to. */
export let language = "en";

/** Loads the translations, and calls `onChange` whenever `t` has begun to give another language. */
export async function followLanguageSetting(onChange) {
  const locales = await api.getCustomNodesI18n().catch((error) => {
    console.warn("AnimeGamer: the translations did not load, so the panel is in English.", error);
    return {};
  });
  const use = (locale) => {
    translations = locales[locale]?.[SECTION] ?? {};
    language = locales[locale]?.[SECTION] ? locale : "en";
  };
  use(app.extensionManager.setting.get(LANGUAGE_SETTING));
  app.ui.settings.addEventListener(`${LANGUAGE_SETTING}.change`, ({ detail }) => {
    const oldLanguage = language;
    use(detail.value);
    if (language !== oldLanguage) onChange();
  });
}

/**
 * Translates an English sentence, and fills each `{name}` in it from `values`. The sentence must be
 * one string literal, for the tests to find it. The language can change while the page is open, so
 * don't call this at the top level of a module.
 */
export const t = (sentence, values) => tParts(sentence, values).join("");

/** Like `t`, but gives a list of children, so that a value can be an element. */
export function tParts(sentence, values = {}) {
  const text = Object.hasOwn(translations, sentence) ? translations[sentence] : sentence;
  return text.split(/\{(\w+)\}/).map((part, index) => (index % 2 ? values[part] : part));
}

/** Translates whichever sentence fits `count`, which also fills its `{count}`. */
export const plural = (count, sentenceForOne, sentenceForOthers, values) =>
  t(count === 1 ? sentenceForOne : sentenceForOthers, {
    ...values,
    count: count.toLocaleString(language),
  });

/** Joins texts with the language's own comma. */
export const commaList = (texts) =>
  new Intl.ListFormat(language, { style: "narrow" }).format(texts);
