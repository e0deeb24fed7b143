import shutil

import numpy as np

from animegamer_core.media.video import read_video
from tests.characters.related_worlds import changed_world, fine_tuning
from tests.host.graphs import changed, loop, ours
from tests.lines import RUN, WAVE


def test_the_host_draws_a_visitor_as_the_command_line_does(host, name, starter, command, tmp_path):
    vocabulary = starter.lexicon.with_characters(["Zed"]).vocabulary
    home_folder = host.base / "models/animegamer/other"
    changed_world(starter, home_folder, fine_tuning(0, size=0.02), vocabulary=vocabulary)
    lines = [WAVE, "Zed waves in the town", "Zed and Mira talk in the town", RUN]
    graph = loop(name, lines)
    for key in ("predict", "condition", "decode"):
        graph = changed(graph, key, world=["extract", 0])
    graph["extract"] = ours(
        "ExtractCharacter", world=["world", 0], home="other", name="zed", rank=8
    )
    result = host.run(graph)
    notes = result.shown("extract", "animegamer_notes")[0]["lines"]
    assert notes[0] == "Zed visits from other"
    assert notes[-1] == "To use them later, choose animegamer/Zed.safetensors in Load Character."

    (tmp_path / "script.txt").write_text("\n".join(lines))
    file = host.base / "models/loras/animegamer/Zed.safetensors"
    options = "--story", tmp_path / "story", "--character", file, "--quality", "draft"
    played = command("play", tmp_path / "script.txt", *options)
    for turn, host_turn in zip(played["turns"], result.story["turns"], strict=True):
        host_clip = read_video(host.clip(host_turn["clip"]))
        np.testing.assert_array_equal(read_video(tmp_path / turn["video"]), host_clip)

    assert "is this same world" in host.run(changed(graph, "extract", home="starter")).error
    shutil.rmtree(home_folder)
    file.unlink()
