"""The routes that show and correct the facts at one card, and answer questions from them."""

from dataclasses import dataclass, replace

from ...animegamer_core.director.answers import answer_question
from ...animegamer_core.director.director import MAX_COMMAND_LENGTH
from ...animegamer_core.director.written_names import is_cjk
from ...animegamer_core.errors import AnimeGamerError
from ...animegamer_core.script.instruction import tidy_line
from ...animegamer_core.script.sentences import SceneContext
from ...animegamer_core.story.fact_corrections import corrected_facts_cell
from ...animegamer_core.story.facts import facts_of
from ..host import routing
from ..loop import graph
from .request import PanelRequest


@dataclass(frozen=True, kw_only=True)
class FactsRequest(PanelRequest):
    card_count: int  # how many of the board's cards have happened


@dataclass(frozen=True, kw_only=True)
class QuestionRequest(FactsRequest):
    question: str


@dataclass(frozen=True, kw_only=True)
class CorrectionRequest(FactsRequest):
    old_line: str  # empty to add a fact
    new_line: str  # empty to remove one


def add_routes() -> None:
    routing.add_json_route("facts", FactsRequest, _list_facts)
    routing.add_json_route("correct-fact", CorrectionRequest, _correct_fact)
    routing.add_json_route("answer", QuestionRequest, _answer_question)


def _list_facts(request: FactsRequest) -> list[dict[str, object]]:
    """Those that the last of the cards changed come first."""
    story = request.story_after(request.card_count)
    parent_id = next((turn.parent for turn in story.turns(1)), None)
    earlier_lines = set(facts_of(replace(story, head=parent_id)).lines())
    lines = sorted(facts_of(story).lines(), key=lambda line: (line in earlier_lines, line))
    return [{"line": line, "is_changed": line not in earlier_lines} for line in lines]


def _correct_fact(request: CorrectionRequest) -> dict[str, str]:
    if not 0 < request.card_count <= len(request.cards):
        raise AnimeGamerError(
            "That shot is no longer in the script, so its facts can't be corrected. Select another "
            "shot."
        )
    story = request.story_after(request.card_count)
    names = [person.name for person in _scene_context(request).people]
    return {"cell": corrected_facts_cell(story, request.old_line, request.new_line, names)}


def _answer_question(request: QuestionRequest) -> dict[str, object]:
    """Answers with no model. One could do better if the question's language is not the facts'."""
    facts = facts_of(request.story_after(request.card_count))
    question = tidy_line(request.question, MAX_COMMAND_LENGTH)
    reply = answer_question(question, facts, _scene_context(request))
    needs_model = any(is_cjk(word) != is_cjk(question) for word in (*facts.names, *facts.things))
    return reply.as_json() | {"needs_model": needs_model}


def _scene_context(request: PanelRequest) -> SceneContext:
    people = request.workflow_sheets.people
    for inputs in request.body.inputs_of(graph.PREDICT_TURN) if request.loop else ():
        lexicon = request.body.lexicon_of(inputs)
        return SceneContext(lexicon.people(people), lexicon.vocabulary)
    return SceneContext(people)
