"""What a line that a language model writes may hold, and where it ends."""

from dataclasses import dataclass

import regex

from .reply_languages import ReplyLanguage

_CLOSERS = '"“”「」『』\n\r'  # Each ends a line, so that no line holds another speaker's words.
CLOSER = regex.compile(f"[{_CLOSERS}]")
# An ellipsis ends no sentence.
_SENTENCE_END = regex.compile(
    r"(?<!\b(?:Mr|Mrs|Ms|Dr|St|Prof|\d)|\.)\p{Sentence_Terminal}(?!\.)[!?！？]*|(?<=\.)[!?]+"
)
# Markup, emoji, the colon of a speaker's label, and a single quote that opens a quotation.
UNWANTED = regex.compile(
    r"[*#_`~|\\/<>=@^:：()（）\[\]{}【】《》\p{Extended_Pictographic}\p{Cc}‘]|(?<=\s)'"
)
_SPACE_IN_CJK = regex.compile(r" (?=[\p{Han}\p{Hiragana}\p{Katakana}])")
_BROKEN_CHARACTER = "\ufffd"  # what a token that is only a part of a character decodes to


@dataclass(frozen=True)
class LineFormat:
    language: ReplyLanguage
    words: int  # The line ends with the first sentence that brings it to about this length.
    names: tuple[str, ...] = ()  # which may be spelt in any script
    opening: str = ""  # the words that it must begin with

    @property
    def usual_tokens(self) -> int:
        return round(self.words * self.language.tokens_per_word)

    @property
    def max_tokens(self) -> int:
        return self.usual_tokens + round(30 * self.language.tokens_per_word)

    def visible(self, text: str) -> str:
        line = self.opening + CLOSER.split(text)[0].replace(_BROKEN_CHARACTER, "")
        return str(_SPACE_IN_CJK.sub("", " ".join(UNWANTED.sub("", line).split())))

    def is_over(self, text: str, token_count: int) -> bool:
        is_long_enough = token_count >= self.usual_tokens and ends_sentence(text)
        return is_long_enough or bool(CLOSER.search(text))

    def finished(self, text: str) -> str:
        """The line's whole sentences."""
        line = self.visible(text)
        line = line[: max((end.end() for end in _SENTENCE_END.finditer(line)), default=0)]
        return line if any(map(str.isalpha, line[len(self.opening) :])) else ""


def ends_sentence(text: str) -> bool:
    text = text.rstrip()
    return any(end.end() == len(text) for end in _SENTENCE_END.finditer(text))
