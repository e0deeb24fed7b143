"""Turns plain functions into routes. They run off the server's loop, and errors become messages."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import wraps
from typing import TypeVar

from aiohttp import web
from pydantic import TypeAdapter, ValidationError

from ...animegamer_core.errors import AnimeGamerError
from ..compat import prompt_server

Body = TypeVar("Body")
Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


def add_route(method: str, route_name: str, handler: Handler) -> None:
    @wraps(handler)
    async def handle_errors(request: web.Request) -> web.StreamResponse:
        try:
            return await handler(request)
        except AnimeGamerError as error:
            return web.json_response({"error": str(error)}, status=400)

    prompt_server.routes.route(method, f"/animegamer/{route_name}")(handle_errors)


def add_json_route(
    route_name: str, body_type: type[Body], respond: Callable[[Body], object]
) -> None:
    adapter = TypeAdapter(body_type)

    async def handle(request: web.Request) -> web.StreamResponse:
        body = await read_body(request, adapter)
        return web.json_response(await asyncio.to_thread(respond, body))

    add_route("POST", route_name, handle)


async def read_body(request: web.Request, adapter: TypeAdapter[Body]) -> Body:
    require_content_type(request, "application/json")
    try:
        return adapter.validate_json(await request.read())
    except ValidationError as error:
        problem = error.errors()[0]
        raise AnimeGamerError(
            f"The page sent AnimeGamer a request that is not valid ({problem['loc']}: "
            f"{problem['msg']}). This can happen after an update. Reload the page."
        ) from error


def require_content_type(request: web.Request, content_type: str) -> None:
    """Keeps out other sites, which can't send this content type without a CORS preflight."""
    if request.content_type != content_type:
        raise AnimeGamerError(
            "AnimeGamer refused a request with the wrong content type. Reload the page and try "
            f"again. If your own program sent it, send it as {content_type}."
        )
