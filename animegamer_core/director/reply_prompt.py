"""What a language model is told before it writes a reply. Every part of it has a size limit."""

from collections.abc import Iterator

from ..script.people import Person
from .language_model import ChatPrompt
from .narration import low_stats
from .played_scene import PlayedScene

_RULES = (
    "You write an anime visual novel. The narrator tells just what happens now, in short, simple "
    "words, and adds one odd thing nearby to be curious about, as in: Ren climbs the stairs, and "
    "finds the top step still warm. The narrator never quotes anyone or describes a face. "
    "Characters answer briefly and casually, each in their own manner, and they tease, ask or "
    "suggest something. Keep to the facts."
)
_MOODS = {"stamina": "worn out", "social": "lonely", "entertainment": "bored"}
_MAX_SHEETS, _MAX_FACTS, _MAX_REPLIES, _MAX_GOALS, _MAX_EXAMPLES = 5, 8, 3, 3, 2
LONG_TEXT, SHORT_TEXT = 600, 200  # in characters


def reply_prompt(scene: PlayedScene, event: str, speakers: tuple[str, ...]) -> ChatPrompt:
    """`event` says what happens in this turn, and `speakers` are those who will answer it."""
    people = scene.context.people
    if len(people) > _MAX_SHEETS:  # A small cast is given whole, so that the start stays the same.
        people = tuple(each for each in people if each.name in scene.names[:_MAX_SHEETS])
    premise = scene.recap.premise and f"Story: {clipped(scene.recap.premise, LONG_TEXT)}"
    system = "\n".join(filter(None, (_RULES, premise, *map(_sheet, people))))
    answers = "".join(f", then one line from {name}" for name in speakers)
    request = f"Write the narrator's line{answers}. {scene.language.request}"
    if not scene.language.name:
        request += f' The player wrote: "{clipped(scene.last_words)}"'
    request += "".join(
        f" {clipped(name)} = {clipped(spelling)}。"
        for name, spelling in scene.name_spellings.items()
        if name in scene.names[:_MAX_SHEETS]
    )
    now = f"Now: {clipped(event, LONG_TEXT + SHORT_TEXT)}"
    return ChatPrompt(system, "\n".join((*_situation(scene), "", now, request)))


def _sheet(person: Person) -> str:
    traits = clipped(person.description), clipped(person.personality, LONG_TEXT)
    examples = (f'"{clipped(line)}"' for line in person.example_lines[:_MAX_EXAMPLES])
    manner = f"Talks like this: {' '.join(examples)}" if person.example_lines else ""
    sentences = (f"{each.rstrip('.。')}." for each in traits if each)
    return " ".join((f"{person.name}:", *sentences, manner)).strip()


def _situation(scene: PlayedScene) -> Iterator[str]:
    recap, names = scene.recap, scene.names[:_MAX_SHEETS]
    if replies := [reply.text for reply in recap.replies[-_MAX_REPLIES:] if reply.text]:
        yield from ("Earlier:", *(clipped(text, 2 * SHORT_TEXT) for text in replies), "")
    if recap.goals:
        yield f"Goal: {'; '.join(clipped(g) for g in recap.goals[:_MAX_GOALS])}"
    facts = scene.memory.facts.relevant_lines(" ".join((scene.command, *names)), _MAX_FACTS)
    facts += [
        f"{name} is {_MOODS[stat_name]}."
        for name in names
        for stat_name in low_stats(scene.memory.stats_of(name))
    ]
    if facts:
        yield f"Facts: {' '.join(facts)}"
    setting = clipped(", ".join(filter(None, (scene.turn.place, scene.turn.time))))
    people = map(scene.context.person, names)
    present = ", ".join(f"{p.name} ({p.pronoun})" if p.pronoun else p.name for p in people)
    company = f"{present} is alone" if len(names) == 1 else f"Present: {present}"
    yield f"Scene: {setting}. {clipped(company)}." if names else f"Scene: {setting}."


def clipped(text: str, limit: int = SHORT_TEXT) -> str:
    """The text on one line, so that it can't pass for another part of the prompt."""
    text = " ".join(text.split())
    return text if len(text) <= limit else f"{text[:limit]}…"
