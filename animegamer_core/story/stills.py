"""Finds a shot's still, in its own story or in another, so that it can be animated."""

from collections.abc import Sequence

from ..errors import AnimeGamerError, listed, quoted
from ..script.ids import is_derived
from ..script.numbering import comparable_number, shot_label, shot_labels, shot_numbers
from ..script.shot import Shot
from .shot_takes import TakeIndex, shot_keys
from .store import StoryStore
from .story import Story
from .turn import Take, Turn


def own_still(story: Story) -> Take:
    """The picture that the story has picked for the shot that is being played."""
    if not (current := story.current):
        raise AnimeGamerError(
            "Picked Still only works inside a loop, where it gives the still of the shot that is "
            "being drawn. Connect its 'story' input from Loop Open."
        )
    if still := current.still or TakeIndex(story.store).takes_of(current.shot.id).start:
        return still
    raise AnimeGamerError(
        f"The shot {quoted(current.shot.action or current.shot.instruction)} has no still or "
        f"layout in the story {quoted(story.folder.name)}. Draw its layout or its still under that "
        "story name first, or drop a picture on its card in the Play panel."
    )


def still_to_repaint(store: StoryStore, key: str) -> Take:
    if not (still := TakeIndex(store).takes_of(key).still):
        raise AnimeGamerError(
            "This shot has no still or layout to repaint. Draw one, or drop a picture on its card "
            "in the Play panel."
        )
    return still


class Stills:
    def __init__(self, story: Story) -> None:
        self._story_name, self._turns = story.folder.name, story.turns()
        self._numbers = shot_numbers([turn.shot for turn in self._turns])
        self._keys, self._index = shot_keys(t.shot for t in self._turns), TakeIndex(story.store)

    def take_for(self, shot: Shot, turn_number: int) -> Take:
        """Matches by id, then by words, then by number. A shot with no number goes by its place."""
        by_id = [turn for turn in self._turns if shot.id and turn.shot.id == shot.id]
        by_words = [turn for turn in self._turns if turn.shot.instruction == shot.instruction]
        by_number = self._with_number(shot) if shot.number else self._turns[turn_number - 1 :][:1]
        by_number_and_words = [t for t in by_number if t.shot.instruction == shot.instruction]
        # Two stories may have derived the ids of repeated shots in another order.
        best_matches = by_number_and_words if shot.number and is_derived(shot.id) else by_id
        for matches in (best_matches, by_id, by_number_and_words, by_words, by_number):
            if len(matches) == 1 and (take := self._still_of(matches[0])):
                return take
        own_label = shot_label(shot.scene, shot.number) if shot.number else str(turn_number)
        labels = shot_labels([turn.shot for turn in self._turns])
        if len(by_number) > 1:
            raise AnimeGamerError(
                f"The story {quoted(self._story_name)} has several stills numbered "
                f"{quoted(own_label)}: {listed(labels[t.number - 1] for t in by_number)}. "
                "Say which scene this shot is in, as in '; Scene: 2'."
            )
        raise AnimeGamerError(
            f"The story {quoted(self._story_name)} has no still {quoted(own_label)}. Its stills "
            f"are: {listed(labels) or 'none'}. Draw the missing still in that story first, or end "
            "this shot's line with the number of another still, as in '; Shot: 1'."
        )

    def _still_of(self, turn: Turn) -> Take | None:
        return self._index.takes_of(self._keys[turn.number - 1], turn).start or turn.take

    def _with_number(self, shot: Shot) -> Sequence[Turn]:
        return [
            turn
            for turn, number in zip(self._turns, self._numbers, strict=True)
            if comparable_number(number) == comparable_number(shot.number)
            and comparable_number(shot.scene)
            in ("", comparable_number(turn.shot.scene or shot.scene))
        ]
