"""What the reader knows of English: classes of words, verb forms and sentence ends."""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


DETERMINERS = word_set("a an the this that her his their its")
SUBJECT_PRONOUNS = word_set("she he they it we i you both")
# Fillers only join or point, so nothing is lost when they are passed over.
FILLERS = (
    DETERMINERS
    | SUBJECT_PRONOUNS
    | word_set(
        "and then now also is are was were while as together at in on to into onto by of for with "
        "during across along through over"
    )
)
LINKING_ADVERBS = word_set("later next meanwhile soon again afterwards but so")
NEGATION = re.compile(r"not|never|cannot|\w+n't")
REPEAT_PHRASE = re.compile(
    r"\b(again|repeat\w*|too|as well|(the )?same( thing)?|(one|once|some) more"
    r"( time)?|more|this time|(keeps?|carr(y|ies)|goe?s?) (going|on)(?! \w)|continues?"
    r"|still at it|follows? suit|(do|does|did) (it|that|so|the same( thing)?))\b",
    re.I,
)
SAME_TIME = re.compile(r"continuous|continued|cont['’]d|same(?: time)?|(?:.* )?later", re.I)

FEMALE_NOUNS = word_set(
    "girl 1girl woman lady female witch queen princess mother mum mom aunt sister daughter wife "
    "grandmother grandma niece mrs ms miss"
)
MALE_NOUNS = word_set(
    "boy 1boy man male wizard king prince father dad uncle brother son husband grandfather "
    "grandpa nephew mr"
)
PERSON_NOUNS = (
    FEMALE_NOUNS
    | MALE_NOUNS
    | word_set(
        "child baby kid parent family cousin friend neighbour neighbor teacher boss rival partner "
        "classmate stranger crowd cat dog pet horse"
    )
)
GROUP_NOUNS = word_set("people crowd family audience mob army crew townsfolk passersby police")
# Words for people who have no name in the script, but whom a picture must still show.
EXTRA_NOUNS = (PERSON_NOUNS | GROUP_NOUNS) - word_set("cat dog pet horse") | word_set(
    "person figure someone somebody everyone everybody couple hand finger passenger passerby "
    "pedestrian villager citizen tourist guest "
    "customer shopper commuter student worker farmer sailor soldier guard knight samurai ninja "
    "pirate monk priest nun doctor nurse officer detective driver pilot captain keeper "
    "merchant vendor waiter waitress maid chef dancer singer musician player hunter warrior hero "
    "thief bandit traveller traveler teenager schoolgirl schoolboy fisherman policeman"
)
BODY_NOUNS = word_set(
    "face eye head hair ear nose mouth lip cheek chin neck shoulder arm hand finger wrist chest "
    "back side lap leg knee foot tail wing"
)
PLACE_NOUNS = word_set(
    "house home room bedroom kitchen office shop workshop studio garden farm flat apartment place "
    "school village town castle ship lab"
)
# Someone can be in, on or at one of these things without its being the shot's location.
_THING_NOUNS = word_set(
    "door doorway window wall floor ground table desk bench chair sofa bed box bag pocket mirror "
    "phone clock bell alarm lamp screen moon edge end top bottom left right front middle corner "
    "camera frame background foreground distance rain snow wind mud air light dark shadow silence "
    "piece tear time dress coat raincoat jacket suit uniform kimono hat scarf style voice hurry "
    "rush panic daze flash instant circle row sun sunlight moonlight smoke fog"
)
NOT_LOCATIONS = PERSON_NOUNS | BODY_NOUNS | _THING_NOUNS
_TIMES_BY_HOUR = {
    **{6: "dawn daybreak", 7: "sunrise", 9: "morning", 12: "day noon midday", 15: "afternoon"},
    **{18: "sunset sundown", 19: "dusk twilight", 20: "evening nightfall"},
    **{23: "night", 24: "midnight"},
}
HOUR_BY_TIME = {time: hour for hour, times in _TIMES_BY_HOUR.items() for time in times.split()}
_CLOCK_TIME = re.compile(r"(\d\d?)(?:[:.h時时点]\d{0,2}|(?= ?[ap]))(?::\d\d)? ?(?:([ap])\.?m\.?)?")
_HOUR_BY_TIME_CELL = {
    r".*(?:[夕昏]|傍晚|日[落没暮]).*": 18,
    r"(?:n|nite|ngt) ?\d*|.*[夜晚晩].*": 23,
    r".*(?:[朝晨早]|上午|午前).*": 9,
    r"d ?\d*|.*[日昼晝午].*|白天": 12,
}

_PLACE_PREPOSITIONS = {
    "on": "beach|mountain|street|bridge|roof|road|hill",
    "at": "lake|river|sea|ocean",
}
_OTHER_ENDING = {"our": "or", "or": "our", "tre": "ter", "ter": "tre"}
# A short word is another word with the other ending, as "tour" and "tor" are.
_REGIONAL_ENDING = re.compile(rf"(?<=\w{{3}})(?:{'|'.join(_OTHER_ENDING)})\b")
_CLAUSE_END = re.compile(r"(?<=[;。！？])|,? (?:and )?(?=then )")


@lru_cache(maxsize=20_000)
def lemmas(word: str, part_of_speech: str | None = None) -> frozenset[str]:
    """The dictionary forms of a word, perhaps as a "NOUN" or a "VERB". Most names have none."""
    lemmas_by_tag = _lemmatizer().getAllLemmas(word.casefold(), part_of_speech)
    return frozenset(lemma for forms in lemmas_by_tag.values() for lemma in forms)


def is_dictionary_word(word: str) -> bool:
    return word.casefold() in FILLERS or bool(lemmas(word))


def is_inflected_verb(word: str) -> bool:
    """Tells whether the word can be a verb with an ending or a tense, like 'goes' or 'ran'."""
    return bool(lemmas(word, "VERB") - {word.casefold()})


def is_one_of(word: str, nouns: frozenset[str]) -> bool:
    """Tells whether the word is one of the nouns, in the singular or the plural."""
    return not nouns.isdisjoint({word.casefold(), *lemmas(word, "NOUN")})


def needs_article(word: str) -> bool:
    """Tells a singular count noun, like 'bolt', from a word like 'rain' that can stand alone."""
    plurals = _inflections().getAllInflections(word.casefold(), "NOUN").get("NNS", ())
    return bool(plurals) and word.casefold() not in plurals


def verb_forms(verb: str) -> set[str]:
    """Every form of a verb, with the regular ones that people also type, such as 'flys'."""
    inflections = (
        _inflections().getAllInflections(verb, "VERB"),
        _inflections().getAllInflectionsOOV(verb, "VERB"),
    )
    forms = {form for by_tag in inflections for spellings in by_tag.values() for form in spellings}
    forms |= {verb + ending for ending in ("", "s", "es", "ed", "ing")}
    return forms | {"asleep"} if verb == "sleep" else forms


def other_spelling(phrase: str) -> str:
    """Swaps the regular British and American endings: harbour and harbor, theatre and theater."""
    return _REGIONAL_ENDING.sub(lambda ending: _OTHER_ENDING[ending[0]], phrase)


def third_person(action: str) -> str:
    """Turns 'fly away', 'flew away' and 'flies away' into 'flies away'."""
    verb, space, rest = base_form(action).partition(" ")
    is_english = verb.isascii() and verb.replace("-", "").isalpha()
    is_modal = lemmas(verb, "AUX") - {"be", "have", "do"}
    forms = _inflections().getInflection(verb, "VBZ") if is_english and not is_modal else ()
    return f"{next(iter(forms), verb)}{space}{rest}"


def base_form(action: str) -> str:
    """Turns 'has lunch' into 'have lunch'."""
    verb, space, rest = action.partition(" ")
    forms = lemmas(verb, "VERB")
    if not lemmas(verb) and re.fullmatch(r"[a-z]+[^s]s", verb):
        forms = frozenset(_lemmatizer().getLemma(verb, "VERB"))
    return action if verb.casefold() in forms else f"{min(forms, default=verb)}{space}{rest}"


def agreeing_action(action: str, actor_count: int) -> str:
    """Makes an order such as 'have lunch' agree with its subject. Any other words are kept."""
    verb = action.partition(" ")[0]
    is_order = verb in lemmas(verb, "VERB") and not is_inflected_verb(verb)
    return third_person(action) if is_order and actor_count == 1 else action


def place_phrase(place: str) -> str:
    """Turns 'beach' into 'on the beach'."""
    matches = (word for word, places in _PLACE_PREPOSITIONS.items() if re.search(places, place))
    return f"{next(matches, 'in')} the {place}"


def time_phrase(time: str) -> str:
    """Turns 'night' into 'at night'."""
    if time in ("morning", "afternoon", "evening"):
        return f"in the {time}"
    return f"by {time}" if time == "day" else f"at {time}"


def nearest_time(time: str, known_times: tuple[str, ...]) -> str:
    """The known time of day that is closest on the clock. It is empty if none can be told."""
    hour = _hour_of(time)
    known_hours = {each: HOUR_BY_TIME.get(each.lower()) for each in known_times}
    gaps = {each: abs(other - hour) for each, other in known_hours.items() if hour and other}
    return min(gaps, key=lambda each: min(gaps[each], 24 - gaps[each]), default="")


def split_sentences(text: str) -> list[str]:
    """Cuts a paragraph at the end of each sentence, at each semicolon, and before each 'then'."""
    ends = {0, len(text)}
    if re.search(r"[.!?]\S? ", text):
        # Only the library's positions are used, because its own pieces can leave out characters.
        ends |= {span.end for span in _segmenter().segment(text) if text[span.end - 1] == " "}
    sentences = (text[start:end] for start, end in pairwise(sorted(ends)))
    clauses = (clause.strip() for sentence in sentences for clause in _CLAUSE_END.split(sentence))
    return list(filter(None, clauses))


def _hour_of(time: str) -> int | None:
    """Reads 'night', '11 pm', '23:00', 'N' and '夜' as 23. Midnight is 24."""
    text = unicodedata.normalize("NFKC", time).casefold()
    if clock := _CLOCK_TIME.fullmatch(text):
        hour = int(clock[1]) % 12 + 12 * (clock[2] == "p") if clock[2] else int(clock[1])
        return (hour or 24) if hour <= 24 else None
    hours = (hour for form, hour in _HOUR_BY_TIME_CELL.items() if re.fullmatch(form, text))
    return next(hours, HOUR_BY_TIME.get(text))


@cache
def _segmenter() -> Any:
    import pysbd

    return pysbd.Segmenter(language="en", char_span=True)


@cache
def _lemmatizer() -> Any:
    from .word_tables import OnDemandLemmatizer  # LemmInflect imports spaCy if that is installed.

    return OnDemandLemmatizer()


@cache
def _inflections() -> Any:
    from .word_tables import OnDemandInflections

    return OnDemandInflections()
