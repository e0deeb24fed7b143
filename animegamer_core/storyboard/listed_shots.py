"""A story's shots as its board lists them, including those that no turn has been played for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..errors import AnimeGamerError, listed, quoted
from ..script.numbering import comparable_number, shot_labels, shot_numbers
from ..script.shot import Shot
from ..story.known_shots import saved_known_shots
from ..story.shot_takes import shot_keys
from ..story.story import Story

_MAX_LABELS_LISTED = 40


@dataclass(frozen=True)
class ListedShot:
    key: str  # what its takes are filed under
    shot: Shot
    turn_id: str | None  # its turn on the story's branch, if it has one


def played_shots(story: Story) -> list[ListedShot]:
    """The shots of a branch. Only what names them is kept, so that a long story stays small."""
    turns = [
        (turn.id, Shot(turn.shot.instruction, turn.shot.id, turn.shot.scene, turn.shot.number))
        for turn in story.store.lineage(story.head)
    ][::-1]
    keys = shot_keys(shot for _, shot in turns)
    return [
        ListedShot(key, shot, turn_id) for key, (turn_id, shot) in zip(keys, turns, strict=True)
    ]


def listed_shots(story: Story, played: Sequence[ListedShot]) -> Sequence[ListedShot]:
    """The list that the story last saw, unless `played` has all of that list in its order."""
    if not (known := saved_known_shots(story.store)):
        return played
    shots = [*(each.shot for each in played_shots(replace(story, head=known.after))), *known.script]
    keys, turn_ids = shot_keys(shots), {each.key: each.turn_id for each in played}
    listed_part = [
        ListedShot(k, shot, turn_ids.get(k)) for k, shot in zip(keys, shots, strict=True)
    ]
    is_played = list(turn_ids)[: len(keys)] == keys
    return [*listed_part, *played[len(keys) :]] if is_played else listed_part


def shot_index(shots: Sequence[Shot], wanted: str) -> int:
    """Finds a shot by its label, or by a plain number that can mean only one shot."""
    labels, wanted = shot_labels(shots), wanted.strip()
    matches = [n for n, label in enumerate(labels) if label == wanted] or [
        n for n, label in enumerate(labels) if _label_parts(label) == _label_parts(wanted)
    ]
    has_scenes = any(shot.scene for shot in shots)
    if not matches and has_scenes:
        numbers = map(_label_parts, shot_numbers(shots))
        matches = [n for n, parts in enumerate(numbers) if parts[-1:] == _label_parts(wanted)]
        if re.fullmatch(r"[0-9]{1,6}", wanted) and 1 <= int(wanted) <= len(shots):
            matches = sorted({*matches, int(wanted) - 1})
    if len(matches) == 1:
        return matches[0]
    if not matches:
        raise AnimeGamerError(
            f"The story has no shot {quoted(wanted)}. Its shots are "
            f"{listed(labels, _MAX_LABELS_LISTED)}. Give one of those."
        )
    choices = [labels[n] for n in matches]
    if len(set(choices)) < len(choices):
        raise AnimeGamerError(
            f"Several shots are labelled {quoted(wanted)}, at places "
            f"{listed(n + 1 for n in matches)} in the list. Give them different numbers, or drop "
            "the file on the shot's card in the Play panel."
        )
    raise AnimeGamerError(
        f"Shot {quoted(wanted)} could be any of {listed(choices, _MAX_LABELS_LISTED)}. Give the "
        "label of the one that you mean."
    )


def _label_parts(label: str) -> list[str]:
    return list(map(comparable_number, re.split(r"[-–._/]", label)))
