"""A looping GIF, written frame by frame."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from PIL import Image
from PIL.GifImagePlugin import getdata, getheader

from ..files import atomic_path
from .pictures import Pixels

_SHORTEST = 2  # hundredths of a second; browsers slow down any frame shorter than this


def write_gif(path: Path, frames: Iterable[Pixels], fps: float) -> None:
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        for number, (frame, hundredths) in enumerate(_held(frames, fps)):
            picture = Image.fromarray(frame).quantize(256, Image.Quantize.FASTOCTREE)
            if number == 0:
                file.writelines(getheader(picture.copy(), info={"loop": 0})[0])
            chunks = getdata(picture, duration=10 * hundredths, include_color_table=True)
            file.writelines(chunks)
            chunks.clear()  # Pillow keeps the list on a class, which is slow to be collected
        file.write(b";")


def _held(frames: Iterable[Pixels], fps: float) -> Iterator[tuple[Pixels, int]]:
    """Each frame once, with how long it stays."""
    shown, since, now = None, 0, 0
    for count, frame in enumerate(frames, start=1):
        if shown is None:
            shown = frame
        elif frame is not shown and now - since >= _SHORTEST:
            yield shown, now - since
            shown, since = frame, now
        now = round(100 * count / fps)
    if shown is not None:
        yield shown, max(now - since, _SHORTEST)
