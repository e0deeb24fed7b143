import shutil
import subprocess
import sys

import numpy as np

from animegamer_core.media.video import read_video
from animegamer_core.starter.judge import judge
from animegamer_core.story.story import Story
from tests.host.graphs import changed, loop, node, one_turn, ours, through_ksampler
from tests.host.server import COMFYUI, PACK, Host
from tests.host.test_characters import HAZEL, with_cast
from tests.lines import RUN, WAVE

TINY = "测试 worlds/tiny"


def takes(host, name):
    return [
        take
        for turn in Story.open(host.story_folder(name), "latest").turns()
        for take in turn.takes
    ]


def loads(host):
    """Of anything but the denoiser."""
    return (host.base / "log.txt").read_text("utf-8").count("Requested to load ModuleDict")


def test_partial_loading_storage_attention_and_running_out(tiny_world, reference):
    command = [
        sys.executable,
        PACK / "tests/host/inside.py",
        tiny_world.folder,
        reference.absolute(),
    ]
    subprocess.run(command, cwd=COMFYUI, check=True)


def test_a_host_with_no_room_streams_and_tiles_and_starts_light(
    host, host_hub, tiny_world, tmp_path
):
    short = Host(tmp_path, host_hub.url, "--reserve-vram", 9999)
    shutil.copytree(tiny_world.folder, short.base / "models/animegamer" / TINY)
    (short.base / "custom_nodes/spy.py").write_text(
        "import sys\nfrom aiohttp import web\nfrom server import PromptServer\n"
        "NODE_CLASS_MAPPINGS = {}\n"
        "@PromptServer.instance.routes.get('/modules')\n"
        "async def modules(request): return web.json_response(list(sys.modules))\n"
    )
    short.tune_for_tests()
    short.start()
    try:
        heavy = {"accelerate", "fpdf", "transformers.modeling_utils"}
        assert heavy.isdisjoint(short.get("/modules").json())

        graph = with_cast(loop("streamed", [HAZEL, WAVE, HAZEL]), "Hazel")
        clips = [
            [read_video(each.clip(turn["clip"])) for turn in each.run(graph).story["turns"]]
            for each in (short, host)
        ]
        np.testing.assert_array_equal(*clips)
        short.recorded_frames(one_turn("tiled", WAVE, TINY))
        assert [take.approximations for take in takes(short, "tiled")] == [("tiled VAE",)]
    finally:
        short.kill()


def test_storage_belongs_to_the_take_and_is_noted_there(host, name):
    graph = loop(name, [WAVE])
    host.run(graph)
    for storage in ("int8", "fp8"):
        narrow = changed(graph, "world", storage=storage)
        assert host.run(narrow).story["played"] == 0
        (turn,) = host.run(changed(narrow, "open", retake="1")).story["turns"]
        assert judge(read_video(host.clip(turn["clip"]))).action == "wave"
    noted = [take.approximations for take in takes(host, name)]
    assert noted == [(), ("int8 denoiser",), ("fp8 denoiser",)]


def test_a_retake_never_loads_the_predictor_even_where_history_is_encoded(host, name):
    plain = loop(name, [WAVE, RUN])
    encoding = changed(changed(plain, "record", shot=["encode", 0]), "open", seed=1) | {
        "encode": ours("EncodeShot", world=["world", 0], video=["decode", 0], action=["open", 2])
    }
    for graph in (plain, encoding):
        assert host.run(graph).story["played"] == 2
    before = loads(host)
    # The projection and the codec; and then T5 and CLIP.
    for graph, parts in ((plain, 2), (encoding, 4)):
        afresh = changed(graph, "world", storage="fp8")  # so that nothing is loaded yet
        assert host.run(changed(afresh, "open", retake="1-2")).story["played"] == 2
        assert loads(host) - before == parts


def test_timesteps_and_guidance_are_as_on_the_command_line(host, name, command, tmp_path):
    graph = changed(loop(name, [WAVE]), "decode", timesteps="999, 856, 665, 399", guidance=1.5)
    (turn,) = host.run(graph).story["turns"]
    (tmp_path / "script.txt").write_text(WAVE)
    options = "--story", tmp_path, "--timesteps", "999 856 665 399", "--guidance", 1.5
    (played,) = command("play", tmp_path / "script.txt", *options)["turns"]
    np.testing.assert_array_equal(
        read_video(host.clip(turn["clip"])), read_video(tmp_path / played["video"])
    )
    assert list(takes(host, name)[0].approximations) == played["approximations"]
    assert takes(host, name)[0].quality == "custom"
    assert "'timesteps' is empty" in host.run(changed(graph, "open", final="1")).error
    assert "fall from 999" in host.run(changed(graph, "decode", timesteps="1.0, 0.5")).error


def test_the_hosts_tiled_decode_node_works(host, name):
    graph = through_ksampler(one_turn(name, WAVE, TINY))
    sizes = {"tile_size": 512, "overlap": 64, "temporal_size": 64, "temporal_overlap": 8}
    tiled = graph | {"frames": node("VAEDecodeTiled", **graph["frames"]["inputs"], **sizes)}
    whole, pieced = host.recorded_frames(graph), host.recorded_frames(tiled)
    assert whole.shape == pieced.shape
    assert not np.array_equal(whole, pieced)
