"""A home is copied while it is in use, and comes back whole."""

import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.console.server import serving
from tests.driver.embedded import Home, query
from tests.polling import eventually
from tests.vehicles import APPENDING, DEPOTS, DEPOTS_QUERY, FILE, placed

pytestmark = pytest.mark.embedded


@pytest.fixture(autouse=True)
def _syncing(monkeypatch):
    monkeypatch.delenv("FLEET_SYNC")


@pytest.fixture
def backup(tmp_path):
    return tmp_path / "backup"


def items_of(home):
    rows = query(home.folder / "registry.sqlite", "SELECT pk, sk, body FROM items")
    return {(partition, sort): body for partition, sort, body in rows if partition != "tenants"}


def lose_registry(home):
    for path in home.folder.glob("registry.sqlite*"):
        path.unlink()


def test_restored_home_is_as_it_was_and_does_nothing_again(backend, tenant, first, backup):
    tenant.drop(placed(("04", "Graz")))
    refused = tenant.package(FILE)
    refused.manifest["data_file"]["delimiter"] = "too long"
    tenant.deliver(refused)
    before = backend.everything(tenant.id), items_of(backend), backend.events(tenant.id)
    backend.fleet("backup", backup)
    # Some tools that move a backup keep no times.
    for path in backup.rglob("*"):
        os.utime(path)
    shutil.rmtree(backend.folder)

    backend.fleet("restore", backup, "--reason", "drill")
    backend.fleet("run")

    assert (backend.everything(tenant.id), items_of(backend), backend.events(tenant.id)) == before
    [listed] = json.loads(backend.fleet("tenant", "list", "--json").stdout)
    assert listed["audit"][-1]["reason"] == "drill"
    assert backup.stat().st_mode & 0o077 == 0
    tenant.send(placed(("05", "Linz")))
    assert len(tenant.sql(DEPOTS_QUERY)) == 5


def test_backups_of_a_busy_server_are_each_consistent(backend, tenant, tmp_path):
    tenant.onboard(FILE, APPENDING)
    backups = [tmp_path / f"backup-{n}" for n in range(3)]

    def send():
        for _ in range(4):
            tenant.land(tenant.package(placed(("04", "Graz"))))
            time.sleep(0.03)

    with serving(backend), ThreadPoolExecutor(1) as sender:
        for number, backup in enumerate(backups):
            send()
            eventually(lambda sent=8 * number + 1: len(tenant.verdicts()) > sent)
            sending = sender.submit(send)
            backend.fleet("backup", backup)
            sending.result()
    backend.fleet("run")

    for backup in backups:
        restored = Home(backup.with_suffix(".restored"))
        restored.fleet("restore", backup)
        restored.fleet("verify")
        restored.fleet("run")
        restored.fleet("verify")
        statuses = json.loads(restored.fleet("status", "--tenant", tenant.id, "--json").stdout)
        loaded = sum(it["row_count"] for it in statuses if it["customer_status"] == "Loaded")
        rows = restored.fleet("sql", "--tenant", tenant.id, "--json", DEPOTS_QUERY).stdout
        assert len(json.loads(rows)) == loaded > len(DEPOTS)


def test_damaged_backup_is_refused_and_leaves_no_home_that_opens(backend, first, backup, tmp_path):
    backend.fleet("backup", backup)
    [records] = backup.glob("bucket/raw/**/records.jsonl")
    whole = records.read_bytes()
    records.write_bytes(whole.replace(b"Leeds", b"Leads"))
    target = Home(tmp_path / "target")

    assert (
        f"{records} is not as it was written" in target.fleet("restore", backup, check=False).stderr
    )
    added = target.fleet("tenant", "add", "--company", "c", "--tenant", "t", check=False)
    assert "restored only in part" in added.stderr

    records.write_bytes(whole)
    target.fleet("restore", backup)
    target.fleet("verify")


def test_nothing_is_overwritten(backend, first, backup, tmp_path):
    def refusal(home, *arguments):
        done = home.fleet(*arguments, check=False)
        assert done.returncode == 2, done.stdout
        return done.stderr

    backend.fleet("backup", backup)

    assert "is not empty" in refusal(backend, "backup", backup)
    assert "is in the home" in refusal(backend, "backup", backend.bucket / "copy")
    assert "is a home already" in refusal(backend, "restore", backup)
    assert "is a backup" in refusal(Home(backup), "run")
    (backup / "backup.json").unlink()
    assert "was not finished" in refusal(Home(tmp_path / "target"), "restore", backup)


def test_lost_registry_is_taken_from_a_backup_and_catches_up_with_the_bucket(
    backend, tenant, backup
):
    tenant.onboard(FILE, APPENDING)
    tenant.set_policy("--max-drop", "20%")
    backend.fleet("backup", backup)
    tenant.onboard(placed(("04", "Graz")), APPENDING, version="2.0.0")
    verdicts = tenant.verdicts()
    lose_registry(backend)

    assert "its registry is gone" in tenant.refusal("status")
    assert "--registry-only" in backend.fleet("restore", backup, check=False).stderr
    backend.fleet("restore", backup, "--registry-only")
    backend.fleet("run")

    assert (tenant.verdicts(), tenant.set_policy()["max_drop"]) == (verdicts, 0.2)
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz")]


def test_lost_registry_without_a_backup_gets_its_contracts_and_uploads_back(backend, tenant):
    tenant.onboard(FILE, APPENDING)
    tenant.drop(placed(("04", "Graz")))
    verdicts = tenant.verdicts()
    lose_registry(backend)

    for command in (["recover"], ["tenant", "add", "--company", tenant.company]):
        assert "recover --add-tenants" in tenant.refusal(*command)
    assert not (backend.folder / "registry.sqlite").exists()
    backend.fleet("recover", "--add-tenants")
    backend.fleet("run")

    assert (tenant.verdicts(), tenant.versions()) == (verdicts, {"1.0.0": "Approved"})
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz")]


def test_files_that_waited_in_the_inbox_keep_their_order(backend, tenant, backup):
    tenant.onboard(FILE, APPENDING | {"load_strategy": "replace"})
    for name in ("c", "a", "b"):
        # An arrival is dated to the second.
        time.sleep(1.1)
        tenant.put_in_inbox(placed(("04", name)), f"{name}.csv")
    backend.fleet("backup", backup)
    shutil.rmtree(backend.folder)

    backend.fleet("restore", backup)
    backend.fleet("run")

    assert tenant.sql(DEPOTS_QUERY) == [("04", "b")]
