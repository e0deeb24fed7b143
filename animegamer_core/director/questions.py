"""Short questions about a turn for the language model, with examples that suit any world."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..script.english import third_person
from ..story.stats import StatChanges
from .language_model import FewShotPrompt, LanguageModel

_LOCATION_EXAMPLES = """Copy the word that names the location, or write none.
Line: Ben takes a dip in the lake
Location: lake
Line: she skims a novel
Location: none
Line: Ana sings among the tall pines
Location: pines
Line: he waves his arms and has a biscuit
Location: none
Line: Ben heads to the library for a rest
Location: library
Line: she goes off to sleep
Location: none
"""
_ACTOR_EXAMPLES = """"Ana hails Ben" The one who waves is Ana.
"Ana tells Ben to take a dip" The one who swims is Ben.
"Ben belts out a ballad while Ana listens" The one who sings is Ben.
"Ben watches as Ana scales the wall" The one who climbs is Ana.
"With Ana at his heels, Ben bolts" The one who runs is Ben.
"""
_NEXT_ACTION_EXAMPLES = """Each story goes on with something new.
Story: Ben reads in the library. Ben cooks at home. Ben is bored.
Next, Ben goes off to swim.
Story: Ana climbs the tower. Ana sings on the roof. Ana is tired.
Next, Ana goes off to rest.
"""
_SCENERY_EXAMPLES = """Each shot of an anime gets one sentence about its light and scenery.
Shot: Ben swims in the lake at dawn.
Look: Pale mist drifts over the water, and ripples catch the first light.
Shot: Ana reads in the library.
Look: Dust floats in warm sunbeams between the tall shelves.
"""
_NOWHERE, _NOWHERE_PENALTY = "none", 0.6
_FIRST_NAME_PRIOR = 1.0


@dataclass(frozen=True)
class _RatingScale:
    linking_words: str  # between an action and its verdict
    verdict_values: dict[str, float]
    example_verdicts: dict[str, str]  # by action

    def rating(self, model: LanguageModel, action: str) -> int:
        """Gives the expected value of the verdict, so that doubt gives a middling answer."""
        verdicts = self.example_verdicts.items()
        examples = "".join(
            f'"{example}"{self.linking_words} {verdict}.\n' for example, verdict in verdicts
        )
        prompt = FewShotPrompt(examples, f'"{action}"{self.linking_words}')
        scores = model.scores(prompt, tuple(self.verdict_values))
        return round(float(scores.exp() @ scores.new_tensor([*self.verdict_values.values()])))


_STAMINA = _RatingScale(
    " leaves you",
    {"exhausted": -5, "unchanged": 0, "refreshed": 2.5},  # models are quick to say 'refreshed'
    {
        **{"lift heavy boxes": "exhausted", "take a nap": "refreshed", "nod": "unchanged"},
        **{"have some soup": "refreshed", "climb a hill": "exhausted", "say hello": "unchanged"},
    },
)
_SOCIAL = _RatingScale(
    " is for",
    {"yourself": -1.5, "friends": 5},
    {
        **{"lift heavy boxes": "yourself", "gossip": "friends", "take a nap": "yourself"},
        **{"greet a neighbour": "friends", "swim": "yourself"},
    },
)
_ENTERTAINMENT = _RatingScale(
    " is a",
    {"chore": -3, "routine": -0.5, "thrill": 4},
    {
        **{"lift heavy boxes": "chore", "ride a sledge": "thrill", "take a nap": "routine"},
        **{"play the guitar": "thrill", "have some soup": "routine", "sweep the yard": "chore"},
    },
)
_PACE = _RatingScale(
    ":",
    {"still": 1, "slow": 2, "steady": 3, "fast": 4, "wild": 5},
    {
        **{"take a nap": "still", "race down a hill": "wild", "have some soup": "slow"},
        **{"sweep the yard": "steady", "chase a thief": "fast", "sit and think": "still"},
    },
)


def location_word(model: LanguageModel, command: str, words: Sequence[str]) -> str:
    """Picks the word that says where the command happens. It is empty if no word does."""
    answers = (*dict.fromkeys(word for word in words if word != _NOWHERE), _NOWHERE)
    scores = model.scores(
        FewShotPrompt(_LOCATION_EXAMPLES, f"Line: {command}\nLocation:"), answers
    ).tolist()
    scores[-1] -= _NOWHERE_PENALTY
    return (*answers[:-1], "")[scores.index(max(scores))]


def actor(model: LanguageModel, command: str, action: str, names: Sequence[str]) -> str:
    """Picks who does the action, of those in a command. In doubt, it is the first."""
    prompt = FewShotPrompt(_ACTOR_EXAMPLES, f'"{command}" The one who {third_person(action)} is')
    scores = model.scores(prompt, tuple(names)).tolist()
    scores[0] += _FIRST_NAME_PRIOR
    return names[scores.index(max(scores))]


def stat_changes(model: LanguageModel, action: str) -> StatChanges:
    return StatChanges(
        *(scale.rating(model, action) for scale in (_STAMINA, _SOCIAL, _ENTERTAINMENT))
    )


def motion_level(model: LanguageModel, action: str) -> int:
    return _PACE.rating(model, action)


def rank_actions(
    model: LanguageModel, recap: str, character_name: str, actions: Sequence[str]
) -> list[str]:
    order = model.scores(_next_action_prompt(recap, character_name), tuple(actions)).argsort(
        descending=True
    )
    return [actions[index] for index in order.tolist()]


def next_action(model: LanguageModel, recap: str, character_name: str) -> str:
    return model.write(_next_action_prompt(recap, character_name), max_tokens=8)


def scenery_sentence(model: LanguageModel, narration: str) -> str:
    prompt = FewShotPrompt(_SCENERY_EXAMPLES, f"Shot: {narration}.\nLook:")
    return model.write(prompt, max_tokens=28)


def _next_action_prompt(recap: str, character_name: str) -> FewShotPrompt:
    return FewShotPrompt(
        _NEXT_ACTION_EXAMPLES, f"Story: {recap}\nNext, {character_name} goes off to"
    )
