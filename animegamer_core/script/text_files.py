"""Reads text files in the encodings that editors and spreadsheets save them in."""

import re
from dataclasses import dataclass
from pathlib import Path

from ..errors import AnimeGamerError, first_line

_ASCII_LINE = re.compile(rb"(?<=\n)[ -~\r\t]+\n")
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("utf-32", "utf-32-le", "utf-32-be"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp932", "gb18030", "cp949", "cp950"),
)


@dataclass(frozen=True)
class DecodedText:
    text: str
    code_page: str = ""  # the encoding that was guessed, if the file wasn't Unicode


def read_text(path: Path, max_bytes: int) -> DecodedText:
    return decode_text(read_bytes(path, max_bytes), path.name, max_bytes)


def read_bytes(path: Path, max_bytes: int) -> bytes:
    """Reads at most one byte past the limit, which is enough for `check_size` to refuse it."""
    try:
        with path.open("rb") as file:
            return file.read(max_bytes + 1)
    except OSError as error:
        reason = error.strerror or first_line(error)
        raise AnimeGamerError(
            f"Can't read {path}: {reason}. Check the file's name and folder."
        ) from error


def check_size(data: bytes, name: str, max_bytes: int) -> None:
    if len(data) > max_bytes:
        raise AnimeGamerError(
            f"{name} is over {max_bytes // 10**6} MB, which is too large to read. Split it into "
            "smaller files."
        )


def decode_text(data: bytes, name: str, max_bytes: int) -> DecodedText:
    import chardet

    check_size(data, name, max_bytes)
    data = data.removesuffix(b"\x1a")  # Old Windows tools end a file with this byte.
    sample = _ASCII_LINE.sub(b"", data)  # English rows would outweigh a few lines of dialogue.
    detection = chardet.detect(sample, max_bytes=max_bytes, include_encodings=_ENCODINGS)
    if not (encoding := detection["encoding"]):
        raise AnimeGamerError(
            f"{name} is not text (it looks like {detection['mime_type']}). Check that it is the "
            "right file, and save it as UTF-8 text."
        )
    is_unicode = encoding.casefold().startswith(("utf", "ascii"))
    return DecodedText(data.decode(encoding, "replace"), "" if is_unicode else encoding)
