import pytest
from hypothesis import given
from hypothesis import strategies as st

from animegamer_core.errors import AnimeGamerError
from animegamer_core.script.keys import KEYS, parse_keys, write_keys
from animegamer_core.script.shot_list import parse_script
from tests.lines import WAVE


@given(st.lists(st.sampled_from(KEYS), max_size=240))
def test_a_track_reads_back(keys):
    assert parse_keys(write_keys(keys)) == tuple(keys)


@pytest.mark.parametrize("text", ["right x2, jump", "Right×2；SPACE", "2x → jump.", "d d\njump"])
def test_a_track_is_read_as_people_write_it(text):
    assert parse_keys(text) == ("right", "right", "jump")


@pytest.mark.parametrize(
    "text", ["rihgt", "left x0", "left x999999999999", "2 left 2", "up " * 9999]
)
def test_a_bad_track_is_refused(text):
    with pytest.raises(AnimeGamerError, match=r"like 'right x6, jump'|last for over 240"):
        parse_keys(text)


def test_keys_are_only_a_label_until_a_line_continues(starter):
    first, second = parse_script(f"{WAVE}; Keys: W, then B\ncontinue; Keys: up", starter.lexicon)
    assert second.instruction == first.instruction
    assert second.cells == {"transition": "continue", "keys": "up"}
    with pytest.raises(AnimeGamerError, match="Line 2: Can't read the keys"):
        parse_script(f"{WAVE}\nContinue; Keys: W, then B", starter.lexicon)
