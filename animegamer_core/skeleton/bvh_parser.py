"""Parses BVH text. Existing BVH libraries refuse common variants and give no line numbers."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from ..errors import AnimeGamerError, on_line, quoted
from .motion import Point3D

MAX_JOINTS, MAX_FRAMES = 500, 100_000
MAX_JOINT_FRAMES = 10**7  # A joint with no channels takes memory in each frame, but no text.
_MAX_MAGNITUDE = 1e9
_CHANNEL_PATTERN = re.compile(r"[XYZ](position|rotation|scale)")
# Exporters miscount by a frame or two, and people trim a take without correcting its header.
_MAX_MISSING_FRAMES, _MAX_MISSING_SHARE = 2, 0.1
_POSE_FRAME_SECONDS = 1 / 30

# The keywords that may follow each keyword of the header.
_NEXT_KEYWORDS = {
    "": ("HIERARCHY",),
    "HIERARCHY": ("ROOT",),
    "ROOT": ("{",),
    "JOINT": ("{",),
    "End Site": ("{",),
    "{": ("OFFSET",),
    "OFFSET": ("CHANNELS", "JOINT", "End Site", "}"),
    "CHANNELS": ("JOINT", "End Site", "}"),
    "}": ("JOINT", "End Site", "}"),
    "MOTION": ("Frames:",),
    "Frames:": ("Frame Time:",),
}


@dataclass
class BvhJoint:
    name: str
    parent_index: int  # -1 for the root
    offset: Point3D = (0.0, 0.0, 0.0)
    channels: tuple[str, ...] = ()  # in the file's order, such as 'Xposition' and 'Zrotation'


@dataclass
class BvhFile:
    joints: list[BvhJoint] = field(default_factory=list)
    end_sites: list[tuple[int, Point3D]] = field(default_factory=list)  # each with its joint
    declared_frame_count: int = 0
    frame_seconds: float = 0.0
    frames: list[list[float]] = field(default_factory=list)  # every joint's channels, in order
    has_cut_last_row: bool = False  # That row is not among the frames.


def parse_bvh(text: str) -> BvhFile:
    bvh, statements = BvhFile(), _split_statements(text)
    line_number = _parse_header(statements, bvh)
    channel_count = sum(len(joint.channels) for joint in bvh.joints)
    max_frames = min(MAX_FRAMES, MAX_JOINT_FRAMES // max(len(bvh.joints), 1))
    frame_lines = list(islice(statements, max_frames + 1))
    if max(len(frame_lines), bvh.declared_frame_count) > max_frames:
        raise AnimeGamerError(
            f"Line {line_number}: there are over {max_frames:,} frames, which is the most that can "
            f"be read for {len(bvh.joints)} joints."
        )
    if len(frame_lines) > 1:  # The cut may leave a number's sign with no digits.
        bvh.has_cut_last_row = len(frame_lines[-1][1].rstrip("+-.,").split()) < channel_count
    if frame_lines and not 1e-3 <= bvh.frame_seconds <= 1:
        if len(frame_lines) > 1:
            raise AnimeGamerError(
                f"Line {line_number}: a frame lasts {bvh.frame_seconds:g} seconds, and it should "
                "last 0.001 to 1."
            )
        bvh.frame_seconds = _POSE_FRAME_SECONDS  # A single pose has no rate to get wrong.
    for line_number, statement in frame_lines[: -1 if bvh.has_cut_last_row else None]:
        with on_line(line_number):
            bvh.frames.append(_parse_numbers(statement, channel_count))
    count, declared_count = len(bvh.frames), bvh.declared_frame_count
    if not count:
        raise AnimeGamerError(f"Line {line_number}: the file is cut short, before its first frame.")
    if declared_count - count > max(_MAX_MISSING_FRAMES, _MAX_MISSING_SHARE * declared_count):
        raise AnimeGamerError(
            f"Line {line_number}: the file is cut short, after {count} of {declared_count} frames. "
            f"If that is the whole motion, its header should say 'Frames: {count}'."
        )
    return bvh


def _split_statements(text: str) -> Iterator[tuple[int, str]]:
    """Yields each statement with its line number. A brace is a statement by itself."""
    for line_number, line in enumerate(text.splitlines(), start=1):
        for statement in re.split(r"([{}])", line.replace("\ufeff", "")):
            if words := statement.split():
                yield line_number, " ".join(words)


def _parse_header(statements: Iterator[tuple[int, str]], bvh: BvhFile) -> int:
    """Fills in everything but the frames, and returns the number of the last line read."""
    keyword, line_number = "", 1
    open_joint_index, in_end_site = -1, False  # the innermost open block
    for line_number, statement in statements:
        with on_line(line_number):
            expected_keywords = _NEXT_KEYWORDS[keyword]
            if keyword == "OFFSET" and in_end_site:
                expected_keywords = ("}",)
            elif keyword == "}" and open_joint_index < 0:
                expected_keywords = ("MOTION",)
                if statement.upper().startswith(("ROOT", "HIERARCHY")):
                    raise AnimeGamerError(
                        "a second skeleton starts here, and a file may have only one."
                    )
            keyword, value = _split_keyword(statement, expected_keywords)
            if keyword in ("ROOT", "JOINT"):
                if len(bvh.joints) == MAX_JOINTS:
                    raise AnimeGamerError(
                        f"there are over {MAX_JOINTS} joints, which is too many to read."
                    )
                name = value.replace(" ", "_") or f"joint{len(bvh.joints)}"
                bvh.joints.append(BvhJoint(name, parent_index=open_joint_index))
                open_joint_index = len(bvh.joints) - 1
            elif keyword == "End Site":
                in_end_site = True
            elif keyword == "}":
                open_joint_index, in_end_site = (
                    open_joint_index if in_end_site else bvh.joints[open_joint_index].parent_index,
                    False,
                )
            elif keyword == "OFFSET":
                x, y, z = _parse_numbers(value, 3)
                if in_end_site:
                    bvh.end_sites.append((open_joint_index, (x, y, z)))
                else:
                    bvh.joints[open_joint_index].offset = x, y, z
            elif keyword == "CHANNELS":
                bvh.joints[open_joint_index].channels = _parse_channels(value)
            elif keyword == "Frames:":
                if not (value.isdecimal() and len(value) < 10 and int(value) <= MAX_FRAMES):
                    raise AnimeGamerError(
                        f"the number of frames is {quoted(value)}, and it should be 1 to "
                        f"{MAX_FRAMES:,}."
                    )
                bvh.declared_frame_count = int(value)
            elif keyword == "Frame Time:":
                (bvh.frame_seconds,) = _parse_numbers(value, 1)
                break
    return line_number


def _split_keyword(statement: str, keywords: tuple[str, ...]) -> tuple[str, str]:
    """Returns the expected keyword that starts a statement, in any letter case, and the rest."""
    for keyword in keywords:
        if match := re.match(
            re.escape(keyword).replace(" ", " ?").replace(":", " ?:"), statement, re.I
        ):
            return keyword, statement[match.end() :].strip()
    raise AnimeGamerError(
        f"{quoted(statement, 30)} stands where {' or '.join(keywords)} should be."
    )


def _parse_channels(text: str) -> tuple[str, ...]:
    count, *channels = text.title().split() or [""]
    for channel in channels:
        if not _CHANNEL_PATTERN.fullmatch(channel):
            raise AnimeGamerError(f"{quoted(channel, 30)} is not a channel, such as Xrotation.")
    if count != str(len(channels)) or len(set(channels)) != len(channels):
        raise AnimeGamerError(
            "CHANNELS should give the number of the joint's channels, and then name each one once."
        )
    return tuple(channels)


def _parse_numbers(text: str, count: int) -> list[float]:
    words = text.replace(",", ".").split()  # Some exporters write the locale's decimal comma.
    if len(words) != count:
        raise AnimeGamerError(f"there are {len(words)} numbers, and there should be {count}.")
    try:
        numbers = list(map(float, words))
    except ValueError:
        numbers = [math.nan]
    if not (sum(map(abs, numbers)) < _MAX_MAGNITUDE and text.isascii()):
        raise AnimeGamerError("something on this line is not a number, or is far too large.")
    return numbers
