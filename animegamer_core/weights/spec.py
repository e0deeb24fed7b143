"""The contents of world.json, which holds everything about a world but its weights."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from ..models.sizes import (
    PALETTE_FRAMES_PER_LATENT,
    PIXELS_PER_LATENT,
    VAE_FRAMES_PER_LATENT,
    DenoiserSize,
    ImageEncoderSize,
    LatentShape,
    PaletteCodecSize,
    PredictorSize,
    RepresentationSize,
    TextEncoderSize,
    VaeSize,
)
from ..script.vocabulary import Vocabulary

WORLD_FORMAT_VERSION = 1

Quality = Literal["reference", "balanced", "draft", "fast"]
FlowTable = tuple[float, float, float, float, float]  # for motion levels 1 to 5

# AnimeGamer's inference script and its demo app use different tables.
FLOW_TABLES: dict[str, FlowTable] = {
    "standard": (0.5, 2.5, 10.0, 15.0, 40.0),
    "demo app": (0.5, 1.0, 5.0, 20.0, 40.0),
}


@dataclass(frozen=True, kw_only=True)
class WorldSpec:
    format: int = WORLD_FORMAT_VERSION
    name: str
    description: str = ""
    shot_space: str = ""  # Worlds with the same value understand each other's shot representations.
    # The size of a shot representation.
    shot: RepresentationSize = field(default_factory=RepresentationSize)
    text_encoder: TextEncoderSize = field(default_factory=TextEncoderSize)
    image_encoder: ImageEncoderSize = field(default_factory=ImageEncoderSize)
    predictor: PredictorSize = field(default_factory=PredictorSize)
    denoiser: DenoiserSize = field(default_factory=DenoiserSize)
    latent: LatentShape = field(default_factory=LatentShape)
    codec: Annotated[VaeSize | PaletteCodecSize, Field(discriminator="kind")] = field(
        default_factory=VaeSize
    )
    # Maps latent channels to RGB, with a bias as the last row.
    preview: tuple[tuple[float, float, float], ...] = ()
    fps: Annotated[int, Field(ge=1)] = 8
    display_scale: Annotated[int, Field(ge=1, le=16)] = 1
    flow_tables: dict[str, FlowTable] = field(default_factory=lambda: dict(FLOW_TABLES))
    # The typical flow from each frame to the next, by action and then by level.
    measured_flow: dict[str, dict[int, tuple[float, ...]]] = field(default_factory=dict)
    guidance: float = 6.0
    default_quality: Quality = "reference"
    vocabulary: Vocabulary | None = None  # None if the world takes any words
    # What each character looks like, for the director.
    descriptions: dict[str, str] = field(default_factory=dict)
    personalities: dict[str, str] = field(default_factory=dict)  # for the director's replies
    aliases: dict[str, tuple[str, ...]] = field(default_factory=dict)  # such as Chinese spellings
    examples: tuple[str, ...] = ()

    @property
    def frame_count(self) -> int:
        if isinstance(self.codec, PaletteCodecSize):
            return self.latent.frames * PALETTE_FRAMES_PER_LATENT
        return (self.latent.frames - 1) * VAE_FRAMES_PER_LATENT + 1

    @property
    def context_latent_count(self) -> int:
        """How many latent frames a continuation starts from.

        A VAE needs two, because its first latent holds a single frame and so no motion.
        """
        needed_count = 1 if isinstance(self.codec, PaletteCodecSize) else 2
        return min(needed_count, self.latent.frames - 1)

    @property
    def context_frame_count(self) -> int:
        return self.frame_count - self.new_frame_count

    @property
    def new_frame_count(self) -> int:
        """How many frames a continuation adds."""
        return (self.latent.frames - self.context_latent_count) * self.frames_per_latent

    @property
    def frames_per_latent(self) -> int:
        if isinstance(self.codec, PaletteCodecSize):
            return PALETTE_FRAMES_PER_LATENT
        return VAE_FRAMES_PER_LATENT

    @property
    def frames_per_chunk(self) -> int:
        """The fewest frames that the codec can add to a clip, which live play draws at a time."""
        return 1 if isinstance(self.codec, PaletteCodecSize) else VAE_FRAMES_PER_LATENT

    @property
    def chunk_shape(self) -> tuple[int, int, int]:
        """The channels, height and width of a chunk's latents."""
        channel_count = self.latent.channels * self.frames_per_chunk // self.frames_per_latent
        return channel_count, self.latent.height, self.latent.width

    @property
    def frame_size(self) -> tuple[int, int]:
        """A frame's height and width, before the display scale."""
        return self.latent.height * PIXELS_PER_LATENT, self.latent.width * PIXELS_PER_LATENT

    @property
    def denoiser_token_count(self) -> int:
        """The denoiser's sequence length for a clip: shot tokens plus latent patches."""
        latent_positions = self.latent.frames * self.latent.height * self.latent.width
        return self.shot.token_count + latent_positions // self.denoiser.patch**2

    def flow(self, motion_level: int, table_name: str = "") -> float:
        """Returns a motion level's optical flow. As in AnimeGamer, a level outside 1 to 5 is 5."""
        flow_by_level = self.flow_tables[table_name or next(iter(self.flow_tables))]
        return flow_by_level[motion_level - 1 if 1 <= motion_level <= 4 else -1]

    def action_text(self, motion: str) -> str:
        """Returns the text that the shot encoder is given for an instruction's Motion."""
        return self.vocabulary.action(motion) if self.vocabulary else motion
