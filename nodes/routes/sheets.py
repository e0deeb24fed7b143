"""The Cast page's routes. They show a workflow's sheets, and give its Sheets node a new text."""

import asyncio
import base64
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from io import BytesIO
from pathlib import Path

import folder_paths
from aiohttp import web

from ...animegamer_core.errors import AnimeGamerError, listed, quoted
from ...animegamer_core.layouts.picture_files import open_picture
from ...animegamer_core.script.character_cards import CharacterCard, card_in_png
from ...animegamer_core.script.sheets import SHEET_KINDS, Style
from ...animegamer_core.script.sheets_edits import (
    SheetEdit,
    edited_sheets,
    with_character,
    with_imported_sheets,
    with_renamed_pictures,
    without_names_of,
)
from ...animegamer_core.script.sheets_file import read_written_sheets, sheets_text
from ...animegamer_core.storyboard.sheets_archive import (
    imported_cards,
    read_imported_files,
    write_sheets_archive,
)
from ..host import folders, routing, sheet_files
from ..host.sheet_builders import SHEET_BUILDERS
from ..loop.graph import is_link
from .cast_page import CastRequest, SheetsWidgets, cast_view

_THUMBNAIL_SIDE = 256


@dataclass(frozen=True)
class Upload:
    name: str
    content: str  # the file's bytes, in base64


@dataclass(frozen=True, kw_only=True)
class UploadRequest:
    sheets: SheetsWidgets
    uploads: list[Upload] = field(default_factory=list)

    @property
    def files(self) -> list[tuple[str, bytes]]:
        try:
            return [(upload.name, base64.b64decode(upload.content)) for upload in self.uploads]
        except ValueError as error:
            raise AnimeGamerError(
                "The files didn't arrive whole when they were uploaded. Choose them again."
            ) from error


@dataclass(frozen=True, kw_only=True)
class SheetEditRequest(UploadRequest):
    edit: SheetEdit
    takes_cards: bool = False  # whether a picture that holds a character card is imported as one


@dataclass(frozen=True, kw_only=True)
class ReceiveRequest(CastRequest):
    carried: SheetsWidgets  # the sheets of the workflow that the story comes from


def add_routes() -> None:
    routing.add_json_route("cast", CastRequest, cast_view)
    routing.add_json_route("edit-sheets", SheetEditRequest, _edit_sheets)
    routing.add_json_route("import-sheets", UploadRequest, _import_sheets)
    routing.add_json_route("export-sheets", CastRequest, _export_sheets)
    routing.add_json_route("carry-sheets", CastRequest, _sheets_to_carry)
    routing.add_json_route("receive-sheets", ReceiveRequest, _receive_sheets)
    routing.add_json_route("sheets-summary", SheetsWidgets, _summarise_sheets)
    routing.add_route("GET", "sheet-picture", _serve_thumbnail)


def _edit_sheets(request: SheetEditRequest) -> dict[str, object]:
    if request.takes_cards and any(card_in_png(content, name) for name, content in request.files):
        return _import_sheets(request)
    sheets = request.sheets.read()
    new_sheets = edited_sheets(sheets, request.edit, sheet_files.save_pictures(request.files))
    return {"text": sheets_text(new_sheets), "remarks": []}


def _import_sheets(request: UploadRequest) -> dict[str, object]:
    if cards := imported_cards(dict(request.files)):
        return _import_cards(request, cards)
    sheets, (imported, contents) = request.sheets.read(), read_imported_files(dict(request.files))
    new_names = dict(zip(contents, sheet_files.save_pictures(contents.items()), strict=True))
    new_sheets = with_imported_sheets(sheets, with_renamed_pictures(imported, new_names))
    remarks = [f"Imported {listed(sheet.name for sheet in imported.all_sheets) or 'no sheets'}."]
    if absent_pictures := [name for name in imported.pictures if name not in contents]:
        remarks.append(
            "The imported sheets name pictures that didn't come with them: "
            f"{listed(map(quoted, absent_pictures))}. Drop each picture on its sheet's name, or "
            "import a .zip of the whole folder."
        )
    return {"text": sheets_text(new_sheets), "remarks": remarks}


def _import_cards(request: UploadRequest, cards: list[CharacterCard]) -> dict[str, object]:
    sheets, contents = request.sheets.read(), dict(request.files)
    remarks = [f"Imported {listed(card.sheet.name for card in cards)}."]
    for card in cards:
        pictures = sheet_files.save_pictures((n, contents[n]) for n in card.sheet.pictures)
        sheets, sheet_remarks = with_character(
            sheets, replace(card.sheet, pictures=tuple(pictures))
        )
        remarks += [*card.remarks, *sheet_remarks]
    return {"text": sheets_text(sheets), "remarks": remarks}


def _export_sheets(request: CastRequest) -> dict[str, object]:
    subfolder = f"{folders.PACK_SUBFOLDER}/{folders.unique_name()}"
    file_name = f"{folders.story_path(request.story).name} cast.zip"
    path = Path(folder_paths.get_temp_directory(), subfolder, file_name)
    sheets = request.all_sheets
    paths = {n: str(found) for n in sheets.pictures if (found := sheet_files.picture_path(n))}
    write_sheets_archive(with_renamed_pictures(sheets, paths), path)
    left_out = listed(quoted(name) for name in sheets.pictures if name not in paths)
    remarks = (
        [f"The .zip lacks {left_out}, which ComfyUI's input folder doesn't hold."]
        if left_out
        else []
    )
    if names := listed(_sheets_with_computed_pictures(request)):
        remarks.append(
            f"The .zip lacks the pictures that other nodes make for {names}. To include them, save "
            "them as files, and connect them with Load Image."
        )
    return {"subfolder": subfolder, "filename": file_name, "remarks": remarks}


def _sheets_with_computed_pictures(request: CastRequest) -> list[str]:
    nodes = request.used_nodes
    return [
        quoted(str(node["inputs"].get("name")))
        for node in nodes.values()
        if node["class_type"] in SHEET_BUILDERS
        and is_link(link := node["inputs"].get("picture", ""))
        and nodes.get(link[0], node)["class_type"] != "LoadImage"
    ]


def _sheets_to_carry(request: CastRequest) -> dict[str, str]:
    """What another workflow's Sheets node needs for this cast, also if other nodes make some."""
    with suppress(AnimeGamerError):  # Sheets that can't be read are carried as they are written.
        if request.all_sheets != request.own_sheets:
            return asdict(SheetsWidgets(sheets_text(request.all_sheets)))
    return asdict(request.sheets or SheetsWidgets())


def _receive_sheets(request: ReceiveRequest) -> dict[str, str]:
    """The carried sheets, without those that this workflow's other nodes make."""
    with suppress(AnimeGamerError):
        node_sheets = without_names_of(request.own_sheets, request.all_sheets)
        sheets = request.carried.read()
        if (new_sheets := without_names_of(node_sheets, sheets)) != sheets:
            return asdict(SheetsWidgets(sheets_text(new_sheets)))
    return asdict(request.carried)


def _summarise_sheets(widgets: SheetsWidgets) -> dict[str, object]:
    sheets = widgets.read()
    names_by_title = {k.title(): [s.name for s in getattr(sheets, k)] for k in SHEET_KINDS}
    lines = [f"{title}: {listed(names)}" for title, names in names_by_title.items() if names]
    if sheets.style != Style():
        lines.append(f"Style: {sheets.style.description or sheets.style.tags or 'a negative'}")
    if widgets.file.strip():
        lines += read_written_sheets(folders.input_file(widgets.file)).remarks
    return {
        "lines": lines
        or [
            "There are no sheets yet. Press Edit the cast to give your characters pictures, "
            "descriptions and LoRAs."
        ]
    }


async def _serve_thumbnail(request: web.Request) -> web.StreamResponse:
    if not (
        path := await asyncio.to_thread(sheet_files.picture_path, request.query.get("name", ""))
    ):
        raise web.HTTPNotFound
    body = await asyncio.to_thread(_thumbnail_png, path, path.stat().st_mtime_ns)
    # The page puts the picture's fingerprint in the address.
    headers = {"Cache-Control": "max-age=31536000"}
    return web.Response(body=body, content_type="image/png", headers=headers)


@lru_cache(maxsize=256)
def _thumbnail_png(path: Path, _modified_ns: int) -> bytes:
    picture = open_picture(path, 2 * _THUMBNAIL_SIDE)
    picture = picture.crop(picture.getbbox())  # A cut-out often has a wide, empty margin.
    picture.thumbnail((_THUMBNAIL_SIDE, _THUMBNAIL_SIDE))
    picture.save(png := BytesIO(), "PNG")
    return png.getvalue()
