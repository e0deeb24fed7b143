"""Reads a side and a body part from a joint's name, however its rig spells them."""

import re
import unicodedata
from dataclasses import dataclass

SIDES = "left", "right"
_SIDE_BY_WORD = {
    **dict.fromkeys(("left", "l", "lf", "lt", "左"), "left"),
    **dict.fromkeys(("right", "r", "rt", "右"), "right"),
}
_PART_BY_WORD = {
    **dict.fromkeys(("hand", "wrist", "手首"), "hand"),
    **dict.fromkeys(("foot", "ankle", "足首"), "foot"),
    **dict.fromkeys(("head", "頭"), "head"),
}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[左右]|[^\W\d_A-Za-z左右]+")
_PARTS = "|".join(_PART_BY_WORD)
# A side may be joined to its word with no capital to part them, as in 'lhand' and 'leftarm'.
_JOINED_SIDE = re.compile(rf"(left|right)(.+)|([lr])({_PARTS})|({_PARTS})(left|right|[lr])")
_MAX_NAME_LENGTH = 200


@dataclass(frozen=True)
class JointName:
    side: str  # one of SIDES, or empty
    part: str  # 'hand', 'foot', 'head' or empty
    word_count: int  # A helper or a finger is named after its joint, with further words.


def parse_joint_name(name: str) -> JointName:
    name = unicodedata.normalize("NFKC", name.rpartition(":")[2][-_MAX_NAME_LENGTH:])
    words: list[str] = []
    for word in map(str.casefold, _WORD.findall(name)):
        joined = _JOINED_SIDE.fullmatch(word)
        words += filter(None, joined.groups()) if joined else [word]

    def last_meaning(meaning_by_word: dict[str, str]) -> str:  # A character's name may come first.
        return next((meaning_by_word[word] for word in words[::-1] if word in meaning_by_word), "")

    return JointName(last_meaning(_SIDE_BY_WORD), last_meaning(_PART_BY_WORD), len(words))
