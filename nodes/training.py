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
from .host.reporter import ProgressReporter, show_status
from .host.runtime import HostedWorld
from .sockets import DATASET, MAX_SEED, NONE_CHOICE, TRAINING_CATEGORY, WORLD, world_input


def _name_input(subject: str) -> io.Input:
    return io.String.Input(
        "name",
        default="",
        tooltip=f"The name of the {subject}, as you will write it in your scripts.",
    )


class MakeDataset(io.ComfyNode):
    # Add no widget here. Saved workflows have the upload button's value in the next position.
    subject, title = "character", "Make Dataset"
    labels_hint = "Write who does what and where, on one line for each scene."

    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            f"AnimeGamer{cls.title.replace(' ', '')}",
            cls.title,
            TRAINING_CATEGORY,
            description=f"Cuts footage of a {cls.subject} into labelled clips for Train "
            f"{cls.subject.title()}. It shows the clips on a contact sheet, and saves their labels "
            "in a table that you can correct.",
            is_output_node=True,
            inputs=[
                world_input(),
                io.Combo.Input(
                    "footage",
                    training.footage_names(),
                    # web/upload_button.js adds the button. ComfyUI's own hides the contact sheet.
                    tooltip="The footage to learn from. Upload a video or a GIF, or choose a "
                    "folder of videos, GIFs and stills in ComfyUI's input folder.",
                ),
                _name_input(cls.subject),
                io.String.Input(
                    "labels",
                    multiline=True,
                    dynamic_prompts=False,
                    placeholder=f"{cls.labels_hint} Or leave it empty.",
                    tooltip="What the footage shows, as one line for each scene or clip, or as a "
                    "table. If you leave it empty, a .txt or .csv file with the footage's name is "
                    "read.",
                ),
                io.Combo.Input(
                    "labeller",
                    [NONE_CHOICE, *language_models.model_names(language_models.LABELLER_REPOS)],
                    tooltip="A vision-language model that writes labels for the clips that have "
                    "none. Choose 'none' to do without. If the model is not in models/LLM, you are "
                    "asked before it is downloaded.",
                ),
                io.Combo.Input(
                    "fit",
                    list(get_args(FitMode)),
                    tooltip="How footage is fitted to the frame size that the model draws: 'crop' "
                    "fills the frame, and 'pad' keeps the whole picture.",
                ),
            ],
            outputs=[
                DATASET.Output(
                    "dataset", "dataset", f"The labelled clips, for Train {cls.subject.title()}."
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
        show_status("The dataset is ready.")
        table_note = (
            "To correct a label, edit the table "
            f"{views.output_path_text(dataset_folder / TABLE_FILE)}."
        )
        notes = views.notes([*dataset_record.summary(), table_note])
        return io.NodeOutput(
            dataset_folder, ui=notes | views.picture_view(dataset_folder / CONTACT_SHEET_FILE)
        )


class MakePlaceDataset(MakeDataset):
    subject, title = "place", "Make Place Dataset"
    labels_hint = "Write the time of day, on one line for each picture."


class TrainCharacter(io.ComfyNode):
    subject, dataset_node = "character", MakeDataset.title

    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            f"AnimeGamerTrain{cls.subject.title()}",
            f"Train {cls.subject.title()}",
            TRAINING_CATEGORY,
            description=f"Teaches a world a new {cls.subject} from a dataset, and saves the LoRA "
            "file in models/loras. If you cancel, the next Run goes on from where it stopped.",
            is_output_node=True,
            inputs=[
                world_input(),
                DATASET.Input(
                    "dataset",
                    tooltip=f"The labelled clips to train the LoRA on, from {cls.dataset_node}.",
                ),
                _name_input(cls.subject),
                io.Int.Input(
                    "steps",
                    min=0,
                    max=10**6,
                    tooltip="How many steps to train the decoder, which draws the clips. The rest "
                    "of the training grows in proportion. Leave it at 0 for the world's default.",
                ),
                io.Int.Input(
                    "rank",
                    min=0,
                    max=256,
                    tooltip="The rank of the LoRA. A higher rank can learn more detail, and makes "
                    "a larger file. Leave it at 0 for the world's default.",
                ),
                io.Int.Input(
                    "seed",
                    min=0,
                    max=MAX_SEED,
                    control_after_generate=io.ControlAfterGenerate.fixed,
                    tooltip="The random seed for training. Another seed trains a slightly "
                    "different LoRA from the same clips.",
                ),
                io.Boolean.Input(
                    "decoder_only",
                    default=False,
                    optional=True,
                    tooltip=f"Whether to train only how the {cls.subject} looks, and not the model "
                    "that works out what happens in a shot. Turn it on for Tencent's worlds on a "
                    "GPU with less than 24 GB.",
                ),
            ],
            outputs=[
                WORLD.Output(
                    "world",
                    "world",
                    f"The world with this {cls.subject} added. Connect it to every node that takes "
                    "a world.",
                )
            ],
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
        show_status("Training is finished.")
        character = load_character(lora_path, job.world)
        notes = [
            f"{character.name} is trained, on {len(job.cast.instructions)} clips",
            f"To use it later, choose {folders.PACK_SUBFOLDER}/{lora_path.name} in Load Character.",
            f"Sample clips are in {views.output_path_text(training_result.folder)}.",
        ]
        ui = views.notes(notes) | views.picture_view(training_result.plot)
        return io.NodeOutput(hosted_world.with_character(character, replacing=True), ui=ui)


class TrainPlace(TrainCharacter):
    subject, dataset_node = "place", MakePlaceDataset.title
