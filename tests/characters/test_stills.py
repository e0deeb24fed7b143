from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from animegamer_core.footage.dataset_builder import DatasetOptions, make_dataset
from animegamer_core.footage.pose_transfer import PoseTransfer, nearest_pose
from animegamer_core.footage.stills import read_figure
from animegamer_core.media.pictures import enlarge, to_rgb
from animegamer_core.media.plates import same_colour
from animegamer_core.media.video import read_video
from animegamer_core.starter.actions import ACTIONS
from animegamer_core.starter.costumes import CAST
from animegamer_core.starter.judge import judge
from animegamer_core.starter.lora_characters import LORA_COSTUMES
from animegamer_core.starter.lora_places import harbour_picture
from animegamer_core.starter.lora_stills import write_stills
from animegamer_core.starter.sprites import SpritePose, sprite

PIP = LORA_COSTUMES["Pip"]
STRIDE = SpritePose(feet=((-3, 0), (3, 0)))


def cropped(picture):
    image = Image.fromarray(picture * (picture[..., 3:] > 0))  # with no hidden colours
    return np.array(image.crop(image.getbbox()))


def staged(costume, pose, facing=1):
    return np.pad(sprite(costume, "", pose)[:, ::facing], ((20, 8), (30, 26), (0, 0)))


@pytest.mark.parametrize("scale", [1, 5, 12])
@pytest.mark.parametrize("flatten", [np.copy, to_rgb])
def test_pixel_art_is_cut_out_pixel_for_pixel(tmp_path, scale, flatten):
    Image.fromarray(flatten(enlarge(sprite(PIP, "", STRIDE), scale))).save(tmp_path / "a.png")
    figure = read_figure(tmp_path / "a.png").at_height(31)
    np.testing.assert_array_equal(figure, cropped(sprite(PIP, "", STRIDE)))


def test_other_art_is_brought_to_the_height_of_the_cast(tmp_path):
    picture = Image.fromarray(to_rgb(np.pad(sprite(PIP, "", STRIDE), ((4, 4), (0, 0), (0, 0)))))
    picture.resize((611, 677), Image.Resampling.BICUBIC).save(tmp_path / "a.jpg")
    assert len(read_figure(tmp_path / "a.jpg").at_height(31)) == 31


@pytest.mark.parametrize("action", ACTIONS)
def test_a_still_takes_the_pose_of_the_actor(action):
    actor, pose = CAST["Kiko"], ACTIONS[action].poses[0]
    actor_frames = np.stack([staged(actor, each.poses[0]) for each in ACTIONS.values()])
    pair = nearest_pose(cropped(sprite(PIP, "", SpritePose())), actor_frames)
    posed, truth = PoseTransfer([pair]).redraw(staged(actor, pose, -1)), staged(PIP, pose, -1)
    assert same_colour(posed, truth)[truth[..., 3] > 0].mean() > 0.8


@pytest.mark.slow
def test_the_world_makes_labelled_clips_from_stills(starter, tmp_path):
    few_words = {"characters": ("Kiko",), "actions": {"run": 1}, "places": ("town",)}
    vocabulary = replace(starter.spec.vocabulary, **few_words, times=("day",))
    world = replace(starter, spec=replace(starter.spec, vocabulary=vocabulary))
    write_stills(tmp_path / "art", "Pip")
    Image.fromarray(harbour_picture("ship", "day")).save(tmp_path / "art/busy.png")
    out = tmp_path / "set"
    options = DatasetOptions("Pip", "Pip runs in the town")
    made = make_dataset(world, tmp_path / "art", out, options, lambda *_: None)
    assert made.remarks[0].startswith("Your labels were not needed")
    assert made.remarks[1].startswith("These pictures were not used: busy.png.")
    assert {clip.motion for clip in made.clips} == {1, 2, 3, 4, 5}
    for clip in made.clips[:5]:
        verdict = judge(read_video(out / clip.clip), CAST | LORA_COSTUMES)
        assert (str(verdict.cast[0]), verdict.action, verdict.motion) == ("Pip", "run", clip.motion)
