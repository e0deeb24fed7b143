"""What the director asks of a language model. `causal_model.py` has the one that answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from .chat_lines import LineFormat

if TYPE_CHECKING:
    from torch import Tensor

DEFAULT_MODEL = "ibm-granite/granite-3.3-2b-instruct"
MEDIUM_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
SMALL_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"


@dataclass(frozen=True)
class FewShotPrompt:
    """Text for the model to continue. Small models follow examples far better than orders."""

    examples: str  # the same from turn to turn, and ending in a line break
    query: str  # the unfinished last example


@dataclass(frozen=True)
class ChatPrompt:
    system: str  # the same from turn to turn, so that a CPU reads it once
    user: str


class LineWriter(Protocol):
    def write_line(
        self,
        answer: str,
        line_format: LineFormat,
        earlier_lines: Sequence[str] = (),
        on_text: Callable[[str], None] | None = None,
    ) -> str:
        """Goes on from `answer` to the end of a line. It is empty if no sentence was finished."""


class LanguageModel(Protocol):
    @property
    def source(self) -> str:
        """A folder, or a name on the Hugging Face hub."""

    @property
    def scores(self) -> Callable[[FewShotPrompt, tuple[str, ...]], "Tensor"]:
        """Gives the log probability of each answer."""

    @property
    def continuation_log_probs(self) -> Callable[[FewShotPrompt, tuple[int, ...]], "Tensor"]:
        """Gives the odds of every token at each position of a continuation."""

    def tokenize(self, text: str) -> list[int]: ...

    def is_word(self, word: str) -> bool: ...

    def choose(self, prompt: FewShotPrompt, answers: Sequence[str]) -> str: ...

    def write(self, prompt: FewShotPrompt, max_tokens: int) -> str: ...

    def chat(self, prompt: ChatPrompt, seed: int | None) -> LineWriter: ...
