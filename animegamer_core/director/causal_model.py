"""A causal language model that can only choose among answers, or write a plain phrase."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import torch
from torch import Tensor, nn

from ..errors import AnimeGamerError, first_line, quoted
from ..weights.pretrained import load_pretrained, weight_options
from .chat import Chat
from .language_model import DEFAULT_MODEL, ChatPrompt, FewShotPrompt

_LARGE_PARAMETER_COUNT = 1_000_000_000

PrepareNetwork = Callable[[nn.Module], object]  # called before each use of the network


@dataclass(frozen=True)
class _DecodingState:
    log_probs: Tensor  # for the next token
    cache: dict[str, Any]  # the attention cache, under the keyword that the network takes it by


class CausalLanguageModel:
    def __init__(
        self, source: str, device: torch.device, prepare: PrepareNetwork | None = None
    ) -> None:
        """`source` is a folder, or a name on the Hugging Face hub. No code in it is ever run."""
        self.source, self._device = source, device
        self._prepare_network = prepare or (lambda network: network.to(device))
        self.scores = lru_cache(maxsize=512)(self._score_answers)
        # A command is read twice if its actor turns out to be in another place.
        self.continuation_log_probs = lru_cache(maxsize=4)(self._read_continuation)
        # A GPU reads the examples again in no time, and has better uses for its memory.
        self._prefix_cache = lru_cache(maxsize=12 if device.type == "cpu" else 0)(self._prefill)

    @cached_property
    def tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        return self._load_pretrained(AutoTokenizer)

    @cached_property
    def _network(self) -> Any:
        from transformers import AutoModelForCausalLM

        network = self._load_pretrained(AutoModelForCausalLM, **weight_options(as_saved=True))
        if self._device.type == "cpu" and not _suits_cpu_as_saved(network):
            network.float()
        return network.requires_grad_(False)

    @property
    def device(self) -> torch.device:
        return self._device

    def ready_network(self) -> Any:
        """Gives the network, on its device. Call it before each use, as a host may move it off."""
        self._prepare_network(self._network)
        return self._network

    def is_word(self, word: str) -> bool:
        """Common words have a token of their own, and typos don't."""
        return len(self.tokenize(f" {word.casefold()}")) == 1

    def choose(self, prompt: FewShotPrompt, answers: Sequence[str]) -> str:
        return answers[int(self.scores(prompt, tuple(answers)).argmax())]

    def chat(self, prompt: ChatPrompt, seed: int | None) -> Chat:
        return Chat(self, prompt, seed)

    @torch.inference_mode()
    def write(self, prompt: FewShotPrompt, max_tokens: int) -> str:
        """Writes only words, commas and spaces, up to the end of a sentence or a whole word."""
        decoding_state, token_ids = self._state_after(prompt), list[int]()
        is_word_token, is_end_token = (
            nn.functional.pad(mask, (0, len(decoding_state.log_probs) - len(mask)))
            for mask in self._word_and_end_masks
        )
        for _ in range(max_tokens):
            is_allowed = is_word_token | is_end_token if token_ids else is_word_token
            token_id = int(decoding_state.log_probs.masked_fill(~is_allowed, -torch.inf).argmax())
            if is_end_token[token_id]:
                return str(self.tokenizer.decode(token_ids)).strip(" ,")
            token_ids.append(token_id)
            decoding_state = self._forward([token_id], decoding_state.cache)
        text = str(self.tokenizer.decode(token_ids)).strip()
        return (text.rpartition(",")[0] or text.rpartition(" ")[0] or text).strip(" ,")

    @torch.inference_mode()
    def _read_continuation(self, prompt: FewShotPrompt, token_ids: tuple[int, ...]) -> Tensor:
        """Gives, in one pass, the odds of every token at each position of a continuation."""
        self.ready_network()
        cache = deepcopy(self._prefix_cache(prompt.examples))
        input_ids = [*self.tokenize(prompt.query), *token_ids[:-1]]
        return self._run_network(input_ids, cache, len(token_ids))[0]

    @torch.inference_mode()
    def _score_answers(self, prompt: FewShotPrompt, answers: tuple[str, ...]) -> Tensor:
        """Gives each answer's log probability, over just the tokens that tell it from the rest."""
        answer_token_ids = [self.tokenize(f" {answer}") + self.tokenize("\n") for answer in answers]
        scores = torch.zeros(len(answers))

        def score_branches(
            decoding_state: _DecodingState, answer_indexes: list[int], depth: int
        ) -> None:
            branches = defaultdict(list)
            for index in (i for i in answer_indexes if depth < len(answer_token_ids[i])):
                branches[answer_token_ids[index][depth]].append(index)
            for token_id, branch_indexes in branches.items():
                scores[branch_indexes] += decoding_state.log_probs[token_id]
                if len(branch_indexes) > 1:
                    next_decoding_state = self._forward([token_id], deepcopy(decoding_state.cache))
                    score_branches(next_decoding_state, branch_indexes, depth + 1)

        score_branches(self._state_after(prompt), list(range(len(answers))), 0)
        return scores.log_softmax(0)

    def _state_after(self, prompt: FewShotPrompt) -> _DecodingState:
        self.ready_network()
        cache = deepcopy(self._prefix_cache(prompt.examples))
        return self._forward(self.tokenize(prompt.query), cache)

    def _prefill(self, examples: str) -> dict[str, Any]:
        return self._forward(self.tokenizer.encode(examples, split_special_tokens=True), {}).cache

    def _forward(self, token_ids: list[int], cache: dict[str, Any]) -> _DecodingState:
        log_probs, new_cache = self._run_network(token_ids, cache, 1)
        return _DecodingState(log_probs[0], new_cache)

    def _run_network(
        self, token_ids: list[int], cache: dict[str, Any], position_count: int
    ) -> tuple[Tensor, dict[str, Any]]:
        """Gives the log probabilities after each of the last positions, and the new cache."""
        from transformers import Cache

        input_ids = torch.tensor([token_ids], device=self._device)
        output = self._network(input_ids, use_cache=True, logits_to_keep=position_count, **cache)
        log_probs = output.logits[0, -position_count:].float().log_softmax(1).cpu()
        new_cache = {name: value for name, value in output.items() if isinstance(value, Cache)}
        if not new_cache or log_probs.isnan().any():
            fault = (
                "gave invalid numbers (NaN)"
                if new_cache
                else "is a kind of model that can't go on from what it has read"
            )
            raise AnimeGamerError(
                f"The director {quoted(self.source)} {fault}. Choose another language model as the "
                "director."
            )
        return log_probs, new_cache

    def tokenize(self, text: str) -> list[int]:
        """Encodes a special token that a player types, such as '<|im_end|>', as plain letters."""
        token_ids = self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)
        return list(token_ids)

    @cached_property
    def _word_and_end_masks(self) -> list[Tensor]:
        texts = self.tokenizer.batch_decode([[token_id] for token_id in range(len(self.tokenizer))])
        regexes = re.compile(r" ?[A-Za-z]+|[,-]|'s"), re.compile(r"[.!?;\n].*", re.S)
        return [torch.tensor([bool(regex.fullmatch(text)) for text in texts]) for regex in regexes]

    def _load_pretrained(self, auto_class: Any, **options: object) -> Any:
        try:
            return load_pretrained(auto_class, self.source, **options)
        except AnimeGamerError:
            raise
        except Exception as error:  # each library under transformers has errors of its own
            raise AnimeGamerError(
                f"Can't load the director {quoted(self.source, 260)} ({first_line(error)[:120]}). "
                f"Name a language model with safetensors weights, such as {DEFAULT_MODEL}."
            ) from error


def _suits_cpu_as_saved(network: Any) -> bool:
    """float32 doubles a large model's memory, but bfloat16 crawls on a CPU that must emulate it."""
    is_large = network.num_parameters() >= _LARGE_PARAMETER_COUNT
    return is_large and network.dtype == torch.bfloat16 and _cpu_has_bfloat16()


def _cpu_has_bfloat16() -> bool:
    # Older torch can't tell.
    capabilities: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
