"""The animatic, played in the panel."""

import re
import wave

import numpy as np
import pytest
from playwright.sync_api import expect

from animegamer_core.story.film_settings import FilmChanges, read_film_settings, save_film_changes
from animegamer_core.story.store import StoryStore
from animegamer_core.weights.piper_voices import CORI, VOICES_REPO
from tests.host.graphs import changed, painted_loop
from tests.host.panel import Panel

RED, BLUE = (255, 0, 0), (0, 0, 255)
LINES = [
    "Red; Seed: 16711680; Duration: 2; Camera: push in",
    "Blue; Seed: 255; Duration: 3; Transition: dissolve, fade out",
]


def colour_at(panel, seconds):
    panel.root.get_by_role("slider", name="Position in the animatic").evaluate(
        "(slider, time) => { slider.value = time; slider.dispatchEvent(new Event('input')); }",
        seconds,
    )
    return panel.root.locator(".animegamer-animatic").evaluate(
        "canvas => [...canvas.getContext('2d').getImageData(40, 40, 1, 1).data].slice(0, 3)"
    )


@pytest.fixture
def panel(comfy, host, name, tmp_path):
    with wave.open(str(music := tmp_path / "music.wav"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes((9000 * np.sin(np.arange(8000))).astype(np.int16).tobytes())
    save_film_changes(StoryStore(host.story_folder(name)), FilmChanges(music=music))
    graph = changed(painted_loop(name, LINES), "paint", color=["open", 4])
    del graph["colour"]
    return Panel.with_story(comfy, graph, "Red", "Blue")


def test_the_animatic_plays_with_sound_scrubs_and_is_retimed_by_a_drag(panel, comfy):
    clock = panel.root.locator(".animegamer-transport time")
    with panel.page.expect_response(re.compile("soundtrack")) as soundtrack:
        panel.button("Play the story through").click()
    assert soundtrack.value.ok
    expect(clock).to_have_text("0:05.0 / 0:05.0")
    expect(panel.cards.last).to_have_attribute("aria-selected", "true")

    np.testing.assert_allclose(colour_at(panel, 0.5), RED, atol=2)
    expect(panel.cards.first).to_have_attribute("aria-selected", "true")
    np.testing.assert_allclose(colour_at(panel, 2), np.mean([RED, BLUE], axis=0), atol=3)
    np.testing.assert_allclose(colour_at(panel, 4.5), np.divide(BLUE, 2), atol=3)

    handle = panel.root.get_by_role("slider", name="End of shot 1")
    block, box = handle.locator("..").bounding_box(), handle.bounding_box()
    panel.page.mouse.move(box["x"] + 4, box["y"] + 9)
    panel.page.mouse.down()
    panel.page.mouse.move(box["x"] + 4 + block["width"] / 4, box["y"] + 9, steps=3)
    panel.page.mouse.up()
    expect(clock).to_contain_text("/ 0:05.5")
    assert "Duration: 2.5" in comfy.get("Script", "text")
    panel.photograph("animatic")
    handle.press("ArrowLeft")
    expect(clock).to_contain_text("/ 0:05.4")
    expect(handle.locator("..")).to_have_attribute("title", "Shot 1, 2.4 s")  # 58 frames
    panel.button("Undo").click()
    expect(clock).to_contain_text("/ 0:05.5")
    panel.shows("Red", "Blue")
    panel.button("Close the animatic").click()
    expect(clock).to_be_hidden()


def test_the_animatic_pauses_for_a_note_and_its_track_follows_the_panels_width(panel, comfy):
    panel.cards.first.click()
    panel.field("Duration").fill("500")
    panel.field("Duration").press("Enter")
    comfy.waits_for_script("Duration: 500")
    # The board follows the script. Until then, a short film would play on into the next shot.
    expect(panel.button("Undo")).to_be_enabled()
    play = panel.button("Play the story through")
    play.click()
    expect(panel.root.locator(".animegamer-animatic")).to_be_visible()
    panel.field("Notes").click()
    expect(play).to_have_attribute("aria-pressed", "false")
    expect(panel.root.locator(".animegamer-animatic")).to_be_hidden()

    panel.field("Duration").fill("2")
    panel.field("Duration").press("Enter")
    expect(panel.root.locator(".animegamer-transport time")).to_contain_text("/ 0:05.0")
    block = panel.root.locator(".animegamer-track > div").last
    narrow_width = block.bounding_box()["width"]
    edge = panel.widen(900)
    try:
        panel.page.wait_for_function(
            "([block, width]) => block.clientWidth > 1.5 * width",
            arg=[block.element_handle(), narrow_width],
        )
    finally:
        panel.drag_edge(edge)


def test_voices_are_switched_under_the_player_even_if_they_cannot_be_had(
    comfy, host, host_hub, name, monkeypatch
):
    files = {f"en/en_GB/cori/high/{CORI}.onnx{suffix}": b"unused" for suffix in ("", ".json")}
    monkeypatch.setitem(host_hub.repos, VOICES_REPO, files)
    store = StoryStore(host.story_folder(name))
    save_film_changes(store, FilmChanges(voices=True))
    panel = Panel.with_story(comfy, painted_loop(name, ["one; Dialogue: Good night."]), "one")
    voices = panel.root.get_by_role("checkbox", name="temporary voices")
    clock = panel.root.locator(".animegamer-transport time")
    panel.button("Play the story through").click()
    panel.answer("Not now")
    expect(voices).to_be_checked()
    voices.click()
    expect(clock).to_be_visible()
    assert not read_film_settings(store).voices

    voices.click()
    panel.answer("Not now")
    expect(voices).not_to_be_checked()
    assert not read_film_settings(store).voices
