"""Single measured runs of Fleet and of the peers, each checked for having done the whole job."""

import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow.parquet as pq

from bench import peers, shipments
from bench.inputs import Input
from bench.stopwatch import Measurement, measure

TENANT = ("--tenant", "bench")
DATASET = (*TENANT, "--dataset", "shipments")
VERSION = (*DATASET, "--version", "1.0")
NEW_VERSION = (*DATASET, "--version", "2.0")
SAMPLE_ROWS = 20
PARKED = 3
# More than a run writes for each byte of its file.
WRITTEN_PER_BYTE = 6


class Home:
    """A home in `folder`, or a stack, in which the contract is approved for files like `like`."""

    def __init__(
        self,
        folder: Path,
        like: Input,
        cache: Path,
        stack: str | None = None,
        *,
        rule: dict[str, Any] | None = None,
        warehouse: str | None = None,
    ) -> None:
        self.folder = folder
        backend = ("--stack", stack) if stack else ("--home", str(folder))
        self.command = [os.environ["FLEET"], *backend]
        contract = folder / "contract.json"
        expressions = {}
        if like.derived_columns:
            expressions = shipments.expressions(are_loaded=like.derived_columns == "loaded")
        self.contract = shipments.contract(like.width, like.unique) | expressions | (rule or {})
        contract.write_text(json.dumps(self.contract))
        self.sample = Input(like.format, SAMPLE_ROWS, like.width).path(cache)
        choice = ("--warehouse", warehouse) if warehouse else ()
        self.ask("tenant", "add", "--company", "bench", *TENANT, *choice)
        self.ask(
            "upload", str(self.sample), *VERSION, "--upload-id", "sample", "--wait", code=PARKED
        )
        self.ask("schema", "approve", *VERSION, "--contract", str(contract))

    def ask(self, *arguments: str, code: int = 0) -> Any:
        command = [*self.command, "--json", *arguments]
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False
        )
        expect(code, done.returncode, f"exit code of {command}")
        return json.loads(done.stdout)

    def finished(self, data: Input) -> Any:
        """The measured upload's status, once it is seen to have gone all the way."""
        status = self.ask("status", *TENANT, "--upload", "measured")
        expect(data.rejected_rows, status["rejected_rows"], f"rejected rows, in {status}")
        if not data.flaw:
            expect("StandardEtlQueued", status["status"], f"status, in {status}")
            [path] = self.folder.glob(f"bucket/load/**/batch_id={status['batch_id']}/*.parquet")
            expect(data.rows, pq.read_metadata(path).num_rows, "rows of Parquet")
        return status


@contextmanager
def landed(data: Input, cache: Path, version: tuple[str, ...] = VERSION) -> Iterator[Home]:
    """A new home, in which `data` waits for `fleet run`."""
    with TemporaryDirectory(dir=cache) as folder:
        home = Home(Path(folder), data, cache)
        home.ask("upload", str(data.path(cache)), *version, "--upload-id", "measured")
        yield home


def fleet(
    data: Input,
    cache: Path,
    touch_memory: bool = False,
    *,
    cores: int | None = None,
    workers: int | None = None,
) -> Measurement:
    """From landing to load-ready Parquet, or to the list of bad rows."""
    environment = dict(os.environ)
    if workers:
        environment["FLEET_WORKERS"] = str(workers)
    elif cores:
        # A pinned run is to choose its own number of workers, whatever the caller's shell says.
        environment.pop("FLEET_WORKERS", None)
    with landed(data, cache) as home:
        touch_bytes = _bytes_to_touch(data, cache, touch_memory)
        command = [*home.command, "run", "--no-warehouse"]
        measured = measure(*command, touch_bytes=touch_bytes, cores=cores, environment=environment)
        home.finished(data)
        return measured


def _bytes_to_touch(data: Input, cache: Path, touch_memory: bool) -> int:
    return WRITTEN_PER_BYTE * data.path(cache).stat().st_size if touch_memory else 0


def peer(name: str, data: Input, cache: Path, touch_memory: bool = False) -> Measurement:
    with TemporaryDirectory(dir=cache) as folder:
        command = [sys.executable, "-m", "bench.peers", name, str(data.path(cache)), folder]
        measured = measure(*command, touch_bytes=_bytes_to_touch(data, cache, touch_memory))
        said = json.loads(measured.output)
        written = pq.read_metadata(Path(folder, peers.PARQUET)).num_rows
        expect((data.rows, 0), (written, said["faults"]), f"{name}'s rows and faults")
        return measured._replace(seconds=said["seconds"])


def small_uploads(count: int, cache: Path) -> tuple[Measurement, Measurement]:
    """One run that loads `count` uploads into the warehouse, and then `fleet status` of one."""
    with TemporaryDirectory(dir=cache) as folder:
        home = Home(Path(folder), Input("csv", SAMPLE_ROWS), cache)
        land_small_uploads(home, count)
        run = measure(*home.command, "run")
        status = measure(*home.command, "status", *TENANT, "--upload", "small-0")
        loaded = [s for s in home.ask("status", *TENANT) if s["customer_status"] == "Loaded"]
        expect(count + 1, len(loaded), "loaded uploads")
        return run, status


def land_small_uploads(home: Home, count: int) -> None:
    [sample] = home.folder.glob("bucket/fleet/landing/**/upload-manifest.json")
    for number in range(count):
        upload_id = f"small-{number}"
        land_like(sample, upload_id, home.sample.read_bytes().replace(b"TRK", upload_id.encode()))


def land_like(sample: Path, upload_id: str, data: bytes) -> None:
    """Lands a package, without the cost of a process for each."""
    manifest = json.loads(sample.read_bytes()) | {"upload_id": upload_id}
    manifest["data_file"]["sha256"] = hashlib.sha256(data).hexdigest()
    received = sample.parents[1]
    root = received.parent.with_name(f"upload_id={upload_id}") / received.name
    for name, content in (
        (manifest["data_file"]["relative_path"], data),
        ("metadata/upload-manifest.json", json.dumps(manifest).encode()),
    ):
        (root / name).parent.mkdir(parents=True)
        (root / name).write_bytes(content)


def expect(wanted: object, found: object, what: str) -> None:
    if found != wanted:
        sys.exit(f"the run does not count: expected {wanted}, found {found} ({what})")
