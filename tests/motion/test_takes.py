"""Takes that are easy to misread: climbs, push-ups, T-poses, odd names and damaged files."""

import re
from dataclasses import replace

import numpy as np
import pytest
import torch

from animegamer_core.errors import AnimeGamerError
from animegamer_core.skeleton.anatomy import anatomy_in, up_axis_of
from animegamer_core.skeleton.bvh import read_bvh, read_bvh_with_remarks, write_bvh
from animegamer_core.skeleton.openpose import Camera, keypoints
from tests.motion.rigs import FRAME_COUNT, RIGS, bvh_text, performance

pytestmark = pytest.mark.filterwarnings("ignore:Gimbal lock")
TEXT = bvh_text(RIGS["Mixamo"], performance())
TIME = torch.linspace(0, 1, FRAME_COUNT)[:, None]
UP = torch.tensor([0.0, 1, 0])
FACE_DOWN = torch.tensor([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])  # This also turns Y up into Z up.


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("takes") / "take.bvh"


@pytest.fixture(scope="module")
def take(path):
    path.write_text(TEXT)
    return read_bvh(path)


@pytest.mark.parametrize("lift", [320 * TIME, 2000 * (1 - TIME**2)], ids=["climb", "fall"])
def test_the_camera_follows_a_climb_or_a_fall_at_full_size(take, lift):
    level, moved = (
        keypoints(each, Camera())[:, 1:14, 1]
        for each in (take, replace(take, root=take.root + lift * UP))
    )
    assert 0 < moved.min() < moved.max() < 512
    torch.testing.assert_close(moved.std(1), level.std(1), atol=0, rtol=0.03)


def test_the_camera_stays_at_one_height_for_a_small_jump(take):
    jump = replace(take, root=take.root + 160 * TIME * (1 - TIME) * UP)
    neck = keypoints(jump, Camera())[:, 1, 1]
    assert neck[0] - neck.min() == pytest.approx(0.4 / 2.4 * 512, rel=0.05)


@pytest.mark.parametrize("hips_z", [90, 100])
@pytest.mark.parametrize("kind", ["push-up", "swim"])
def test_a_figure_that_lies_along_z_keeps_y_up(take, kind, hips_z):
    if kind == "push-up":
        take = replace(take, rotations=take.rotations[:1].expand_as(take.rotations))
    height = (kind == "push-up") * (30 + 5 * (6 * TIME).sin())
    root = height * UP + torch.tensor([0, 0, hips_z])
    assert up_axis_of(replace(take.rotated(FACE_DOWN), root=root)) == "Y"


def test_travel_or_a_planted_foot_shows_z_up_despite_the_rest_pose(take):
    assert up_axis_of(take.rotated(FACE_DOWN)) == "Z"
    assert up_axis_of(take[:1].rotated(FACE_DOWN)) == "Z"


@pytest.mark.parametrize(("axes", "fps"), [("world", 10), ("random", 12), ("random", 120)])
def test_a_leading_t_pose_is_found_at_any_rate_and_with_any_rest_pose(path, axes, fps):
    lines, still_lines = (
        bvh_text(RIGS["SMPL"], performance(is_still=is_still), axes=axes, fps=fps).splitlines()
        for is_still in (False, True)
    )
    lines[-FRAME_COUNT] = still_lines[-FRAME_COUNT]
    path.write_text("\n".join(lines))
    assert read_bvh(path).calibration_frame_count == 1


def test_an_ordinary_pose_before_a_snap_is_kept(take, path):
    rotations = take.rotations[:1].repeat(FRAME_COUNT, 1, 1, 1)
    rotations[1:, take.skeleton.names.index("m:RightArm")] = FACE_DOWN
    write_bvh(path, replace(take, rotations=rotations))
    assert read_bvh(path).calibration_frame_count == 0


@pytest.mark.parametrize(
    "prefix", ["Char_R_", "Mr_L_", "LeftEye", "Head_Chef_", "Big_Foot_", "右京"]
)
def test_a_side_or_a_part_in_the_characters_name_is_ignored(take, prefix):
    names = tuple(
        name.replace("m:", prefix if joint else "")  # The root often lacks it.
        for joint, name in enumerate(take.skeleton.names)
    )
    renamed = replace(take, skeleton=replace(take.skeleton, names=names))
    assert anatomy_in(renamed) == anatomy_in(take)


@pytest.mark.parametrize(
    "text",
    [TEXT[:-60], TEXT.rpartition(" ")[0] + " -", TEXT[:-60] + "\0" * 60],
    ids=["row", "sign", "zeros"],
)
def test_a_last_row_that_is_cut_short_is_left_out(take, path, text):
    path.write_text(text)
    motion, (remark,) = read_bvh_with_remarks(path)
    assert torch.equal(motion.positions(), take[:-1].positions())
    assert "last row is cut short" in remark


def test_a_single_pose_needs_no_frame_time(take, path):
    text = "\n".join(TEXT.splitlines()[: 1 - FRAME_COUNT])
    path.write_text(re.sub(r"Frames: .*\n.*", "Frames: 1\nFrame Time: 0", text))
    pose = read_bvh(path)
    assert pose.fps == 30
    np.testing.assert_allclose(pose.positions(), take[:1].positions(), atol=1e-3)


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (b"Kaydara FBX Binary  \0\x1a\0" + bytes(range(256)), "an FBX"),
        (b"; FBX 7.4.0 project file\n", "an FBX"),
        (b"glTF\2\0\0\0" + bytes(range(256)), "a binary"),
    ],
    ids=["binary FBX", "text FBX", "glTF"],
)
def test_another_format_is_told_to_be_exported_as_bvh(path, data, kind):
    path.write_bytes(data)
    with pytest.raises(AnimeGamerError, match=f"is {kind} file.*export it as BVH"):
        read_bvh(path)
