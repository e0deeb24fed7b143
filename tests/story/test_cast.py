import pytest
import torch

from animegamer_core.media.picture_tensors import match_colours
from animegamer_core.script.people import names_in
from animegamer_core.script.sheets import CharacterSheet, Sheets
from animegamer_core.script.shot import Shot
from animegamer_core.script.shot_list import parse_list
from animegamer_core.story.cast import sheets_by_shot
from animegamer_core.story.continuity import turns_in_scene
from tests.flat_colours import play

CAST = Sheets(characters=(CharacterSheet("Ana"), CharacterSheet("Ben")))


def test_names_are_whole_words_in_order():
    names = ["Ana", "Ana Rose", "Ben", "ミラ"]
    assert names_in("BEN's banana for Ana Rose, とミラが", names) == ["Ben", "Ana Rose", "ミラ"]


def test_pronouns_keep_to_the_descriptions():
    cast = Sheets(
        characters=(CharacterSheet("Ana", (), "a girl"), CharacterSheet("Ben", (), "a boy"))
    )
    lines = "Ana waves", "Ben sits", "She hugs Ben", "they go", "Close-up of his face", "Rain"
    found = [
        [sheet.name for sheet in each]
        for each in sheets_by_shot(cast, ((Shot(line), line) for line in lines))
    ]
    assert found == [["Ana"], ["Ben"], ["Ana", "Ben"], ["Ana", "Ben"], ["Ben"], []]


@pytest.mark.parametrize(
    ("line", "going_on_with"),
    [
        ("Ana sits", 2),
        ("Ana sits; Scene: 1", 2),
        ("Ana sits; Scene: 2", 0),
        ("Ben sits", 0),
        ("Ben sits; Transition: Continue", 2),
        ("Ana sits; Transition: cut", 0),
    ],
)
def test_where_a_scene_begins(tmp_path, line, going_on_with):
    script = parse_list(f"Ana waves; Scene: 1\nshe runs\n{line}").read(None, CAST.people).script
    played = [(turn.shot, turn.instruction) for turn in play(tmp_path, script)[0].turns()]
    assert turns_in_scene(played, [True, True], CAST) == going_on_with


def test_colour_matching_undoes_a_drift():
    first = 0.2 + 0.5 * torch.rand(1, 8, 8, 3, generator=torch.Generator().manual_seed(0))
    drifted = first * torch.tensor([1.2, 1.0, 0.7]) + 0.05
    torch.testing.assert_close(match_colours(drifted, first, 1), first)
    torch.testing.assert_close(match_colours(drifted, first, 0.5), (first + drifted) / 2)
