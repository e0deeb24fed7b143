"""Text files as editors and spreadsheets really save them."""

import codecs
from pathlib import Path

from ..errors import AnimeGamerError, first_line

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(path: Path, max_bytes: int) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        reason = error.strerror or first_line(error)
        raise AnimeGamerError(f"Can't read {path}: {reason}. Check the name.") from error
    if len(data) > max_bytes:
        raise AnimeGamerError(f"{path.name} is over {max_bytes // 10**6} MB. Split it up.")
    text = _decode(data)
    if text is None or "\0" in text:
        raise AnimeGamerError(f"{path.name} is not text that can be read. Save it as UTF-8 text.")
    return text.removesuffix("\x1a")  # the end-of-file mark of old Windows tools


def _decode(data: bytes) -> str | None:
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8-sig")
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return _decode_western(data) if encoding == "utf-8-sig" else None


def _decode_western(data: bytes) -> str | None:
    # Western text has a high byte here and there. Runs of them are Cyrillic or East Asian code
    # pages, which can't be told apart, and a guess would garble names without a word.
    high = bytes(byte > 127 for byte in data)
    if b"\1\1\1" in high or high.count(b"\1\1") * 4 > high.count(1):
        return None
    try:
        return data.decode("cp1252")
    except UnicodeDecodeError:
        return None
