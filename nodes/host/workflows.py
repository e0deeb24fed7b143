"""The workflow that a story and its exports carry."""

from typing import Any

from comfy.cli_args import args

from ...animegamer_core.story.story import Story

Workflow = dict[str, Any]


def of_run(extra_pnginfo: object) -> Workflow | None:
    """None for a prompt that came through the API."""
    workflow = extra_pnginfo.get("workflow") if isinstance(extra_pnginfo, dict) else None
    return workflow if isinstance(workflow, dict) else None


def keep_with(story: Story, workflow: Workflow | None) -> None:
    if workflow:
        story.store.save_workflow(workflow)


def for_export(story: Story, kind: str, workflow: Workflow | None) -> Workflow | None:
    """A user who starts ComfyUI with --disable-metadata wants none hidden in pictures."""
    if args.disable_metadata and kind != "zip":
        return None
    return workflow or story.store.workflow()
