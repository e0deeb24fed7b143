import shutil
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from animegamer_core.media.video import write_video
from animegamer_core.models.sizes import MsditSize
from animegamer_core.play.live.opening import LiveOpening
from animegamer_core.play.live.sources import LiveSettings, open_frame_source
from animegamer_core.play.live.stream import ChunkStream
from animegamer_core.play.signals import at_native_size, last_frames
from animegamer_core.starter.played_footage import played_segments
from animegamer_core.starter.steering import draw_frame_states
from animegamer_core.starter.stories import HELD_OUT
from animegamer_core.story.story import Story
from animegamer_core.training.character.run import make_accelerator
from animegamer_core.training.live.batches import BatchSampler
from animegamer_core.training.live.examples import LiveExample, encode_examples
from animegamer_core.training.live.phases import StreamingPhase
from animegamer_core.training.live.run import LiveJob, live_size, train_live
from animegamer_core.training.recipe import TrainingBudget
from animegamer_core.training.steered_clips import SteeredClip, SteeredScene
from animegamer_core.training.trainer import Checkpoint, run_phase
from animegamer_core.weights.live import LiveModel, new_live_network
from animegamer_core.weights.released.key_tables import CLIP_PREFIX, T5_PREFIX
from animegamer_core.weights.spec import WorldSpec
from animegamer_core.weights.world import World
from tests.lines import WAVE
from tests.steering.test_training import walking
from tests.weights.layout import Layout, with_encoders

SMALL = MsditSize(48, 1, 4, 16)


def played_examples(world, runtime):
    scenes = []
    for labels, segment in played_segments(Random(1)):
        frames = draw_frame_states(segment.frame_states)
        frames = at_native_size(world.spec, last_frames(frames, world.spec.frame_count))
        keys = segment.key_presses[: world.spec.new_frame_count]
        scenes.append(SteeredScene(frames[0], labels, [SteeredClip(frames, keys, segment.event)]))
    return encode_examples(world, scenes, SMALL.text_tokens, runtime)


def trained(world, examples, folder, progress=lambda *_: None):
    job = LiveJob(world, "footage", SMALL, 14, 6, folder / "live.safetensors", folder)
    train_live(job, examples, make_accelerator("no"), progress, save_interval_seconds=0)
    return job


@pytest.mark.slow
def test_footage_trains_a_model_that_its_world_then_plays(command, starter, runtime, tmp_path):
    (footage := tmp_path / "footage").mkdir()
    for key, centre_x in (("left", 80), ("right", 16)):
        write_video(footage / f"{key}.mp4", walking(key, centre_x).repeat(4, 1).repeat(4, 2), 8)
        (footage / f"{key}.txt").write_text("Mira walks in the town")
    out, budget = tmp_path / "我的 live.safetensors", ("--steps", 5, "--batch", 3, "--pairs", 1)
    command("dataset", footage, "--out", tmp_path / "plain")
    assert "--keys" in command("train", "live", tmp_path / "plain", "--out", out, *budget)

    command("dataset", footage, "--out", tmp_path / "keyed", "--keys")
    training = "train", "live", tmp_path / "keyed", "--out", out, *budget
    report = command(*training)
    assert (report["clips"], list(report["losses"])) == (2, ["base", "instruct", "streaming"])
    assert "holds another live model" in command(*training, "--seed", 1)

    folder = Path(shutil.copytree(starter.folder, tmp_path / "world"))
    shutil.copy(out, folder / "live.safetensors")
    world = World.open(folder)
    opening = LiveOpening.from_sentence(world, Story(tmp_path / "story"), WAVE, runtime)
    source = open_frame_source(world, opening, LiveSettings(), 0, runtime)
    assert source.metadata.keys == ("wait", "left", "right")
    assert source.next_frames("left")[0].shape == (1, 64, 96, 3)


def test_the_second_phase_leaves_the_base_bit_for_bit_and_a_stopped_run_ends_the_same(
    starter, runtime, tmp_path
):
    examples = played_examples(starter, runtime)
    job = trained(starter, examples, tmp_path / "whole")
    base, instruct, streaming = (
        load_file(job.work_folder / job.id / f"{name}.safetensors")
        for name in ("base", "instruct", "streaming")
    )

    def changed_parts(before, after):
        names = [name for name in before if name.startswith("weights.")]
        return {name.split(".")[2] for name in names if not torch.equal(before[name], after[name])}

    assert changed_parts(base, instruct) == {"instruct_net"}
    assert changed_parts(instruct, streaming) == {"base", "instruct_net"}

    def stop(activity, step, _):
        if "streaming" in activity and step == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        trained(starter, examples, tmp_path / "stopped", stop)
    resumed = trained(starter, examples, tmp_path / "stopped")
    assert resumed.out_path.read_bytes() == job.out_path.read_bytes()


def test_context_gets_no_noise_and_no_loss_in_buckets_of_several_shapes(starter, runtime):
    batches = BatchSampler(starter.spec, 2, played_examples(starter, runtime), torch.device("cpu"))
    phase, seen = StreamingPhase(new_live_network(starter.spec, SMALL), batches), []

    def record(_module, inputs, outputs):
        outputs[0].retain_grad()
        seen.append((inputs[0], outputs[0]))

    phase.network.register_forward_hook(record)
    for seed in range(30):
        batch = batches.continuations(6, Random(seed))
        phase.errors(batch).mean().backward()
        inputs, estimates = seen[-1]
        assert torch.equal(inputs.noisy_latents[:, 0], batch.chunks[:, 0])
        assert (estimates.grad.flatten(2).any(2) == (inputs.noise_levels > 0)).all()
    shapes = {tuple(estimates.shape[1:]) for _, estimates in seen}
    assert shapes == {(4, 16, 8, 12), (7, 16, 8, 12), (4, 16, 6, 8)}


@pytest.mark.slow
def test_a_world_with_the_released_codec_trains_and_streams(
    tiny_world, reference, runtime, tmp_path
):
    layout = Layout(reference, tmp_path)
    t5, clip = layout.take(T5_PREFIX), layout.take(CLIP_PREFIX)
    world = with_encoders(layout.write().run().world, t5, clip, tiny_world.spec, tmp_path)
    job = trained(world, played_examples(world, runtime), tmp_path / "training")
    settings = LiveSettings(LiveModel.open(job.out_path, world.spec))
    opening = LiveOpening.from_sentence(world, Story(tmp_path / "story"), WAVE, runtime)
    take = np.zeros((world.spec.context_frame_count, *world.spec.frame_size, 3), np.uint8)
    for context_frames in (None, take):
        opening = replace(opening, context_frames=context_frames)
        source = open_frame_source(world, opening, settings, 0, runtime)
        shapes = [source.next_frames("left")[0].shape for _ in range(3)]
        assert shapes == [(4, *world.spec.frame_size, 3)] * 3


@pytest.mark.slow
def test_a_step_and_a_chunk_run_at_the_width_and_resolution_for_a_gpu(tmp_path):
    spec, cpu = WorldSpec(name="wide"), torch.device("cpu")
    network = new_live_network(spec, live_size(spec, 1152, 1))
    chunks, text = torch.randn(5, *spec.chunk_shape), torch.randn(64, spec.shot.text_features)
    example = LiveExample(chunks, text, ("up",), "rain", text[:16])
    phase = StreamingPhase(network, BatchSampler(spec, 2, [example], cpu))
    checkpoint, accelerator = Checkpoint(tmp_path / "live.safetensors"), make_accelerator("no")
    run_phase(phase, TrainingBudget(1, 1, 1e-3), checkpoint, accelerator, 60, lambda *_: None, "")
    stream = ChunkStream(network, text[None], chunks[None, :1]).advance(chunks[None, 1:2])
    assert stream.last_chunk.shape == (1, 1, 16, 60, 90)
    assert 0 < stream.last_chunk.std() < float("inf")


def test_the_starters_footage_leaves_out_the_held_out_scenes():
    scenes = [next(played_segments(Random(seed))) for seed in range(300)]
    seen = {
        (labels.cast[0].name, scene.action, scene.place)
        for labels, segment in scenes
        for scene in [segment.frame_states[0].scene]
    }
    assert len(seen) > 90
    assert not seen & set(HELD_OUT)
