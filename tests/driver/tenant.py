"""One tenant: the customer who sends its files and the operator who looks after it."""

import io
import json
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pyarrow.parquet as pq

from tests.driver.package import MANIFEST, Package

FIRST_RECEIVED_AT = datetime(2026, 3, 9, 8, tzinfo=UTC)


@dataclass(frozen=True, order=True)
class Upload:
    """An upload whose package Fleet made."""

    id: str


class Tenant:
    def __init__(self, backend, scratch, *, tenant_id=None, company="haulage", warehouse=None):
        self.backend, self.scratch, self.company = backend, scratch, company
        self.id = tenant_id or f"t{uuid.uuid4().hex[:12]}"
        self.dataset = "vehicles"
        self.is_damaged = False
        self._packages = 0
        if not warehouse:
            warehouse = backend.usual_warehouse if tenant_id else backend.any_warehouse()
        self.fleet(
            "tenant",
            "add",
            "--company",
            company,
            *(["--warehouse", warehouse] if warehouse else []),
        )

    def fleet(self, *arguments, **options):
        return self.backend.fleet(*arguments, "--tenant", self.id, **options)

    def refusal(self, *arguments, **options):
        """Runs a command that must fail, and returns its complaint."""
        done = self.fleet(*arguments, check=False, **options)
        assert done.returncode == 2, done.stdout + done.stderr
        return done.stderr

    def ask(self, *arguments):
        return json.loads(self.fleet(*arguments, "--json").stdout)

    def operate(self, *arguments):
        """Runs a command, and waits for the work that it starts."""
        done = self.fleet(*arguments)
        assert self.backend.finish(self.id) == []
        return done

    def package(self, data, *, upload_id=None, ids=None, days_later=0, declaring=None, **options):
        """A package that was received after every earlier one of its day."""
        self._packages += 1
        own_ids = {
            "company_id": self.company,
            "tenant_id": self.id,
            "dataset": self.dataset,
            "upload_id": upload_id or f"upload-{self._packages:03d}",
        }
        received_at = FIRST_RECEIVED_AT + timedelta(days=days_later, minutes=self._packages)
        package = Package.of(data, ids=own_ids | (ids or {}), received_at=received_at, **options)
        return package.declaring(**declaring or {})

    def land(self, *packages):
        for package in packages:
            for key, data in package.objects().items():
                self.backend.put(key, data)

    def process(self, *packages):
        """Lets Fleet finish with these packages, and returns the stage failures."""
        return self.backend.process(self.id, [package.manifest_key for package in packages])

    def deliver(self, *packages):
        self.land(*packages)
        assert self.process(*packages) == []

    def send(self, data, **options):
        package = self.package(data, **options)
        self.deliver(package)
        return package

    def put_in_inbox(self, data, name, *, folder=None):
        """`folder` is the dataset's own unless it is given. Returns the file's key."""
        folder = f"dataset={self.dataset}/" if folder is None else folder
        key = self.prefix("fleet/inbox") + folder + name
        self.backend.put(key, data.encode() if isinstance(data, str) else data)
        return key

    def drop_all(self, files, **where):
        """Puts files in the inbox, and returns the upload of each, in order of id."""
        before = set(self.keys("fleet/landing", MANIFEST))
        for name, data in files.items():
            self.put_in_inbox(data, name, **where)
        manifests = self.backend.collect(
            lambda: set(self.keys("fleet/landing", MANIFEST)) - before, len(files)
        )
        assert len(manifests) == len(files), manifests
        assert self.backend.process(self.id, manifests) == []
        return sorted(Upload(json.loads(self.backend.get(key))["upload_id"]) for key in manifests)

    def drop(self, data, name="export.csv", **where):
        [upload] = self.drop_all({name: data}, **where)
        return upload

    def file(self, data, name="export.csv"):
        """Writes a file on the sender's own disk."""
        path = self.scratch / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    def upload(self, data, *flags, name="export.csv", version="auto"):
        """Sends a file with `fleet upload`, and waits for its verdict."""
        which = ("--dataset", self.dataset, "--version", version)
        path = self.file(data, name)
        done = self.fleet("upload", path, *which, *flags, "--wait", "--json", check=False)
        assert done.returncode in (0, 1, 3) and done.stdout, done.stdout + done.stderr
        assert self.backend.finish(self.id) == []
        return Upload(json.loads(done.stdout)["upload_id"])

    def set_policy(self, *flags):
        return self.ask("dataset", "--dataset", self.dataset, *flags)

    def attention(self, kind):
        """The details of what needs an operator, of one kind."""
        return [one["detail"] for one in self.ask("status", "--attention") if one["kind"] == kind]

    def versions(self):
        listed = self.ask("schema", "list", "--dataset", self.dataset)
        return {one["schema_version"]: one["status"] for one in listed}

    def outcome(self, package):
        """The verdict, and the version that it was given under."""
        status = self.status(package)
        return verdict_of(status), status["schema_version"]

    def schema_arguments(self, verb, *, version="1.0.0", contract=None):
        arguments = ["schema", verb, "--dataset", self.dataset, "--version", version]
        if contract:
            path = self.scratch / "contract.json"
            path.write_text(json.dumps(contract))
            arguments += ["--contract", path]
        return arguments

    def schema(self, verb, **which):
        return self.ask(*self.schema_arguments(verb, **which))

    def approve(self, contract=None, *flags, version="1.0.0"):
        self.operate(*self.schema_arguments("approve", version=version, contract=contract), *flags)

    def onboard(self, data, contract, *, version="1.0.0", **options):
        package = self.send(data, version=version, **options)
        self.approve(contract, version=version)
        assert self.verdict(package) == "Loaded", self.status(package)
        return package

    def retract(self, package):
        self.operate("retract", "--upload", package.id, "--reason", "sent by mistake")

    def status(self, package):
        return self.ask("status", "--upload", package.id)

    def verdict(self, package):
        """What the customer is told: their status, or the reason code of a refusal."""
        return verdict_of(self.status(package))

    def verdicts(self):
        return {status["upload_id"]: verdict_of(status) for status in self.ask("status")}

    def history(self, package):
        return [change["status"] for change in self.status(package)["history"]]

    def sql(self, query):
        return [tuple(row.values()) for row in self.ask("sql", query)]

    def prefix(self, zone):
        return f"{zone}/company_id={self.company}/tenant_id={self.id}/"

    def keys(self, zone, *parts):
        """The tenant's keys in a zone that contain every one of `parts`."""
        keys = self.backend.keys(self.prefix(zone))
        return [key for key in keys if all(part in key for part in parts)]

    def read(self, zone, *parts):
        [key] = self.keys(zone, *parts)
        return self.backend.get(key)

    def contents(self, zone):
        return {key: self.backend.get(key) for key in self.keys(zone)}

    def batch_folder(self, package):
        return f"/batch_id={self.status(package)['batch_id']}/"

    def parquet(self, zone, package):
        data = self.read(zone, self.batch_folder(package) + "part-000.parquet")
        return pq.ParquetFile(io.BytesIO(data)).read()

    def reason(self, package):
        return json.loads(self.read("fleet/quarantine", f"/upload_id={package.id}/", "reason.json"))


def verdict_of(status):
    is_refused = status["customer_status"] == "Rejected"
    return status["error_code"] if is_refused else status["customer_status"]
