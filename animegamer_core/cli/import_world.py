"""animegamer import"""

import re
import sys
from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from ..files import gigabytes
from ..weights.released import importer
from ..weights.released.catalogue import LICENCE_URL, PUBLISHED
from ..weights.released.sources import EXTRAS, Supplier, find_release
from ..weights.world import SPEC_FILE, World
from .report import Report


class _Bar:
    def __init__(self) -> None:
        self._doing, self._bar = "", tqdm(disable=True)

    def __call__(self, doing: str, done: int, total: int) -> None:
        if doing != self._doing:
            self.close()
            self._doing = doing
            self._bar = tqdm(
                None, doing, total, initial=done, unit="B", unit_scale=True, leave=False
            )
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        self._bar.close()


def run(options: Namespace) -> Report:
    out: Path = options.out.absolute()
    downloads: Path = options.downloads or out.parent / ".downloads"
    given = {extra: getattr(options, extra.option.replace("-", "_")) for extra in EXTRAS}
    bar = _Bar()
    paths = {extra: path for extra, path in given.items() if path}
    supplier = Supplier(paths, None if options.offline else downloads, bar)
    try:
        imported = _import(options, out, supplier)
    finally:
        bar.close()

    lines = [f"The world is in {out}."]
    if imported.ignored:
        lines.append(
            f"{len(imported.ignored)} unknown tensors were left out, such as {imported.ignored[0]}."
        )
    if lacking := [extra.title for extra in importer.missing_encoders(imported.world)]:
        lines.append(f"Only Encode Shot needs {', '.join(lacking)}. To add them, add --encoders.")
    if size := sum(file.size for file in supplier.downloaded):
        if options.delete_source or _agrees(f"Delete the downloaded files ({gigabytes(size)})?"):
            supplier.delete_downloads()
        else:
            lines.append(f"You can delete the downloaded files ({gigabytes(size)}) in {downloads}.")
    return Report({"world": str(out), "missing": lacking, "ignored": imported.ignored}, lines)


def _import(options: Namespace, out: Path, supplier: Supplier) -> importer.Imported:
    if options.encoders and (out / SPEC_FILE).exists():
        return importer.add_encoders(World.open(out), supplier)
    if published := PUBLISHED.get(options.source.casefold()):

        def announce(notice: list[str]) -> None:
            print(*notice, f"The licence: {LICENCE_URL}", sep="\n", file=sys.stderr)

        imported = importer.import_published(published, out, supplier, announce)
    else:
        release = find_release(Path(options.source), re.escape(options.only))
        imported = importer.import_release(release, out, supplier, out.name)
    if options.encoders:
        added = importer.add_encoders(imported.world, supplier)
        return importer.Imported(added.world, imported.ignored + added.ignored)
    return imported


def _agrees(question: str) -> bool:
    return sys.stdin.isatty() and input(f"{question} [y/N] ").strip().casefold() in ("y", "yes")
