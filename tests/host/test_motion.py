import shutil

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from animegamer_core.media.video import read_video
from tests.host.graphs import node, ours
from tests.host.templates import POSE_VIDEO
from tests.host.test_steering import continued, controlled

CAMERA = {"width": 192, "height": 128, "fps": 8, "angle": 80, "tilt": 0, "zoom": 1, "follow": True}


def posed(text="a happy bow"):
    asked = {"emotion": "", "seconds": 1.5, "speed": 0, "seed": 1}
    return {
        "motion": ours("GenerateMotion", text=text, model="built in (non-commercial)", **asked),
        "pose": ours("RenderPose", motion=["motion", 0], **CAMERA),
        "shown": node("PreviewImage", images=["pose", 0]),
    }


def pictures(host, result, name="shown"):
    return np.stack([Image.open(host.clip(each)) for each in result.shown(name, "images")])


def test_the_template_runs_as_it_is(comfy, host):
    comfy.load_template(POSE_VIDEO)
    assert comfy.run() == "ok"
    frames = read_video(next((host.base / "output/motion").glob("*.mp4")))
    assert frames.shape == (64, 512, 512, 3)
    assert 0.005 < (frames.max(-1) > 60).mean() < 0.1
    expect(comfy.page.locator(".animegamer-notes").first).to_contain_text("Non-commercial")


def test_a_saved_motion_loads_and_the_host_reads_its_keypoints(host):
    drawn = {"draw_body": True, "draw_hands": True, "draw_face": True, "draw_feet": False}
    drawn |= {"stick_width": 2, "face_point_size": 1, "score_threshold": 0.3, "draw_head": True}
    graph = posed() | {
        "save": ours("SaveBvh", motion=["motion", 0], filename_prefix="takes/bow"),
        "theirs": node("SDPoseDrawKeypoints", keypoints=["pose", 1], **drawn),
        "shown too": node("PreviewImage", images=["theirs", 0]),
    }
    result = host.run(graph)
    mine, theirs = (pictures(host, result, name).any(-1) for name in ("shown", "shown too"))
    assert (mine & theirs).sum() > 0.8 * mine.sum()

    shutil.copy(host.base / "output/takes/bow_00001_.bvh", host.base / "input/bow.bvh")
    loaded = host.run(posed() | {"motion": ours("LoadBvh", file="bow.bvh")})
    assert (pictures(host, loaded).any(-1) != mine).mean() < 1e-3
    outside = posed() | {"motion": ours("LoadBvh", file="../output/takes/bow_00001_.bvh")}
    assert "input folder" in host.run(outside).error


def test_pose_frames_are_a_guide_for_a_continuation(host, name):
    plain = host.recorded_frames(continued(name))
    graph = controlled(continued(name), "more", guide_frames=["pose", 0], guide_by="as it is")
    guided = host.recorded_frames(graph | posed())
    assert len(guided) == 12
    assert not np.array_equal(guided[:6], plain)


def test_new_wording_asks_before_the_encoder_is_downloaded(host, host_hub):
    host_hub.repos["sentence-transformers/all-MiniLM-L6-v2"] = {"model.safetensors": b"0" * 9}
    assert "Nothing was downloaded" in host.run(posed("she curtsies")).error
