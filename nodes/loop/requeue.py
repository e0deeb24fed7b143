"""Queues the rest of a script that is longer than one run may play. No page need be open."""

import uuid
from collections.abc import Mapping
from copy import deepcopy

from ...animegamer_core.errors import AnimeGamerError
from ..compat import prompt_queue

_PROGRESS_KEY = "animegamer_lines_done"


def queue_rest(
    loop_open_id: str, shots_done: int, inputs_by_node: Mapping[str, Mapping[str, str]]
) -> None:
    """Queues the running prompt again, ahead of all others, with some of its inputs changed."""
    (running_item,), _ = prompt_queue.get_current_queue_volatile()
    priority, _, prompt, extra_data, *other_fields = deepcopy(running_item)
    shots_done_by_loop = extra_data.setdefault(_PROGRESS_KEY, {})
    if shots_done <= shots_done_by_loop.get(loop_open_id, 0):
        raise AnimeGamerError(
            "This script is too long for one run, and the next run would draw the same shots "
            "again, because a node that feeds the loop changes with every run. Set that node's "
            "seed or value to stay fixed, or split the script into shorter ones."
        )
    shots_done_by_loop[loop_open_id] = shots_done
    for node_id, new_inputs in inputs_by_node.items():
        prompt[node_id]["inputs"].update(new_inputs)
    prompt_queue.put((priority, str(uuid.uuid4()), prompt, extra_data, *other_fields))
