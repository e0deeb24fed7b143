"""`animegamer import` makes a world folder from Tencent's released files."""

import re
import sys
from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from ..files import format_size
from ..weights.released import importer
from ..weights.released.catalogue import LICENCE_URL, PUBLISHED_WORLDS
from ..weights.released.sources import COMPONENTS, ENCODERS, ComponentFetcher, find_release
from ..weights.world import SPEC_FILE, World
from .report import Report


class _ByteProgressBar:
    def __init__(self) -> None:
        self._activity, self._bar = "", tqdm(disable=True)

    def __call__(self, activity: str, done: int, total: int) -> None:
        if activity != self._activity:
            self.close()
            self._activity = activity
            self._bar = tqdm(
                None,
                activity,
                total,
                initial=done,
                unit="B",
                unit_scale=True,
                leave=False,
                bar_format=None if total else "{desc}",
            )
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        self._bar.close()


def run(options: Namespace) -> Report:
    out_dir: Path = options.out.absolute()
    download_dir: Path = options.downloads or out_dir.parent / ".downloads"
    path_options = {
        component: getattr(options, component.option.replace("-", "_")) for component in COMPONENTS
    }
    bar = _ByteProgressBar()
    component_paths = {component: path for component, path in path_options.items() if path}
    fetcher = ComponentFetcher(component_paths, None if options.offline else download_dir, bar)
    try:
        import_result = _import_world(options, out_dir, fetcher)
    finally:
        bar.close()

    lines = [f"The world is in {out_dir}."]
    if import_result.ignored_keys:
        lines.append(
            f"The files hold {len(import_result.ignored_keys)} unknown tensors, such as "
            f"{import_result.ignored_keys[0]}, which were left out of the world."
        )
    if missing_titles := [
        component.title for component in importer.missing_encoders(import_result.world)
    ]:
        lines.append(
            f"The world was made without {', '.join(missing_titles)}, which only the Encode Shot "
            "node needs. To add them, run this command again with --encoders."
        )
    if byte_count := sum(file.size for file in fetcher.downloaded):
        if options.delete_source or _user_agrees(
            f"Delete the downloaded files ({format_size(byte_count)})?"
        ):
            fetcher.delete_downloads()
        else:
            lines.append(
                f"You can delete the downloads ({format_size(byte_count)}) in {download_dir}."
            )
    return Report(
        {"world": str(out_dir), "missing": missing_titles, "ignored": import_result.ignored_keys},
        lines,
    )


def _import_world(
    options: Namespace, out_dir: Path, fetcher: ComponentFetcher
) -> importer.ImportedWorld:
    if options.encoders and (out_dir / SPEC_FILE).exists():
        return importer.add_encoders(World.open(out_dir), fetcher)
    encoders = ENCODERS if options.encoders else ()
    if published_world := PUBLISHED_WORLDS.get(options.source.casefold()):

        def announce(notice: list[str]) -> None:
            print(*notice, f"The licence: {LICENCE_URL}", sep="\n", file=sys.stderr)

        import_result = importer.import_published(
            published_world, out_dir, fetcher, announce, encoders
        )
    else:
        release = find_release(Path(options.source), re.escape(options.only))
        import_result = importer.import_release(release, out_dir, fetcher, out_dir.name, encoders)
    if options.encoders:
        with_encoders = importer.add_encoders(import_result.world, fetcher)
        return importer.ImportedWorld(
            with_encoders.world, import_result.ignored_keys + with_encoders.ignored_keys
        )
    return import_result


def _user_agrees(question: str) -> bool:
    return sys.stdin.isatty() and input(f"{question} [y/N] ").strip().casefold() in ("y", "yes")
