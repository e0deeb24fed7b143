"""`animegamer evaluate --control` scores how well a control model obeys keys, events and guides."""

from argparse import Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import torch
from tqdm import trange

from ..errors import AnimeGamerError, quoted
from ..evaluation import metrics
from ..evaluation.steered_scenes import live_scene_opener, scene_opener
from ..media.guides import GUIDES
from ..play.live.sources import LiveSettings
from ..play.runtime import Runtime
from ..scores import checked_samples, mean_score
from ..starter.control_evaluation import (
    LONG_RUN_CLIP_COUNT,
    ControlEvaluation,
    OpenScene,
)
from ..weights.control import bundled_control
from ..weights.live import LiveModel
from ..weights.world import World
from .options import open_control
from .report import Report

_DEFAULT_TRIAL_COUNT, _TRIALS_PER_GUIDE, _TRIALS_PER_LONG_RUN, _FEATURE_CLIP_COUNT = 40, 3, 5, 40
_LIVE_RUN_SECONDS = 300
_GUIDE_SCORES = (*(f"path_error_{name}" for name in (*GUIDES, "unguided")), "guided_figures_lost")
_FIX = "The clips show no figure that moves. Train the control model for longer, or raise --turns."


def evaluate_control(world: World, options: Namespace, runtime: Runtime) -> Report:
    is_live, trial_count = options.live is not None, options.turns or _DEFAULT_TRIAL_COUNT
    # Live play takes no guides, and its long runs are measured in minutes.
    guide_trial_count = 0 if is_live else max(len(GUIDES), trial_count // _TRIALS_PER_GUIDE)
    long_run_clip_count = (
        _LIVE_RUN_SECONDS * world.spec.fps // world.spec.new_frame_count
        if is_live
        else LONG_RUN_CLIP_COUNT
    )
    with TemporaryDirectory() as temp_dir:
        open_scene = _scene_opener(world, options, runtime, Path(temp_dir))
        extract_features = metrics.FrameFeatureExtractor()
        evaluation = ControlEvaluation(open_scene, options.seed)
        key_trials = [evaluation.key_trial(i) for i in _tqdm_range("Keys", trial_count)]
        event_trials = [evaluation.event_trial(i) for i in _tqdm_range("Events", trial_count)]
        mixed_key_trials = [
            evaluation.mixed_keys_trial() for _ in _tqdm_range("Mixed keys", -(-trial_count // 2))
        ]
        guide_trials = [
            evaluation.guide_trial(number) for number in _tqdm_range("Guides", guide_trial_count)
        ]
        long_runs = [
            evaluation.long_run_trial(long_run_clip_count)
            for _ in _tqdm_range("Long runs", max(trial_count // _TRIALS_PER_LONG_RUN, 1))
        ]
    clips = [trial.frames for trial in key_trials]
    feature_trials = key_trials[:_FEATURE_CLIP_COUNT]
    generated_features = [extract_features(trial.frames) for trial in feature_trials]
    expected_features = [extract_features(trial.expected_frames) for trial in feature_trials]
    scores: dict[str, float | None] = {
        "keys_obeyed": fmean(trial.obeyed for trial in key_trials),
        "keys_obeyed_without_control": fmean(trial.obeyed_without_control for trial in key_trials),
        "events_obeyed": fmean(obeyed for obeyed, _, _ in event_trials),
        "events_obeyed_without_control": fmean(obeyed for _, obeyed, _ in event_trials),
        "events_lasting": fmean(still_shown for _, _, still_shown in event_trials),
        "mixed_keys_obeyed": fmean(mixed_key_trials),
        **(dict.fromkeys(_GUIDE_SCORES) if is_live else path_errors(guide_trials)),
        "motion_smoothness": metrics.motion_smoothness(clips),
        "dynamic_degree": metrics.dynamic_degree(clips),
        "subject_consistency": metrics.subject_consistency(generated_features),
        "frechet_distance_dinov2_small": metrics.frechet_distance(
            torch.cat(generated_features), torch.cat(expected_features)
        ),
        "long_runs_held": fmean(run.scene_kept for run in long_runs),
        "jump_at_joins": max(
            checked_samples("the jump at joins", (run.jump_at_joins for run in long_runs), _FIX)
        ),
    }
    return Report(
        {
            "trials": trial_count,
            "guided_trials": guide_trial_count,
            "long_runs": len(long_runs),
            **scores,
        },
        [
            f"{name.replace('_', ' '):32}{value:8.3f}"
            for name, value in scores.items()
            if value is not None
        ],
    )


def _scene_opener(
    world: World, options: Namespace, runtime: Runtime, work_folder: Path
) -> OpenScene:
    control = open_control(options, world)
    if options.live is not None:
        if options.quality != "auto":
            raise AnimeGamerError("Live play has settings of its own. Leave out --quality.")
        live_model = LiveModel.open(Path(options.live), world.spec) if options.live else None
        return live_scene_opener(world, LiveSettings(live_model, control), runtime, work_folder)
    if not (control := control or bundled_control(world)):
        raise AnimeGamerError(
            f"The world {quoted(world.spec.name)} has no control model of its own. Name a file "
            "after --control."
        )
    quality = "draft" if options.quality == "auto" else options.quality
    return scene_opener(world, control, quality, runtime, work_folder)


def path_errors(trials: Sequence[tuple[str, float | None, float | None]]) -> dict[str, float]:
    """A trial that lost its figure has no path. Their share is given, since it spares the mean."""
    errors_by_guide = {
        **{guide: [error for name, error, _ in trials if name == guide] for guide in GUIDES},
        "unguided": [error for _, _, error in trials],
    }
    scores = {
        f"path_error_{guide}": mean_score(
            f"path error ({guide})", (error for error in errors if error is not None), _FIX
        )
        for guide, errors in errors_by_guide.items()
    }
    return scores | {"guided_figures_lost": fmean(error is None for _, error, _ in trials)}


def _tqdm_range(title: str, count: int) -> Iterable[int]:
    return trange(count, desc=title, leave=False, disable=None)
