"""Makes a world folder out of Tencent's files. Everything is checked before anything is written."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor, nn

from ...errors import AnimeGamerError
from ...files import (
    explained_write_errors,
    replace_patiently,
    require_space,
    write_bytes,
    write_record,
)
from ...progress import Progress
from .. import parts
from ..parts import SMALL_BYTES, Part, stored_tensors
from ..preview import fit_preview
from ..spec import WorldSpec
from ..tensors import check_shapes, save_shards, shard_paths
from ..tokenizer import ACTION_TOKENIZER, PREDICTOR_TOKENIZER, Tokenizer
from ..world import SPEC_FILE, World, shot_space
from . import convert, hub, measure, sources
from . import key_tables as keys
from .catalogue import REPO, Published, hero_of, peak_bytes
from .checkpoints import FIX, Tensors, open_checkpoint, read_config
from .measure import Config, Shapes
from .sources import Extra, Release, Supplier

_EXAMPLES = (
    "Character: {}; Motion: slowly walk; Background: day street.",
    "Character: {}; Motion: quickly run; Background: day meadow.",
    "Character: {}; Motion: peacefully sleep; Background: night room.",
)


@dataclass(frozen=True)
class Conversion:
    part: Part[nn.Module]
    source: Shapes
    converter: convert.Converter = convert.unchanged

    def check(self, spec: WorldSpec) -> tuple[Tensors, list[str]]:
        """Converts on the meta device. Gives the part's tensors, and any others that were there."""
        hollow = {key: tensor.to("meta") for key, tensor in self.source.tensors.items()}
        made, wanted = dict(self.converter(hollow)), stored_tensors(self.part.skeleton(spec))
        known = {key: tensor for key, tensor in made.items() if key in wanted}
        check_shapes(known, wanted, self.source.what, FIX)
        return known, [f"{self.part.name}: {key}" for key in made if key not in wanted]


@dataclass(frozen=True)
class Imported:
    world: World
    ignored: list[str]  # tensors that the original would have skipped too


def import_published(
    published: Published,
    out: Path,
    supplier: Supplier,
    announce: Callable[[list[str]], None] = lambda notice: None,
) -> Imported:
    _require_empty(out)
    if not supplier.downloads:
        raise AnimeGamerError(f"{published.name} has to be downloaded. Leave out --offline.")
    files = published.hub_files()
    announce(published.notice(files, supplier.downloads))
    require_space(out, peak_bytes(files, supplier.downloads), f"The world {published.name}")
    supplier.download(files)
    release = sources.find_release(supplier.downloads / REPO, published.spellings)
    return import_release(release, out, supplier, published.name)


def import_release(release: Release, out: Path, supplier: Supplier, name: str) -> Imported:
    _require_empty(out)
    examples = tuple(
        example.format(hero_of(release.predictor.parent.name)) for example in _EXAMPLES
    )
    about = WorldSpec(name=name, description="Tencent's AnimeGamer.", examples=examples)
    supplier.paths = sources.installed_tokenizer() | release.extras | supplier.paths
    spec, conversions = plan_world(
        Shapes(open_checkpoint(release.predictor), str(release.predictor)),
        Shapes(open_checkpoint(release.decoder), str(release.decoder)),
        read_config(release.predictor.parent),
        read_config(release.decoder.parent) or read_config(release.decoder.parents[1]),
        supplier,
        about,
    )
    (tokenizer,) = supplier.get(sources.TOKENIZER)
    if not tokenizer.is_file() or hub.sha256(tokenizer) != sources.TOKENIZER_SHA256:
        raise AnimeGamerError(f"{tokenizer} is not the tokenizer.model of Mistral-7B v0.1. {FIX}")

    staging = out.with_name(f".{out.name}.importing")
    shutil.rmtree(staging, ignore_errors=True)
    try:
        ignored = _write_parts(staging, spec, conversions, supplier.progress)
        write_bytes(staging / PREDICTOR_TOKENIZER, tokenizer.read_bytes())
        if sources.T5_TOKENIZER in supplier.paths:
            _copy_action_tokenizer(supplier.paths[sources.T5_TOKENIZER], staging)
        preview = _preview(World(staging, spec))
        spec = replace(spec, shot_space=shot_space(staging), preview=preview)
        write_record(staging / SPEC_FILE, spec)
        with explained_write_errors(out):
            if out.exists():
                out.rmdir()
            replace_patiently(staging, out)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    return Imported(World.open(out), ignored)


def plan_world(
    predictor: Shapes,
    decoder: Shapes,
    predictor_config: Config,
    config: Config,
    supplier: Supplier,
    about: WorldSpec,
) -> tuple[WorldSpec, list[Conversion]]:
    def group(table: keys.Table, prefix: str, extra: Extra | None = None) -> Shapes:
        """A group of the decoder's file, or else of its own if that is at hand."""
        tensors = keys.renamed(decoder.tensors, table, prefix)
        if not tensors and extra in supplier.paths:
            return _opened(supplier.paths[extra], table)
        return Shapes(tensors, decoder.what)

    projection = group(keys.PROJECTION, keys.DIFFUSION_PREFIX)
    denoiser = group(keys.DENOISER, keys.DIFFUSION_PREFIX)
    shot = measure.shot_size(projection, config)
    latent = measure.latent_shape(denoiser, config, shot)

    tuned = Shapes(keys.renamed(predictor.tensors, keys.PREDICTOR), predictor.what)
    _ = tuned["model.embed_tokens.weight"], tuned["lm_head.weight"]  # the base lacks their new rows
    needed = {
        sources.MISTRAL: _lacks_base(tuned),
        sources.VAE: not any(key.startswith(keys.VAE_PREFIX) for key in decoder.tensors),
        sources.TOKENIZER: True,
    }
    supplier.get(*(extra for extra, lacking in needed.items() if lacking))
    if needed[sources.MISTRAL]:
        base = _opened(supplier.paths[sources.MISTRAL], keys.PREDICTOR)
        tuned = Shapes(base.tensors | tuned.tensors, f"{tuned.what} with {base.what}")
    vae = group(keys.VAE, keys.VAE_PREFIX, sources.VAE)

    spec = replace(
        about,
        shot=shot,
        predictor=measure.predictor_size(tuned, predictor_config),
        denoiser=measure.denoiser_size(denoiser, config),
        latent=latent,
        codec=measure.vae_size(vae, config),
    )
    spec, encoders = _plan_encoders(
        spec,
        group(keys.T5, keys.T5_PREFIX, sources.T5),
        group(keys.OPEN_CLIP, keys.CLIP_PREFIX, sources.CLIP),
        config,
    )
    return spec, [
        Conversion(parts.PROJECTION, projection),
        Conversion(parts.PREDICTOR, tuned, convert.convert_predictor),
        Conversion(parts.DENOISER, denoiser, convert.convert_denoiser),
        Conversion(parts.CODEC, vae),
        *encoders,
    ]


def missing_encoders(world: World) -> list[Extra]:
    present = {
        sources.T5: world.has(parts.TEXT_ENCODER),
        sources.T5_TOKENIZER: (world.folder / ACTION_TOKENIZER).exists(),
        sources.CLIP: world.has(parts.IMAGE_ENCODER),
    }
    return [extra for extra, there in present.items() if not there]


def add_encoders(world: World, supplier: Supplier) -> Imported:
    """Gives a world what Encode Shot needs."""
    missing = missing_encoders(world)
    paths = dict(zip(missing, supplier.get(*missing), strict=True))
    t5, clip = (
        _opened(paths[extra], table) if extra in paths else Shapes({}, "")
        for extra, table in ((sources.T5, keys.T5), (sources.CLIP, keys.OPEN_CLIP))
    )
    spec, conversions = _plan_encoders(world.spec, t5, clip, {})
    if sources.T5_TOKENIZER in paths:
        _copy_action_tokenizer(paths[sources.T5_TOKENIZER], world.folder)
    staging = world.folder / ".importing"
    shutil.rmtree(staging, ignore_errors=True)
    try:
        ignored = _write_parts(staging, spec, conversions, supplier.progress)
        write_record(world.folder / SPEC_FILE, spec)
        with explained_write_errors(world.folder):
            for conversion in conversions:
                for shard in reversed(shard_paths(staging, conversion.part.name)):  # see World.has
                    replace_patiently(shard, world.folder / shard.name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    return Imported(World.open(world.folder), ignored)


def _plan_encoders(
    spec: WorldSpec, t5: Shapes, clip: Shapes, config: Config
) -> tuple[WorldSpec, list[Conversion]]:
    conversions = []
    if t5.tensors:
        spec = replace(spec, text_encoder=measure.text_encoder_size(t5))
        conversions.append(Conversion(parts.TEXT_ENCODER, t5))
    if clip.tensors:
        spec = replace(spec, image_encoder=measure.image_encoder_size(clip, config))
        conversions.append(Conversion(parts.IMAGE_ENCODER, clip, convert.convert_clip))
    return spec, conversions


def _opened(path: Path, table: keys.Table) -> Shapes:
    if not (tensors := keys.renamed(open_checkpoint(path), table)):
        raise AnimeGamerError(f"{path} holds some other model. Check that it is the right file.")
    return Shapes(tensors, str(path))


def _lacks_base(tuned: Shapes) -> bool:
    layers = [
        "model.norm",
        *(key.removesuffix(".A") for key in tuned.tensors if key.endswith(".A")),
    ]
    return any(f"{layer}.weight" not in tuned.tensors for layer in layers)


def _require_empty(out: Path) -> None:
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise AnimeGamerError(f"{out} is there already. Choose a new folder for the world.")


def _copy_action_tokenizer(path: Path, folder: Path) -> None:
    path = path / "spiece.model" if path.is_dir() else path
    Tokenizer(path)
    write_bytes(folder / ACTION_TOKENIZER, path.read_bytes())


def _write_parts(
    folder: Path, spec: WorldSpec, conversions: Sequence[Conversion], progress: Progress
) -> list[str]:
    checked = [(conversion, *conversion.check(spec)) for conversion in conversions]
    dtypes = [_storage_dtype(conversion, wanted) for conversion, wanted, _ in checked]
    counts = [sum(tensor.numel() for tensor in wanted.values()) for _, wanted, _ in checked]
    total = sum(count * dtype.itemsize for count, dtype in zip(counts, dtypes, strict=True))
    require_space(folder, total, "The world")
    done = 0

    def stream(conversion: Conversion, wanted: Tensors, dtype: torch.dtype) -> convert.Stream:
        nonlocal done
        for key, tensor in conversion.converter(conversion.source.tensors):
            if key in wanted:
                done += tensor.numel() * dtype.itemsize
                progress(f"Converting the {conversion.part.name}", done, total)
                yield key, tensor.to(dtype)

    for (conversion, wanted, _), dtype in zip(checked, dtypes, strict=True):
        save_shards(folder, conversion.part.name, stream(conversion, wanted, dtype))
    return [key for _, _, ignored in checked for key in ignored]


def _storage_dtype(conversion: Conversion, wanted: Tensors) -> torch.dtype:
    if sum(tensor.numel() for tensor in wanted.values()) * torch.float32.itemsize < SMALL_BYTES:
        return torch.float32
    stored = max(conversion.source.tensors.values(), key=Tensor.numel).dtype
    return stored if stored in (torch.float16, torch.bfloat16) else conversion.part.half


def _preview(world: World) -> tuple[tuple[float, float, float], ...]:
    generator = torch.Generator().manual_seed(0)
    flat_colours = torch.randn(48, 1, world.spec.latent.channels, 1, 1, generator=generator)
    return fit_preview(world.load(parts.CODEC), flat_colours.expand(-1, -1, -1, 2, 2))
