"""Brings Tencent's worlds, and the encoders that they lack, onto this machine on first use."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ...animegamer_core.errors import AnimeGamerError, listed, quoted
from ...animegamer_core.files import format_size
from ...animegamer_core.weights.released import importer
from ...animegamer_core.weights.released.catalogue import LICENCE_URL, PUBLISHED_WORLDS
from ...animegamer_core.weights.released.sources import ComponentFetcher
from ...animegamer_core.weights.world import World
from . import consent, folders
from .reporter import ProgressReporter, show_status
from .runtime import HostedWorld

_ENCODERS_CONSENT_KEY = "encoders"


def open_or_import(name: str) -> World:
    if folder := folders.find_world(name):
        return World.open(folder)
    if not (published_world := PUBLISHED_WORLDS.get(name)):
        raise AnimeGamerError(
            f"There is no world {quoted(name)}. Put its folder in models/animegamer, or choose "
            f"one of: {listed(folders.world_names())}."
        )
    if not (user_consent := consent.read_consent(name)):
        files = published_world.hub_files(ProgressReporter())
        notice = published_world.download_notice(files, _downloads_folder())
        raise consent.ask(
            consent.ConsentRequest(name, f"Download the world {name}?", notice, LICENCE_URL)
        )
    world_folder = folders.world_roots()[0] / name
    return _download_and_import(
        name,
        user_consent,
        lambda fetcher: importer.import_published(published_world, world_folder, fetcher),
    )


def with_encoders(world: World) -> World:
    if not (encoders := importer.missing_encoders(world)):
        # A command may have added the encoders since the world was opened.
        return World.open(world.folder)
    if not (user_consent := consent.read_consent(_ENCODERS_CONSENT_KEY)):
        download_bytes = sum(
            file.size for encoder in encoders for file in encoder.hub_files(ProgressReporter())
        )
        repos = listed(dict.fromkeys(encoder.repo for encoder in encoders))
        notice = [
            f"Encode Shot needs {listed(encoder.title for encoder in encoders)}.",
            f"This downloads {format_size(download_bytes)} from {repos} on Hugging Face. While "
            f"it is converted, it takes up to {format_size(2 * download_bytes)} of disk.",
        ]
        raise consent.ask(
            consent.ConsentRequest(_ENCODERS_CONSENT_KEY, "Download the encoders?", notice)
        )
    return _download_and_import(
        _ENCODERS_CONSENT_KEY, user_consent, lambda fetcher: importer.add_encoders(world, fetcher)
    )


def _download_and_import(
    consent_key: str,
    user_consent: consent.Consent,
    run_import: Callable[[ComponentFetcher], importer.ImportedWorld],
) -> World:
    fetcher = ComponentFetcher(
        downloads=_downloads_folder(), progress=ProgressReporter(format_size)
    )
    imported = run_import(fetcher)
    consent.revoke(consent_key)
    if imported.ignored_keys:
        logging.warning(
            "AnimeGamer imported the world without these tensors, which it doesn't know: %s",
            listed(imported.ignored_keys),
        )
    if user_consent.delete_source:
        fetcher.delete_downloads()
    show_status(f"Saved in models/{folders.PACK_SUBFOLDER}/{imported.world.folder.name}")
    return imported.world


def _downloads_folder() -> Path:
    return folders.world_roots()[0] / ".downloads"


def add_encoders(hosted_world: HostedWorld) -> None:
    hosted_world.world = replace(hosted_world.world, spec=with_encoders(hosted_world.world).spec)
