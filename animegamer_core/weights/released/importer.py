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
    replace_with_retries,
    require_space,
    write_bytes,
    write_record,
)
from ...progress import Progress
from .. import parts
from ..parts import SMALL_PART_BYTES, WorldPart, stored_tensors
from ..preview import fit_preview
from ..spec import WorldSpec
from ..tensor_files import shard_paths
from ..tensors import check_shapes, save_shards
from ..tokenizer import ACTION_TOKENIZER, PREDICTOR_TOKENIZER, Tokenizer
from ..world import SPEC_FILE, World, shot_space
from . import convert, key_tables, measure, preflight, sources
from .catalogue import REPO, PublishedWorld, lacks_mistral, main_character_name
from .checkpoints import DOWNLOAD_AGAIN, Tensors, open_checkpoint, read_config
from .measure import CheckpointShapes, Config
from .sources import Component, ComponentFetcher, ReleaseFiles

_EXAMPLES = (
    "Character: {}; Motion: slowly walk; Background: day street.",
    "Character: {}; Motion: quickly run; Background: day meadow.",
    "Character: {}; Motion: peacefully sleep; Background: night room.",
)
_PREFIX_IN_DECODER = {
    sources.VAE: key_tables.VAE_PREFIX,
    sources.T5: key_tables.T5_PREFIX,
    sources.CLIP: key_tables.CLIP_PREFIX,
}


@dataclass(frozen=True)
class PartConversion:
    part: WorldPart[nn.Module]
    source: CheckpointShapes
    converter: convert.Converter = convert.pass_through

    def check(self, spec: WorldSpec) -> tuple[Tensors, list[str]]:
        """Converts on the meta device, and returns the checked tensors and the unknown keys."""
        meta_tensors = {key: tensor.to("meta") for key, tensor in self.source.tensors.items()}
        converted_tensors = dict(self.converter(meta_tensors))
        expected_tensors = stored_tensors(self.part.build_empty(spec))
        part_tensors = {
            key: tensor for key, tensor in converted_tensors.items() if key in expected_tensors
        }
        check_shapes(part_tensors, expected_tensors, self.source.source_name, DOWNLOAD_AGAIN)
        return part_tensors, [
            f"{self.part.name}: {key}" for key in converted_tensors if key not in expected_tensors
        ]


@dataclass(frozen=True)
class ImportedWorld:
    world: World
    ignored_keys: list[str]  # tensors that AnimeGamer's original code skips too


def import_published(
    published: PublishedWorld,
    out: Path,
    fetcher: ComponentFetcher,
    announce: Callable[[list[str]], None] = lambda notice: None,
    later_components: Sequence[Component] = (),
) -> ImportedWorld:
    """`later_components` are those that the caller will add, and are checked with the rest."""
    _require_empty(out)
    if not fetcher.downloads:
        raise AnimeGamerError(
            f"The world {published.name} has to be downloaded. Leave out --offline, which forbids "
            "downloads."
        )
    files = published.hub_files(fetcher.progress)
    announce(published.download_notice(files, fetcher.downloads))
    fetcher.download(tokenizers := [file for file in files if file.path.endswith(".model")])
    for path in (file.local_path(fetcher.downloads) for file in tokenizers):
        if sources.is_mistral_tokenizer(path):
            fetcher.paths.setdefault(sources.TOKENIZER, path)
    # Whether the decoder's file holds the VAE is known only once it is here.
    components = [sources.TOKENIZER, sources.VAE, *[sources.MISTRAL] * lacks_mistral(files)]
    files = [file for file in files if file not in tokenizers]
    preflight.check(fetcher, [*components, *later_components], out, files)
    fetcher.download(files)
    release = sources.find_release(fetcher.downloads / REPO, published.name_pattern)
    return import_release(release, out, fetcher, published.name)


def import_release(
    release: ReleaseFiles,
    out: Path,
    fetcher: ComponentFetcher,
    name: str,
    later_components: Sequence[Component] = (),
) -> ImportedWorld:
    _require_empty(out)
    examples = tuple(
        example.format(main_character_name(release.predictor.parent.name)) for example in _EXAMPLES
    )
    base_spec = WorldSpec(name=name, description="Tencent's AnimeGamer.", examples=examples)
    fetcher.paths = release.components | fetcher.paths
    predictor, decoder = (
        CheckpointShapes(open_checkpoint(path), str(path))
        for path in (release.predictor, release.decoder)
    )
    components = _lacking_components(predictor, decoder, later_components)
    source_bytes = release.predictor.stat().st_size + release.decoder.stat().st_size
    preflight.check(fetcher, components, out, local_bytes=source_bytes)
    spec, conversions = plan_world(
        predictor,
        decoder,
        read_config(release.predictor.parent),
        read_config(release.decoder.parent) or read_config(release.decoder.parents[1]),
        fetcher,
        base_spec,
    )
    (tokenizer_path,) = fetcher.get(sources.TOKENIZER)

    staging_folder = out.with_name(f".{out.name}.importing")
    shutil.rmtree(staging_folder, ignore_errors=True)
    try:
        ignored_keys = _write_parts(staging_folder, spec, conversions, fetcher.progress)
        write_bytes(staging_folder / PREDICTOR_TOKENIZER, tokenizer_path.read_bytes())
        if sources.T5_TOKENIZER in fetcher.paths:
            _copy_action_tokenizer(fetcher.paths[sources.T5_TOKENIZER], staging_folder)
        preview = _fit_preview_factors(World(staging_folder, spec))
        spec = replace(spec, shot_space=shot_space(staging_folder), preview=preview)
        write_record(staging_folder / SPEC_FILE, spec)
        with explained_write_errors(out):
            if out.exists():
                out.rmdir()
            replace_with_retries(staging_folder, out)
    finally:
        shutil.rmtree(staging_folder, ignore_errors=True)
    return ImportedWorld(World.open(out), ignored_keys)


def plan_world(
    predictor: CheckpointShapes,
    decoder: CheckpointShapes,
    predictor_config: Config,
    decoder_config: Config,
    fetcher: ComponentFetcher,
    base_spec: WorldSpec,
) -> tuple[WorldSpec, list[PartConversion]]:
    def network_tensors(
        rules: key_tables.RenameRules, prefix: str, component: Component | None = None
    ) -> CheckpointShapes:
        """Returns one network's tensors from the decoder's file, or else from its own file."""
        tensors = key_tables.rename_keys(decoder.tensors, rules, prefix)
        if not tensors and component in fetcher.paths:
            return _open_renamed(fetcher.paths[component], rules)
        return CheckpointShapes(tensors, decoder.source_name)

    projection = network_tensors(key_tables.PROJECTION, key_tables.DIFFUSION_PREFIX)
    denoiser = network_tensors(key_tables.DENOISER, key_tables.DIFFUSION_PREFIX)
    representation_size = measure.shot_size(projection, decoder_config)
    latent = measure.latent_shape(denoiser, decoder_config, representation_size)

    predictor_tensors = _renamed_predictor(predictor)
    fetcher.get(*(lacking_components := _lacking_components(predictor, decoder)))
    if sources.MISTRAL in lacking_components:
        base_weights = _open_renamed(fetcher.paths[sources.MISTRAL], key_tables.PREDICTOR)
        predictor_tensors = CheckpointShapes(
            base_weights.tensors | predictor_tensors.tensors,
            f"{predictor_tensors.source_name} with {base_weights.source_name}",
        )
    vae = network_tensors(key_tables.VAE, key_tables.VAE_PREFIX, sources.VAE)

    spec = replace(
        base_spec,
        shot=representation_size,
        predictor=measure.predictor_size(predictor_tensors, predictor_config),
        denoiser=measure.denoiser_size(denoiser, decoder_config),
        latent=latent,
        codec=measure.vae_size(vae, decoder_config),
    )
    spec, encoders = _plan_encoders(
        spec,
        network_tensors(key_tables.T5, key_tables.T5_PREFIX, sources.T5),
        network_tensors(key_tables.OPEN_CLIP, key_tables.CLIP_PREFIX, sources.CLIP),
        decoder_config,
    )
    return spec, [
        PartConversion(parts.PROJECTION, projection),
        PartConversion(parts.PREDICTOR, predictor_tensors, convert.convert_predictor),
        PartConversion(parts.DENOISER, denoiser, convert.convert_denoiser),
        PartConversion(parts.CODEC, vae),
        *encoders,
    ]


def missing_encoders(world: World) -> list[Component]:
    has_component = {
        sources.T5: world.has(parts.TEXT_ENCODER),
        sources.T5_TOKENIZER: (world.folder / ACTION_TOKENIZER).exists(),
        sources.CLIP: world.has(parts.IMAGE_ENCODER),
    }
    return [component for component, is_present in has_component.items() if not is_present]


def add_encoders(world: World, fetcher: ComponentFetcher) -> ImportedWorld:
    """Gives a world the text and image encoders that Encode Shot needs."""
    missing_components = missing_encoders(world)
    preflight.check(fetcher, missing_components, world.folder)
    paths = dict(zip(missing_components, fetcher.get(*missing_components), strict=True))
    t5, clip = (
        _open_renamed(paths[component], rules) if component in paths else CheckpointShapes({}, "")
        for component, rules in ((sources.T5, key_tables.T5), (sources.CLIP, key_tables.OPEN_CLIP))
    )
    spec, conversions = _plan_encoders(world.spec, t5, clip, {})
    if sources.T5_TOKENIZER in paths:
        _copy_action_tokenizer(paths[sources.T5_TOKENIZER], world.folder)
    staging_folder = world.folder / ".importing"
    shutil.rmtree(staging_folder, ignore_errors=True)
    try:
        ignored_keys = _write_parts(staging_folder, spec, conversions, fetcher.progress)
        write_record(world.folder / SPEC_FILE, spec)
        with explained_write_errors(world.folder):
            for conversion in conversions:
                # The first shard moves last, because `World.has` looks for it.
                for shard in reversed(shard_paths(staging_folder, conversion.part.name)):
                    replace_with_retries(shard, world.folder / shard.name)
    finally:
        shutil.rmtree(staging_folder, ignore_errors=True)
    return ImportedWorld(World.open(world.folder), ignored_keys)


def _plan_encoders(
    spec: WorldSpec, t5: CheckpointShapes, clip: CheckpointShapes, config: Config
) -> tuple[WorldSpec, list[PartConversion]]:
    conversions = []
    if t5.tensors:
        spec = replace(spec, text_encoder=measure.text_encoder_size(t5))
        conversions.append(PartConversion(parts.TEXT_ENCODER, t5))
    if clip.tensors:
        spec = replace(spec, image_encoder=measure.image_encoder_size(clip, config))
        conversions.append(PartConversion(parts.IMAGE_ENCODER, clip, convert.convert_clip))
    return spec, conversions


def _open_renamed(path: Path, rules: key_tables.RenameRules) -> CheckpointShapes:
    if not (tensors := key_tables.rename_keys(open_checkpoint(path), rules)):
        raise AnimeGamerError(f"{path} holds some other model. Check that it is the right file.")
    return CheckpointShapes(tensors, str(path))


def _renamed_predictor(predictor: CheckpointShapes) -> CheckpointShapes:
    tensors = CheckpointShapes(
        key_tables.rename_keys(predictor.tensors, key_tables.PREDICTOR), predictor.source_name
    )
    # Indexing raises if a key is missing. Mistral's own copies lack the added tokens' rows.
    _ = tensors["model.embed_tokens.weight"], tensors["lm_head.weight"]
    return tensors


def _lacking_components(
    predictor: CheckpointShapes, decoder: CheckpointShapes, encoders: Sequence[Component] = ()
) -> list[Component]:
    """Returns what Tencent's two files lack, of the components for play and of `encoders`."""
    is_inside = {
        component: any(key.startswith(prefix) for key in decoder.tensors)
        for component, prefix in _PREFIX_IN_DECODER.items()
    }
    is_inside[sources.MISTRAL] = not _lacks_base_weights(_renamed_predictor(predictor))
    wanted_components = sources.MISTRAL, sources.VAE, sources.TOKENIZER, *encoders
    return [component for component in wanted_components if not is_inside.get(component)]


def _lacks_base_weights(predictor_tensors: CheckpointShapes) -> bool:
    layers = [
        "model.norm",
        *(key.removesuffix(".A") for key in predictor_tensors.tensors if key.endswith(".A")),
    ]
    return any(f"{layer}.weight" not in predictor_tensors.tensors for layer in layers)


def _require_empty(out: Path) -> None:
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise AnimeGamerError(f"{out} is there already. Choose a new folder for the world.")


def _copy_action_tokenizer(path: Path, folder: Path) -> None:
    path = sources.t5_tokenizer_file(path)
    Tokenizer(path)  # Loading refuses a damaged file before it is copied.
    write_bytes(folder / ACTION_TOKENIZER, path.read_bytes())


def _write_parts(
    folder: Path, spec: WorldSpec, conversions: Sequence[PartConversion], progress: Progress
) -> list[str]:
    checked_parts = [(conversion, *conversion.check(spec)) for conversion in conversions]
    dtypes = [
        _storage_dtype(conversion, part_tensors) for conversion, part_tensors, _ in checked_parts
    ]
    weight_counts = [
        sum(tensor.numel() for tensor in part_tensors.values())
        for _, part_tensors, _ in checked_parts
    ]
    total_bytes = sum(
        count * dtype.itemsize for count, dtype in zip(weight_counts, dtypes, strict=True)
    )
    require_space(folder, total_bytes, "The world")
    done_bytes = 0

    def convert_part(
        conversion: PartConversion, part_tensors: Tensors, dtype: torch.dtype
    ) -> convert.TensorStream:
        nonlocal done_bytes
        for key, tensor in conversion.converter(conversion.source.tensors):
            if key in part_tensors:
                done_bytes += tensor.numel() * dtype.itemsize
                progress(f"Converting the {conversion.part.name}", done_bytes, total_bytes)
                yield key, tensor.to(dtype)

    for (conversion, part_tensors, _), dtype in zip(checked_parts, dtypes, strict=True):
        save_shards(folder, conversion.part.name, convert_part(conversion, part_tensors, dtype))
    return [key for _, _, ignored_keys in checked_parts for key in ignored_keys]


def _storage_dtype(conversion: PartConversion, part_tensors: Tensors) -> torch.dtype:
    if (
        sum(tensor.numel() for tensor in part_tensors.values()) * torch.float32.itemsize
        < SMALL_PART_BYTES
    ):
        return torch.float32
    source_dtype = max(conversion.source.tensors.values(), key=Tensor.numel).dtype
    return (
        source_dtype
        if source_dtype in (torch.float16, torch.bfloat16)
        else conversion.part.half_dtype
    )


def _fit_preview_factors(world: World) -> tuple[tuple[float, float, float], ...]:
    generator = torch.Generator().manual_seed(0)
    flat_colours = torch.randn(48, 1, world.spec.latent.channels, 1, 1, generator=generator)
    return fit_preview(world.load(parts.CODEC), flat_colours.expand(-1, -1, -1, 2, 2))
