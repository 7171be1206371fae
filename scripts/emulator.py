"""Runs ministack over HTTP/1.1, as S3 and DynamoDB speak, and logs requests to the given file."""

import runpy
import sys
from dataclasses import replace

from hypercorn.asyncio.tcp_server import TCPServer
from hypercorn.config import Config
from hypercorn.events import Event, RawData

PIECE_BYTES = 1 << 20
send_whole = TCPServer.protocol_send


async def send_in_pieces(self: TCPServer, event: Event) -> None:
    """Encrypting a gigabyte at once takes so long that the SDK gives the download up as stalled."""
    if not isinstance(event, RawData):
        return await send_whole(self, event)
    for start in range(0, len(event.data), PIECE_BYTES):
        await send_whole(self, replace(event, data=event.data[start : start + PIECE_BYTES]))


if __name__ == "__main__":
    # Over HTTP/2 the server leaves a connection's 1,001st request unanswered for 75 seconds.
    Config.alpn_protocols = ["http/1.1"]
    TCPServer.protocol_send = send_in_pieces  # type: ignore[method-assign]
    # The signature says who asked which service. All its keys are the emulator's own.
    Config.accesslog = sys.argv.pop(1)
    Config.access_log_format = (
        "%(m)s ?%(q)s %({content-length}i)s %({x-amz-target}i)s %({authorization}i)s"
    )
    runpy.run_module("ministack", run_name="__main__")
