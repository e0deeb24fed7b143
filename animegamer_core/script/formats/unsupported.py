"""Refuses, by name, the file formats that are not shot lists."""

import io
import re
import zipfile
from pathlib import PurePath

from ...errors import AnimeGamerError, first_line

MAX_UNPACKED_BYTES = 100 * 10**6

_WORD, _PAGES, _CELTX = "a Word document", "a Pages, Numbers or Keynote file", "a Celtx project"
_SLIDES, _OPEN_DOCUMENT, _SUBTITLES = "a PowerPoint file", "an OpenDocument file", "a subtitle file"
_SUFFIXES_BY_FORMAT = {
    _WORD: ".doc .docx",
    _OPEN_DOCUMENT: ".odt .odp",
    _SLIDES: ".ppt .pptx",
    _PAGES: ".pages .numbers .key",
    _CELTX: ".celtx",
    _SUBTITLES: ".srt .vtt .ass .ssa .sbv .sub .lrc",
    "a Fade In, Highland, Scrivener or old Final Draft file": ".fadein .highland .scriv .fdr",
    "a PDF": ".pdf",
    "RTF": ".rtf",
    "HTML": ".html .htm",
    "JSON": ".json .jsonl .otio",
    "YAML": ".yaml .yml",
    "a picture": ".png .jpg .jpeg .webp .gif .bmp .tif .tiff .psd .svg .heic",
    "a video or a sound": ".mp4 .mov .mkv .webm .avi .wav .mp3",
}
_SIGNATURE_BY_FORMAT = {
    "a PDF": r"%PDF-\d",
    "RTF": r"\{\\rtf",
    "HTML": r"(?i:<(!doctype html|html|head|body|meta|table|div|p|h1)[ >\n])",
    "XML": r"<[?!]|<(?P<tag>[\w:.-]+)(\s[^<>]*)?>(\s*<[\w!]|[^<]*</(?P=tag)>)",
    "JSON": r'(\[\s*)?\{\s*"[^"\n]*"\s*:|\[[\s\[]*"[^"\n]*"\s*[,\]]',
    "YAML": r"(---\s+)?(\w+:.*\n){0,5}?\w+: *\r?\n *- \w+: .*\n +\w+:",
    _SUBTITLES: r"WEBVTT|\[Script Info]|(\d+\s+)?[\d:]+[,.]\d+ --> "
    r"|\d+:\d\d:\d\d\.\d{3},\d+:\d\d:\d\d\.\d{3}[\r\n]",
    "an edit decision list": r"TITLE:.*\s+FCM:",
    "LaTeX": r"\\documentclass",
}
_FORMAT_BY_ZIP_PREFIX = {"word/": _WORD, "ppt/": _SLIDES, "Index": _PAGES, "project.rdf": _CELTX}
_FORMAT_BY_STREAM = {"WordDocument": _WORD, "PowerPoint Document": _SLIDES}


def refuse_unsupported_name(name: str) -> None:
    suffix = PurePath(name).suffix.casefold()
    for file_format, suffixes in _SUFFIXES_BY_FORMAT.items():
        if suffix in suffixes.split():
            raise _unsupported_error(name, file_format)


def refuse_unsupported_text(text: str, name: str) -> None:
    text_start = text.lstrip("\ufeff \t\r\n")[:2000]
    after_introduction = re.sub(r"\A[^#\n].*[:：]\s*\n\s*", "", text_start)
    for file_format, pattern in _SIGNATURE_BY_FORMAT.items():
        if re.match(pattern, text_start) or re.match(pattern, after_introduction):
            raise _unsupported_error(name or "The text", file_format)


def is_workbook(data: bytes, name: str) -> bool:
    """Tells a workbook from text, and refuses other documents in the same containers."""
    if data.startswith(b"\xd0\xcf\x11\xe0"):  # This is the container of Office before 2007.
        formats = [
            f for stream, f in _FORMAT_BY_STREAM.items() if stream.encode("utf-16-le") in data
        ]
        if formats and "Workbook".encode("utf-16-le") not in data:
            raise _unsupported_error(name, formats[0])
        return True
    if not data.startswith(b"PK\3\4"):
        return False
    try:
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise AnimeGamerError(f"{name} is damaged ({first_line(error)}). Save it again.") from error
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise AnimeGamerError(
            f"{name} unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB, which is too large for a "
            "shot list. Copy only the shots to a new workbook."
        )
    paths = [member.filename for member in members]
    if b"opendocument.spreadsheet" in data[:200] or any(path.startswith("xl/") for path in paths):
        return True
    if "content.xml" in paths and name.casefold().endswith(".ods"):
        return True
    refuse_unsupported_name(name)
    zip_formats = _FORMAT_BY_ZIP_PREFIX | {"content.xml": _OPEN_DOCUMENT}
    formats = [f for prefix, f in zip_formats.items() if any(p.startswith(prefix) for p in paths)]
    raise _unsupported_error(name, formats[0] if formats else "a ZIP archive")


def _unsupported_error(name: str, file_format: str) -> AnimeGamerError:
    return AnimeGamerError(
        f"{name} is {file_format}, which can't be read as a shot list. Give the shots as a "
        "workbook, CSV, a Markdown table, Fountain, Final Draft (.fdx) or plain text."
    )
