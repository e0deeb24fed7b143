import re
from dataclasses import replace
from itertools import permutations

import bvhio
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from animegamer_core.errors import AnimeGamerError
from animegamer_core.skeleton.anatomy import anatomy_of, mapped_to_skeleton
from animegamer_core.skeleton.bvh import read_bvh, read_bvh_with_remarks, write_bvh
from animegamer_core.skeleton.openpose import Camera, keypoints

ARM = """HIERARCHY
ROOT Hips
{
\tOFFSET 0 0 0
\tCHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
\tJOINT Arm
\t{
\t\tOFFSET 1 2 3
\t\tCHANNELS 3 Zrotation Xrotation Yrotation
\t\tJOINT Hand
\t\t{
\t\t\tOFFSET 4 0 1
\t\t\tCHANNELS 3 Zrotation Xrotation Yrotation
\t\t\tEnd Site
\t\t\t{
\t\t\t\tOFFSET 1 0 0
\t\t\t}
\t\t}
\t}
}
MOTION
Frames: 2
Frame Time: 0.04
1 2 3 10 20 30 40 50 60 0 0 0
2 2.5 3 -70 15 100 5 -45 170 0 0 0
"""


def by_bvhio(path, frames):
    root = bvhio.readAsHierarchy(str(path))
    poses = (root.loadPose(frame) for frame in range(frames))
    return np.array([[joint.PositionWorld for joint, *_ in pose.layout()] for pose in poses])


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("bvh") / "舞.bvh"


def test_another_library_finds_the_same_joints_in_our_file(walk, path):
    write_bvh(path, walk)
    np.testing.assert_allclose(by_bvhio(path, len(walk)), walk.positions(), atol=0.02)  # in cm
    again = read_bvh(path)
    torch.testing.assert_close(again.positions(), walk.positions(), atol=0.01, rtol=0)
    assert (again.fps, again.skeleton.names) == (30, walk.skeleton.names)


@pytest.mark.parametrize("order", list(permutations("XYZ")), ids="".join)
def test_every_rotation_order_is_read_as_another_library_reads_it(path, order):
    channels = " ".join(f"{axis}rotation" for axis in order)
    path.write_text(ARM.replace("Zrotation Xrotation Yrotation", channels))
    np.testing.assert_allclose(read_bvh(path).positions(), by_bvhio(path, 2), atol=1e-4)


def test_hips_that_travel_under_a_root_that_travels_become_the_root(path):
    text = ARM.replace("CHANNELS 3", "CHANNELS 6 Xposition Yposition Zposition", 1)
    path.write_text(text.replace("30 40", "30 1 2 3 40").replace("100 5", "100 2 7 3 5"))
    motion = read_bvh(path)
    assert motion.skeleton.names == ("Arm", "Hand")
    np.testing.assert_allclose(motion.positions(), by_bvhio(path, 2)[:, 1:], atol=1e-4)


@pytest.mark.parametrize(
    "saved",
    [
        ARM.replace("\n", "\r\n").replace(" ", "\t").encode("utf-8-sig"),
        ARM.replace("\n", "\n\n").encode("utf-16"),
        re.sub(r"\s+{", " {", ARM).lower().encode(),
        ARM.replace(".", ",").replace("Arm", "MOTION 腕").rstrip().encode(),
    ],
    ids=["tabs and CRLF", "UTF-16", "braces beside names", "decimal commas"],
)
def test_a_file_as_tools_really_save_it_reads_like_a_clean_one(path, saved):
    path.write_text(ARM)
    clean = read_bvh(path)
    path.write_bytes(saved)
    assert torch.equal(read_bvh(path).positions(), clean.positions())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("OFFSET 1 2 3", "OFFSET 1 2", "Line 8: there are 2 numbers"),
        ("170", "nan", "Line 25: something on this line is not a number"),
        ("\t}\n}", "\t}", "Line 20: 'MOTION' stands where"),
        ("Frames: 2", "Frames: 30", "Line 25: the file is cut short, after 2 of 30 frames"),
        (" 60 0 0 0\n", " 6\n", "Line 24: there are 9 numbers"),
        ("MOTION", "ROOT Other", "Line 21: a second skeleton"),
        ("3 Zrotation", "3 Wrotation", "Line 9: 'Wrotation' is not a channel"),
        ("3 Zrotation", "3 Zscale", "the joint 'Arm' has a scale other than 1"),
        ("Frames: 2", "Frames: 999999999", "Line 22: the number of frames is"),
        ("0.04", "0", "Line 23: a frame lasts"),
        ("CHANNELS 3 Z", "CHANNELS 3 X", "Line 9: CHANNELS should give the number of the joint's"),
        ("JOINT Hand", "JOINT { OFFSET 0 0 0 CHANNELS", "Line 10: there are 4 numbers"),
        ("170", "1e10", "Line 25: something on this line is not a number, or is far too large"),
    ],
)
def test_a_broken_file_names_its_line(path, old, new, message):
    path.write_text(ARM.replace(old, new))
    with pytest.raises(AnimeGamerError, match=f"舞.bvh: {message}"):
        read_bvh(path)


@pytest.mark.parametrize("declared", [0, 1, 2, 3, 4])
def test_a_miscounted_header_keeps_every_frame_and_is_remarked_on(path, declared):
    path.write_text(ARM.replace("Frames: 2", f"Frames: {declared}"))
    motion, remarks = read_bvh_with_remarks(path)
    assert motion.root.tolist() == [[1, 2, 3], [2, 2.5, 3]]
    assert [f"says {declared} frames" in remark for remark in remarks] == [True] * (declared != 2)


CHANNELS = [f"{axis}{kind}" for kind in ("position", "rotation") for axis in "XYZ"]


@given(
    st.lists(st.lists(st.sampled_from(CHANNELS), unique=True), min_size=2, max_size=2), st.data()
)
def test_any_channels_in_any_order_move_a_joint_as_the_format_says(path, joint_channels, data):
    lines = ["HIERARCHY", "ROOT A {", "OFFSET 0 0 0", "CHANNELS 1 Yrotation"]
    values, place, turn = [0], np.zeros(3), Rotation.identity()
    for channels in [*joint_channels, []]:
        lines += ["JOINT B {", "OFFSET 1 2 3", f"CHANNELS {len(channels)} {' '.join(channels)}"]
        offset, parent_turn = [1, 2, 3], turn
        for channel in channels:
            values.append(value := data.draw(st.integers(5, 175)))
            if channel.endswith("position"):
                offset["XYZ".index(channel[0])] = value
            else:
                turn = turn * Rotation.from_euler(channel[0], value, degrees=True)
        place += parent_turn.apply(offset)
    lines += ["}}}}", "MOTION", "Frames: 1", "Frame Time: 0.1", " ".join(map(str, values))]
    path.write_text("\n".join(lines))
    np.testing.assert_allclose(read_bvh(path).positions()[0, -1], place, atol=1e-3)


def test_a_small_file_cannot_ask_for_gigabytes(path):
    joints = "JOINT B {\nOFFSET 0 0 1 }\n" * 499
    header = f"HIERARCHY\nROOT A {{\nOFFSET 0 0 0\nCHANNELS 1 Xrotation\n{joints}}}\nMOTION\n"
    path.write_text(header + "Frames: 1\nFrame Time: 0.1\n" + "0\n" * 30_000)
    with pytest.raises(AnimeGamerError, match="over 20,000 frames"):
        read_bvh(path)


def test_too_many_joints_are_refused(path):
    joint = "JOINT Finger {\nOFFSET 0 0 1\nCHANNELS 3 Zrotation Xrotation Yrotation }\n"
    path.write_text(ARM.replace("JOINT Hand", joint * 500 + "JOINT Hand"))
    with pytest.raises(AnimeGamerError, match="there are over 500 joints"):
        read_bvh(path)


@given(st.integers(0, len(ARM)), st.integers(0, 40), st.text("{}\n 1-.eJOINT", max_size=4))
def test_any_damage_is_read_or_names_a_line(path, start, length, junk):
    path.write_text(ARM[:start] + junk + ARM[start + length :])
    try:
        outcome = bool(read_bvh(path).positions().isfinite().all())
    except AnimeGamerError as error:
        outcome = "Line " in str(error)
    assert outcome


def test_metres_another_rate_and_z_up_give_the_same_pose(walk, path):
    offsets = tuple(tuple(x / 100 for x in offset) for offset in walk.skeleton.offsets)
    small = replace(walk, skeleton=replace(walk.skeleton, offsets=offsets), root=walk.root / 100)
    write_bvh(path, small.at_rate(120).rotated(torch.tensor([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])))
    other = read_bvh(path).at_rate(30)
    assert anatomy_of(other.skeleton).metres_per_unit == 1
    back = mapped_to_skeleton(other, walk.skeleton, "It")
    torch.testing.assert_close(back.positions(), walk.positions(), atol=0.1, rtol=0)
    torch.testing.assert_close(
        keypoints(other, Camera()), keypoints(walk, Camera()), atol=0.5, rtol=0
    )


def test_limbs_are_found_under_other_names_or_the_lack_is_explained(walk, path):
    def mixamo(name):
        part, _, side = name.partition("_")
        return f"mixamorig:{ {'L': 'Left', 'R': 'Right', '': ''}[side] }{part}"

    renamed = replace(walk.skeleton, names=tuple(map(mixamo, walk.skeleton.names)))
    assert anatomy_of(renamed) == anatomy_of(walk.skeleton)
    path.write_text(ARM)
    with pytest.raises(AnimeGamerError, match="Can't find the skeleton's left foot"):
        keypoints(read_bvh(path), Camera())
    with pytest.raises(AnimeGamerError, match="has another skeleton"):
        mapped_to_skeleton(read_bvh(path), walk.skeleton, "It")
