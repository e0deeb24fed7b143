"""The motion network's losses: on its features, joint positions, velocities and planted feet."""

from random import Random

import torch
from torch import Tensor
from torch.nn import functional as F

from ...models.motion_net import (
    EXACT_HINT_WEIGHT,
    ROUGH_HINT_WEIGHT,
    MotionCondition,
    MotionNet,
    MotionSize,
)
from ...sampling.schedule import TIMESTEP_COUNT, training_signal
from ...skeleton.anatomy import anatomy_of
from ...skeleton.features import CONTACTS, feature_count, local_joint_positions, root_trajectory
from ...weights.sentence_encoder import SentenceEncoder
from ..objective import Objective
from .library import MotionLibrary
from .restyling import Restyler
from .windows import MotionWindow, WindowSampler

_SIGNAL_BY_TIMESTEP = torch.from_numpy(training_signal()).float()
_MIN_FEATURE_STD = 0.12  # keeps a joint that hardly moves from being scaled up into noise
_EMBEDDING_NOISE_SCALE = 0.5  # stands for unseen wordings, which are near the known ones
_PHRASINGS_PER_PAIR = 24
_RESTYLED_SHARE = 0.5
# The geometric losses are in squared metres, so they need large weights to count.
_POSITION_WEIGHT, _VELOCITY_WEIGHT, _CONTACT_WEIGHT = 20, 60, 60


class MotionPhase(Objective):
    def __init__(
        self, library: MotionLibrary, sentence_encoder: SentenceEncoder, base: MotionNet | None
    ) -> None:
        """`base` is a network to fine-tune, whose size and statistics are kept."""
        super().__init__()
        self.skeleton = library.skeleton
        self.network = MotionNet(base.size if base else MotionSize(feature_count(self.skeleton)))
        clips = library.split(held_out=False)
        self.window_sampler = WindowSampler(clips, self.network.size.frames, skips_idle=True)
        self.restyler = Restyler(self.window_sampler)
        features = self.window_sampler.all_features()
        self.network.mean.copy_(features.mean(0))
        self.network.spread.copy_(features.std(0).nan_to_num().clamp(min=_MIN_FEATURE_STD))

        wordings = library.notes.wordings or {}
        self.wordings = {
            label: [label, *wordings.get(label, ())]
            for label in (*library.actions, *library.styles)
        }
        pairs = sorted({(clip.action, clip.style) for clip in clips})
        self.phrasings_by_pair = {pair: self._phrasings(*pair) for pair in pairs}
        unstyled_phrasings = {action: self._phrasings(action, "") for action in library.actions}
        self.phrasings_by_pair |= {
            (action, ""): texts for action, texts in unstyled_phrasings.items()
        }
        texts = sorted(
            {
                text
                for group in (*self.wordings.values(), *self.phrasings_by_pair.values())
                for text in group
            }
        )
        embeddings = sentence_encoder(texts)
        self.network.sentence_mean.copy_(embeddings.mean(0))
        if base:
            self.network.load_state_dict(base.state_dict())
        self.embeddings: dict[str, Tensor] = dict(
            zip(texts, self.network.centred(embeddings), strict=True)
        )

    def forward(self, batch_size: int, random: Random) -> dict[str, Tensor]:
        network = self.network
        windows = [self._sample_window(random) for _ in range(batch_size)]
        device = network.mean.device
        true_features = torch.stack([window.features for window in windows]).to(device)
        is_valid_frame = torch.stack([window.is_valid_frame for window in windows]).to(device)
        clean_features = network.standardised(true_features)
        condition = MotionCondition.concatenated(
            [
                self._sample_condition(*pair, random)
                for pair in zip(windows, clean_features, strict=True)
            ]
        )
        # Most timesteps are noisy ones, where the action and its timing are settled.
        quantiles = (torch.randperm(batch_size) + torch.rand(batch_size)) / batch_size
        timesteps = ((TIMESTEP_COUNT - 1) * (1 - quantiles**1.3)).round().long()
        signal = _SIGNAL_BY_TIMESTEP[timesteps].view(-1, 1, 1).to(device)
        noisy_features = signal * clean_features + (1 - signal**2).sqrt() * torch.randn_like(
            clean_features
        )
        predicted_features = network(
            noisy_features, timesteps.to(device), condition, is_valid_frame
        ).float()

        def weighted_mse(errors: Tensor) -> Tensor:
            weights = is_valid_frame[:, : errors.shape[1]] * (0.25 + 3 * signal[:, 0]).clamp(max=1)
            return (errors.square().flatten(2).mean(2) * weights).mean()

        (joints, soles), (true_joints, true_soles) = map(
            self._joint_positions, (network.unstandardised(predicted_features), true_features)
        )
        contacts = true_features[:, :-1, CONTACTS, None]
        return {
            "features": weighted_mse(predicted_features - clean_features),
            "position": _POSITION_WEIGHT * weighted_mse(joints - true_joints),
            "velocity": _VELOCITY_WEIGHT * weighted_mse((joints - true_joints).diff(dim=1)),
            "contact": _CONTACT_WEIGHT * weighted_mse(contacts * (soles - true_soles).diff(dim=1)),
        }

    def _sample_window(self, random: Random) -> MotionWindow:
        window = self.window_sampler.sample(random)
        action = window.clip.action
        missing_styles = self.restyler.missing_styles(action)
        if missing_styles and window.clip.style and random.random() < _RESTYLED_SHARE:
            return self.restyler.made_up_window(action, random.choice(missing_styles), random)
        return window

    def _joint_positions(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Returns every joint's position from the root, and the soles' positions in the world."""
        joints = local_joint_positions(features, self.skeleton)
        heading_rotations, root_positions = root_trajectory(features)
        soles = joints[:, :, anatomy_of(self.skeleton).soles]
        return joints, soles @ heading_rotations.mT + root_positions[:, :, None]

    def _sample_condition(
        self, window: MotionWindow, features: Tensor, random: Random
    ) -> MotionCondition:
        action, style = window.clip.action, window.clip.style
        style_source = random.choices(["text", "style", "none"], [4, 4, 2])[0] if style else "none"
        # A restyled pair has no sentence of its own.
        style_source = style_source if (action, style) in self.phrasings_by_pair else "style"
        text = random.choice(
            self.phrasings_by_pair[action, style if style_source == "text" else ""]
        )
        style_text = random.choice(self.wordings[style]) if style_source == "style" else ""
        hint, hint_weight = features.clone(), torch.zeros_like(features[:, :1])
        if is_rough := random.random() < 0.15:
            hint, hint_weight = _roughen_motion(features), hint_weight + ROUGH_HINT_WEIGHT
        # Guidance needs some examples with no action, and fewer with no style.
        chance = random.random()
        text, style_text = (
            text * (chance >= (0.4 if is_rough else 0.1)),
            style_text * (chance > 0.07),
        )
        if window.is_valid_frame[0] and (
            exact_frame_count := random.choices([0, 1, 3], [7, 1, 2])[0]
        ):
            hint[:exact_frame_count] = features[:exact_frame_count]
            hint_weight[:exact_frame_count] = EXACT_HINT_WEIGHT
            hint[:exact_frame_count] += 0.1 * torch.randn_like(hint[:exact_frame_count])
        speed = features.new_tensor([window.speed if random.random() < 0.5 else -1])
        text_embedding, style_embedding = (
            self._noisy_embedding(words, random).to(features) for words in (text, style_text)
        )
        return MotionCondition(
            text_embedding[None], style_embedding[None], speed[None], hint[None], hint_weight[None]
        )

    def _noisy_embedding(self, text: str, random: Random) -> Tensor:
        if not text:
            return torch.zeros(self.network.size.sentence)
        embedding = self.embeddings[text]
        return embedding.add(
            torch.randn_like(embedding), alpha=_EMBEDDING_NOISE_SCALE * random.random()
        )

    def _phrasings(self, action: str, style: str) -> list[str]:
        random = Random(action + style)
        templates = ["{1}", "{1}", "a {1}", "she {1}", "someone {1}", "the man {1} in the park"]
        if style:
            templates = ["a {0} {1}", "{0} {1}", "{1}, {0}", "a {0} person {1}", "{1} in a {0} way"]
        phrasings = (
            random.choice(templates).format(
                *map(random.choice, (self.wordings.get(style, [""]), self.wordings[action]))
            )
            for _ in range(_PHRASINGS_PER_PAIR * (1 if style else 3))
        )
        return [templates[0].format(style, action)] * 4 + list(phrasings)


def _roughen_motion(features: Tensor) -> Tensor:
    """Blurs, shakes and re-poses a motion, so that its style has to come from the words."""
    padded_features = F.pad(features.T[None], (2, 2), mode="replicate")
    moving_average = F.avg_pool1d(padded_features, 5, stride=1)[0].T
    blur, shake, posture = torch.rand(3).tolist()
    noise = 0.6 * shake * torch.randn_like(features) + 0.8 * posture * torch.randn_like(
        features[:1]
    )
    rough_features: Tensor = (
        features.lerp(moving_average, blur) - posture * features.mean(0) + noise
    )
    return rough_features
