"""The fast quality: its sampler, its training, its file, and the starter's own."""

import json
import shutil
from dataclasses import replace
from random import Random

import pytest
import torch
from safetensors.torch import load_file, save_file

from animegamer_core.cli import progress_bars
from animegamer_core.media.video import read_video
from animegamer_core.play.decode import choose_plan
from animegamer_core.play.fingerprint import WorldFingerprint
from animegamer_core.play.local import LocalRuntime
from animegamer_core.play.player import play_script
from animegamer_core.play.settings import PlaySettings
from animegamer_core.sampling.distilled import DistilledPlan
from animegamer_core.sampling.schedule import custom_schedule
from animegamer_core.sampling.seeds import opposite_seed
from animegamer_core.sampling.solver import seeded_noise
from animegamer_core.script.shot_list import parse_script
from animegamer_core.starter.costumes import CAST
from animegamer_core.starter.judge import judge
from animegamer_core.starter.tracker import detect_key, locate_figure
from animegamer_core.story.picks import parse_picks, picks_of, picks_text
from animegamer_core.story.run import Run
from animegamer_core.story.story import Story
from animegamer_core.training.fast.phase import DistillationPhase, PredictedShots
from animegamer_core.training.fast.recipe import distillation_recipe
from animegamer_core.weights.fast import FAST_FILE, STARTS_KEY, open_fast_lora
from animegamer_core.weights.parts import DENOISER
from animegamer_core.weights.spec import WorldSpec
from animegamer_core.weights.tensor_files import read_metadata
from animegamer_core.weights.world import World
from tests.lines import RUN, WAVE


@pytest.fixture
def own_world(tiny_world, tmp_path):
    return World.open(shutil.copytree(tiny_world.folder, tmp_path / "我的 world"))


@pytest.fixture
def play(command, tmp_path):
    def run(lines, *options):
        (script := tmp_path / "script.txt").write_text("\n".join(lines))
        return command("play", script, "--story", tmp_path / "story", "--quality", "fast", *options)

    return run


def train(command, world, *options):
    return command("train", "fast", "--world", world.folder, "--steps", 3, "--batch", 1, *options)


@pytest.mark.parametrize("noise_share", [0, 1])
def test_the_implied_estimate_takes_one_step_where_several_went(noise_share):
    steps = custom_schedule((900, 800, 600, 400), guidance=1)
    plan, noise = DistilledPlan((), noise_share=noise_share), torch.randn(32)
    reached = plan.walk(lambda latents, _: latents.sin(), noise, steps)
    estimate = plan.implied_estimate(noise, steps[0], reached, steps[-1])
    torch.testing.assert_close(plan.walk(lambda *_: estimate, noise, steps[::3]), reached)


def test_seeds_reach_every_start_and_opposite_seeds_the_two_of_a_pair():
    starts = 100 * torch.randn(3, 2, 64, generator=torch.Generator().manual_seed(0))
    plan = DistilledPlan(tuple(custom_schedule((759,), guidance=1)), starts=starts)

    def chosen(seed):
        latents = plan.sample(lambda x, _: x, seeded_noise((1, 64), seed, torch.device("cpu")))
        return divmod(int((starts - latents).norm(dim=-1).argmin()), 2)

    choices = [(chosen(seed), chosen(opposite_seed(seed))) for seed in range(40)]
    assert len({first for first, _ in choices}) == 6
    assert all(second == (pair, 1 - side) for (pair, side), second in choices)


def test_check_refuses_a_world_that_lacks_its_default_fast_quality(command, starter, tmp_path):
    folder = shutil.copytree(starter.folder, tmp_path / "world")
    spec = json.loads((folder / "world.json").read_text())
    (folder / "world.json").write_text(json.dumps(spec | {"default_quality": "fast"}))
    (script := tmp_path / "script.txt").write_text(WAVE)
    assert command("check", script, "--world", folder)["instructions"] == [WAVE]

    (folder / FAST_FILE).unlink()
    refusal = command("check", script, "--world", folder)
    assert "another default_quality in its world.json" in refusal
    assert f'animegamer train fast --world "{folder}"' in refusal

    (folder / "world.json").write_text(json.dumps(spec | {"default_quality": "draft"}))
    assert command("check", script, "--world", folder)["instructions"] == [WAVE]


@pytest.mark.slow
def test_a_world_is_told_how_to_make_its_fast_quality_and_then_draws_with_it(
    command, play, own_world, tmp_path
):
    refusal = play([WAVE], "--world", own_world.folder)
    assert f'animegamer train fast --world "{own_world.folder}"' in refusal
    assert not list(tmp_path.glob("story/turns/*"))

    assert train(command, own_world)["fast"] == str(own_world.folder / FAST_FILE)
    reference, fast = (choose_plan(own_world, name) for name in ("reference", "fast"))
    assert len(fast.steps) == fast.forward_pass_count == 4
    assert round(reference.forward_pass_count / fast.forward_pass_count) == 25
    turns = play([WAVE, "Continue"], "--world", own_world.folder)["turns"]
    assert [len(read_video(turn["video"])) > 1 for turn in turns] == [True, True]
    assert "holds another fast LoRA" in train(command, own_world, "--seed", 1)


@pytest.mark.slow
def test_a_new_lora_draws_its_takes_again_and_keeps_the_old_ones(
    command, play, own_world, tmp_path
):
    def reused():
        return play([WAVE], "--world", own_world.folder)["turns"][0]["reused"]

    train(command, own_world)
    assert [reused(), reused()] == [False, True]
    (own_world.folder / FAST_FILE).unlink()
    assert reused()  # A story that came without the LoRA still plays.
    train(command, own_world, "--seed", 1)
    assert [reused(), reused()] == [False, True]
    story = Story.open(tmp_path / "story", "latest")
    takes = story.last_turn().takes
    assert [take.quality for take in takes] == ["fast", "fast"]
    story.store.pick(story.head, 0)
    assert reused()
    assert story.last_turn().picked == 0


def test_a_shared_pick_from_another_lora_is_named_as_one_that_differs(command, own_world, tmp_path):
    def mismatch(picks):
        renderer = WorldFingerprint(own_world, PlaySettings(quality="fast"))
        run = Run.begin(Story(tmp_path / "friend", picks=picks), script, 0, renderer)
        return run.plan[0].mismatch

    train(command, own_world)
    script, settings = parse_script(WAVE), PlaySettings(quality="fast")
    list(play_script(own_world, Story(tmp_path / "author"), script, settings, LocalRuntime()))
    author = Story.open(tmp_path / "author", "latest")
    picks = parse_picks(picks_text(picks_of(author.turns(), author.store)))
    assert mismatch(picks) == ""
    (own_world.folder / FAST_FILE).unlink()
    train(command, own_world, "--seed", 1)
    assert mismatch(picks) == "settings"


def test_a_stopped_distillation_ends_as_an_unbroken_one(command, own_world, tmp_path, monkeypatch):
    def stop_after_two_steps(_bars, activity, done_count, _total_count):
        if (activity, done_count) == ("Training", 2):
            raise InterruptedError

    (script := tmp_path / "mine.txt").write_text(f"{WAVE}\n{RUN}")
    stopped, unbroken = (
        ("--script", script, "--save-every", 0, "--out", tmp_path / f"{name}.safetensors")
        for name in ("stopped", "unbroken")
    )
    with monkeypatch.context() as patch:
        patch.setattr(progress_bars.ProgressBars, "__call__", stop_after_two_steps)
        with pytest.raises(InterruptedError):
            train(command, own_world, *stopped)
    (checkpoint,) = tmp_path.glob("stopped.safetensors.work/*/fast.safetensors")
    assert load_file(checkpoint)["step"] == 2
    resumed, whole = (
        load_file(train(command, own_world, *each)["fast"]) for each in (stopped, unbroken)
    )
    torch.testing.assert_close(resumed, whole, atol=0, rtol=0)
    assert all(tensor.any() for tensor in whole.values())


def test_training_goes_on_from_a_base_and_leaves_that_file_alone(command, own_world, tmp_path):
    base = load_file(base_path := train(command, own_world)["fast"])
    further, fresh = (
        load_file(
            train(command, own_world, "--seed", 1, "--out", tmp_path / name, *options)["fast"]
        )
        for name, options in (("a.safetensors", ("--base", base_path)), ("b.safetensors", ()))
    )

    def distance(tensors):
        return sum((tensors[key] - base[key]).float().norm() for key in base)

    assert 0 < distance(further) < distance(fresh) / 10
    assert distance(load_file(base_path)) == 0


def test_training_brings_one_step_nearer_to_the_teachers_guided_steps(tiny_world):
    spec, _ = tiny_world.spec, torch.manual_seed(0)
    representations = torch.randn(2, spec.shot.token_count, spec.shot.width)
    shots = PredictedShots(representations[:1], torch.tensor([10.0]), representations[1])
    recipe = replace(distillation_recipe(spec), teacher_step_count=2, rank=8)
    phase = DistillationPhase(tiny_world.load(DENOISER), spec, recipe, shots)
    optimiser = torch.optim.Adam([each for each in phase.parameters() if each.requires_grad], 1e-2)

    @torch.no_grad()
    def unseen_loss():
        with torch.random.fork_rng():
            torch.manual_seed(1)
            return phase.step_loss(4, step_index=0)

    loss_before = unseen_loss()
    for _ in range(30):
        optimiser.zero_grad()
        phase.step_loss(1, step_index=0).backward()
        optimiser.step()
    assert unseen_loss() < 0.8 * loss_before


@pytest.mark.slow
def test_a_step_trains_at_the_released_width():
    released = WorldSpec(name="released")
    spec = replace(
        released,
        shot=replace(released.shot, text_tokens=2, image_tokens=2),
        denoiser=replace(released.denoiser, layers=1),
        latent=replace(released.latent, frames=1, height=4, width=4),
    )
    denoiser = DENOISER.build_empty(spec).to_empty(device="cpu").requires_grad_(False)
    for weight in denoiser.parameters():
        weight.uniform_(-0.02, 0.02)
    denoiser.enable_gradient_checkpointing()
    representations = torch.randn(2, 4, 1920)
    shots = PredictedShots(representations[:1], torch.tensor([10.0]), representations[1])
    phase = DistillationPhase(denoiser, spec, distillation_recipe(spec), shots)
    sum(phase(1, Random(0)).values()).backward()
    gradients = [each.grad for name, each in phase.named_parameters() if "lora_B" in name]
    assert len(gradients) == 7
    assert all(gradient.isfinite().all() and gradient.any() for gradient in gradients)


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"denoiser": "another"}, "was made for another world"),
        ({"timesteps": [300, 700]}, "lower than the one before"),
        ({"timesteps": [1000]}, "timesteps"),
        ({"timesteps": []}, "timesteps"),
        ({"format": 2}, "Update ComfyUI-AnimeGamer"),
    ],
)
def test_a_file_that_is_not_this_worlds_fast_lora_is_refused(
    play, starter, tmp_path, changes, complaint
):
    folder = shutil.copytree(starter.folder, tmp_path / "world")
    metadata = json.loads(read_metadata(folder / FAST_FILE, "")["animegamer_fast"]) | changes
    tensors = load_file(starter.folder / FAST_FILE)
    save_file(tensors, folder / FAST_FILE, {"animegamer_fast": json.dumps(metadata)})
    assert complaint in play([WAVE], "--world", folder)


def test_the_starter_draws_in_two_steps_with_every_key_of_its_lora(starter, play):
    assert choose_plan(starter, "fast").forward_pass_count * 25 == 50
    assert open_fast_lora(starter).style.lora.unmatched_names == (STARTS_KEY,)
    seen = [judge(read_video(turn["video"])) for turn in play([WAVE, RUN])["turns"]]
    assert [(str(each.cast[0]), each.action) for each in seen] == [
        ("Mira with red scarf", action) for action in ("wave", "run")
    ]


@pytest.mark.slow
def test_the_starters_fast_clips_are_right_and_differ_between_seeds(command):
    """This uses a small sample. The docs give the scores of a larger one."""
    scores = command("evaluate", "--quality", "fast", "--turns", 40)
    assert min(scores[name] for name in ("character", "place", "action")) >= 0.95


@pytest.mark.slow
@pytest.mark.parametrize("key", ["left", "right"])
def test_a_fast_continuation_obeys_its_keys(play, key):
    turns = play([WAVE, f"Continue; Keys: {key} x6"])["turns"]
    first, second = (read_video(turn["video"], size=(64, 96)) for turn in turns)
    origin, *track = (locate_figure(frame, CAST["Mira"], "red") for frame in (first[-1], *second))
    assert detect_key(origin, track) == key
