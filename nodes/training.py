"""Nodes that turn footage into a character or a place."""

from dataclasses import replace
from pathlib import Path
from typing import get_args

from comfy_api.latest import io

from ..animegamer_core.footage.dataset_builder import DatasetOptions, make_dataset
from ..animegamer_core.footage.record import CONTACT_SHEET_FILE
from ..animegamer_core.media.streams import FitMode
from ..animegamer_core.script.instruction import checked_name
from ..animegamer_core.story.clip_table import TABLE_FILE
from ..animegamer_core.training.character.job import CharacterJob
from ..animegamer_core.training.character.plan import default_plan
from ..animegamer_core.weights.lora.character_file import load_character
from .compat import model_management
from .host import folders, language_models, published_worlds, training, views
from .host.reporter import ProgressReporter
from .host.runtime import HostedWorld
from .sockets import CHARACTERS_CATEGORY, DATASET, MAX_SEED, NONE_CHOICE, WORLD, world_input


def _name_input(subject: str) -> io.Input:
    return io.String.Input(
        "name", default="", tooltip=f"The name of the {subject}, as scripts will write it."
    )


class MakeDataset(io.ComfyNode):
    # Add no widget here. Saved workflows have the upload button's value in the next position.
    subject, title = "character", "Make Dataset"
    labels_hint = "Who does what where, a line for each scene."

    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            f"AnimeGamer{cls.title.replace(' ', '')}",
            cls.title,
            CHARACTERS_CATEGORY,
            description=f"Cuts footage of a {cls.subject} into labelled clips, with a table to "
            "correct and a contact sheet.",
            is_output_node=True,
            inputs=[
                world_input(),
                io.Combo.Input(
                    "footage",
                    training.footage_names(),
                    upload=io.UploadType.video,
                    tooltip="A video or a GIF in the input folder, or a folder there of videos, "
                    "GIFs and stills.",
                ),
                _name_input(cls.subject),
                io.String.Input(
                    "labels",
                    multiline=True,
                    dynamic_prompts=False,
                    placeholder=f"{cls.labels_hint} Or leave it empty.",
                    tooltip="What the footage shows: a line for each scene or clip, or a table. "
                    "If it is empty, a .txt or .csv beside the footage is used.",
                ),
                io.Combo.Input(
                    "labeller",
                    [NONE_CHOICE, *language_models.model_names(language_models.LABELLER_REPOS)],
                    tooltip="A vision-language model for the clips that have no label: a folder "
                    "in models/LLM, or one that asks before it downloads.",
                ),
                io.Combo.Input(
                    "fit",
                    list(get_args(FitMode)),
                    tooltip="How footage is fitted to the world's frames: 'crop' fills the frame, "
                    "and 'pad' keeps the whole picture.",
                ),
            ],
            outputs=[
                DATASET.Output(
                    "dataset", "dataset", f"The dataset, for Train {cls.subject.title()}."
                )
            ],
        )

    @classmethod
    def validate_inputs(cls, footage: str | None = None, labeller: str | None = None) -> bool:
        return True  # `execute` explains what is missing, and takes either kind of slash

    @classmethod
    def fingerprint_inputs(cls, name: str | None = None, **others: object) -> str:
        return training.footage_fingerprint(name or "", str(others.get("footage") or ""))

    @classmethod
    def execute(
        cls,
        world: HostedWorld,
        footage: str,
        name: str,
        labels: str,
        labeller: str,
        fit: FitMode,
    ) -> io.NodeOutput:
        hosted_world = world
        footage_path, dataset_folder = training.footage_path(footage), training.dataset_folder(name)
        labeller_path = ""
        if labeller != NONE_CHOICE:
            labeller_path = str(
                language_models.folder_of(labeller, "labeller", language_models.LABELLER_REPOS)
            )
            model_management.unload_all_models()
        options = DatasetOptions(
            name,
            labels,
            labeller_path,
            fit,
            model_management.get_torch_device(),
            is_place=cls.subject == "place",
        )
        dataset_record = make_dataset(
            hosted_world.world, footage_path, dataset_folder, options, ProgressReporter()
        )
        table_note = f"The table is {views.output_path_text(dataset_folder / TABLE_FILE)}."
        notes = views.notes([*dataset_record.summary(), table_note])
        return io.NodeOutput(
            dataset_folder, ui=notes | views.picture_view(dataset_folder / CONTACT_SHEET_FILE)
        )


class MakePlaceDataset(MakeDataset):
    subject, title = "place", "Make Place Dataset"
    labels_hint = "The time of day, a line for each picture."


class TrainCharacter(io.ComfyNode):
    subject, dataset_node = "character", MakeDataset.title

    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            f"AnimeGamerTrain{cls.subject.title()}",
            f"Train {cls.subject.title()}",
            CHARACTERS_CATEGORY,
            description=f"Trains a {cls.subject}'s LoRAs into models/loras. After a cancel, Run "
            "goes on from where it stopped.",
            is_output_node=True,
            inputs=[
                world_input(),
                DATASET.Input(
                    "dataset", tooltip=f"The clips to train on, from {cls.dataset_node}."
                ),
                _name_input(cls.subject),
                io.Int.Input(
                    "steps",
                    min=0,
                    max=10**6,
                    tooltip="How many steps the decoder phase trains for. The other phases keep "
                    "in proportion. 0 uses the world's default.",
                ),
                io.Int.Input(
                    "rank",
                    min=0,
                    max=256,
                    tooltip="The rank of each LoRA. 0 uses the world's default.",
                ),
                io.Int.Input(
                    "seed",
                    min=0,
                    max=MAX_SEED,
                    control_after_generate=io.ControlAfterGenerate.fixed,
                    tooltip="The training seed. Another seed trains another file.",
                ),
                io.Boolean.Input(
                    "decoder_only",
                    default=False,
                    optional=True,
                    tooltip=f"Trains only the {cls.subject}'s look, and not the predictor. Use "
                    "it for Tencent's worlds on a GPU with less than 24 GB.",
                ),
            ],
            outputs=[WORLD.Output("world", "world", f"The world with this {cls.subject} added.")],
        )

    @classmethod
    def execute(
        cls,
        world: HostedWorld,
        dataset: Path,
        name: str,
        steps: int,
        rank: int,
        seed: int,
        decoder_only: bool = False,
    ) -> io.NodeOutput:
        hosted_world, name, is_place = (
            world,
            checked_name(name, cls.subject),
            cls.subject == "place",
        )
        plan = default_plan(hosted_world.world, decoder_only, is_place).with_overrides(steps, rank)
        job = CharacterJob.read(hosted_world.world, dataset, name, plan, seed, is_place)
        job = replace(job, world=published_worlds.with_encoders(job.world))
        lora_path, training_result = training.train(job)
        character = load_character(lora_path, job.world)
        notes = [
            f"{character.name} is trained, on {len(job.cast.instructions)} clips",
            f"In Load Character, choose {folders.PACK_SUBFOLDER}/{lora_path.name}.",
            f"Sample clips are in {views.output_path_text(training_result.folder)}.",
        ]
        ui = views.notes(notes) | views.picture_view(training_result.plot)
        return io.NodeOutput(hosted_world.with_character(character, replacing=True), ui=ui)


class TrainPlace(TrainCharacter):
    subject, dataset_node = "place", MakePlaceDataset.title
