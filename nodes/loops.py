"""The pair of nodes that plays a script. Whatever lies between them runs once for each shot."""

from copy import deepcopy
from dataclasses import replace

from comfy_api.latest import io

from ..animegamer_core.errors import AnimeGamerError
from ..animegamer_core.sampling.qualities import CUSTOM_QUALITY
from ..animegamer_core.script.shot_list import ShotList
from ..animegamer_core.story.inputs import keep_scenario
from ..animegamer_core.story.run import Run
from ..animegamer_core.story.scenario import Scenario, with_opening, with_starting_stats
from ..animegamer_core.story.story import Story
from ..animegamer_core.weights.fast import open_fast_lora
from ..animegamer_core.weights.world import World
from .compat import graph_utils
from .host import folders, workflows
from .loop.body import LoopBody
from .loop.expansion import LoopState
from .loop.fingerprint import LoopFingerprint
from .loop.graph import MASK_INPUT, ONLY_INPUT
from .loop.questions import with_questions_split
from .loop.repainting import check_can_repaint
from .loop.replaced_files import nodes_to_reload
from .loop.scenarios import check_can_be_won
from .loop.sounds import keep_script_sounds
from .sockets import LOOP, MAX_SEED, SCENARIO, SCRIPT, STORY, STORY_CATEGORY


class LoopOpen(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerLoopOpen",
            "Loop Open",
            STORY_CATEGORY,
            description="Starts a loop. The nodes between this one and Loop Close run once for "
            "each shot of the script.",
            inputs=[
                STORY.Input(
                    "story", tooltip="The story that the shots are saved in, from a Story node."
                ),
                SCRIPT.Input("script", tooltip="The shots to play, from a Script node."),
                io.Int.Input(
                    "seed",
                    min=0,
                    max=MAX_SEED,
                    control_after_generate=io.ControlAfterGenerate.fixed,
                    tooltip="The number that every shot's own seed is made from. Keep it fixed, "
                    "because changing it draws every shot again.",
                ),
                io.String.Input(
                    "retake",
                    default="",
                    optional=True,
                    tooltip="The numbers of the turns to draw again on each Run, such as '2, 5-7'. "
                    "Earlier takes are kept, and the rest of the story doesn't change. Empty it "
                    "when you are done.",
                ),
                io.String.Input(
                    "final",
                    default="",
                    optional=True,
                    tooltip="The numbers of the turns to draw again at the best quality "
                    "('reference'). Write them like '2, 5-7'. Each keeps the seed of its picked "
                    "take. The loop needs a Decode Shot node.",
                ),
                SCENARIO.Input(
                    "scenario",
                    optional=True,
                    tooltip="A game with an opening, goals and endings, from the Scenario node. "
                    "Its first shot is played before the script, and the loop stops at an ending.",
                ),
            ],
            outputs=[
                LOOP.Output(
                    "loop",
                    "loop",
                    "The link that joins the two ends of the loop. Connect it straight to Loop "
                    "Close.",
                ),
                STORY.Output(
                    "story",
                    "story",
                    "The story so far, with the shot that is being played. Connect it to every "
                    "node in the loop that takes a story.",
                ),
                io.String.Output(
                    "instruction",
                    "instruction",
                    "The words of the shot being played, for Record Turn, Predict Turn or a text "
                    "encoder.",
                ),
                io.Int.Output(
                    "index",
                    "index",
                    "The position in the script of the shot being played, where the first shot is "
                    "0.",
                ),
                io.Int.Output(
                    "seed",
                    "seed",
                    "The seed for the shot being played. Connect it to Decode Shot or your "
                    "sampler, so that a retake draws something new.",
                ),
            ],
            hidden=[io.Hidden.unique_id, io.Hidden.dynprompt, io.Hidden.extra_pnginfo],
        )

    @classmethod
    def fingerprint_inputs(cls, **inputs: object) -> str:
        return folders.unique_name()  # what is left to play depends on the story's folder

    @classmethod
    async def execute(
        cls,
        story: Story,
        script: ShotList,
        seed: int,
        retake: str = "",
        final: str = "",
        scenario: Scenario | None = None,
    ) -> io.NodeOutput:
        prompt, workflow = cls.hidden.dynprompt, workflows.queued_workflow(cls.hidden.extra_pnginfo)
        nodes = {node_id: prompt.get_node(node_id) for node_id in prompt.all_node_ids()}
        body = LoopBody.find(nodes, cls.hidden.unique_id)
        workflows.refuse_bypassed(
            workflow, body.record_turn_id, nodes[body.record_turn_id]["inputs"]
        )
        if retake.strip() and not body.reads_seed():
            raise AnimeGamerError(
                "A retake would give the same clip, because nothing takes Loop Open's seed. "
                "Connect it to the seed of Decode Shot or the sampler."
            )
        if final.strip() and all(quality == CUSTOM_QUALITY for quality in body.decoder_qualities()):
            raise AnimeGamerError(
                "The turns in Loop Open's 'final' can't be drawn at the best quality, because that "
                "needs a Decode Shot node whose 'timesteps' is empty, and this loop has none. "
                "Clear 'final', or clear Decode Shot's 'timesteps'."
            )
        if scenario:
            check_can_be_won(body, scenario)
        story = with_starting_stats(story, scenario)
        script = with_opening(script, scenario, story, body.lexicon()).not_empty()
        script = with_questions_split(script, body, story)
        parsed_script = script.read(body.lexicon(), body.people(), body.shot_before_script(story))
        body.check_steering(parsed_script.script, story)
        renderer = await LoopFingerprint.of(body)
        only, mask = map(nodes[body.loop_open_id]["inputs"].get, (ONLY_INPUT, MASK_INPUT))
        only = only if isinstance(only, int) else None
        run = Run.begin(story, parsed_script.script, seed, renderer, retake, final, only)
        if run.draws_fast and (world_folder := body.decoder_world_folder()):
            open_fast_lora(World.open(world_folder))  # refuses before the predictor loads
        if only and mask:
            check_can_repaint(body, renderer)
            run = replace(run, masked_still=folders.input_file(str(mask)))
        remarks = parsed_script.remarks + body.remarks(parsed_script.script) + run.remarks
        remarks += keep_script_sounds(body, story, parsed_script.script)
        state = LoopState(body, run, run.start, remarks, deepcopy(workflow), nodes_to_reload(body))
        state = replace(state, questions=() if only else script.questions)
        if scenario:
            keep_scenario(story.store, scenario.text)
            state = replace(state, scenario=scenario)
        if run.plan and not workflow:
            workflows.save_inputs_of_prompt(story, nodes.values())
        if run.plan and not run.masked_still:
            workflows.write_planned_picks(run, workflow, body.story_node_inputs())
        # The loop's own nodes never run. Loop Close runs copies of them, a turn at a time.
        return io.NodeOutput(state, *[graph_utils.ExecutionBlocker(None)] * 4)


class LoopClose(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "AnimeGamerLoopClose",
            "Loop Close",
            STORY_CATEGORY,
            description="Ends the loop that Loop Open starts. It passes each finished turn on to "
            "the next, and shows the story as it grows.",
            is_output_node=True,
            enable_expand=True,
            inputs=[
                LOOP.Input(
                    "loop",
                    tooltip="The link that joins the two ends of the loop, whose nodes run once "
                    "for each shot. Connect Loop Open's 'loop' output.",
                ),
                STORY.Input(
                    "story",
                    lazy=True,
                    tooltip="The story with the shot that was just drawn. Connect Record "
                    "Turn's 'story' output.",
                ),
            ],
            outputs=[
                STORY.Output(
                    "story",
                    "story",
                    "The story after the whole script has been played, for Export Story or Story "
                    "Video.",
                )
            ],
        )

    @classmethod
    def check_lazy_status(cls, loop: LoopState, story: Story | None = None) -> list[str]:
        if not loop.story.current:
            return []
        loop.wait_for_turn()
        return ["story"]

    @classmethod
    def execute(cls, loop: LoopState, story: Story | None = None) -> io.NodeOutput:
        return loop.finish_turn(story) if story and loop.story.current else loop.begin()
