"""What `animegamer play` says and keeps, whichever renderer draws the takes."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import islice
from pathlib import Path

from tqdm import tqdm

from ..director.script_questions import AnsweredQuestion
from ..errors import AnimeGamerError
from ..media.takes import is_still
from ..script.numbering import shot_labels
from ..script.question import Question, in_script_order
from ..script.shot import Script, shot_summary
from ..story.facts import Facts, facts_by_turn
from ..story.inputs import keep_inputs
from ..story.known_shots import assign_shot_ids, changes_to_story
from ..story.played_turn import PlayedTurn
from ..story.reply import Reply, reply_of
from ..story.run import damage_remarks
from ..story.sounds import keep_listed_sounds
from ..story.stat_changes import stat_changes
from ..story.stats import StatChanges
from ..story.story import START, Story
from .report import Report


def announce_script(
    story: Story, script: Script, remarks: tuple[str, ...], options: Namespace
) -> None:
    """Prints the remarks on a script, and what it changes in the story."""
    change_lines = _describe_changes(story, script) if script and options.at == START else []
    for line in (*remarks, *change_lines):
        print(line, file=sys.stderr)


def announce_reply(options: Namespace, command: str, reply: Reply) -> None:
    """Prints a turn's reply, to be read while its clip is drawn."""
    if not options.json:
        tqdm.write("\n   ".join((f"> {command}", *reply.text.splitlines())), sys.stderr)


def play_report(
    story: Story,
    turns: list[PlayedTurn],
    remarks: tuple[str, ...],
    answers: Sequence[tuple[Question, AnsweredQuestion]] = (),
) -> Report:
    branch = replace(story, head=turns[-1].turn.id).turns() if turns else []
    labels = shot_labels([turn.shot for turn in branch])[-len(turns) :]
    redraw_remarks = damage_remarks(
        label for label, turn in zip(labels, turns, strict=True) if turn.redrawn
    )
    facts_after_turns = islice(facts_by_turn(branch), len(branch) - len(turns), None)
    turn_records = map(partial(_turn_json, story), turns, facts_after_turns)
    turn_summaries = map(partial(_turn_summary, story), turns, labels)
    answer_summaries = ((question, answer.summary) for question, answer in answers)
    return Report(
        {
            "story": str(story.folder),
            "turns": in_script_order(turn_records, ((q, a.as_json()) for q, a in answers)),
            "remarks": remarks + redraw_remarks,
        },
        [*in_script_order(turn_summaries, answer_summaries), *redraw_remarks],
    )


def keep_sounds(story: Story, script: Script, options: Namespace) -> tuple[str, ...]:
    """Copies the sound files that the script names into the story, and returns remarks."""
    folders = [options.script.parent] if options.script else []
    return tuple(keep_listed_sounds(story.store, script, folders, "the script's folder"))


def keep_files(story: Story, options: Namespace) -> None:
    """Copies the script and the rules into the story, so that its .zip can be played elsewhere."""
    paths = (Path(file) for file in (options.script, options.rules) if file)
    sources = {path.name: path for path in paths if path.is_file()}  # A pipe can't be read twice.
    scripts = [options.script.name] if options.script else []
    keep_inputs(story.store, sources, scripts, keeps_others=story.head is not None)


def _describe_changes(story: Story, script: Script) -> list[str]:
    try:
        return list(map(str, changes_to_story(story, assign_shot_ids(story, script))))
    except AnimeGamerError:  # playing from the start repairs an unreadable turn
        return [
            "A saved turn of this story can't be read, so what the script changes can't be listed. "
            "Playing the script from the start repairs the turn."
        ]


def _turn_json(story: Story, played_turn: PlayedTurn, facts: Facts) -> dict[str, object]:
    turn, path = played_turn.turn, str(played_turn.video)
    return {
        "id": turn.id,
        "instruction": turn.instruction,
        "seed": turn.take and turn.take.seed,
        "motion": turn.motion,
        "changes": asdict(turn.changes or StatChanges()),
        "stats": turn.stats.of_lead,
        "stats_by_character": turn.stats.owners,
        "moved": stat_changes(story, turn),
        "events": [event.text for event in turn.stats.events],
        "direction": turn.direction and asdict(turn.direction),
        "reply": reply_of(turn.shot, turn.direction).as_json(),
        "facts": facts.as_json(),
        **({"video": None, "still": path} if is_still(played_turn.video) else {"video": path}),
        "approximations": turn.take and turn.take.approximations,
        "reused": played_turn.reused,
    }


def _turn_summary(story: Story, played_turn: PlayedTurn, label: str) -> str:
    turn = played_turn.turn
    changes = stat_changes(story, turn)
    stats = ", ".join(
        f"{name} {value}" + (f" ({changes[name]:+})" if name in changes else "")
        for name, value in turn.stats.of_lead.items()
    )
    is_layout = turn.take and turn.take.stage == "layout"
    lines = [f"{label}. {shot_summary(turn.shot) if is_layout else turn.instruction}"]
    if turn.direction and turn.direction.remark:
        lines.append(turn.direction.remark)
    if turn.direction:
        lines += reply_of(turn.shot, turn.direction).text.splitlines()
    lines += [f"Event: {event.text}" for event in turn.stats.events]
    if turn.motion is not None:
        lines.append(f"motion {turn.motion}; {turn.stats.lead}: {stats}")
    notes = list(turn.take.approximations) if turn.take else []
    if played_turn.reused:
        notes.append("saved earlier")
    lines.append(str(played_turn.video) + "".join(f" ({note})" for note in notes))
    return "\n   ".join(lines)
