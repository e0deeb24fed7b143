"""A loop's body as a renderer: for each shot, cache keys for all that Record Turn is given."""

from functools import cached_property

from ...animegamer_core.files import digest
from ...animegamer_core.script.shot import Shot
from ...animegamer_core.story.history import History
from ...animegamer_core.story.migration import Format1Fingerprint
from ...animegamer_core.story.turn import Stage, TurnCacheKeys
from ...animegamer_core.weights.fast import fast_fingerprint
from ...animegamer_core.weights.released.catalogue import PUBLISHED_WORLDS
from ..compat import execution, execution_graph
from . import graph
from .body import LoopBody
from .format_1 import Format1Hasher
from .graph import PICTURE_INPUTS, SOUND_INPUT, TAKE_INPUTS, Node, is_link
from .outputs import ShotOutputs
from .settings import NodeSettings
from .widgets import NodeWidgets

# These nodes always tell ComfyUI that they have changed, which says nothing about what they give.
_ALWAYS_CHANGED_TYPES = (
    *(graph.LOOP_OPEN, graph.LOOP_CLOSE, graph.RECORD_TURN, graph.TURN_FRAMES),
    *(graph.START_FRAME, graph.PICKED_STILL, graph.CONTINUE_SHOT, graph.STORY_VIDEO),
)


class LoopFingerprint:
    """Hashes a loop, leaving out ids, titles, quality and nodes that only show or save results."""

    def __init__(
        self, body: LoopBody, widgets: dict[str, NodeWidgets], change_keys: dict[str, object]
    ) -> None:
        self._body, self._format_1_hasher = body, Format1Hasher(body, widgets, change_keys)
        self._settings = NodeSettings(body, widgets, change_keys)
        self._record_inputs = record_inputs = widgets[body.record_turn_id].inputs
        self._picture_inputs = [name for name in PICTURE_INPUTS if name in record_inputs]
        self._take_inputs = [name for name in TAKE_INPUTS if name in record_inputs]
        self._state_inputs = sorted(record_inputs.keys() - {"story", SOUND_INPUT, *TAKE_INPUTS})
        is_recorded = {"take": self._picture_inputs, "representation": "shot" in record_inputs}
        self.saved_outputs = frozenset(part for part in is_recorded if is_recorded[part])

    @classmethod
    async def of(cls, body: LoopBody) -> "LoopFingerprint":
        """Asks each node whether something outside the workflow, such as a file, has changed."""
        widgets = {n: NodeWidgets(body.nodes[n]) for n in body.dependency_ids}
        _drop_unused_rate(widgets[body.record_turn_id])
        is_changed_cache = execution.IsChangedCache(
            "", execution_graph.DynamicPrompt(body.nodes), None
        )
        change_keys = {
            n: await is_changed_cache.get(n)
            for n in body.dependency_ids
            if _has_change_key(body.nodes[n])
        }
        return cls(body, widgets, change_keys)

    @cached_property
    def quality(self) -> str:
        # A quality that arrives by wire is named by a hash, as it was in story format 1.
        qualities = self._body.decoder_qualities()
        names = {self._format_1_hasher.hash_of(q) if is_link(q) else str(q) for q in qualities}
        return " ".join(sorted(names))

    @cached_property
    def fast_lora(self) -> str:
        world_folder = self._body.decoder_world_folder()
        return fast_fingerprint(world_folder) if world_folder else ""

    @cached_property
    def takes_opposite_seeds(self) -> bool:
        """Many nodes of other packs fail on a seed of more than 32 bits."""
        reader_types = self._body.seed_reader_types(self._body.nodes)
        has_decoder = not reader_types.isdisjoint((graph.DECODE_SHOT, graph.CONTINUE_SHOT))
        return has_decoder and all(name.startswith("AnimeGamer") for name in reader_types)

    @cached_property
    def stage(self) -> Stage:
        image_link = self._record_inputs.get("image", "")
        # A picture that is made from the picked still must not become the next picked still.
        if self.animates_stills or not is_link(image_link):
            return "clip"
        is_layout = self._body.nodes[image_link[0]]["class_type"] == graph.LAYOUT
        return "layout" if is_layout else "still"

    @cached_property
    def animates_stills(self) -> bool:
        names = (inputs.get("stills", "") for inputs in self._body.inputs_of(graph.PICKED_STILL))
        return any(isinstance(name, str) and self._settings.is_own_story(name) for name in names)

    @cached_property
    def watched_turns(self) -> tuple[int, ...]:
        turn_inputs = (inputs.get("turn") for inputs in self._body.inputs_of(graph.TURN_FRAMES))
        turn_numbers = (number if isinstance(number, int) else -1 for number in turn_inputs)
        previous_turns = [-1 for _ in self._body.inputs_of(graph.START_FRAME, graph.CONTINUE_SHOT)]
        return *turn_numbers, *previous_turns

    @cached_property
    def format_1(self) -> Format1Fingerprint:
        return self._format_1_hasher.fingerprint()

    def cache_keys(self, shot: Shot, seed: int, index: int, history: History) -> TurnCacheKeys:
        outputs = ShotOutputs(self._settings, shot, seed, index, history)
        inputs = self._record_inputs
        take_key = digest([outputs.input_value(inputs[name]) for name in self._take_inputs])
        memory_inputs = (name for name in self._state_inputs if name != "stats")
        memory_key = digest({name: outputs.input_value(inputs[name]) for name in memory_inputs})
        stats_key = digest(outputs.stat_rules_key(inputs.get("stats")))
        if self._state_needs_take:
            take_key = digest(take_key, memory_key, stats_key)
        return TurnCacheKeys(take_key, memory_key, stats_key)

    def sound_key(self, shot: Shot, seed: int, index: int, history: History) -> str:
        if not is_link(link := self._record_inputs.get(SOUND_INPUT)):
            return ""
        return digest(ShotOutputs(self._settings, shot, seed, index, history).input_value(link))

    def input_value(self, raw_input: object, shot: Shot) -> object:
        """What an input would get for a shot, whatever comes before it."""
        return ShotOutputs(self._settings, shot, 0, 0, History()).input_value(raw_input)

    @cached_property
    def history_depends_on_take(self) -> bool:
        return bool(self._body.seed_reader_types(self._state_source_ids))

    @cached_property
    def _state_needs_take(self) -> bool:
        """Whether a turn's state can't be made again alone, as when Encode Shot reads its clip."""
        picture_source_ids = {self._record_inputs[name][0] for name in self._picture_inputs}
        return not self._picture_inputs or bool(picture_source_ids & self._state_source_ids)

    @cached_property
    def _state_source_ids(self) -> frozenset[str]:
        links = [self._record_inputs[name] for name in self._state_inputs]
        return self._body.upstream_ids(link[0] for link in links if is_link(link))


def _drop_unused_rate(record_turn: NodeWidgets) -> None:
    """Record Turn's rate counts only for images, and only if it isn't the default."""
    inputs = record_turn.inputs
    if "image" not in inputs or inputs.get("fps") == record_turn.default("fps"):
        inputs.pop("fps", None)


def _has_change_key(node: Node) -> bool:
    class_type, world_name = node["class_type"], str(node["inputs"].get("world"))
    # A published world is the same before and after its download.
    is_published = class_type == graph.LOAD_WORLD and world_name in PUBLISHED_WORLDS
    return not is_published and class_type not in _ALWAYS_CHANGED_TYPES
