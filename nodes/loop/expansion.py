"""Plays a loop by growing the graph one turn at a time. Saved turns are passed over."""

from dataclasses import dataclass, replace

from comfy_api.latest import io

from ...animegamer_core.errors import AnimeGamerError
from ...animegamer_core.script.question import Question
from ...animegamer_core.story.run import Run
from ...animegamer_core.story.scenario import ReachedEnding, Scenario, scenario_progress
from ...animegamer_core.story.story import CurrentShot, Story
from ...animegamer_core.story.turn import turn_number
from ..compat import comfy_utils, graph_utils, model_management
from ..host import folders, views, workflows
from . import graph, requeue, turn_cache
from .body import LoopBody
from .graph import Node, is_link, reachable, source_ids
from .questions import question_views
from .repainting import with_masked_latent
from .sounds import record_turn_for

# Each turn is nested in the last, and ComfyUI's bookkeeping grows with the square of that.
MAX_TURNS_PER_RUN = 100
_MAX_TURNS_SHOWN = 100


@dataclass(frozen=True)
class LoopState:
    """What Loop Open hands to Loop Close, and each copy of Loop Close to the next."""

    body: LoopBody
    run: Run
    story: Story  # as it stands before the shot at `shot_index`
    remarks: tuple[str, ...]
    workflow: workflows.Workflow | None
    reload_ids: frozenset[str]  # the nodes that must run afresh, because their file was replaced
    questions: tuple[Question, ...] = ()
    scenario: Scenario | None = None
    shot_index: int = 0
    played_turn_count: int = 0  # counts only the turns whose nodes were run
    first_take_count: int = 0  # counts the takes that had to be drawn before a picked one

    def begin(self) -> io.NodeOutput:
        return self._play_next(unreported_turn_count=_MAX_TURNS_SHOWN)

    def wait_for_turn(self) -> None:
        """Keeps this turn's Loop Close from running until the turn's side branches have."""
        close_id = self._copy_id(self.body.loop_close_id, self.shot_index)
        side_ids = self.body.body_node_ids - self.body.dependency_ids
        turn_cache.wait_for_nodes(close_id, [self._copy_id(n, self.shot_index) for n in side_ids])

    def finish_turn(self, story: Story) -> io.NodeOutput:
        if story.current is not self.story.current:
            raise AnimeGamerError(
                "Record Turn's story comes from outside the loop, so the turn can't be added to "
                "the loop's story. Take Record Turn's story from Loop Open."
            )
        if not self.played_turn_count:
            self._save_inputs(story)
        turn_cache.release_outputs(self._body_copy_ids())
        turn_cache.forget_progress(f"{self.body.loop_close_id}.turn")
        next_state = replace(self, story=story.after_current())
        if story.current and story.current.precedes_pick:
            return replace(next_state, first_take_count=self.first_take_count + 1)._play_next(0)
        next_state = replace(
            next_state, shot_index=self.shot_index + 1, played_turn_count=self.played_turn_count + 1
        )
        return next_state._play_next(unreported_turn_count=1)

    def _play_next(self, unreported_turn_count: int) -> io.NodeOutput:
        story, shot_count = self.story, len(self.run.plan)
        for shot_index in range(self.shot_index, shot_count):
            model_management.throw_exception_if_processing_interrupted()
            story_before, story = story, self.run.advance(story, shot_index)
            if not story.current:
                continue
            if self._ending_of(story_before):
                return self._finish(story_before, shot_index)
            if self.played_turn_count + self.first_take_count == MAX_TURNS_PER_RUN:
                return self._pause(story_before, shot_index)
            comfy_utils.ProgressBar(shot_count).update_absolute(shot_index)
            turn_state = replace(self, story=story, shot_index=shot_index)
            nodes = turn_state._copy_body(story.current)
            close_link = [turn_state._copy_id(self.body.loop_close_id, shot_index), 0]
            unreported_turn_count += shot_index - self.shot_index  # the turns that were reused
            report = self._progress_view(
                story_before, unreported_turn_count, shot_index, running=True
            )
            return io.NodeOutput(close_link, expand=nodes, ui=report)
        return self._finish(story, shot_count)

    def _finish(self, story: Story, shots_done: int) -> io.NodeOutput:
        finished_story = self.run.finish(story)
        if shots_done:
            self._save_inputs(story)
        ending, unplayed_count = self._ending_of(story), len(self.run.plan) - shots_done
        state = (
            replace(self, remarks=(*self.remarks, ending.remark(unplayed_count)))
            if ending
            else self
        )
        report = state._progress_view(story, _MAX_TURNS_SHOWN, shots_done, running=False)
        return io.NodeOutput(finished_story, ui=report)

    def _ending_of(self, story: Story) -> ReachedEnding | None:
        return scenario_progress(self.scenario, story).ending if self.scenario else None

    def _save_inputs(self, story: Story) -> None:
        workflows.save_with_story(story, self.workflow)
        workflows.save_sheets(story, self.body.sheets)

    def _copy_body(self, current_shot: CurrentShot) -> dict[str, Node]:
        """One turn's nodes, with the shot's values in place of Loop Open's outputs."""
        body, shot = self.body, current_shot.shot
        copied_ids = *body.body_node_ids, body.loop_close_id
        nodes = {n: body.node_for_shot(n, bool(shot.continuation_cells)) for n in copied_ids}
        nodes[body.record_turn_id] = record_turn_for(nodes[body.record_turn_id], current_shot)
        if not current_shot.needs_drawing:  # only the nodes that give the turn its state are run
            needed_ids = reachable(
                [body.loop_close_id], lambda n: source_ids(nodes[n]) if n in nodes else ()
            )
            nodes = {n: node for n, node in nodes.items() if n in needed_ids}
        if current_shot.repainting:
            nodes = with_masked_latent(body, nodes, current_shot.repainting)
        if not (self.played_turn_count or self.first_take_count):
            nodes = {n: body.nodes[n] for n in self.reload_ids - body.body_node_ids} | nodes
        loop_outputs = self, self.story, shot.instruction, self.shot_index, current_shot.take_seed
        copies = {}
        for node_id, node in nodes.items():
            inputs = dict(node["inputs"])
            for name, link in inputs.items():
                if is_link(link) and link[0] == body.loop_open_id:
                    inputs[name] = loop_outputs[link[1]]
                elif is_link(link) and (link[0] in nodes or link[0] in self.reload_ids):
                    inputs[name] = [self._copy_id(link[0], self.shot_index), link[1]]
            is_decoder = node["class_type"] in (graph.DECODE_SHOT, graph.CONTINUE_SHOT)
            if is_decoder and current_shot.quality != current_shot.loop_quality:
                inputs["quality"] = current_shot.quality
            if node_id in self.reload_ids:  # an input that no node reads, but that the cache sees
                inputs["animegamer_reload"] = folders.unique_name()
            node_copy = {"class_type": node["class_type"], "override_display_id": node_id}
            copies[self._copy_id(node_id, self.shot_index)] = node_copy | {"inputs": inputs}
        return copies

    def _body_copy_ids(self) -> list[str]:
        return [self._copy_id(node_id, self.shot_index) for node_id in self.body.body_node_ids]

    def _copy_id(self, node_id: str, shot_index: int) -> str:
        """Each turn has its own copies of the loop's nodes. All turns share the reloaded nodes."""
        is_shared = node_id in self.reload_ids and node_id not in self.body.body_node_ids
        scope = "reloaded" if is_shared else f"turn{shot_index}"
        if not is_shared and self.story.current and self.story.current.precedes_pick:
            scope += "first"
        return f"{self.body.loop_close_id}.{scope}.{node_id}"

    def _pause(self, story: Story, shots_done: int) -> io.NodeOutput:
        """Queues another run for the remaining shots, and blocks the nodes after the loop."""
        retakes = (n for n in self.run.request.retake_turn_numbers if n > turn_number(story.head))
        inputs_by_node = {node_id: {"retake": ""} for node_id in self.body.earlier_loop_open_ids()}
        inputs_by_node[self.body.loop_open_id] = {"retake": " ".join(map(str, retakes))}
        requeue.queue_rest(self.body.loop_open_id, shots_done, inputs_by_node)
        report = self._progress_view(story, _MAX_TURNS_SHOWN, shots_done, running=False)
        return io.NodeOutput(graph_utils.ExecutionBlocker(None), ui=report)

    def _progress_view(
        self, story: Story, turn_count: int, shots_done: int, running: bool
    ) -> dict[str, list[object]]:
        """The run's progress, with the story's last `turn_count` turns, for the page to show."""
        first_shown = shots_done - min(turn_count, _MAX_TURNS_SHOWN)
        questions = (q for q in self.questions if first_shown <= q.shots_before <= shots_done)
        progress = {
            "folder": story.folder.name,
            "turns": [
                views.turn_view(story, turn, self.run.labels[turn.number - 1])
                for turn in story.turns(min(turn_count, _MAX_TURNS_SHOWN))
            ],
            "questions": question_views(questions, self.body, self.run.start, story.head),
            "played": self.played_turn_count,
            "reused": shots_done - self.played_turn_count,
            "left": len(self.run.plan) - shots_done,
            "is_alone": not self.run.start.joins_branch,
            "skipped": self.run.skipped_shot_count,
            "running": running,
            "remarks": self.remarks,
        }
        return {"animegamer_story": [progress]}
