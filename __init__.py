"""ComfyUI's way in. The import waits until it is asked for, so that tools can read this file."""

WEB_DIRECTORY = "./web"


async def comfy_entrypoint() -> object:
    from .nodes import AnimeGamer

    return AnimeGamer()
