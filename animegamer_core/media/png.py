"""A PNG written strip by strip. Pillow needs the whole picture in memory."""

import struct
import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import putchunk

from ..files import atomic_path

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_RGB, _LESS_THE_LEFT = 2, 1  # PNG's numbers for a colour type and a row filter


def write_png(
    path: Path, size: tuple[int, int], strips: Iterable[Image.Image], tags: dict[str, str]
) -> None:
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        file.write(_SIGNATURE)
        putchunk(file, b"IHDR", struct.pack(">2I5B", *size, 8, _RGB, 0, 0, 0))
        for name, text in tags.items():
            putchunk(file, b"tEXt", f"{name}\0{text}".encode("latin-1"))
        packer = zlib.compressobj()
        for strip in strips:
            steps = np.diff(np.asarray(strip), axis=1, prepend=np.uint8(0))
            rows = np.insert(steps.reshape(strip.height, -1), 0, _LESS_THE_LEFT, axis=1)
            putchunk(file, b"IDAT", packer.compress(rows.tobytes()))
        putchunk(file, b"IDAT", packer.flush())
        putchunk(file, b"IEND")
