"""Hashes all that a world receives for each shot, so that an unchanged shot is not drawn again."""

from dataclasses import asdict, dataclass

from ..files import digest
from ..script.people import names_in
from ..script.shot import MOTION_LEVEL_FIELD, Shot
from ..script.solos import solo_key_parts
from ..story.direction import is_autoplay
from ..story.history import History
from ..story.migration import Format1Fingerprint
from ..story.turn import Stage, TurnCacheKeys
from ..weights.fast import fast_fingerprint
from ..weights.world import World
from .quality import recorded_quality
from .settings import PlaySettings


@dataclass(frozen=True)
class WorldFingerprint:
    world: World
    settings: PlaySettings
    # What the world saves with a turn, and the earlier turns whose takes it always reads.
    saved_outputs: frozenset[str] = frozenset(("take", "representation"))
    watched_turns: tuple[int, ...] = ()
    history_depends_on_take: bool = False
    stage: Stage = "clip"
    takes_opposite_seeds: bool = True

    @property
    def quality(self) -> str:
        return recorded_quality(self.world, self.settings.quality, self.settings.overrides)

    @property
    def fast_lora(self) -> str:
        return fast_fingerprint(self.world.folder)

    @property
    def _sheets_read(self) -> list[tuple[object, ...]]:
        """What a director reads commands by, for each character whom a sheet describes."""
        people = self.settings.director.context.people if self.settings.director else ()
        return [
            (person.name, person.description, person.aliases, person.pronoun)
            for person in people
            if person not in self.world.lexicon.people()
        ]

    def cache_keys(self, shot: Shot, seed: int, index: int, history: History) -> TurnCacheKeys:
        """Returns the cache keys under which a shot's turn is saved."""
        settings, director = self.settings, self.settings.director
        # A director reads the whole story, and may bring on someone whom the shot doesn't name.
        is_directed = bool(director) or is_autoplay(shot.instruction)
        director_inputs = is_directed and (
            director and director.model and director.model.source,
            history.story_key,
            seed,
            *self._sheets_read,
        )
        characters = [
            character
            for character in self.world.characters
            if character.always or is_directed or names_in(shot.instruction, [character.name])
        ]
        shot_inputs = (
            shot.instruction,
            shot.cell(MOTION_LEVEL_FIELD),
            history.memories(settings.history),
        )
        loras = [
            (
                character.name,
                character.lora.fingerprint,
                character.predictor_strength,
                character.always,
            )
            for character in characters
        ]
        lora_names = [character.name for character in characters if character.is_person]
        solos = solo_key_parts(shot.instruction, self.world.lexicon, lora_names)
        memory_cache_key = digest(
            self.world.fingerprint, loras, settings.reading, shot_inputs, director_inputs, *solos
        )
        control_fingerprint = settings.control and settings.control.fingerprint
        steering_inputs = shot.continuation_cells and (
            shot.continuation_cells,
            control_fingerprint,
            history.take_key(-1),
        )
        drawing_inputs = [character.signature for character in characters], settings.flow_table
        take_cache_key = digest(
            memory_cache_key,
            seed,
            drawing_inputs,
            settings.overrides.descriptions(),
            steering_inputs,
        )
        return TurnCacheKeys(take_cache_key, memory_cache_key, digest(asdict(settings.rules)))

    @property
    def format_1(self) -> Format1Fingerprint:
        """The settings as story format 1 hashed them. The hash must never change."""
        world, settings, director = self.world, self.settings, self.settings.director
        rules = {name: value for name, value in asdict(settings.rules).items() if value != ""}
        hashed_settings = settings.history, settings.reading, settings.flow_table, rules
        on_demand_characters = [
            character for character in world.characters if not (character.always or director)
        ]
        fixed_signatures = [
            character.signature
            for character in world.characters
            if character not in on_demand_characters
        ]
        if director:
            fixed_signatures.append(f"director {director.model and director.model.source}")
        return Format1Fingerprint(
            digest(
                world.fingerprint,
                hashed_settings,
                *fixed_signatures,
                *settings.overrides.descriptions(),
            ),
            characters=tuple(
                (character.name, character.signature) for character in on_demand_characters
            ),
            control=settings.control.fingerprint if settings.control else "",
        )
