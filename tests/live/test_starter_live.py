from random import Random
from statistics import fmean

import pytest

from animegamer_core.evaluation.live_text import text_trial
from animegamer_core.evaluation.steered_scenes import live_scene_opener
from animegamer_core.play.live.sources import LiveSettings
from animegamer_core.starter.control_evaluation import ControlEvaluation

pytestmark = pytest.mark.slow

REPORT_KEYS = {
    *("trials", "guided_trials", "long_runs", "long_runs_held", "jump_at_joins"),
    *("keys_obeyed", "keys_obeyed_without_control", "mixed_keys_obeyed"),
    *("events_obeyed", "events_obeyed_without_control", "events_lasting"),
    *("path_error_edges", "path_error_motion", "path_error_unguided", "guided_figures_lost"),
    *("motion_smoothness", "dynamic_degree", "subject_consistency"),
    "frechet_distance_dinov2_small",
}


def test_keys_and_events_are_obeyed_only_with_instructnet(starter, runtime, tmp_path):
    evaluation = ControlEvaluation(live_scene_opener(starter, LiveSettings(), runtime, tmp_path), 1)
    keys = [evaluation.key_trial(index) for index in range(20)]
    with_control, without_control, lasting = zip(
        *map(evaluation.event_trial, range(12)), strict=True
    )
    assert fmean(trial.obeyed for trial in keys) >= 0.9
    assert fmean(trial.obeyed_without_control for trial in keys) <= 0.35
    assert min(fmean(with_control), fmean(lasting)) >= 0.9
    assert fmean(without_control) <= 0.25


def test_text_alone_draws_the_character_and_the_place(starter, runtime, tmp_path):
    random = Random(1)
    assert (
        fmean(text_trial(starter, LiveSettings(), random, runtime, tmp_path) for _ in range(30))
        >= 0.9
    )


def test_the_command_scores_five_minutes_of_play_under_the_control_models_keys(command):
    report = command("evaluate", "--control", "--live", "--turns", 5)
    assert report.keys() == REPORT_KEYS
    assert (report["long_runs"], report["long_runs_held"]) == (1, 1)
    assert (report["guided_trials"], report["path_error_edges"]) == (0, None)
    assert "Leave out --quality" in command("evaluate", "--control", "--live", "--quality", "draft")
