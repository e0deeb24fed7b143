"""Where a layout puts its figures, judged by the pixels that it paints."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from animegamer_core.errors import AnimeGamerError
from animegamer_core.layouts.adjustments import Adjustment, adjustments_text, parse_adjustments
from animegamer_core.layouts.anatomy import find_anatomy
from animegamer_core.layouts.framing import SIZES, framing_terms
from animegamer_core.layouts.painting import Layout
from animegamer_core.layouts.staging import stage_shot
from animegamer_core.script import film_terms
from animegamer_core.script.instruction import CastMember
from animegamer_core.script.sheets import CharacterSheet, Sheet, Sheets
from animegamer_core.script.shot import LAYOUT_FIELD, Shot
from tests.layouts import art
from tests.layouts.art import BLUE, GREEN, RED, SKIN, YELLOW, bounds, person, where

PACK_INPUTS = Path(__file__).parents[2] / "workflows/inputs"
WIDTH, HEIGHT = 320, 180
LOOSE_SIZES = [*(size for size in SIZES if size != "extreme close-up"), "", "a size of my own"]
SPRITES = {  # each with its height in metres
    "adult": (person(), 1.7),
    "chibi": (person(heads=2.2), 1.0),
    "cut at the knee": (person().crop((0, 0, 200, 450)), 1.7),
    "cut at the waist": (person().crop((0, 0, 200, 270)), 1.7),
    "bust": (person(face=0).crop((0, 0, 200, 150)), 1.7),
    "in wide margins": (art.with_margins(person()), 1.7),
    "on white": (art.with_margins(person(), "white").convert("RGB"), 1.7),
    "swordsman": (art.swordsman(), 1.8),
    "witch": (art.witch(), 1.8),
    "witch with no skin colour": (art.witch(face=None), 1.8),
    "topknot": (art.topknot(), 1.7),
    "robot": (art.robot(), 1.0),
    "dog": (art.dog(), 0.5),
}


@pytest.fixture
def sheets_of(tmp_path):
    """Takes a picture and a height for each name. The location "dock" has a picture too."""

    def build(**cast):
        characters = []
        for name, (picture, height) in cast.items():
            path = tmp_path / f"{name}.png"
            if isinstance(picture, Image.Image):
                picture.save(path)
            else:
                path = picture
            characters.append(CharacterSheet(name, pictures=(str(path),), height=height))
        art.location().save(tmp_path / "dock.png")
        dock = Sheet("dock", pictures=(str(tmp_path / "dock.png"),))
        return Sheets(characters=tuple(characters), locations=(dock,))

    return build


def shot(names, size="", angle="", **parts):
    cast = tuple(map(CastMember, names.split()))
    return Shot("", cast=cast, size=size, angle=angle, **{"location": "dock"} | parts)


def layout(shot, sheets=None, earlier=(), size=(WIDTH, HEIGHT)):
    return Layout(stage_shot(shot, sheets or Sheets(), earlier), *size)


def assert_head_is_whole(picture, colour, case):
    head = bounds(where(picture, colour))
    assert head, case
    left, top, right, bottom = head
    assert min(left, top, picture.width - right, picture.height - bottom) > 0, case


def test_every_size_that_a_list_can_name_has_its_framing():
    assert SIZES.keys() == film_terms._SIZES.keys()


@pytest.mark.parametrize(
    ("size", "angle", "terms"),
    [
        ("Low-angle medium two shot", "", ("medium", "low", "")),
        ("MCU OTS", "slightly high", ("medium close-up", "high", "over the shoulder")),
        ("", "over the shoulder", ("over the shoulder", "eye level", "over the shoulder")),
        ("WS to CU", "Bird’s eye", ("wide", "bird's-eye", "")),
        ("tight-ish", "odd", ("medium wide", "eye level", "")),
    ],
)
def test_a_cell_may_hold_several_terms_or_none(size, angle, terms):
    assert framing_terms(shot("", size, angle)) == terms


@pytest.mark.parametrize("sprite", SPRITES)
def test_no_head_is_cut_off(sheets_of, sprite):
    sheets = sheets_of(A=SPRITES[sprite], Tall=(person(GREEN), 2.1))
    cases = [(size, "") for size in LOOSE_SIZES] + [
        ("close-up", angle) for angle in ("low", "overhead", "dutch")
    ]
    for size, angle in cases:
        assert_head_is_whole(layout(shot("A", size, angle), sheets).start, RED, (size, angle))
        pair = layout(shot("Tall A", size, angle), sheets, size=(480, 270))
        assert_head_is_whole(pair.start, RED, ("pair", size, angle))
        if size != "over the shoulder":
            assert_head_is_whole(pair.start, GREEN, ("pair", size, angle))


@pytest.mark.parametrize("frame", [(WIDTH, HEIGHT), (HEIGHT, WIDTH)])
@pytest.mark.parametrize("size", ["close-up", "medium", "wide"])
def test_a_crowd_stands_in_cast_order_with_every_head_in_view(sheets_of, size, frame):
    colours = [RED, GREEN, BLUE, YELLOW, (220, 0, 220), (0, 220, 220)]
    heights = [1.7, 1.0, 2.4, 1.5, 1.2, 1.8]
    sheets = sheets_of(
        **{n: (person(c), h) for n, c, h in zip("ABCDEF", colours, heights, strict=True)}
    )
    crowd = layout(shot("A B C D E F", size, "dutch" * (size == "medium")), sheets, size=frame)
    for colour, mask in zip(colours, crowd.masks(), strict=True):
        assert_head_is_whole(crowd.start, colour, colour)
        left, top, right, bottom = bounds(head := where(crowd.start, colour))
        assert head.sum() > 0.6 * (right - left) * (bottom - top)  # round, so no one covers it
        assert np.asarray(mask)[head].min() > 127
    lefts = [bounds(where(crowd.start, colour))[0] for colour in colours]
    assert lefts == sorted(lefts)


def test_each_size_is_closer_than_the_last(sheets_of):
    sheets = sheets_of(A=(person(), 1.7))
    sizes = ["extreme wide", "wide", "full", "medium wide", "cowboy", "medium", "medium close-up"]
    sizes += ["close-up", "extreme close-up"]
    areas = [where(layout(shot("A", size), sheets).start, RED).sum() for size in sizes]
    assert areas == sorted(set(areas))
    assert areas[-2] > 0.15 * WIDTH * HEIGHT


@pytest.mark.parametrize("sprite", ["adult", "in wide margins", "on white", "cut at the waist"])
def test_figures_stand_on_one_floor_at_their_heights(sheets_of, sprite):
    sheets = sheets_of(A=SPRITES[sprite], B=(person(GREEN, 3), 0.85))
    full_shot = layout(shot("A B", "full"), sheets)
    tall, short = (bounds(np.asarray(mask) > 127) for mask in full_shot.masks())
    assert tall[3] == pytest.approx(short[3], abs=1)
    assert (tall[3] - tall[1]) / (short[3] - short[1]) == pytest.approx(2, rel=0.03)
    _, top, _, chin = bounds(where(full_shot.start, RED))
    assert (tall[3] - tall[1]) / (chin - top) == pytest.approx(6, rel=0.2)


@pytest.mark.parametrize("face", [-12, 12])
def test_two_face_each_other_whichever_way_their_pictures_look(sheets_of, face):
    sheets = sheets_of(A=(person(face=face), 1.7), B=(person(GREEN, face=face), 1.7))
    pair = layout(shot("A B", "medium"), sheets)
    for mask, hair, direction in zip(pair.masks(), (RED, GREEN), (1, -1), strict=True):
        skin = where(pair.start, SKIN) & (np.asarray(mask) > 200)
        offset = np.nonzero(skin)[1].mean() - np.nonzero(where(pair.start, hair))[1].mean()
        assert offset * direction > 2


def test_characters_keep_their_sides_through_a_scene():
    def sides(*shots):
        placements = layout(shots[-1], earlier=shots[:-1]).placements
        assert all((each.x < WIDTH / 2) == (each.facing == 1) for each in placements)
        return "".join("L" if each.x < WIDTH / 2 else "R" for each in placements)

    pair, a, b = shot("A B"), shot("A"), shot("B")
    assert [sides(pair, b), sides(pair, b, shot(""), a), sides(pair, a, a, b)] == ["R", "L", "R"]
    assert [sides(b), sides(b, a), sides(b, a, b)] == ["L", "R", "L"]
    assert sides(pair, shot("B A", "over the shoulder")) == "RL"
    assert sides(pair, b, shot("B", "over the shoulder")) == "RL"
    assert sides(pair, shot("B A"), b) == "L"
    assert sides(pair, replace(b, scene="2")) == sides(pair, replace(b, location="hill")) == "L"


def test_the_location_is_cropped_for_the_angle_and_tinted_for_the_time(tmp_path):
    Image.linear_gradient("L").save(tmp_path / "dock.png")  # white is the ground
    sheets = Sheets(locations=(Sheet("dock", pictures=(str(tmp_path / "dock.png"),)),))

    def colour(size="wide", angle="", earlier=(), **parts):
        picture = layout(shot("", size, angle, **parts), sheets, earlier).image()
        return np.asarray(picture, float)

    angles = ["worm's-eye", "low", "", "high", "overhead"]
    levels = [colour(angle=angle).mean() for angle in angles]
    assert levels == sorted(set(levels))
    assert np.ptp(colour("close-up")) < 0.6 * np.ptp(colour("wide"))
    dutch = colour(angle="dutch")
    assert dutch[:, 0].mean() > dutch[:, -1].mean() + 20
    day, dusk, night = (colour(time=time).mean((0, 1)) for time in ("day", "sunset", "night"))
    assert night.mean() < 0.6 * day.mean()
    assert night[2] > 1.3 * night[0]
    assert dusk[0] > 1.3 * dusk[2]
    for time in ("深夜", "11 pm", "23:30", "moments later"):
        assert (colour(time=time, earlier=[shot("", time="night")]).mean((0, 1)) == night).all()
    assert (colour(time="afternoon").mean((0, 1)) == day).all()


def test_an_insert_shows_its_prop_large(tmp_path):
    art.robot().save(tmp_path / "toy.png")
    sheets = Sheets(props=(Sheet("toy", pictures=(str(tmp_path / "toy.png"),)),))
    insert, held, absent = (
        where(layout(shot(names, size, action=action), sheets).start, RED).sum()
        for names, size, action in [
            ("", "insert", "The toy."),
            ("B", "full", "A toy"),
            ("", "insert", "Rain"),
        ]
    )
    assert insert > 5 * held > absent == 0


def test_plain_figures_have_names_that_a_model_is_not_given():
    first, second = (layout(shot(name, "medium", location="教室")) for name in ("美咲", "美月"))
    lettering = np.asarray(first.image()) != np.asarray(first.start)
    assert lettering[: HEIGHT // 6, : WIDTH // 4].any()
    assert lettering[HEIGHT // 2 :].any()
    head = first.placements[0].head
    assert not lettering[int(head.top) : int(head.bottom), int(head.left) : int(head.right)].any()
    letters = [
        np.asarray(each.image())[HEIGHT // 2 :].min(axis=2) > 200 for each in (first, second)
    ]
    assert (letters[0] != letters[1]).any()  # A font without these letters would draw two boxes.


@pytest.mark.parametrize("is_square_robot", [False, True])
def test_the_control_picture_outlines_the_figures_in_white_on_black(sheets_of, is_square_robot):
    sheets = sheets_of(A=(art.robot(), 1.7)) if is_square_robot else None
    wide_shot = layout(shot("A", "full", time="night"), sheets, size=(640, 360))
    control = np.asarray(wide_shot.control())
    assert set(np.unique(control)) == {0, 255}
    assert (control > 0).mean() < 0.1
    mask = np.asarray(wide_shot.masks()[0]) > 127
    assert control[mask & ~np.roll(mask, 1, axis=1)].all()


def save_rotated(picture, path):
    exif = Image.Exif()
    exif[0x0112] = 6
    picture.rotate(90, expand=True).convert("RGB").save(path, "JPEG", exif=exif, quality=95)


def save_on_gradient(picture, path):
    page = Image.linear_gradient("L").point(lambda level: 170 + level // 3).resize(picture.size)
    page = page.convert("RGBA")
    page.alpha_composite(art.with_margins(person()))
    page.convert("RGB").save(path, "PNG")


def save_three_views(picture, path):
    page = Image.new("RGBA", (700, 600))
    for left in (0, 250, 500):
        page.paste(person(), (left, 0))
    page.save(path, "PNG")


SAVERS = {
    "rotated by EXIF": save_rotated,
    "on a gradient": save_on_gradient,
    "three views": save_three_views,
    "palette": lambda _, path: person().quantize().save(path, "PNG"),
    "grey": lambda page, path: page.convert("L").save(path, "PNG"),
    "16-bit": lambda page, path: Image.fromarray(
        np.asarray(page.convert("L"), np.uint16) * 257
    ).save(path, "PNG"),
    "CMYK": lambda page, path: page.convert("CMYK").save(path, "JPEG", quality=95),
    "tiny": lambda _, path: person().resize((16, 48)).save(path, "PNG"),
    "huge": lambda _, path: person().resize((1600, 4800), 0).save(path, "PNG", compress_level=1),
}


@pytest.mark.parametrize("kind", SAVERS)
def test_any_kind_of_picture_gives_the_same_figure(sheets_of, tmp_path, kind):
    SAVERS[kind](art.with_margins(person(), "white"), path := tmp_path / "picture")
    sheets = sheets_of(A=(path, 1.7), B=(person(), 1.7))
    mask, expected = (np.asarray(layout(shot(n, "full"), sheets).masks()[0]) > 127 for n in "AB")
    assert (mask & expected).sum() > 0.75 * (mask | expected).sum()


@pytest.mark.parametrize("size", [(260, 640), (400, 300), (1, 1)])
def test_a_picture_with_a_busy_background_is_shown_on_a_card(sheets_of, size):
    page = art.location(size=size).convert("RGBA")
    page.alpha_composite(person(), (30, 20))
    sheets = sheets_of(A=(page if size > (1, 1) else Image.new("RGB", size, RED), 1.7))
    for shot_size in ("close-up", "medium", "wide"):
        assert_head_is_whole(layout(shot("A", shot_size), sheets).start, RED, shot_size)


@pytest.mark.parametrize("name", ["mira", "tomo"])
def test_a_whole_chibi_is_given_no_plain_body(name):
    with Image.open(PACK_INPUTS / f"animegamer_{name}.png") as sprite:
        figure = sprite.convert("RGBA")
    assert find_anatomy(figure, 1.6, touches_bottom=True).feet_level == pytest.approx(figure.height)


def test_a_picture_that_shows_nothing_is_refused(sheets_of, tmp_path):
    (broken := tmp_path / "broken.png").write_bytes(b"\x89PNG and no more")
    sheets = sheets_of(A=(broken, 1.7), B=(Image.new("RGBA", (9, 9)), 1.7))
    for name, words in (("A", r"broken\.png.*Save it again"), ("B", "wholly transparent")):
        with pytest.raises(AnimeGamerError, match=words):
            layout(shot(name), sheets)


@pytest.mark.parametrize("angle", ["", "dutch"])
def test_an_adjustment_moves_flips_and_resizes_one_figure(sheets_of, angle):
    sheets = sheets_of(A=(person(face=12), 1.7), B=(person(GREEN), 1.7))

    def painted(edits):
        return layout(shot("A B", "wide", angle, fields={LAYOUT_FIELD: edits}), sheets)

    before, moved = (painted(edits).start for edits in ("", "a: left 10%, up 5% | Gone: flipped"))
    shift = np.subtract(bounds(where(moved, RED)), bounds(where(before, RED)))
    np.testing.assert_allclose(shift, [-32, -9] * 2, atol=1)
    assert bounds(where(moved, GREEN)) == bounds(where(before, GREEN))
    larger = painted("A: size 130%").start
    assert where(larger, RED).sum() > 1.4 * where(before, RED).sum()
    assert [each.facing for each in painted("A: flipped").placements] == [-1, -1]
    assert painted("A: right 200%").masks()[0].getbbox() is None


def test_adjustments_read_back_and_bad_ones_are_explained():
    adjustments = {"dr. a: b | c": Adjustment(-0.12, 0.05, 1.5, True), "美咲": Adjustment(y=-0.3)}
    assert parse_adjustments(adjustments_text(adjustments | {"x": Adjustment()})) == adjustments
    for text, words in (
        ("Nao: sideways", "Write them like"),
        ("Nao: size 0%", "Use a size from 10% to 800%"),
    ):
        with pytest.raises(AnimeGamerError, match=words):
            parse_adjustments(text)
