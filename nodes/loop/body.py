"""The nodes between Loop Open and Loop Close: finding them, checking them and asking about them."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from ...animegamer_core.errors import AnimeGamerError
from ...animegamer_core.play.continuation import last_take_frames
from ...animegamer_core.play.steering import check_steering
from ...animegamer_core.sampling.qualities import CUSTOM_QUALITY
from ...animegamer_core.script.people import Person
from ...animegamer_core.script.sheets import Sheets
from ...animegamer_core.script.shot import Script, Shot
from ...animegamer_core.script.single_shot import describes_shot, read_shot
from ...animegamer_core.script.vocabulary import Lexicon
from ...animegamer_core.story.story import Story
from ...animegamer_core.weights.spec import WorldSpec
from ...animegamer_core.weights.world import World
from ..host import folders
from . import graph
from .graph import Node, constant_value, is_link, reachable, source_ids
from .sheets import loop_sheets

_STORY_READER_TITLES = {
    graph.PREDICT_TURN: "Predict Turn",
    graph.UPDATE_STATS: "Update Stats",
    graph.LINE_FIELD: "Line Field",
    graph.RECORD_TURN: "Record Turn",
    graph.DIRECT_TURN: "Direct Turn",
    graph.DIRECTOR_PROMPT: "Director Prompt",
    graph.DIRECTOR_REPLY: "Director Reply",
    graph.APPLY_CAST: "Apply Cast",
    graph.CAST_REGIONS: "Cast Regions",
    graph.SHOT_CONDITIONING: "Shot Conditioning",
    graph.SHOT_PROMPT: "Shot Prompt",
    graph.LAYOUT: "Layout",
    graph.REFERENCE_PICTURE: "Reference Picture",
    graph.START_FRAME: "Start Frame",
    graph.PICKED_STILL: "Picked Still",
}


@dataclass(frozen=True)
class LoopBody:
    nodes: dict[str, Node]  # the whole prompt, by node id
    loop_open_id: str
    loop_close_id: str
    record_turn_id: str
    body_node_ids: frozenset[str]  # the nodes that are copied for each turn
    dependency_ids: frozenset[str]  # all that a recorded turn depends on, inside the loop or not

    @classmethod
    def find(cls, nodes: dict[str, Node], loop_open_id: str) -> "LoopBody":
        consumers_by_node = _consumers_by_node(nodes)
        close_ids = {
            n for n in consumers_by_node[loop_open_id] if nodes[n]["class_type"] == graph.LOOP_CLOSE
        }
        if len(close_ids) != 1:
            raise AnimeGamerError(
                "A loop needs exactly one Loop Close. Connect Loop Open's 'loop' straight to one "
                "Loop Close."
            )
        loop_close_id = close_ids.pop()
        ids_from_open = reachable([loop_open_id], consumers_by_node.__getitem__)
        ids_from_close = reachable([loop_close_id], consumers_by_node.__getitem__)
        body_node_ids = ids_from_open - ids_from_close - {loop_open_id}
        class_types = [nodes[n]["class_type"] for n in body_node_ids]
        if {graph.LOOP_OPEN, graph.LOOP_CLOSE} & set(class_types):
            raise AnimeGamerError(
                "A loop can't hold another Loop Open or Loop Close. Move the inner loop so that it "
                "comes after this loop's Loop Close."
            )
        if class_types.count(graph.RECORD_TURN) > 1:
            raise AnimeGamerError(
                "This loop has several Record Turn nodes, but a loop saves one turn for each shot. "
                "Keep one Record Turn in it, and remove the others."
            )
        dependency_ids = reachable(
            source_ids(nodes[loop_close_id]),
            lambda n: () if n == loop_open_id else source_ids(nodes[n]),
        ) - {loop_open_id}
        record_ids = [
            n for n in dependency_ids & body_node_ids if nodes[n]["class_type"] == graph.RECORD_TURN
        ]
        if not record_ids:
            raise AnimeGamerError(
                "No Record Turn leads to Loop Close, so the loop would save nothing. Connect Loop "
                "Close's story to the Record Turn inside the loop."
            )
        body = cls(nodes, loop_open_id, loop_close_id, record_ids[0], body_node_ids, dependency_ids)
        body._check_story_inputs()
        return body

    def inputs_of(self, *class_types: str) -> list[dict[str, Any]]:
        """The inputs of each node of the given types that is in the loop and feeds its turns."""
        nodes = (self.nodes[n] for n in sorted(self.dependency_ids & self.body_node_ids))
        return [node["inputs"] for node in nodes if node["class_type"] in class_types]

    def upstream_ids(self, node_ids: Iterable[str]) -> frozenset[str]:
        """The given nodes, and all that feed them."""
        return reachable(list(node_ids), lambda n: source_ids(self.nodes[n]))

    def downstream_ids(self, node_ids: Iterable[str]) -> frozenset[str]:
        """The given nodes, and all that they feed."""
        return reachable(list(node_ids), _consumers_by_node(self.nodes).__getitem__)

    def node_for_shot(self, node_id: str, shot_continues: bool) -> Node:
        """Decode Shot becomes Continue Shot if a shot continues, or else skips Apply Control."""
        node = self.nodes[node_id]
        if node["class_type"] != graph.DECODE_SHOT:
            return node
        inputs = node["inputs"]
        if shot_continues:
            story_link = [self.loop_open_id, graph.STORY_OUTPUT]
            return {"class_type": graph.CONTINUE_SHOT, "inputs": inputs | {"story": story_link}}
        positive_source = self.nodes[inputs["positive"][0]] if "positive" in inputs else node
        if positive_source["class_type"] != graph.APPLY_CONTROL:
            return node
        return node | {"inputs": inputs | {"positive": positive_source["inputs"].get("positive")}}

    def lexicon(self) -> Lexicon | None:
        """The words of the world that each shot goes straight to, if there is one."""
        for inputs in self.inputs_of(graph.PREDICT_TURN):
            if inputs.get("instruction") == [self.loop_open_id, graph.INSTRUCTION_OUTPUT]:
                return self.lexicon_of(inputs)
        return None

    def lexicon_of(self, inputs: dict[str, Any]) -> Lexicon:
        """The words of the world that feeds a node's inputs."""
        return folders.lexicon(self.world_name(inputs), self._characters_by_node(inputs).values())

    def people(self) -> tuple[Person, ...]:
        """The characters of the loop's sheets, whose names are looked for in a script."""
        return self._typed_sheets.people

    @cached_property
    def sheets(self) -> Sheets:
        """The loop's sheets, as far as they can be told without running a node."""
        return loop_sheets(self.nodes, self.dependency_ids, with_pictures=True)

    @cached_property
    def _typed_sheets(self) -> Sheets:
        return loop_sheets(self.nodes, self.dependency_ids, with_pictures=False)

    def shot_before_script(self, story: Story) -> Shot | None:
        """The shot that a world's script goes on from. `story` stands before the script.

        A script that is added at 'latest' has none, so that it reads the same when it is resumed.
        """
        if not (lexicon := self.lexicon()) or story.at_latest:
            return None
        story_link = self.nodes[self.loop_open_id]["inputs"].get("story")
        story_source = self.nodes[story_link[0] if is_link(story_link) else self.loop_open_id]
        if story_source["class_type"] == graph.RECORD_TURN:
            # The panel needs the opening turn's words before that turn is recorded.
            caption = self._constant_text(story_source["inputs"].get("instruction"))
            with suppress(AnimeGamerError):  # A picture's caption need not be in the world's words.
                if describes_shot(caption, lexicon):
                    return replace(read_shot(caption, lexicon), scene="")
        return story.last_shot()

    def constant_number(self, node_id: str, input_name: str) -> int:
        """An input's number, if it is typed there or in a node that holds just that number."""
        value = self.nodes[node_id]["inputs"].get(input_name)
        values = list(self.nodes[value[0]]["inputs"].values()) if is_link(value) else [value]
        if len(values) != 1 or not isinstance(values[0], int) or values[0] < 0:
            raise AnimeGamerError(
                f"The Play panel can show this story but can't play it, because the '{input_name}' "
                "input comes from another node, whose value the panel can't read. Type the number "
                "in, or play the story with ComfyUI's Run button."
            )
        return values[0]

    def world_name(self, inputs: dict[str, Any]) -> str:
        """The name in the Load World that feeds a node's inputs. Empty unless there is just one."""
        nodes = (self.nodes[n] for n in self.upstream_ids(inputs.get("world", [])[:1]))
        loaders = [node for node in nodes if node["class_type"] == graph.LOAD_WORLD]
        return str(loaders[0]["inputs"].get("world")) if len(loaders) == 1 else ""

    @cached_property
    def character_names_by_node(self) -> dict[str, str]:
        """The name of each LoRA character that applies only to the shots that name it.

        There are none if the loop may reword a shot, since the shot could then name anyone.
        """
        instruction_link = [self.loop_open_id, graph.INSTRUCTION_OUTPUT]
        predictors, encoders = self.inputs_of(graph.PREDICT_TURN), self.inputs_of(graph.ENCODE_SHOT)
        text_inputs = [inputs.get("instruction") for inputs in predictors]
        text_inputs += [inputs.get("action") for inputs in encoders]
        if any(text_input != instruction_link for text_input in text_inputs):
            return {}
        return {
            node_id: widgets.character_name
            for inputs in predictors + encoders
            for node_id, widgets in self._characters_by_node(inputs).items()
        }

    def decoder_qualities(self) -> list[object]:
        """'auto' is spelt out, so that choosing the same quality by name draws nothing again."""
        decoders = self.inputs_of(graph.DECODE_SHOT, graph.CONTINUE_SHOT)
        return list(map(self._decoder_quality, decoders))

    def earlier_loop_open_ids(self) -> list[str]:
        earlier_ids = self.upstream_ids([self.loop_open_id]) - {self.loop_open_id}
        return [n for n in earlier_ids if self.nodes[n]["class_type"] == graph.LOOP_OPEN]

    def story_node_inputs(self) -> dict[str, Any]:
        """The inputs of the Story node whose story reaches Loop Open, through any turns before."""
        node = self.nodes[self.loop_open_id]
        while is_link(link := node["inputs"].get("story")):
            node = self.nodes[link[0]]
        inputs: dict[str, Any] = node["inputs"]
        return inputs if node["class_type"] == graph.OPEN_STORY else {}

    def reads_seed(self) -> bool:
        return bool(self.seed_reader_types(self.dependency_ids))

    def seed_reader_types(self, node_ids: Iterable[str]) -> set[str]:
        seed_link = [self.loop_open_id, graph.SEED_OUTPUT]
        nodes = (self.nodes[n] for n in node_ids)
        return {node["class_type"] for node in nodes if seed_link in node["inputs"].values()}

    def remarks(self, script: Script) -> tuple[str, ...]:
        """Warnings about what the artist may expect of the script, and this loop can't give."""
        record_inputs = self.nodes[self.record_turn_id]["inputs"]
        remarks = []
        if not record_inputs.keys() & graph.PICTURE_INPUTS:
            remarks.append(
                "Record Turn is given no video or image, so the turns have no takes. Connect the "
                "node that draws each shot to it."
            )
        reads_history = any(inputs.get("history") for inputs in self.inputs_of(graph.PREDICT_TURN))
        if reads_history and "shot" not in record_inputs:
            remarks.append(
                "Record Turn is given no shot, so Predict Turn remembers no earlier turn. Connect "
                "Predict Turn's shot output to Record Turn."
            )
        can_continue = self.inputs_of(
            graph.DECODE_SHOT, graph.CONTINUE_SHOT, graph.START_FRAME, graph.LINE_FIELD
        )
        if any(shot.continuation_cells for shot in script) and not can_continue:
            remarks.append(
                "Nothing in this loop can continue a shot, so every shot is a cut. To continue "
                "shots, draw them with Decode Shot, or start your video model from Start Frame."
            )
        return tuple(remarks)

    def check_steering(self, script: Script, story: Story) -> None:
        """Refuses a first shot with nothing to continue, and keys and events that can't be used."""
        world_folder = self.decoder_world_folder()
        if world_folder and script and script[0].continuation_cells and not script[0].lock:
            last_take_frames(story, World.open(world_folder))
        nodes = (self.nodes[n] for n in self.dependency_ids)
        control_loaders = [node for node in nodes if node["class_type"] == graph.LOAD_CONTROL]
        control_files = [loader["inputs"].get("file") for loader in control_loaders]
        if world_folder and all(file == folders.BUNDLED_CONTROL_CHOICE for file in control_files):
            check_steering(World.open(world_folder), script)

    def decoder_world_folder(self) -> Path | None:
        decoders = self.inputs_of(graph.DECODE_SHOT, graph.CONTINUE_SHOT)
        return folders.find_world(self.world_name(decoders[0])) if decoders else None

    def _check_story_inputs(self) -> None:
        for class_type, title in _STORY_READER_TITLES.items():
            story_links = (inputs.get("story", []) for inputs in self.inputs_of(class_type))
            story_source_ids = {node_id for link in story_links for node_id in link[:1]}
            if story_source_ids - self.body_node_ids - {self.loop_open_id}:
                raise AnimeGamerError(
                    f"{title} would not see the earlier turns, because its story comes from "
                    "outside the loop. Take its story from Loop Open."
                )

    def _constant_text(self, value: object) -> str:
        """An input's text if it is typed there or in a primitive node, and otherwise empty."""
        text = constant_value(self.nodes, value)
        return text if isinstance(text, str) else ""

    def _decoder_quality(self, inputs: dict[str, Any]) -> object:
        if str(inputs.get("timesteps", "")).strip():
            return CUSTOM_QUALITY
        if inputs.get("quality") != "auto" or not (world_name := self.world_name(inputs)):
            return inputs.get("quality")
        folder = folders.find_world(world_name)
        return World.open(folder).spec.default_quality if folder else WorldSpec.default_quality

    def _characters_by_node(self, inputs: dict[str, Any]) -> dict[str, folders.CharacterWidgets]:
        """The nodes that add a character or a place to a node's world, in their chain's order."""
        characters: dict[str, folders.CharacterWidgets] = {}
        while is_link(link := inputs.get("world", "")):
            node = self.nodes[link[0]]
            inputs = node["inputs"]
            adds_character = node["class_type"] in (
                graph.LOAD_CHARACTER,
                graph.TRAIN_CHARACTER,
                graph.EXTRACT_CHARACTER,
            )
            says_place = (
                node["class_type"] == graph.TRAIN_PLACE or inputs.get("applies") == "as a place"
            )
            if (adds_character or says_place) and inputs.get("applies") != "always":
                file, name = inputs.get("file", ""), inputs.get("name", "")
                home = str(graph.constant_value(self.nodes, inputs.get("home")) or "")
                name_comes_by_wire = is_link(name) or (is_link(file) and not name.strip())
                if not name_comes_by_wire:
                    characters = {
                        link[0]: folders.CharacterWidgets(str(file), name, says_place, home),
                        **characters,
                    }
        return characters


def _consumers_by_node(nodes: dict[str, Node]) -> dict[str, list[str]]:
    """Also checks the wires, because the panel sends a prompt that ComfyUI has not checked."""
    consumers_by_node = defaultdict(list)
    for node_id, node in nodes.items():
        for source_id in source_ids(node):
            if source_id not in nodes:
                raise AnimeGamerError(
                    f"Node {node_id} is wired to a node that is no longer in the workflow. Connect "
                    "its inputs again."
                )
            consumers_by_node[source_id].append(node_id)
    try:
        TopologicalSorter(consumers_by_node).prepare()
    except CycleError as error:
        raise AnimeGamerError(
            "The wires of this workflow run in a circle, so a node depends on its own output. "
            "Remove one wire of the circle."
        ) from error
    return consumers_by_node
