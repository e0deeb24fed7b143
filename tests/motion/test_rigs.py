"""Other tools' rigs, through Render Pose, Save BVH and Generate Motion."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from torch.nn import functional as F

from animegamer_core.errors import AnimeGamerError
from animegamer_core.play.motion_generation import MotionRequest
from animegamer_core.skeleton.anatomy import anatomy_in, up_axis_of, with_y_up
from animegamer_core.skeleton.bvh import read_bvh, write_bvh
from animegamer_core.skeleton.features import from_features
from animegamer_core.skeleton.openpose import Camera, keypoints
from animegamer_core.skeleton.retargeting import retargeted
from tests.motion.rigs import LIMB_LANDMARKS, RIGS, Rig, bvh_text, performance

pytestmark = pytest.mark.filterwarnings("ignore:Gimbal lock")
STANDING = performance()


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("rigs") / "take.bvh"

    def load(text, encoding="utf-8"):
        path.write_text(text, encoding)
        return read_bvh(path)

    return load


def true_limbs(pose):
    return torch.tensor(np.stack([pose[name][1] for name in LIMB_LANDMARKS], 1)).float()


def found_limbs(motion):
    motion = with_y_up(motion.with_tips_as_joints())
    anatomy = anatomy_in(motion)
    joints = [joint for limb in (*anatomy.arms[::-1], *anatomy.legs[::-1]) for joint in limb]
    return motion.positions()[:, joints] * anatomy.metres_per_unit * 100


def bone_angles(limbs, other_limbs):
    bones = (each.unflatten(1, (4, 3)).diff(dim=2) for each in (limbs, other_limbs))
    return F.cosine_similarity(*bones, dim=-1).clamp(max=1).acos().rad2deg()


@pytest.mark.parametrize("rig", RIGS)
def test_each_rig_is_drawn_as_the_same_figure_and_is_saved_whole(load, tmp_path, rig):
    motion = load(bvh_text(RIGS[rig], STANDING))
    torch.testing.assert_close(found_limbs(motion), true_limbs(STANDING), atol=0.05, rtol=0)
    points = keypoints(motion, Camera(angle=0))
    nose, neck, right_wrist, left_wrist, ankle = (points[:, n] for n in (0, 1, 4, 7, 10))
    assert (left_wrist[:, 0] > neck[:, 0]).all()
    assert (left_wrist[:, 1] < neck[:, 1]).all()
    assert (right_wrist[:, 1] > neck[:, 1]).all()
    nose_rise = (neck - nose)[:, 1] / (ankle - neck)[:, 1]
    assert 0.1 < nose_rise.min() < nose_rise.max() < 0.2
    write_bvh(tmp_path / "saved.bvh", motion)
    saved = read_bvh(tmp_path / "saved.bvh")
    assert saved.skeleton.names == motion.skeleton.names
    torch.testing.assert_close(saved.positions(), motion.positions(), atol=0.01, rtol=0)


@pytest.mark.parametrize("rig", [rig for rig in RIGS if rig != "DAZ"])
def test_the_limbs_are_found_in_a_t_pose_where_nothing_bends(load, rig):
    pose = performance(is_still=True)
    motion = load(bvh_text(RIGS[rig], pose))
    torch.testing.assert_close(found_limbs(motion), true_limbs(pose), atol=0.05, rtol=0)


@settings(max_examples=30)
@given(
    st.sampled_from(list(RIGS)),
    st.sampled_from([(0, 0), (1, 0), (0, 1), (1, 1)]),
    st.sampled_from([0, 90, 180, 225]),
    st.fixed_dictionaries(
        {
            "unit": st.sampled_from([0.1, 1, 2.54, 100]),
            "z_up": st.booleans(),
            "axes": st.sampled_from(["world", "Y up", "random"]),
            "order": st.permutations("XYZ").map("".join),
            "positions": st.sampled_from(["where needed", "first", "last", "added"]),
            "fps": st.sampled_from([24, 120, 240]),
        }
    ),
)
def test_no_way_of_exporting_changes_where_the_limbs_are(load, rig, lying, towards, options):
    # Nothing shows which way is up if neither the take nor its rest pose stands.
    assume(lying != (1, 1) or options["axes"] == "world")
    pose = performance(lying, towards)
    motion = load(bvh_text(RIGS[rig], pose, **options))
    torch.testing.assert_close(found_limbs(motion), true_limbs(pose), atol=0.1, rtol=0)


@pytest.mark.parametrize("towards", [0, 90, 180])
@pytest.mark.parametrize("lying", [(1, 0), (1, 1)], ids=["gets up", "stays down"])
def test_a_lying_figure_is_drawn_lying_and_in_a_narrow_frame(load, lying, towards):
    motion = load(bvh_text(RIGS["Mixamo"], performance(lying, towards)))
    for follows in (True, False):
        points = keypoints(motion, Camera(288, 512, angle=90 - towards % 180, follows=follows))
        body = points[:, 1:14, :2]
        assert ((body > 0) & (body < torch.tensor([288, 512]))).all()
        across, down = (body[:, 9] - body[:, 0]).abs().T
        assert across[0] > 2 * down[0]
        assert (down[-1] > 3 * across[-1]) == (lying[1] == 0)


def test_a_chosen_up_axis_overrules_the_guess(load):
    motion = load(bvh_text(RIGS["Mixamo"], STANDING, z_up=True))
    assert up_axis_of(motion) == "Z"
    neck_heights = (
        keypoints(replace(motion, up_axis=axis).at_rate(16), Camera())[0, [10, 1], 1].diff().abs()
        for axis in "YZ"
    )
    assert next(neck_heights) < next(neck_heights) / 3


def test_the_top_of_the_head_is_not_taken_for_a_head_of_another_name(load):
    motion = load(bvh_text(RIGS["Mixamo"], STANDING).replace("m:Head\n", "m:Skull\n"))
    assert motion.skeleton.names[anatomy_in(motion).head] == "m:Skull"


def test_japanese_names_are_read_in_shift_jis(load):
    motion = load(bvh_text(RIGS["MMD"], STANDING), "cp932")
    assert "左手首" in motion.skeleton.names


def test_a_t_pose_before_the_take_is_saved_but_not_drawn(load):
    lines = bvh_text(RIGS["Mixamo"], STANDING).splitlines()
    plain = load("\n".join(lines))
    lines[-len(plain)] = " ".join("0" for _ in lines[-1].split())
    motion = load("\n".join(lines))
    assert (plain.calibration_frame_count, motion.calibration_frame_count) == (0, 1)
    assert motion.root[0].tolist() == [0, 0, 0]
    drawn = keypoints(motion.at_rate(60), Camera())
    assert torch.equal(drawn[0], drawn[2])
    torch.testing.assert_close(
        drawn[2:], keypoints(plain[1:].at_rate(60), Camera()), atol=1, rtol=0
    )


def test_a_rig_with_no_sides_is_told_how_to_name_them(load, generator):
    motion = load(bvh_text(Rig(("A", "B"), RIGS["SMPL"].chains), STANDING))
    with pytest.raises(AnimeGamerError, match=r"The reference can't be used.*by their sides"):
        generator.generate(MotionRequest(reference=motion), 0)


@pytest.mark.parametrize("rig", RIGS)
def test_retargeting_keeps_each_bones_direction_and_the_feet_on_the_floor(load, generator, rig):
    model = generator.model
    mean_pose = from_features(model.network.mean[None], model.metadata.skeleton)
    take = load(bvh_text(RIGS[rig], STANDING, unit=2.54, z_up=True, axes="random"))
    motion = retargeted(take, mean_pose, "It")
    assert motion.skeleton == model.metadata.skeleton
    assert bone_angles(found_limbs(motion), true_limbs(STANDING)).max() < 0.5
    assert -3 < motion.positions()[..., 1].min() < 8
    assert motion.root[-1, 2] - motion.root[0, 2] == pytest.approx(30, abs=3)


def test_a_take_under_other_names_is_retargeted_to_itself(generator, walk):
    names = tuple(f"take:{name}" for name in walk.skeleton.names)
    take = replace(walk, skeleton=replace(walk.skeleton, names=names))
    mean_pose = from_features(generator.model.network.mean[None], walk.skeleton)
    errors = (retargeted(take, mean_pose, "It").positions() - walk.positions()).norm(dim=-1)
    assert errors.mean() < 4  # in cm


def test_an_artists_own_rig_is_a_reference_and_a_start(load, generator, walk):
    take = load(bvh_text(RIGS["MotionBuilder"], STANDING))
    followed_on = generator.generate(MotionRequest("walk", seconds=0.5, start=take), 0)
    assert bone_angles(found_limbs(followed_on)[:1], true_limbs(STANDING)[-1:]).max() < 0.5
    names = tuple(f"take:{name}" for name in walk.skeleton.names)
    take = replace(walk, skeleton=replace(walk.skeleton, names=names))
    cleaned = generator.generate(MotionRequest(reference=take), 1)
    assert bone_angles(found_limbs(cleaned), found_limbs(walk)).mean() < 10


def test_a_reference_that_the_model_stands_up_is_remarked_on(load, generator):
    for lying in (0, 1):
        take = load(bvh_text(RIGS["Mixamo"], performance((lying, lying))))
        request = MotionRequest(reference=take)
        remarks = generator.remarks(request, generator.generate(request, 0))
        assert any("lies down" in remark for remark in remarks) == bool(lying)
