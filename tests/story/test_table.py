import pytest
from hypothesis import given
from hypothesis import strategies as st

from animegamer_core import AnimeGamerError
from animegamer_core.story.clip_table import ClipRow, read_table, write_table
from animegamer_core.story.labels import ClipLabels
from animegamer_core.story.stats import StatChanges
from tests.lines import RUN
from tests.story.strategies import instructions, phrases

points = st.integers(-5, 5)
labels = st.builds(
    lambda instruction, *rest: ClipLabels(instruction, instruction.cast, *rest),
    instructions,
    st.integers(1, 5),
    st.builds(StatChanges, points, points, points),
    st.integers(0, 4),
)
rows = st.builds(ClipRow, st.sampled_from(["a.mp4", "片段/b, c.mkv"]), phrases, st.none() | labels)


@given(st.lists(rows, max_size=4))
def test_a_table_reads_back(tmp_path_factory, written):
    path = tmp_path_factory.mktemp("table") / "clips.csv"
    write_table(path, written)
    assert read_table(path) == written


def test_a_table_as_a_spreadsheet_saves_it_reads_like_a_clean_one(tmp_path):
    (tmp_path / "clean.csv").write_text(f"clip,instruction,motion\nclips/a.mp4,{RUN},4\n")
    saved = f'My clips;;\r\nMotion; Clip ;INSTRUCTION\r\n;;\r\n4,0;clips\\a.mp4;"{RUN}"\r\n'
    (tmp_path / "saved.csv").write_bytes(saved.encode("utf-16"))
    assert read_table(tmp_path / "saved.csv") == read_table(tmp_path / "clean.csv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,text\na,b", "no header row"),
        (f"clip,instruction,motion\na.mp4,{RUN},9", "Line 2: The 'motion' cell is '9'"),
        (f"clip,instruction\na.mp4,{RUN},extra", "Line 2: there are more cells"),
    ],
    ids=range(3),
)
def test_mistakes_are_named(tmp_path, text, message):
    (tmp_path / "clips.csv").write_text(text)
    with pytest.raises(AnimeGamerError, match=message):
        read_table(tmp_path / "clips.csv")
