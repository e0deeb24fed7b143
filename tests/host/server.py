"""A real ComfyUI, with the pack in its custom_nodes folder."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
import uuid
from collections import defaultdict
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

import requests
import websocket

from animegamer_core.media.video import read_video
from scripts.run import FRONTEND, LOWEST

PACK = Path(__file__).parents[2]
COMFYUI = Path(os.environ.get("COMFYUI_PATH") or PACK / ".venv/ComfyUI")
_TESTING_NODES = ("frozen_heap.py", "run_controls.py", "stand_ins.py", "tensor_probe.py")
# By default glibc returns each large tensor's memory to the system, and asks for it again.
_KEEP_FREED_MEMORY = {
    "MALLOC_MMAP_THRESHOLD_": str(1 << 30),
    "MALLOC_TRIM_THRESHOLD_": str(1 << 30),
}


@dataclass
class Result:
    events: dict = field(default_factory=lambda: defaultdict(list))  # their data, by type
    previews: int = 0

    def of(self, kind):
        return list(self.events[kind])

    @property
    def error(self):
        return "".join(data["exception_message"] for data in self.of("execution_error"))

    def shown(self, node, key):
        """What a drawn node showed under `key`, over all its runs."""
        assert not self.error, self.of("execution_error")
        outputs = (
            data["output"] or {} for data in self.of("executed") if data["display_node"] == node
        )
        return [item for output in outputs for item in output.get(key, [])]

    def runs(self, node):
        """How many copies of a drawn node ran inside a loop."""
        return len(
            {d["node"] for d in self.of("executing") if d.get("display_node") == node} - {node}
        )

    @property
    def story(self):
        return self.shown("close", "animegamer_story")[-1]


class Host:
    def __init__(self, base, hub_url, *flags, timeout=300, pack=PACK):
        self.base, self._hub_url, self._flags = base, hub_url, flags
        self._timeout, self._environment = timeout, {}
        self._frontend_flags = "--front-end-root", FRONTEND / "comfyui_frontend_package/static"
        (base / "custom_nodes").mkdir(parents=True, exist_ok=True)
        (base / "custom_nodes/ComfyUI-AnimeGamer").symlink_to(pack, target_is_directory=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def tune_for_tests(self):
        """Spends memory to save time. A benchmark measures a host without this."""
        for custom_node in _TESTING_NODES:
            shutil.copy(Path(__file__).with_name(custom_node), self.base / "custom_nodes")
        self._environment |= _KEEP_FREED_MEMORY

    def use_oldest_versions(self):
        """Serves the frontend that ComfyUI pins, and puts each requirement at its lower bound."""
        self._frontend_flags = ()
        self._environment["PYTHONPATH"] = str(LOWEST)

    def start(self):
        assert (COMFYUI / "main.py").exists(), (
            "Run 'python scripts/run.py test', or set COMFYUI_PATH."
        )
        assert FRONTEND.exists(), "Run 'python scripts/run.py test', which installs the frontend."
        command = [sys.executable, "main.py", "--cpu", "--listen", "127.0.0.1", "--port", self.port]
        command += ["--disable-api-nodes", "--base-directory", self.base]
        command += ["--database-url", "sqlite:///:memory:", *self._frontend_flags, *self._flags]
        environment = {**os.environ, "HF_ENDPOINT": self._hub_url, "PYTHONPATH": ""}
        environment |= self._environment
        log = self.base / "log.txt"
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                list(map(str, command)), cwd=COMFYUI, env=environment, stdout=output, stderr=output
            )
        deadline = time.monotonic() + 300
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(requests.RequestException):
                if self.get("/object_info/AnimeGamerStory").json():
                    return
                break
            time.sleep(0.3)
        self.kill()
        raise AssertionError(f"ComfyUI didn't start with the pack:\n{log.read_text('utf-8')}")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def get(self, route):
        return requests.get(self.url + route, timeout=60)

    def post(self, route, **keywords):
        return requests.post(self.url + route, timeout=60, **keywords)

    def stop_runs(self):
        """Returns when nothing runs. Every page hears that a run stopped, whoever began it."""
        deadline = time.monotonic() + self._timeout
        while self.get("/prompt").json()["exec_info"]["queue_remaining"]:
            assert time.monotonic() < deadline, "A run won't stop."
            self.post("/queue", json={"clear": True})
            self.post("/interrupt")
            time.sleep(0.1)

    def story_folder(self, name):
        return self.base / "output/animegamer" / name

    def clip(self, shown):
        return self.base / shown["type"] / shown["subfolder"] / shown["filename"]

    def recorded_frames(self, prompt):
        return read_video(self.clip(self.run(prompt).shown("record", "images")[0]))

    def first_pixel(self, name, turn):
        return read_video(self.story_folder(name) / "turns" / turn.take.file)[0, 0, 0]

    def forecast(self, prompt):
        """The cards that the panel shows for a prompt's loop."""
        kinds = {node["class_type"].removeprefix("AnimeGamer"): n for n, node in prompt.items()}
        story, script = (prompt[kinds[kind]]["inputs"] for kind in ("Story", "Script"))
        request = {"story": story["name"], **script}
        board = self.post(
            "/animegamer/board", json=request | {"prompt": prompt, "loop": kinds["LoopOpen"]}
        ).json()
        assert "problem" not in board, board["problem"]
        return board["cards"]

    def drawn(self, prompt, renderer):
        """Runs a loop, and gives the labels of the shots that it drew, as the panel foretold."""
        cards, result = self.forecast(prompt), self.run(prompt)
        assert not result.error
        ran = {d["node"] for d in result.of("executing") if d.get("display_node") == renderer}
        drawn = [card for n, card in enumerate(cards) if f"close.turn{n}.{renderer}" in ran]
        assert drawn == [card for card in cards if card["state"] == "pending"]
        return [card["label"] for card in drawn]

    def run(self, prompt, watch=lambda result: None, stop=None, prompts=1):
        """Runs to the end. `watch` sees each event, and `stop` is called once it says so."""
        client, result = uuid.uuid4().hex, Result()
        address = f"ws://127.0.0.1:{self.port}/ws?clientId={client}"
        with closing(websocket.create_connection(address, timeout=self._timeout)) as connection:
            queued = self.post("/prompt", json={"prompt": prompt, "client_id": client})
            assert queued.ok, queued.text
            assert not queued.json()["node_errors"]
            while len(result.of("execution_success")) < prompts and not any(
                map(result.of, ("execution_error", "execution_interrupted"))
            ):
                message = connection.recv()
                if isinstance(message, bytes):
                    result.previews += message.startswith(b"\0\0\0\1")
                else:
                    event = json.loads(message)
                    result.events[event["type"]].append(event["data"])
                if watch(result) and stop:
                    stop, _ = None, stop()
                    if self.process.poll() is not None:
                        break
        return result
