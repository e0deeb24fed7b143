"""A dataset's record of its footage and clips, and its clip table and contact sheet."""

from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path

from PIL import Image

from ..media.video import read_video
from ..script.spreadsheet import write_csv
from ..story.clip_table import CONTROL_COLUMNS
from ..story.stats import STAT_NAMES, StatChanges
from ..storyboard.contact_sheet import Caption, write_tiles
from ..storyboard.text_fitting import TextFitter

DATASET_FORMAT_VERSION = 1
CONTACT_SHEET_FILE = "contact sheet.png"
BY_USER, BY_MODEL, BY_WORLD = "user", "model-labelled", "made from stills"

_COLUMNS = ("clip", "instruction", "motion", *STAT_NAMES, "labels", "story", "start", "end", "flow")


@dataclass(frozen=True, kw_only=True)
class DatasetClip:
    """A clip that was cut from the footage and kept, with its labels."""

    clip: str  # the video's path, relative to the clip table
    source: str  # the name of the footage that it comes from
    start: float  # seconds in the source
    end: float
    flow: float  # the mean optical flow, in pixels a frame
    motion: int  # the motion level
    instruction: str = ""
    changes: StatChanges | None = None
    labels: str = ""  # who wrote the labels: BY_USER, BY_MODEL or BY_WORLD
    keys: str = ""  # the arrow keys that match the clip's motion, as a key track
    guides: tuple[str, ...] = ()  # the paths of the clip's guide videos


@dataclass(frozen=True)
class DroppedSpan:
    """A stretch of footage that was left out of the dataset."""

    source: str  # the name of the footage that it comes from
    start: float
    end: float
    reason: str


@dataclass(frozen=True, kw_only=True)
class DatasetRecord:
    """How a dataset was made, stored with it so that a second run can reuse the clips."""

    format: int = DATASET_FORMAT_VERSION
    made_from: str  # a digest of the footage, its labels and the options
    table: str  # a fingerprint of the table as it was written, to tell if it has been edited
    clips: list[DatasetClip]
    dropped: list[DroppedSpan]
    cuts: dict[str, list[float]]  # in seconds, by source
    remarks: list[str]

    def summary(self) -> list[str]:
        label_counts = Counter(clip.labels if clip.instruction else "" for clip in self.clips)
        lines = [
            f"The dataset has {len(self.clips)} clips, {label_counts[BY_USER]} with your labels."
        ]
        if label_counts[BY_WORLD]:
            lines = [
                f"The dataset has {len(self.clips)} clips, made from your stills. If one looks "
                "wrong, delete its row from the table."
            ]
        if label_counts[BY_MODEL]:
            lines.append(
                f"{label_counts[BY_MODEL]} are model-labelled, and may be wrong. Check their "
                "labels in the table."
            )
        if label_counts[""]:
            lines.append(
                f"{label_counts['']} have no label, and won't be trained on until you fill in "
                "their 'instruction' cell in the table."
            )
        if reason_counts := Counter(span.reason for span in self.dropped):
            counts = ", ".join(f"{count} {reason}" for reason, count in reason_counts.items())
            lines.append(f"These parts of the footage were dropped: {counts}.")
        return lines + self.remarks


def write_clip_table(path: Path, clips: list[DatasetClip]) -> None:
    def row_cells(clip: DatasetClip) -> list[object]:
        value_by_column = (
            asdict(clip) | {"story": clip.source} | (asdict(clip.changes) if clip.changes else {})
        )
        value_by_column["guides"] = " | ".join(clip.guides)
        return [value_by_column.get(column, "") for column in columns]

    columns = _COLUMNS + CONTROL_COLUMNS * any(clip.keys or clip.guides for clip in clips)
    write_csv(path, columns, map(row_cells, clips))


def write_contact_sheet(
    folder: Path, title: str, clips: list[DatasetClip], frame_size: tuple[int, int]
) -> None:
    def caption(clip: DatasetClip) -> Caption:
        number = Path(clip.clip).stem.lstrip("0")
        minutes, seconds = divmod(clip.start, 60)
        details = f"level {clip.motion} · {minutes:.0f}:{seconds:04.1f}"
        details += f" · {BY_MODEL}" * (clip.labels == BY_MODEL)
        parts = (part.partition(": ")[2] for part in clip.instruction.rstrip(".").split("; "))
        return Caption(f"{number}  {' · '.join(parts) or 'no label'}", details)

    videos = (read_video(folder / clip.clip) for clip in clips)
    pictures = (Image.fromarray(frames[len(frames) // 2]) for frames in videos)
    aspect, captions = frame_size[1] / frame_size[0], list(map(caption, clips))
    write_tiles(folder / CONTACT_SHEET_FILE, title, aspect, captions, pictures, {}, TextFitter())
