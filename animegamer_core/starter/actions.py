"""How each action moves at each level, and what it does to the stats."""

from dataclasses import dataclass

from ..story.stats import Changes
from .sprites import Pose

FRAMES = 9
LEVELS = (1, 2, 3, 4, 5)
ADVERBS = ("barely", "gently", "steadily", "quickly", "wildly")

_BEATS = (2, 3, 4, 6, 8)  # changes of pose in a clip, by level
_STILL = (0, 0, 0, 0, 0)
_JUMP_HEIGHTS = (4, 8, 12, 16, 22)
_PARTNER_GAP = 32


@dataclass(frozen=True)
class Action:
    usual_level: int
    poses: tuple[Pose, ...]
    lifts: tuple[int, ...] = (0,)  # above the ground, for each beat
    travel: tuple[int, ...] = _STILL  # pixels in a clip, by level
    grid: int = 2  # positions are multiples of this, so a small model has fewer to learn
    cast: int = 1
    social: int = 0
    entertainment: int = 0
    stamina: tuple[int, ...] = _STILL  # by level

    def changes(self, level: int) -> Changes:
        return Changes(self.stamina[level - 1], self.social, self.entertainment)


_LIGHT, _HARD = (0, -1, -1, -2, -3), (-1, -2, -3, -4, -5)
_CROUCH = Pose(((-2, 0), (2, 0)), ((-2, 0), (2, 0)), dip=2)
_LEAP = Pose(((-7, -8), (6, -8)), ((-3, -2), (3, -2)), eyes="happy", mouth_open=True)
_SPEAK = Pose(((0, 0), (4, -3)), mouth_open=True, prop=("bubble", (30, 1)))

ACTIONS = {
    "walk": Action(
        3,
        (Pose(((-1, 0), (1, 0)), ((-2, 0), (2, 0))), Pose(((1, 1), (-1, 1)), ((1, -1), (-1, 0)))),
        travel=(8, 12, 16, 24, 32),
        stamina=_LIGHT,
    ),
    "run": Action(
        4,
        (
            Pose(((-4, -1), (4, -2)), ((-6, -3), (5, -1)), mouth_open=True),
            Pose(((1, 0), (1, -1)), ((-2, -3), (-1, 0)), dip=1, mouth_open=True),
        ),
        lifts=(2, 0),
        travel=(16, 24, 32, 48, 64),
        grid=4,
        stamina=_HARD,
    ),
    "jump": Action(3, (_CROUCH, _LEAP), entertainment=2, stamina=_HARD),
    "wave": Action(
        3,
        (Pose(((0, 0), (7, -10)), mouth_open=True), Pose(((0, 0), (6, -3)), dip=1, eyes="happy")),
        social=2,
        stamina=(0, 0, 0, -1, -1),
    ),
    "sleep": Action(
        1,
        (
            Pose(eyes="shut", lying=True, prop=("z", (25, 8))),
            Pose(eyes="shut", lying=True, mouth_open=True, prop=("z", (31, 2))),
        ),
        stamina=(5, 5, 4, 3, 2),
    ),
    "fly": Action(
        3,
        tuple(Pose(((0, 0), (6, -3)), ((-4, -1), (-4, 0)), wings=beat) for beat in ("up", "down")),
        lifts=(14, 16),
        travel=(8, 16, 24, 32, 48),
        entertainment=4,
        stamina=_LIGHT,
    ),
    "eat": Action(
        2,
        (
            Pose(((0, 0), (4, -1)), mouth_open=True, prop=("rice", (28, 20))),
            Pose(((0, 0), (2, -3)), dip=1, eyes="happy", prop=("rice", (23, 17))),
        ),
        stamina=(2, 2, 3, 3, 3),
    ),
    "dance": Action(
        4,
        (
            Pose(((-7, -8), (3, 0)), ((0, 0), (4, -2)), eyes="happy", prop=("note", (33, 3))),
            Pose(((-3, 0), (6, -8)), ((-4, -2), (0, 0)), 1, "happy", True, prop=("note", (2, 3))),
        ),
        lifts=(0, 2),
        entertainment=3,
        stamina=_HARD,
    ),
    "talk": Action(
        2,
        (_SPEAK, Pose(dip=1)),
        cast=2,
        social=4,
        entertainment=1,
        stamina=(0, 0, 0, 0, -1),
    ),
}


@dataclass(frozen=True)
class Path:
    """Left to chance: neither the instruction nor the shot says where someone stands."""

    start: int  # of the first character's middle
    facing: int  # 1 for right, -1 for left


@dataclass(frozen=True)
class Placement:
    pose: Pose
    middle: int
    lift: int
    facing: int


def paths(name: str, level: int) -> list[Path]:
    action = ACTIONS[name]
    if action.cast > 1:
        return [Path(start, 1) for start in (24, 32, 40)]
    travel = action.travel[level - 1]
    starts = range(16, 81 - travel, 16) if travel else range(32, 65, 16)
    mirrored = [] if action.poses[0].lying else [Path(96 - start, -1) for start in starts]
    return [Path(start, 1) for start in starts] + mirrored  # a mirrored Z would read as an S


def placements(name: str, level: int, path: Path, frame: int) -> list[Placement]:
    """Where each of the cast is in one frame."""
    action, progress = ACTIONS[name], frame / (FRAMES - 1)
    beat = int(progress * _BEATS[level - 1])
    if name == "jump":
        lift = 2 * round(_JUMP_HEIGHTS[level - 1] * 2 * progress * (1 - progress))
        return [Placement(action.poses[lift > 0], path.start, lift, path.facing)]
    covered = action.grid * int(progress * action.travel[level - 1] / action.grid)
    return [
        Placement(
            action.poses[(beat + member) % len(action.poses)],
            path.start + covered * path.facing + member * _PARTNER_GAP,
            action.lifts[beat % len(action.lifts)],
            -path.facing if member else path.facing,
        )
        for member in range(action.cast)
    ]
