"""What the pack adds to ComfyUI's start, by ComfyUI's own clock.

From the repository's root, after 'scripts/run.py test': python -m benchmarks.start
"""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.host.server import Host
from tests.hub import Hub

if __name__ == "__main__":
    with TemporaryDirectory() as name, Hub() as hub:
        host = Host(Path(name), hub.url)
        for _ in range(3):
            host.start()
            host.kill()
        hub.shutdown()
        log = (host.base / "log.txt").read_text("utf-8")
    print("Seconds:", *re.findall(r"([\d.]+) seconds: .*AnimeGamer", log))
