"""A fixed vocabulary can draw few things, so a list is refused where it would need a guess."""

from ..errors import AnimeGamerError, listed, quoted
from .english import DETERMINERS, FILLERS, LINKING_ADVERBS, NEGATION, is_inflected_verb
from .sentences import ParsedSentence, end_places, main_verb
from .vocabulary import Vocabulary, unknown_word_error
from .world_words import Token, in_category


def describe_vocabulary(vocabulary: Vocabulary) -> str:
    """Sentences that list a world's characters, actions and places, for an error message."""
    return (
        f"This world knows these words. Characters: {listed(vocabulary.characters, 40)}. Actions: "
        f"{listed(vocabulary.actions, 40)}. Places: {listed(vocabulary.places, 40)}."
    )


def refuse_conflicts(text: str, tokens: list[Token]) -> None:
    """Refuses a text in which the tokens, which are of one category, mean different things."""
    exact_tokens = [t for t in tokens if t.category != "time" or t.word in t.text.casefold()]
    if len(words := list(dict.fromkeys(token.word for token in exact_tokens))) > 1:
        raise AnimeGamerError(
            f"{quoted(text)} has more than one {tokens[0].category} ({listed(words)}), and a shot "
            "in this world can show only one. Remove one, or write each on a line of its own to "
            "make two shots."
        )


def refuse_guesses(
    text: str, sentence: ParsedSentence, vocabulary: Vocabulary, has_place: bool
) -> None:
    """An unknown word may be passed over, unless it stands where a part is missing."""
    tokens, verb = list(sentence.tokens), main_verb(sentence.tokens)
    actions = in_category("action", tokens)
    negations = [token for token in tokens if NEGATION.fullmatch(token.text.casefold())]
    if len(negations) > sum(each.is_negated for each in actions) or (actions and not verb):
        denial = negations[0].text if negations else f"{actions[0].previous_word} {actions[0].text}"
        raise AnimeGamerError(
            f"{quoted(text)} says {quoted(denial)}, and only what happens can be drawn. Say what "
            "they do instead."
        )
    refuse_conflicts(
        text, [t for t in actions if verb and t.is_verb == verb.is_verb and not t.is_denied]
    )
    refuse_conflicts(text, [] if has_place else end_places(tokens))
    for category in ("adverb", "time"):
        refuse_conflicts(text, in_category(category, tokens))
    skipped_words = FILLERS | LINKING_ADVERBS
    unknown_tokens = [
        t
        for t in in_category("", tokens)
        if t.text.casefold() not in skipped_words and t.text[-2:] != "ly"
    ]
    has_subject = bool(in_category("character", tokens) and sentence.character)
    has_subject = has_subject or bool(
        unknown_tokens and verb and _follows_subject(unknown_tokens[0], verb, tokens)
    )
    for index, token in enumerate(unknown_tokens):
        is_in_a_place = token.words_before in (("in", "the"), ("into", "the"), ("in", "a"))
        if is_in_a_place and not (has_place or sentence.place):
            phrase_tokens = tokens[tokens.index(token) :][:3]
            words = (each.text for each in unknown_tokens[index:] if each in phrase_tokens)
            raise unknown_word_error("place", " ".join(words), vocabulary.places)
        is_partner = token.previous_word == "and" and token.text.istitle()
        if verb and token.start < verb.start and (is_partner or not has_subject):
            raise unknown_word_error("character", token.text, vocabulary.characters)
    if unknown_tokens and not verb:
        raise AnimeGamerError(
            f"{quoted(text)} has no action that this world knows. {describe_vocabulary(vocabulary)}"
        )


def _follows_subject(token: Token, verb: Token, tokens: list[Token]) -> bool:
    """Tells 'She goes to sleep' and 'Starts running' from 'Bob sleeps' and 'Birds fly'."""
    words = {verb.previous_word, *(each.text.casefold() for each in tokens[: tokens.index(token)])}
    if words & {"she", "he", "they"}:
        return True
    leads_to_verb = verb.previous_word in ("to", "and", "a") or verb.text.casefold().endswith("ing")
    return (
        leads_to_verb and token.previous_word not in DETERMINERS and is_inflected_verb(token.text)
    )
