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
from ..media.guides import GUIDES
from ..media.pictures import Pixels
from ..media.video import read_video
from ..play.continuation import continue_clip, make_draw_function
from ..play.decode import choose_plan, motion_conditions, write_clip
from ..play.predict import predict_turn
from ..play.runtime import Runtime
from ..play.steering import Steering
from ..scores import checked_samples, mean_score
from ..script.instruction import Instruction
from ..starter.control_evaluation import ContinueClip, ControlEvaluation, ControlRequest, OpenScene
from ..story.story import Story
from ..weights.control import ControlModel, bundled_control
from ..weights.world import World
from .options import open_control
from .report import Report

_DEFAULT_TRIAL_COUNT, _TRIALS_PER_GUIDE, _TRIALS_PER_LONG_RUN, _FEATURE_CLIP_COUNT = 40, 3, 5, 40
_FIX = "The clips show no figure that moves. Train the control model for longer, or raise --turns."


def evaluate_control(world: World, options: Namespace, runtime: Runtime) -> Report:
    if not (control := open_control(options, world) or bundled_control(world)):
        raise AnimeGamerError(f"{quoted(world.spec.name)} has no control model. Name a file.")
    extract_features = metrics.FrameFeatureExtractor()
    trial_count = options.turns or _DEFAULT_TRIAL_COUNT
    quality = "draft" if options.quality == "auto" else options.quality
    with TemporaryDirectory() as temp_dir:
        evaluation = ControlEvaluation(
            scene_opener(world, control, quality, runtime, Path(temp_dir)), options.seed
        )
        key_trials = [evaluation.key_trial(i) for i in _tqdm_range("Keys", trial_count)]
        event_trials = [evaluation.event_trial(i) for i in _tqdm_range("Events", trial_count)]
        mixed_key_trials = [
            evaluation.mixed_keys_trial() for _ in _tqdm_range("Mixed keys", -(-trial_count // 2))
        ]
        guide_trial_count = max(len(GUIDES), trial_count // _TRIALS_PER_GUIDE)
        guide_trials = [
            evaluation.guide_trial(number) for number in _tqdm_range("Guides", guide_trial_count)
        ]
        long_runs = [
            evaluation.long_run_trial()
            for _ in _tqdm_range("Long runs", max(trial_count // _TRIALS_PER_LONG_RUN, 1))
        ]
    clips = [trial.frames for trial in key_trials]
    feature_trials = key_trials[:_FEATURE_CLIP_COUNT]
    generated_features = [extract_features(trial.frames) for trial in feature_trials]
    expected_features = [extract_features(trial.expected_frames) for trial in feature_trials]
    scores = {
        "keys_obeyed": fmean(trial.obeyed for trial in key_trials),
        "keys_obeyed_without_control": fmean(trial.obeyed_without_control for trial in key_trials),
        "events_obeyed": fmean(obeyed for obeyed, _, _ in event_trials),
        "events_obeyed_without_control": fmean(obeyed for _, obeyed, _ in event_trials),
        "events_lasting": fmean(still_shown for _, _, still_shown in event_trials),
        "mixed_keys_obeyed": fmean(mixed_key_trials),
        **path_errors(guide_trials),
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
        [f"{name.replace('_', ' '):32}{value:8.3f}" for name, value in scores.items()],
    )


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


def scene_opener(
    world: World, control: ControlModel, quality: str, runtime: Runtime, work_folder: Path
) -> OpenScene:
    """Returns a function that draws a scene. Every clip goes through an MP4, as a take does."""
    draw_next_clip = make_draw_function(world, choose_plan(world, quality), runtime)
    draw_first_clip = make_draw_function(world, choose_plan(world, "auto"), runtime)

    def mp4_round_trip(frames: Pixels) -> Pixels:
        write_clip(world, frames, work_folder / "clip.mp4")
        return read_video(work_folder / "clip.mp4", size=world.spec.frame_size)

    def open_scene(instruction: Instruction, seed: int) -> tuple[Pixels, ContinueClip]:
        turn = predict_turn(world, Story(work_folder), str(instruction), runtime)
        conditions = motion_conditions(world, turn.representation, turn.motion_level, runtime)
        seeds = iter(range(seed, seed + 10**6))

        def continue_scene(previous_frames: Pixels, request: ControlRequest) -> Pixels:
            steering = Steering(
                control,
                request.key_presses,
                request.event,
                request.guide,
                float(request.use_control),
            )
            continuation = continue_clip(
                world, previous_frames, conditions, steering, next(seeds), draw_next_clip, runtime
            )
            return mp4_round_trip(continuation.frames)

        return mp4_round_trip(draw_first_clip(conditions, next(seeds)).frames), continue_scene

    return open_scene


def _tqdm_range(title: str, count: int) -> Iterable[int]:
    return trange(count, desc=title, leave=False, disable=None)
