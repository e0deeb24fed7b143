"""Has a language model fill in a form whose fields have fixed choices, mostly in one pass.

This is speculative decoding: the model reads a draft of the whole form at once, and its odds at
each field confirm or correct that field.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from .language_model import FewShotPrompt, LanguageModel

if TYPE_CHECKING:
    from torch import Tensor

# A field that was read after a wrong draft is read again, unless its answer is this probable.
_SURE_PROBABILITY = 0.6

_TokenIds = tuple[int, ...]


@dataclass(frozen=True)
class FormField:
    name: str
    choices: tuple[str, ...]
    draft: str  # the choice that is expected
    log_priors: Mapping[str, float] = field(default_factory=dict)  # added to the model's own odds


def form_text(answers: Mapping[str, str]) -> str:
    """Writes a filled form as `fill_form` shows it to the model, for a prompt's examples."""
    return "".join(f" {name}: {answer};" for name, answer in answers.items())


def fill_form(
    model: LanguageModel, prompt: FewShotPrompt, fields: Sequence[FormField]
) -> dict[str, str]:
    """Gives one of each field's choices, by the field's name."""
    readings = [_FieldReading(model, each) for each in fields]
    while any(len(reading.candidates) > 1 for reading in readings):
        token_ids = [each for reading in readings for each in (*reading.label, *reading.answer)]
        log_probs = model.continuation_log_probs(prompt, tuple(token_ids))
        start, follows_wrong_draft = 0, False
        for reading in readings:
            draft, answer_start = reading.answer, start + len(reading.label)
            start = answer_start + len(draft)
            candidates, probability = reading.likeliest(log_probs[answer_start:start])
            if not follows_wrong_draft or probability >= _SURE_PROBABILITY:
                reading.candidates = candidates
            reading.answer = candidates[0]
            follows_wrong_draft |= reading.answer != draft
    return {reading.field.name: reading.choices[reading.answer] for reading in readings}


class _FieldReading:
    """A field in tokens, with the answers that are still possible and the one now drafted."""

    def __init__(self, model: LanguageModel, form_field: FormField) -> None:
        def answer_ids(choice: str) -> _TokenIds:
            return (*model.tokenize(f" {choice}"), *model.tokenize(";")[-1:])

        self.field, self.label = form_field, model.tokenize(f" {form_field.name}:")
        self.choices = {answer_ids(choice): choice for choice in form_field.choices}
        self.candidates, self.answer = list(self.choices), answer_ids(form_field.draft)

    def likeliest(self, log_probs: "Tensor") -> tuple[list[_TokenIds], float]:
        """Follows the draft while the model agrees. Gives the answers left, and their odds."""
        candidates, probability = self.candidates, 1.0
        for depth, drafted_id in enumerate(self.answer):
            priors: dict[int, float] = {}
            for candidate in candidates:
                prior = self.field.log_priors.get(self.choices[candidate], 0.0)
                priors[candidate[depth]] = max(prior, priors.get(candidate[depth], prior))
            log_odds = log_probs[depth, list(priors)] + log_probs.new_tensor([*priors.values()])
            odds = log_odds.softmax(0)
            best_id = list(priors)[int(odds.argmax())]
            probability *= float(odds.max())
            candidates = [each for each in candidates if each[depth] == best_id]
            if best_id != drafted_id:
                return candidates, probability
        return [self.answer], probability
