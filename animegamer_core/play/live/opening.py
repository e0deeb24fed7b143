"""The shot that live play begins with: a story's last turn, or a new one from a sentence."""

from dataclasses import dataclass, replace

from ...director.memory import playable_parts, scene_context
from ...errors import AnimeGamerError
from ...media.pictures import Pixels
from ...script.events import time_after_event
from ...script.instruction import CastMember, is_instruction, parse_instruction
from ...story.representation import ShotRepresentation, read_representation
from ...story.stats import MAX_HISTORY_TURNS
from ...story.story import Story
from ...weights.world import World
from ..continuation import last_take_frames
from ..predict import predict_turn
from ..runtime import Runtime
from ..steering import event_since_cut


@dataclass(frozen=True)
class LiveOpening:
    story: Story  # what play is added to
    instruction: str
    representation: ShotRepresentation
    motion_level: int | None
    context_frames: Pixels | None = None  # None if the scene has yet to be drawn
    event: str = ""  # one that still holds, such as rain

    @classmethod
    def after_last_turn(cls, world: World, story: Story) -> "LiveOpening":
        context_frames = last_take_frames(story, world)
        (turn,) = story.turns(last=1)
        if not turn.representation:
            raise AnimeGamerError(
                "Live play can't go on from this turn, because Record Turn saved it without the "
                "predicted shot. Connect that node's 'shot' input, and play the turn again."
            )
        saved = read_representation(story.store.path(turn.representation))
        world.check_representation(
            saved, "The turn that play goes on from", "Load that world, or start a new story."
        )
        representation = world.shot_representation(saved.values, saved.cast, saved.background)
        event = event_since_cut(story)
        return cls(
            story,
            instruction_after_event(world, turn.instruction, event),
            replace(representation, solos=saved.solos),
            turn.motion,
            context_frames,
            event,
        )

    @classmethod
    def from_sentence(
        cls, world: World, story: Story, sentence: str, runtime: Runtime
    ) -> "LiveOpening":
        prediction = predict_turn(world, story, sentence, runtime)
        return cls(
            story, str(prediction.instruction), prediction.representation, prediction.motion_level
        )


def instruction_after_event(world: World, instruction: str, event: str) -> str:
    """Returns the instruction with the time of day that the event leads to."""
    context = scene_context(world)
    time = time_after_event(event, context.vocabulary)
    if time and (parts := playable_parts(instruction, context)):
        return str(replace(parts, time=time).instruction())
    return instruction


def with_remembered_outfit(member: CastMember, story: Story) -> CastMember:
    """Finds an outfit as the predictor remembers it: until its wearer has been away too long."""
    turns_away = 0
    for turn in story.store.lineage(story.head):
        if member.outfit or turns_away >= MAX_HISTORY_TURNS:
            break
        cast = parse_instruction(turn.instruction).cast if is_instruction(turn.instruction) else ()
        earlier = next((each for each in cast if each.name == member.name), None)
        member, turns_away = (earlier, 0) if earlier else (member, turns_away + 1)
    return member
