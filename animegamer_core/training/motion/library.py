"""A folder of BVH files with one skeleton, labelled by their names."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ...errors import AnimeGamerError
from ...files import digest, fingerprint, parse_record, read_json
from ...progress import Progress
from ...skeleton.anatomy import on_skeleton
from ...skeleton.bvh import read_bvh
from ...skeleton.motion import Motion, Skeleton

ABOUT_FILE = "about.json"
_HELD_OUT_ONE_IN, _FEWEST_PARTNERS = 7, 4


@dataclass(frozen=True)
class Notes:
    """What about.json may add."""

    credit: str = ""
    wordings: dict[str, tuple[str, ...]] | None = None  # other ways to say an action or a style


@dataclass(frozen=True)
class Clip:
    action: str
    style: str
    motion: Motion


@dataclass(frozen=True)
class Library:
    clips: list[Clip]
    notes: Notes
    fingerprint: str

    @classmethod
    def read(cls, folder: Path, progress: Progress) -> "Library":
        paths = sorted(p for p in folder.rglob("[!.]*") if p.suffix.casefold() == ".bvh")
        if not paths:
            raise AnimeGamerError(f"There are no .bvh files in {folder}. Choose a folder of them.")
        notes, fix = Notes(), "Correct it, or delete it."
        if (about := folder / ABOUT_FILE).is_file():
            notes = parse_record(read_json(about, fix), Notes, about, fix)
        clips: list[Clip] = []
        for path in paths:
            progress("Reading", len(clips), len(paths))
            motion = read_bvh(path)
            skeleton = clips[0].motion.skeleton if clips else motion.skeleton
            clips.append(Clip(*_labels(path.stem), on_skeleton(motion, skeleton, path.name)))
        names = [(path.name, fingerprint(path)) for path in paths]
        return cls(clips, notes, digest(names, notes.credit, notes.wordings))

    @property
    def skeleton(self) -> Skeleton:
        return self.clips[0].motion.skeleton

    @cached_property
    def actions(self) -> tuple[str, ...]:
        return tuple(sorted({clip.action for clip in self.clips}))

    @cached_property
    def styles(self) -> tuple[str, ...]:
        return tuple(sorted({clip.style for clip in self.clips}))

    @cached_property
    def held_out(self) -> tuple[tuple[str, str], ...]:
        """Pairs of an action and a style, chosen by hash. Each can be learnt from others."""
        pairs = sorted({(clip.action, clip.style) for clip in self.clips})
        left, chosen = Counter(word for pair in pairs for word in pair), []
        for pair in pairs:
            drawn = int(digest(*pair), 16) % _HELD_OUT_ONE_IN == 0
            if drawn and min(left[word] for word in pair) >= _FEWEST_PARTNERS:
                left.subtract(pair)
                chosen.append(pair)
        return tuple(chosen)

    @property
    def phrases(self) -> dict[str, str]:
        labels, wordings = list(filter(None, self.actions + self.styles)), self.notes.wordings or {}
        others = {said.casefold(): label for label in labels for said in wordings.get(label, ())}
        return others | {label: label for label in labels}

    def split(self, held_out: bool) -> list[Clip]:
        return [c for c in self.clips if ((c.action, c.style) in self.held_out) == held_out]


def _labels(stem: str) -> tuple[str, str]:
    """From 'walk-back_tired_002', with any 'dataset-1_' before it and the style optional."""
    parts = [
        part
        for part in stem.casefold().split("_")
        if not re.fullmatch(r"(dataset.?|take)?\d*", part)
    ]
    action, *style = (re.sub(r"[-\s]+|(?<=\D)\d+$", " ", part).strip() for part in parts or [stem])
    return action, " ".join(style)
