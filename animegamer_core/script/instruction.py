"""Who does what where: `Character: Mira; Motion: quickly run; Background: day beach.`"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ..errors import AnimeGamerError, quoted

INSTRUCTION_FORM = "Character: who; Motion: what; Background: where."
INSTRUCTION_PARTS = ("character", "motion", "background")
MAX_LENGTH = 2000
MAX_NAME_LENGTH = 40
NOBODY = "nobody"  # the Character of a shot that shows no one
MOTION_SEPARATOR = " / "  # between the cast's own actions: `wave / quickly jump`

# Full-width marks are what Chinese and Japanese keyboards type.
_PART_LABEL = re.compile(r"(?:^|[;；,，.。|\s])(character|motion|background)s?\s*[:：]", re.I)
_PUNCTUATION = " ;；,，.。|"
_CAST_SEPARATOR = re.compile(r"(?:,? and |[&＆+/,，、;；\n])(?! ?with )(?![^(（]*[)）])", re.I)
_OFF_SCREEN = re.compile(
    r"\b(?:o\.? ?[sc]|v\.? ?o|off.?(?:screen|camera)|voice.?over)\b|^off$|画外|オフ", re.I
)
_OUTFIT = re.compile(r" ?[(（](.*)[)）]$|,? (with .*)", re.I)


@dataclass(frozen=True)
class CastMember:
    name: str
    outfit: str = ""  # such as "with red scarf" or "raincoat"

    def __str__(self) -> str:
        if self.outfit and not self.outfit.casefold().startswith("with "):
            return f"{self.name} ({self.outfit})"
        return f"{self.name} {self.outfit}".strip()


@dataclass(frozen=True)
class Instruction:
    character: str
    motion: str
    background: str

    def __str__(self) -> str:
        return f"Character: {self.character}; Motion: {self.motion}; Background: {self.background}."

    @property
    def cast(self) -> tuple[CastMember, ...]:
        return parse_cast(self.character)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(member.name for member in self.cast))

    @property
    def motions(self) -> tuple[str, ...]:
        """What each of the cast does: their own action, or the one that they all share."""
        own_motions, cast_size = split_motions(self.motion), len(self.cast)
        return own_motions if len(own_motions) == cast_size else (self.motion,) * cast_size


def parse_cast(text: str) -> tuple[CastMember, ...]:
    """Reads a Character part or a cast cell: `Mira with red scarf and Tomo`, `Nao (hat) & Bolt`."""
    members = []
    for member in _CAST_SEPARATOR.split(text):
        name, *outfit = _OUTFIT.split(member.strip(), maxsplit=1)
        if name and name.casefold() != NOBODY:
            members.append(CastMember(name, "".join(filter(None, outfit)).strip()))
    return tuple(members)


def cast_names(text: str) -> tuple[str, ...]:
    return tuple(member.name for member in parse_cast(text))


def on_screen_cast(text: str) -> str:
    """A cast cell without those who are only heard, such as `Ren (O.S.)`."""
    cast = parse_cast(text)
    seen_cast = [member for member in cast if not _OFF_SCREEN.search(member.outfit)]
    return text if len(seen_cast) == len(cast) else character_part(seen_cast)


def character_part(cast: Iterable[CastMember | str]) -> str:
    return " and ".join(map(str, cast))


def split_motions(motion: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, re.split("[/／]", motion)))) or (motion,)


def motion_part(motions: Sequence[str]) -> str:
    """Writes an action for each of the cast, or just one if they all do the same."""
    return motions[0] if len(set(motions)) == 1 else MOTION_SEPARATOR.join(motions)


def without_labels(text: str) -> str:
    """Makes any words safe inside one part, by dropping the colon from the likes of 'motion:'."""
    while _PART_LABEL.search(text):
        text = _PART_LABEL.sub(lambda label: f"{label[0][:-1]} ", text)
    return text.strip(_PUNCTUATION)


def checked_name(text: str, kind: str = "character") -> str:
    """Refuses a name unless an instruction can hold it and give it back whole."""
    name = tidy_line(text) if text.strip() and len(text) <= MAX_NAME_LENGTH else ""
    match = re.fullmatch(r"\w[\w '’·・-]*", name)
    if not match or {"and", "with"} & set(name.casefold().split()):
        raise AnimeGamerError(
            f"A {kind} can't be named {quoted(text)}. Use 1 to {MAX_NAME_LENGTH} letters, "
            "digits, spaces and hyphens, without the words 'and' and 'with'."
        )
    return name


def tidy_line(text: str, limit: int = MAX_LENGTH) -> str:
    """The text on one line, without the invisible characters that pasting brings along."""
    if len(text) > limit:
        raise AnimeGamerError(
            f"The text that starts with {quoted(text, 30)} is too long, at {len(text):,} "
            f"characters. Shorten it to {limit:,} or fewer."
        )
    visible_text = re.sub("[\ufeff\u200b\u200e\u200f\ud800-\udfff]", "", text)
    line = " ".join(unicodedata.normalize("NFC", visible_text).split())
    if not line:
        raise AnimeGamerError(
            "The instruction is empty, so the shot has no words. Say who does what and where, in "
            f"this form: {INSTRUCTION_FORM}"
        )
    return line


def is_instruction(text: str) -> bool:
    """Whether the text is meant as an instruction, rather than as a free prompt."""
    return len(_PART_LABEL.findall(text)) > 1 or _PART_LABEL.match(text) is not None


def parse_instruction(text: str) -> Instruction:
    """Reads the three parts, in any order or case."""
    parts = split_parts(text, required=INSTRUCTION_PARTS)
    return Instruction(*(parts[part] for part in INSTRUCTION_PARTS))


def instruction_summary(text: str) -> str:
    """An instruction's three parts without their labels. Any other text is given back as it is."""
    with suppress(AnimeGamerError):
        if str(parts := parse_instruction(text)) == text:
            return f"{parts.character} · {parts.motion} · {parts.background}"
    return text


def join_parts(parts: dict[str, str]) -> str:
    return "; ".join(f"{part.title()}: {words}" for part, words in parts.items())


def contradiction_error(part: str, one_value: str, other_value: str) -> AnimeGamerError:
    values = f"{quoted(one_value)} and {quoted(other_value)}"
    return AnimeGamerError(f"The shot's {part} is given as both {values}. Remove one of them.")


def split_parts(text: str, required: tuple[str, ...] = ()) -> dict[str, str]:
    line = tidy_line(text)
    prefix, *pieces = _PART_LABEL.split(line)
    parts: dict[str, str] = {}
    for label, value in zip(pieces[::2], pieces[1::2], strict=True):
        if label.casefold() in parts:
            raise AnimeGamerError(
                f"{quoted(line)} has {label.title()} twice. Put each shot on a line of its own."
            )
        parts[label.casefold()] = value.strip(_PUNCTUATION)
    if missing_parts := [p.title() for p in dict.fromkeys((*required, *parts)) if not parts.get(p)]:
        raise AnimeGamerError(
            f"{quoted(line)} has no {' or '.join(missing_parts)}. Write it as: {INSTRUCTION_FORM}"
        )
    if prefix.strip():
        raise AnimeGamerError(
            f"Remove {quoted(prefix.strip())} from the start of the instruction, which must have "
            f"this form: {INSTRUCTION_FORM}"
        )
    return parts
