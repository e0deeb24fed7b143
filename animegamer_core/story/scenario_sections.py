"""Cuts a scenario's text into sections and keys, and names the line that an error is on."""

import re
from collections.abc import Collection, Iterator
from configparser import (
    ConfigParser,
    DuplicateOptionError,
    DuplicateSectionError,
    MissingSectionHeaderError,
    ParsingError,
)
from contextlib import contextmanager
from dataclasses import dataclass

from ..errors import AnimeGamerError, listed, quoted
from ..script.cells import UNSAVEABLE_CHARACTER
from ..script.formats.typed import split_lines

MAX_LINE_LENGTH = MAX_VALUE_LENGTH = 2000
MAX_SECTIONS = 200

_COMMENT_MARK = "\0"  # stands for a comment, since no line of text can have it
_TRAILING_COMMENT = re.compile(r"(?<=\S)\s+#\s")  # "Room #4" has none
_COMMENT = re.compile(r"#|\s+#(?:\s|$)")  # A line that goes on may begin with "#1".
_HEADING = re.compile(r"\[.+\]")


@dataclass(frozen=True)
class Section:
    kind: str  # "goal" in [Goal: Find the key]
    title: str  # "Find the key"
    values: dict[str, str]  # by key
    line: int  # the number of its heading's line
    file_lines: list[str]

    def check_keys(self, keys: Collection[str], required: Collection[str] = ()) -> None:
        for key in self.values:
            if key not in keys:
                with self.at(key):
                    raise AnimeGamerError(
                        f"This section has no key {quoted(key)} (a key is the word before a line's "
                        f"colon). Use one of {listed(keys, 20)}. If this line goes on from the one "
                        "above, start it with two spaces."
                    )
            for line in self.lines(key)[1:]:
                if (inner_key := line.partition(":")[0]) in keys and ":" in line:
                    with self.at(line):
                        raise AnimeGamerError(
                            f"The spaces before {quoted(inner_key)} make it a part of "
                            f"{quoted(key)}. Remove them."
                        )
        for key in required:
            if not self.lines(key):
                with self.at():
                    raise AnimeGamerError(
                        f"This section of the scenario has no '{key}'. Add a line that starts with "
                        f"'{key}:', and fill it in."
                    )

    def lines(self, key: str) -> list[str]:
        return [line for line in self.values.get(key, "").split("\n") if line]

    def prose(self, key: str) -> str:
        """The key's lines as running text, in which an empty line starts a new paragraph."""
        paragraphs = re.split(r"\n{2,}", self.values.get(key, "").strip())
        text = "\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)
        if len(text) > MAX_VALUE_LENGTH:
            with self.at(key):
                raise AnimeGamerError(
                    f"The text after '{key}:' is too long. Shorten '{key}' to {MAX_VALUE_LENGTH:,} "
                    "characters."
                )
        return text

    def line_of(self, text: str) -> int:
        """The number of the section's first line with this text, or else of its heading."""
        later_lines = enumerate(self.file_lines[self.line :], self.line + 1)
        pattern = re.compile(rf"^\s*(?:[\w ]+[:：]\s*)?{re.escape(text)}\s*(?:[:：]|$)", re.I)
        return next((n for n, line in later_lines if text and pattern.match(line)), self.line)

    @contextmanager
    def at(self, text: str = "") -> Iterator[None]:
        """Puts the place of a key or a line in front of any error that the block raises."""
        try:
            yield
        except AnimeGamerError as error:
            heading = self.file_lines[self.line - 1].strip()[:80]
            reason = str(error).removeprefix("Line 1: ")
            raise AnimeGamerError(f"Line {self.line_of(text)}, in {heading}: {reason}") from error


def read_sections(text: str) -> list[Section]:
    lines = split_lines(text.lstrip("\ufeff"))
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_LINE_LENGTH:
            raise AnimeGamerError(
                f"Line {number}: This line is too long. Shorten it to {MAX_LINE_LENGTH:,} "
                "characters."
            )
        if UNSAVEABLE_CHARACTER.search(line):
            raise AnimeGamerError(
                f"Line {number}: This line has a letter or symbol that can't be saved. Type it "
                "again."
            )
    lines = [
        _COMMENT_MARK if _COMMENT.match(line) else _TRAILING_COMMENT.split(line)[0]
        for line in lines
    ]
    # An indented heading would silently become part of the text above it.
    lines = [line.strip() if _HEADING.fullmatch(line.strip()) else line for line in lines]
    parser = _parsed(lines)
    if len(parser.sections()) > MAX_SECTIONS:
        raise AnimeGamerError(f"The scenario has over {MAX_SECTIONS} sections. Remove some.")
    sections = []
    for heading in parser.sections():
        kind, _, title = heading.replace("：", ":", 1).partition(":")
        number = next(
            n for n, line in enumerate(lines, 1) if line.strip().startswith(f"[{heading}]")
        )
        values = dict(parser[heading])
        sections.append(Section(kind.strip().casefold(), title.strip(), values, number, lines))
    return sections


def _parsed(lines: list[str]) -> ConfigParser:
    parser = ConfigParser(
        delimiters=(":", "："),
        comment_prefixes=(_COMMENT_MARK,),
        interpolation=None,
        default_section="",
    )
    try:
        parser.read_file(lines)
    except MissingSectionHeaderError as error:
        raise AnimeGamerError(
            f"Line {error.lineno}: A scenario begins with the heading [Scenario]. Put that first, "
            "or start this line with # if it is a comment."
        ) from error
    except ParsingError as error:
        number = error.errors[0][0]
        raise AnimeGamerError(
            f"Line {number}: {quoted(lines[number - 1])} is neither a [heading] nor a 'key: "
            "value'. If it goes on from the line above, start it with two spaces."
        ) from error
    except DuplicateSectionError as error:
        raise AnimeGamerError(
            f"Line {error.lineno}: There are two sections {quoted(error.section)}. Rename one."
        ) from error
    except DuplicateOptionError as error:
        raise AnimeGamerError(
            f"Line {error.lineno}: This section has {quoted(error.option)} twice. Write it once, "
            "and start each further line with two spaces."
        ) from error
    return parser
