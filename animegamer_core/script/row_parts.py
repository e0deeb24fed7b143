"""The parts of an instruction that one row gives, by its cells and its sentence together."""

from dataclasses import replace

from ..errors import AnimeGamerError
from .english import FILLERS, HOUR_BY_TIME, nearest_time
from .instruction import (
    NOBODY,
    cast_names,
    contradiction_error,
    motion_part,
    parse_cast,
    split_motions,
)
from .own_actions import in_cast_order, read_listed_actions, read_own_actions
from .people import names_in
from .phrases import split_background
from .refusals import refuse_conflicts, refuse_guesses
from .sentences import ParsedSentence, SceneContext, read_sentence
from .shot import EMPTY_CELL
from .vocabulary import Vocabulary, unknown_word_error
from .world_words import in_category


def literal_parts(cells: dict[str, str], action: str, scene_place: str = "") -> ParsedSentence:
    """The row's cells as they are written, for a model that takes any words."""
    cast, location, time = (_cell_text(cells, name) for name in ("cast", "location", "time"))
    location_time, place = split_background(location or scene_place)
    if time and location_time.casefold() not in ("", time.casefold()):
        place = location or scene_place  # a night market by day
    empty_cast = NOBODY if "cast" in cells else ""
    return ParsedSentence(cast or empty_cast, "", action, place, time or location_time)


def free_text_parts(
    cell_parts: ParsedSentence, context: SceneContext, has_place: bool, is_prose: bool
) -> ParsedSentence:
    """For a world that takes any words, the sentence gives whatever the cells don't."""
    if cell_parts.character and has_place:
        return cell_parts
    sentence = read_sentence(
        cell_parts.action,
        context,
        has_cast=bool(cell_parts.character),
        has_place=has_place,
        is_prose=is_prose,
    )
    sentence = replace(sentence, time=cell_parts.time or sentence.time)
    return sentence.after(replace(cell_parts, action=""))


def vocabulary_parts(
    cells: dict[str, str],
    action: str,
    scene_place: str,
    context: SceneContext,
    vocabulary: Vocabulary,
) -> ParsedSentence:
    """The row in the words of a fixed vocabulary. It is refused where that would need a guess."""
    cell_cast = (
        vocabulary_cast(cells["cast"], context, vocabulary) if "cast" in cells else ParsedSentence()
    )
    location = _cell_text(cells, "location")
    setting = _read_setting(f"{location} {_time_words(cells, vocabulary)}", context)
    if location and not setting.place:
        raise unknown_word_error("place", location, vocabulary.places)
    if cell_cast.character:
        context = replace(context, recent=(*context.recent, parse_cast(cell_cast.character)))
    sentence = read_sentence(action, context, has_place=bool(location))
    if own_actions := read_own_actions(action, sentence, context, vocabulary, bool(location)):
        sentence = in_cast_order(own_actions, parse_cast(cell_cast.character))
    elif listed_actions := read_listed_actions(action, cell_cast, context, vocabulary):
        sentence = listed_actions
    else:
        refuse_guesses(action, sentence, vocabulary, has_place=bool(location))
    character = sentence.character or cell_cast.character
    if cell_cast.character and set(cell_cast.names).isdisjoint(sentence.names):
        if any(token.word in sentence.names for token in in_category("character", sentence.tokens)):
            raise AnimeGamerError(
                f"The shot's cast is {cell_cast.character}, but its action is about "
                f"{sentence.character}. Correct the cast or the action."
            )
        character = cell_cast.character
    elif set(cell_cast.names) == set(sentence.names) and not in_category("outfit", sentence.tokens):
        character = max(character, cell_cast.character, key=len)  # only the cell has the outfits
    scene_setting = _read_setting(scene_place, context)
    accounted_for = (*cast_names(character), *sentence.ignored)
    undrawn_names = tuple(name for name in cell_cast.names if name not in accounted_for)
    ignored_words = undrawn_names + cell_cast.ignored + sentence.ignored + setting.ignored
    return replace(
        sentence,
        character=character,
        place=setting.place or sentence.place or scene_setting.place,
        time=setting.time or sentence.time or scene_setting.time,
        ignored=tuple(w for w in ignored_words if w.casefold() != setting.place.casefold()),
        tokens=scene_setting.tokens + sentence.tokens + setting.tokens,
    )


def vocabulary_cast(cell: str, context: SceneContext, vocabulary: Vocabulary) -> ParsedSentence:
    """A cast cell in the words of a fixed vocabulary."""
    if cell == EMPTY_CELL:
        raise AnimeGamerError(
            "The shot's cast is empty, and this world can only draw a shot with a character in it. "
            f"Name one, such as {vocabulary.characters[0]}, or remove the shot."
        )
    cast = read_sentence(cell, replace(context, recent=()))
    other_words = [t.text for t in cast.tokens if t.category not in ("character", "outfit")]
    unknown_words = [word for word in other_words if word.casefold() not in FILLERS]
    if not cast.character or any(map(str.istitle, unknown_words)):
        name = unknown_words[0] if cast.character else cell
        raise unknown_word_error("character", name, vocabulary.characters)
    return ParsedSentence(cast.character, ignored=tuple(unknown_words))


def instruction_parts(
    written_parts: dict[str, str], cells: dict[str, str], context: SceneContext
) -> ParsedSentence:
    """The parts that an instruction gives. Cells may add to them, but not contradict them."""
    vocabulary, cell_parts = context.vocabulary, literal_parts(cells, "")
    character, background = written_parts.get("character", ""), written_parts.get("background", "")
    if character and not _casts_agree(character, cell_parts.character, context):
        raise contradiction_error("character", character, cell_parts.character)
    if not character and "cast" in cells:
        cast = vocabulary_cast(cells["cast"], context, vocabulary) if vocabulary else cell_parts
        character = cast.character
    time, place = split_background(background, cell_parts.time)
    adverb, action = "", written_parts.get("motion", "")
    cell_time, cell_place = cell_parts.time, cell_parts.place
    location = _cell_text(cells, "location")
    if vocabulary:
        adverb, action = vocabulary.split_motion(action) if action else ("", "")
        world_time = nearest_time(time, vocabulary.times)
        if world_time and place.casefold() in map(str.casefold, vocabulary.places):
            background = f"{world_time} {place}"
        time, place = vocabulary.split_background(background) if background else ("", "")
        setting = _read_setting(f"{location} {_time_words(cells, vocabulary)}", context)
        cell_time, cell_place = setting.time, setting.place or cell_place
    if place and _alphanumerics(split_background(cell_place)[1]) not in _alphanumerics(background):
        raise contradiction_error("background", written_parts["background"], location)
    if _alphanumerics(cell_time) not in _alphanumerics(background):
        if time:
            raise contradiction_error("time", time, cell_parts.time)
        time = cell_time
    return ParsedSentence(character, adverb, action, place or cell_place, time)


def with_motion_level(
    parts: ParsedSentence, motion_level: int, vocabulary: Vocabulary
) -> ParsedSentence:
    """Gives the parts the world's adverb for a motion level."""
    adverb = vocabulary.adverbs[motion_level - 1]
    motions = [vocabulary.split_motion(each) for each in split_motions(parts.action) if each]
    for stated in (parts.adverb, *(own_adverb for own_adverb, _ in motions)):
        if stated not in ("", adverb):
            raise AnimeGamerError(
                f"The action says {stated!r}, but motion level {motion_level} means {adverb!r}. "
                "Remove the word or the motion level."
            )
    action = motion_part([each for _, each in motions]) if motions else ""
    return replace(parts, adverb=adverb, action=action)


def _cell_text(cells: dict[str, str], name: str) -> str:
    return "" if cells.get(name) == EMPTY_CELL else " ".join(cells.get(name, "").split())


def _time_words(cells: dict[str, str], vocabulary: Vocabulary) -> str:
    """The time cell, with a clock time or a short form put into the world's words."""
    time = _cell_text(cells, "time")
    is_word = time.casefold() in {*HOUR_BY_TIME, *map(str.casefold, vocabulary.times)}
    return time if is_word else nearest_time(time, vocabulary.times) or time


def _alphanumerics(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _read_setting(text: str, context: SceneContext) -> ParsedSentence:
    """The place and the time that the text names, in the words of a fixed vocabulary."""
    if not text.strip():
        return ParsedSentence()
    setting = read_sentence(text, context)
    for category in ("place", "time"):
        refuse_conflicts(text.strip(), in_category(category, setting.tokens))
    other_words = (t.text for t in setting.tokens if t.category not in ("place", "time"))
    ignored_words = (w for w in other_words if w.casefold() not in {*FILLERS, "ext", "int"})
    return replace(setting, ignored=tuple(ignored_words))


def _casts_agree(character: str, cast_cell: str, context: SceneContext) -> bool:
    """A cast may have more people than act, so one in common is enough."""
    names = cast_names(cast_cell)
    aliases = [alias for each in context.people if each.name in names for alias in each.aliases]
    return not (names and parse_cast(character)) or bool(names_in(character, [*names, *aliases]))
