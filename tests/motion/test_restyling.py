from dataclasses import replace
from random import Random

import pytest
import torch
from scipy.spatial.transform import Rotation

from animegamer_core.play.motion_generation import MotionRequest
from animegamer_core.skeleton.anatomy import anatomy_of
from animegamer_core.skeleton.features import HEIGHT, local_joint_positions
from animegamer_core.training.motion.library import MotionClip
from animegamer_core.training.motion.restyling import Restyler
from animegamer_core.training.motion.windows import WindowSampler

FRAMES = 30  # all of a clip, so that it has one window


def leaning(motion):
    """Bends a motion at the waist and the thighs, which lifts the feet."""
    rotations, thighs = (
        motion.rotations.clone(),
        [leg[0] for leg in anatomy_of(motion.skeleton).legs],
    )
    joints = [motion.skeleton.names.index("Spine"), *thighs]
    rotations[:, joints] @= torch.tensor(Rotation.from_euler("z", 0.5).as_matrix()).float()
    return replace(motion, rotations=rotations)


def window_of(clip):
    return WindowSampler([clip], FRAMES, (1.0,)).centre_windows()[0]


def restyler_of(clips):
    return Restyler(WindowSampler(clips, FRAMES, (1.0,)))


def body(window):
    return local_joint_positions(window.features[None], window.clip.motion.skeleton)[0]


def floor(window):
    soles = body(window)[:, anatomy_of(window.clip.motion.skeleton).soles]
    return window.features[:, HEIGHT] + soles[..., 1].amin(1)


@pytest.fixture(scope="module")
def clips(generator, walk):
    """Only the walk was recorded leaning."""
    wave = generator.generate(MotionRequest("wave both hands", seconds=2), seed=0)
    return [
        MotionClip("walk", "plain", walk),
        MotionClip("walk", "leaning", leaning(walk)),
        MotionClip("wave", "plain", wave),
    ]


def test_a_made_up_pair_takes_the_styles_posture_and_stays_on_its_feet(clips):
    wave = clips[2].motion
    made_up = restyler_of(clips).made_up_window("wave", "leaning", Random(0))
    assert (made_up.clip.action, made_up.clip.style) == ("wave", "leaning")
    plain, true = window_of(clips[2]), window_of(MotionClip("wave", "leaning", leaning(wave)))
    assert (body(made_up) - body(true)).norm() < 0.4 * (body(plain) - body(true)).norm()
    torch.testing.assert_close(floor(made_up), floor(plain))


def test_only_the_pairs_that_were_not_recorded_are_made_up(clips):
    restyler = restyler_of(clips)
    assert (restyler.missing_styles("walk"), restyler.missing_styles("wave")) == ([], ["leaning"])


def test_a_made_up_gait_takes_its_style_mostly_from_other_gaits(clips, generator):
    """Only the walk leans in this style, so a plain mean over actions would halve the lean."""
    run = generator.generate(MotionRequest("run", seconds=2), seed=0)
    upright_wave = replace(clips[2], style="leaning")
    restyler = restyler_of([*clips, upright_wave, MotionClip("run", "plain", run)])
    made_up = restyler.made_up_window("run", "leaning", Random(0))
    plain, true = (window_of(MotionClip("run", "", each)) for each in (run, leaning(run)))
    made_up_pose, plain_pose, true_pose = (body(each).mean(0) for each in (made_up, plain, true))
    assert (made_up_pose - true_pose).norm() < 0.3 * (plain_pose - true_pose).norm()
