"""Finds the user's labels for each clip, in the options or in files beside the footage."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import AnimeGamerError, listed, quoted
from ..script.shot_list import MAX_BYTES
from ..script.text_files import read_text
from ..script.vocabulary import Lexicon
from .cutting import ClipSpan
from .label_text import FootageLabel, assign_labels, parse_labels
from .sources import FootageSource

_LABEL_FILE_SUFFIXES = (".txt", ".csv", ".tsv")
_FOLDER_LABEL_STEMS = ("labels", "metadata", "clips")


@dataclass(frozen=True)
class LabelFile:
    """The text of one file of labels, and the sources that the labels apply to."""

    title: str
    text: str
    sources: Sequence[FootageSource]


@dataclass
class Labelling:
    """The label that each clip has been given so far, and remarks on unused labels."""

    kept_spans: Collection[ClipSpan]  # the clips that are on the contact sheet
    label_by_span: dict[ClipSpan, FootageLabel] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    def add(self, title: str, labels: Sequence[FootageLabel], spans: Sequence[ClipSpan]) -> None:
        """Gives one file's labels to the clips that have none yet."""
        spans_by_source: dict[str, list[ClipSpan]] = defaultdict(list)
        is_per_source = any(label.file or label.start is not None for label in labels)
        for span in spans:
            spans_by_source[span.source.name if is_per_source else ""].append(span)
        if len(spans_by_source) > 1 and not any(label.file for label in labels):
            self.remarks.append(
                f"{title} was not used, because it gives times but doesn't say which video they "
                "are in. Add a 'file' column to it."
            )
            return
        for name, group_spans in spans_by_source.items():
            group_labels = [label for label in labels if label.is_for(name)]
            try:
                span_labels = assign_labels(group_labels, group_spans, self.kept_spans)
            except AnimeGamerError as error:
                self.remarks.append(
                    f"{title} was not used{f' for {name}' * is_per_source}. {error}"
                )
            else:
                pairs = zip(group_spans, span_labels, strict=True)
                new_labels = {span: label for span, label in pairs if label}
                self.label_by_span = new_labels | self.label_by_span
        unknown_files = {
            label.file
            for label in labels
            if label.file and not any(map(label.is_for, spans_by_source))
        }
        if unknown_files:
            self.remarks.append(
                f"{title} has labels for files that are not in the footage: "
                f"{listed(map(quoted, sorted(unknown_files)), 3)}. Check their names."
            )


def find_label_files(footage: Path, sources: Sequence[FootageSource]) -> list[LabelFile]:
    """Finds the label files, and lists each source's own before the whole folder's."""
    candidates: list[tuple[Path, Sequence[FootageSource]]] = [
        (source.path.with_name(stem + suffix), [source])
        for source in sources
        for stem in dict.fromkeys((source.path.stem, source.path.name))
        for suffix in _LABEL_FILE_SUFFIXES
    ]
    if footage.is_dir():
        candidates += [
            (footage / (stem + suffix), sources)
            for stem in _FOLDER_LABEL_STEMS
            for suffix in _LABEL_FILE_SUFFIXES
        ]
        candidates += [
            (footage.parent / (footage.name + suffix), sources) for suffix in _LABEL_FILE_SUFFIXES
        ]
    return [
        LabelFile(path.name, read_text(path, MAX_BYTES).text, labelled_sources)
        for path, labelled_sources in candidates
        if path.is_file()
    ]


def read_label_file(label_file: LabelFile, lexicon: Lexicon) -> list[FootageLabel]:
    try:
        return parse_labels(label_file.text, lexicon)
    except AnimeGamerError as error:
        hint = " If that is your own character, give their name." * ("the character" in str(error))
        raise AnimeGamerError(f"{label_file.title}: {error}{hint}") from error
