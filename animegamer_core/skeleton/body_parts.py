"""Finds the limbs and the head among a rig's joints.

Names give the sides, and usually the hands, the feet and the head. The rest is told by shape: a
limb is two straight bones of about one length, however many twist bones divide them.
"""

import math
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor
from torch.nn import functional as F

from ..errors import AnimeGamerError, listed
from .joint_names import SIDES, JointName, parse_joint_name
from .motion import Skeleton

Limb = tuple[int, int, int]  # three joints, from the body outwards

# Human proportions. They only rank the choices, so a stylised figure may be far from them.
_UPPER_TO_LOWER_BONE = {"foot": 1.0, "hand": 1.1}
_BONE_RATIO_WEIGHT = {"foot": 1.5, "hand": 1.0}  # Arms differ more from rig to rig.
_ARM_TO_LEG, _LEG_TO_BRANCH = 0.64, 0.8
_HEAD_RISE_TO_LEG, _MAX_HEAD_RISE_TO_LEG = 0.14, 0.33  # of the head's joint, above the shoulders
_MAX_BONE_RATIO = 2.5

# A limb's cost is its log distance from those proportions, plus these.
_CROOKED_BONE_COST, _SKIPPED_JOINT_COST, _STIFF_JOINT_COST = 2.0, 0.1, 0.3
_NO_CLAVICLE_COST = 0.7  # In a T-pose, a clavicle looks like the start of the upper arm.
_MIN_BEND = math.radians(1)
_MAX_JOINTS_IN_LIMB = 24
_MAX_PREFIX_LENGTH = 100


@dataclass(frozen=True)
class _LimbFit:
    cost: float
    joints: Limb


class BodyPartFinder:
    def __init__(self, skeleton: Skeleton, poses: Tensor) -> None:
        """`poses` holds the joints' positions in some frames: [frames, joints, 3]."""
        self._skeleton, self._poses = skeleton, poses
        self._names = _parse_without_prefix(skeleton.names)
        self._bone_lengths = [math.hypot(*offset) for offset in skeleton.offsets]
        self._paths = list(map(skeleton.path_to, range(len(skeleton.names))))
        self._reaches = [0.0] * len(skeleton.names)  # from each joint's parent to its farthest end
        for joint in reversed(range(1, len(skeleton.names))):
            parent = skeleton.parents[joint]
            self._reaches[joint] += self._bone_lengths[joint]
            self._reaches[parent] = max(self._reaches[parent], self._reaches[joint])

    def limbs(self, part: str, leg_length: float = 0) -> tuple[Limb, Limb]:
        """Returns the left and right limbs that end in a 'foot' or a 'hand'."""
        named_ends = zip(*(self._named(part, side) for side in SIDES), strict=False)
        for left_end, right_end in named_ends:  # An IK target has the name too, but no limb.
            fork = self._skeleton.common_ancestor(left_end, right_end)
            left, right = (self._fit(fork, end, part, leg_length) for end in (left_end, right_end))
            if left and right:
                return left.joints, right.joints
        left_limb, right_limb = (self._unnamed_limb(part, side, leg_length) for side in SIDES)
        return left_limb, right_limb

    def length(self, limb: Limb) -> float:
        path = self._paths[limb[2]]
        return sum(self._bone_lengths[joint] for joint in path[path.index(limb[0]) + 1 :])

    def toes(self, ankle: int) -> int:
        """Returns the next joint along the foot, or the ankle if there is none."""
        joint = ankle
        while children := self._skeleton.children(joint):
            joint = max(children, key=self._reaches.__getitem__)
            if self._bone_lengths[joint] > 0.05 * self._reaches[joint]:
                return joint
        return ankle

    def head(self, arms: tuple[Limb, Limb], legs: tuple[Limb, Limb]) -> tuple[int, float]:
        """Returns the joint that turns the head, and how far above it the head is."""
        shoulders, hips = (
            self._poses[:, [limb[0] for limb in limbs]].mean(1, keepdim=True)
            for limbs in (arms, legs)
        )
        up, leg_length = F.normalize(shoulders - hips, dim=-1), self.length(legs[0])
        distances = (self._poses - shoulders).norm(dim=-1).mean(0)
        for head in self._named("head", ""):  # A crown or a look-at target has the name too.
            if distances[head] < _MAX_HEAD_RISE_TO_LEG * leg_length:
                return head, 0.0
        rises = ((self._poses - shoulders) * up).sum(-1).mean(0).tolist()
        limb_joints = {joint for limb in (*arms, *legs) for joint in self._paths[limb[0]]}
        head = self._skeleton.common_ancestor(arms[0][0], arms[1][0])
        while True:
            children = [
                child
                for child in self._skeleton.children(head)
                if child not in limb_joints and not self._names[child].side
            ]
            is_skull = head not in limb_joints and len(children) > 1  # It has a face or hair.
            if is_skull or not children:
                break
            child = max(children, key=self._reaches.__getitem__)
            is_crown = head not in limb_joints and not self._skeleton.children(child)
            if is_crown or rises[child] > _MAX_HEAD_RISE_TO_LEG * leg_length:
                break
            head = child
        return head, max(_HEAD_RISE_TO_LEG * leg_length - rises[head], 0)

    def _named(self, part: str, side: str) -> list[int]:
        """Returns the joints that are named as a part, with the plainest name first."""
        joints = [
            joint
            for joint, name in enumerate(self._names)
            if (name.part, name.side) == (part, side)
        ]
        return sorted(joints, key=lambda joint: self._names[joint].word_count)

    def _unnamed_limb(self, part: str, side: str, leg_length: float) -> Limb:
        """Takes a side's two longest branches for its limbs. The leg's is nearer the root."""
        branches: dict[int, list[int]] = {}
        for joint, path in enumerate(self._paths):
            if sided_joints := [each for each in path[1:] if self._names[each].side == side]:
                branches.setdefault(sided_joints[0], []).append(joint)
        tops = sorted(branches, key=self._reaches.__getitem__)[-2:]
        if len(tops) == 2:
            leg_top, arm_top = sorted(tops, key=lambda top: len(self._paths[top]))
            top = leg_top if part == "foot" else arm_top
            fork = self._skeleton.parents[top]
            fits = [fit for end in branches[top] if (fit := self._fit(fork, end, part, leg_length))]
            if fits and len(self._paths[leg_top]) < len(self._paths[arm_top]):
                return min(fits, key=lambda fit: fit.cost).joints
        names = listed((name[:40] for name in self._skeleton.names), 6)
        raise AnimeGamerError(
            f"Can't find the skeleton's {side} {part} among its joints ({names}). Use a whole "
            "human figure, and name its joints by their sides, like 'LeftHand' and 'Foot_R'."
        )

    def _fit(self, fork: int, end: int, part: str, leg_length: float) -> _LimbFit | None:
        """Chooses a limb's upper and middle joints, between the body's fork and the limb's end."""
        path = self._paths[end][len(self._paths[fork]) - 1 :]
        if len(path) < 4:
            return None
        branch_length = self._reaches[path[1]]
        expected_length = _ARM_TO_LEG * leg_length or _LEG_TO_BRANCH * branch_length
        # Of several joints in one place, the last is the one that turns the next bone.
        joints = [
            joint
            for joint, child in pairwise(path[1:])
            if self._bone_lengths[child] > 1e-3 * branch_length
        ]
        joints = [fork, *joints, end][-_MAX_JOINTS_IN_LIMB:]
        if len(joints) < 4:
            return None
        points = self._poses[:, joints]
        bones = points.diff(dim=1)
        distances = F.pad(bones.norm(dim=-1).cumsum(1), (1, 0))  # along the chain
        bends = F.cosine_similarity(bones[:, :-1], bones[:, 1:], dim=-1).clamp(-1, 1).acos()
        # A twist bone's joint neither moves nor is bent. A true joint in a held pose is bent.
        is_fixed, is_straight = bends.amax(0) - bends.amin(0) < _MIN_BEND, bends.amax(0) < _MIN_BEND
        stiffness = F.pad((is_fixed.float() + is_straight.float()) / 2, (1, 1))

        def length_and_cost(start: Tensor, stop: Tensor) -> tuple[Tensor, Tensor]:
            length = (distances[:, stop] - distances[:, start]).clamp(min=1e-9)
            straightness = (points[:, stop] - points[:, start]).norm(dim=-1) / length
            return length.mean(0), (
                _CROOKED_BONE_COST * (1 - straightness**2).mean(0).clamp(min=0).sqrt()
                + _SKIPPED_JOINT_COST * (stop - start > 1)
                + _STIFF_JOINT_COST * stiffness[start]
            )

        uppers, middles = torch.combinations(torch.arange(1, len(joints) - 1)).unbind(1)
        upper_length, upper_cost = length_and_cost(uppers, middles)
        lower_length, lower_cost = length_and_cost(middles, torch.tensor([len(joints) - 1]))
        ratio_cost = (upper_length / lower_length / _UPPER_TO_LOWER_BONE[part]).log().abs()
        length_cost = ((upper_length + lower_length) / expected_length).log().abs()
        costs = upper_cost + lower_cost + _BONE_RATIO_WEIGHT[part] * ratio_cost + length_cost
        costs += _NO_CLAVICLE_COST * ((uppers == 1) & is_fixed[0] & (part == "hand"))
        costs[ratio_cost > math.log(_MAX_BONE_RATIO)] = math.inf
        best = int(costs.argmin())
        limb = joints[int(uppers[best])], joints[int(middles[best])], end
        return _LimbFit(float(costs[best]), limb) if costs[best].isfinite() else None


def _parse_without_prefix(names: tuple[str, ...]) -> list[JointName]:
    """Parses a rig's names without the character's name, which may hold a side or a part."""
    prefix_counts = Counter(
        name[:end]
        for name in names
        for end in range(1, min(len(name), _MAX_PREFIX_LENGTH))
        if not (name[end - 1].isalpha() and name[end].islower())  # It would split a word.
    )
    parsed_names = list(map(parse_joint_name, names))
    for prefix in sorted(prefix_counts, key=len):
        if prefix_counts[prefix] <= len(names) / 2:
            continue
        if (meaning := parse_joint_name(prefix)).side or meaning.part:
            rests = {
                joint: parse_joint_name(name.removeprefix(prefix))
                for joint, name in enumerate(names)
                if name.startswith(prefix) and name != prefix
            }
            # A character's name is on the trunk and on both sides, unlike 'Hand_' on the fingers.
            if {rest.side for rest in rests.values()} == {"", *SIDES}:
                parsed_names = [rests.get(joint, name) for joint, name in enumerate(parsed_names)]
    return parsed_names
