"""Turns a figure into a picture with alpha and a silhouette, and keeps the recent ones."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from ..errors import AnimeGamerError
from ..files import fingerprint
from .anatomy import Anatomy, find_anatomy
from .matting import cut_out
from .picture_files import open_picture
from .plain_art import name_colour, plain_figure, plain_prop, with_plain_body
from .silhouettes import Box, Silhouette
from .staging import Figure

_LONGEST_SIDE, _SHORTEST_SIDE = 2048, 400  # in pixels
_BAND_COUNT = 20


@dataclass(frozen=True)
class Cutout:
    picture: Image.Image  # with premultiplied alpha, and looking to the right
    silhouette: Silhouette

    @cached_property
    def back(self) -> Image.Image:
        """The outline in the shaded colours of the hair and the clothes, so that no face shows."""
        bounds, chin = self.silhouette.picture, self.silhouette.head.bottom
        width, height = self.picture.size

        def row(y: float) -> int:
            return min(height, round((y - bounds.top) / bounds.height * height))

        back = Image.new("RGB", (1, height))
        for top, sampled in ((0, (0, 0.35 * chin)), (row(chin), (1.1 * chin, 1.8 * chin))):
            first_row = min(height - 1, row(sampled[0]))
            sample = 0, first_row, width, max(first_row + 1, row(sampled[1]))
            colour = self.picture.resize((1, 1), Image.Resampling.BOX, sample).convert("RGBA")
            shade = colour.convert("RGB").point(lambda level: round(0.7 * level))
            back.paste(shade.resize((1, height)), (0, top))
        back = back.filter(ImageFilter.BoxBlur(row(chin) / 20)).resize((width, height))
        alpha = self.picture.getchannel(3)
        # A light rim keeps the shape apart from a dark location.
        rim = alpha.filter(ImageFilter.BoxBlur(row(chin) / 90)).point(lambda level: 255 - level)
        back.paste("white", mask=rim)
        back.putalpha(alpha)
        return back.convert("RGBa")


def cutout_of(figure: Figure) -> Cutout:
    content_key = figure.picture and fingerprint(Path(figure.picture))
    return _cutout(figure.name, figure.picture, content_key, figure.height, figure.is_prop)


@lru_cache(maxsize=16)
def _cutout(name: str, path: str, _content_key: str, height: float, is_prop: bool) -> Cutout:
    if not path:
        return _whole(plain_prop(name)) if is_prop else _measured(*plain_figure(name, height))
    picture = open_picture(Path(path), _LONGEST_SIDE)
    if not picture.getchannel("A").getbbox():
        raise AnimeGamerError(
            f"The picture {path} is wholly transparent. Put another picture on {name}'s sheet."
        )
    if not (matte := cut_out(picture)):
        card = _as_card(_enlarged(picture), name)
        return _whole(card) if is_prop else _standing_card(card, name, height)
    bounds = matte.getchannel("A").getbbox()
    figure, touches_bottom = matte.crop(bounds), bounds is None or bounds[3] == matte.height
    if is_prop:
        return _whole(figure)
    figure = _enlarged(figure)
    anatomy = find_anatomy(figure, height, touches_bottom)
    if anatomy.feet_level > figure.height + 1:
        figure, anatomy = with_plain_body(figure, anatomy, height)
    return _measured(figure, anatomy)


def _enlarged(picture: Image.Image) -> Image.Image:
    """A tiny picture is most likely pixel art, whose pixels should stay square."""
    factor = max(1, _SHORTEST_SIDE // max(picture.size))
    size = picture.width * factor, picture.height * factor
    return picture.resize(size, Image.Resampling.NEAREST)


def _as_card(picture: Image.Image, name: str) -> Image.Image:
    """The whole picture, with round corners and a border in the name's colour."""
    card, side = picture.copy(), min(picture.size)
    bounds, radius = (0, 0, card.width - 1, card.height - 1), side // 10
    ImageDraw.Draw(card).rounded_rectangle(bounds, radius, None, name_colour(name), side // 40 + 1)
    outline = Image.new("L", card.size)
    ImageDraw.Draw(outline).rounded_rectangle(bounds, radius, 255)
    card.putalpha(outline)
    return card


def _standing_card(card: Image.Image, name: str, height: float) -> Cutout:
    """A tall picture is taken to show the whole body. Any other becomes a plain figure's head."""
    if card.height >= 1.6 * card.width:
        head = Box(0, 0, card.width, 0.5 * card.height)
        return _measured(card, Anatomy(head, 0.18 * card.height, card.height, looks_left=False))
    body, anatomy = plain_figure(name, height)
    chin = round(1.7 * anatomy.head.bottom)
    card = ImageOps.contain(card, (2 * chin, chin))
    body = body.crop((0, round(anatomy.head.bottom), *body.size))
    whole = Image.new("RGBA", (max(card.width, body.width), card.height + body.height))
    card_left = (whole.width - card.width) // 2
    whole.paste(body, ((whole.width - body.width) // 2, card.height))
    whole.paste(card, (card_left, 0))
    head = Box(card_left, 0, card_left + card.width, card.height)
    return _measured(whole, Anatomy(head, 0.4 * card.height, whole.height, looks_left=False))


def _whole(picture: Image.Image) -> Cutout:
    bounds = Box(0, 0, *picture.size)
    return _measured(picture, Anatomy(bounds, picture.height / 2, picture.height, looks_left=False))


def _measured(picture: Image.Image, anatomy: Anatomy) -> Cutout:
    head = anatomy.head
    if anatomy.looks_left:
        picture = ImageOps.mirror(picture)
        head = replace(head, left=picture.width - head.right, right=picture.width - head.left)
    x, y, stature = head.centre[0], head.top, picture.height - head.top

    def relative(box: Box) -> Box:
        edges = box.left - x, box.top - y, box.right - x, box.bottom - y
        return Box(*(float(edge / stature) for edge in edges))

    alpha, bands = np.asarray(picture.getchannel("A")), []
    for top, bottom in pairwise(np.linspace(y, picture.height, _BAND_COUNT + 1).astype(int)):
        if len(columns := np.flatnonzero(alpha[top:bottom].any(axis=0))):
            bands.append(relative(Box(columns[0], top, columns[-1] + 1, bottom)))
    bounds, eye_level = Box(0, 0, *picture.size), (anatomy.eye_level - y) / stature
    silhouette = Silhouette(relative(bounds), relative(head), eye_level, tuple(bands))
    return Cutout(picture.convert("RGBa"), silhouette)
