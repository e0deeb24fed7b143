"""The routes that list saved stories, serve their files, and take them in and out."""

import asyncio
import re
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO
from itertools import chain, count
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from aiohttp import web

from ...animegamer_core.errors import AnimeGamerError, quoted
from ...animegamer_core.files import explained_write_errors, format_size
from ...animegamer_core.media.takes import probe_take, sample_frames
from ...animegamer_core.script.sound_cells import SOUND_SUFFIXES
from ...animegamer_core.story.inputs import input_paths
from ...animegamer_core.story.store import WORKFLOW_FILE, StoryStore
from ...animegamer_core.story.story import LATEST, Story
from ...animegamer_core.storyboard import archive
from ...animegamer_core.storyboard.export import EXPORTS_FOLDER
from ..host import folders, input_files, routing

_THUMBNAIL_SIZE = (288, 288)
_CONTENT_TYPES = {
    ".mp4": "video/mp4",
    ".png": "image/png",
    ".gif": "image/gif",
    ".pdf": "application/pdf",
    ".csv": "text/csv",
    ".zip": "application/zip",
    ".json": "application/json",
    # These are never shown as a page.
    **dict.fromkeys((".otio", ".xml", ".srt", ".html"), "application/octet-stream"),
    **dict.fromkeys(SOUND_SUFFIXES, "application/octet-stream"),  # a browser tells them by content
}


@dataclass(frozen=True)
class OpenRequest:
    story: str  # the story's name


def add_routes() -> None:
    routing.add_route("GET", "stories", _list_stories)
    routing.add_route("GET", "file", _serve_file)
    routing.add_route("GET", "still", _serve_still)
    routing.add_route("POST", "unpack", _unpack_story)
    routing.add_json_route("open", OpenRequest, _open_story)


async def _list_stories(request: web.Request) -> web.StreamResponse:
    def summaries_newest_first() -> list[dict[str, object]]:
        story_folders = [path.parent for path in folders.stories_root().glob("[!.]*/turns")]
        story_folders.sort(key=lambda folder: -folder.stat().st_mtime)
        return list(map(_story_summary, story_folders))

    return web.json_response(await asyncio.to_thread(summaries_newest_first))


def _story_summary(folder: Path) -> dict[str, object]:
    summary: dict[str, object] = {"name": folder.name, "modified": folder.stat().st_mtime}
    try:
        last_turn = Story.open(folder, LATEST).last_turn()
    except AnimeGamerError as error:
        return summary | {"problem": str(error)}
    return summary | {
        "turns": last_turn.number if last_turn else 0,
        "take": last_turn and last_turn.take and last_turn.take.file,
        "workflow": (folder / WORKFLOW_FILE).is_file(),
    }


def _requested_file(request: web.Request) -> Path:
    folder, path_text = (
        folders.story_path(request.query.get("story", "")),
        request.query.get("path", ""),
    )
    relative_path = PureWindowsPath(path_text)
    is_valid = len(path_text) < 250 and not re.search(r"[:\x00-\x1f]", path_text)
    stays_inside = not relative_path.anchor and ".." not in relative_path.parts
    if is_valid and stays_inside and relative_path.suffix in _CONTENT_TYPES:
        path = folder.joinpath(*relative_path.parts).resolve()  # so a link can't lead outside
        served_folder = folder.resolve() / (EXPORTS_FOLDER if path.suffix == ".html" else "")
        if path.is_relative_to(served_folder) and path.is_file():
            return path
    raise web.HTTPNotFound


async def _serve_file(request: web.Request) -> web.StreamResponse:
    path = _requested_file(request)
    content_type = _CONTENT_TYPES.get(path.suffix, "application/octet-stream")
    headers = {"Content-Type": content_type, "X-Content-Type-Options": "nosniff"}
    # A take is named by its content. Anything else may be replaced.
    is_take = path.parent.name == "turns" and path.suffix in (".mp4", ".png")
    cache_control = "max-age=31536000" if is_take else "no-cache"
    return web.FileResponse(path, headers=headers | {"Cache-Control": cache_control})


async def _serve_still(request: web.Request) -> web.StreamResponse:
    body = await asyncio.to_thread(_thumbnail_jpeg, _requested_file(request))
    return web.Response(
        body=body, content_type="image/jpeg", headers={"Cache-Control": "max-age=31536000"}
    )


@lru_cache(maxsize=256)
def _thumbnail_jpeg(take_path: Path) -> bytes:
    (picture,) = sample_frames(take_path, [probe_take(take_path).seconds / 2])
    picture.thumbnail(_THUMBNAIL_SIZE)
    picture.save(jpeg := BytesIO(), "JPEG", quality=88, subsampling=0)
    return jpeg.getvalue()


def _open_story(request: OpenRequest) -> dict[str, object]:
    """The story's workflow, once the input folder has the files that it names."""
    store = StoryStore(folders.story_path(request.story))
    remarks = input_files.restore_from_story(store)
    return {
        "workflow": store.workflow(),
        "remarks": remarks,
        "has_inputs": bool(input_paths(store)),
    }


async def _unpack_story(request: web.Request) -> web.StreamResponse:
    routing.require_content_type(request, "application/zip")
    name = request.query.get("name", "")
    folder = _unused_story_folder(name)
    size_error = AnimeGamerError(
        f"{quoted(name)} is over {format_size(archive.MAX_BYTES)}, which is too large to open "
        "here. If you trust it, unzip it yourself into output/animegamer."
    )
    if (request.content_length or 0) > archive.MAX_BYTES:
        raise size_error
    with TemporaryDirectory() as temporary_folder:
        zip_path = Path(temporary_folder, "story.zip")
        with explained_write_errors(zip_path), zip_path.open("wb") as file:
            async for chunk in request.content.iter_chunked(1 << 20):
                if file.tell() + file.write(chunk) > archive.MAX_BYTES:
                    raise size_error
        await asyncio.to_thread(archive.unpack_archive, zip_path, folder, name)
    remarks = await asyncio.to_thread(input_files.restore_from_story, StoryStore(folder))
    return web.json_response(_story_summary(folder) | {"remarks": remarks})


def _unused_story_folder(file_name: str) -> Path:
    """An unused story folder, named like the file without the numbers that were added to it."""
    stem = re.sub(r"( \d{3})?( ?\(\d+\))?\.zip$", "", file_name, flags=re.I)[:70].strip(" .")
    names = chain([stem], (f"{stem} {number}" for number in count(2)))
    return next(folder for folder in map(folders.story_path, names) if not folder.exists())
