"""The routes that bring an artist's own file to a shot, and that ready a still for repainting."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from aiohttp import web

from ...animegamer_core.errors import AnimeGamerError, quoted
from ...animegamer_core.files import explained_write_errors, format_size
from ...animegamer_core.media.importing import imported_take
from ...animegamer_core.media.takes import STILL_SUFFIX, take_frames, write_still
from ...animegamer_core.story.shot_takes import add_own_take
from ...animegamer_core.story.sounds import add_sound, is_sound_file, remove_added_sound
from ...animegamer_core.story.stills import still_to_repaint
from ...animegamer_core.story.store import StoryStore
from ...animegamer_core.storyboard.archive import MAX_BYTES
from ..host import folders, routing
from ..loop.repainting import check_can_repaint
from .request import PanelRequest


@dataclass(frozen=True, kw_only=True)
class RepaintRequest(PanelRequest):
    shot: str  # the card's key


@dataclass(frozen=True)
class SoundRequest:
    story: str  # the story's name
    shot: str  # the card's key


def add_routes() -> None:
    routing.add_json_route("remove-sound", SoundRequest, _remove_sound)
    routing.add_route("POST", "add-take", _add_take)
    routing.add_json_route("repaint", RepaintRequest, _still_for_mask_editor)


async def _add_take(request: web.Request) -> web.StreamResponse:
    routing.require_content_type(request, "application/octet-stream")
    story_name, key, name = (request.query.get(part, "") for part in ("story", "shot", "name"))
    store = StoryStore(folders.story_path(story_name))
    if not key:
        raise AnimeGamerError(
            "The file was not added, because the page didn't say which shot it is for. Reload the "
            "page, and add it again."
        )

    def add(path: Path) -> str:
        if is_sound_file(name):
            return add_sound(store, key, path, name).file
        with imported_take(path) as take_path:
            return add_own_take(store, key, take_path, "brought").file

    with TemporaryDirectory() as folder:
        path = Path(folder, "upload.mp4")  # its content tells what it is, whatever its name
        with explained_write_errors(path), path.open("wb") as file:
            async for chunk in request.content.iter_chunked(1 << 20):
                if file.tell() + file.write(chunk) > MAX_BYTES:
                    raise AnimeGamerError(
                        f"{quoted(name)} is over {format_size(MAX_BYTES)}, which is too large to "
                        "add to a shot. Trim it or compress it, and add it again."
                    )
        try:
            file_name = await asyncio.to_thread(add, path)
            return web.json_response({"file": file_name, "is_sound": is_sound_file(name)})
        except AnimeGamerError as error:
            raise AnimeGamerError(str(error).replace(path.name, quoted(name))) from error


def _remove_sound(request: SoundRequest) -> dict[str, str]:
    remove_added_sound(StoryStore(folders.story_path(request.story)), request.shot)
    return {}


def _still_for_mask_editor(request: RepaintRequest) -> dict[str, str]:
    """An opaque copy of the still, since the editor would take its alpha for a mask."""
    check_can_repaint(request.body, request.renderer)
    store = request.latest_story.store
    path = folders.temporary_clip_path().with_suffix(STILL_SUFFIX)
    write_still(path, next(take_frames(store.path(still_to_repaint(store, request.shot).file))))
    return {"filename": path.name, "subfolder": folders.PACK_SUBFOLDER, "type": "temp"}
