"""Draws the same shots with each sampling plan, and compares them with the reference plan's."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from statistics import fmean, median

import numpy as np

from ..media.pictures import Pixels
from ..play.conditions import DenoiserConditions
from ..play.decode import FastPlan, choose_plan, draw
from ..play.runtime import Runtime
from ..sampling.distilled import DistilledPlan
from ..sampling.plans import SamplingPlan
from ..sampling.schedule import reference_schedule
from ..scores import mean_score
from ..weights.world import World
from .probes import visible_difference
from .story_evaluation import Grades, accuracies

REFERENCE_PLAN_NAME = "reference"
_MAX_EXAMPLE_CLIPS = 4


@dataclass(frozen=True)
class ComparisonCase:
    instruction: str
    conditions: DenoiserConditions
    grade: Callable[[Pixels], Grades] | None = None  # None unless the world has a judge


@dataclass
class PlanResults:
    """One sampling plan's results so far."""

    plan: SamplingPlan
    example_clips: list[Pixels] = field(default_factory=list)
    grades: list[Grades] = field(default_factory=list)
    measures: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    def summary(self) -> dict[str, float | None]:
        fix = "Compare at least one turn."
        squared_error = mean_score("the comparison", self.measures["squared_error"], fix)
        grades = accuracies(self.grades) if self.grades else {}  # Only the starter has a judge.
        return {
            "steps": len(self.plan.steps),
            "forwards": self.plan.forward_pass_count,
            "seconds": round(median(self.measures["seconds"]), 2),
            "psnr": round(10 * math.log10(255**2 / squared_error), 1) if squared_error else None,
            "nearer_own_final": round(fmean(self.measures["nearer"]), 4),
            "seed_difference": round(fmean(self.measures["variety"]), 4),
            **{grade_name: score.share for grade_name, score in grades.items()},
        }


def plans_to_compare(world: World, qualities: Iterable[str]) -> dict[str, PlanResults]:
    """Lists the reference, each quality, and the reference schedule cut to that quality's cost.

    The fast quality's steps are also listed without its LoRA.
    """
    plans = {REFERENCE_PLAN_NAME: choose_plan(world, REFERENCE_PLAN_NAME)}
    for quality in qualities:
        plans[quality] = choose_plan(world, quality)
        if isinstance(plan := plans[quality], FastPlan):
            plans["undistilled"] = DistilledPlan(plan.steps, noise_share=plan.noise_share)
        step_count = plans[quality].forward_pass_count // (2 if world.spec.guidance else 1)
        plans[f"just {step_count} steps"] = SamplingPlan(
            tuple(reference_schedule(step_count, world.spec.guidance))
        )
    return {plan_name: PlanResults(plan) for plan_name, plan in plans.items()}


def compare_on_case(
    world: World,
    results_by_plan: dict[str, PlanResults],
    case: ComparisonCase,
    seed: int,
    runtime: Runtime,
) -> None:
    """Draws two takes per plan, and compares them with each other and with the reference's."""
    clips = {}
    for plan_name, results in results_by_plan.items():
        for take_index in range(2):
            start_time = time.perf_counter()
            drawn_clip = draw(
                world, case.conditions, (seed + take_index) % 2**64, results.plan, runtime
            )
            results.measures["seconds"].append(time.perf_counter() - start_time)
            clips[plan_name, take_index] = drawn_clip.frames
    for plan_name, results in results_by_plan.items():
        for take_index in range(2):
            same_seed_error, other_seed_error = (
                _mean_squared_error(
                    clips[plan_name, take_index], clips[REFERENCE_PLAN_NAME, reference_take_index]
                )
                for reference_take_index in (take_index, 1 - take_index)
            )
            results.measures["squared_error"].append(same_seed_error)
            results.measures["nearer"].append(same_seed_error < other_seed_error)
            if case.grade:
                results.grades.append(case.grade(clips[plan_name, take_index]))
        results.measures["variety"].append(
            visible_difference(clips[plan_name, 0], clips[plan_name, 1])
        )
        if len(results.example_clips) < _MAX_EXAMPLE_CLIPS:
            results.example_clips.append(clips[plan_name, 0])


def _mean_squared_error(clip: Pixels, other_clip: Pixels) -> float:
    return float(np.square(clip.astype(np.float32) - other_clip).mean())
