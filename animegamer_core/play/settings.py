"""The choices that the command line offers for playing a script."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ..director.director import Director
from ..models.sizes import RepresentationReading
from ..sampling.qualities import SamplerOverrides
from ..story.reply import Reply
from ..story.stats import MAX_HISTORY_TURNS, StatRules
from ..weights.control import ControlModel


@dataclass(frozen=True)
class PlaySettings:
    seed: int = 0
    quality: str = "auto"
    history: int = MAX_HISTORY_TURNS  # how many earlier turns the predictor reads
    reading: RepresentationReading = "last positions"  # of the predictor's output
    flow_table: str = "standard"  # names the table from motion levels to optical flow
    rules: StatRules = field(default_factory=StatRules)
    retake: str = ""  # the numbers of the turns to draw again, such as '2, 5-7'
    final: str = ""  # the numbers of the turns to draw at final quality
    overrides: SamplerOverrides = field(default_factory=SamplerOverrides)
    director: Director | None = None  # rewords each shot before it is predicted
    on_reply: Callable[[str, Reply], None] | None = None  # is given each command and its reply
    control: ControlModel | None = None  # replaces the world's own control model
