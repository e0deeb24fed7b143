"""The nodes. Each converts its sockets and calls `animegamer_core`."""

from comfy_api.latest import ComfyExtension, io

from .cast import ApplyCast, CastLora, CastRegions, CastSheet
from .characters import LoadCharacter
from .clips import DecodeShot, EncodeShot, MotionConditioning
from .directing import DirectorPrompt, DirectorReply, DirectTurn, LoadDirector
from .exports import ExportStory, StoryVideo, TurnFrames
from .host import consent, desk, folders, library
from .life import Autoplay, LifeRules
from .loop import LoopClose, LoopOpen
from .scripts import LineField, Script
from .start_frames import PickedStill, StartFrame
from .stories import RecordTurn, Story
from .training import MakeDataset, TrainCharacter
from .turns import PredictTurn, UpdateStats
from .worlds import LoadWorld, WorldModels


class AnimeGamer(ComfyExtension):
    async def on_load(self) -> None:
        folders.prepare()
        for routes in (consent, desk, library):
            routes.add_routes()

    async def get_node_list(self) -> list[type[io.ComfyNode]]:
        return [
            *(LoadWorld, WorldModels),
            *(LoadCharacter, MakeDataset, TrainCharacter),
            *(Story, RecordTurn),
            *(Script, LineField),
            *(PredictTurn, UpdateStats),
            *(EncodeShot, MotionConditioning, DecodeShot),
            *(LoopOpen, LoopClose),
            *(ExportStory, StoryVideo, TurnFrames),
            *(LoadDirector, DirectTurn, DirectorPrompt, DirectorReply, Autoplay, LifeRules),
            *(CastSheet, CastLora, ApplyCast, CastRegions, StartFrame, PickedStill),
        ]
