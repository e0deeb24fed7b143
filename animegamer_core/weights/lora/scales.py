"""What a LoRA's product of matrices is multiplied by. Each trainer records it somewhere else."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import FiniteFloat

from ...errors import AnimeGamerError
from ...files import parse_record, read_json
from .keys import plain_name

_CONFIG_KEYS = ("lora_adapter_metadata", "lora_config")  # diffusers' own, and finetrainers'
_FIX = "Get the LoRA again from whoever trained it."


@dataclass(frozen=True)
class Scaling:
    """The part of peft's configuration that sets the scale."""

    lora_alpha: FiniteFloat | None = None  # None: the rank, for a scale of 1
    alpha_pattern: dict[str, FiniteFloat] = field(default_factory=dict)
    use_rslora: bool = False

    def of(self, layer: str, rank: int) -> float:
        # peft takes these for regular expressions, which a stranger's file mustn't get to run.
        endings = ((plain_name(name.strip("^$")), v) for name, v in self.alpha_pattern.items())
        own = (alpha for ending, alpha in endings if f"_{layer}".endswith(f"_{ending}"))
        alpha = next(own, self.lora_alpha)
        return 1.0 if alpha is None else float(alpha / rank ** (0.5 if self.use_rslora else 1))


SAT_SCALING = Scaling(lora_alpha=1)


def read_scaling(path: Path, metadata: Mapping[str, str]) -> Scaling:
    config = {key.removeprefix("transformer."): v for key, v in _config(path, metadata).items()}
    given = {key: value for key, value in config.items() if value is not None}
    return parse_record(given, Scaling, path, _FIX)


def _config(path: Path, metadata: Mapping[str, str]) -> Mapping[str, Any]:
    beside = path.with_name("adapter_config.json")
    if path.stem == "adapter_model" and beside.is_file():
        return read_json(beside, _FIX)
    if not (text := next(filter(None, map(metadata.get, _CONFIG_KEYS)), "")):
        return metadata
    try:
        return dict(json.loads(text))
    except (ValueError, TypeError, RecursionError) as error:
        raise AnimeGamerError(f"{path} has settings that can't be read. {_FIX}") from error
