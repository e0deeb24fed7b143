"""Brings Tencent's worlds, and the encoders that they lack, onto this machine on first use."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ...animegamer_core.errors import AnimeGamerError, listed, quoted
from ...animegamer_core.files import gigabytes
from ...animegamer_core.weights.released import importer
from ...animegamer_core.weights.released.catalogue import LICENCE_URL, PUBLISHED
from ...animegamer_core.weights.released.sources import Supplier
from ...animegamer_core.weights.world import World
from . import consent, folders
from .reporter import Reporter, say
from .runtime import HostedWorld

_ENCODERS = "encoders"


def open_or_import(name: str) -> World:
    if folder := folders.find_world(name):
        return World.open(folder)
    if not (published := PUBLISHED.get(name)):
        raise AnimeGamerError(
            f"There is no world {quoted(name)}. Put its folder in models/animegamer, or choose "
            f"one of: {listed(folders.world_names())}."
        )
    if not (agreed := consent.given(name)):
        notice = published.notice(published.hub_files(), _downloads())
        raise consent.ask(
            consent.Question(name, f"Download the world {name}?", notice, LICENCE_URL)
        )
    out = folders.world_roots()[0] / name
    return _fetch(
        name, agreed, lambda supplier: importer.import_published(published, out, supplier)
    )


def with_encoders(world: World) -> World:
    if not (missing := importer.missing_encoders(world)):
        return World.open(world.folder)  # a command may have added them since it was opened
    if not (agreed := consent.given(_ENCODERS)):
        size = sum(file.size for extra in missing for file in extra.hub_files())
        repos = listed(dict.fromkeys(extra.repo for extra in missing))
        notice = [
            f"Encode Shot needs {listed(extra.title for extra in missing)}.",
            f"This downloads {gigabytes(size)} from {repos} on Hugging Face. While it is "
            f"converted, it takes up to {gigabytes(2 * size)} of disk.",
        ]
        raise consent.ask(consent.Question(_ENCODERS, "Download the encoders?", notice))
    return _fetch(_ENCODERS, agreed, lambda supplier: importer.add_encoders(world, supplier))


def _fetch(
    subject: str, agreed: consent.Consent, bring: Callable[[Supplier], importer.Imported]
) -> World:
    supplier = Supplier(downloads=_downloads(), progress=Reporter(gigabytes))
    imported = bring(supplier)
    consent.use_up(subject)
    if imported.ignored:
        logging.warning("AnimeGamer left out unknown tensors: %s", listed(imported.ignored))
    if agreed.delete_source:
        supplier.delete_downloads()
    say(f"Saved in models/{folders.FOLDER}/{imported.world.folder.name}")
    return imported.world


def _downloads() -> Path:
    return folders.world_roots()[0] / ".downloads"


def add_encoders(hosted: HostedWorld) -> None:
    hosted.world = replace(hosted.world, spec=with_encoders(hosted.world).spec)
