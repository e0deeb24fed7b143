"""The nodes. Each converts its sockets and calls `animegamer_core`."""

import logging

from comfy_api.latest import ComfyExtension, io

from ..animegamer_core.errors import AnimeGamerError
from .bvh import LoadBvh, SaveBvh
from .cast import ApplyCast, CastRegions
from .character_card import LoadCharacterCard
from .characters import LoadCharacter
from .clips import EncodeShot, MotionConditioning
from .directing import DirectTurn, LoadDirector
from .doctor import Doctor
from .drawing import ContinueShot, DecodeShot
from .exports import ExportStory, StoryVideo, TurnFrames
from .external_llm import DirectorPrompt, DirectorReply
from .host import consent, folders, language_models
from .host import live as live_routes
from .layouts import LayoutNode
from .life import Autoplay, LifeRules
from .live import LivePlay
from .loop import replaced_files
from .loops import LoopClose, LoopOpen
from .motion import GenerateMotion, RenderPose
from .panel_director import PanelDirector
from .prompts import WriteShotPrompt
from .reference_picture import ReferencePicture
from .routes import animatic, card_edits, panel, picks, review
from .routes import exports as export_routes
from .routes import facts as fact_routes
from .routes import layouts as layout_routes
from .routes import scenarios as scenario_routes
from .routes import sheets as sheet_routes
from .routes import stories as story_routes
from .routes import takes as take_routes
from .scenarios import ReadScenario
from .scripts import LineField, ReadScript
from .sheets import (
    CastLora,
    CastSheet,
    LocationSheet,
    OutfitSheet,
    PropSheet,
    ReadSheets,
    StyleSheet,
)
from .shot_conditioning import ShotConditioning
from .start_frames import PickedStill, StartFrame
from .steering import ApplyControl, KeyTrack, LoadControl
from .stories import OpenStory, RecordTurn
from .training import MakeDataset, MakePlaceDataset, TrainCharacter, TrainPlace
from .turns import PredictTurn, UpdateStats
from .visitors import ExtractCharacter
from .worlds import LoadWorld, WorldModels


class AnimeGamer(ComfyExtension):
    async def on_load(self) -> None:
        folders.prepare_folders()
        route_modules = (
            consent,
            animatic,
            panel,
            card_edits,
            picks,
            review,
            sheet_routes,
            story_routes,
            export_routes,
            take_routes,
            layout_routes,
            fact_routes,
            scenario_routes,
            live_routes,
        )
        watchers = replaced_files.watch_prompts, language_models.release_director_on_free
        for set_up in (*watchers, *(each.add_routes for each in route_modules)):
            try:
                set_up()
            except AnimeGamerError as error:  # If this went further, ComfyUI would drop every node.
                logging.error("%s", error)

    async def get_node_list(self) -> list[type[io.ComfyNode]]:
        return [
            *(LoadWorld, WorldModels),
            *(LoadCharacter, MakeDataset, TrainCharacter, ExtractCharacter),
            *(MakePlaceDataset, TrainPlace),
            *(OpenStory, RecordTurn),
            *(ReadScript, LineField),
            *(PredictTurn, UpdateStats),
            *(EncodeShot, MotionConditioning, DecodeShot),
            *(LoopOpen, LoopClose),
            *(ExportStory, StoryVideo, TurnFrames),
            *(LoadDirector, DirectTurn, DirectorPrompt, DirectorReply, Autoplay, LifeRules),
            *(ReadSheets, CastSheet, OutfitSheet, LocationSheet, PropSheet, StyleSheet, CastLora),
            ReadScenario,
            LoadCharacterCard,
            WriteShotPrompt,
            *(ShotConditioning, ApplyCast, CastRegions, StartFrame, PickedStill),
            LayoutNode,
            PanelDirector,
            Doctor,
            ReferencePicture,
            *(ContinueShot, LoadControl, KeyTrack, ApplyControl, LivePlay),
            *(GenerateMotion, LoadBvh, SaveBvh, RenderPose),
        ]
