"""Plays another language model's answer, under the same rules as a local director's."""

import re
from dataclasses import replace

from ..errors import listed, quoted
from ..script.english import HOUR_BY_TIME, SUBJECT_PRONOUNS, nearest_time
from ..script.events import SCENE_EVENTS, active_events_in
from ..script.instruction import character_part, join_parts
from ..script.sentences import ParsedSentence, SceneContext
from ..story.direction import DirectorDecision
from ..story.fact_change import MAX_PHRASE_LENGTH
from ..story.fact_sentences import readable_fact_changes
from ..story.facts import FactChange
from ..story.reply import Reply
from ..story.shot_facts import event_change
from ..story.stats import STAT_NAMES, StatChanges
from .director import Director
from .external_answer import MORE_TOKENS, ExternalAnswer
from .fact_changes import checked_changes
from .fact_changes_things import matching_things
from .limits import exhausted_actors
from .memory import StoryMemory
from .moves import MOVE_COUNT
from .narration import reason_for
from .played_scene import PlayedScene
from .recap import Recap

_MAX_LINE_LENGTH, _MAX_NARRATION_LENGTH, _MAX_PROSE_LENGTH = 200, 800, 2000
_MAX_SPEECHES = 4


def read_reply(
    context: SceneContext,
    memory: StoryMemory,
    reply: str,
    command: str = "",
    recap: Recap | None = None,
) -> DirectorDecision:
    """What the answer leaves out is filled in as it is for a director with no model."""
    answer, director = ExternalAnswer.parse(reply), Director(context)
    wanted_turn = _turn_of(answer, director, memory)
    scene, _ = director.play_turn(memory, command, wanted_turn, recap or Recap())
    if scene.refusals:  # The answer tells of something that didn't happen.
        changes = StatChanges()
        decision = director.decide(scene, changes, command, seed=0)
        return replace(decision, reason=reason_for(changes, scene.turn.action))

    changes = StatChanges(*(answer.integer(stat_name, 0, -5, 5) for stat_name in STAT_NAMES))
    new_facts, remarks = _checked_facts(answer, scene)
    fact_changes = tuple(dict.fromkeys((*scene.fact_changes, *new_facts)))
    scene = replace(
        scene, memory=memory.after(scene.turn, changes, fact_changes), fact_changes=fact_changes
    )
    decision = director.decide(scene, changes, command, seed=0)
    if answer.is_cut_off:
        remarks.append(f"The model's answer was cut off. {MORE_TOKENS}")
    moves = dict.fromkeys((*answer.lines("next", _MAX_LINE_LENGTH), *decision.moves))
    return replace(
        decision,
        motion=director.stated_motion_level(scene.turn)
        or answer.integer("motion_level", decision.motion, 1, 5),
        reason=answer.text("reason", _MAX_LINE_LENGTH) or reason_for(changes, scene.turn.action),
        prose=answer.text("prose", _MAX_PROSE_LENGTH) or decision.prose,
        moves=tuple(moves)[:MOVE_COUNT],
        remark=" ".join((decision.remark, *remarks)).strip(),
        reply=_reply_of(answer, scene, memory, decision.reply),
    )


def _turn_of(answer: ExternalAnswer, director: Director, memory: StoryMemory) -> ParsedSentence:
    character, time = answer.part("character"), _time_of_day(answer.part("time"))
    events = active_events_in(answer.part("event").casefold(), SCENE_EVENTS)
    event = next((each for each in SCENE_EVENTS if each in events), "")
    if event and (change := event_change(event)).kind == "time":
        time = change.value
    if character.casefold() in SUBJECT_PRONOUNS:
        mentions = memory.extend_context(director.context).mentions(character)
        character = character_part(name for mention in mentions for name in mention.names)
    place = re.sub(r"^t?here$|^(?:(?:in|on|at) )?(?:the )?", "", answer.part("place"), flags=re.I)
    if time and not place.casefold().startswith(f"{time} "):
        place = f"{time} {place or memory.last_turn.place}".strip()
    parts = {"character": character, "motion": answer.part("action"), "background": place}
    turn = director.read(memory, join_parts({name: text for name, text in parts.items() if text}))
    return replace(turn, event=event)


def _time_of_day(words: str) -> str:
    """Turns 'late afternoon' or '11 pm' into one word, which can't pass for part of the place."""
    times = (word.removesuffix("time") for word in re.findall(r"\w+", words.casefold()))
    known_time = next((time for time in times if time in HOUR_BY_TIME), "")
    return known_time or nearest_time(words, tuple(HOUR_BY_TIME))


def _with_known_thing(change: FactChange, scene: PlayedScene) -> FactChange:
    """A model often writes 'the key' for the story's 'brass key', which is not a second thing."""
    things = matching_things(change.thing, scene.memory.facts) if change.thing else []
    return replace(change, thing=things[0]) if things and change.thing not in things else change


def _checked_facts(
    answer: ExternalAnswer, scene: PlayedScene
) -> tuple[list[FactChange], list[str]]:
    """Gives the answer's facts that can be kept, and remarks on the others."""
    context = scene.memory.extend_context(scene.context)
    names = [person.name for person in context.people]
    lines = answer.lines("facts", 3 * MAX_PHRASE_LENGTH)
    changes_by_line = {line: readable_fact_changes(line, names) for line in lines}
    proposals = [
        _with_known_thing(change, scene)
        for changes in changes_by_line.values()
        for change in changes or ()
        # The shot has settled its own time, and where its cast is.
        if change.kind != "time"
        and not (change.kind == "place" and change.character in scene.turn.names)
    ]
    accepted, refusals = checked_changes(proposals, scene.memory.facts, context)
    remarks = [
        f"The language model stated a fact that the story did not keep. {refusal}"
        for refusal in refusals[:1]
    ]
    if unread_lines := [line for line, changes in changes_by_line.items() if changes is None]:
        remarks.append(
            f"The language model wrote {listed(map(quoted, unread_lines), 3)}, which the story "
            "can't read as a fact, so it was left out."
        )
    return list(accepted), remarks


def _reply_of(
    answer: ExternalAnswer, scene: PlayedScene, memory: StoryMemory, plain_reply: Reply
) -> Reply:
    """The player's line is kept word for word, and only tiredness makes them say more."""
    narration = answer.text("narration", _MAX_NARRATION_LENGTH) or plain_reply.narration
    if "speech" not in answer.values:
        return replace(plain_reply, narration=narration)
    name_by_spelling = {
        spelling.casefold(): person.name
        for person in scene.memory.extend_context(scene.context).people
        for spelling in (*person.aliases, person.name)
    }
    speeches = (
        scene.speech_by(name_by_spelling.get(each.speaker.casefold(), each.speaker), each.text)
        for each in answer.speeches()
        if each.text != scene.speech.line
    )
    scripted_names = {scene.player, *(each.speaker for each in scene.player_speech)}
    silent_names = scripted_names.difference(exhausted_actors(scene.turn, memory))
    answers = [each for each in speeches if each.speaker not in silent_names]
    return Reply(narration, (*scene.player_speech, *answers[:_MAX_SPEECHES]))
