"""Reads and edits a workflow's JSON, as ComfyUI's page saves it. It may come from a stranger."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any

from ..errors import AnimeGamerError
from ..story.picks import Pick, merged_picks, parse_picks, picks_of, picks_text
from ..story.story import Story

Workflow = dict[str, Any]

_PICKS_WIDGET_INDEX = 5  # among the Story node's widgets
_SCRIPT_FILE_WIDGET_INDEX = 1
_INACTIVE_MODES = (2, 4)  # muted and bypassed
# Newer pages also save each value under its widget's name, and prefer that copy when they load.
_NAMED_VALUES_KEY = "widgets_values_named"


def with_picks_of(story: Story, workflow: Workflow) -> Workflow:
    """A copy of the workflow that draws the picked takes of the story's branch."""
    new_workflow = deepcopy(workflow)
    if any(_nodes_of_type(workflow, "AnimeGamerLoopOpen")):
        write_picks(new_workflow, story.folder.name, picks_of(story.turns(), story.store))
    return new_workflow


def write_picks(workflow: Workflow, story_name: str, picks: Sequence[Pick]) -> None:
    """Writes picks into the Story nodes of that name, or else into the only Story node."""
    nodes = [
        node
        for node in _nodes_of_type(workflow, "AnimeGamerStory")
        if len(_values(node)) >= _PICKS_WIDGET_INDEX
    ]
    story_nodes = [node for node in nodes if str(_values(node)[0]).strip() == story_name]
    for node in nodes if len(nodes) == 1 else story_nodes:
        old_picks: Sequence[Pick] = ()
        with suppress(AnimeGamerError, IndexError):  # The story's own picks replace bad ones.
            old_picks = parse_picks(str(_values(node)[_PICKS_WIDGET_INDEX]))
        _set_values(node, _PICKS_WIDGET_INDEX, picks=picks_text(merged_picks(picks, old_picks)))


def widget_texts(workflow: Workflow) -> list[str]:
    """The text of every widget of the nodes that run."""
    nodes = (node for node in _nodes(workflow) if node.get("mode") not in _INACTIVE_MODES)
    return [values[key] for node in nodes for values, key in _text_widgets(node)]


def script_files(workflow: Workflow) -> list[str]:
    """The names of the files that Script nodes play."""
    return [
        values[key]
        for node in _nodes_of_type(workflow, "AnimeGamerScript")
        for values, key in _text_widgets(node)
        if key == _SCRIPT_FILE_WIDGET_INDEX and values[key].strip()
    ]


def sheets_sources(workflow: Workflow) -> list[tuple[str, str]]:
    """The text and the file of each Sheets node."""
    return [(text, file) for _, text, file in _sheets_nodes(workflow)]


def with_rewritten_sheets(
    workflow: Workflow, rewrite: Callable[[str, str], str | None]
) -> Workflow:
    """`rewrite` gets a Sheets node's text and file, and may give a text to replace them both."""
    new_workflow = deepcopy(workflow)
    for node, text, file in _sheets_nodes(new_workflow):
        if (new_text := rewrite(text, file)) is not None:
            _set_values(node, 0, text=new_text, file="")
    return new_workflow


def _sheets_nodes(workflow: Workflow) -> Iterator[tuple[dict[str, Any], str, str]]:
    for node in _nodes_of_type(workflow, "AnimeGamerSheets"):
        match _values(node):
            case [str(text), str(file), *_]:
                yield node, text, file


def with_replaced_texts(workflow: Workflow, new_texts: Mapping[str, str]) -> Workflow:
    """A copy in which each widget that holds one of the keys holds its value instead."""
    new_workflow = deepcopy(workflow)
    for node in _nodes(new_workflow):
        for values, key in _text_widgets(node):
            values[key] = new_texts.get(values[key], values[key])
    return new_workflow


def _text_widgets(node: dict[str, Any]) -> list[tuple[Any, int | str]]:
    """Each saved text, as the list or dict that holds it, and its index or name there."""
    return [
        (values, key)
        for values in (node.get("widgets_values"), node.get(_NAMED_VALUES_KEY))
        for key, value in (
            values.items() if isinstance(values, dict) else enumerate(_as_list(values))
        )
        if isinstance(value, str)
    ]


def _values(node: dict[str, Any]) -> list[Any]:
    return _as_list(node.get("widgets_values"))


def _set_values(node: dict[str, Any], first_index: int, **value_by_name: str) -> None:
    """Sets neighbouring widgets, in both of the places where a page may look for them."""
    node["widgets_values"][first_index : first_index + len(value_by_name)] = value_by_name.values()
    if isinstance(named_values := node.get(_NAMED_VALUES_KEY), dict):
        named_values |= value_by_name


def _nodes_of_type(workflow: Workflow, node_type: str) -> Iterator[dict[str, Any]]:
    nodes = (node for node in _nodes(workflow) if node.get("type") == node_type)
    return (node for node in nodes if node.get("mode") not in _INACTIVE_MODES)


def _nodes(workflow: Workflow) -> Iterator[dict[str, Any]]:
    definitions = workflow.get("definitions")
    subgraphs = definitions.get("subgraphs") if isinstance(definitions, dict) else None
    for graph in (workflow, *_as_list(subgraphs)):
        nodes = _as_list(graph.get("nodes")) if isinstance(graph, dict) else []
        yield from (node for node in nodes if isinstance(node, dict))


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
