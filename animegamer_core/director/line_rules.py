"""Holds a language model to the format of a line, token by token."""

from functools import lru_cache
from typing import Any

import regex
import torch
from torch import Tensor

from .chat_lines import CLOSER, UNWANTED, LineFormat, ends_sentence
from .reply_languages import ReplyLanguage

_ENDING_BONUS = 0.25  # added to a full stop's logit for each token past the usual length


class LineRules:
    """Rules out the tokens that would break a line's format."""

    def __init__(self, tokenizer: Any) -> None:
        self._texts: list[str] = tokenizer.batch_decode(
            [[i] for i in range(len(tokenizer))], clean_up_tokenization_spaces=False
        )
        self._is_added = torch.zeros(len(self._texts), dtype=torch.bool)
        self._is_added[[*tokenizer.get_added_vocab().values(), *tokenizer.all_special_ids]] = True
        parts = [CLOSER.split(text) for text in self._texts]
        self._closes = torch.tensor([len(each) > 1 for each in parts])
        self._ends_sentence = torch.tensor([ends_sentence(each[0]) for each in parts])
        self._is_unwanted = torch.tensor([bool(UNWANTED.search(each[0])) for each in parts])
        self._is_unwanted |= self._is_added
        if (end_id := tokenizer.eos_token_id) is not None:
            self._is_unwanted[end_id], self._closes[end_id] = False, True
        self._is_foreign = lru_cache(maxsize=8)(self._find_foreign_tokens)

    def apply(self, scores: Tensor, line_format: LineFormat, text: str, count: int) -> Tensor:
        """Gives the scores for the next token, after `count` tokens that spell `text`."""
        is_banned = self._is_unwanted | self._is_foreign(line_format.language, line_format.names)
        if not any(map(str.isalpha, text)):
            is_banned = is_banned | self._closes | self._ends_sentence
        elif not ends_sentence(text):
            is_banned = is_banned | (self._closes & ~self._ends_sentence)
        overrun = max(count / line_format.language.tokens_per_word - line_format.words - 8, 0)
        bias = (self._ends_sentence * overrun * _ENDING_BONUS).masked_fill(is_banned, -torch.inf)
        # A network may score more tokens than its tokenizer has.
        padding = 0, scores.shape[1] - len(bias)
        return scores + torch.nn.functional.pad(bias, padding, value=-torch.inf)

    def _find_foreign_tokens(self, language: ReplyLanguage, names: tuple[str, ...]) -> Tensor:
        foreign_letter, all_names = regex.compile(language.foreign_letter), " ".join(names)
        return torch.tensor(
            [
                bool(foreign_letter.search(text)) and text.strip() not in all_names
                for text in self._texts
            ]
        )
