"""One made-up performance, written as BVH with the joints and the habits of common tools."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

FRAME_COUNT = 16
# Each landmark's parent and its offset from it, in cm, in a T-pose that faces +Z. +X is the left.
_TRUNK = {
    "hips": ("floor", (0, 94, 0)),
    "spine": ("hips", (0, 11, 0)),
    "chest": ("spine", (0, 20, 0)),
    "neck": ("chest", (0, 21, 0)),
    "head": ("neck", (0, 10, 1)),
    "crown": ("head", (0, 17, 0)),
}
_SIDE = {
    "clavicle": ("chest", (4, 16, 0)),
    "shoulder": ("clavicle", (13, 0, 0)),
    "elbow": ("shoulder", (28, 0, 0)),
    "wrist": ("elbow", (25, 0, 0)),
    "finger": ("wrist", (9, 0, 0)),
    "hip": ("hips", (9, -4, 0)),
    "knee": ("hip", (0, -42, 0)),
    "ankle": ("knee", (0, -40, 0)),
    "toes": ("ankle", (0, -6, 13)),
}
LIMB_LANDMARKS = [
    f"{side} {landmark}"
    for landmarks in (("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle"))
    for side in ("right", "left")
    for landmark in landmarks
]  # in the order of OpenPose's keypoints 2 to 13


@dataclass(frozen=True)
class Rig:
    """Chains of joints, as `parent > name=landmark, ...`.

    `elbow/0.5` is a twist bone, halfway to the elbow. `#` stands for each of the `sides`, and a
    joint called `End` is an end site.
    """

    sides: tuple[str, str]
    chains: str


RIGS = {
    "Mixamo": Rig(
        ("Left", "Right"),
        """> m:Hips=hips, m:Spine=spine, m:Spine2=chest, m:Neck=neck, m:Head=head, m:HeadTop=crown
        m:Spine2 > m:#Shoulder=clavicle, m:#Arm=shoulder, m:#ForeArm=elbow, m:#Hand=wrist, \
            m:#HandIndex1=finger
        m:Hips > m:#UpLeg=hip, m:#Leg=knee, m:#Foot=ankle, m:#ToeBase=toes""",
    ),
    "MotionBuilder": Rig(
        ("Left", "Right"),
        """> Reference=floor, Hips=hips, Spine=spine, Spine1=chest, Neck=neck, Head=head
        Spine1 > #Shoulder=clavicle, #Arm=shoulder, #ArmRoll=elbow/0.5, #ForeArm=elbow, \
            #ForeArmRoll=wrist/0.5, #Hand=wrist
        Hips > #HipJoint=hips, #UpLeg=hip, #UpLegRoll=knee/0.5, #Leg=knee, #LegRoll=ankle/0.5, \
            #Foot=ankle, End=toes""",
    ),
    "DAZ": Rig(
        ("l", "r"),
        """> hip=hips, abdomen=spine, chest=chest, neck=neck, head=head
        chest > #Collar=clavicle, #ShldrBend=shoulder, #ShldrTwist=elbow/0.15, \
            #ForearmBend=elbow, #ForearmTwist=wrist/0.1, #Hand=wrist
        hip > #ThighBend=hip, #ThighTwist=knee/0.4, #Shin=knee, #Foot=ankle, #Toe=toes""",
    ),
    "Unreal": Rig(
        ("l", "r"),
        """> root=floor, ik_foot_root=floor
        ik_foot_root > ik_foot_#=ankle
        root > ik_hand_root=floor, ik_hand_gun=floor
        ik_hand_gun > ik_hand_#=wrist
        root > pelvis=hips, spine_01=spine, spine_03=chest, neck_01=neck, head=head
        spine_03 > clavicle_#=clavicle, upperarm_#=shoulder, lowerarm_#=elbow, hand_#=wrist
        lowerarm_# > lowerarm_twist_01_#=wrist/0.6
        pelvis > thigh_#=hip, calf_#=knee, foot_#=ankle, ball_#=toes""",
    ),
    "Biped": Rig(
        ("L", "R"),
        """> Bip01=hips, Bip01 Footsteps=floor
        Bip01 > Bip01 Pelvis=hips, Bip01 Spine=spine, Bip01 Spine1=chest, Bip01 Neck=neck, \
            Bip01 Head=head
        Bip01 Neck > Bip01 # Clavicle=clavicle, Bip01 # UpperArm=shoulder, Bip01 # Forearm=elbow, \
            Bip01 # Hand=wrist
        Bip01 Spine > Bip01 # Thigh=hip, Bip01 # Calf=knee, Bip01 # Foot=ankle, \
            Bip01 # Toe0=toes""",
    ),
    "Rigify": Rig(
        ("L", "R"),
        """> root=floor, DEF-spine=hips, DEF-spine.001=spine, DEF-spine.003=chest, \
            DEF-spine.004=neck, DEF-spine.005=head/0.5, DEF-spine.006=head, End=crown
        root > foot.#=ankle
        DEF-spine.003 > DEF-shoulder.#=clavicle, DEF-upper_arm.#=shoulder, \
            DEF-upper_arm.#.001=elbow/0.33, DEF-upper_arm.#.002=elbow/0.67, DEF-forearm.#=elbow, \
            DEF-forearm.#.001=wrist/0.33, DEF-forearm.#.002=wrist/0.67, DEF-hand.#=wrist
        DEF-spine > DEF-thigh.#=hip, DEF-thigh.#.001=knee/0.5, DEF-shin.#=knee, \
            DEF-shin.#.001=ankle/0.5, DEF-foot.#=ankle, DEF-toe.#=toes""",
    ),
    "MMD": Rig(
        ("左", "右"),
        """> 全ての親=floor, センター=hips, 上半身=spine, 上半身2=chest, 首=neck, 頭=head
        全ての親 > #足IK=ankle
        上半身2 > #肩P=clavicle, #肩=clavicle, #肩C=shoulder, #腕=shoulder, #腕捩=elbow/0.6, \
            #ひじ=elbow, #手捩=wrist/0.6, #手首=wrist
        センター > 下半身=hips
        下半身 > #足=hip, #ひざ=knee, #足首=ankle, #つま先=toes""",
    ),
    "SMPL": Rig(
        ("L", "R"),
        """> Pelvis=hips, Spine1=spine, Spine3=chest, Neck=neck, Head=head
        Spine3 > #_Collar=clavicle, #_Shoulder=shoulder, #_Elbow=elbow, #_Wrist=wrist, #_Hand=finger
        Pelvis > #_Hip=hip, #_Knee=knee, #_Ankle=ankle, #_Foot=toes""",
    ),
    "mocopi": Rig(
        ("l", "r"),
        """> root=hips, torso_1=spine, torso_7=chest, neck_1=neck, neck_2=head/0.5, head=head
        torso_7 > #_shoulder=clavicle, #_up_arm=shoulder, #_low_arm=elbow, #_hand=wrist
        root > #_up_leg=hip, #_low_leg=knee, #_foot=ankle, #_toes=toes""",
    ),
    "ends only as end sites": Rig(
        ("left", "right"),
        """> base=hips, belly=spine, torso=chest, neck=neck, End=crown
        torso > #arm=shoulder, #forearm=elbow, End=wrist
        base > #thigh=hip, #shin=knee, End=ankle""",
    ),
    "numbered bones": Rig(
        ("L", "R"),
        """> B0=hips, B1=spine, B2=chest, B3=neck, B4=head, End=crown
        B2 > B5.#=clavicle, B6.#=shoulder, B7.#=elbow, B8.#=wrist/0.5, B9.#=wrist, End=finger
        B0 > B10.#=hip, B11.#=knee, B12.#=ankle, End=toes""",
    ),
}


def _turn(axes, *degrees):
    angles = np.stack([np.broadcast_to(each, FRAME_COUNT) for each in degrees], axis=1)
    return Rotation.from_euler(axes, angles, degrees=True)


def performance(lying=(0, 0), lying_towards=90, is_still=False):
    """Returns each landmark's parent, place and rotation, in a walk with the left hand raised.

    `lying` says how far down the figure is, from 0 to 1, in the first frame and in the last.
    """
    time = np.linspace(0, 1, FRAME_COUNT)
    down = np.linspace(*lying, FRAME_COUNT)
    swing, zero = np.sin(time * 2 * np.pi) * (1 - down), 0 * time
    turns = {"spine": _turn("Y", 8 * swing), "head": _turn("Y", 20 * swing)}
    landmarks = dict(_TRUNK)
    for side, sign in (("left", 1), ("right", -1)):
        for name, (parent, (x, y, z)) in _SIDE.items():
            parent = parent if parent in _TRUNK else f"{side} {parent}"
            landmarks[f"{side} {name}"] = parent, (sign * x, y, z)
        lift = 50 + 20 * swing if side == "left" else 70 + 10 * swing
        turns[f"{side} shoulder"] = _turn("Z", lift)
        turns[f"{side} elbow"] = _turn("Y", -sign * (30 + 20 * swing))
        turns[f"{side} hip"] = _turn("X", sign * 20 * swing - 5)
        turns[f"{side} knee"] = _turn("X", 15 + sign * 12 * swing)
    turns = {} if is_still else turns
    turns["hips"] = _turn("YXY", down * lying_towards, down * 90, -down * lying_towards)
    pose = {"floor": ("", np.zeros((FRAME_COUNT, 3)), _turn("X", 0))}
    for name, (parent, offset) in landmarks.items():
        _, parent_place, parent_turn = pose[parent]
        place = parent_place + parent_turn.apply(offset)
        if name == "hips":
            height = 12 + 82 * np.cos(down * np.pi / 2)
            place = np.stack([zero, height, 30 * time * (1 - down)], axis=1)
        pose[name] = parent, place, parent_turn * turns.get(name, _turn("X", 0))
    lowest = np.min([pose[name][1][:, 1] for name in landmarks], axis=0)
    for name in landmarks:  # An arm must not go through the floor.
        pose[name][1][:, 1] -= lowest.clip(max=0)
    return pose


def _joints(rig, pose):
    """Returns each joint's parent, place and rotation in space."""
    joints = {}
    for chain in rig.chains.splitlines():
        for side, mark in list(zip(("left", "right"), rig.sides, strict=True))[
            : 1 + ("#" in chain)
        ]:
            parent, _, links = (part.strip() for part in chain.replace("#", mark).partition(">"))
            for link in links.split(","):
                name, landmark = link.strip().split("=")
                landmark, _, share = landmark.partition("/")
                bone_start, place, turn = pose.get(landmark) or pose[f"{side} {landmark}"]
                if share:
                    _, start, turn = pose[bone_start]
                    axis = (place - start) / np.linalg.norm(place - start, axis=1, keepdims=True)
                    twist = Rotation.from_rotvec(axis * np.linspace(0, 1, FRAME_COUNT)[:, None])
                    place, turn = start + float(share) * (place - start), twist * turn
                name = f"End {parent}" if name == "End" else name
                joints[name], parent = (parent, place, turn), name
    return joints


def bvh_text(
    rig, pose, *, unit=1, z_up=False, axes="world", order="ZXY", positions="where needed", fps=30
):
    """`axes` says how joints are turned at rest: with the 'world', 'Y up', or at 'random'."""
    joints, lines, columns = _joints(rig, pose), ["HIERARCHY"], []
    world = Rotation.from_euler("x", 90 * z_up, degrees=True)
    random = np.random.default_rng(0)
    rest_turn = world.inv() if axes == "world" else Rotation.identity()

    def write(name, parent_place, parent_turn):
        parent, place, turn = joints[name]
        place = world.apply(place) / unit
        turn = (
            world
            * turn
            * (Rotation.from_quat(random.normal(size=4)) if axes == "random" else rest_turn)
        )
        offsets = parent_turn.inv().apply(place - parent_place)
        offset_line = "OFFSET " + " ".join(f"{x:.7f}" for x in offsets[0])
        if name.startswith("End"):
            lines.extend(["End Site", "{", offset_line, "}"])
            return
        angles = (parent_turn.inv() * turn).as_euler(order, degrees=True)
        channels = dict(zip((f"{axis}rotation" for axis in order), angles.T, strict=True))
        if positions != "where needed" or not parent or np.ptp(offsets, axis=0).max() > 1e-6:
            offsets -= offsets[0] * (positions == "added")
            moves = dict(zip((f"{axis}position" for axis in "XYZ"), offsets.T, strict=True))
            channels = channels | moves if positions == "last" else moves | channels
        columns.extend(channels.values())
        lines.extend([f"{'JOINT' if parent else 'ROOT'} {name}", "{", offset_line])
        lines.append(f"CHANNELS {len(channels)} {' '.join(channels)}")
        for child in (child for child, (its_parent, *_) in joints.items() if its_parent == name):
            write(child, place, turn)
        lines.append("}")

    write(next(iter(joints)), 0, Rotation.identity())
    lines += ["MOTION", f"Frames: {FRAME_COUNT}", f"Frame Time: {1 / fps:.7f}"]
    return "\n".join([*lines, *(" ".join(f"{x:.7f}" for x in row) for row in np.array(columns).T)])
