"""Takes out of a command what is only spoken of, so that its times and places aren't played."""

import re

from ..script.english import DETERMINERS, is_inflected_verb, lemmas, word_set
from ..script.sentences import SceneContext

# An aside ends where the sentence goes on about the scene itself.
_TO_ITS_END = r".*?(?= (?:with|in|on|at|under|by|while|as|and|then)\b|[,.;!?]|$)"
_TOPIC = re.compile(
    r"\b((?:talk|chat|speak|gossip|argu|tell|ask|think|dream|excit|worr)\w*[^,.;]*?(?= about )"
    rf"|(?:dream|think)\w*(?= of )) \w+ {_TO_ITS_END}",
    re.I,
)
_ASIDES = (
    r" so (?:that )?\w+ (?:can|could|won't|will|would|doesn't)\b[^,.;]*",  # a purpose
    r" (?:almost|nearly) \w+ (?:to|into) the \w+",
    r"(?<=s) to \w[^,.;]* (?:some ?day|one day)\b",  # a wish
    r"\b(?:last night|yesterday(?: (?:morning|evening))?)(?:'s)?|\b(?:tonight|tomorrow)'s",
    "(?:昨[天日]?|明[天日]の?)(?:[晚晩早]上?|夜[里裡]?|朝)(?![，,、]|$)(?=.{0,3}[的の])|今[晚晩夜][有の]",
    "[梦夢][见見到][^，。！]*",
    "^(?:不要|不是|别|別)[^，,]+[，,](?=.)",  # what a correction takes back
)
_ASIDE = re.compile("|".join(_ASIDES), re.I)

_WISHING_VERBS = word_set("want wish hope long yearn plan intend")
# The wish goes on in "to sit and eat", and ends in "to eat and walks home".
_WISHED_FOR = re.compile(
    r" (?:(?:\w+ )?to|that|s?he|they) .*?"
    r"(?=[,.;!?]|$| (?:but|so|while|as)\b| and (?:then\b|s?he\b|they\b|[A-Z]|\w+s\b))"
)
_PLAYER_AS_SUBJECT = re.compile(r"\b(?:I|we)(?:['’]\w+)?(?: \w+)? $", re.I)


def without_asides(text: str, context: SceneContext) -> str:
    """'Yuki, not Tomo, dreams of the beach' becomes 'Yuki dreams'."""
    for mention in reversed(context.mentions(text)):
        denial = re.search(r"(?:^|, )not $", text[: mention.start], re.I)
        if denial and text[mention.end : mention.end + 1] in ("", ","):
            text = f"{text[: denial.start()]}{text[mention.end + 1 :]}"
    return " ".join(_ASIDE.sub("", _TOPIC.sub(r"\1", text)).split()) or text


def without_wishes(text: str, context: SceneContext) -> str:
    """'Kiko wants to go home' becomes 'Kiko wants'. The player's own 'I want' is a command."""
    mention_ends = {mention.end for mention in context.mentions(text)}
    for verb in reversed([*re.finditer(r"(would (?:like|love))\b|\w+", text)]):
        before = text[: verb.start()]
        has_subject = verb.start() - 1 in mention_ends or is_inflected_verb(verb[0])
        is_noun = before.rstrip().rpartition(" ")[2].casefold() in DETERMINERS
        is_wish = has_subject and not is_noun and (verb[1] or lemmas(verb[0]) & _WISHING_VERBS)
        wished_for = _WISHED_FOR.match(text, verb.end())
        if is_wish and wished_for and not _PLAYER_AS_SUBJECT.search(before):
            text = text[: verb.end()] + text[wished_for.end() :]
    return text
