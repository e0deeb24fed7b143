"""A pretrained sentence encoder, so that a motion model understands words that it never saw."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ..errors import AnimeGamerError, first_line
from .pretrained import load_pretrained, weight_options

SENTENCE_ENCODER_REPO = "sentence-transformers/all-MiniLM-L6-v2"
_BATCH_SIZE, _MAX_TOKENS = 256, 64


class SentenceEncoder:
    def __init__(self, source: Callable[[], str] = lambda: SENTENCE_ENCODER_REPO) -> None:
        """`source` returns the model's folder or hub name. It is called only on first use."""
        self._find_model = source

    @cached_property
    def _tokenizer_and_model(self) -> tuple[Any, Any]:
        from transformers import AutoModel, AutoTokenizer

        source = self._find_model()
        try:
            model = load_pretrained(AutoModel, source, **weight_options())
            return load_pretrained(AutoTokenizer, source), model
        except (OSError, ValueError) as error:
            raise AnimeGamerError(
                f"Can't load {SENTENCE_ENCODER_REPO}, the model that matches words to motions "
                f"({first_line(error)[:100]}). Check your internet connection, and run again."
            ) from error

    @torch.no_grad()
    def __call__(self, sentences: Sequence[str]) -> Tensor:
        (tokenizer, model), embeddings = self._tokenizer_and_model, []
        for start in range(0, len(sentences), _BATCH_SIZE):
            texts = list(sentences[start : start + _BATCH_SIZE])
            length_options = {"padding": True, "truncation": True, "max_length": _MAX_TOKENS}
            tokens = tokenizer(texts, return_tensors="pt", **length_options)
            token_features = model(**tokens).last_hidden_state * tokens["attention_mask"][..., None]
            embeddings.append(F.normalize(token_features.sum(1), dim=-1))
        return torch.cat(embeddings)
