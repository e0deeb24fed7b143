"""The networks of a world in training, and the data that its phases share."""

import io
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from random import Random
from typing import cast

import torch
from sentencepiece import SentencePieceTrainer
from torch import Tensor, nn
from tqdm import tqdm

from ..errors import AnimeGamerError, first_line
from ..files import digest, write_bytes
from ..media.picture_tensors import to_signed
from ..models.palette_codec import PaletteCodec
from ..models.shot_encoder import clip_pixels
from ..weights import parts
from ..weights.parts import ModuleT, WorldPart
from ..weights.tensors import load_tensors, save_tensors
from ..weights.tokenizer import PREDICTOR_TOKENIZER, Tokenizer
from .dataset import Dataset
from .objective import Objective

STILLS_PER_CLIP = 2
_ROWS_PER_CHUNK = 64


class WorldWorkspace:
    def __init__(self, dataset: Dataset, folder: Path, device: torch.device) -> None:
        self.dataset, self.spec, self.folder, self.device = dataset, dataset.spec, folder, device
        self._modules: dict[str, nn.Module] = {}

    def module(self, part: WorldPart[ModuleT]) -> ModuleT:
        if part.name not in self._modules:
            torch.manual_seed(int(digest(part.name), 16))
            self._modules[part.name] = part.build(self.spec).to(self.device).eval()
        return cast(ModuleT, self._modules[part.name])

    @property
    def codec(self) -> PaletteCodec:
        return cast(PaletteCodec, self.module(parts.CODEC))

    @cached_property
    def tokenizer(self) -> Tokenizer:
        path = self.folder / PREDICTOR_TOKENIZER
        if not path.exists():
            texts = [str(labels.instruction) for labels in self.dataset.labels.values()]
            write_bytes(path, _train_tokenizer(texts, self.spec.predictor.text_vocabulary))
        return Tokenizer(path)

    @cached_property
    def stills(self) -> Tensor:
        """A few frames of every clip, as uint8 [rows, stills, h, w, 3]."""

        def pick_stills(row_index: int) -> Tensor:
            frames = torch.from_numpy(self.dataset.frames(row_index))
            return frames[Random(row_index).sample(range(len(frames)), STILLS_PER_CLIP)]

        return self._cached_for_all_rows(
            "stills",
            lambda row_indices: torch.stack([pick_stills(row_index) for row_index in row_indices]),
        )

    @cached_property
    def latents(self) -> Tensor:
        """Every clip's latents, [rows, frames, channels, h, w]. The codec must be trained first."""

        def encode(row_indices: Sequence[int]) -> Tensor:
            video = torch.stack(
                [to_signed(self.dataset.frames(row_index)) for row_index in row_indices]
            )
            return self.codec.encode(video.to(self.device)).half()

        return self._cached_for_all_rows(f"latents-{_weights_digest(self.codec.encoder)}", encode)

    def action_token_ids(self, row_indices: Sequence[int]) -> Tensor:
        actions = (
            self.dataset.action(row_index) if row_index in self.dataset.labels else ""
            for row_index in row_indices
        )
        token_ids = [
            self.tokenizer.encode_action(action, self.spec.shot.text_tokens) for action in actions
        ]
        return torch.tensor(token_ids, device=self.device)

    def encoder_pixels(self, stills: Tensor) -> Tensor:
        return clip_pixels(to_signed(stills.to(self.device)), self.spec.image_encoder.image)

    @cached_property
    def encoder_features(self) -> tuple[Tensor, Tensor]:
        """T5's and CLIP's features for every row. Both must be trained first."""
        text_encoder = self.module(parts.TEXT_ENCODER)
        image_encoder = self.module(parts.IMAGE_ENCODER)
        return (
            self.for_all_rows(
                "text features",
                lambda row_indices: text_encoder(self.action_token_ids(row_indices)),
            ),
            self.for_all_rows(
                "image features",
                lambda row_indices: image_encoder(self.encoder_pixels(self.stills[row_indices, 0])),
            ),
        )

    def representations(
        self, row_indices: Sequence[int], picture_row_indices: Sequence[int]
    ) -> Tensor:
        """Projects the actions of `row_indices` with the frames of `picture_row_indices`."""
        text_features, image_features = self.encoder_features
        projection = self.module(parts.PROJECTION)
        representations: Tensor = projection(
            text_features[row_indices].to(self.device),
            image_features[picture_row_indices].to(self.device),
        )
        return representations

    @torch.no_grad()
    def for_all_rows(self, name: str, compute: Callable[[list[int]], Tensor]) -> Tensor:
        row_count = len(self.dataset.rows)
        starts = tqdm(range(0, row_count, _ROWS_PER_CHUNK), name, unit="batch", mininterval=5)
        chunks = (list(range(start, min(start + _ROWS_PER_CHUNK, row_count))) for start in starts)
        return torch.cat([compute(row_indices).cpu() for row_indices in chunks])

    def _cached_for_all_rows(self, name: str, compute: Callable[[list[int]], Tensor]) -> Tensor:
        path = self.folder / f"{name}.safetensors"
        if not path.exists():
            save_tensors(path, {"all": self.for_all_rows(name, compute)})
        return load_tensors(path, "Delete it, and run again to have it rebuilt.")["all"]


class WorldPhase(Objective):
    """A phase of a world's training. Networks that it only reads stay in the workspace."""

    def __init__(self, workspace: WorldWorkspace) -> None:
        super().__init__()
        self.workspace = workspace


def _weights_digest(module: nn.Module) -> str:
    return digest([tensor.flatten()[:8].tolist() for tensor in module.state_dict().values()])


def _train_tokenizer(texts: list[str], max_pieces: int) -> bytes:
    model_bytes = io.BytesIO()
    try:
        SentencePieceTrainer.train(
            sentence_iterator=iter(texts),
            model_writer=model_bytes,
            model_type="bpe",
            vocab_size=max_pieces,
            hard_vocab_limit=False,
            byte_fallback=True,  # so that names added later can be spelt
            normalization_rule_name="identity",
            remove_extra_whitespaces=False,
            num_threads=1,
            minloglevel=2,
        )
    except RuntimeError as error:
        raise AnimeGamerError(
            "The clips' labels use too many different letters or words for a tokenizer of "
            f"{max_pieces} pieces ({first_line(error)}). Raise world.predictor.text_vocabulary in "
            "recipe.json."
        ) from error
    return model_bytes.getvalue()
