"""Runs ministack over HTTP/1.1, with S3's ranged reads, and logs requests to the given file."""

import runpy
import sys
from dataclasses import replace
from http import HTTPStatus
from importlib import import_module
from typing import Any

from hypercorn.asyncio.tcp_server import TCPServer
from hypercorn.config import Config
from hypercorn.events import Event, RawData

PIECE_BYTES = 1 << 20
# Separated by tabs. The signature says who asked which service, and its keys are the emulator's.
LOGGED = (
    "%(m)s",
    "%(U)s",
    "?%(q)s",
    "%({content-length}i)s",
    "%({x-amz-target}i)s",
    "%({authorization}i)s",
    "%(s)s",
    "%({content-length}o)s",
)
send_whole = TCPServer.protocol_send


async def send_in_pieces(self: TCPServer, event: Event) -> None:
    """Encrypting a gigabyte at once takes so long that the SDK gives the download up as stalled."""
    if not isinstance(event, RawData):
        return await send_whole(self, event)
    for start in range(0, len(event.data), PIECE_BYTES):
        await send_whole(self, replace(event, data=event.data[start : start + PIECE_BYTES]))


def honour_ranges_of_versions() -> None:
    """ministack sends a whole object if a request has both `Range` and `versionId`. S3 does not."""
    # The application sets up the logging and the settings that its services expect.
    import_module("ministack.app")
    s3: Any = import_module("ministack.services.s3")
    get_object = s3._get_object

    def get_range(bucket: str, key: str, headers: dict[str, str], query: Any = None) -> Any:
        status, answer, body = get_object(bucket, key, headers, query)
        if status != HTTPStatus.OK or not headers.get("range"):
            return status, answer, body
        bounds = s3._parse_range(headers["range"], len(body))
        if bounds is None:
            message = "The requested range is not satisfiable"
            return s3._error("InvalidRange", message, 416, f"/{bucket}/{key}")
        first, last = bounds
        # A checksum is of the whole object, so S3 sends none with a range.
        answer = {name: value for name, value in answer.items() if "x-amz-checksum" not in name}
        answer["Content-Length"] = str(last + 1 - first)
        answer["Content-Range"] = f"bytes {first}-{last}/{len(body)}"
        return 206, answer, body[first : last + 1]

    s3._get_object = get_range


if __name__ == "__main__":
    # Over HTTP/2 the server leaves a connection's 1,001st request unanswered for 75 seconds.
    Config.alpn_protocols = ["http/1.1"]
    TCPServer.protocol_send = send_in_pieces  # type: ignore[method-assign]
    Config.accesslog = sys.argv.pop(1)
    Config.access_log_format = "\t".join(LOGGED)
    honour_ranges_of_versions()
    runpy.run_module("ministack", run_name="__main__")
