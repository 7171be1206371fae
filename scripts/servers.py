"""Runs a server on a loopback port for the length of a `with` block."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

START_SECONDS = 120


class StartError(Exception):
    """A step of the start-up failed. The message ends with the step's last output."""

    def __init__(self, summary: str, log: Path) -> None:
        tail = log.read_text(errors="replace").splitlines()[-40:]
        super().__init__("\n".join([f"{summary}:", *tail]))


def free_ports(count: int) -> list[int]:
    """Holds all the ports at once, so that they differ."""
    with ExitStack() as held:
        return [
            held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            for _ in range(count)
        ]


@contextmanager
def server(
    command: Sequence[str], port: int, environment: Mapping[str, str], cwd: Path, log: Path
) -> Iterator[None]:
    """The server leads a process group of its own, so that its children end with it."""
    with log.open("wb") as output:
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    try:
        deadline = time.monotonic() + START_SECONDS
        while not _listening(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise StartError(f"{log.stem} did not start", log)
            time.sleep(0.1)
        yield
    finally:
        # These servers keep nothing, so there is no clean shutdown to wait for.
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
