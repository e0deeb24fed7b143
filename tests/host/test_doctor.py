import shutil

from PIL import Image
from playwright.sync_api import expect

from tests.characters.files import as_diffusers, random_lora, saved
from tests.characters.related_worlds import changed_world
from tests.host.graphs import ours


def test_the_doctor_checks_another_world_and_names_no_folder(host, starter):
    folder = host.base / "models/animegamer/测试 worlds/forest"
    changed_world(starter, folder, None, parts=())
    graph = {
        "world": ours("LoadWorld", world="测试 worlds/forest"),
        "doctor": ours("Doctor", world=["world", 0]),
    }
    result = host.run(graph)
    shutil.rmtree(folder)
    (report,), (frame,) = (result.shown("doctor", k) for k in ("animegamer_diagnosis", "images"))
    text = "\n".join(report["lines"])
    assert report["ok"], text
    assert "forest played and saved" in text
    assert "--base-directory" in text
    assert not any(private in text for private in (host.base.name, "127.0.0.1", "sqlite"))
    assert Image.open(host.clip(frame)).info == {}


def test_the_report_is_copied_and_an_assumed_scale_is_in_view(comfy, host):
    saved(host.base / "models/loras/unscaled.safetensors", as_diffusers(random_lora()))
    strengths = {"predictor_strength": 1, "decoder_strength": 1, "applies": "when named"}
    character = {"world": ["1", 0], "file": "unscaled.safetensors", "name": "Zed", **strengths}
    comfy.workflow_of(
        {
            "1": ours("LoadWorld", world="starter"),
            "2": ours("LoadCharacter", **character),
            "3": ours("Doctor", world=["2", 0]),
        }
    )
    comfy.set("LoadCharacter", "file", "unscaled.safetensors")
    comfy.show_nodes()
    assert comfy.run() == "ok"
    page = comfy.page
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy report").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    comfy.photograph("doctor")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith("```\nok   animegamer")
    assert "\ndenoiser       cpu     float32" in copied
    # At a fractional zoom, rounding leaves the ratio just under 1.
    expect(page.get_by_text("Scale 1 is assumed")).to_be_in_viewport(ratio=0.999)
