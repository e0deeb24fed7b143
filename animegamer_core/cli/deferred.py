"""Stands in for a command's networks until one is needed, since torch takes seconds to import."""

from argparse import Namespace
from functools import cache, cached_property, partial
from typing import Any, cast

from ..director.language_model import LanguageModel
from ..play.settings import PlaySettings
from ..play.turns import ShotPlayer
from ..weights.world import World


def deferred_shot_player(options: Namespace, world: World, settings: PlaySettings) -> ShotPlayer:
    @cache
    def shot_player() -> ShotPlayer:
        from ..play.player import play_shot
        from .devices import local_runtime

        return partial(play_shot, world, settings, local_runtime(options))

    return lambda story, current_shot: shot_player()(story, current_shot)


def deferred_language_model(options: Namespace) -> LanguageModel:
    return cast(LanguageModel, _DeferredLanguageModel(options))


class _DeferredLanguageModel:
    def __init__(self, options: Namespace) -> None:
        self._options, self.source = options, options.director  # A turn's key has only the source.

    @cached_property
    def _model(self) -> LanguageModel:
        from ..director.causal_model import CausalLanguageModel
        from .devices import chosen_device

        return CausalLanguageModel(self.source, chosen_device(self._options))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)
