"""Generates a skeletal motion from words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..errors import AnimeGamerError
from ..models.motion_net import EXACT_HINT_WEIGHT, ROUGH_HINT_WEIGHT, MotionCondition
from ..sampling.plans import REFERENCE_STEP_COUNT
from ..sampling.policy import Sampler, sample
from ..sampling.uniform import UniformSampler
from ..skeleton.anatomy import ever_lies_down
from ..skeleton.features import (
    CONTACTS,
    FPS,
    from_features,
    ground_speed,
    local_joint_positions,
    smooth_headings,
    to_features,
)
from ..skeleton.foot_planting import with_feet_planted
from ..skeleton.motion import Motion, from_6d, rotation_about_y, to_6d
from ..skeleton.movement import peak_frame, reach
from ..skeleton.retargeting import retargeted
from ..story.stats import DEFAULT_MOTION_LEVEL
from ..weights.motion import MotionModel
from ..weights.policy import built_in_policy
from ..weights.sentence_encoder import SentenceEncoder
from .motion_denoiser import motion_denoiser, motion_noise
from .motion_words import MotionMatcher

MAX_SECONDS, MAX_SPEED = 60, 8
OUTPUT_FPS = 30
EVEN_SAMPLER = UniformSampler(steps=10, guidance=1.5)  # more guidance makes the body shake
REFERENCE_SAMPLER = replace(EVEN_SAMPLER, steps=REFERENCE_STEP_COUNT)
TEMPO_BY_MOTION_LEVEL = (0.7, 0.85, 1.0, 1.2, 1.45)

_OVERLAP_FRAME_COUNT = 3  # Windows overlap, so that each knows how the body was moving.
_MAX_TEMPO_FACTOR = 2
_MAX_DRAW_COUNT = 6  # of a window that keeps standing still
_BLEND_FRAME_COUNT = 10  # A difference from the starting pose fades out over these frames.


@dataclass(frozen=True)
class MotionRequest:
    text: str = ""  # a sentence, or an instruction whose Motion is used
    seconds: float = 4.0
    emotion: str = ""
    speed: float = 0.0  # over the ground, in metres a second; 0 leaves the speed to the model
    motion_level: int = DEFAULT_MOTION_LEVEL  # sets the tempo if no speed is given
    start: Motion | None = None  # The new motion begins in this one's last pose.
    reference: Motion | None = None  # a motion to clean up or restyle, which also sets the length

    def __post_init__(self) -> None:
        seconds = self.reference.seconds if self.reference else self.seconds
        if not 0.1 <= seconds <= MAX_SECONDS:
            raise AnimeGamerError(
                f"A motion can last 0.1 to {MAX_SECONDS} seconds, not {seconds:g}. Choose a length "
                "in that range, or trim the reference motion if you gave one."
            )
        if not 0 <= self.speed <= MAX_SPEED:
            raise AnimeGamerError(
                f"The motion's speed is {self.speed:g}. Use 0 to {MAX_SPEED} metres a second."
            )


class MotionGenerator:
    def __init__(self, model: MotionModel, sentence_encoder: SentenceEncoder) -> None:
        self.model, self.matcher = model, MotionMatcher(model, sentence_encoder)
        self.default_sampler: Sampler = built_in_policy(model.metadata.run) or EVEN_SAMPLER

    @torch.no_grad()
    def generate(self, request: MotionRequest, seed: int, sampler: Sampler | None = None) -> Motion:
        sampler = sampler or self.default_sampler
        mean_pose = from_features(self.model.network.mean[None], self.model.metadata.skeleton)
        start, reference = (
            None if motion is None else retargeted(motion, mean_pose, motion_name)
            for motion, motion_name in (
                (request.start, "The start"),
                (request.reference, "The reference"),
            )
        )
        generation = _WindowedGeneration(
            self, replace(request, start=start, reference=reference), seed, sampler
        )
        if reference is not None:
            motion = generation.at_tempo(1)
        elif request.speed:
            motion = generation.at_speed(request.speed)
        else:
            motion = generation.at_tempo(
                TEMPO_BY_MOTION_LEVEL[min(max(request.motion_level, 1), 5) - 1]
            )
        if start is not None:
            motion = _continue_from(motion, start)
        elif reference is not None:
            motion = _move_to(motion, smooth_headings(reference.at_rate(FPS))[0], reference.root[0])
        return replace(motion, credit=self.model.metadata.credit)

    def remarks(self, request: MotionRequest, motion: Motion) -> list[str]:
        """Tells the user how the words were understood, and how fast the motion travels."""
        speed = ground_speed(motion)
        misses_speed = request.speed and abs(speed / request.speed - 1) > 0.15
        advice = (
            "A reference motion keeps its own pace."
            if request.reference
            else "Name a way of moving that suits that speed, such as a walk or a run."
        )
        speed_remark = f"The motion travels at {speed:.1f} m/s" + (
            f", not {request.speed:g}. {advice}" if misses_speed else "."
        )
        remarks = [str(self.matcher.match(request.text, request.emotion)), speed_remark]
        if request.reference and ever_lies_down(request.reference) and not ever_lies_down(motion):
            remarks.append(
                "The figure lies down in the reference motion. This model can't do that, so its "
                "figure stays standing."
            )
        return remarks

    def condition(self, text: str, emotion: str = "", speed: float = 0) -> MotionCondition:
        size, match = self.model.metadata.size, self.matcher.match(text, emotion)
        action_embedding, style_embedding = (
            self.model.network.centred(self.matcher.embedding(label)[None])
            if label
            else torch.zeros(1, size.sentence)
            for label in (match.action, match.style)
        )
        hint = torch.zeros(1, size.frames, size.features)
        hint_weight = torch.zeros(1, size.frames, 1)
        return MotionCondition(
            action_embedding, style_embedding, torch.tensor([[speed or -1.0]]), hint, hint_weight
        )

    def sample(
        self, condition: MotionCondition, seeds: Sequence[int], sampler: Sampler
    ) -> tuple[Tensor, UniformSampler]:
        """Returns a few seconds of features for each condition, and the nearest uniform sampler."""
        network = self.model.network
        noise_source = motion_noise(network.size, seeds, sampler.is_antithetic)
        samples, uniform_sampler = sample(
            sampler, motion_denoiser(network, condition, seeds, sampler.is_antithetic), noise_source
        )
        return network.unstandardised(samples), uniform_sampler

    def to_motion(self, features: Tensor) -> Motion:
        motion = from_features(features, self.model.metadata.skeleton)
        return with_feet_planted(motion, features[:, CONTACTS])


class _WindowedGeneration:
    """One motion, generated a window at a time as far as it is needed."""

    def __init__(
        self, generator: MotionGenerator, request: MotionRequest, seed: int, sampler: Sampler
    ) -> None:
        size, start, reference = generator.model.metadata.size, request.start, request.reference
        self._generator, self._request, self._sampler = generator, request, sampler
        self._seed = seed
        self._noise_source = motion_noise(size, [seed], sampler.is_antithetic)
        self._frame_count = round(
            (request.seconds if reference is None else reference.seconds) * OUTPUT_FPS
        )
        self._hints = None if reference is None else to_features(reference.at_rate(FPS))
        action = generator.matcher.match(request.text, request.emotion).action
        # A reference is followed even where it stands still.
        self._min_reach = 0 if reference else generator.model.metadata.min_reach.get(action, 0)
        self._features = torch.empty(0, size.features)
        if start is not None:
            self._features = to_features(_last_frames(start))[-_OVERLAP_FRAME_COUNT:]
        # Earlier frames belong to the start motion.
        self._first_new_frame = max(len(self._features) - 1, 0)

    def at_tempo(self, tempo: float) -> Motion:
        frame_positions = torch.arange(self._frame_count) * tempo * FPS / OUTPUT_FPS
        needed_frame_count = math.ceil(frame_positions[-1]) + 1
        while len(self._features) - self._first_new_frame < needed_frame_count:
            self._generate_window(needed_frame_count)
        return self._generator.to_motion(self._features[self._first_new_frame :]).at_frames(
            frame_positions, OUTPUT_FPS
        )

    def at_speed(self, speed: float) -> Motion:
        """Retimes the motion to a speed, because the network only comes near it."""
        tempo = 1.0
        for _ in range(2):
            tempo *= speed / max(ground_speed(self.at_tempo(tempo)), 1e-3)
            tempo = min(max(tempo, 1 / _MAX_TEMPO_FACTOR), _MAX_TEMPO_FACTOR)
        return self.at_tempo(tempo)

    def _generate_window(self, needed_frame_count: int) -> None:
        generator, request = self._generator, self._request
        network, overlap = generator.model.network, self._features[-_OVERLAP_FRAME_COUNT:]
        condition = generator.condition(request.text, request.emotion, request.speed)
        if (hints := self._hints) is not None:
            frame_indexes = (
                torch.arange(condition.hint.shape[1])
                + len(self._features)
                - len(overlap)
                - self._first_new_frame
            )
            condition.hint[0] = network.standardised(hints[frame_indexes.clamp(0, len(hints) - 1)])
            condition.hint_weight.fill_(ROUGH_HINT_WEIGHT)
        condition.hint[0, : len(overlap)] = network.standardised(overlap)
        condition.hint_weight[0, : len(overlap)] = EXACT_HINT_WEIGHT
        # A short motion that follows on from another can use only the start of its window.
        used_frame_count = needed_frame_count + len(overlap) if len(overlap) else None
        window = self._draw_moving_window(condition, used_frame_count)
        if self._min_reach and not len(overlap) and needed_frame_count < len(window):
            # A short motion is cut around the height of its gesture, and not from its wind-up.
            start = peak_frame(self._positions(window)) - needed_frame_count * 2 // 3
            self._first_new_frame = min(max(start, 0), len(window) - needed_frame_count)
        if len(overlap):  # The window is blended into the one before, so that there is no jolt.
            window = window[len(overlap) - 1 :]
            window = (window + _fade_out_weights(len(window)) * (overlap[-1] - window[0]))[1:]
        self._features = torch.cat([self._features, window])

    def _draw_moving_window(self, condition: MotionCondition, frame_count: int | None) -> Tensor:
        """Draws again while the first `frame_count` frames stand still, and keeps the best draw.

        If a brief gesture may come at any time, some noise never settles on one, and it is lost.
        """
        network, draws = self._generator.model.network, list[tuple[float, Tensor]]()
        denoise = motion_denoiser(network, condition, [self._seed], self._sampler.is_antithetic)
        for _ in range(_MAX_DRAW_COUNT):
            (window,) = network.unstandardised(
                sample(self._sampler, denoise, self._noise_source)[0]
            )
            draws.append((float(reach(self._positions(window[:frame_count]))), window))
            if draws[-1][0] >= self._min_reach:
                break
        return max(draws, key=lambda draw: draw[0])[1]

    def _positions(self, features: Tensor) -> Tensor:
        return local_joint_positions(features, self._generator.model.metadata.skeleton)


def _last_frames(motion: Motion) -> Motion:
    """Resamples the end of a motion at the network's rate, so that its last frame is kept."""
    frames_from_end = torch.arange(min(int((len(motion) - 1) * FPS / motion.fps), 8), -1, -1)
    return motion.at_frames(len(motion) - 1 - frames_from_end * motion.fps / FPS, FPS)


def _move_to(motion: Motion, heading: Tensor, position: Tensor) -> Motion:
    motion = motion.rotated(rotation_about_y(heading))
    shift = (position - motion.root[0]) * torch.tensor([1, 0, 1])
    return replace(motion, root=motion.root + shift)


def _continue_from(motion: Motion, start: Motion) -> Motion:
    """Moves a motion to where `start` ends, and blends it in from that last pose."""
    motion = _move_to(motion, smooth_headings(_last_frames(start))[-1], start.root[-1])
    rotations_6d, fade_weights = to_6d(motion.rotations), _fade_out_weights(len(motion))
    rotations_6d = rotations_6d + fade_weights[..., None] * (
        to_6d(start.rotations[-1]) - rotations_6d[0]
    )
    root = motion.root + fade_weights * (start.root[-1] - motion.root[0])
    return replace(motion, rotations=from_6d(rotations_6d), root=root)


def _fade_out_weights(frame_count: int) -> Tensor:
    return (1 - torch.arange(frame_count) / _BLEND_FRAME_COUNT).clamp(min=0)[:, None]
