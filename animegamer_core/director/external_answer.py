"""Reads the JSON in another language model's answer, as models really write it."""

import re
from dataclasses import dataclass

from ..errors import AnimeGamerError, quoted
from ..script.cells import UNSAVEABLE_CHARACTER
from ..script.shot import Speech, parse_speeches
from .external_prompt import LAST_LINE

MAX_ANSWER_LENGTH = 100_000
MORE_TOKENS = "Let the model write 1,000 tokens or more (Generate Text calls this max_length)."

_MAX_JSON_LENGTH, _MAX_ITEMS, _MAX_SPEECH_LENGTH = 8000, 20, 400
_OBJECT_START = re.compile(r"""\{\s*["']?[\w ]+["']?\s*:""")
_NO_VALUE = re.compile(r"(?:none|null|n/a|empty|-)?\.?", re.I)


@dataclass(frozen=True)
class ExternalAnswer:
    values: dict[str, object]
    is_cut_off: bool

    @classmethod
    def parse(cls, text: str) -> "ExternalAnswer":
        """The text may repeat the prompt, think aloud, and have fences and stray commas."""
        if len(text) > MAX_ANSWER_LENGTH:
            raise AnimeGamerError(
                f"The language model's reply is over {MAX_ANSWER_LENGTH:,} characters. Lower the "
                "number of tokens that it may write (Generate Text calls this max_length)."
            )
        body = text.rpartition("</think>")[2].rpartition(LAST_LINE)[2].strip()
        if not body or body.startswith("<think>"):  # A thought may hold a draft of the answer.
            raise AnimeGamerError(
                "The language model stopped before it answered. If it thinks first, turn its "
                "thinking off, or let it write more tokens (Generate Text calls this max_length)."
            )
        answer = cls(_first_object(body), body.count("{") > body.count("}"))
        if not answer.part("action"):
            raise AnimeGamerError(
                f"The language model's reply names no action: {quoted(body)}. Check that the model "
                f"is given the text from the Director Prompt node. {MORE_TOKENS}"
            )
        return answer

    def text(self, key: str, max_length: int) -> str:
        return _clean_text(self.values.get(key), max_length)

    def part(self, key: str) -> str:
        """Text that can be one part of an instruction."""
        return re.sub(r"[;；:：|]", " ", self.text(key, 150)).strip()

    def lines(self, key: str, max_length: int) -> list[str]:
        return list(filter(None, (_clean_text(each, max_length) for each in self._items(key))))

    def integer(self, key: str, default: int, minimum: int, maximum: int) -> int:
        if (value := self.values.get(key)) in (None, ""):
            return default
        if match := re.match(r"\s*([+-]?\d{1,9})", str(value).replace("−", "-")):
            return min(max(int(match[1]), minimum), maximum)
        if self.is_cut_off and key == next(reversed(self.values)):
            return default
        raise AnimeGamerError(
            f"The language model gave {quoted(str(value))} for {key}, which is not a number. Run "
            "it again with another seed, or use a larger model."
        )

    def speeches(self) -> list[Speech]:
        """Each may be written as the prompt asks, as 'Mira: Hello', or as {'Mira': 'Hello'}."""
        speeches: list[Speech] = []
        for item in self._items("speech"):
            if not isinstance(item, dict):
                speeches += parse_speeches(_clean_text(item, _MAX_SPEECH_LENGTH))
                continue
            values = _with_plain_keys(item)
            speaker = values.get("speaker", values.get("name", values.get("character")))
            has_keys = speaker is not None or "text" in values
            pairs = (
                [(speaker, values.get("text", values.get("line")))] if has_keys else item.items()
            )
            speeches += (
                Speech(_speaker_name(name), _clean_text(text, _MAX_SPEECH_LENGTH))
                for name, text in pairs
            )
        return [speech for speech in speeches if speech.speaker and speech.text]

    def _items(self, key: str) -> list[object]:
        value = self.values.get(key)
        items = value.splitlines() if isinstance(value, str) else value
        return list(items[:_MAX_ITEMS]) if isinstance(items, list) else [items]


def _first_object(text: str) -> dict[str, object]:
    import json_repair

    if not (object_start := _OBJECT_START.search(text)):
        return {}
    try:
        parsed_json = json_repair.loads(text[object_start.start() :][:_MAX_JSON_LENGTH])
    except (ValueError, RecursionError):
        return {}
    values = parsed_json if isinstance(parsed_json, list) else [parsed_json]
    return _with_plain_keys(next((each for each in values if each and isinstance(each, dict)), {}))


def _with_plain_keys(values: dict[str, object]) -> dict[str, object]:
    return {key.strip().casefold().replace(" ", "_"): value for key, value in values.items()}


def _speaker_name(value: object) -> str:
    """Drops the marks that would keep a dialogue cell from being read back."""
    return " ".join(re.sub(r"\(.*\)|[^\w .'’&·・-]", " ", _clean_text(value, 40)).split()[:4])


def _clean_text(value: object, max_length: int) -> str:
    if isinstance(value, list):
        value = " and ".join(item for item in value if isinstance(item, str))
    text = " ".join(UNSAVEABLE_CHARACTER.sub(" ", value).split()) if isinstance(value, str) else ""
    return "" if _NO_VALUE.fullmatch(text) else text[:max_length]
