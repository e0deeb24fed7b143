"""Makes a character file out of the difference between their home world's weights and another's."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import torch

from ...errors import AnimeGamerError, listed, quoted
from ...files import digest, require_space
from ...progress import Progress
from ...script.instruction import checked_name
from ..parts import PLAY_PARTS
from ..shards import PartTensors
from ..world import World
from .character_file import training_run_id
from .difference import low_rank_difference, whole_difference
from .saving import save_visitor
from .shared_base import is_attention_or_mlp, require_shared_base
from .updates import LoraUpdates

# Each of Tencent's worlds adds a LoRA of rank 64 at most, so two differ by a rank of 128 at most.
DEFAULT_RANK, MAX_RANK = 128, 1024
_ACTIVITY = "Subtracting the worlds"


@dataclass(frozen=True)
class WorldDifference:
    updates: LoraUpdates
    # The share of the attention and MLP matrices' squared difference that is kept, by part.
    kept_shares: dict[str, float]

    def report(self) -> list[str]:
        shares = [f"{share:.1%} in the {name}" for name, share in self.kept_shares.items()]
        return [
            "The file keeps this much of the difference between the two worlds' main layers: "
            f"{listed(shares)}"
        ] * bool(shares)


@dataclass(frozen=True)
class ExtractionJob:
    """Everything that decides a visitor's file."""

    world: World
    home: World
    name: str
    rank: int

    @classmethod
    def checked(cls, world: World, home: World, name: str, rank: int) -> "ExtractionJob":
        if not 1 <= rank <= MAX_RANK:
            raise AnimeGamerError(
                f"The LoRA's rank can't be {rank}. Use 1 to {MAX_RANK}; a higher rank keeps more "
                "detail."
            )
        require_shared_base(world, home)
        name = _home_spelling(checked_name(name), home)
        if world.spec.vocabulary:
            world.spec.vocabulary.refuse_reserved_name(name)
        return cls(world, home, name, rank)

    @property
    def id(self) -> str:
        return digest(self.world.fingerprint, self.home.fingerprint, self.name, self.rank)


def extract_character(
    job: ExtractionJob, out_path: Path, progress: Progress
) -> WorldDifference | None:
    """Writes the visitor's file. Returns None if this same job has written it already."""
    if out_path.suffix != ".safetensors":
        raise AnimeGamerError(
            f"A character can't be saved as {out_path.name}. End it in .safetensors."
        )
    if out_path.exists():
        if training_run_id(out_path) == job.id:
            return None
        raise AnimeGamerError(
            f"{out_path} holds another character. Choose another name, or delete it."
        )
    require_space(out_path.parent, 0, "The character")  # A forbidden folder fails before the work.
    difference = subtract_worlds(job.world, job.home, job.rank, progress)
    save_visitor(out_path, job.name, job.world.spec, difference.updates, job.id, job.home.spec)
    return difference


@torch.no_grad()
def subtract_worlds(world: World, home: World, rank: int, progress: Progress) -> WorldDifference:
    """Returns the updates that turn `world` into `home`, reading one pair of tensors at a time.

    Only attention and MLP matrices are cut to `rank`. Tencent trained those through LoRAs, and any
    other tensor whole or not at all, so the others are kept exactly.
    """
    updates: LoraUpdates = {}
    squared_norms: dict[str, float] = defaultdict(float)
    kept_squared_norms: dict[str, float] = defaultdict(float)
    done_count, total_count = 0, sum(len(PartTensors(world, part)) for part in PLAY_PARTS)
    for part in PLAY_PARTS:
        home_tensors = PartTensors(home, part)
        for key, weight in PartTensors(world, part).items():
            progress(_ACTIVITY, done_count, total_count)
            done_count += 1
            if not (weight != (target := home_tensors[key])).any():
                continue
            for owner, tensor in ((world, weight), (home, target)):
                if not tensor.isfinite().all():
                    raise AnimeGamerError(
                        f"The {part.name} of {owner.folder} is damaged: it holds NaN in {key}. "
                        "Copy or import the world again."
                    )
            if is_attention_or_mlp(key):
                difference = low_rank_difference(weight, target, rank)
                update = difference.update
                squared_norms[part.name] += difference.squared_norm
                kept_squared_norms[part.name] += difference.kept_squared_norm
            else:
                update = whole_difference(weight, target)
            updates.setdefault(part.name, {})[key] = update
    progress(_ACTIVITY, total_count, total_count)
    if not updates:
        raise AnimeGamerError(
            f"{quoted(home.spec.name)} has the same weights as {quoted(world.spec.name)}, so there "
            "is no difference between them to make a character's LoRA from. Choose another world "
            "to take the character from."
        )
    return WorldDifference(
        updates, {name: kept_squared_norms[name] / total for name, total in squared_norms.items()}
    )


def _home_spelling(name: str, home: World) -> str:
    """A world with no vocabulary takes any name, so there a misspelt one can't be told."""
    if spelling := home.lexicon.cast_spelling(name):
        return spelling
    if home.spec.vocabulary:
        raise AnimeGamerError(
            f"The world {quoted(home.spec.name)} has no character {quoted(name)}. "
            f"Use one of: {listed(home.lexicon.cast)}."
        )
    return name
