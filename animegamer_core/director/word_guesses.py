"""Fits a command to a world's vocabulary: by its own words, by a model, or from the last turn."""

import re
from contextlib import suppress
from dataclasses import replace

from ..errors import AnimeGamerError
from ..script.english import FILLERS, LINKING_ADVERBS, REPEAT_PHRASE, word_set
from ..script.events import split_event, time_after_event
from ..script.instruction import CastMember, character_part, parse_cast
from ..script.own_actions import read_own_actions, turns_by_character
from ..script.sentences import ParsedSentence, SceneContext, companions, read_sentence
from ..script.vocabulary import MAX_CAST_SIZE, Vocabulary
from ..script.world_words import in_category
from ..story.stats import MOTION_LEVEL_COUNT
from . import questions
from .asides import without_asides
from .command_form import read_with_model
from .everyday_words import everyday_parts, in_world_words
from .language_model import LanguageModel
from .memory import StoryMemory
from .typos import without_typos
from .written_names import is_cjk, with_own_names

PACE_STEP_BY_WORD = {"faster": 1, "quicker": 1, "harder": 1, "slower": -1, "calmer": -1}
_NAME_JOINER = re.compile(r",? and |, ")
_SKIPPED_WORDS = FILLERS.union(
    LINKING_ADVERBS, PACE_STEP_BY_WORD, word_set("there here back please him them")
)


def read_with_guesses(
    command: str, context: SceneContext, memory: StoryMemory, model: LanguageModel | None
) -> ParsedSentence:
    """Gives a turn that can be played. Its `ignored` has the words not played as written."""
    vocabulary, context = context.vocabulary, memory.extend_context(context)
    assert vocabulary
    event, own_words = split_event(command)
    text = without_asides(with_own_names(own_words, context.people), context)
    if model:
        text = without_typos(text, vocabulary, model)
    else:
        text = in_world_words(text, context, memory.last_turn.names)
    sentence = read_sentence(REPEAT_PHRASE.sub(" ", text), context)
    event_time = time_after_event(event, vocabulary)
    sentence = replace(sentence, time=event_time or sentence.time)
    unknown_words = [
        token.text
        for token in in_category("", sentence.tokens)
        if token.text.casefold() not in _SKIPPED_WORDS
    ]
    if not unknown_words and (group_turn := _with_own_actions(text, sentence, context, memory)):
        return replace(group_turn, event=event)
    group = _joint_subject(text, context)
    if not unknown_words and sentence.names[1:] and companions(text, context.mentions(text)):
        group = sentence.names[:MAX_CAST_SIZE]
    if model and (unknown_words or _has_doubtful_action(sentence)):
        sentence = read_with_model(text, sentence, context, memory.last_turn, model, group)
        sentence = replace(sentence, time=event_time or sentence.time)
    elif is_cjk(text):
        named = everyday_parts(text, context).after(sentence)
        sentence = replace(sentence, action=named.action, place=named.place, time=named.time)
    turn = _completed(sentence, context, vocabulary, memory, group)
    is_repeat = event or sentence.event or REPEAT_PHRASE.search(text)
    last_adverb = memory.last_turn.adverb if turn.action == memory.last_turn.action else ""
    adverb = sentence.adverb or _implied_adverb(text, unknown_words, last_adverb, vocabulary, model)
    unplayed_words = (
        token.text
        for token in sentence.tokens
        if token.text in unknown_words
        or (token.category in ("action", "place") and token.word not in (turn.place, turn.action))
    )
    ignored = [own_words] if unknown_words and is_cjk(own_words) else [*unplayed_words]
    ignored += [name for name in sentence.on_screen if name not in turn.names]
    return replace(
        turn,
        adverb=adverb or (last_adverb if is_repeat else ""),
        ignored=tuple(dict.fromkeys(ignored)),
        event=event or sentence.event,
    )


def _with_own_actions(
    text: str, sentence: ParsedSentence, context: SceneContext, memory: StoryMemory
) -> ParsedSentence | None:
    """Reads 'Hazel runs while Pip sleeps', if the world can play it."""
    vocabulary = context.vocabulary
    assert vocabulary
    with suppress(AnimeGamerError):
        whole = read_sentence(text, context)
        if own_actions := read_own_actions(text, whole, context, vocabulary, has_place=False):
            turn = _completed(sentence, context, vocabulary, memory, ())
            turn = replace(turn, character=own_actions.character, action=own_actions.action)
            return ParsedSentence.of(vocabulary.resolve(turn.instruction()), vocabulary)
    return None


def _joint_subject(text: str, context: SceneContext) -> tuple[str, ...]:
    """Those who act together in 'Hazel and Pip stroll' or 'They stroll'. One alone is no group."""
    names: list[str] = []
    end = 0
    for mention in context.mentions(text):
        is_joined = _NAME_JOINER.fullmatch(text[end : mention.start])
        if mention.role not in ("name", "subject") or (names and not is_joined):
            break
        names, end = [*names, *mention.names], mention.end
    names = list(dict.fromkeys(names))[:MAX_CAST_SIZE]
    is_listed = " and " in text[:end] or len(context.mentions(text[:end])) == 1  # not "Ann, Bo"
    return tuple(names) if names[1:] and is_listed else ()


def _has_doubtful_action(sentence: ParsedSentence) -> bool:
    """An action's word may be a place ('by the waves'), or be what stops ('after running')."""
    actions = in_category("action", sentence.tokens)
    return any(token.is_denied or not token.is_verb for token in actions)


def _completed(
    sentence: ParsedSentence,
    context: SceneContext,
    vocabulary: Vocabulary,
    memory: StoryMemory,
    group: tuple[str, ...],
) -> ParsedSentence:
    """Takes what the sentence leaves out from the last turn, or else the world's first word."""
    last_turn, tokens = memory.last_turn, sentence.tokens
    denied_actions = {token.word for token in tokens if token.is_verb and token.is_denied}
    actions = [a for a in vocabulary.actions if a not in denied_actions] or [*vocabulary.actions]
    last_turns = turns_by_character(last_turn, vocabulary)
    last_action = next((t for t in last_turns if t.names == sentence.names), last_turns[0]).action
    action = sentence.action or (last_action if last_action in actions else actions[0])
    words = {token.text.casefold() for token in tokens}
    goes_back = "back" in words and words.isdisjoint(("there", "here", "forth"))
    place = sentence.place or (goes_back and memory.previous_place()) or last_turn.place
    members = {m.name: m for m in parse_cast(sentence.character or last_turn.character)}
    lead_names = members if sentence.character or not sentence.on_screen else ()
    names = dict.fromkeys([*group, *lead_names, *sentence.on_screen, *memory.names(context)])
    cast_size = max(vocabulary.actions[action], len(group))
    if last_turns[1:] and not (
        sentence.action or sentence.names or sentence.on_screen or denied_actions
    ):
        action, cast_size = last_turn.action, len(last_turns)  # The whole group goes on.
    cast = [members.get(name, CastMember(name)) for name in names][:cast_size]
    time = sentence.time or last_turn.time or next(iter(vocabulary.times), "")
    return ParsedSentence(character_part(cast), "", action, place or vocabulary.places[0], time)


def _implied_adverb(
    text: str,
    unknown_words: list[str],
    last_adverb: str,
    vocabulary: Vocabulary,
    model: LanguageModel | None,
) -> str:
    """The world's adverb for 'faster', or for a manner of the player's own, such as 'lazily'."""
    if not (adverbs := vocabulary.adverbs):
        return ""
    if step := sum(PACE_STEP_BY_WORD.get(word, 0) for word in re.findall(r"\w+", text.casefold())):
        index = (adverbs.index(last_adverb) if last_adverb else len(adverbs) // 2) + step
        return adverbs[min(max(index, 0), len(adverbs) - 1)]
    manner_word = next((word for word in unknown_words if word.endswith("ly")), "")
    if manner_word and model and len(adverbs) == MOTION_LEVEL_COUNT:
        return adverbs[questions.motion_level(model, f"move {manner_word}") - 1]
    return ""
