"""A folder of clips and the table that describes them."""

from collections import defaultdict
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import AnimeGamerError, listed
from ..files import digest, fingerprint
from ..media.flow import flow_profile
from ..media.pictures import Pixels
from ..media.video import read_video
from ..story.clip_table import TABLE_FILE, read_table
from ..story.labels import ClipLabels
from ..story.stats import MAX_HISTORY_TURNS
from ..weights.spec import WorldSpec

_MAX_MEASURED_CLIPS = 24


class Dataset:
    """A folder of clips with their labels. A row is identified by its index in the table."""

    def __init__(self, folder: Path, spec: WorldSpec) -> None:
        self.folder, self.spec = folder, spec
        self.rows = read_table(folder / TABLE_FILE)
        self.labels: dict[int, ClipLabels] = {
            index: row.labels for index, row in enumerate(self.rows) if row.labels
        }
        self.labelled_row_indices = list(self.labels)
        if not self.labelled_row_indices:
            raise AnimeGamerError(
                f"No clip in {folder / TABLE_FILE} has a label. Fill in the 'instruction' column "
                "for the clips that you want to train on."
            )
        named_files = (file for row in self.rows for file in (row.clip, *row.guides))
        if missing_files := [file for file in named_files if not (folder / file).is_file()]:
            raise AnimeGamerError(
                f"{TABLE_FILE} names clips that are not in {folder}: {listed(missing_files, 3)}. "
                "Add them, or delete their rows."
            )

    def frames(self, row_index: int) -> Pixels:
        """Reads a row's clip at the world's size and length. A short clip holds its last frame."""
        frame_count = self.spec.frame_count
        frames = read_video(
            self.folder / self.rows[row_index].clip, frame_count, self.spec.frame_size
        )
        return frames.take(range(frame_count), axis=0, mode="clip")

    @property
    def steering_fingerprint(self) -> str:
        """A hash of the table, the clips and their guides."""
        files = [TABLE_FILE, *(file for row in self.rows for file in (row.clip, *row.guides))]
        return digest([fingerprint(self.folder / file) for file in files])

    def action(self, row_index: int) -> str:
        return self.spec.action_text(self.labels[row_index].instruction.motion)

    def scene_facts(self, row_index: int) -> tuple[str, ...]:
        """Returns what any single frame of a row's clip shows, as separate facts."""
        labels = self.labels[row_index]
        facts = [f"place {word}" for word in labels.instruction.background.split()]
        for slot, member in enumerate(labels.cast):
            facts += [f"name {slot} {member.name}", f"outfit {slot} {member.outfit}"]
        return tuple(facts)

    def measured_flow(self) -> dict[str, dict[int, tuple[float, ...]]]:
        """Measures optical flow by motion level, and by action if the world has a vocabulary."""
        row_indices_by_action: dict[str, dict[int, list[int]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for row_index in self.labelled_row_indices:
            action = self.action(row_index) if self.spec.vocabulary else ""
            row_indices_by_action[action][self.labels[row_index].motion].append(row_index)

        def median_flow(row_indices: list[int]) -> tuple[float, ...]:
            profiles = [
                flow_profile(self.frames(row_index))
                for row_index in row_indices[:_MAX_MEASURED_CLIPS]
            ]
            return tuple(np.median(profiles, axis=0).round(2).tolist())

        return {
            action: {
                motion_level: median_flow(row_indices_by_level[motion_level])
                for motion_level in sorted(row_indices_by_level)
            }
            for action, row_indices_by_level in row_indices_by_action.items()
        }

    @cached_property
    def same_scene_row_indices(self) -> dict[int, list[int]]:
        row_indices_by_scene = defaultdict(list)
        for row_index in self.labelled_row_indices:
            row_indices_by_scene[self.scene_facts(row_index)].append(row_index)
        return {row_index: group for group in row_indices_by_scene.values() for row_index in group}

    @cached_property
    def earlier_row_indices(self) -> dict[int, list[int]]:
        """For each row, the earlier rows of its story that fit in the predictor's history."""
        row_indices_by_story: dict[object, list[int]] = defaultdict(list)
        earlier_row_indices = {}
        for row_index in self.labelled_row_indices:
            story_row_indices = row_indices_by_story[self.rows[row_index].story or row_index]
            earlier_row_indices[row_index] = story_row_indices[-MAX_HISTORY_TURNS:]
            story_row_indices.append(row_index)
        return earlier_row_indices
