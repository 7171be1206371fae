"""What `fleet serve` costs when it is idle, and how long a small file waits beside a large one."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import runs, usage
from bench.cases import Row, Settings
from bench.inputs import Input

SETTLING_SECONDS = 10
IDLE_SECONDS = 120
LONGEST_LOAD_SECONDS = 600
NEIGHBOUR = ("--tenant", "neighbour")
NEIGHBOURS_VERSION = (*NEIGHBOUR, "--dataset", "shipments", "--version", "1.0")


def serve(settings: Settings) -> Iterator[Row]:
    """An idle server at two sizes of home, and then a small file beside a large one."""
    for count in (settings.uploads, settings.uploads * 10):
        with TemporaryDirectory(dir=settings.cache) as folder:
            home = runs.Home(Path(folder), Input("csv", runs.SAMPLE_ROWS), settings.cache)
            runs.land_small_uploads(home, count)
            home.ask("run")
            _add_neighbour(home)
            large = settings.base("csv").path(settings.cache)
            with _serving(home) as pid:
                row: Row = {"uploads": count, "idle % of a core": _idle_percent(pid)}
                home.ask("upload", str(large), *runs.VERSION, "--upload-id", "large")
                landed_at = time.monotonic()
                home.ask("upload", str(home.sample), *NEIGHBOURS_VERSION, "--upload-id", "small")
                row["small file s"] = _seconds_until_loaded(home, NEIGHBOUR, "small", landed_at)
                row["large file s"] = _seconds_until_loaded(home, runs.TENANT, "large", landed_at)
            yield row


def _add_neighbour(home: runs.Home) -> None:
    home.ask("tenant", "add", "--company", "bench", *NEIGHBOUR)
    home.ask("upload", str(home.sample), *NEIGHBOURS_VERSION, "--wait", code=runs.PARKED)
    home.ask("schema", "approve", *NEIGHBOURS_VERSION)


@contextmanager
def _serving(home: runs.Home) -> Iterator[int]:
    command = [*home.command, "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            time.sleep(SETTLING_SECONDS)
            yield server.pid
        finally:
            server.kill()


def _idle_percent(pid: int) -> float:
    end = time.monotonic() + IDLE_SECONDS
    first, *_, last = usage.watch(lambda: [pid], lambda: time.monotonic() > end)[pid]
    return round(100 * (last.processor_seconds - first.processor_seconds) / (last.at - first.at), 1)


def _seconds_until_loaded(
    home: runs.Home, tenant: tuple[str, str], upload_id: str, since: float
) -> float:
    command = [*home.command, "--json", "status", *tenant, "--upload", upload_id]
    while (seconds := time.monotonic() - since) < LONGEST_LOAD_SECONDS:
        # It prints no status until the server has noticed the upload.
        printed = subprocess.run(command, capture_output=True, check=False).stdout
        if json.loads(printed or "{}").get("customer_status") == "Loaded":
            return round(seconds, 1)
        time.sleep(0.05)
    sys.exit(f"the run does not count: {upload_id} was not loaded")
