"""Turns whatever a player types into a direction that can be played."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from random import Random

from ..errors import AnimeGamerError, on_line
from ..files import digest
from ..script.english import base_form
from ..script.instruction import is_instruction, split_parts, tidy_line
from ..script.sentences import ParsedSentence, SceneContext
from ..script.shot import MOTION_LEVEL_FIELD, Script
from ..story.direction import AUTOPLAY, DirectorDecision, is_autoplay
from ..story.facts import stated_changes
from ..story.reply import Reply, command_of, reply_of
from ..story.stats import DEFAULT_MOTION_LEVEL, MOTION_LEVEL_COUNT, StatChanges
from ..story.story import Story
from ..story.turn import Turn
from . import questions
from .asides import without_wishes
from .conversation import speech_in
from .directed_events import continues_with_event
from .free_commands import read_free_command
from .hand_overs import staged_hand_over
from .language_model import LanguageModel
from .limits import exhausted_actors, limit_turn
from .memory import StoryMemory, parts_of_turn, playable_parts
from .moves import MOVE_COUNT, autoplay_moves, next_moves, repeats
from .narration import narrate, reason_for
from .plain_replies import plain_reply
from .played_scene import PlayedScene
from .recap import Recap
from .replies import OnWords, ReplyWriter
from .reply_languages import ENGLISH
from .translation import translated
from .turn_facts import memory_at_actors_place, settle_facts
from .word_guesses import read_with_guesses

MAX_COMMAND_LENGTH = 600
_MINOR_WORDS = {"has", "have", "takes", "take", "goes", "go", "gets", "does", "off", "just", "some"}


@dataclass(frozen=True)
class Director:
    context: SceneContext
    model: LanguageModel | None = None  # Without a model, only known words are understood.

    def direct_turn(
        self, story: Story, command: str, detailed: bool = False, on_words: OnWords | None = None
    ) -> DirectorDecision:
        current_shot = story.current
        seed = current_shot.seed if current_shot else int(digest(story.head), 16)
        memory, recap = StoryMemory.of(story, self.context), Recap.of(story)
        direction = self.direct(memory, command, seed, detailed, on_words, recap)
        return with_shot_motion_level(direction, story)

    def direct_script(self, script: Script, seeds: Sequence[int]) -> Iterator[DirectorDecision]:
        """Directs each shot with no story, so the stats follow the director's own changes."""
        memory = StoryMemory()
        for shot, seed in zip(script, seeds, strict=True):
            with on_line(shot.line):
                direction = self.direct(memory, shot.instruction, seed)
            parsed_turn = parts_of_turn(direction.instruction, self.context)
            memory = memory.after(parsed_turn, direction.changes, direction.fact_changes)
            yield direction

    def direct(
        self,
        memory: StoryMemory,
        command: str,
        seed: int,
        detailed: bool = False,
        on_words: OnWords | None = None,
        recap: Recap | None = None,
    ) -> DirectorDecision:
        """`detailed` has the model add a sentence to the prose, which is slow.

        So is a reply, which the model therefore writes only if `on_words` is there to read it.
        """
        scene, changes = self.play(memory, command, seed, recap or Recap())
        return self.decide(scene, changes, command, seed, detailed, on_words)

    def decide(
        self,
        scene: PlayedScene,
        changes: StatChanges,
        command: str,
        seed: int,
        detailed: bool = False,
        on_words: OnWords | None = None,
    ) -> DirectorDecision:
        """Gives a turn that has been played its reply, its prose and its next moves."""
        model, turn = self.model, scene.turn
        reply, moves = self._reply_and_moves(scene, seed, on_words)
        prose = self.prose(turn)
        for speech in scene.player_speech:  # for a video model that has voices
            prose += f" {ENGLISH.says.format(speaker=speech.speaker, text=speech.text)}"
        if model and detailed:
            prose += f" {questions.scenery_sentence(model, narrate(turn, self.context))}."
        motion_level = self.stated_motion_level(turn) or (
            model and questions.motion_level(model, _plain_action(turn))
        )
        return DirectorDecision(
            str(turn.instruction()),
            motion_level or DEFAULT_MOTION_LEVEL,
            changes,
            reason_for(changes, turn.action)
            if model
            else "The stats stay as they are, because the director has no language model.",
            prose,
            moves,
            self.remark(turn),
            command=command,
            reply=reply,
            fact_changes=scene.fact_changes,
            event=turn.event if continues_with_event(scene.memory, self.context) else "",
        )

    def reply_again(
        self, story: Story, turn: Turn, seed: int, on_words: OnWords | None = None
    ) -> Reply:
        """Gives another reply to a turn of the story, as that was played, and saves nothing."""
        before, after = replace(story, head=turn.parent), replace(story, head=turn.id)
        recap = replace(Recap.of(before), rejected_reply=reply_of(turn.shot, turn.direction))
        # The command is played again for its speech and its refusals, which no turn keeps.
        memory = StoryMemory.of(before, self.context)
        command = command_of(turn.shot, turn.direction) or turn.shot.instruction
        scene, _ = self.play(memory, command, turn.seed or 0, recap)
        memory = StoryMemory.of(after, self.context)
        scene = replace(
            scene, memory=memory, turn=memory.last_turn, fact_changes=stated_changes(turn)
        )
        if not self.model:
            return plain_reply(scene)
        return ReplyWriter(scene, self.model, seed).write(on_words or (lambda _: None))

    def play(
        self, memory: StoryMemory, command: str, seed: int, recap: Recap
    ) -> tuple[PlayedScene, StatChanges]:
        """Reads a command, keeps it to what the stats and the facts allow, and applies it."""
        model, context = self.model, self.context
        wanted_turn = self.read(memory, command, seed)
        deed = speech_in(command, memory, context, model).action
        wanted_turn = staged_hand_over(deed, wanted_turn, memory, context, bool(model))
        return self.play_turn(memory, command, wanted_turn, recap)

    def play_turn(
        self, memory: StoryMemory, command: str, wanted_turn: ParsedSentence, recap: Recap
    ) -> tuple[PlayedScene, StatChanges]:
        """Plays a command that has been read already, here or by another language model."""
        model, context = self.model, self.context
        command = "" if is_autoplay(command) else command
        speech = speech_in(command, memory, context, model)
        turn, tired_refusal = limit_turn(wanted_turn, memory, context, model, speech.action)
        deed = narrate(turn, context) if tired_refusal or not command else speech.action
        settled = settle_facts(deed, turn, memory, context, model)
        turn, fact_changes, fact_refusals = settled.turn, settled.changes, settled.refusals
        changes = questions.stat_changes(model, _plain_action(turn)) if model else StatChanges()
        scene = PlayedScene(
            context=context,
            memory=memory.after(turn, changes, fact_changes),
            recap=recap,
            turn=turn,
            command=command,
            speech=speech,
            fact_changes=fact_changes,
            tired_names=tuple(exhausted_actors(wanted_turn, memory)) if tired_refusal else (),
            tired_refusal=tired_refusal,
            fact_refusals=fact_refusals,
        )
        return scene, changes

    def _reply_and_moves(
        self, scene: PlayedScene, seed: int, on_words: OnWords | None
    ) -> tuple[Reply, tuple[str, ...]]:
        model = self.model
        offer = partial(
            next_moves, self.context, scene.memory, model, Random(seed), scene.recap.goals
        )
        if not (model and on_words):
            reply = plain_reply(scene)
            if on_words:
                on_words(reply.text)
            return reply, offer()
        writer = ReplyWriter(scene, model, seed)
        reply, speech_moves = writer.write(on_words), writer.suggested_speech()
        offered = offer(MOVE_COUNT - len(speech_moves), writer.suggested_actions())
        moves = (translated(f"{move}.", scene, model).rstrip(".。") for move in offered)
        return reply, (*moves, *speech_moves)

    def read(self, memory: StoryMemory, command: str, seed: int = 0) -> ParsedSentence:
        if not command.strip():
            raise AnimeGamerError(
                f"The command is empty. Say what happens next, or type '{AUTOPLAY}' to let the "
                "director choose."
            )
        text = tidy_line(command)
        if is_autoplay(text):
            moves = autoplay_moves(self.context, memory, self.model, Random(seed))
            parsed_turns = (self.read_words(memory, move) for move in moves)
            fresh_turns = (turn for turn in parsed_turns if not repeats(turn, memory))
            return next(fresh_turns, None) or memory.last_turn
        if not is_instruction(text):  # "Good night!" must not bring the night.
            text = tidy_line(text, MAX_COMMAND_LENGTH)
            text = speech_in(text, memory, self.context, self.model).action
        return playable_parts(text, self.context) or self.read_words(memory, _as_sentence(text))

    def read_words(self, memory: StoryMemory, text: str) -> ParsedSentence:
        """A wish may give the action, but not who is there, where, when or in what outfit."""
        text = tidy_line(text, MAX_COMMAND_LENGTH)
        turn = self._read_at_actors_place(memory, text)
        if (real_text := without_wishes(text, memory.extend_context(self.context))) == text:
            return turn
        real_turn = self._read_at_actors_place(memory, real_text)
        if self.context.vocabulary and turn.names != real_turn.names:
            return real_turn  # The wished action is someone else's, or needs a partner.
        return replace(
            turn, character=real_turn.character, place=real_turn.place, time=real_turn.time
        )

    def _read_at_actors_place(self, memory: StoryMemory, text: str) -> ParsedSentence:
        read_command = read_with_guesses if self.context.vocabulary else read_free_command
        turn = read_command(text, self.context, memory, self.model)
        if elsewhere := memory_at_actors_place(text, turn, memory, self.context):
            return read_command(text, self.context, elsewhere, self.model)
        return turn

    def prose(self, parsed_turn: ParsedSentence) -> str:
        descriptions = ((name, self.context.description(name)) for name in parsed_turn.names)
        cast_sentences = [f"{name}: {text}." for name, text in descriptions if text]
        narration = narrate(parsed_turn, self.context)
        return " ".join([f"{narration[0].upper()}{narration[1:]}.", *cast_sentences])

    def remark(self, turn: ParsedSentence) -> str:
        if not (
            ignored_words := [word for word in turn.ignored if word.casefold() not in _MINOR_WORDS]
        ):
            return ""
        words = ", ".join(f"“{word[:30]}”" for word in ignored_words[:8])
        return f"Played the closest to {words} that this world has: {narrate(turn, self.context)}."

    def stated_motion_level(self, parsed_turn: ParsedSentence) -> int | None:
        adverbs = self.context.vocabulary.adverbs if self.context.vocabulary else ()
        if parsed_turn.adverb and len(adverbs) == MOTION_LEVEL_COUNT:
            return adverbs.index(parsed_turn.adverb) + 1
        return None


def with_shot_motion_level(direction: DirectorDecision, story: Story) -> DirectorDecision:
    """The motion level in the cell of the shot being played wins over the director's."""
    motion_level = story.current.shot.fields.get(MOTION_LEVEL_FIELD) if story.current else None
    return replace(direction, motion=int(motion_level)) if motion_level else direction


def _plain_action(turn: ParsedSentence) -> str:
    """The action without its third person: 'climb the wall quickly'."""
    return base_form(f"{turn.action} {turn.adverb}".strip())


def _as_sentence(text: str) -> str:
    """Rewrites an instruction that can't be played, such as 'Motion: swim', as a sentence."""
    with suppress(AnimeGamerError):
        if is_instruction(text):
            parts = split_parts(text)
            place = parts.get("background") and f"in the {parts['background']}"
            return " ".join(filter(None, (parts.get("character"), parts.get("motion"), place)))
    return re.sub(r'["“”]', "'", text)
