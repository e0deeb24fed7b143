from dataclasses import replace

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from animegamer_core.models.live_net import ChunkControls, LiveNet
from animegamer_core.models.msdit import MsditInput
from animegamer_core.models.sizes import MsditSize
from animegamer_core.play.live.stream import ChunkStream

CHUNK_COUNT, SHAPE = 9, (4, 4, 6)


@pytest.fixture
def network():
    torch.manual_seed(0)
    network = LiveNet(MsditSize(48, 2, 4, 5), SHAPE[0], 8, 6).requires_grad_(False)
    for parameter in network.parameters():  # The output and the gates start at zero.
        parameter.add_(torch.randn_like(parameter), alpha=0.05)
    return network


@pytest.fixture
def inputs():
    noisy, previous = torch.randn(2, 2, CHUNK_COUNT, *SHAPE)
    return MsditInput(noisy, torch.rand(2, CHUNK_COUNT) / 2, previous, torch.randn(2, 5, 8))


@pytest.fixture
def controls():
    keys = torch.randn(2, CHUNK_COUNT, 6)
    return ChunkControls(keys, torch.randn(2, 3, 8), torch.ones(2, CHUNK_COUNT))


def chunk_of(inputs, index):
    names = "noisy_latents", "noise_levels", "previous_latents"
    return replace(inputs, **{name: getattr(inputs, name)[:, index : index + 1] for name in names})


def test_streaming_with_the_cache_equals_one_pass_over_the_clip(network, inputs, controls):
    whole, cache = network(inputs, controls)[0], ()
    for index in range(CHUNK_COUNT):
        chunk, cache = network(chunk_of(inputs, index), controls.of_chunks(index, index + 1), cache)
        torch.testing.assert_close(chunk[:, 0], whole[:, index], atol=1e-4, rtol=1e-4)


def test_a_chunk_reaches_the_later_ones_and_no_earlier_one(network, inputs, controls):
    before = network(inputs, controls)[0]
    inputs.noisy_latents[:, 4] += 1
    controls.key_presses[:, 4] += 1
    has_changed = (network(inputs, controls)[0] != before).flatten(2).any(2).any(0)
    assert has_changed.tolist() == [False] * 4 + [True] * 5


def test_every_input_counts_and_a_strength_of_zero_is_the_base_alone(network, inputs, controls):
    steered = network(inputs, controls)[0]
    for name in ("previous_latents", "noise_levels", "text_features"):
        changed = replace(inputs, **{name: getattr(inputs, name).flip(0)})
        assert not torch.allclose(network(changed, controls)[0], steered, atol=1e-3), name
    for name in ("key_presses", "event_features"):
        changed = replace(controls, **{name: getattr(controls, name).flip(0)})
        assert not torch.allclose(network(inputs, changed)[0], steered, atol=1e-3), name
    off = replace(controls, strengths=0 * controls.strengths)
    assert torch.equal(network(inputs, off)[0], network(inputs)[0])


def test_a_chunk_costs_the_same_however_long_play_has_lasted(network, inputs):
    stream, costs = ChunkStream.after(network, inputs.text_features, inputs.noisy_latents), []
    for _ in range(2):
        for _ in range(20):
            stream = stream.advance(torch.randn(2, 1, *SHAPE))
        with FlopCounterMode(display=False) as counter:
            stream = stream.advance(torch.randn(2, 1, *SHAPE))
        stored_bytes = sum(layer.untyped_storage().nbytes() for layer in stream.cache)
        costs.append((counter.get_total_flops(), stored_bytes))
    assert costs[0] == costs[1] > (0, 0)
