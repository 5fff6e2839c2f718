"""Uploads and downloads. The page names no path: each file lies in a folder made for it here."""

import os
import re
import tempfile
from pathlib import Path

from aiohttp import web

from sideman import values
from sideman.errors import SidemanError
from sideman.service.endpoints import default_endpoint
from sideman_clients.stage.controls import LARGEST_UPLOAD, declared
from sideman_clients.stage.relay import Relay

_CHUNK = 1 << 16  # bytes


def _scratch(relay: Relay) -> tempfile.TemporaryDirectory[str]:
    """A folder beside the daemon's socket, since a service may have a /tmp of its own."""
    endpoint = relay.client.control or default_endpoint("control")
    folder = Path(endpoint.removeprefix("ipc://")).parent
    is_shared = endpoint.startswith("ipc:///") and os.access(folder, os.W_OK)
    return tempfile.TemporaryDirectory(prefix="sideman-", dir=folder if is_shared else None)


async def upload(relay: Relay, asked: web.Request) -> web.Response:
    """Add the file in the request's body to the library. The query has its `name`."""
    name = re.sub(r'[\x00-\x1f<>:"/\\|?*]', " ", asked.query.get("name", ""))[-60:].strip(". ")
    too_big = SidemanError(f"{name} is over the limit of {LARGEST_UPLOAD // 10**6} MB")
    if (asked.content_length or 0) > LARGEST_UPLOAD:
        raise too_big
    with _scratch(relay) as folder:
        with (path := Path(folder, name or "Untitled")).open("wb") as file:
            async for chunk in asked.content.iter_chunked(_CHUNK):
                if file.tell() + len(chunk) > LARGEST_UPLOAD:
                    raise too_big
                file.write(chunk)
        return web.json_response(await relay.ask({"cmd": "add", "path": str(path)}))


async def download(relay: Relay, asked: web.Request) -> web.StreamResponse:
    """Send the `song`, `take` or `lyric` that the query names, in the format of its `suffix`."""
    query = asked.query
    if "take" in query:
        fields, suffixes = {"cmd": "render", "take": query["take"]}, "take_suffixes"
    elif "lyric" in query:
        fields, suffixes = {"cmd": "export-lyric"}, "lyric_suffixes"
    else:
        fields, suffixes = {"cmd": "export", "name": query.get("song", "")}, "song_suffixes"
    suffix = values.OneOf(declared()[suffixes])(query.get("suffix"))
    with _scratch(relay) as folder:
        path = Path(folder, f"download{suffix}")
        await relay.ask({**fields, "path": str(path)})
        kind = "audio/wav" if suffix == ".wav" else "application/octet-stream"
        response = web.StreamResponse(headers={"Content-Type": kind})
        response.content_length = path.stat().st_size
        await response.prepare(asked)
        with path.open("rb") as file:
            while chunk := file.read(_CHUNK):
                await response.write(chunk)
    return response
