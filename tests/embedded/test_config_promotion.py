"""What one deployment has is pulled into files, and applied to another."""

import json
import subprocess

import jsonschema
import pytest

from tests.driver import binary
from tests.driver.config import Config
from tests.driver.embedded import Home
from tests.driver.model import Model
from tests.driver.tenant import Tenant
from tests.polling import eventually
from tests.reports import report
from tests.scenarios import parcels
from tests.vehicles import APPENDING, CONTRACT, DECLARED, DEPOTS, DEPOTS_QUERY, FILE

pytestmark = pytest.mark.embedded


@pytest.fixture
def config(tmp_path):
    return Config(tmp_path / "config")


@pytest.fixture
def production(tmp_path):
    return Home(tmp_path / "production")


def contract_path(tenant, version="1.0.0"):
    return f"tenants/{tenant.id}/datasets/vehicles/{version}.json"


def test_whole_deployment_is_promoted_and_then_pulls_the_same_files(
    backend, tenant, first, config, production, tmp_path
):
    tenant.set_policy(
        "--expect-every", "1d", "--grace", "2h", "--match", "*.csv", "--auto-approve", "on"
    )
    tenant.fleet("template", "save", "lorries", "--dataset", "vehicles", "--version", "1.0.0")
    key = tenant.ask("tenant", "key", "create")["key"]
    contact = tenant.fleet(
        "tenant", "contact", "--webhook", "http://127.0.0.1:9/hook-token", "--json"
    )
    tenant.dataset = "charges"
    tenant.upload(report())
    tenant.approve()
    model = Model(backend, tmp_path, parcels.MODEL)
    model.apply(
        parcels.MODEL | {"description": "The second revision, which is production's first."}
    )
    model.onboard(tenant, parcels.FILE, parcels.CONTRACT, dataset="parcels")
    tenant.fleet("template", "save", "parcels", "--dataset", "parcels", "--version", "1.0.0")
    referring = [parcels.PARCEL | {"references": model.name}]
    config.write("a.json", {"name": "claims", "columns": referring})
    backend.fleet("model", "apply", config.folder / "a.json")
    (config.folder / "a.json").unlink()

    config.run(backend, "pull")

    pulled = config.contents()
    assert "hook-token" in contact.stdout
    assert [text for text in pulled.values() if key in text or "hook-token" in text] == []
    assert config.changes(backend, "plan") == {}
    assert len(config.changes(production, "plan", code=1)) == 10
    assert not production.folder.exists()
    config.run(production, "apply")
    assert config.changes(production, "plan") == {}
    assert json.loads(config.run(production, "pull", "--json").stdout)["written"] == []

    there = Tenant(production, tmp_path, tenant_id=tenant.id)
    for there.dataset, data in {
        "vehicles": FILE,
        "charges": report(),
        "parcels": parcels.FILE,
    }.items():
        assert there.verdict(there.upload(data)) == "Loaded"
    assert there.sql(parcels.QUERY.format(model.view)) == parcels.ROWS


def test_each_pulled_file_fits_the_json_schema_that_it_names(backend, tenant, first, config):
    tenant.set_policy("--max-drop", "20%", "--expect-every", "1mo", "--match", "*.csv")
    Model(backend, tenant.scratch, parcels.MODEL)
    config.run(backend, "pull")

    paths = [path for path in config.contents() if not path.startswith("schemas/")]
    assert len(paths) == 4
    for path in paths:
        document = config.read(path)
        jsonschema.validate(
            document, config.read(f"{path.rpartition('/')[0]}/{document['$schema']}")
        )


def test_breaking_change_needs_its_flag_and_nothing_is_done_without_it(
    backend, tenant, first, config
):
    config.run(backend, "pull")
    config.change(contract_path(tenant), primary_key=["asset", "depot"])
    config.write("tenants/another/tenant.json", {"company_id": "haulage"})
    before = backend.everything()

    assert config.changes(backend, "plan", code=1)[contract_path(tenant)]["breaking"]
    assert "need --breaking" in config.run(backend, "apply", code=2).stderr

    assert {name: data for name, data in backend.everything().items() if "registry/" in name} == {
        name: data for name, data in before.items() if "registry/" in name
    }
    config.run(backend, "apply", "--breaking")
    assert tenant.schema("show")["primary_key"] == ["asset", "depot"]


def test_table_gets_the_strategy_that_was_approved_last_and_not_the_highest_versions(
    backend, tenant, config, production, tmp_path
):
    tenant.onboard(FILE, APPENDING, version="1.10.0")
    tenant.send(FILE, version="1.9.0")
    tenant.approve(CONTRACT, "--breaking", version="1.9.0")
    config.run(backend, "pull")

    config.run(production, "apply", "--breaking")

    there = Tenant(production, tmp_path, tenant_id=tenant.id)
    for version in ("1.10.0", "1.9.0"):
        there.send(FILE, version=version)
    assert there.sql(DEPOTS_QUERY) == DEPOTS


def test_nothing_is_removed_or_revived(backend, tenant, first, config):
    tenant.onboard(FILE, CONTRACT, version="2.0.0")
    config.run(backend, "pull")
    (config.folder / contract_path(tenant, "2.0.0")).unlink()
    tenant.fleet(*tenant.schema_arguments("deprecate"))
    tenant.fleet("tenant", "suspend")

    assert f"contract {tenant.id} vehicles 2.0.0" in config.run(backend, "apply").stdout

    assert tenant.versions() == {"1.0.0": "Deprecated", "2.0.0": "Approved"}
    assert contract_path(tenant) in config.run(backend, "pull").stdout
    assert contract_path(tenant) in config.contents()
    config.change(contract_path(tenant), min_rows=2)
    assert "The version is deprecated" in config.run(backend, "plan", code=2).stderr
    config.run(backend, "pull", "--prune")
    assert contract_path(tenant) not in config.contents()


@pytest.mark.parametrize(
    ("path", "document", "complaint"),
    [
        ("tenants/north/datasets/a/v1.json", DECLARED, "is not a schema version"),
        ("tenants/north/datasets/a/1.0.yaml", DECLARED, "no file belongs there"),
        ("tenants/north/datasets/a/1.0.json", CONTRACT, "needs a whole `source`"),
        ("tenants/north/datasets/a/1.0.json", DECLARED | {"primary_key": ["x"]}, "not sound"),
        ("tenants/north/datasets/a/1.0.json", DECLARED | {"tenant_id": "south"}, "tenant_id"),
        ("tenants/north/datasets/b/1.0.json", DECLARED, "belongs to dataset a"),
        ("tenants/north/datasets/a/dataset.json", {"max_drop": 20}, "from 0 to below 1"),
        ("tenants/north/datasets/a/dataset.json", {"expect": "1d"}, "unknown field `expect`"),
        ("tenants/north/datasets/a/dataset.json", {"model": "staff"}, "no model staff"),
        ("tenants/south/datasets/a/1.0.json", DECLARED, "south/tenant.json"),
        ("models/staff.json", parcels.MODEL | {"name": "other"}, "the file is called staff.json"),
        ("templates/till.json", CONTRACT, "needs a `source`"),
    ],
)
def test_fault_names_its_file_and_nothing_is_applied(config, production, path, document, complaint):
    config.write("tenants/north/tenant.json", {"company_id": "haulage"})
    config.write("tenants/north/datasets/a/1.0.json", DECLARED)
    config.write(path, document)

    said = config.run(production, "apply", code=2).stderr

    assert complaint in said
    assert path in said or complaint.endswith(".json")
    assert not production.folder.exists()


def test_folder_without_a_configuration_is_no_empty_plan(config, production):
    assert "has none of the folders" in config.run(production, "plan", code=2).stderr


def test_killed_apply_is_finished_by_running_it_again(config, production):
    for number in range(150):
        config.write(f"tenants/t{number:03}/tenant.json", {"company_id": "haulage"})
        config.write(f"tenants/t{number:03}/datasets/vehicles/1.0.0.json", DECLARED)
    command = [binary.path(), "--home", production.folder, "config", "apply", config.folder]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as process:
        eventually(lambda: any(production.bucket.glob("fleet/schemas/*/*/*/*/status.json")))
        process.kill()

    config.run(production, "apply")

    assert config.changes(production, "plan") == {}
    listed = json.loads(production.fleet("schema", "list", "--json").stdout)
    assert [(version["revision"], len(version["audit"])) for version in listed] == [(1, 1)] * 150


def test_rollout_reaches_a_promoted_contract_that_has_an_edit_of_its_own(
    backend, tenant, first, config, production
):
    tenant.fleet("template", "save", "lorries", "--dataset", "vehicles", "--version", "1.0.0")
    tenant.operate(*tenant.schema_arguments("amend", contract=CONTRACT | {"max_rejected_rows": 5}))
    config.run(backend, "pull")
    config.run(production, "apply")
    rules = [{"column": "Depot", "pattern": "Closed"}]
    source = config.read("templates/lorries.json")["source"] | {"skip_rows": rules}
    config.change("templates/lorries.json", source=source)
    config.run(production, "apply")

    assert "fleet config pull" in production.fleet("template", "rollout", "lorries").stdout

    config.run(production, "pull")
    amended = config.read(contract_path(tenant))
    assert (amended["max_rejected_rows"], amended["source"]["skip_rows"]) == (5, rules)
    config.run(production, "plan")


def test_rollout_that_came_by_files_is_not_taken_for_a_tenants_own_edit(
    backend, tenant, first, config, production, tmp_path
):
    tenant.fleet("template", "save", "lorries", "--dataset", "vehicles", "--version", "1.0.0")
    config.run(backend, "pull")
    config.run(production, "apply")
    for path in ("templates/lorries.json", contract_path(tenant)):
        config.change(path, min_rows=2)
    config.run(production, "apply")
    pulled = Config(tmp_path / "pulled")
    pulled.run(production, "pull")
    dataset = pulled.read(f"tenants/{tenant.id}/datasets/vehicles/dataset.json")
    assert dataset["templates"] == {"1.0.0": "lorries"}
    config.change("templates/lorries.json", min_rows=3)
    config.run(production, "apply")

    production.fleet("template", "rollout", "lorries")

    config.run(production, "pull")
    assert config.read(contract_path(tenant))["min_rows"] == 3
