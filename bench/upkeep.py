"""What running Fleet for years costs: syncing, configuration, reports, traces and backups."""

import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from bench import runs, shipments
from bench.cases import Row, Settings
from bench.inputs import Input
from bench.stopwatch import measure

TENANTS = 300
SMALL = Input("csv", runs.SAMPLE_ROWS)


def sync(settings: Settings) -> Iterator[Row]:
    """From landing to `Loaded` on SQLite, in turns with and without waiting for the disk."""
    large = settings.base("csv")
    for name, count in (
        (f"{large.rows:,} rows", 0),
        (f"{settings.uploads:,} uploads", settings.uploads),
    ):
        taken: dict[str, list[float]] = {"on": [], "off": []}
        for _ in range(settings.rounds):
            for mode, seconds in taken.items():
                with TemporaryDirectory(dir=settings.cache) as folder:
                    home = runs.Home(Path(folder), large, settings.cache)
                    runs.land_small_uploads(home, count)
                    if not count:
                        home.ask("upload", str(large.path(settings.cache)), *runs.VERSION)
                    environment = os.environ | {"FLEET_SYNC": mode}
                    seconds.append(measure(*home.command, "run", environment=environment).seconds)
                    statuses = {it["customer_status"] for it in home.ask("status", *runs.TENANT)}
                    runs.expect({"Loaded"}, statuses, "statuses")
        on, off = median(taken["on"]), median(taken["off"])
        yield {
            "work": name,
            "synced s": round(on, 2),
            "FLEET_SYNC=off s": round(off, 2),
            "ratio": round(on / off, 2),
        }


def config(settings: Settings) -> Iterator[Row]:
    """Pull, plan, apply and a template's rollout, with one contract for each of 300 tenants."""
    with TemporaryDirectory(dir=settings.cache) as folder:
        home, files = runs.Home(Path(folder), SMALL, settings.cache), Path(folder, "config")
        home.ask("template", "save", "shipments", *runs.VERSION)
        home.ask("config", "pull", str(files))
        for number in range(1, TENANTS):
            shutil.copytree(files / "tenants/bench", files / f"tenants/t{number}")
        synced = os.environ | {"FLEET_SYNC": "on"}

        def timed(work: str, *arguments: str | Path, rounds: int = settings.rounds) -> Row:
            taken = [measure(*home.command, *arguments, environment=synced) for _ in range(rounds)]
            return {"work": work, "s": round(median(it.seconds for it in taken), 2)}

        yield timed("apply, adding the tenants", "config", "apply", files, rounds=1)
        runs.expect(TENANTS, len(home.ask("schema", "list")), "versions")
        for verb in ("pull", "plan", "apply"):
            yield timed(f"{verb}, with nothing changed", "config", verb, files)

        template = files / "templates/shipments.json"
        template.write_text(json.dumps(json.loads(template.read_text()) | {"min_rows": 2}))
        home.ask("config", "apply", str(files))
        yield timed("template rollout", "template", "rollout", "shipments", rounds=1)
        runs.expect(
            {2}, {version["revision"] for version in home.ask("schema", "list")}, "revisions"
        )


def history(settings: Settings) -> Iterator[Row]:
    """A report, a trace, a backup and a restore, with many small uploads and a large one."""
    large = settings.base("csv")
    with (
        TemporaryDirectory(dir=settings.cache) as folder,
        TemporaryDirectory(dir=settings.cache) as other,
    ):
        home = runs.Home(Path(folder), large, settings.cache)
        runs.land_small_uploads(home, settings.uploads)
        home.ask("upload", str(large.path(settings.cache)), *runs.VERSION, "--wait")
        last_row = f"SELECT {shipments.KEY} FROM curated.shipments WHERE _row = {large.rows}"
        [found] = home.ask("sql", *runs.TENANT, last_row)
        trace = ("trace", *runs.TENANT, "--entity", "shipments", "--key", str(found[shipments.KEY]))
        traced = home.ask(*trace)[-1]
        runs.expect((large.rows, None), (traced["_row"], traced["unread"]), "the traced row")

        backup, restored = Path(other, "backup"), Path(other, "restored")
        commands: dict[str, list[str | Path]] = {
            "report on every upload": [*home.command, "report"],
            "report on a period with none": [*home.command, "report", "--since", "9999-01-01"],
            "trace of the large file's last row": [*home.command, *trace],
            "backup": [*home.command, "backup", backup],
            "restore": [os.environ["FLEET"], "--home", restored, "restore", backup],
        }
        for work, command in commands.items():
            measured = measure(*command, environment=os.environ | {"FLEET_SYNC": "on"})
            yield {"work": work, "s": round(measured.seconds, 2), "MiB": round(measured.peak_mib)}
        described = json.loads((backup / "backup.json").read_text())
        yield {"files in the backup": described["files"], "MB": round(described["bytes"] / 1e6)}
