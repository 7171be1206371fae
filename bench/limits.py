"""What each stage needs for the largest files that Fleet accepts."""

import os
import re
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from bench import runs, usage
from bench.cases import MAX_COLUMNS, MAX_SHEET_ROWS, Row, Settings
from bench.inputs import Input

LIMITS = Path(__file__).parents[1] / "shared/model/src/limits.rs"
# A key on disk has a header, its column, a tracking number, an end mark and its row.
KEY_ENTRY_BYTES = 12 + 2 + 16 + 1 + 21
# A repeat has a header, its column, its row and the row that is kept.
REPEAT_ENTRY_BYTES = 12 + 2 + 21 + 21
# With every key twice, these rows fill 97% of the 8 GiB that keys may take.
MOST_KEYS = 2 * (int(0.97 * (8 << 30)) // (2 * KEY_ENTRY_BYTES + REPEAT_ENTRY_BYTES))


def limits(settings: Settings) -> Iterator[Row]:
    """Each stage on CSV at the limits and on a full sheet, once. Needs Linux and 40 GB of disk."""
    ordinary = _largest(Input("csv", 100_000), settings.cache)
    yield from first_file(ordinary, settings.cache)
    for data in (
        ordinary,
        _largest(Input("csv", 1000, MAX_COLUMNS), settings.cache),
        _largest(Input("csv", 100_000, flaw="every row bad"), settings.cache),
        _largest(Input("csv", 1_000_000, flaw="a key and a value twice"), settings.cache),
        Input("csv", MOST_KEYS, 1, "every key twice"),
    ):
        yield from stages(data, settings.cache)
        data.path(settings.cache).unlink()
    sheet = Input("xlsx", MAX_SHEET_ROWS)
    yield from first_file(sheet, settings.cache)
    yield from stages(sheet, settings.cache)


def _largest(small: Input, cache: Path) -> Input:
    [gib] = re.findall(r"DATA_FILE_BYTES: u64 = (\d+) \* GIB", LIMITS.read_text())
    times = 0.98 * (int(gib) << 30) / small.path(cache).stat().st_size
    return replace(small, rows=int(small.rows * times))


def stages(data: Input, cache: Path) -> Iterator[Row]:
    """Under an approved contract, where `profile` reads the head and `validate` all the rows."""
    with runs.landed(data, cache) as home:
        samples = _watch_run(home)
        for stage in home.finished(data)["stages"]:
            yield data.describe(cache) | {"contract": "approved"} | _figures(stage, samples)


def first_file(data: Input, cache: Path) -> Iterator[Row]:
    """With no contract yet, where `profile` reads all the rows and proposes one."""
    with runs.landed(data, cache, runs.NEW_VERSION) as home:
        samples = _watch_run(home)
        status = home.ask("status", *runs.TENANT, "--upload", "measured")
        runs.expect("WaitingForSchemaApproval", status["status"], f"status, in {status}")
        for stage in status["stages"]:
            if stage["pipeline_stage"] == "profile":
                yield data.describe(cache) | {"contract": "none"} | _figures(stage, samples)


def _watch_run(home: runs.Home) -> list[usage.Sample]:
    os.sync()
    command = [*home.command, "run", "--no-warehouse"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as run:
        return usage.watch(lambda: [run.pid], lambda: run.poll() is not None)[run.pid]


def _figures(stage: dict[str, Any], samples: list[usage.Sample]) -> Row:
    """A stage that falls between two samples, as `profile` may, has only its time."""
    start, end = (
        datetime.fromisoformat(stage[name]).timestamp() for name in ("started_at", "completed_at")
    )
    row: Row = {"stage": stage["pipeline_stage"], "s": round(end - start, 2)}
    if during := [sample for sample in samples if start <= sample.at <= end]:
        row |= usage.figures(during)
    return row
