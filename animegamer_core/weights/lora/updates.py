"""A LoRA's updates, matched to the tensors of a world's networks."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from ...errors import AnimeGamerError, listed, quoted
from ...files import digest, fingerprint
from ..parts import CODEC, DENOISER, PREDICTOR, Part
from ..released.checkpoints import open_checkpoint
from ..spec import WorldSpec
from . import keys
from .scales import SAT_SCALING, read_scaling

# A part's prefix in our own files. The denoiser's is diffusers', so that other tools read it.
PREFIXES: dict[Part[nn.Module], str] = {
    DENOISER: "transformer",
    PREDICTOR: "predictor",
    CODEC: "codec",
}
_WANTED = "Use a character that this pack trained, or a LoRA for CogVideoX-2B or Mistral-7B."


@dataclass(frozen=True, eq=False)
class Update:
    down: Tensor
    up: Tensor
    scale: float = 1.0

    def added_to(self, weight: Tensor, strength: float) -> Tensor:
        """In the order that ComfyUI works, so that the nodes and the commands agree exactly."""
        up, down = (each.to(weight.device, torch.float32) for each in (self.up, self.down))
        change = (strength * self.scale) * (up @ down).reshape(weight.shape)
        return (weight.float() + change).to(weight.dtype)


Updates = dict[str, dict[str, Update]]  # by a part's name, then by the key of the tensor


@dataclass(frozen=True, eq=False)
class Lora:
    format: str
    updates: Updates
    matched: int  # of the file's keys
    unmatched: tuple[str, ...]  # layers, and keys that belong to none
    total: int
    fingerprint: str

    @property
    def scales(self) -> list[float]:
        return sorted({each.scale for part in self.updates.values() for each in part.values()})


@dataclass(frozen=True)
class _Target:
    part: str
    key: str
    shape: tuple[int, int]  # out and in, with a convolution's kernel flattened


def read_lora(path: Path, metadata: Mapping[str, str], spec: WorldSpec) -> Lora:
    layers = keys.group_by_layer(open_checkpoint(path))
    _refuse_other_kinds(path.name, layers)
    scaling = SAT_SCALING if layers.format == "SAT" else read_scaling(path, metadata)
    targets = _targets(spec)
    updates: Updates = {}
    unmatched, matched = list(layers.others), 0
    misfits: list[tuple[_Target, int]] = []
    for name, pieces in layers.pieces.items():
        if not (target := targets.get(name)):
            unmatched.append(name)
            continue
        down, up = _matrices(path.name, name, pieces)
        if (len(up), down.shape[1]) != target.shape:
            unmatched.append(name)
            misfits.append((target, down.shape[1]))
            continue
        alpha, rank = pieces.get("alpha"), len(down)
        scale = scaling.of(name, rank) if alpha is None else float(alpha) / rank
        updates.setdefault(target.part, {})[target.key] = Update(down, up, scale)
        matched += len(pieces)

    total = len(layers.others) + sum(map(len, layers.pieces.values()))
    if len(misfits) > sum(map(len, updates.values())):
        raise _wrong_width(path.name, misfits, spec)
    if not updates:
        raise AnimeGamerError(
            f"0 of the {total} keys in {path.name} match the world {quoted(spec.name)}. It has "
            f"{listed(map(quoted, unmatched), 2)}. {_WANTED}"
        )
    content = digest(fingerprint(path), asdict(scaling))
    return Lora(layers.format, updates, matched, tuple(unmatched), total, content)


def file_tensors(updates: Updates) -> dict[str, Tensor]:
    """As our own files hold them, with each scale folded in."""
    tensors = {}
    for part, prefix in PREFIXES.items():
        for key, update in updates.get(part.name, {}).items():
            layer = f"{prefix}.{key.removesuffix('.weight')}"
            tensors[f"{layer}.lora_A.weight"] = update.down.half()
            tensors[f"{layer}.lora_B.weight"] = (update.up * update.scale).half()
    return tensors


def _targets(spec: WorldSpec) -> dict[str, _Target]:
    targets = {}
    for part, prefix in PREFIXES.items():
        for key, tensor in part.skeleton(spec).state_dict().items():
            if tensor.ndim > 1:
                layer = key.removesuffix(".weight")
                target = _Target(part.name, key, (len(tensor), tensor[0].numel()))
                targets[keys.plain_name(f"{prefix}.{layer}")] = target
                if part is PREDICTOR:  # as peft names Mistral's layers
                    targets[keys.plain_name(layer)] = target
    return targets


def _matrices(file: str, layer: str, pieces: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    down, up = (pieces.get(name, torch.empty(0)) for name in ("down", "up"))
    whole = (
        min(down.ndim, up.ndim) > 1
        and 0 < len(down) == up.shape[1:].numel()
        and pieces.get("alpha", torch.ones(())).numel() == 1
    )
    if not (whole and all(piece.float().isfinite().all() for piece in pieces.values())):
        raise AnimeGamerError(
            f"In {file}, the LoRA of {quoted(layer)} is incomplete, misshapen or holds NaN. Get "
            "the file again, or use an earlier checkpoint of its training."
        )
    return down.flatten(1).clone(), up.flatten(1).clone()  # a mapped file is locked on Windows


def _refuse_other_kinds(file: str, layers: keys.Layers) -> None:
    if model := keys.other_model(layers):
        raise AnimeGamerError(f"{file} is a LoRA for another model: {model}. {_WANTED}")
    if method := keys.other_method(layers):
        raise AnimeGamerError(f"{file} is a {method}, and only plain LoRAs are read. {_WANTED}")


def _wrong_width(file: str, misfits: list[tuple[_Target, int]], spec: WorldSpec) -> AnimeGamerError:
    pairs = Counter((target.part, target.shape[1], theirs) for target, theirs in misfits)
    part, ours, theirs = pairs.most_common(1)[0][0]
    known = (
        {1920: " (CogVideoX-2B)", 3072: " (such as CogVideoX-5B)"} if part == DENOISER.name else {}
    )
    return AnimeGamerError(
        f"{file} is for a model {theirs} wide{known.get(theirs, '')}, and the {part} of "
        f"{quoted(spec.name)} is {ours} wide. Use a LoRA that was trained for this size."
    )
