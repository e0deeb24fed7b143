import pytest
from playwright.sync_api import expect

from tests.host.graphs import node, ours
from tests.host.test_motion import CAMERA
from tests.motion.rigs import RIGS, bvh_text, performance

pytestmark = pytest.mark.filterwarnings("ignore:Gimbal lock")


def test_a_file_is_uploaded_with_the_button_in_a_workflow_of_the_release(comfy, host, tmp_path):
    (host.base / "input/old.bvh").write_text("")
    workflow = comfy.workflow_of(
        {
            "load": ours("LoadBvh", file="old.bvh"),
            "pose": ours("RenderPose", motion=["load", 0], **CAMERA),
            "shown": node("PreviewImage", images=["pose", 0]),
        }
    )
    (saved,) = (each for each in workflow["nodes"] if each["type"] == "AnimeGamerLoadBvh")
    assert saved["widgets_values"] == ["old.bvh", "auto"]
    saved["widgets_values"] = ["old.bvh"]  # as release 0.1.0 saved it
    comfy.load(workflow)
    assert [comfy.get("LoadBvh", name) for name in ("file", "up_axis")] == ["old.bvh", "auto"]

    path = tmp_path / "舞 1.bvh"
    path.write_text(bvh_text(RIGS["Rigify"], performance(), z_up=True))
    comfy.show_nodes()
    with comfy.page.expect_file_chooser() as chooser:
        comfy.page.mouse.click(*comfy.page.evaluate(_BUTTON_PLACE))
    chooser.value.set_files(path)
    comfy.page.wait_for_function(_HAS_FILE, arg=path.name)
    assert comfy.run() == "ok"
    expect(comfy.page.locator(".animegamer-notes")).to_contain_text("Z axis is taken as up.")
    comfy.photograph("load-bvh")


_HAS_FILE = "name => app.graph.findNodesByType('AnimeGamerLoadBvh')[0].widgets[0].value === name"
_BUTTON_PLACE = """() => {
  const [node] = app.graph.findNodesByType("AnimeGamerLoadBvh");
  app.canvas.centerOnNode(node);
  app.canvas.draw(true, true);
  const { last_y } = node.widgets.find(({ type }) => type === "button");
  return app.canvasPosToClientPos([node.pos[0] + node.size[0] / 2, node.pos[1] + last_y + 10]);
}"""
