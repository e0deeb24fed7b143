"""Video metrics that need no judge. Most are simpler forms of VBench's metrics."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..errors import AnimeGamerError, first_line
from ..media.flow import flow_profile
from ..media.picture_tensors import to_signed
from ..media.pictures import Pixels
from ..scores import checked_samples, mean_score
from ..weights.pretrained import load_pretrained, weight_options

FEATURE_MODEL_REPO = "facebook/dinov2-small"
_INPUT_SIZE = 126, 182  # a whole number of DINOv2's 14-pixel patches
_IMAGENET_MEAN, _IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_MIN_MOVING_SPEED = 0.01  # in frame widths per frame


def motion_smoothness(clips: Sequence[Pixels]) -> float:
    """Returns a score that is 1 if each frame is the mean of its neighbours."""
    errors = (
        _clip_mean(
            "motion smoothness", np.abs(np.diff(clip / 255, n=2, axis=0)).mean((1, 2, 3)) / 2
        )
        for clip in clips
    )
    return 1 - _clip_mean("motion smoothness", errors)


def dynamic_degree(clips: Sequence[Pixels]) -> float:
    """Returns the share of clips in which something moves."""
    moves = (
        _clip_mean("dynamic degree", flow_profile(clip)) > _MIN_MOVING_SPEED * clip.shape[2]
        for clip in clips
    )
    return _clip_mean("dynamic degree", moves)


def subject_consistency(features: Sequence[Tensor]) -> float:
    """Returns how similar each frame is to its clip's first frame and to the frame before."""
    unit_features = (F.normalize(clip_features, dim=-1) for clip_features in features)
    similarities = (
        _clip_mean("subject consistency", (clip[1:] * (clip[:1] + clip[:-1]) / 2).sum(-1).tolist())
        for clip in unit_features
    )
    return _clip_mean("subject consistency", similarities)


def _clip_mean(name: str, samples: Iterable[float]) -> float:
    return mean_score(name, samples, "Score at least one clip, of three frames or more.")


def frechet_distance(fake_features: Tensor, real_features: Tensor) -> float:
    """Returns the Fréchet distance between Gaussians fitted to two sets of [samples, features]."""
    for features in (fake_features, real_features):  # A covariance needs two samples.
        differences = features.diff(dim=0).sum(1).tolist()
        checked_samples("the Fréchet distance", differences, "Give each side two samples or more.")
    fake_centred, real_centred = (
        (x.double() - x.double().mean(0)) / (len(x) - 1) ** 0.5
        for x in (fake_features, real_features)
    )
    # The singular values sum to the trace of the square root of the covariances' product.
    cross_term = torch.linalg.svdvals(fake_centred @ real_centred.T).sum()
    mean_term = (fake_features.mean(0) - real_features.mean(0)).square().sum()
    return float(
        mean_term + fake_centred.square().sum() + real_centred.square().sum() - 2 * cross_term
    )


class FrameFeatureExtractor:
    def __init__(self) -> None:
        from transformers import AutoModel

        try:
            self._model = load_pretrained(AutoModel, FEATURE_MODEL_REPO, **weight_options())
        except OSError as error:
            raise AnimeGamerError(
                f"Can't download {FEATURE_MODEL_REPO}, the model that scores the clips "
                f"({first_line(error)[:100]}). Check your internet connection, and run again."
            ) from error

    @torch.inference_mode()
    def __call__(self, frames: Pixels) -> Tensor:
        pictures = F.interpolate(
            (to_signed(frames) + 1) / 2, _INPUT_SIZE, mode="bilinear", antialias=True
        )
        mean, std = (
            torch.tensor(values).view(3, 1, 1) for values in (_IMAGENET_MEAN, _IMAGENET_STD)
        )
        features: Tensor = self._model((pictures - mean) / std).pooler_output
        return features
