"""Runs `animegamer play --layouts`, which gives each shot a layout as its take, with no model."""

import os
import zlib
from argparse import Namespace
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

from ..errors import AnimeGamerError, listed, on_line
from ..files import digest, explained_write_errors, fingerprint
from ..layouts.painting import Layout
from ..layouts.staging import Staging, stage_shot
from ..prompts.remarks import sheet_remarks
from ..script.sheets import Sheets
from ..script.shot import Script, Shot
from ..script.shot_list import read_list
from ..story.history import History
from ..story.inputs import keep_sheets
from ..story.migration import Format1Fingerprint
from ..story.played_turn import PlayedTurn
from ..story.run import Run
from ..story.story import Story
from ..story.turn import Stage, TurnCacheKeys
from .parser import build_parser
from .play_report import announce_script, keep_files, keep_sounds, play_report
from .report import Report
from .sheets_option import open_sheets

_MAX_THREADS = 4
_LAYOUT_OPTIONS = frozenset(("module", "json", "script", "story", "at", "sheets"))


@dataclass(frozen=True)
class LayoutRenderer:
    sheets: Sheets
    quality: str = ""
    stage: Stage = "layout"
    saved_outputs: frozenset[str] = frozenset(["take"])
    watched_turns: tuple[int, ...] = ()
    history_depends_on_take: bool = False

    @property
    def format_1(self) -> Format1Fingerprint:
        return Format1Fingerprint("layouts")  # format 1 had no layouts, so no turn matches this

    def staging(self, shot: Shot, earlier_shots: Sequence[Shot]) -> Staging:
        with on_line(shot.line):
            return stage_shot(shot, self.sheets, earlier_shots)

    def cache_keys(self, shot: Shot, seed: int, index: int, history: History) -> TurnCacheKeys:
        staging = self.staging(shot, history.shots)
        take_key = staging.key(lambda picture: fingerprint(Path(picture)))
        return TurnCacheKeys(take_key, memory=digest(shot.instruction), stats=digest(None))


def run(options: Namespace) -> Report:
    _check_options(options)
    sheets = (sheets_file := open_sheets(options)).sheets
    parsed_script = read_list(options.script).read(None, sheets.people)
    script = parsed_script.script
    remarks = (
        *sheets_file.remarks,
        *parsed_script.remarks,
        *(sheet_remarks(script, sheets, None) if options.sheets else ()),
    )
    story = Story.open(options.story.absolute(), options.at)
    remarks += keep_sounds(story, script, options)
    announce_script(story, script, remarks, options)
    turn_stream = _lay_out_script(story, script, LayoutRenderer(sheets))
    turns: list[PlayedTurn] = []
    for turn in tqdm(
        turn_stream, "Laying out", len(script), unit="shot", leave=False, disable=None
    ):
        if not turns:
            keep_files(story, options)
            keep_sheets(story.store, sheets)
        turns.append(turn)
    return play_report(story, turns, remarks)


def _check_options(options: Namespace) -> None:
    defaults = vars(build_parser().parse_args(["play"]))
    unused_names = [
        name
        for name, value in vars(options).items()
        if name not in _LAYOUT_OPTIONS and value != defaults[name]
    ]
    if unused_names:
        flags = listed(f"--{name.replace('_', '-')}" for name in unused_names)
        raise AnimeGamerError(
            f"--layouts uses no world and draws a shot the same way every time, so {flags} would "
            f"have no effect. Leave out {flags}, or leave out --layouts."
        )
    if not options.script:
        raise AnimeGamerError(
            "--layouts needs a shot list, as in 'animegamer play shots.csv --layouts'."
        )


def _lay_out_script(story: Story, script: Script, renderer: LayoutRenderer) -> Iterator[PlayedTurn]:
    """Yields each turn once it is safely saved. Other threads paint the shots ahead of it."""
    run = Run.begin(story, script, 0, renderer)
    story, first_index = run.start, len(run.shots) - len(script)

    def paint(index: int, folder: str) -> Path | None:
        if not run.plan[index].needs_drawing:
            return None
        staging = renderer.staging(run.plan[index].shot, run.shots[: first_index + index])
        image = Layout(staging).image()
        with explained_write_errors(path := Path(folder, f"{index}.png")):
            # With the default compression, saving would take several times as long as painting.
            image.save(path, compress_level=1, compress_type=zlib.Z_RLE)
        return path

    with ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory())
        pool = ThreadPoolExecutor(min(_MAX_THREADS, os.cpu_count() or 1))
        stack.callback(pool.shutdown, cancel_futures=True)
        stills = pool.map(paint, range(len(script)), [folder] * len(script))
        for index, (planned, still) in enumerate(zip(run.plan, stills, strict=True)):
            story = run.advance(story, index)
            if story.current:
                story = story.record(planned.shot.instruction, video=still).after_current()
            if still:
                still.unlink()
            if index + 1 == len(script):
                run.finish(story)
            yield PlayedTurn.last_of(story, planned)
