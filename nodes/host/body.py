"""The nodes between Loop Open and Loop Close: finding them, fingerprinting them, copying them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from comfy_execution.graph import DynamicPrompt
from comfy_execution.graph_utils import GraphBuilder, is_link
from execution import IsChangedCache
from nodes import NODE_CLASS_MAPPINGS  # ComfyUI's own module

from ...animegamer_core.errors import AnimeGamerError
from ...animegamer_core.files import digest, fingerprint
from ...animegamer_core.play.continuing import check_steering
from ...animegamer_core.sampling.routes import CUSTOM
from ...animegamer_core.story.continuity import SETTING_FIELDS
from ...animegamer_core.story.reuse import Method
from ...animegamer_core.story.script import STEERING_FIELDS, TRANSITION_FIELD, Script, steering_in
from ...animegamer_core.story.vocabulary import Lexicon
from ...animegamer_core.weights.released.catalogue import PUBLISHED
from ...animegamer_core.weights.spec import WorldSpec
from ...animegamer_core.weights.world import World
from . import folders

OPEN, CLOSE = "AnimeGamerLoopOpen", "AnimeGamerLoopClose"
_RECORD, _DECODE = "AnimeGamerRecordTurn", "AnimeGamerDecodeShot"
_FIELD, _WORLD = "AnimeGamerLineField", "AnimeGamerLoadWorld"
_PREDICT, _FRAMES = "AnimeGamerPredictTurn", "AnimeGamerTurnFrames"
_CHARACTER, _TRAIN = "AnimeGamerLoadCharacter", "AnimeGamerTrainCharacter"
_ENCODE = "AnimeGamerEncodeShot"
_START, _STILL = "AnimeGamerStartFrame", "AnimeGamerPickedStill"
_APPLY, _REGIONS = "AnimeGamerApplyCast", "AnimeGamerCastRegions"
_CONTINUE, _CONTROL = "AnimeGamerContinueShot", "AnimeGamerApplyControl"
_LOAD_CONTROL = "AnimeGamerLoadControl"
# Their fingerprints say nothing.
_ALWAYS_RUN = (OPEN, CLOSE, _RECORD, _FRAMES, _START, _STILL, _CONTINUE, "AnimeGamerStoryVideo")
_FIELDS_READ = {
    _APPLY: ("cast",),
    _REGIONS: ("cast",),
    _START: ("cast", TRANSITION_FIELD, *SETTING_FIELDS),
    _STILL: ("shot",),
    _CONTINUE: STEERING_FIELDS,
}
_STORY_READERS = {
    _PREDICT: "Predict Turn",
    "AnimeGamerUpdateStats": "Update Stats",
    _FIELD: "Line Field",
    _RECORD: "Record Turn",
    "AnimeGamerDirectTurn": "Direct Turn",
    "AnimeGamerDirectorPrompt": "Director Prompt",
    "AnimeGamerDirectorReply": "Director Reply",
    _APPLY: "Apply Cast",
    _REGIONS: "Cast Regions",
    _START: "Start Frame",
    _STILL: "Picked Still",
}
_OF_THE_TAKE = {
    _DECODE: "quality",
    _CONTINUE: "quality",
    _WORLD: "storage",
}  # inputs that leave the story as it is
_STORY_OUTPUT, _INSTRUCTION_OUTPUT, _SEED_OUTPUT = 1, 2, 4  # of Loop Open

Node = dict[str, Any]  # as in an API prompt


@dataclass(frozen=True)
class Body:
    prompt: DynamicPrompt
    opener: str
    closer: str
    members: frozenset[str]  # copied for each turn
    sources: frozenset[str]  # all that the turn's story depends on, inside the loop or not

    @classmethod
    def find(cls, prompt: DynamicPrompt, opener: str) -> "Body":
        nodes = {identifier: prompt.get_node(identifier) for identifier in prompt.all_node_ids()}
        readers = defaultdict(list)
        for identifier, node in nodes.items():
            for source in _sources(node):
                readers[source].append(identifier)
        closers = {n for n in readers[opener] if nodes[n]["class_type"] == CLOSE}
        if len(closers) != 1:
            raise AnimeGamerError("Connect Loop Open's 'loop' straight to one Loop Close.")
        closer = closers.pop()
        ending = nodes[closer]["inputs"]["story"][0]
        members = _reach([opener], readers.__getitem__) - _reach([closer], readers.__getitem__)
        sources = _reach([ending], lambda n: () if n == opener else _sources(nodes[n]))
        body = cls(prompt, opener, closer, members - {opener}, sources - {opener})
        body._check(ending)
        return body

    async def method(self) -> Method:
        """Node ids, titles, quality and nodes that only show or save a result are left out."""
        changed = IsChangedCache("", self.prompt, None)
        states = {n: await changed.get(n) for n in self.sources if self._has_state(n)}

        guests = self._guests_by_line()

        @cache
        def signature(identifier: str, guest: str | None) -> str:
            if identifier == self.opener:
                return OPEN
            node = self.prompt.get_node(identifier)
            inputs = {name: describe(value, guest) for name, value in _used_inputs(node).items()}
            inputs.pop(_OF_THE_TAKE.get(node["class_type"], ""), None)
            return digest(node["class_type"], inputs, repr(states.get(identifier)))

        def describe(value: object, guest: str | None = None) -> object:
            """As if the graph had no guest but that one."""
            if isinstance(value, list) and is_link(value):
                if value[0] in guests and value[0] != guest:
                    return describe(self.prompt.get_node(value[0])["inputs"]["world"], guest)
                return signature(value[0], guest), value[1]
            if isinstance(value, str) and (file := folders.model_file(value)):
                return fingerprint(file)
            return repr(value)

        qualities = [self._quality(inputs) for inputs in self._inputs_of(_DECODE, _CONTINUE)]
        fields = [inputs["field"] for inputs in self._inputs_of(_FIELD)]
        fields += [f for kind, read in _FIELDS_READ.items() if self._inputs_of(kind) for f in read]
        watches = [
            -1 if is_link(each["turn"]) else each["turn"] for each in self._inputs_of(_FRAMES)
        ]
        ending = self.prompt.get_node(self.closer)["inputs"]["story"]
        return Method(
            digest(describe(ending)),
            " ".join(sorted({digest(describe(q)) if is_link(q) else str(q) for q in qualities})),
            None if any(map(is_link, fields)) else tuple(f.strip().casefold() for f in fields),
            (*watches, *(-1 for _ in self._inputs_of(_START, _CONTINUE))),
            tuple(sorted((name, digest(describe(ending, n))) for n, name in guests.items())),
        )

    def lexicon(self) -> Lexicon | None:
        """The words of the world that each line goes straight to, if there is one."""
        for inputs in self._inputs_of(_PREDICT):
            if inputs["instruction"] == [self.opener, _INSTRUCTION_OUTPUT]:
                return folders.lexicon(self._world_name(inputs), self._guests(inputs).values())
        return None

    def earlier_loops(self) -> list[str]:
        upstream = _reach([self.opener], lambda n: _sources(self.prompt.get_node(n)))
        return [
            n for n in upstream - {self.opener} if self.prompt.get_node(n)["class_type"] == OPEN
        ]

    def copy(
        self, index: int, turn_values: Sequence[object], quality: str | None, continues: bool
    ) -> tuple[dict[str, Node], list[object]]:
        """One turn's nodes, with `turn_values` in place of Loop Open's outputs, and a link to
        the story that they end in. `quality` overrides Decode Shot's.

        For a line that `continues`, Decode Shot becomes Continue Shot. For any other, it passes
        Apply Control by.
        """
        # The default prefix would grow with every turn, each being nested in the last.
        graph = GraphBuilder(f"{self.closer}.turn{index}.")
        drawn = {n: self.prompt.get_node(n) for n in (*self.members, self.closer)}
        drawn |= {
            n: self._continuing(node) if continues else self._cutting(node)
            for n, node in drawn.items()
            if node["class_type"] == _DECODE
        }
        copies = {n: graph.node(node["class_type"], n) for n, node in drawn.items()}
        for identifier, copied in copies.items():
            copied.set_override_display_id(identifier)
            for name, value in drawn[identifier]["inputs"].items():
                if is_link(value) and value[0] == self.opener:
                    value = turn_values[value[1]]
                elif is_link(value) and value[0] in copies:
                    value = copies[value[0]].out(value[1])
                copied.set_input(name, value)
            if quality and copied.class_type in (_DECODE, _CONTINUE):
                copied.set_input("quality", quality)
        return graph.finalize(), copies[self.closer].out(0)

    def check_steering(self, script: Script) -> tuple[str, ...]:
        """Refuses keys and events that the world's own control model lacks. Gives remarks."""
        if not any(steering_in(line.fields) for line in script):
            return ()
        if not (decoders := self._inputs_of(_DECODE, _CONTINUE)):
            unread = not self._inputs_of(_START, _FIELD)
            return ("Nothing in this loop can continue a shot, so every line is a cut.",) * unread
        folder = folders.find_world(self._world_name(decoders[0]))
        nodes = map(self.prompt.get_node, self.sources)
        files = [node["inputs"]["file"] for node in nodes if node["class_type"] == _LOAD_CONTROL]
        if folder and all(file == folders.OWN_CONTROL for file in files):
            check_steering(World.open(folder), script)
        return ()

    def reads_seed(self) -> bool:
        nodes = map(self.prompt.get_node, self.sources)
        return any([self.opener, _SEED_OUTPUT] in node["inputs"].values() for node in nodes)

    def sets_quality(self) -> bool:
        return any(
            self._quality(inputs) != CUSTOM for inputs in self._inputs_of(_DECODE, _CONTINUE)
        )

    def _continuing(self, decoder: Node) -> Node:
        story = {"story": [self.opener, _STORY_OUTPUT]}
        return {"class_type": _CONTINUE, "inputs": decoder["inputs"] | story}

    def _cutting(self, decoder: Node) -> Node:
        source = self.prompt.get_node(decoder["inputs"]["positive"][0])
        if source["class_type"] != _CONTROL:
            return decoder
        return decoder | {"inputs": decoder["inputs"] | {"positive": source["inputs"]["positive"]}}

    def _check(self, ending: str) -> None:
        kinds = {n: self.prompt.get_node(n)["class_type"] for n in self.members}
        recorders = [identifier for identifier, kind in kinds.items() if kind == _RECORD]
        if {OPEN, CLOSE} & set(kinds.values()):
            raise AnimeGamerError(
                "A loop can't hold another Loop Open or Close. Put it after this one."
            )
        if len(recorders) > 1:
            raise AnimeGamerError(
                "A loop saves one turn for each line. Keep one Record Turn in it."
            )
        if ending not in self.members or not self.sources.issuperset(recorders):
            raise AnimeGamerError("Connect Loop Close's story to the Record Turn inside the loop.")
        for kind, title in _STORY_READERS.items():
            outside = {inputs["story"][0] for inputs in self._inputs_of(kind)} - self.members
            if outside - {self.opener}:
                raise AnimeGamerError(
                    f"{title} would not see the earlier turns. Take its story from Loop Open, "
                    "not from outside the loop."
                )

    def _quality(self, decoder: dict[str, Any]) -> object:
        """With 'auto' spelt out, so that choosing what it means draws nothing again."""
        if str(decoder.get("timesteps", "")).strip():
            return CUSTOM
        if decoder["quality"] != "auto" or not (name := self._world_name(decoder)):
            return decoder["quality"]
        folder = folders.find_world(name)
        return World.open(folder).spec.default_quality if folder else WorldSpec.default_quality

    def _world_name(self, inputs: dict[str, Any]) -> str:
        upstream = _reach([inputs["world"][0]], lambda n: _sources(self.prompt.get_node(n)))
        loaders = [n for n in map(self.prompt.get_node, upstream) if n["class_type"] == _WORLD]
        return str(loaders[0]["inputs"]["world"]) if len(loaders) == 1 else ""

    def _guests(self, inputs: dict[str, Any]) -> dict[str, folders.Guest]:
        """The nodes that add a name to that world, in the order of their chain."""
        guests: dict[str, folders.Guest] = {}
        while is_link(link := inputs.get("world", "")):
            node = self.prompt.get_node(link[0])
            inputs = node["inputs"]
            if node["class_type"] in (_CHARACTER, _TRAIN) and inputs.get("applies") != "always":
                file, name = inputs.get("file", ""), inputs["name"]
                if not (is_link(name) or (is_link(file) and not name.strip())):
                    guests = {link[0]: folders.Guest(str(file), name), **guests}
        return guests

    def _guests_by_line(self) -> dict[str, str]:
        """The nodes whose name must be in a line for them to matter, so that adding one to the
        cast plays nothing else again. There are none if the body may reword a line."""
        texts = [(each, each["instruction"]) for each in self._inputs_of(_PREDICT)]
        texts += [(each, each["action"]) for each in self._inputs_of(_ENCODE)]
        straight = all(text == [self.opener, _INSTRUCTION_OUTPUT] for _, text in texts)
        guests = (self._guests(inputs).items() for inputs, _ in texts if straight)
        return {node: guest.called for chain in guests for node, guest in chain}

    def _has_state(self, identifier: str) -> bool:
        node = self.prompt.get_node(identifier)
        # A published world is the same before and after its download.
        published = node["class_type"] == _WORLD and str(node["inputs"]["world"]) in PUBLISHED
        return not published and node["class_type"] not in _ALWAYS_RUN

    def _inputs_of(self, *kinds: str) -> list[dict[str, Any]]:
        nodes = map(self.prompt.get_node, self.sources & self.members)
        return [node["inputs"] for node in nodes if node["class_type"] in kinds]


def _used_inputs(node: Node) -> dict[str, object]:
    """Without what the page adds, such as the widget that a preview appears in after a run."""
    kind = NODE_CLASS_MAPPINGS[node["class_type"]]
    if getattr(kind, "ACCEPT_ALL_INPUTS", False):
        return dict(node["inputs"])
    groups = kind.INPUT_TYPES().values()
    return {
        name: value
        for name, value in node["inputs"].items()
        if is_link(value) or any(name in group or name.split(".")[0] in group for group in groups)
    }


def _sources(node: Node) -> list[str]:
    return [value[0] for value in node["inputs"].values() if is_link(value)]


def _reach(starts: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> frozenset[str]:
    found, pending = set(starts), list(starts)
    while pending:
        fresh = set(neighbours(pending.pop())) - found
        found |= fresh
        pending += fresh
    return frozenset(found)
