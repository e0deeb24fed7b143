"""Drafts a clip's label with a vision-language model, for a person to correct."""

import re
from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from ..errors import AnimeGamerError, first_line, quoted
from ..media.pictures import Pixels, enlarge
from ..script.instruction import Instruction
from ..script.vocabulary import Lexicon
from ..story.stats import StatChanges
from ..weights.pretrained import load_pretrained, weight_options
from .label_text import FootageLabel

_PICTURE_SIDE = 512
_MAX_PHRASE_TOKENS = 16
_STAT_QUESTIONS = {
    "stamina": ("Is the character resting or making an effort?", {"resting": 2, "effort": -2}),
    "social": ("Is the character alone or in company?", {"alone": 0, "company": 2}),
    "entertainment": ("Is the character having fun?", {"yes": 2, "no": 0}),
}


class ClipDescriber:
    def __init__(self, model: str, device: torch.device) -> None:
        """Loads a model from a folder or the Hugging Face hub, and runs none of its code."""
        from transformers import AutoModelForImageTextToText, AutoProcessor

        try:
            self._processor = load_pretrained(AutoProcessor, model)
            self._model = load_pretrained(
                AutoModelForImageTextToText, model, **weight_options(device.type)
            )
        except (OSError, ValueError, ImportError) as error:
            raise AnimeGamerError(
                f"Can't load the labelling model {quoted(model)} ({first_line(error)[:120]}). Name "
                "a vision-language model that the transformers library can load, such as "
                "HuggingFaceTB/SmolVLM-256M-Instruct."
            ) from error
        self._model.to(device)
        if hasattr(self._processor.image_processor, "do_image_splitting"):
            # One tile is enough for a frame.
            self._processor.image_processor.do_image_splitting = False

    def describe(self, frames: Pixels, lexicon: Lexicon, character_name: str) -> FootageLabel:
        """Labels a clip. With no `character_name`, the model is also asked who the character is."""
        middle_frame = _enlarged_image(frames[len(frames) // 2])
        vocabulary = lexicon.vocabulary
        solo_actions = (
            [word for word, cast_size in vocabulary.actions.items() if cast_size == 1]
            if vocabulary
            else []
        )
        character = character_name or self._ask(
            middle_frame, "Who is the character?", lexicon.cast if vocabulary else ()
        )
        motion = self._ask(_four_frame_grid(frames), "What is the character doing?", solo_actions)
        background = self._ask(
            middle_frame, "What place is this?", vocabulary.places if vocabulary else ()
        )
        if vocabulary and vocabulary.times:
            background = (
                f"{self._ask(middle_frame, 'What time is it?', vocabulary.times)} {background}"
            )
        changes = {
            stat: change_by_answer[self._ask(middle_frame, question, list(change_by_answer))]
            for stat, (question, change_by_answer) in _STAT_QUESTIONS.items()
        }
        instruction = (
            Instruction(character, motion, background)
            if character and motion and background
            else None
        )
        return FootageLabel(instruction, changes=StatChanges(**changes))

    @torch.inference_mode()
    def _ask(self, picture: Image.Image, question: str, choices: Sequence[str]) -> str:
        """Returns one of `choices`, or a short phrase if there are no choices."""
        answer_format = (
            f"Answer with one of: {', '.join(choices)}." if choices else "Answer in a few words."
        )
        content = [
            {"type": "image", "image": picture},
            {"type": "text", "text": f"{question} {answer_format}"},
        ]
        inputs = self._processor.apply_chat_template(
            [{"role": "user", "content": content}],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
        ).to(self._model.device, self._model.dtype)
        tokenizer, prompt_length = self._processor.tokenizer, inputs["input_ids"].shape[1]
        choice_by_tokens = {
            (
                *tokenizer.encode(space + variant, add_special_tokens=False),
                tokenizer.eos_token_id,
            ): word
            for word in choices
            for variant in (word, word.capitalize())
            for space in ("", " ")
        }

        def allowed_tokens(_batch_index: int, token_ids: Tensor) -> list[int]:
            answer_so_far = tuple(token_ids[prompt_length:].tolist())
            candidates = (
                tokens
                for tokens in choice_by_tokens
                if tokens[: len(answer_so_far)] == answer_so_far != tokens
            )
            return [tokens[len(answer_so_far)] for tokens in candidates] or [tokenizer.eos_token_id]

        answer_ids = self._model.generate(
            **inputs,
            do_sample=False,
            max_new_tokens=max(map(len, choice_by_tokens), default=_MAX_PHRASE_TOKENS),
            prefix_allowed_tokens_fn=allowed_tokens if choices else None,
            eos_token_id=tokenizer.eos_token_id,
        )[0, prompt_length:].tolist()
        if choices:
            return choice_by_tokens[tuple(answer_ids)]
        answer_text = tokenizer.decode(answer_ids, skip_special_tokens=True).strip()
        sentence = re.split(r"[.;:\n]", answer_text)[0]
        return sentence[:1].lower() + sentence[1:]


def _enlarged_image(pixels: Pixels) -> Image.Image:
    return Image.fromarray(enlarge(pixels, max(1, _PICTURE_SIDE // pixels.shape[1])))


def _four_frame_grid(frames: Pixels) -> Image.Image:
    four_frames = frames[np.linspace(0, len(frames) - 1, 4).round().astype(int)]
    return _enlarged_image(
        np.vstack([np.hstack(list(row)) for row in (four_frames[:2], four_frames[2:])])
    )
