import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from animegamer_core.errors import AnimeGamerError
from animegamer_core.media.video import read_video
from animegamer_core.models.live_net import LiveNet
from animegamer_core.play.live.decoder_frames import DecoderFrames
from animegamer_core.play.live.opening import LiveOpening, with_remembered_outfit
from animegamer_core.play.live.scene import LiveScene
from animegamer_core.play.live.sources import LiveSettings, open_frame_source
from animegamer_core.play.live.streamed_frames import StreamedFrames
from animegamer_core.play.player import play_script
from animegamer_core.play.settings import PlaySettings
from animegamer_core.script.instruction import CastMember
from animegamer_core.script.shot import Shot
from animegamer_core.starter.costumes import CAST
from animegamer_core.starter.tracker import detect_setting, locate_figure
from animegamer_core.story.story import Story
from animegamer_core.weights.control import ControlModel
from animegamer_core.weights.live import LiveModel, bundled_live_model
from animegamer_core.weights.lora.character_file import CHARACTERS_FOLDER, load_character
from animegamer_core.weights.world import World
from tests.lines import RUN, WAVE

FIXTURES = Path(__file__).parents[1] / "fixtures"
BOTH_SOURCES = pytest.mark.parametrize(
    "settings",
    [LiveSettings(), pytest.param(LiveSettings(has_patched_decoder=True), marks=pytest.mark.slow)],
    ids=["live model", "decoder"],
)


def open_scene(world, opening, settings, runtime):
    return LiveScene(world, opening, open_frame_source(world, opening, settings, 0, runtime))


def hold(scene, key, frame_count, event=""):
    frames = list(scene.advance(key, event))
    while len(frames) < frame_count:
        frames += list(scene.advance(key))
    return frames


def saved_turns(scene):
    scene.close()
    return scene.pop_saved_turns()


@BOTH_SOURCES
def test_a_new_key_shows_at_once_and_what_was_shown_is_saved(starter, runtime, tmp_path, settings):
    (played,) = play_script(starter, Story(tmp_path), (Shot(WAVE),), PlaySettings(), runtime)
    opening = LiveOpening.after_last_turn(starter, Story(tmp_path, played.turn.id))
    scene = open_scene(starter, opening, settings, runtime)
    shown = hold(scene, "up", 3) + hold(scene, "down", 3) + hold(scene, "jump", 1)
    shown += hold(scene, "", 32 - len(shown))
    lifts = [locate_figure(frame, CAST["Mira"], "red").placement.lift for frame in shown[:12]]
    assert lifts == [4, 8, 12, 8, 4, 0, 8, 16, 16, 8, 0, 0]

    scene.advance("", "nightfall")
    setting = detect_setting(hold(scene, "", 12, "snow")[-1])
    assert (setting.time_of_day, setting.weather) == ("night", "snow")

    turn, dark, snowy = saved_turns(scene)
    assert turn.shot.fields["keys"] == f"up x3, down x3, jump, wait x{len(shown) - 7}"
    saved = read_video(Story(tmp_path).store.path(turn.take.file), size=starter.spec.frame_size)
    assert np.abs(saved.astype(int) - shown).mean() < 3
    assert turn.take.read == (played.turn.take.file,)
    assert [each.shot.fields["event"] for each in (dark, snowy)] == ["nightfall", "snow"]
    assert "night town" in snowy.instruction

    script, final = (Shot(WAVE), replace(turn.shot, lock=turn.id)), PlaySettings(final="2")
    _, redrawn = play_script(starter, Story(tmp_path), script, final, runtime)
    assert (redrawn.turn.take.quality, len(read_video(redrawn.video))) == ("reference", len(shown))


@BOTH_SOURCES
def test_a_sentence_opens_a_shot_with_the_storys_cast_and_outfit(
    starter, runtime, tmp_path, settings
):
    (played,) = play_script(starter, Story(tmp_path), (Shot(WAVE),), PlaySettings(), runtime)
    story = Story(tmp_path, played.turn.id)
    opening = LiveOpening.from_sentence(starter, story, "she walks on the beach at night", runtime)
    scene = open_scene(starter, opening, settings, runtime)
    last_frame = hold(scene, "", 15, "rain")[-1]
    setting = detect_setting(last_frame)
    assert (setting.place, setting.time_of_day, setting.weather) == ("beach", "night", "rain")
    red, bare = (locate_figure(last_frame, CAST["Mira"], scarf) for scarf in ("red", ""))
    assert red.is_recognised
    assert red.match_share > bare.match_share
    cut, continuation = saved_turns(scene)
    assert (cut.parent, cut.shot.continuation_cells) == (played.turn.id, {})
    assert continuation.shot.continuation_cells["event"] == "rain"


@pytest.mark.parametrize(
    ("casts", "outfit"),
    [
        (["Mira with red scarf", *["Mira"] * 6], "with red scarf"),
        (["Mira with red scarf", "Kiko and Mira with no scarf", "Mira"], "with no scarf"),
        (["Mira with red scarf", *["Kiko with blue scarf"] * 3], "with red scarf"),
        (["Mira with red scarf", *["Kiko"] * 4], ""),
    ],
)
def test_an_outfit_is_remembered_until_its_wearer_has_been_away(tmp_path, casts, outfit):
    story = Story(tmp_path).record("a caption that is no instruction")
    for cast in casts:
        story = story.record(f"Character: {cast}; Motion: wave; Background: day town.")
    assert with_remembered_outfit(CastMember("Mira"), story).outfit == outfit
    assert with_remembered_outfit(CastMember("Mira", "hat"), story).outfit == "hat"


def test_the_decoder_draws_only_what_the_live_model_cannot(starter, runtime, tmp_path):
    world = starter.with_character(load_character(CHARACTERS_FOLDER / "Hazel.safetensors", starter))

    def source_type(sentence, world=world, **settings):
        opening = LiveOpening.from_sentence(world, Story(tmp_path), sentence, runtime)
        opening = replace(opening, context_frames=np.zeros((3, 64, 96, 3), np.uint8))
        return type(open_frame_source(world, opening, LiveSettings(**settings), 0, runtime))

    copied = Path(shutil.copy(starter.folder / "control.safetensors", tmp_path))
    assert source_type(WAVE) is StreamedFrames
    assert source_type(WAVE, control=ControlModel.open(copied, starter.spec)) is StreamedFrames
    assert source_type("Hazel waves in the town") is DecoderFrames
    assert source_type("Mira and Kiko run in the town") is DecoderFrames
    save_file(
        {key: 2 * tensor for key, tensor in load_file(copied).items()},
        other := tmp_path / "other.safetensors",
        safe_open(copied, "pt").metadata(),
    )
    assert source_type(WAVE, control=ControlModel.open(other, starter.spec)) is DecoderFrames

    folder = Path(shutil.copytree(starter.folder, tmp_path / "world"))
    (folder / "live.safetensors").unlink()
    assert source_type(WAVE, World.open(folder)) is DecoderFrames
    (folder / "control.safetensors").unlink()
    with pytest.raises(AnimeGamerError, match="animegamer train live"):
        source_type(WAVE, World.open(folder))


def test_only_frames_after_the_first_key_are_saved_with_keys(starter, runtime, tmp_path):
    opening = LiveOpening.from_sentence(starter, Story(tmp_path), RUN, runtime)
    scene = open_scene(starter, opening, LiveSettings(), runtime)
    hold(scene, "up", 9)
    hold(scene, "", 8)
    hold(scene, "left", 2)
    hold(scene, "", 6, "rain")
    hold(scene, "", 1, "rain")
    scene.finish_turn()
    turns = saved_turns(scene)
    assert [turn.shot.continuation_cells for turn in turns] == [
        {},
        {"transition": "continue"},
        {"transition": "continue", "keys": "left x2, wait x4"},
        {"transition": "continue", "keys": "wait x6", "event": "rain"},
    ]


def test_a_frame_takes_two_passes_and_only_one_under_a_key(starter, runtime, tmp_path, monkeypatch):
    opening = LiveOpening.from_sentence(starter, Story(tmp_path), WAVE, runtime)
    source = open_frame_source(starter, opening, LiveSettings(), 0, runtime)
    passes, forward = [], LiveNet.forward
    monkeypatch.setattr(LiveNet, "forward", lambda *inputs: passes.append(1) or forward(*inputs))
    for key, pass_count in (("", 2), ("left", 1), ("wait", 1)):
        passes.clear()
        source.next_frames(key)
        assert len(passes) == pass_count


def test_stopping_at_once_saves_a_whole_shot(starter, runtime, tmp_path):
    opening = LiveOpening.from_sentence(starter, Story(tmp_path), WAVE, runtime)
    scene = open_scene(starter, opening, LiveSettings(), runtime)
    scene.advance()
    scene.finish_turn()
    (turn,) = saved_turns(scene)
    assert len(read_video(Story(tmp_path).store.path(turn.take.file))) == starter.spec.frame_count


def test_a_story_goes_on_after_live_play_in_a_world_with_no_control_model(
    starter, runtime, tmp_path
):
    folder = Path(shutil.copytree(starter.folder, tmp_path / "world"))
    (folder / "control.safetensors").unlink()
    world, story = World.open(folder), Story(tmp_path / "story")
    opening = LiveOpening.from_sentence(world, story, WAVE, runtime)
    scene = open_scene(world, opening, LiveSettings(), runtime)
    hold(scene, "left", 12)
    turns = saved_turns(scene)
    script = (*(replace(turn.shot, lock=turn.id) for turn in turns), Shot("Mira eats"))
    *_, played = play_script(world, story, script, PlaySettings(quality="fast"), runtime)
    assert turns[-1].shot.fields["keys"] == "left x3"
    assert played.turn.parent == turns[-1].id


def test_a_turn_that_cannot_be_saved_stops_play(starter, runtime, tmp_path):
    opening = LiveOpening.from_sentence(starter, Story(tmp_path / "story"), WAVE, runtime)
    scene = open_scene(starter, opening, LiveSettings(), runtime)
    (tmp_path / "story").write_text("A file is in the folder's way.")
    scene.advance()
    with pytest.raises(AnimeGamerError, match="story"):
        saved_turns(scene)


def test_a_file_of_the_first_format_plays(starter, runtime, tmp_path):
    model = LiveModel.open(FIXTURES / "live-1.safetensors", starter.spec)
    opening = LiveOpening.from_sentence(starter, Story(tmp_path), WAVE, runtime)
    frames, keys = open_frame_source(starter, opening, LiveSettings(model), 0, runtime).next_frames(
        "up"
    )
    assert (frames.shape, keys) == ((1, 64, 96, 3), ("up",))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda metadata, _: metadata.update(format=2), "newer"),
        (lambda metadata, _: metadata.update(shot_space="other"), "was trained for the world"),
        (lambda metadata, _: metadata["size"].update(width=10**9), "train live"),
        (lambda metadata, _: metadata["size"].update(pairs=10**9), "train live"),
        (lambda metadata, _: metadata["size"].update(pairs=2), "train live"),
        (lambda metadata, _: metadata["size"].update(heads=5), "train live"),
        (lambda metadata, _: metadata["size"].update(window=0), "train live"),
        (lambda _, tensors: tensors["base.output.bias"].fill_(float("nan")), "NaN"),
    ],
    ids=range(8),
)
def test_a_damaged_or_foreign_file_is_explained(starter, runtime, tmp_path, change, message):
    path = bundled_live_model(starter).path
    metadata = json.loads(safe_open(path, "pt").metadata()["animegamer_live"])
    change(metadata, tensors := {key: value.clone() for key, value in load_file(path).items()})
    path = tmp_path / "live.safetensors"
    save_file(tensors, path, {"animegamer_live": json.dumps(metadata)})
    opening = LiveOpening.from_sentence(starter, Story(tmp_path), WAVE, runtime)

    def play():
        settings = LiveSettings(LiveModel.open(path, starter.spec))
        open_frame_source(starter, opening, settings, 0, runtime).next_frames("")

    with pytest.raises(AnimeGamerError, match=message):
        play()
