"""What a control model's file and a live model's both say: its world, keys and events."""

from dataclasses import dataclass
from pathlib import Path

from ..errors import AnimeGamerError, listed, quoted
from ..script.events import active_events_in, event_bringing, scene_event
from ..script.keys import Keys
from .spec import WorldSpec


@dataclass(frozen=True, kw_only=True)
class SteeredMetadata:
    world: str  # the name of the world that the model was trained for
    shot_space: str  # a hash that is the same for worlds whose shot representations agree
    keys: Keys  # the keyboard keys that the model was trained with
    # The events that the model was trained with, or None if its text encoder takes any words.
    events: tuple[str, ...] | None
    run: str = ""  # a hash of the dataset and settings of the training run

    def check_world(self, path: Path, spec: WorldSpec) -> None:
        if self.shot_space != spec.shot_space:
            raise AnimeGamerError(
                f"{path.name} was trained for the world {quoted(self.world)}, and this is another, "
                f"{quoted(spec.name)}. Load that world, or train such a model for this one."
            )

    def check_keys(self, keys: Keys) -> None:
        if unknown_keys := [key for key in keys if key not in self.keys]:
            raise AnimeGamerError(
                "The model that steers the scene was not trained on the key "
                f"{quoted(unknown_keys[0])}. It knows: {listed(self.keys) or 'none'}. Use only "
                "those keyboard keys."
            )

    def normalize_event(self, text: str) -> str:
        """Spells an event as the model was trained on it: 'it starts raining' may be 'rain'."""
        known_events = self.events
        if known_events is None or not text.strip():
            return " ".join(text.split())
        folded_text = text.strip(" .!").casefold()
        if folded_text in known_events:
            return folded_text
        completions = {event for event in known_events if event.startswith(folded_text)}
        matches = (
            active_events_in(folded_text, known_events)
            or (len(folded_text) > 3 and completions)
            or {scene_event(text) or event_bringing(folded_text)}.intersection(known_events)
        )
        if len(matches) != 1:
            raise AnimeGamerError(
                f"The model that steers the scene doesn't know the event {quoted(text)}. "
                + (f"Name one of: {listed(known_events, 40)}." if known_events else "Leave it out.")
            )
        return matches.pop()
