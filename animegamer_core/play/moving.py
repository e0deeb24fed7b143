"""From words to a skeletal motion."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..errors import AnimeGamerError
from ..models.motion_net import EXACT, ROUGH, Wish
from ..sampling.policy import DenoiseEach, Even, Sampler, sample
from ..sampling.solver import Noise, seeded_noise
from ..skeleton.anatomy import on_skeleton
from ..skeleton.features import (
    CONTACTS,
    FPS,
    from_features,
    ground_speed,
    smooth_headings,
    to_features,
)
from ..skeleton.footing import with_feet_planted
from ..skeleton.motion import Motion, about_y, from_6d, to_6d
from ..story.stats import DEFAULT_MOTION
from ..weights.motion import MotionModel
from ..weights.sentences import SentenceEncoder
from .motion_words import MotionWords

MAX_SECONDS, MAX_SPEED = 60, 8
OUTPUT_FPS = 30
USUAL = Even(steps=10, guidance=1.5)  # more guidance makes the body shake
LEVEL_TEMPOS = (0.7, 0.85, 1.0, 1.2, 1.45)

_CARRIED = 3  # frames from one window into the next, so that it knows how the body was moving
_MOST_RETIMING = 2
_SETTLING = 10  # frames, over which what is left of the starting pose fades


@dataclass(frozen=True)
class Request:
    text: str = ""  # or a turn's instruction, whose Motion is taken
    seconds: float = 4.0
    emotion: str = ""
    speed: float = 0.0  # over the ground, in metres a second; 0 is whatever comes naturally
    level: int = DEFAULT_MOTION  # sets the tempo, if no speed is asked
    start: Motion | None = None  # whose last pose it begins in
    reference: Motion | None = None  # to clean up or restyle, which also sets the length

    def __post_init__(self) -> None:
        seconds = self.reference.seconds if self.reference else self.seconds
        if not 0.1 <= seconds <= MAX_SECONDS:
            raise AnimeGamerError(f"A motion lasts 0.1 to {MAX_SECONDS} seconds, not {seconds:g}.")
        if not 0 <= self.speed <= MAX_SPEED:
            raise AnimeGamerError(
                f"The speed is {self.speed:g}. Use 0 to {MAX_SPEED} metres a second."
            )


class Mover:
    def __init__(self, model: MotionModel, encoder: SentenceEncoder) -> None:
        self.model, self.words = model, MotionWords(model, encoder)

    @torch.no_grad()
    def move(self, request: Request, seed: int, sampler: Sampler = USUAL) -> Motion:
        skeleton = self.model.about.skeleton
        start, rough = (
            None if motion is None else on_skeleton(motion, skeleton, what)
            for motion, what in ((request.start, "The start"), (request.reference, "The reference"))
        )
        take = _Take(self, replace(request, start=start, reference=rough), seed, sampler)
        if rough is not None:
            motion = take.at_tempo(1)
        elif request.speed:
            motion = take.at_speed(request.speed)
        else:
            motion = take.at_tempo(LEVEL_TEMPOS[min(max(request.level, 1), 5) - 1])
        if start is not None:
            motion = _begun_at(motion, start)
        elif rough is not None:
            motion = _placed(motion, smooth_headings(rough.at_rate(FPS))[0], rough.root[0])
        return replace(motion, credit=self.model.about.credit)

    def remarks(self, request: Request, motion: Motion) -> list[str]:
        """What its words were taken as, and its speed."""
        speed = ground_speed(motion)
        misses = request.speed and abs(speed / request.speed - 1) > 0.15
        why = "A reference keeps its own pace." if request.reference else "Name a gait that fits."
        pace = f"It travels at {speed:.1f} m/s" + (
            f", not {request.speed:g}. {why}" if misses else "."
        )
        return [str(self.words.read(request.text, request.emotion)), pace]

    def wish(self, text: str, emotion: str = "", speed: float = 0) -> Wish:
        size, meaning = self.model.about.size, self.words.read(text, emotion)
        action, style = (
            self.model.network.centred(self.words.embedding(label)[None])
            if label
            else torch.zeros(1, size.sentence)
            for label in (meaning.action, meaning.style)
        )
        hint, trust = torch.zeros(1, size.frames, size.features), torch.zeros(1, size.frames, 1)
        return Wish(action, style, torch.tensor([[speed or -1.0]]), hint, trust)

    def denoiser(self, wish: Wish) -> DenoiseEach:
        def denoise(noisy: Tensor, timesteps: Tensor, guidance: Tensor, rows: Tensor) -> Tensor:
            theirs = Wish(*(each[rows] for each in vars(wish).values()))
            # The style is left unguided, since it pulls towards the actions that it was seen with.
            both = Wish.joined([theirs, replace(theirs, text=theirs.text * 0)])
            output: Tensor = self.model.network(noisy.repeat(2, 1, 1), timesteps.repeat(2), both)
            whole, textless = output.chunk(2)
            return textless.lerp(whole, guidance[:, None, None])

        return denoise

    def sample(self, wish: Wish, noise: Noise, sampler: Sampler) -> tuple[Tensor, Even]:
        """A window of features for each wish, and the even sampler that is most like this one."""
        samples, like = sample(sampler, self.denoiser(wish), noise)
        return self.model.network.restored(samples), like

    def realised(self, features: Tensor) -> Motion:
        motion = from_features(features, self.model.about.skeleton)
        return with_feet_planted(motion, features[:, CONTACTS])


class _Take:
    """One motion, drawn a window at a time as far as it is needed."""

    def __init__(self, mover: Mover, request: Request, seed: int, sampler: Sampler) -> None:
        size, start, rough = mover.model.about.size, request.start, request.reference
        self._mover, self._request, self._sampler = mover, request, sampler
        self._noise = seeded_noise((1, size.frames, size.features), seed, torch.device("cpu"))
        self._count = round((request.seconds if rough is None else rough.seconds) * OUTPUT_FPS)
        self._hints = None if rough is None else to_features(rough.at_rate(FPS))
        self._features = torch.empty(0, size.features)
        if start is not None:
            self._features = to_features(_ending(start))[-_CARRIED:]
        self._first = max(len(self._features) - 1, 0)  # those before it belong to `start`

    def at_tempo(self, tempo: float) -> Motion:
        frames = torch.arange(self._count) * tempo * FPS / OUTPUT_FPS
        while len(self._features) - self._first < frames[-1] + 1:
            self._extend()
        return self._mover.realised(self._features[self._first :]).at(frames, OUTPUT_FPS)

    def at_speed(self, speed: float) -> Motion:
        """The network only comes near."""
        tempo = 1.0
        for _ in range(2):
            tempo *= speed / max(ground_speed(self.at_tempo(tempo)), 1e-3)
            tempo = min(max(tempo, 1 / _MOST_RETIMING), _MOST_RETIMING)
        return self.at_tempo(tempo)

    def _extend(self) -> None:
        mover, request, known = self._mover, self._request, self._features[-_CARRIED:]
        wish, network = (
            mover.wish(request.text, request.emotion, request.speed),
            mover.model.network,
        )
        if (hints := self._hints) is not None:
            frames = (
                torch.arange(wish.hint.shape[1]) + len(self._features) - len(known) - self._first
            )
            wish.hint[0] = network.standardised(hints[frames.clamp(0, len(hints) - 1)])
            wish.trust.fill_(ROUGH)
        wish.hint[0, : len(known)], wish.trust[0, : len(known)] = network.standardised(known), EXACT
        (window,), _ = mover.sample(wish, self._noise, self._sampler)
        if len(known):  # so that there is no jolt where it takes over
            window = window[len(known) - 1 :]
            window = (window + _fading(len(window)) * (known[-1] - window[0]))[1:]
        self._features = torch.cat([self._features, window])


def _ending(motion: Motion) -> Motion:
    """At the network's rate, counted back from its very last frame."""
    back = torch.arange(min(int((len(motion) - 1) * FPS / motion.fps), 8), -1, -1)
    return motion.at(len(motion) - 1 - back * motion.fps / FPS, FPS)


def _placed(motion: Motion, heading: Tensor, place: Tensor) -> Motion:
    motion = motion.turned(about_y(heading))
    shift = (place - motion.root[0]) * torch.tensor([1, 0, 1])
    return replace(motion, root=motion.root + shift)


def _begun_at(motion: Motion, start: Motion) -> Motion:
    """Where `start` ends, with its first frame made exactly that one."""
    motion = _placed(motion, smooth_headings(_ending(start))[-1], start.root[-1])
    sixes, fading = to_6d(motion.rotations), _fading(len(motion))
    sixes = sixes + fading[..., None] * (to_6d(start.rotations[-1]) - sixes[0])
    root = motion.root + fading * (start.root[-1] - motion.root[0])
    return replace(motion, rotations=from_6d(sixes), root=root)


def _fading(count: int) -> Tensor:
    return (1 - torch.arange(count) / _SETTLING).clamp(min=0)[:, None]
