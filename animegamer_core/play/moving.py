"""From words to a skeletal motion."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

import torch
from torch import Tensor

from ..errors import AnimeGamerError
from ..models.motion_net import EXACT, ROUGH, Wish
from ..sampling.policy import DenoiseEach, Policy, follow
from ..sampling.schedule import Step, even_schedule
from ..sampling.solver import Noise, seeded_noise, solve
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
from ..story.instruction import has_parts, parse_instruction, tidy
from ..story.stats import DEFAULT_MOTION
from ..weights.motion import MotionModel
from ..weights.sentences import SentenceEncoder

MAX_SECONDS, MAX_SPEED = 60, 8
OUTPUT_FPS = 30
GUIDANCE, STYLE_GUIDANCE, STEPS = 3.0, 0.4, 10
TEMPOS = (0.7, 0.85, 1.0, 1.2, 1.45)  # for motion levels 1 to 5

_CARRIED = 3  # frames from one window into the next, so that it knows how the body was moving
_MOST_RETIMING = 2
_SETTLING = 10  # frames, over which what is left of the starting pose fades

Sampler = Policy | int  # learned, or so many even steps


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
        self.model, self._encoder = model, encoder
        self._embedded = lru_cache(maxsize=256)(self._embed)

    @torch.no_grad()
    def move(self, request: Request, seed: int, sampler: Sampler = STEPS) -> Motion:
        skeleton, size = self.model.about.skeleton, self.model.about.size
        start = request.start and on_skeleton(request.start, skeleton, "The starting pose")
        rough = request.reference and on_skeleton(request.reference, skeleton, "The reference")
        count = round((rough.seconds if rough else request.seconds) * OUTPUT_FPS)
        noise = seeded_noise((1, size.frames, size.features), seed, torch.device("cpu"))
        hints = to_features(rough.at_rate(FPS)) if rough else None
        known = to_features(_ending(start))[-_CARRIED:] if start else torch.empty(0, size.features)
        skipped, features = max(len(known) - 1, 0), known
        tempo = 1.0 if rough or request.speed else TEMPOS[min(max(request.level, 1), 5) - 1]

        def at_tempo(tempo: float) -> Motion:
            nonlocal features
            frames = torch.arange(count) * tempo * FPS / OUTPUT_FPS
            while len(features) - skipped < frames[-1] + 1:
                features = self._extended(features, skipped, request, hints, noise, sampler)
            return self.realised(features[skipped:]).at(frames, OUTPUT_FPS)

        motion = at_tempo(tempo)
        for _ in range(2 if request.speed and not rough else 0):  # the network only comes near
            tempo *= request.speed / max(ground_speed(motion), 1e-3)
            tempo = min(max(tempo, 1 / _MOST_RETIMING), _MOST_RETIMING)
            motion = at_tempo(tempo)
        motion = _begun_at(motion, start) if start else motion
        return replace(motion, credit=self.model.about.credit)

    def wish(self, text: str, emotion: str = "", speed: float = 0) -> Wish:
        size = self.model.about.size
        text = parse_instruction(text).motion if has_parts(text) else text
        text, styles = self._without_styles(text)
        emotion = emotion.strip() or styles
        hint, trust = torch.zeros(1, size.frames, size.features), torch.zeros(1, size.frames, 1)
        pace = torch.tensor([[speed or -1.0]])
        return Wish(self._embedded(text)[None], self._embedded(emotion)[None], pace, hint, trust)

    def denoiser(self, wish: Wish) -> DenoiseEach:
        def denoise(noisy: Tensor, timesteps: Tensor, guidance: Tensor, rows: Tensor) -> Tensor:
            theirs = Wish(*(each[rows] for each in vars(wish).values()))
            output = self.model.network(
                noisy.repeat(3, 1, 1), timesteps.repeat(3), theirs.branches()
            )
            whole, textless, styleless = output.chunk(3)
            # Guided apart, since a style pulls towards the actions that it was seen with.
            guided: Tensor = textless.lerp(whole, guidance[:, None, None])
            return guided.add(whole - styleless, alpha=STYLE_GUIDANCE)

        return denoise

    def sample(self, wish: Wish, noise: Noise, sampler: Sampler) -> tuple[Tensor, float]:
        """A window of features for each wish, and the mean number of steps that they took."""
        denoise, rows = self.denoiser(wish), torch.arange(len(wish.text))
        if isinstance(sampler, Policy):
            episode = follow(sampler, denoise, noise)
            return self.model.network.restored(episode.samples), float(episode.steps.mean())

        def together(noisy: Tensor, step: Step) -> Tensor:
            settings = (torch.full(rows.shape, each) for each in (step.timestep, step.guidance))
            return denoise(noisy, next(settings), next(settings), rows)

        clean = solve(together, even_schedule(sampler, GUIDANCE), noise)
        return self.model.network.restored(clean), sampler

    def realised(self, features: Tensor) -> Motion:
        motion = from_features(features, self.model.about.skeleton)
        return with_feet_planted(motion, features[:, CONTACTS])

    def _extended(
        self,
        features: Tensor,
        skipped: int,
        request: Request,
        hints: Tensor | None,
        noise: Noise,
        sampler: Sampler,
    ) -> Tensor:
        wish, network = self.wish(request.text, request.emotion, request.speed), self.model.network
        known = features[-_CARRIED:]
        if hints is not None:
            frames = torch.arange(wish.hint.shape[1]) + len(features) - len(known) - skipped
            wish.hint[0] = network.standardised(hints[frames.clamp(0, len(hints) - 1)])
            wish.trust.fill_(ROUGH)
        wish.hint[0, : len(known)], wish.trust[0, : len(known)] = network.standardised(known), EXACT
        (window,), _ = self.sample(wish, noise, sampler)
        if len(known):  # so that there is no jolt where it takes over
            window = window[len(known) - 1 :]
            window = (window + _fading(len(window)) * (known[-1] - window[0]))[1:]
        return torch.cat([features, window])

    def _without_styles(self, text: str) -> tuple[str, str]:
        """'A tired walk' is 'walk', and 'tired'."""
        styles = "|".join(map(re.escape, filter(None, self.model.about.styles))) or "(?!)"
        found = re.compile(rf"(?:\ban? )?\b({styles})\b", re.I)
        return found.sub("", text).strip(" ,"), " ".join(found.findall(text))

    def _embed(self, text: str) -> Tensor:
        model = self.model
        if not text.strip():
            return torch.zeros(model.about.size.sentence)
        phrases, plain = model.about.phrases, tidy(text).casefold().rstrip(".!")
        is_known = plain in phrases
        return model.network.centred(
            model.phrases[phrases.index(plain)] if is_known else self._encoder([plain])[0]
        )


def remarks_on(motion: Motion, request: Request) -> list[str]:
    speed = ground_speed(motion)
    if not request.speed or abs(speed / request.speed - 1) <= 0.15:
        return []
    return [
        f"It travels at {speed:.1f} m/s, not {request.speed:g}. Name a gait that fits that speed."
    ]


def _ending(motion: Motion) -> Motion:
    """At the network's rate, counted back from its very last frame."""
    back = torch.arange(min(int((len(motion) - 1) * FPS / motion.fps), 8), -1, -1)
    return motion.at(len(motion) - 1 - back * motion.fps / FPS, FPS)


def _begun_at(motion: Motion, start: Motion) -> Motion:
    """Turned and moved to where `start` ends, with its first frame made exactly that one."""
    motion = motion.turned(about_y(smooth_headings(_ending(start))[-1]))
    sixes = to_6d(motion.rotations)
    sixes = sixes + _fading(len(motion))[..., None] * (to_6d(start.rotations[-1]) - sixes[0])
    shares = torch.ones_like(motion.root)
    shares[:, 1:2] = _fading(len(motion))  # its height settles, and its place stays
    root = motion.root + shares * (start.root[-1] - motion.root[0])
    return replace(motion, rotations=from_6d(sixes), root=root)


def _fading(count: int) -> Tensor:
    return (1 - torch.arange(count) / _SETTLING).clamp(min=0)[:, None]
