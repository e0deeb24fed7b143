import json
import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from animegamer_core.cli.main import main
from animegamer_core.play.local import LocalRuntime
from animegamer_core.weights.released.importer import import_release
from animegamer_core.weights.released.sources import Supplier, find_release
from animegamer_core.weights.world import STARTER_FOLDER, World

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """On two workers, one has ComfyUI and the browser, and each other file stays together."""
    for item in items:
        group = "host" if item.path.parent.name == "host" else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(scope="session")
def reference():
    """The tiny checkpoints and recorded cases of the original code."""
    return Path(os.environ.get("ANIMEGAMER_REFERENCE", Path(__file__).parent / "reference/data"))


@pytest.fixture(scope="session")
def tiny_world(reference, tmp_path_factory):
    out = tmp_path_factory.mktemp("worlds") / "tiny"
    return import_release(find_release(reference), out, Supplier(), "tiny").world


@pytest.fixture(scope="session")
def starter():
    return World.open(STARTER_FOLDER)


@pytest.fixture(scope="session")
def runtime():
    return LocalRuntime(torch.device("cpu"))


@pytest.fixture
def command(capsys):
    """Runs `animegamer` with --json. Gives its object, or its one line of complaint."""

    def run(*arguments):
        status = main([*map(str, arguments), "--json"])
        out, err = capsys.readouterr()
        if status == 2:
            assert out == ""
            assert "Traceback" not in err
            return err.splitlines()[-1].removeprefix("animegamer: ")
        assert status == 0, out
        return json.loads(out)

    return run
