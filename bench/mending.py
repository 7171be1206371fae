"""What a correction, a retraction and reprocessing cost, under each way of loading."""

import json
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from bench.cases import Row, Settings
from bench.inputs import Input
from bench.runs import TENANT, VERSION, Home, expect, land_like
from bench.stopwatch import measure

FEWER_UPLOADS = 20
ROWS_PER_UPLOAD = 500
DELETES = {"delete_when": "parcels = 1", "event_time_column": "scanned_at"}
RULES: dict[str, dict[str, Any]] = {
    "append": {"load_strategy": "append"},
    "merge": {},
    "merge with deletes": DELETES,
    "merge with deletes and history": DELETES | {"history": True},
    "replace by partition": {"load_strategy": "replace", "partition_by": ["route"]},
    "replace": {"load_strategy": "replace"},
    "replace with history": {"load_strategy": "replace", "history": True},
}


def corrections(settings: Settings) -> Iterator[Row]:
    """A large file, the same again, and a correction and a retraction of 20 rows before them."""
    data = Input("csv", settings.rows)
    for name, rule in RULES.items():
        rounds = [_load_and_mend(data, rule, settings.cache) for _ in range(settings.rounds)]
        seconds = {step: median(taken[step] for taken in rounds) for step in rounds[0]}
        yield {
            "strategy": name,
            **{f"{step} s": round(time, 2) for step, time in seconds.items()},
            "correction's share": round(seconds["correction"] / seconds["load"], 3),
        }


def _load_and_mend(data: Input, rule: dict[str, Any], cache: Path) -> dict[str, float]:
    with TemporaryDirectory(dir=cache) as folder:
        home = Home(Path(folder), data, cache, rule=rule)

        def load(upload_id: str, path: Path, *flags: str) -> float:
            home.ask("upload", str(path), *VERSION, "--upload-id", upload_id, *flags)
            seconds = measure(*home.command, "run").seconds
            status = home.ask("status", *TENANT, "--upload", upload_id)
            expect("Loaded", status["customer_status"], f"status, in {status}")
            return seconds

        retract = (*home.command, "retract", *TENANT, "--upload", "mended", "--reason", "timing")
        return {
            "load": load("large", data.path(cache)),
            "same again": load("again", data.path(cache)),
            "correction": load("mended", home.sample, "--corrects", "sample"),
            "retraction": measure(*retract).seconds,
        }


def reprocessing(settings: Settings) -> Iterator[Row]:
    """An amendment that changes every row of uploads with the same keys, and of ten times more."""
    counts = (FEWER_UPLOADS, FEWER_UPLOADS * 10)
    for name, rule in RULES.items():
        rounds = [
            [_reprocess(count, rule, settings.cache) for count in counts]
            for _ in range(settings.rounds)
        ]
        fewer, more = (median(times) for times in zip(*rounds, strict=True))
        yield {
            "strategy": name,
            f"{counts[0]} uploads s": round(fewer, 2),
            f"{counts[1]} uploads s": round(more, 2),
            "ratio": round(more / fewer, 1),
        }


def _reprocess(count: int, rule: dict[str, Any], cache: Path) -> float:
    data = Input("csv", ROWS_PER_UPLOAD)
    with TemporaryDirectory(dir=cache) as folder:
        home = Home(Path(folder), data, cache, rule=rule)
        [sample] = home.folder.glob("bucket/fleet/landing/**/upload-manifest.json")
        rows = data.path(cache).read_bytes()
        home.ask("retract", *TENANT, "--upload", "sample", "--reason", "it is smaller")
        # Each upload changes the rows of one service.
        for number in range(count):
            land_like(sample, f"day-{number:04}", rows.replace(b"freight", b"freight%d" % number))
        measure(*home.command, "run")

        columns = [
            column | {"case": "upper"} if column["target_name"] == "contact" else column
            for column in home.contract["columns"]
        ]
        amended = home.folder / "amended.json"
        amended.write_text(json.dumps(home.contract | {"columns": columns}))
        amend = ("schema", "amend", *VERSION, "--contract", amended, "--reprocess", "--json")
        seconds = measure(*home.command, *amend).seconds
        revisions = [status["revision"] for status in home.ask("status", *TENANT)]
        expect([1] + [2] * count, revisions, "revisions of the uploads")
        return seconds
