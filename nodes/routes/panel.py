"""The routes that show a story in the Play panel, and change its script and its picks."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from ...animegamer_core.director.answers import is_question
from ...animegamer_core.director.script_questions import split_typed_questions
from ...animegamer_core.errors import AnimeGamerError
from ...animegamer_core.script.formats.typed import typed_row
from ...animegamer_core.script.numbering import shot_labels
from ...animegamer_core.script.question import Question
from ...animegamer_core.script.script_edits import ScriptEntry, edited_script, text_to_edit
from ...animegamer_core.script.sentences import is_continue
from ...animegamer_core.script.suggestions import suggest
from ...animegamer_core.story.card_edits import (
    CardEdit,
    mark_seen_by_branch,
    read_card_edits,
    with_card_edits,
)
from ...animegamer_core.story.known_shots import known_shots, save_shot_ids
from ...animegamer_core.story.shot_takes import (
    index_latest_branch,
    index_turns,
    pick_drawn_take,
    pick_own_take,
)
from ...animegamer_core.story.story import LATEST, Story
from ...animegamer_core.story.turn import Turn, turn_number
from ...animegamer_core.storyboard.board import Card, head_of, lay_out, script_of
from ...animegamer_core.storyboard.branches import list_branches
from ...animegamer_core.weights.control import CONTROL_FILE
from ...animegamer_core.weights.live import LIVE_FILE
from ..host import folders, routing, views, workflows
from ..loop import graph
from ..loop.questions import has_director, question_views
from ..loop.weightless import draws_only_layouts
from .card_prompts import CardPrompts
from .picks import pick_remarks
from .request import PanelRequest
from .scenarios import scenario_view


@dataclass(frozen=True, kw_only=True)
class EditRequest(PanelRequest):
    entries: list[ScriptEntry]


@dataclass(frozen=True, kw_only=True)
class BranchRequest(PanelRequest):
    head: str = LATEST  # the id of the branch's last turn
    lock: bool = False  # whether the script locks each shot to its picked take


@dataclass(frozen=True, kw_only=True)
class SaveRequest(PanelRequest):
    workflow: dict[str, Any] = field(default_factory=dict)
    last_edit: str = ""  # the id of the last card edit that the script has seen


@dataclass(frozen=True, kw_only=True)
class CommandRequest(PanelRequest):
    typed: str  # what is in the command box


@dataclass(frozen=True)
class PickRequest:
    story: str  # the story's name
    turn: str  # the turn's id; empty for one of the artist's own takes
    take: int  # the take's index among the turn's takes, or among the artist's own
    shot: str = ""  # the card's key, which makes this the pick of the whole shot


def add_routes() -> None:
    routing.add_json_route("board", PanelRequest, _get_board)
    routing.add_json_route("edit", EditRequest, _edit_script)
    routing.add_json_route("branch", BranchRequest, _open_branch)
    routing.add_json_route("save", SaveRequest, _save_board)
    routing.add_json_route("suggest", CommandRequest, _suggest_words)
    routing.add_json_route("command", CommandRequest, _split_command)
    routing.add_json_route("pick", PickRequest, _pick_take)


def _get_board(request: PanelRequest) -> dict[str, object]:
    store = request.latest_story.store
    board: dict[str, Any] = {
        "id": store.index().id,
        "last_edit": read_card_edits(store).last_id,
        "remarks": [],
    }
    prompt_views = {}
    try:
        cards = request.cards
        prompt_views = CardPrompts(request).views_by_shot() if request.loop else {}
        board |= _loop_fields(request) if request.loop else {}
        board["scenario"] = scenario_view(request, cards)
    except AnimeGamerError as error:  # what is saved is still worth showing
        cards, board["problem"] = lay_out(request.latest_story), str(error)
    labels = shot_labels([card.shot for card in cards])
    board["pick_remarks"] = pick_remarks(request, cards, labels)
    card_views = []
    for card, label in zip(cards, labels, strict=True):
        card_view = views.card_view(store, card, label, _has_world(request, card))
        if card.in_script:
            card_view |= _editing_fields(request, card) | {"prompts": prompt_views[card.shot.id]}
        card_views.append(card_view)
    head = head_of(cards)
    branches = list(map(asdict, list_branches(store, head, board.get("stage"))))
    return board | {"cards": card_views, "head": head, "branches": branches}


def _has_world(request: PanelRequest, card: Card) -> bool:
    if card.in_script:
        return request.lexicon is not None
    return bool(card.turn and (card.turn.changes or card.turn.representation))


def _editing_fields(request: PanelRequest, card: Card) -> dict[str, object]:
    return {
        "own_key": request.own_take_key(card.shot),
        "text": text_to_edit(card.shot, request.lexicon is not None),
        "can_lock": bool(card.turn and card.turn.matches_shot(card.shot)),
    }


def _loop_fields(request: PanelRequest) -> dict[str, object]:
    body = request.body
    world_folder = body.decoder_world_folder()
    return {
        "remarks": request.parsed_script.remarks + body.remarks(request.script),
        "questions": question_views(
            request.shot_list.questions, body, request.story_before_script, head_of(request.cards)
        ),
        "stage": request.renderer.stage,
        "animates_stills": request.renderer.animates_stills,
        "draws_alone": not (world_folder or request.renderer.watched_turns),
        "has_layout": bool(body.inputs_of(graph.LAYOUT)),
        "has_world": request.lexicon is not None,
        "draws_only_layouts": draws_only_layouts(body),
        "is_steerable": bool(
            world_folder
            and any((world_folder / name).is_file() for name in (CONTROL_FILE, LIVE_FILE))
        ),
    }


def _edit_script(request: EditRequest) -> dict[str, object]:
    """The new text of the script, in which every shot has its id written down."""
    reader = request.writer.reader(request.script)
    entries, questions = request.entries, list[Question]()
    if has_director(request.body):
        entries, questions = split_typed_questions(entries, request.script)
    script, ignored_words = edited_script(request.script, entries, reader)
    return {"text": request.script_text_for(script, questions), "ignored": ignored_words}


def _open_branch(request: BranchRequest) -> dict[str, object]:
    """The script that leads to a saved branch."""
    story = Story.open(request.latest_story.folder, request.head)
    head_before_script = request.story_before_script.head
    turns = story.turns()[turn_number(head_before_script) :]
    if turns and turns[0].parent != head_before_script:
        raise AnimeGamerError(
            "That branch splits off before the turn where this workflow's script begins. Set the "
            "Story node's 'from' to 'start' to reach it."
        )
    if story.head:
        index_latest_branch(story.store)
        story.store.leave_at(story.head)
    branch_request = replace(request, text=_branch_text(request, story, turns), file="")
    log = read_card_edits(story.store)
    unseen_edits = log.edits_after(log.seen_by_branch.get(story.head or "", ""))
    return {"text": _text_with_card_edits(branch_request, unseen_edits), "last_edit": log.last_id}


def _branch_text(request: BranchRequest, story: Story, turns: list[Turn]) -> str:
    text = "" if request.lock else story.store.scripts().get(story.head or "", "")
    with suppress(AnimeGamerError):  # the saved script was written for another world
        if text and head_of(replace(request, text=text, file="").cards) == story.head:
            return text
    return request.writer.write(script_of(turns, request.seed, request.lock))


def _text_with_card_edits(request: PanelRequest, edits: Sequence[CardEdit]) -> str:
    """A branch's text with card edits. Words that the renderer reads would make another branch."""
    if not edits:
        return request.text
    script = tuple(
        edited if request.own_take_key(edited) == request.own_take_key(shot) else shot
        for shot, edited in zip(request.script, with_card_edits(request.script, edits), strict=True)
    )
    return request.text if script == request.script else request.script_text_for(script)


def _save_board(request: SaveRequest) -> dict[str, object]:
    """Brings the story's folder in step with the panel, for exports and for reopening."""
    store, cards = request.latest_story.store, request.cards
    for card in cards:
        if card.turn and card.in_script and card.state == "saved":
            store.annotate(card.turn.id, card.shot)
    if store.path("").is_dir():
        save_shot_ids(request.story_before_script, request.parsed_script.script, request.script)
        if not store.workflow():  # The story may have only the artist's own takes so far.
            workflows.save_with_story(request.latest_story, request.workflow)
        index_latest_branch(store)
        index_turns(store, {c.key: c.turn for c in cards if c.turn and c.state != "pending"})
    if head := head_of(cards):
        workflows.save_with_story(request.latest_story, request.workflow)
        workflows.save_sheets(request.latest_story, request.body.sheets)
        text = request.script_text_for(request.script) if request.file.strip() else request.text
        store.save_script(head, text)
        mark_seen_by_branch(store, head, request.last_edit)
        # Pending shots are shown with their former takes, which the latest branch still holds.
        if all(card.state == "saved" for card in cards):
            store.leave_at(head)
    return _get_board(request)


def _suggest_words(request: CommandRequest) -> list[dict[str, str]]:
    if not request.lexicon:
        return []
    shots = () if request.lexicon.vocabulary else known_shots(request.story_before_script).script
    return list(map(asdict, suggest(request.typed, request.lexicon, shots)))


def _split_command(request: CommandRequest) -> dict[str, object]:
    """Splits a typed line into the words for a director to read, and the cells that follow them."""
    cells = dict(typed_row(request.typed).cells)
    words = next(
        (cells.pop(name) for name in ("instruction", "action", "prompt") if name in cells), ""
    )
    kinds = {"continues": is_continue(words), "is_question": is_question(words)}
    return {"words": words, "cells": cells, **kinds}


def _pick_take(request: PickRequest) -> dict[str, object]:
    story = Story.open(folders.story_path(request.story), request.turn)
    if not story.head:
        pick_own_take(story.store, request.shot, request.take)
    else:
        story.store.pick(story.head, request.take)
        if request.shot:
            pick_drawn_take(story.store, request.shot, story.head)
        workflows.save_with_story(Story.open(story.folder, LATEST), story.store.workflow())
    return {}
