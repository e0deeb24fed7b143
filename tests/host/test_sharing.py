"""A workflow or a .zip that is given to someone else plays as it did for its author."""

import json
import re
import shutil
from datetime import date
from pathlib import Path
from uuid import uuid4
from zipfile import ZipFile

import av
import pytest
from PIL import Image
from playwright.sync_api import expect

from animegamer_core.skeleton.bvh import read_bvh
from animegamer_core.story.story import Story
from tests.host.graphs import changed, loop, node, ours, painted_loop
from tests.host.panel import Panel
from tests.host.server import PACK
from tests.lines import RUN, WAVE
from tests.strays import add_strays, contents

RELEASED = PACK / "tests/fixtures/release-0.1.0"
BVH = """HIERARCHY
ROOT Hips
{
OFFSET 0 0 0
CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
End Site
{
OFFSET 0 1 0
}
}
MOTION
Frames: 2
Frame Time: 0.04
0 0 0 0 0 0
1 0 0 0 0 0
"""


def turns(host, name):
    return Story.open(host.story_folder(name), "latest").turns()


def picked(host, name):
    """The seed of each picked take, and the hash of its file."""
    return [(turn.take.seed, Path(turn.take.file).stem[-8:]) for turn in turns(host, name)]


def id_of(prompt, kind):
    return next(n for n, each in prompt.items() if each["class_type"] == f"AnimeGamer{kind}")


def ask_panel(host, route, prompt):
    story, script = (prompt[id_of(prompt, kind)]["inputs"] for kind in ("Story", "Script"))
    request = {"story": story["name"], **script, "prompt": prompt}
    return host.post(f"/animegamer/{route}", json=request | {"loop": id_of(prompt, "LoopOpen")})


def given_away(host, prompt, new_name):
    """The prompt with the picks that the page would give it, for a story that doesn't exist."""
    picks = ask_panel(host, "picks", prompt).json()["picks"]
    return changed(prompt, id_of(prompt, "Story"), name=new_name, picks=picks)


def remarks_of(host, prompt):
    return host.run(prompt).shown(id_of(prompt, "LoopClose"), "animegamer_story")[-1]["remarks"]


def export_zip(host, name, workflow=None):
    request = {"story": name, "head": "latest", "format": "zip", "workflow": workflow}
    saved = host.post("/animegamer/export", json=request).json()
    return host.story_folder(name) / saved["path"], " ".join(saved["remarks"])


def open_prompt(comfy, prompt):
    """Gives the nodes new ids, or the page would keep another prompt's values for their widgets."""
    text, suffix = json.dumps(prompt), uuid4().hex
    for node_id in prompt:
        text = re.sub(rf'"{node_id}"(?=: {{"class_type"|, \d\])', f'"{node_id}{suffix}"', text)
    comfy.page.evaluate("prompt => app.loadApiJson(prompt, 'shared')", json.loads(text))


def page_prompt(comfy):
    return comfy.page.evaluate("async () => (await app.graphToPrompt()).output")


def test_later_turns_remember_the_first_take_as_they_did_for_the_author(host, name):
    graph = changed(loop(name, [WAVE, RUN]), "record", shot=["encode", 0]) | {
        "encode": ours("EncodeShot", world=["world", 0], action=["open", 2], video=["decode", 0])
    }
    host.run(changed(graph, "script", text=WAVE))
    host.run(changed(graph, "open", retake="1"))
    report = host.run(given_away(host, graph, f"{name} 2")).story
    assert (report["played"], report["reused"], report["remarks"]) == (2, 0, [])
    assert picked(host, f"{name} 2") == picked(host, name)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("folder", "file", "named_shots"),
    [("stills", "prompt", ""), ("panel", "prompt-first", ""), ("panel", "prompt", "shots 2, 3")],
)
def test_picks_of_release_0_1_0_travel(host, name, folder, file, named_shots):
    shutil.copytree(RELEASED / folder / "story", host.story_folder(name))
    prompt = json.loads((RELEASED / folder / f"{file}.json").read_text("utf-8"))
    prompt = changed(prompt, id_of(prompt, "Story"), name=name)
    seeds = [
        card["turn"]["takes"][card["turn"]["picked"]]["seed"] for card in host.forecast(prompt)
    ]
    shared = given_away(host, prompt, f"{name} 2")
    remarks = ask_panel(host, "board", shared).json()["pick_remarks"]
    assert [named_shots in remark for remark in remarks] == [True] * bool(named_shots)
    if not named_shots:
        assert remarks_of(host, shared) == []
        assert [seed for seed, _ in picked(host, f"{name} 2")] == seeds


@pytest.mark.quick
def test_a_file_that_another_node_saves_has_the_pick_of_its_own_run(host, name):
    graph = painted_loop(name, ["a cat"]) | {
        "save": node("SaveImage", images=["paint", 0], filename_prefix=name)
    }
    host.run(graph)
    (saved,) = host.run(changed(graph, "open", retake="1")).shown("save", "images")
    prompt = json.loads(Image.open(host.clip(saved)).text["prompt"])
    host.run(changed(prompt, "story", name=f"{name} 2"))
    assert picked(host, f"{name} 2") == picked(host, name)


def test_a_pick_reaches_the_saved_workflow_the_api_prompt_and_the_film(comfy, host, name, tmp_path):
    graph, folder = painted_loop(name, ["a cat", "a dog"]), host.story_folder(name)
    for retake in ("", "2", "2"):
        host.run(changed(graph, "open", retake=retake))
    open_prompt(comfy, graph)
    panel = Panel(comfy)
    panel.shows("a cat", "a dog")
    comfy.page.wait_for_function(
        "app.graph.findNodesByType('AnimeGamerStory')[0].widgets.at(-1).value"
    )
    tracker = "app.extensionManager.workflow.activeWorkflow.changeTracker"
    panel.cards.last.click()
    undo_steps = comfy.page.evaluate(f"{tracker}.undoQueue.length")
    second_seed = turns(host, name)[1].takes[1].seed
    comfy.page.keyboard.press("2")
    comfy.page.wait_for_function(f"JSON.stringify({tracker}.activeState).includes({second_seed})")
    assert comfy.page.evaluate(f"{tracker}.undoQueue.length") == undo_steps
    saved_workflow, prompt = comfy.page.evaluate(f"{tracker}.activeState"), page_prompt(comfy)
    with av.open(panel.export(".mp4", tmp_path)) as film:
        film_workflow = json.loads(film.metadata["workflow"])
    wanted = picked(host, name)
    assert wanted[1][0] == second_seed

    shutil.rmtree(folder)
    assert (remarks_of(host, prompt), picked(host, name)) == ([], wanted)
    for workflow in (saved_workflow, film_workflow):
        shutil.rmtree(folder)
        comfy.load(workflow)
        assert (comfy.run(), picked(host, name)) == ("ok", wanted)

    shutil.rmtree(folder)
    comfy.load(saved_workflow)
    comfy.set("EmptyImage", "width", 64)
    remark = "The picked takes of shots 1, 2 were drawn with other settings"
    expect(panel.root.get_by_text(remark)).to_be_visible()
    assert comfy.run() == "ok"
    expect(comfy.page.locator(".animegamer-filmstrip")).to_contain_text(remark)
    panel.shows("a cat", "a dog")
    expect(panel.root.get_by_text(remark)).to_be_visible()
    panel.photograph("picks")

    shutil.rmtree(folder)
    comfy.page.evaluate(
        """app.canvas.getNodeMenuOptions(app.graph.findNodesByType("AnimeGamerStory")[0])
             .find((item) => item?.content.startsWith("Forget picks")).callback()"""
    )
    expect(panel.root.get_by_text(remark)).to_be_hidden()


def test_a_zip_brings_its_script_and_picture_and_replaces_neither(comfy, host, name, tmp_path):
    script, picture = host.base / "input/act 1.csv", host.base / "input/opening.png"
    script.write_text("shot,prompt\n1,a cat\n2,a dog")
    Image.new("RGB", (48, 32), "red").save(picture)
    graph = changed(painted_loop(name, []), "script", file=script.name)
    graph = changed(graph, "record", image=["load", 0]) | {
        "load": node("LoadImage", image=picture.name)
    }
    open_prompt(comfy, graph)
    assert comfy.run() == "ok"
    strays = add_strays(host.story_folder(name))
    panel = Panel(comfy)
    panel.shows("a cat", "a dog")
    archive = panel.export(".zip", tmp_path)
    assert strays.items() <= contents(host.story_folder(name)).items()

    script.write_text("my own list")
    picture.unlink()
    panel.drop("gift.zip", archive.read_bytes())
    expect(panel.button("Stories")).to_have_text("gift")
    panel.shows("a cat", "a dog")
    assert (comfy.get("Script", "file"), script.read_text()) == ("act 1 2.csv", "my own list")
    assert {card["state"] for card in host.forecast(page_prompt(comfy))} == {"saved"}
    expect(panel.root.get_by_text("This workflow is missing something")).to_be_hidden()

    script.with_name("act 1 2.csv").write_text("shot,prompt\n1,a fox")
    assert host.post("/animegamer/open", json={"story": "gift"}).json()["remarks"] == []
    assert "a fox" in script.with_name("act 1 2.csv").read_text()
    stories = {story["name"]: story for story in host.get("/animegamer/stories").json()}
    assert stories[name]["turns"] == 2


@pytest.mark.quick
def test_a_zip_holds_only_files_from_inside_the_input_folder(host, name):
    (secret := host.base / "secret.csv").write_text("secret")
    (host.base / "input/link.csv").symlink_to(secret)
    (host.base / "input/lists").mkdir()
    (script := host.base / "input/lists/a.fountain").write_text("EXT. BEACH - DAY\n\nA cat runs.")
    graph = changed(painted_loop(name, []), "script", file="lists\\a.fountain")
    host.run(graph)
    texts = ["link.csv", "../secret.csv", str(secret), "a.png [output]", "a\0.csv"]
    archive, remarks = export_zip(host, name, {"nodes": [{"widgets_values": texts}, None]})
    with ZipFile(archive) as file:
        assert [n for n in file.namelist() if n.startswith("inputs/")] == ["inputs/a.fountain"]
    assert "send them with it: 'link.csv', 'a.png [output]'" in remarks

    shutil.rmtree(script.parent)
    headers = {"Content-Type": "application/zip"}
    host.post(f"/animegamer/unpack?name={name} 2.zip", data=archive.read_bytes(), headers=headers)
    assert host.drawn(changed(graph, "story", name=f"{name} 2"), "paint") == []


@pytest.mark.quick
def test_an_imported_story_writes_only_inside_the_input_folder(host, name):
    host.run(painted_loop(name, ["a cat"]))
    names = ["../out.csv", str(host.base / "out.csv"), "out.bat", "..\\out.csv", ".out.csv", ""]
    with ZipFile(archive := export_zip(host, name)[0], "a") as file:
        file.writestr("inputs.json", json.dumps({"files": dict.fromkeys(names, "given.csv")}))
        file.writestr("inputs/given.csv", "a cat")
    before = set(host.base.glob("input/*"))
    headers = {"Content-Type": "application/zip"}
    assert host.post("/animegamer/unpack?name=x.zip", data=archive.read_bytes(), headers=headers).ok
    assert set(host.base.glob("input/*")) - before == {host.base / "input/given.csv"}
    assert not (host.base / "out.csv").exists()


def test_save_bvh_fills_in_tokens_and_replaces_no_file(comfy, host):
    (host.base / "input/step.bvh").write_text(BVH)
    graph = {
        "load": ours("LoadBvh", file="step.bvh"),
        "save": ours("SaveBvh", motion=["load", 0], filename_prefix=""),
    }
    today, folder = date.today(), host.base / "output/tokens"
    for prefix in ("a/", "a//", "%date%", "%date:yy:M%-%year%-%batch_num%"):
        assert not host.run(changed(graph, "save", filename_prefix=f"tokens/{prefix}")).error
    assert "inside ComfyUI's" in host.run(changed(graph, "save", filename_prefix="../a")).error
    prefix = "tokens/%AnimeGamerLoadBvh.file% %date:yyyy%"
    open_prompt(comfy, changed(graph, "save", filename_prefix=prefix))
    assert comfy.run() == "ok"
    assert {path.name for path in folder.iterdir() if len(read_bvh(path))} == {
        *("a_00001_.bvh", "a_00002_.bvh", f"{today}_00001_.bvh"),
        f"{today:%y}_{today.month}-{today.year}-0_00001_.bvh",
        f"step.bvh {today.year}_00001_.bvh",
    }
