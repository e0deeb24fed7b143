"""Reads the PDF storyboard back, and checks the contact sheet's captions."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations, repeat
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw
from pypdf import PdfReader

from animegamer_core.script.shot import Shot
from animegamer_core.script.shot_list import read_list
from animegamer_core.storyboard.export import ExportOptions, export
from animegamer_core.storyboard.pages import PAGE_LAYOUTS
from animegamer_core.storyboard.running_times import seconds_and_frames, seconds_text
from animegamer_core.storyboard.text_fitting import font
from tests.flat_colours import play
from tests.lines import WAVE
from tests.storyboard.boards import Cancelled, cancel_at, story_of, write_picture

each_layout = pytest.mark.parametrize("layout", PAGE_LAYOUTS)

# No two cells share a letter, so each can be picked out of the pages wherever it continues.
LONG_CELLS = {
    "action": "«Ψυχή» θάλασσα, φως. " * 190,
    "dialogue": "「ちょっとまって！」とさけぶ。" * 267,
    "notes": "她说：“等等我，我们去海边”" * 286,
    "camera": "Ж" * 300,
    "scene": "Ю" * 90,
    "number": "Ш" * 200,
}


@dataclass
class Mark:
    left: float
    bottom: float
    right: float
    top: float
    text: str = ""  # A picture has none.
    size: float = 0

    def overlaps(self, other):
        across = min(self.right, other.right) - max(self.left, other.left)
        return min(across, min(self.top, other.top) - max(self.bottom, other.bottom)) > 0.1


@cache
def letter_width(letter):
    """In ems, as FreeType measures it."""
    return font(2048).getlength(letter) / 2048


def marks_on(page):
    marks = []

    def note_text(text, matrix, text_matrix, font_dictionary, size):
        if text := text.strip():
            left, baseline = text_matrix[4:]
            right = left + sum(map(letter_width, text)) * size
            marks.append(
                Mark(left, baseline - 0.24 * size, right, baseline + 0.9 * size, text, size)
            )

    def note_picture(operator, operands, matrix, text_matrix):
        if operator == b"Do":
            width, _, _, height, left, bottom = matrix
            marks.append(Mark(left, bottom, left + width, bottom + height))

    page.extract_text(visitor_text=note_text, visitor_operand_before=note_picture)
    return marks


def board(story, layout, remarks=()):
    """Checks that everything is legible, on its page and clear of the rest. Gives the marks."""
    path = story.folder.parent / f"{layout}.pdf"
    assert export(story, path, ExportOptions(page_layout=layout)) == list(remarks)
    pages = []
    for page in PdfReader(path, strict=True).pages:
        pages.append(marks := marks_on(page))
        for mark in marks:
            assert 20 < mark.left < mark.right < page.mediabox.width - 20, mark
            assert 14 < mark.bottom < mark.top < page.mediabox.height - 20, mark
            assert mark.size >= 7.5 or not mark.text
        assert not [pair for pair in combinations(marks, 2) if pair[0].overlaps(pair[1])]
    return pages


def text_of(pages):
    return " ".join(mark.text for marks in pages for mark in marks if mark.text)


def pictures_of(pages):
    return [mark for marks in pages for mark in marks if not mark.text]


@pytest.fixture(scope="module")
def lantern(tmp_path_factory):
    folder = tmp_path_factory.mktemp("boards")
    script = read_list(Path(__file__).parents[1] / "cases/shots.csv").read(None).script
    return story_of(folder / "Lantern", script, repeat(write_picture(folder / "a.png")))


@pytest.mark.parametrize(("layout", "page_count"), [("grid", 4), ("single", 20), ("e-konte", 4)])
def test_a_board_has_each_shots_picture_once_with_its_words_and_times(lantern, layout, page_count):
    pages = board(lantern, layout)
    text = text_of(pages)
    assert (len(pages), len(pictures_of(pages))) == (page_count, 20)
    for shot in (turn.shot for turn in lantern.turns()):
        assert f" {shot.scene}-{shot.number} " in text
        for words in (shot.action, shot.dialogue, shot.notes):
            assert " ".join(words.split()) in text
        for term in (shot.size, shot.angle, shot.camera, shot.transition.removesuffix("cut")):
            assert term in text.casefold()
    assert "Character:" not in text
    for words in ("Scene 3", "4 shots · 10.5 s", "20 shots · 51.5 s", f"2 / {page_count}"):
        assert words in text
    lengths = ("2+12", "10+12", "51+12", "セリフ") if layout == "e-konte" else (" 2.5 s",)
    assert all(length in text for length in lengths)


@pytest.mark.parametrize(
    ("layout", "size"),
    [*((layout, (160, 90)) for layout in PAGE_LAYOUTS), ("grid", (90, 160))],
    ids=str,
)
def test_no_text_is_lost_or_overprinted(tmp_path, layout, size):
    shots = [Shot("first"), Shot("long", **LONG_CELLS), Shot("last {nb}", number="EP03-SC012-104A")]
    story = story_of(tmp_path / ("W" * 200), shots, repeat(write_picture(tmp_path / "a.png", size)))
    pages = board(story, layout)
    text = text_of(pages)
    for cell in LONG_CELLS.values():
        letters = [each for each in cell if each.isalpha()]
        assert list(filter(set(letters).__contains__, text)) == letters
    assert ("last {nb}" in text, "EP03-SC012-104A" in text) == (True, True)
    assert "continued" in text
    assert all(text_of([marks]).count("W") == 200 for marks in pages)
    assert len(pictures_of(pages)) == 3


@each_layout
@pytest.mark.parametrize("size", [(90, 160), (100, 100), (900, 100)], ids=str)
def test_a_take_of_any_shape_keeps_it(tmp_path, layout, size):
    takes = [write_picture(tmp_path / "a.png", size)] * 6 + [write_picture(tmp_path / "b.png")]
    shots = [Shot(f"shot {n}", dialogue="Hello. " * 9, camera="push in") for n in range(7)]
    pictures = pictures_of(board(story_of(tmp_path / "s", shots, takes), layout))
    shapes = [(each.right - each.left) / (each.top - each.bottom) for each in pictures]
    assert shapes == pytest.approx([size[0] / size[1]] * 6 + [16 / 9], rel=0.02)
    assert max(pictures[0].right - pictures[0].left, pictures[0].top - pictures[0].bottom) > 130


@each_layout
def test_a_worlds_turn_shows_what_was_typed_and_its_stats(tmp_path, layout):
    typed = read_list(_written(tmp_path / "a.txt", WAVE)).read(None).script[0]
    table = "Cast,Location,Description\nNao,Pier,leap"
    listed = read_list(_written(tmp_path / "a.csv", table)).read(None).script[0]
    story, _ = play(tmp_path / "s", [replace(typed, notes="🐟"), listed])
    pages = board(story, layout, ["The font lacks '🐟', so □ is printed in place of each."])
    text = text_of(pages)
    assert (WAVE in text, "leap" in text, text.count("Motion:")) == (True, True, 1)
    assert "Mira: stamina 45 (-5)" in text
    assert len(pictures_of(pages)) == (6 if layout == "single" else 2)


def _written(path, text):
    path.write_text(text)
    return path


def arrow_directions(page):
    """An arrow is a closed path of seven points, whose fourth is its tip. Up is positive."""
    directions, points = [], []
    for operands, operator in page.get_contents().operations:
        if operator in (b"m", b"l"):
            points = [*points * (operator == b"l"), np.array(operands, float)]
        elif operator == b"h" and len(points) == 7:
            directions.append(tuple(np.sign(np.round(points[3] - (points[0] + points[6]) / 2))))
    return directions


@each_layout
def test_arrows_point_the_way_that_the_camera_moves(tmp_path, layout):
    moves = {
        "static": [],
        "pan left": [(-1, 0)],
        "pan right, tilt up": [(1, 1)],
        "push in": [(1, -1), (-1, -1), (-1, 1), (1, 1)],
        "pull out": [(-1, 1), (1, 1), (1, -1), (-1, -1)],
    }
    shots = [Shot(camera, camera=camera) for camera in moves]
    story = story_of(tmp_path / "s", shots, repeat(write_picture(tmp_path / "a.png")))
    export(story, tmp_path / "a.pdf", ExportOptions(page_layout=layout))
    arrows = [
        each for page in PdfReader(tmp_path / "a.pdf").pages for each in arrow_directions(page)
    ]
    assert arrows == [each for directions in moves.values() for each in directions]


def test_the_command_chooses_the_layout_and_counts_frames_at_the_storys_rate(command, tmp_path):
    story = story_of(tmp_path / "s", [Shot("a", duration=2.5)], [None])
    command("export", story.folder, "--to", tmp_path / "a.csv", "--fps", 30)
    command("export", story.folder, "--to", tmp_path / "a.pdf", "--page-layout", "e-konte")
    assert "2+15" in PdfReader(tmp_path / "a.pdf").pages[0].extract_text()


def test_lengths_of_time():
    assert [seconds_text(each) for each in (2, 59.999, 64.25)] == [
        "2 s",
        "1 min 0 s",
        "1 min 4.25 s",
    ]
    assert [seconds_and_frames(240, fps) for fps in (23.976, 25, 8)] == ["10+00", "9+15", "30+00"]


@pytest.mark.parametrize("name", ["a.pdf", "a.png"])
def test_a_cancelled_board_leaves_nothing(lantern, tmp_path, name):
    with pytest.raises(Cancelled):
        export(lantern, tmp_path / "new" / name, ExportOptions(), cancel_at("Writing", 3))
    assert not list(tmp_path.iterdir())


def test_a_contact_sheet_has_durations_and_every_word(tmp_path, monkeypatch):
    marks, draw_text = [], ImageDraw.ImageDraw.text

    def note_text(draw, position, text, colour, text_font):
        marks.append(Mark(*draw.textbbox(position, text, text_font), text))
        draw_text(draw, position, text, colour, text_font)

    monkeypatch.setattr(ImageDraw.ImageDraw, "text", note_text)
    cells = {name: text[:400] for name, text in LONG_CELLS.items()}
    shots = [Shot("a", duration=2.5, **cells), *(Shot(name) for name in "bcd")]
    story = story_of(tmp_path / "s", shots, repeat(write_picture(tmp_path / "a.png")))
    export(story, tmp_path / "sheet.png", ExportOptions())
    text = text_of([marks])
    assert ("2.5 s" in text, "4 shots · 8.5 s" in text) == (True, True)
    for name in ("scene", "number", "action", "dialogue"):
        assert "".join(cells[name].split()) in "".join(text.split())
    with Image.open(tmp_path / "sheet.png") as sheet:
        assert all(mark.right < sheet.width and mark.top < sheet.height for mark in marks)
        is_picture = (np.asarray(sheet) == (0x60, 0x70, 0x80)).all(2)
    assert all(is_picture[m.bottom : m.top, m.left : m.right].mean() < 0.1 for m in marks)
    assert not [pair for pair in combinations(marks, 2) if pair[0].overlaps(pair[1])]
