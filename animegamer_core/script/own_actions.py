"""Reads a line in which characters have their own actions: 'Hazel waves and Pip jumps'."""

from dataclasses import replace
from itertools import pairwise

from .instruction import CastMember, character_part, motion_part, parse_cast, split_motions
from .refusals import refuse_conflicts, refuse_guesses
from .sentences import ParsedSentence, SceneContext, end_places, normalised, read_sentence
from .solos import CLAUSE_JOINERS
from .vocabulary import Vocabulary
from .world_words import in_category


def read_own_actions(
    text: str, whole: ParsedSentence, context: SceneContext, vocabulary: Vocabulary, has_place: bool
) -> ParsedSentence | None:
    """Returns None unless each clause has other people in it, who do something of their own.

    `whole` is the text as `read_sentence` reads it.
    """
    text = normalised(text)
    if len(texts := _clauses(text, whole)) < 2:
        return None
    clauses = [read_sentence(each, context, has_place=has_place) for each in texts]
    names = [name for clause in clauses for name in clause.names]
    if len(set(names)) < len(names) or not all(clause.names for clause in clauses):
        return None
    for clause_text, clause in zip(texts, clauses, strict=True):
        refuse_guesses(clause_text, clause, vocabulary, has_place)
    refuse_conflicts(text, [] if has_place else end_places(whole.tokens))
    refuse_conflicts(text, in_category("time", whole.tokens))
    return replace(
        whole,
        character=character_part(clause.character for clause in clauses),
        adverb="",
        action=motion_part([clause.parts["motion"] for clause in clauses for _ in clause.names]),
        ignored=tuple(word for clause in clauses for word in clause.ignored),
    )


def read_listed_actions(
    text: str, cast: ParsedSentence, context: SceneContext, vocabulary: Vocabulary
) -> ParsedSentence | None:
    """Reads 'runs / sleeps' beside a cast cell, if it has just an action for each of them."""
    texts = split_motions(text)
    if len(texts) < 2 or len(texts) != len(cast.names):
        return None
    clauses = [read_sentence(each, context) for each in texts]
    categories = {token.category for clause in clauses for token in clause.tokens}
    if not (all(each.action for each in clauses) and categories <= {"action", "adverb", ""}):
        return None
    for clause_text, clause in zip(texts, clauses, strict=True):
        refuse_guesses(clause_text, clause, vocabulary, has_place=True)
    return ParsedSentence(
        cast.character,
        action=motion_part([clause.parts["motion"] for clause in clauses]),
        ignored=tuple(word for clause in clauses for word in clause.ignored),
    )


def in_cast_order(sentence: ParsedSentence, cast: tuple[CastMember, ...]) -> ParsedSentence:
    """Puts the sentence's people, with their actions, in the order and outfits of a cast cell."""
    listed = {member.name: member for member in cast}
    if set(sentence.names) != listed.keys():
        return sentence
    roles = zip(parse_cast(sentence.character), sentence.instruction().motions, strict=True)
    members, motions = zip(
        *sorted(roles, key=lambda role: list(listed).index(role[0].name)), strict=True
    )
    character = character_part(each if each.outfit else listed[each.name] for each in members)
    return replace(sentence, character=character, action=motion_part(motions))


def turns_by_character(turn: ParsedSentence, vocabulary: Vocabulary | None) -> list[ParsedSentence]:
    """Splits a group's turn into one for each of them. A talk between two stays whole."""
    cast = parse_cast(turn.character)
    if not (vocabulary and turn.action and cast[1:]):
        return [turn]
    if vocabulary.actions.get(turn.action) == len(cast):
        return [turn]
    motions = map(vocabulary.split_motion, turn.instruction().motions)
    return [
        replace(turn, character=str(member), adverb=adverb, action=action)
        for member, (adverb, action) in zip(cast, motions, strict=True)
    ]


def _clauses(text: str, sentence: ParsedSentence) -> list[str]:
    """Cuts the text before each name that follows one action and leads to another."""
    tokens, starts = sentence.tokens, [0]
    verb_starts = [token.start for token in tokens if token.is_verb and not token.is_denied]
    for previous, token in pairwise(tokens):
        has_joiner = token.previous_word in CLAUSE_JOINERS
        has_stop = text[: token.start].rstrip().endswith((",", ";", ".", "!"))
        if (
            token.category == "character"
            and (has_joiner or has_stop)
            and any(starts[-1] <= start < token.start for start in verb_starts)
            and any(start > token.start for start in verb_starts)
        ):
            starts.append(previous.start if has_joiner else token.start)
    clauses = (text[start:end].split() for start, end in pairwise([*starts, len(text)]))
    return [
        " ".join(words[1:] if words and words[0].casefold() in CLAUSE_JOINERS else words)
        for words in clauses
    ]
