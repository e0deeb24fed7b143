"""Makes a dataset folder from footage. A table that someone has corrected is never replaced."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from statistics import fmean

import torch

from ..errors import AnimeGamerError, listed
from ..files import (
    digest,
    explained_write_errors,
    fingerprint,
    read_record,
    replace_with_retries,
    write_record,
)
from ..media.flow import flow_profile
from ..media.pictures import Pixels
from ..media.streams import FitMode, UnreadableFootageError
from ..media.video import read_video
from ..play.decode import write_clip
from ..play.local import LocalRuntime
from ..progress import Progress
from ..script.instruction import Instruction, checked_name
from ..story.clip_table import TABLE_FILE, read_table
from ..weights.world import World
from . import record
from .acting import Acting
from .clip_filter import ClipFilter
from .controls import derived_keys, write_guides
from .cutting import ClipSpan, CutSource, cut_source, read_spans
from .describer import ClipDescriber
from .label_text import FootageLabel
from .labelling import LabelFile, Labelling, find_label_files, read_label_file
from .levels import MotionLevelMeter
from .place_labels import STILL_MOTION, labels_from_file_names, place_label, read_place_labels
from .record import DatasetClip, DatasetRecord, DroppedSpan
from .sources import RECORD_FILE, FootageSource, as_single_pictures, find_sources
from .stills import StillFigure, read_figures

_CLIPS_FOLDER, _STAGING_FOLDER = "clips", ".making"
_PLAIN_BACKGROUND = "plain background"


@dataclass(frozen=True)
class DatasetOptions:
    name: str = ""  # the new character's or place's name
    labels: str = ""  # lines or a table, which override any labels beside the footage
    model: str = ""  # a vision-language model, for the clips that have no label
    fit: FitMode = "crop"
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    derives_keys: bool = False  # whether to derive arrow keys from flow, for a control model
    guides: tuple[str, ...] = ()  # the names of the guide videos to make, for a control model
    is_place: bool = False  # whether the footage shows a place, with nobody in it


def make_dataset(
    world: World, footage: Path, out_dir: Path, options: DatasetOptions, progress: Progress
) -> DatasetRecord:
    scan = find_sources(footage, world.spec.fps)
    override_files = (
        [LabelFile("The labels", options.labels, scan.sources)] if options.labels.strip() else []
    )
    sidecar_files = find_label_files(footage, scan.sources)
    figure_by_file = {} if options.is_place else read_figures(scan.sources)
    input_digest = digest(
        [(source.name, [fingerprint(file) for file in source.files]) for source in scan.sources],
        [label_file.text for label_file in (*override_files, *sidecar_files)],
        (options.name, options.model, options.fit, world.spec.shot_space, scan.errors),
        *["keys"] * options.derives_keys,
        *options.guides,
        *["place"] * options.is_place,
        *["stills"] * bool(figure_by_file and options.name.strip()),
    )
    if existing_record := _reusable_record(out_dir, input_digest):
        return (
            _apply_table_edits(existing_record, out_dir, world)
            if edited_table_fingerprint(out_dir)
            else existing_record
        )

    builder = _DatasetBuilder(world, out_dir / _STAGING_FOLDER, options, progress, scan.errors)
    labels_by_file = [
        (label_file, builder.read_labels(label_file)) for label_file in override_files
    ]
    if options.is_place:
        sidecar_files += labels_from_file_names(scan.sources)
    for label_file in sidecar_files:
        try:
            labels_by_file.append((label_file, builder.read_labels(label_file)))
        except AnimeGamerError as error:  # The file may be a caption for another trainer.
            builder.remarks.append(f"A file of labels was not used. {error}")
    try:
        dataset_record = builder.make(scan.sources, figure_by_file, labels_by_file, input_digest)
        record.write_contact_sheet(
            builder.folder, out_dir.name, dataset_record.clips, world.spec.frame_size
        )
        _move_out_of_staging(out_dir, dataset_record)
    finally:
        shutil.rmtree(builder.folder, ignore_errors=True)
        with suppress(OSError):
            out_dir.rmdir()  # This succeeds only if the folder is empty.
    return dataset_record


class _DatasetBuilder:
    def __init__(
        self,
        world: World,
        folder: Path,
        options: DatasetOptions,
        progress: Progress,
        remarks: list[str],
    ) -> None:
        self.world, self.folder, self.options, self.progress = world, folder, options, progress
        if options.is_place:
            self.name = checked_name(options.name, "place")
            self.lexicon = world.lexicon.with_places([self.name])
        else:
            self.name = checked_name(options.name) if options.name.strip() else ""
            self.lexicon = world.lexicon.with_characters(filter(None, [self.name]))
        self.remarks = list(remarks)
        self.dropped_spans: list[DroppedSpan] = []
        self._describer: ClipDescriber | None = None
        self._figure_files: set[Path] = set()  # the stills that show only the named character
        self._motion_level_meter = MotionLevelMeter(world)

    def read_labels(self, label_file: LabelFile) -> list[FootageLabel]:
        if self.options.is_place:
            return read_place_labels(label_file, self.name, self.lexicon)
        return read_label_file(label_file, self.lexicon)

    def make(
        self,
        sources: list[FootageSource],
        figure_by_file: dict[Path, StillFigure | None],
        labels_by_file: list[tuple[LabelFile, list[FootageLabel]]],
        input_digest: str,
    ) -> DatasetRecord:
        """`figure_by_file` is empty unless the footage is a handful of stills of a figure."""
        if figure_by_file and not self.name:
            self.remarks.append("To learn a character from these stills, give their name.")
        elif figure_by_file and self.lexicon.vocabulary:
            if any(labels for _, labels in labels_by_file):
                self.remarks.append(
                    "Your labels were not needed, because stills are acted out in every action. "
                    "To train on the pictures as you labelled them, join them into a video."
                )
            return self._record(self._acted_clips(figure_by_file), {}, input_digest)
        elif figure_by_file and len(figure_by_file) < self.world.spec.frame_count:
            sources = [picture for source in sources for picture in as_single_pictures(source)]
        self._figure_files = {file for file, cut in figure_by_file.items() if cut and self.name}
        cut_sources = dict(self._cut_sources(sources))
        file_and_flow_by_span: dict[ClipSpan, tuple[str, list[float]]] = {}
        spans_by_source = [cut.spans for cut in cut_sources.values() if cut.spans]
        for span, frames in self._usable_clips(spans_by_source):
            file = f"{_CLIPS_FOLDER}/{len(file_and_flow_by_span) + 1:04}.mp4"
            write_clip(self.world, frames, self.folder / file)
            file_and_flow_by_span[span] = file, list(flow_profile(frames))

        labelling = Labelling(file_and_flow_by_span, remarks=self.remarks)
        for label_file, labels in labels_by_file:
            span_lists = (
                cut_sources[source].spans for source in label_file.sources if source in cut_sources
            )
            labelling.add(
                label_file.title, labels, [span for spans in span_lists for span in spans]
            )

        kept_clips: list[DatasetClip] = []
        for span, (file, flow) in file_and_flow_by_span.items():
            self.progress("Labelling", len(kept_clips), len(file_and_flow_by_span))
            clip = self._label_clip(file, span, flow, labelling.label_by_span.get(span))
            kept_clips.append(self._add_controls(clip))
        if not kept_clips:
            reasons = [
                *self.remarks[:3],
                *{f"Some of it was dropped as '{span.reason}'." for span in self.dropped_spans},
            ]
            seconds = self.world.spec.frame_count / self.world.spec.fps
            wanted = (
                "pictures of the place, or footage that shows it"
                if self.options.is_place
                else "footage in which someone moves"
            )
            raise AnimeGamerError(
                f"No clip is left to train on. {' '.join(reasons)} Use {wanted} for at least "
                f"{seconds:.1f} seconds between cuts."
            )
        return self._record(kept_clips, cut_sources, input_digest)

    def _acted_clips(self, figure_by_file: dict[Path, StillFigure | None]) -> list[DatasetClip]:
        if unused_names := [file.name for file, figure in figure_by_file.items() if not figure]:
            self.remarks.append(
                f"These pictures were not used: {listed(unused_names, 5)}. A still must be a "
                "readable picture with transparency or a plain background."
            )
        acting = Acting(self.world, self.progress, LocalRuntime(self.options.device))
        clips: list[DatasetClip] = []
        for acted in acting.clips(self.name, list(filter(None, figure_by_file.values()))):
            file = f"{_CLIPS_FOLDER}/{len(clips) + 1:04}.mp4"
            write_clip(self.world, acted.frames, self.folder / file)
            clip = DatasetClip(
                clip=file,
                source="stills",
                start=0,
                end=round(len(acted.frames) / self.world.spec.fps, 4),
                flow=round(fmean(flow_profile(acted.frames)), 2),
                motion=acted.motion_level,
                instruction=str(acted.instruction),
                labels=record.BY_WORLD,
            )
            clips.append(self._add_controls(clip))
        return clips

    def _record(
        self,
        kept_clips: list[DatasetClip],
        cut_sources: dict[FootageSource, CutSource],
        input_digest: str,
    ) -> DatasetRecord:
        record.write_clip_table(self.folder / TABLE_FILE, kept_clips)
        return DatasetRecord(
            made_from=input_digest,
            table=fingerprint(self.folder / TABLE_FILE),
            clips=kept_clips,
            dropped=self.dropped_spans,
            cuts={
                source.name: [round(time, 4) for time in cut_result.scene_starts[1:]]
                for source, cut_result in cut_sources.items()
            },
            remarks=self.remarks,
        )

    def _cut_sources(
        self, sources: list[FootageSource]
    ) -> Iterator[tuple[FootageSource, CutSource]]:
        for number, source in enumerate(sources):
            on_frame = partial(self.progress, "Finding cuts", number, len(sources))
            try:
                cut_result = cut_source(source, self.world.spec, on_frame)
            except UnreadableFootageError as error:
                self.remarks.append(str(error))
            else:
                self.dropped_spans += [
                    DroppedSpan(source.name, *times, "short") for times in cut_result.short_scenes
                ]
                yield source, cut_result

    def _usable_clips(
        self, spans_by_source: list[list[ClipSpan]]
    ) -> Iterator[tuple[ClipSpan, Pixels]]:
        clip_filter, clips_done, clip_count = ClipFilter(), 0, sum(map(len, spans_by_source))
        for spans in spans_by_source:
            is_figure = spans[0].source.path in self._figure_files  # A crop would cut its head off.
            clip_frames = read_spans(
                spans, self.world.spec, "pad" if is_figure else self.options.fit
            )
            for span, frames in zip(spans, clip_frames, strict=True):
                self.progress("Cutting clips", clips_done := clips_done + 1, clip_count)
                if reason := clip_filter.rejection_reason(
                    frames, may_be_still=span.source.is_picture or self.options.is_place
                ):
                    self.dropped_spans.append(
                        DroppedSpan(span.source.name, span.start, span.end, reason)
                    )
                else:
                    yield span, frames

    def _add_controls(self, clip: DatasetClip) -> DatasetClip:
        world, options = self.world, self.options
        if not (options.derives_keys or options.guides):
            return clip
        frames = read_video(self.folder / clip.clip, size=world.spec.frame_size)
        guides = write_guides(world, frames, self.folder, clip.clip, options.guides)
        keys = derived_keys(frames, world.spec) if options.derives_keys else ""
        return replace(clip, keys=keys, guides=guides)

    def _label_clip(
        self, file: str, span: ClipSpan, flow: list[float], label: FootageLabel | None
    ) -> DatasetClip:
        if self.options.is_place and not label:
            label = place_label(self.name, self.lexicon)
        elif span.source.path in self._figure_files and not (label or self.options.model):
            label = FootageLabel(Instruction(self.name, STILL_MOTION, _PLAIN_BACKGROUND))
        label, labelled_by = label or FootageLabel(None), record.BY_USER
        frames = read_video(self.folder / file, size=self.world.spec.frame_size)
        if not label.instruction and self.options.model:
            self._describer = self._describer or ClipDescriber(
                self.options.model, self.options.device
            )
            model_label = self._describer.describe(frames, self.lexicon, self.name)
            label = FootageLabel(
                model_label.instruction, label.motion_level, label.changes or model_label.changes
            )
            labelled_by = record.BY_MODEL
        vocabulary = None if self.options.is_place else self.lexicon.vocabulary
        stated_level, action = label.motion_level, ""
        if vocabulary and label.instruction and labelled_by == record.BY_USER:
            adverb, action = vocabulary.split_motion(label.instruction.motion)
            stated_level = stated_level or (
                vocabulary.adverbs.index(adverb) + 1 if adverb else None
            )
        motion_level = stated_level or self._motion_level_meter.level(frames, flow, action)
        instruction = label.instruction
        if vocabulary and instruction:
            adverb, bare_motion = vocabulary.split_motion(instruction.motion)
            # The motion level overrides an adverb that disagrees with it.
            if adverb and adverb != vocabulary.adverbs[motion_level - 1]:
                instruction = replace(instruction, motion=bare_motion)
        return DatasetClip(
            clip=file,
            source=span.source.name,
            start=round(span.start, 4),
            end=round(span.end, 4),
            flow=round(fmean(flow), 2),
            motion=motion_level,
            instruction=str(instruction or ""),
            changes=label.changes,
            labels=labelled_by if label.instruction else "",
        )


def edited_table_fingerprint(out_dir: Path) -> str:
    """Returns the clip table's fingerprint if someone has edited it, and '' otherwise."""
    if not ((out_dir / RECORD_FILE).is_file() and (out_dir / TABLE_FILE).is_file()):
        return ""
    table_fingerprint = fingerprint(out_dir / TABLE_FILE)
    return "" if table_fingerprint == _read_record(out_dir).table else table_fingerprint


def _read_record(out_dir: Path) -> DatasetRecord:
    return read_record(
        out_dir / RECORD_FILE, DatasetRecord, record.DATASET_FORMAT_VERSION, "Delete the folder."
    )


def _reusable_record(out_dir: Path, input_digest: str) -> DatasetRecord | None:
    if not (out_dir / RECORD_FILE).is_file():
        if out_dir.is_file() or (
            contents := [path.name for path in out_dir.glob("*") if path.name != _STAGING_FOLDER]
        ):
            problem = "is a file" if out_dir.is_file() else f"already holds {listed(contents, 3)}"
            raise AnimeGamerError(f"{out_dir} {problem}. Choose a new folder for the dataset.")
        return None
    if not (out_dir / TABLE_FILE).is_file():
        return None
    if (existing_record := _read_record(out_dir)).made_from == input_digest:
        return existing_record
    if edited_table_fingerprint(out_dir):
        raise AnimeGamerError(
            f"{out_dir / TABLE_FILE} has been edited, and new footage or labels would replace it. "
            "Give the new dataset another name, or delete that table."
        )
    return None


def _apply_table_edits(dataset_record: DatasetRecord, out_dir: Path, world: World) -> DatasetRecord:
    """Updates the record from the edited table, and redraws the contact sheet to match."""
    labels_by_clip = {row.clip: row.labels for row in read_table(out_dir / TABLE_FILE)}

    def with_table_labels(clip: DatasetClip) -> DatasetClip:
        if not (labels := labels_by_clip[clip.clip]):
            return replace(clip, instruction="", labels="")
        text = str(labels.instruction)
        labelled_by = clip.labels if text == clip.instruction else record.BY_USER
        return replace(clip, instruction=text, motion=labels.motion, labels=labelled_by)

    remaining_clips = [
        with_table_labels(clip)
        for clip in dataset_record.clips
        if clip.clip in labels_by_clip and (out_dir / clip.clip).is_file()
    ]
    if remaining_clips:
        record.write_contact_sheet(out_dir, out_dir.name, remaining_clips, world.spec.frame_size)
    return replace(dataset_record, clips=remaining_clips)


def _move_out_of_staging(out_dir: Path, dataset_record: DatasetRecord) -> None:
    """Moves the new files into place.

    The old table is deleted first and the new one comes last, so a folder that has a table is
    complete.
    """
    with explained_write_errors(out_dir):
        (out_dir / TABLE_FILE).unlink(missing_ok=True)
        write_record(out_dir / RECORD_FILE, dataset_record)
        for old_clip in (out_dir / _CLIPS_FOLDER).glob("[0-9][0-9][0-9][0-9]*.mp4"):
            old_clip.unlink()
        (out_dir / _CLIPS_FOLDER).mkdir(exist_ok=True)
        videos = (file for clip in dataset_record.clips for file in (clip.clip, *clip.guides))
        for file in (*videos, record.CONTACT_SHEET_FILE, TABLE_FILE):
            replace_with_retries(out_dir / _STAGING_FOLDER / file, out_dir / file)
