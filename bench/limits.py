"""What each stage needs for the largest files that Fleet accepts."""

import os
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from bench import runs, usage
from bench.cases import MAX_COLUMNS, Row, Settings
from bench.inputs import Input

DATA_FILE_BYTES = 5 << 30
# With the repeats, these fill 97% of the 8 GiB that keys may take.
MOST_KEYS = 119_000_000


def limits(settings: Settings) -> Iterator[Row]:
    """Each stage on CSV at the limits, once. Needs Linux, and 40 GB of disk."""
    for data in (
        _largest(Input("csv", 100_000), settings.cache),
        _largest(Input("csv", 1000, MAX_COLUMNS), settings.cache),
        _largest(Input("csv", 100_000, flaw="every row bad"), settings.cache),
        Input("csv", MOST_KEYS, 1, "every key twice"),
    ):
        yield from stages(data, settings.cache)
        data.path(settings.cache).unlink()


def _largest(small: Input, cache: Path) -> Input:
    times = 0.99 * DATA_FILE_BYTES / small.path(cache).stat().st_size
    return replace(small, rows=int(small.rows * times))


def stages(data: Input, cache: Path) -> Iterator[Row]:
    with runs.landed(data, cache) as home:
        os.sync()
        command = [*home.command, "run", "--no-warehouse"]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as run:
            samples = usage.watch(lambda: [run.pid], lambda: run.poll() is not None)[run.pid]
        for stage in home.finished(data)["stages"]:
            start, end = (
                datetime.fromisoformat(stage[name]).timestamp()
                for name in ("started_at", "completed_at")
            )
            if during := [sample for sample in samples if start <= sample.at <= end]:
                timed: Row = {"stage": stage["pipeline_stage"], "s": round(end - start, 1)}
                yield data.describe(cache) | timed | usage.figures(during)
