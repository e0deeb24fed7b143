"""The route that tells what a dropped or pasted shot list would do. It changes nothing."""

import base64
from dataclasses import asdict, dataclass, field

from ...animegamer_core.errors import AnimeGamerError
from ...animegamer_core.script.columns import ASSIGNABLE_CELLS, UnknownColumns
from ...animegamer_core.script.ids import with_ids
from ...animegamer_core.script.instruction import instruction_summary
from ...animegamer_core.script.numbering import numbered_after, shot_labels
from ...animegamer_core.script.question import Question
from ...animegamer_core.script.revision import changes_between, revised_script
from ...animegamer_core.script.shot import Script, shot_summary
from ...animegamer_core.script.shot_list import ShotList, parse_file
from ...animegamer_core.script.shot_matching import ShotMatching
from ..host import routing
from ..loop.questions import with_questions_split
from .request import PanelRequest


@dataclass(frozen=True, kw_only=True)
class ReviewRequest(PanelRequest):
    name: str = ""  # the list's file name, if it came as a file
    content: str  # the list's bytes, in base64
    columns: dict[int, str] = field(default_factory=dict)  # the artist's choices, by column index
    answers: dict[int, str] = field(default_factory=dict)  # the id that a doubtful shot is to have


def add_routes() -> None:
    routing.add_json_route("review", ReviewRequest, _review_list)


def _review_list(request: ReviewRequest) -> dict[str, object]:
    list_name = request.name or "The shot list"
    try:
        content = base64.b64decode(request.content)
    except ValueError as error:
        raise AnimeGamerError(
            f"{list_name} didn't arrive whole when it was uploaded. Choose the file again."
        ) from error
    try:
        shot_list = parse_file(content, list_name, request.columns)
    except UnknownColumns as error:
        columns = list(map(asdict, error.columns))
        return {"columns": columns, "cells": ASSIGNABLE_CELLS, "needs_columns": True}
    review: dict[str, object] = {
        "columns": list(map(asdict, shot_list.columns)),
        "cells": ASSIGNABLE_CELLS,
    }
    try:
        old_script = request.script
    except AnimeGamerError:  # a script that can't be read can still be replaced
        old_script = ()
    shot_list = with_questions_split(shot_list, request.body, request.story_before_script)
    previews = (_preview_appending, _preview_replacing) if old_script else (_preview_replacing,)
    for preview in previews:
        try:
            review |= preview(request, shot_list, old_script)
        except AnimeGamerError as error:  # other columns, or the other preview, may still work
            review.setdefault("problem", str(error))
    return review


def _preview_appending(
    request: ReviewRequest, shot_list: ShotList, old_script: Script
) -> dict[str, object]:
    parsed_script = shot_list.read(request.lexicon, request.body.people(), after=old_script[-1])
    script = with_ids([*old_script, *numbered_after(old_script, parsed_script.script)])
    questions = [
        Question(each.text, len(old_script) + each.shots_before) for each in shot_list.questions
    ]
    text = request.script_text_for(script, questions)
    return {
        "shots": len(parsed_script.script),
        "remarks": parsed_script.remarks,
        "appended": text,
        "additions": _change_views(request, old_script, script),
    }


def _preview_replacing(
    request: ReviewRequest, shot_list: ShotList, old_script: Script
) -> dict[str, object]:
    parsed_script = shot_list.read(
        request.lexicon, request.body.people(), request.shot_before_script
    )
    matching = ShotMatching(old_script, parsed_script.script, request.answers)
    script = revised_script(old_script, matching, parsed_script.given_cells, request.seed)
    old_labels, new_labels = shot_labels(old_script), shot_labels(script)
    first_matching = ShotMatching(old_script, parsed_script.script) if request.answers else matching
    doubts = [
        {
            "index": index,
            "label": new_labels[index],
            "words": shot_summary(script[index], request.lexicon is not None),
            "id": script[index].id,
            "candidates": [
                {"id": old_script[n].id, "label": old_labels[n], "locked": bool(old_script[n].lock)}
                for n in candidate_indexes
            ],
        }
        for index, candidate_indexes in sorted(first_matching.doubts.items())
    ]
    return {
        "shots": len(script),
        "remarks": parsed_script.remarks,
        "changes": _change_views(request, old_script, script),
        "doubts": doubts,
        "replaced": request.writer.write(script, shot_list.questions),
    }


def _change_views(
    request: ReviewRequest, old_script: Script, new_script: Script
) -> list[dict[str, object]]:
    """A changed shot shows its parts, since the change may be in its cast or its place."""
    shots, has_world = (*old_script, *new_script), request.lexicon is not None
    summaries = {shot.instruction: shot_summary(shot, has_world) for shot in shots}

    def summary(kind: str, text: str) -> str:
        return (
            summaries[text] if text and kind in ("added", "removed") else instruction_summary(text)
        )

    return [
        asdict(change)
        | {
            "before": summary(change.kind, change.before),
            "after": summary(change.kind, change.after),
        }
        for change in changes_between(old_script, new_script)
    ]
