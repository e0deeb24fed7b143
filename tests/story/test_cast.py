from pathlib import Path

import pytest
import torch

from animegamer_core.media.pictures import match_colours
from animegamer_core.story.cast import Cast, CastSheet, described, names_in
from animegamer_core.story.continuity import scene_so_far
from animegamer_core.story.lists.shot_list import parse_script
from animegamer_core.story.reuse import Method, Run
from animegamer_core.story.story import Story

CLIP = next((Path(__file__).parents[1] / "fixtures/story-1/turns").glob("*.mp4"))
CAST = Cast((CastSheet("Ana"), CastSheet("Ben")))


def test_names_are_whole_words_in_order():
    names = ["Ana", "Ana Rose", "Ben", "ミラ"]
    assert names_in("BEN's banana for Ana Rose, とミラが", names) == ["Ben", "Ana Rose", "ミラ"]


def test_pronouns_keep_to_the_descriptions():
    cast = Cast((CastSheet("Ana", "a girl"), CastSheet("Ben", "a boy")))
    lines = "Ana waves", "Ben sits", "She hugs Ben", "they go", "Close-up of his face", "Rain"
    found = [[sheet.name for sheet in each] for each in cast.in_each((line, {}) for line in lines)]
    assert found == [["Ana"], ["Ben"], ["Ana", "Ben"], ["Ana", "Ben"], ["Ben"], []]


def test_words_that_the_prompt_has_are_not_added_again():
    prompt = described("Ana waves", sheets := [CastSheet("Ana", "a girl", "ana_v1")])
    assert described(prompt, sheets) == prompt == "ana_v1, Ana waves. Ana: a girl."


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
    run = Run(parse_script(f"Ana waves; Scene: 1\nshe runs\n{line}"), 0, Method("", ""))
    story = run.advance(Story(tmp_path), 0)
    for index in (1, 2):
        story = run.advance(story.record(story.cue.line.instruction, video=CLIP).uncued(), index)
    assert len(scene_so_far(story, story.cue.line.instruction, CAST)) == going_on_with


def test_colour_matching_undoes_a_drift():
    first = 0.2 + 0.5 * torch.rand(1, 8, 8, 3, generator=torch.Generator().manual_seed(0))
    drifted = first * torch.tensor([1.2, 1.0, 0.7]) + 0.05
    torch.testing.assert_close(match_colours(drifted, first, 1), first)
    torch.testing.assert_close(match_colours(drifted, first, 0.5), (first + drifted) / 2)
