"""The embedded backend: a home folder, and `fleet run` to do what has landed."""

import json
import os
import re
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

from tests.driver import binary

# The refusals that `fleet check` cannot foresee: each code, and words of its message.
KNOWN_TO_THE_REGISTRY_ALONE = {
    "UnknownCompanyId": "",
    "UnknownTenantId": "",
    "DuplicateUploadId": "",
    "SchemaVersionNotApproved": "",
    "MissingSchemaVersion": "fits both",
    "CompanyTenantMismatch": "does not belong to",
    "InvalidUploadManifest": "has no such upload|has already corrected",
    "FileHashMismatch": "replaced or removed",
    "SchemaValidationFailed": "operator discarded",
}


class Home:
    # What `tenant add` is given as `--warehouse`, if anything.
    usual_warehouse = None

    def __init__(self, folder):
        self.folder = folder
        self.bucket = folder / "bucket"
        self._compared = set()

    def fleet(self, *arguments, **options):
        # The tests' webhook receivers are on the loopback address.
        options.setdefault("env", os.environ | {"FLEET_ALLOW_PRIVATE_WEBHOOKS": "1"})
        return binary.run("--home", self.folder, *arguments, **options)

    def purge(self, *arguments, check=True):
        return self.fleet("tenant", "purge", *arguments, check=check)

    def sweep(self):
        """Also tries each undelivered message again."""
        self.fleet("sweep")

    def events(self, tenant_id):
        details = (event["detail"] for event in self._lines("events.jsonl"))
        return [detail for detail in details if detail["tenant_id"] == tenant_id]

    def mail(self, address):
        sent = (mail for mail in self._lines("mail.jsonl") if mail["to"] == address)
        return [{"subject": mail["subject"], "text": mail["text"]} for mail in sent]

    def _lines(self, name):
        path = self.folder / name
        return map(json.loads, path.read_text().splitlines() if path.exists() else [])

    def everything(self, tenant_id=None):
        """Every object, registry item and warehouse row, or only those that are the tenant's own.

        With no tenant, it is also every file of the home as it lies on disk, free pages included.
        """
        root = self.bucket if tenant_id else self.folder
        files = {path.relative_to(root).as_posix(): path for path in root.rglob("*")}
        found = {
            name: path.read_bytes()
            for name, path in files.items()
            if path.is_file() and (not tenant_id or f"/tenant_id={tenant_id}/" in name)
        }
        items = query(self.folder / "registry.sqlite", "SELECT pk, sk, body FROM items")
        for partition, sort, body in items:
            if not tenant_id or partition.endswith(f"#{tenant_id}"):
                found[f"registry/{partition}/{sort}"] = body.encode()
        for table, rows in self.warehouse_tables(tenant_id):
            found[f"warehouse/{table}"] = "\n".join(sorted(map(repr, rows))).encode()
        return found

    def warehouse_tables(self, tenant_id):
        for database in self.folder.glob(f"warehouse/fleet_{tenant_id or '*'}.sqlite"):
            for (table,) in query(database, "SELECT name FROM sqlite_master WHERE type = 'table'"):
                yield f"{database.stem}/{table}", query(database, f'SELECT * FROM "{table}"')

    def any_warehouse(self):
        return self.usual_warehouse

    def put(self, key, data):
        path = self.bucket / key
        path.parent.mkdir(parents=True, exist_ok=True)
        # A new file, since the old one may be linked to from elsewhere in the bucket.
        path.unlink(missing_ok=True)
        path.write_bytes(data)

    def get(self, key):
        return (self.bucket / key).read_bytes()

    def delete(self, key):
        (self.bucket / key).unlink()

    def keys(self, prefix):
        files = (path for path in (self.bucket / prefix).rglob("*") if path.is_file())
        return sorted(path.relative_to(self.bucket).as_posix() for path in files)

    def collect(self, new_manifests, _count):
        """Takes in what lies in the inbox, and returns the manifests that this made."""
        self.fleet("run")
        return new_manifests()

    def process(self, tenant_id, _manifest_keys):
        """Works through what has landed, and returns what failed."""
        done = self.fleet("run", check=False)
        return [done.stdout + done.stderr] if done.returncode else self.finish(tenant_id)

    def finish(self, tenant_id):
        """A command has done its work when it returns. Holds each new verdict to `fleet check`."""
        for status in json.loads(self.fleet("status", "--tenant", tenant_id, "--json").stdout):
            verdict = (status["landing_path"], status["error_code"], status["row_count"])
            if status["landing_path"] and verdict not in self._compared:
                self._compared.add(verdict)
                self._compare_with_check(status)
        return []

    def _compare_with_check(self, status):
        code, message = status["error_code"], status["message"]
        words = KNOWN_TO_THE_REGISTRY_ALONE.get(code)
        if words is not None and re.search(words, message):
            return
        ids = ("company_id", "tenant_id", "dataset", "schema_version")
        version = Path(self.bucket, "fleet/schemas", *(f"{name}={status[name]}" for name in ids))
        state = version / "status.json"
        is_approved = state.exists() and json.loads(state.read_text())["approved_at_utc"]
        contract = ["--contract", version / "schema.json"] if is_approved else []

        done = binary.run("check", status["landing_path"], *contract, "--json", check=False)

        assert done.returncode == (1 if code else 0), (status, done.stdout, done.stderr)
        checked = json.loads(done.stdout)
        assert checked["error_code"] == code, (status, checked)
        # Only the pipeline knows for how long a manifest has been missing.
        assert checked["message"] == message or code == "MissingUploadManifest", (status, checked)
        if status["row_count"] is not None:
            counts = [checked["report"][name] for name in ("accepted_rows", "rejected_rows")]
            assert counts == [status["row_count"], status["rejected_rows"]], (status, checked)

    def change_warehouse(self, tenant_id, script):
        run_script(self.folder / f"warehouse/fleet_{tenant_id}.sqlite", script)

    @contextmanager
    def forgetting(self, tenant_id):
        """Afterwards, the registry's items that name the tenant are as they were before."""
        registry, its_own = self.folder / "registry.sqlite", "instr(pk || sk || body, ?)"
        with closing(sqlite3.connect(registry)) as connection:
            before = connection.execute(
                f"SELECT * FROM items WHERE {its_own}", [tenant_id]
            ).fetchall()
        yield
        with closing(sqlite3.connect(registry)) as connection, connection:
            connection.execute(f"DELETE FROM items WHERE {its_own}", [tenant_id])
            connection.executemany("INSERT INTO items VALUES (?, ?, ?, ?)", before)

    def change_registry(self, script):
        run_script(self.folder / "registry.sqlite", script)

    @contextmanager
    def refusing_long_depots(self, tenant_id):
        """Makes a load fail part of the way through its transaction."""
        self.change_warehouse(
            tenant_id,
            "CREATE TRIGGER narrow BEFORE INSERT ON vehicles WHEN length(NEW.depot) > 8"
            " BEGIN SELECT RAISE(ABORT, 'value too long'); END",
        )
        yield
        self.change_warehouse(tenant_id, "DROP TRIGGER narrow")

    def lose_warehouse(self, tenant_id):
        files = list(self.folder.glob(f"warehouse/fleet_{tenant_id}.sqlite*"))
        assert files
        for file in files:
            file.unlink()


def run_script(database, script):
    assert database.exists()
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(script)


def query(database, statement):
    assert database.exists()
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(statement).fetchall()
