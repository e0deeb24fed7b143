"""Tells whether Y or Z is up in a take. A BVH file doesn't say."""

from torch import Tensor

from .motion import UpAxis

_FLOOR_HEIGHTS = -0.03, 0.12  # of the lowest joint of a body on the floor, in metres
_FLOOR_TOLERANCE = 0.4
_Y_UP_BONUS = 0.3  # Y up is the format's convention.
_MIN_ALIGNMENT = 0.8  # the cosine between an axis and a body that is along it
_LYING_HEIGHTS = -0.1, 0.5  # of the lowest joint of a body on the floor or a bed, in metres
_MIN_TRAVEL, _MAX_PLANTED_TRAVEL = 0.2, 0.05  # in metres


def guess_up_axis(joints: Tensor, body_directions: Tensor, rest_directions: Tensor) -> UpAxis:
    """Weighs the rest pose, the floor and the posture.

    No one sign is enough: a figure that lies along Z looks like one that stands with Z up, and
    exporters turn a take without turning its rest pose.

    `joints` is [frames, joints, 3], in metres. `body_directions` points from the feet to the head
    in each frame, and `rest_directions` points up the trunk and up each leg in the rest pose.
    """
    stands_at_rest = (rest_directions > _MIN_ALIGNMENT).all(0)
    if stands_at_rest[1] and _may_lie_with_y_up(joints, body_directions):
        return "Y"

    def score(axis: int) -> float:
        lowest = joints[..., axis].amin(1)
        floor_distance = (lowest - lowest.clamp(*_FLOOR_HEIGHTS)).abs().median()
        on_floor = (1 - floor_distance / _FLOOR_TOLERANCE).clamp(min=0)
        drift = lowest.std(correction=0).clamp(max=0.5)  # A body travels along the floor, not up.
        stands = ((body_directions[:, axis].max() - _MIN_ALIGNMENT) / 0.15).clamp(0, 1)
        posture = 0.75 * stands * (1 + on_floor)
        if body_directions[:, axis].max() < -0.5:  # Nobody stays upside down.
            posture -= 1
        return float(stands_at_rest[axis] + on_floor + posture - 2 * drift)

    return "Z" if score(2) > score(1) + _Y_UP_BONUS else "Y"


def _may_lie_with_y_up(joints: Tensor, body_directions: Tensor) -> bool:
    """Tells whether lying or swimming explains the take, even if its feet are near Z = 0."""
    travels = joints.amax(0) - joints.amin(0)
    if travels[:, 1].min() > _MIN_TRAVEL:  # With Y up, the whole body would rise or sink.
        return False
    lowest_y = joints[..., 1].amin(1)
    if (lowest_y == lowest_y.clamp(*_LYING_HEIGHTS)).float().mean() > 0.9:
        return True
    # A body that is off the floor may swim or fly, but then no foot stays planted at Z = 0.
    z = joints[..., 2]
    is_on_z_floor = (z == z.clamp(*_FLOOR_HEIGHTS)).all(0)
    is_planted = is_on_z_floor & (travels.amax(1) < _MAX_PLANTED_TRAVEL)
    return bool(body_directions[:, 2].min() > _MIN_ALIGNMENT and not is_planted.any())
