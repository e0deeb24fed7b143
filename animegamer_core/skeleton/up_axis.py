"""Tells whether Y or Z is up in a take. A BVH file doesn't say."""

from torch import Tensor

from .motion import UpAxis

_FLOOR_HEIGHTS = -0.03, 0.12  # of the lowest joint of a body on the floor, in metres
_FLOOR_TOLERANCE = 0.4
_Y_UP_BONUS = 0.3  # Y up is the format's convention.


def guess_up_axis(joints: Tensor, body_directions: Tensor, rest_directions: Tensor) -> UpAxis:
    """Weighs the rest pose, the floor and the posture.

    No one sign is enough: a figure that lies along Z looks like one that stands with Z up, and
    exporters turn a take without turning its rest pose.

    `joints` is [frames, joints, 3], in metres. `body_directions` points from the feet to the head
    in each frame, and `rest_directions` points up the trunk and up each leg in the rest pose.
    """

    def score(axis: int) -> float:
        lowest = joints[..., axis].amin(1)
        floor_distance = (lowest - lowest.clamp(*_FLOOR_HEIGHTS)).abs().median()
        on_floor = (1 - floor_distance / _FLOOR_TOLERANCE).clamp(min=0)
        drift = lowest.std(correction=0).clamp(max=0.5)  # A body travels along the floor, not up.
        stands = ((body_directions[:, axis].max() - 0.8) / 0.15).clamp(0, 1)
        stands_at_rest = (rest_directions[:, axis] > 0.8).all()
        posture = 0.75 * stands * (1 + on_floor)
        if body_directions[:, axis].max() < -0.5:  # Nobody stays upside down.
            posture -= 1
        return float(stands_at_rest + on_floor + posture - 2 * drift)

    return "Z" if score(2) > score(1) + _Y_UP_BONUS else "Y"
