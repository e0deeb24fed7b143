import shutil

import pytest

from tests.host.server import Host
from tests.hub import Hub


@pytest.fixture(scope="package")
def host_hub(reference):
    with Hub() as hub:
        hub.publish(reference, "Qiqi")
        hub.publish(reference, "Sosuke")
        yield hub
        hub.shutdown()


@pytest.fixture(scope="package")
def host(tmp_path_factory, tiny_world, host_hub):
    server = Host(tmp_path_factory.mktemp("host") / "我的 ComfyUI", host_hub.url)
    shutil.copytree(tiny_world.folder, server.base / "models/animegamer/测试 worlds/tiny")
    server.start()
    yield server
    server.kill()


@pytest.fixture
def name(request):
    """A story of this test's own."""
    return "".join(
        letter if letter.isalnum() else " " for letter in request.node.name[-70:]
    ).strip()
