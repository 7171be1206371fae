"""One tenant: the customer who sends its files and the operator who looks after it."""

import io
import json
import uuid
from datetime import UTC, datetime, timedelta

import pyarrow.parquet as pq

from tests.driver.package import Package

FIRST_RECEIVED_AT = datetime(2026, 3, 9, 8, tzinfo=UTC)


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
