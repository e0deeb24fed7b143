"""Has a language model write one line of its answer at a time, inside a frame that code fixes."""

import re
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from ..errors import AnimeGamerError, quoted
from .chat_lines import LineFormat
from .language_model import ChatPrompt
from .line_rules import LineRules

if TYPE_CHECKING:
    from .causal_model import CausalLanguageModel

TokenIds = tuple[int, ...]

_TEMPERATURE, _MIN_PROBABILITY = 0.7, 0.1  # The second is a share of the likeliest token's.
_REPETITION_PENALTY = 1.08
_KEPT_CACHE_COUNT = 3
_CONTEXT_TOKENS = 4  # enough to hold the prompt's last character whole


@dataclass
class _ModelState:
    rules: LineRules
    added_token_start: re.Pattern[str]
    caches: dict[TokenIds, dict[str, Any]] = field(default_factory=dict)  # the last used is last


_STATES: WeakKeyDictionary["CausalLanguageModel", _ModelState] = WeakKeyDictionary()


class Chat:
    def __init__(self, model: "CausalLanguageModel", prompt: ChatPrompt, seed: int | None) -> None:
        """With no seed, the model writes what it finds likeliest."""
        self._model, self._tokenizer = model, model.tokenizer
        if model not in _STATES:
            added_token_start = _added_token_start(self._tokenizer)
            _STATES[model] = _ModelState(LineRules(self._tokenizer), added_token_start)
        self._state = _STATES[model]
        self._random = None if seed is None else torch.Generator().manual_seed(seed % 2**63)
        self._tried_starts: dict[TokenIds, list[int]] = {}  # first tokens, by what came before
        system = self._as_text(prompt.system)
        self._prompt = self._render(system, self._as_text(prompt.user))
        system_end = self._prompt.find(system) + len(system)
        self._cached_starts = [self._encode(self._prompt[:system_end]), self._encode(self._prompt)]

    @torch.inference_mode()
    def write_line(
        self,
        answer: str,
        line_format: LineFormat,
        earlier_lines: Sequence[str] = (),
        on_text: Callable[[str], None] | None = None,
    ) -> str:
        """Goes on from `answer` to the end of a line. It is empty if no sentence was finished."""
        import transformers as hf

        prompt_ids = self._encode(self._prompt + self._as_text(answer + line_format.opening))
        earlier_ids = [i for line in earlier_lines for i in self._encode(f" {self._as_text(line)}")]
        tried_starts = self._tried_starts.setdefault(prompt_ids, [])
        repetition_limits: Any = hf.LogitsProcessorList(
            [
                hf.RepetitionPenaltyLogitsProcessor(_REPETITION_PENALTY),
                hf.NoRepeatNGramLogitsProcessor(line_format.language.phrase_tokens),
            ]
        )
        sampling: Any = hf.LogitsProcessorList(
            [hf.TemperatureLogitsWarper(_TEMPERATURE), hf.MinPLogitsWarper(_MIN_PROBABILITY)]
        )

        def text_of(token_ids: Tensor) -> str:
            # Decoded alone, a line's first token would lose its space with some tokenizers.
            last_ids = token_ids[0, len(prompt_ids) - _CONTEXT_TOKENS :].tolist()
            return self._decode(last_ids)[len(self._decode(last_ids[:_CONTEXT_TOKENS])) :]

        def choose_token(token_ids: Tensor, logits: Tensor) -> Tensor:
            if logits.isnan().any():
                source = quoted(self._model.source)
                raise AnimeGamerError(
                    f"The director {source} gave invalid numbers (NaN). Choose another language "
                    "model as the director."
                )
            new_ids = token_ids[0, len(prompt_ids) :].tolist()
            said_ids = torch.tensor([earlier_ids + new_ids], dtype=torch.long)
            scores: Tensor = repetition_limits(said_ids, logits.float().cpu())
            scores = self._state.rules.apply(scores, line_format, text_of(token_ids), len(new_ids))
            if not new_ids:  # A line that is asked for again must start in another way.
                scores[0, tried_starts] = -torch.inf
            if self._random:  # Gumbel noise makes the best score a sample, with no global seed.
                noise = torch.empty_like(scores).exponential_(generator=self._random).log()
                scores = sampling(said_ids, scores) - noise.clamp(min=-30)
            return scores.to(logits.device)

        def is_finished(token_ids: Tensor, scores: object, **_: object) -> Tensor:
            text, token_count = text_of(token_ids), token_ids.shape[1] - len(prompt_ids)
            if on_text:
                on_text(line_format.visible(text))
            self._model.ready_network()  # This raises if the run has been cancelled.
            return torch.tensor([line_format.is_over(text, token_count)], device=token_ids.device)

        cache = self._cache_for(prompt_ids)
        input_ids = torch.tensor([prompt_ids], device=self._model.device)
        output_ids = self._model.ready_network().generate(
            input_ids,
            attention_mask=torch.ones_like(input_ids),
            max_new_tokens=line_format.max_tokens,
            logits_processor=hf.LogitsProcessorList([choose_token]),
            stopping_criteria=hf.StoppingCriteriaList([is_finished]),
            pad_token_id=self._tokenizer.eos_token_id,
            # A model's own settings must not sample again, or punish words from the facts.
            **{"do_sample": False, "num_beams": 1, "repetition_penalty": 1.0, "max_length": None},
            **dict.fromkeys(("temperature", "top_p", "top_k", "cache_implementation")),
            **cache,
        )
        tried_starts.append(int(output_ids[0, len(prompt_ids)]))
        return line_format.finished(text_of(output_ids))

    def _cache_for(self, prompt_ids: TokenIds) -> dict[str, Any]:
        """The attention cache for the prompt's start, under the keyword that the network takes."""
        from transformers import Cache

        if self._model.device.type != "cpu":  # A GPU reads it in no time, and needs its memory.
            return {}
        caches, cache, read_count = self._state.caches, dict[str, Any](), 0
        for start_ids in self._cached_starts:
            # The last token is left out, since it may merge with the text that follows it.
            start_ids = start_ids[:-1]
            if len(start_ids) <= read_count or prompt_ids[: len(start_ids)] != start_ids:
                continue
            if start_ids not in caches:
                output = self._model.ready_network()(
                    torch.tensor([start_ids[read_count:]]),
                    use_cache=True,
                    logits_to_keep=1,
                    **deepcopy(cache),
                )
                caches[start_ids] = {k: v for k, v in output.items() if isinstance(v, Cache)}
            cache = caches[start_ids] = caches.pop(start_ids)
            read_count = len(start_ids)
        for old_ids in list(caches)[:-_KEPT_CACHE_COUNT]:
            del caches[old_ids]
        return deepcopy(cache)

    def _render(self, system: str, user: str) -> str:
        from jinja2 import TemplateError

        def render(**content_by_role: str) -> str:
            messages = [{"role": role, "content": text} for role, text in content_by_role.items()]
            return str(
                self._tokenizer.apply_chat_template(
                    messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
                )
            )

        if not self._tokenizer.chat_template:
            return f"{self._tokenizer.bos_token or ''}{system}\n\n{user}\n\n"
        try:
            return render(system=system, user=user)
        except TemplateError:  # Some models have no system role.
            return render(user=f"{system}\n\n{user}")

    def _as_text(self, text: str) -> str:
        """Breaks up a special token, such as '<|im_end|>', in words from a sheet or a player."""
        return self._state.added_token_start.sub(r"\g<0> ", text)

    def _encode(self, text: str) -> TokenIds:
        return tuple(self._tokenizer.encode(text, add_special_tokens=False))

    def _decode(self, token_ids: list[int]) -> str:
        return str(
            self._tokenizer.decode(
                token_ids, skip_special_tokens=True, clean_up_tokenization_spaces=False
            )
        )


def _added_token_start(tokenizer: Any) -> re.Pattern[str]:
    """Matches the first character of each token that has a meaning of its own for the model."""
    tokens = {*tokenizer.get_added_vocab(), *tokenizer.all_special_tokens}
    markup = [re.escape(token) for token in tokens if re.match(r"[^\w\s]\S", token)]
    return re.compile(f"(?={'|'.join(markup) or '(?!)'}).")
