"""Grades a motion model on pairs of an action and a style that it never saw."""

import time
from collections.abc import Sequence
from random import Random
from statistics import fmean

import torch
from torch import Tensor

from ..errors import AnimeGamerError
from ..models.motion_net import Wish
from ..play.moving import OUTPUT_FPS, Mover, Request
from ..sampling.policy import Sampler
from ..sampling.solver import seeded_noise
from ..skeleton.anatomy import anatomy_of
from ..skeleton.features import FPS, body_in, ground_speed, to_features
from ..skeleton.motion import Motion
from ..story.script import derived_seed
from ..training.motion.critics import Critic, looped
from ..training.motion.library import Library
from ..training.motion.windows import Windows
from .metrics import frechet_distance

_TAKES = 4  # of each pair, for each seed
_TOUCHING = 0.025  # metres above a sole's lowest
_TRAVELLING = 0.4  # metres a second


class MotionExam:
    def __init__(self, mover: Mover, library: Library, windows: Windows) -> None:
        """`windows` are of the training clips, which are all that the judge sees."""
        about = mover.model.about
        if not library.held_out or library.held_out != about.held_out:
            raise AnimeGamerError(
                "Grading needs the clips that the model was trained on, with at least four styles "
                "of four actions, so that some pairs were held out. Give that folder."
            )
        self._mover, self._library, self._frames = mover, library, about.size.frames
        self._judge = Critic(library, windows, reads_positions=True)
        self._clips = library.split(held_out=True)
        self._held_out = Windows(self._clips, self._frames, (1.0,))

    def real_scores(self) -> dict[str, float]:
        windows = self._held_out.middles()
        pairs = [(window.clip.action, window.clip.style) for window in windows]
        sliding = self._sliding([foot_sliding(clip.motion) for clip in self._clips])
        return self._recognised(list(map(looped, windows)), pairs) | sliding

    def scores(self, sampler: Sampler, seed: int) -> dict[str, float]:
        """Of whole motions, asked for by their labels."""
        mover, pairs = self._mover, self._library.held_out * _TAKES
        made = self._made(pairs, sampler, seed)
        known = sorted({(clip.action, clip.style) for clip in self._library.split(held_out=False)})
        seen = Random(seed).choices(known, k=len(pairs) // 2)
        familiar = self._recognised(self._windows(self._made(seen, sampler, seed)), seen)
        random, misses = Random(seed), []
        for number, clip in enumerate(self._clips):
            if (usual := ground_speed(clip.motion)) > _TRAVELLING:
                asked = Request(
                    clip.action, emotion=clip.style, speed=usual * random.uniform(0.7, 1.3)
                )
                misses.append(
                    abs(
                        ground_speed(mover.move(asked, derived_seed(seed, number), sampler))
                        / asked.speed
                        - 1
                    )
                )
        # Each pair counts as often as it has real clips, so that the two figures compare.
        by_pair = {
            p: fmean(foot_sliding(m) for m, q in zip(made, pairs, strict=True) if q == p)
            for p in set(pairs)
        }
        scores = self._sliding([by_pair[clip.action, clip.style] for clip in self._clips])
        scores |= {"speed_error": fmean(misses), "worst_speed_error": max(misses)} if misses else {}
        scores |= {f"{name}_in_seen_pairs": share for name, share in familiar.items()}
        return self._recognised(self._windows(made), pairs) | scores

    def trial(self, sampler: Sampler, seed: int) -> dict[str, float]:
        """A sampler's quality, variety and cost, on the network's own output."""
        mover, size = self._mover, self._mover.model.about.size
        pairs = [pair for pair in self._library.held_out for _ in range(_TAKES)]
        wish = Wish.joined([mover.wish(*pair) for pair in pairs])
        noise = seeded_noise((len(pairs), size.frames, size.features), seed, torch.device("cpu"))
        began = time.process_time()
        with torch.no_grad():
            features, like = mover.sample(wish, noise, sampler)
        seconds, random = time.process_time() - began, Random(0)
        real = torch.stack([looped(self._held_out.draw(random)) for _ in range(4 * len(pairs))])
        bodies = body_in(features, self._library.skeleton).unflatten(0, (-1, _TAKES))
        apart = (bodies[:, :, None] - bodies[:, None]).norm(dim=-1).mean() * _TAKES / (_TAKES - 1)
        return self._recognised(list(features), pairs) | {
            "frechet_distance": frechet_distance(
                self._judge(features).looks, self._judge(real).looks
            ),
            "foot_sliding": fmean(foot_sliding(mover.realised(each)) for each in features),
            "variety": float(apart) * 100,
            **vars(like),
            "seconds": seconds,
        }

    def _made(self, pairs: Sequence[tuple[str, str]], sampler: Sampler, seed: int) -> list[Motion]:
        requests = (Request(f"a {style} {action}") for action, style in pairs)
        return [
            self._mover.move(each, derived_seed(seed, n), sampler)
            for n, each in enumerate(requests)
        ]

    def _windows(self, motions: list[Motion]) -> list[Tensor]:
        frames = torch.arange(self._frames) * OUTPUT_FPS / FPS
        return [to_features(motion.at(frames, FPS)) for motion in motions]

    def _sliding(self, by_clip: list[float]) -> dict[str, float]:
        """Real feet slide most in a walk, which would hide any in a bow."""
        pairs = zip(by_clip, self._clips, strict=True)
        standing = [speed for speed, clip in pairs if ground_speed(clip.motion) < _TRAVELLING]
        return {"foot_sliding": fmean(by_clip), "foot_sliding_in_place": fmean(standing or [0])}

    def _recognised(
        self, windows: list[Tensor], pairs: Sequence[tuple[str, str]]
    ) -> dict[str, float]:
        verdict, library = self._judge(torch.stack(windows)), self._library
        actions = (library.actions[n] for n in verdict.actions.argmax(1).tolist())
        styles = (library.styles[n] for n in verdict.styles.argmax(1).tolist())
        marks = [(a == p[0], s == p[1]) for a, s, p in zip(actions, styles, pairs, strict=True)]
        return {"action": fmean(a for a, _ in marks), "style": fmean(s for _, s in marks)}


def foot_sliding(motion: Motion) -> float:
    """The mean speed over the ground, in cm/s, of soles that are touching it. Found by height."""
    body = anatomy_of(motion.skeleton)
    soles = motion.positions()[:, body.soles] * body.metres
    touching = soles[..., 1] < soles[..., 1].quantile(0.05, dim=0) + _TOUCHING
    speeds = soles.diff(dim=0)[..., ::2].norm(dim=-1) * motion.fps * 100
    return float(speeds[touching[1:] & touching[:-1]].mean().nan_to_num())
