"""Scores that need no judge. They follow VBench's in name and aim, with simpler parts."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..errors import AnimeGamerError, first_line
from ..media.flow import flow_profile
from ..media.pictures import Pixels, to_signed

FEATURES = "facebook/dinov2-small"
_SIZE = 126, 182  # whole patches of 14
_MEAN, _SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_MOVING = 0.01  # of the frame's width, in a frame


def motion_smoothness(clips: Sequence[Pixels]) -> float:
    """1 if each frame is the mean of its neighbours."""
    errors = (np.abs(np.diff(clip / 255, n=2, axis=0)).mean() / 2 for clip in clips)
    return 1 - fmean(errors)


def dynamic_degree(clips: Sequence[Pixels]) -> float:
    """The share of clips in which something moves."""
    return fmean(fmean(flow_profile(clip)) > _MOVING * clip.shape[2] for clip in clips)


def subject_consistency(features: Sequence[Tensor]) -> float:
    """How like each frame is to its clip's first, and to the one before."""
    units = (F.normalize(each, dim=-1) for each in features)
    return fmean(float((unit[1:] * (unit[:1] + unit[:-1]) / 2).sum(-1).mean()) for unit in units)


def frechet_distance(ours: Tensor, theirs: Tensor) -> float:
    """Between Gaussians fitted to two sets of [samples, features]."""
    first, second = (
        (x.double() - x.double().mean(0)) / (len(x) - 1) ** 0.5 for x in (ours, theirs)
    )
    # The trace of the root of the covariances' product, without taking that root.
    shared = torch.linalg.svdvals(first @ second.T).sum()
    apart = (ours.mean(0) - theirs.mean(0)).square().sum()
    return float(apart + first.square().sum() + second.square().sum() - 2 * shared)


class FrameFeatures:
    def __init__(self) -> None:
        from transformers import AutoModel

        try:
            self._model = AutoModel.from_pretrained(FEATURES, use_safetensors=True)
        except OSError as error:
            raise AnimeGamerError(
                f"Can't download {FEATURES} ({first_line(error)[:100]}). Check the connection."
            ) from error

    @torch.inference_mode()
    def __call__(self, frames: Pixels) -> Tensor:
        pictures = F.interpolate(
            (to_signed(frames) + 1) / 2, _SIZE, mode="bilinear", antialias=True
        )
        mean, spread = (torch.tensor(each).view(3, 1, 1) for each in (_MEAN, _SPREAD))
        features: Tensor = self._model((pictures - mean) / spread).pooler_output
        return features
