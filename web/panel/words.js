const FORM = /^Character: (.*); Motion: (.*); Background: (.*)\.$/;

/** Who, what and where; or null for a free prompt. */
export function partsOf(instruction) {
  return FORM.exec(instruction)?.slice(1) ?? null;
}

export function summary(instruction) {
  return partsOf(instruction)?.join(" · ") ?? instruction;
}

/** What could come next in `typed`: each with its `label`, its `kind` and the `text` to give. */
export function suggest(typed, { words, cards }) {
  if (!words || /[:：]/.test(typed)) return [];
  const groups = words.vocabulary ? closedGroups(words.vocabulary) : openGroups(words.cast, cards);
  const [, settled, partial] = /^(.*?)(\S*)$/s.exec(typed);
  const has = (text, word) => ` ${text.toLowerCase()}`.includes(` ${word.toLowerCase()}`);
  const offers = (group, before) =>
    group.words.map((word) => ({
      label: word,
      kind: group.kind,
      text: `${before}${group.phrase(word, before)} `,
    }));

  const completions = groups
    .flatMap((group) => offers(group, settled))
    .filter(({ label }) => partial && label.toLowerCase().startsWith(partial.toLowerCase()))
    .filter(({ label }) => label.length > partial.length);
  if (completions.length) return completions;

  const said = (group) => group.words.some((word) => has(typed, word.replace(/[ey]$/, "")));
  const next = groups.filter((group) => !said(group));
  const shown =
    next[0]?.kind === "who" && !typed.trim()
      ? next.slice(0, 1)
      : next.filter((g) => g.kind !== "who");
  const optional = shown.findIndex((group) => group.optional);
  const offered = optional === 0 ? shown : shown.slice(0, 1);
  return offered.flatMap((group) => offers(group, typed.trim() && `${typed.trim()} `));
}

function closedGroups({ characters, actions, places, times, adverbs, outfits }) {
  return [
    { kind: "who", words: characters, phrase: plainly },
    {
      kind: "what",
      words: Object.keys(actions),
      phrase: (verb, before) => verbPhrase(verb, before, actions[verb], characters),
    },
    { kind: "where", words: places, phrase: placePhrase },
    { kind: "where", words: times, phrase: after("at", "by"), optional: true },
    { kind: "what", words: adverbs, phrase: plainly, optional: true },
    {
      kind: "who else",
      words: outfits.map((o) => o.replace(/^with /, "")),
      phrase: after("with"),
      optional: true,
    },
  ];
}

function openGroups(cast, cards) {
  const recent = cards
    .slice(-200)
    .map((card) => partsOf(card.instruction))
    .filter(Boolean)
    .reverse();
  const used = (part, more = []) =>
    [...new Set([...more, ...recent.map((parts) => parts[part])])].slice(0, 8);
  return [
    { kind: "who", words: used(0, cast), phrase: plainly },
    { kind: "what", words: used(1), phrase: plainly },
    { kind: "where", words: used(2), phrase: placePhrase },
  ];
}

const plainly = (word) => word;

const after =
  (usual, other = usual) =>
  (word, before) =>
    new RegExp(`\\b(${usual}|${other}) (an? )?$`).test(before)
      ? word
      : `${word === "day" ? other : usual} ${word}`;

function placePhrase(place, before) {
  if (/\b(in|on|at|to|the) $/i.test(before)) return place;
  return `${/beach|mountain|street|bridge|roof/.test(place) ? "on" : "in"} the ${place}`;
}

function verbPhrase(verb, before, needs, characters) {
  if (/\band\b/.test(before)) return verb;
  const one = verb.replace(/([^aeiou])y$/, "$1ie").replace(/(s|sh|ch)$/, "$1e") + "s";
  return needs > 1 ? `${one} with ${characters.find((name) => !before.includes(name))}` : one;
}
