"""Change feeds, and the table of each key's states."""

import pytest

from tests.driver.model import Model
from tests.scenarios import parcels
from tests.scenarios.feeds import OPERATION
from tests.vehicles import ASSET, CONTRACT, DEPOT, DEPOTS_QUERY, FILE, csv, placed, with_columns

OPTIONAL_DEPOT = DEPOT | {"required": False}
FEED = with_columns(ASSET, DEPOT, OPERATION, delete_when="op = 'D'")
STATES = "SELECT {}, _valid_from, _valid_to FROM {}__history ORDER BY 1, _valid_from"


def changes(*rows):
    return csv(*rows, header="Asset,Depot,Op")


def at(minute):
    return f"2026-03-09T08:{minute:02}:00Z"


def states(tenant, columns="asset, depot"):
    return tenant.sql(STATES.format(columns, "curated.vehicles"))


def test_deletes_reach_the_rows_loaded_so_far_by_reprocessing(tenant):
    plain = with_columns(ASSET, OPTIONAL_DEPOT, OPERATION, history=True)
    first = tenant.onboard(changes("1,Graz,U", "2,Linz,U"), plain)
    delete = tenant.send(changes("2,,D"))
    assert tenant.sql(DEPOTS_QUERY) == [("1", "Graz"), ("2", None)]
    amendment = tenant.schema_arguments("amend", contract=FEED | {"history": True})

    assert tenant.fleet(*amendment, "--dry-run").stdout.count("(1 as deletes)") == 1
    assert "changes `delete_when` must reprocess" in tenant.refusal(*amendment)
    tenant.operate(*amendment, "--reprocess")

    assert tenant.sql(DEPOTS_QUERY) == [("1", "Graz")]
    assert None not in [tenant.status(upload)["changes"] for upload in (first, delete)]
    tenant.retract(delete)
    assert tenant.status(delete)["retraction_changes"]["added"] == 1


@pytest.mark.embedded
def test_change_of_key_says_what_becomes_of_the_deletes(tenant):
    tenant.onboard(changes("1,Graz,U"), FEED)
    amendment = tenant.schema_arguments("amend", contract=FEED | {"primary_key": ["depot"]})
    assert "so its row comes back" in tenant.refusal(*amendment)


@pytest.mark.embedded
@pytest.mark.postgres
def test_each_version_marks_its_deletes_in_its_own_way(tenant):
    tenant.onboard(changes("1,Graz,U", "2,Linz,U", "3,Wels,U"), FEED)
    tenant.onboard(changes("2,,X"), FEED | {"delete_when": "op = 'X'"}, version="2.0.0")
    tenant.send(changes("1,,D", "3,Steyr,X"))

    assert tenant.sql(DEPOTS_QUERY) == [("3", "Steyr")]


def test_file_that_would_delete_too_much_is_held_but_repeated_deletes_do_not_count(tenant):
    def deleting(count):
        return changes(*(f"{asset},,D" for asset in range(count)))

    tenant.onboard(changes(*(f"{asset},Graz,U" for asset in range(10))), FEED)
    tenant.operate("dataset", "--dataset", tenant.dataset, "--max-drop", "30%")

    tenant.send(deleting(3))
    tenant.send(deleting(5))
    purge = tenant.send(deleting(7))

    assert tenant.status(purge)["held"] == {"rows": 2, "replaced_rows": 5, "cause": "deletes"}
    tenant.operate("release", "--upload", purge.id, "--discard", "--reason", "a test run")
    assert "would delete 2 of the table's 5 rows" in tenant.status(purge)["message"]
    assert len(tenant.sql(DEPOTS_QUERY)) == 5


@pytest.mark.parametrize("strategy", ["merge", "replace"])
def test_amendment_builds_the_history_of_the_uploads_so_far_and_drops_it_again(tenant, strategy):
    contract = CONTRACT | {"load_strategy": strategy}
    tenant.onboard(placed(("01", "Graz")), contract)
    tenant.send(placed(("01", "Graz")))
    tenant.send(placed(("01", "Linz")))

    tenant.operate(*tenant.schema_arguments("amend", contract=contract | {"history": True}))

    assert states(tenant) == [("01", "Graz", at(1), at(3)), ("01", "Linz", at(3), None)]
    tenant.fleet("verify")

    amendment = tenant.schema_arguments("amend", contract=contract)
    assert "the table of the history is dropped" in tenant.refusal(*amendment)
    tenant.operate(*amendment, "--breaking")
    assert "vehicles__history" in tenant.refusal("sql", "SELECT * FROM curated.vehicles__history")


def test_history_takes_added_columns_wider_keys_and_reprocessing(tenant):
    number = ASSET | {"type": "integer"}
    extras = {"source_name": "Extras", "target_name": "extras", "type": "json"}
    wrong = tenant.onboard(
        "Asset,Depot\n1,graz\n2,linz\n", with_columns(number, DEPOT, history=True)
    )
    added = with_columns(number, DEPOT, extras, history=True)
    tenant.onboard("Asset,Depot,Extras\n1,graz,\n2,linz,[1]\n", added, version="1.1.0")
    wider = with_columns(
        ASSET | {"type": "decimal", "precision": 9, "scale": 1}, DEPOT, history=True
    )
    last = tenant.onboard("Asset,Depot\n1.0,wels\n", wider, version="2.0.0")
    tenant.send("Asset,Depot\n1,graz\n2,enns\n", corrects=wrong)
    tenant.retract(last)

    added["columns"][1] = DEPOT | {"case": "upper"}
    tenant.operate(
        *tenant.schema_arguments("amend", version="1.1.0", contract=added), "--reprocess"
    )

    assert states(tenant, "CAST(asset AS INTEGER), depot") == [
        (1, "graz", at(1), at(2)),
        (1, "GRAZ", at(2), None),
        (2, "enns", at(1), at(2)),
        (2, "LINZ", at(2), None),
    ]


def test_columns_may_have_the_names_of_those_in_fleets_own_tables(tenant):
    names = ["batch_id", "place", "live", "kind", "staging_table"]
    columns = [{"source_name": name, "target_name": name, "type": "string"} for name in names]
    rule = {"load_strategy": "replace", "primary_key": ["batch_id"], "history": True}
    contract = {"entity": "page", "columns": columns, "partition_by": ["place"]} | rule
    wrong = tenant.onboard(csv("1,a,x,x,x", header=",".join(names)), contract)
    tenant.send(csv("2,a,y,y,y", header=",".join(names)))
    tenant.send(csv("3,b,z,z,z", header=",".join(names)), corrects=wrong)

    found = tenant.sql(STATES.format("batch_id", "curated.page"))

    assert found == [("2", at(2), None), ("3", at(1), None)]


def test_model_gives_its_history_and_each_contract_its_own_deletes(backend, new_tenant):
    north, south = new_tenant(), new_tenant()
    model = Model(backend, north.scratch, parcels.MODEL | {"history": True})
    model.onboard(south, parcels.csv("P1,Oslo,1.00"), parcels.CONTRACT)
    model.onboard(
        north, parcels.csv("P1,Bergen,1.00"), parcels.CONTRACT | {"delete_when": "fee = 0"}
    )

    north.send(parcels.csv("P1,,0"))

    assert model.within(north, parcels.QUERY) == []
    query = STATES.format("town, _dataset", "{}")
    ended = ("Bergen", "vehicles", at(1), at(2))
    assert model.within(north, query) == [ended]
    assert model.across_tenants(query) == [ended, ("Oslo", "vehicles", at(1), None)]


@pytest.mark.embedded
@pytest.mark.postgres
def test_contracts_take_the_partitions_and_the_deletes_of_their_model(backend, new_tenant):
    by_town = {"load_strategy": "replace", "primary_key": [], "partition_by": ["town"]}
    rules = [(by_town, ["P2", "P9"]), ({"delete_when": "fee = 0"}, ["P1", "P2"])]
    for rule, expected in rules:
        tenant = new_tenant()
        model = Model(backend, tenant.scratch, parcels.MODEL | rule)
        model.onboard(tenant, parcels.FILE, parcels.CONTRACT)

        tenant.send(parcels.csv("P9,Bergen,0"))

        assert [parcel for parcel, *_ in model.within(tenant, parcels.QUERY)] == expected


@pytest.mark.embedded
@pytest.mark.postgres
@pytest.mark.parametrize(
    ("script", "table"),
    [
        ("UPDATE vehicles__history SET _valid_to = NULL", "curated.vehicles__history"),
        ("DELETE FROM vehicles__history WHERE asset = '1'", "curated.vehicles__history"),
        ("DELETE FROM deletes__vehicles", "staging.deletes__vehicles"),
    ],
)
def test_verify_finds_damage_beside_the_table_and_a_rebuild_mends_it(tenant, script, table):
    tenant.onboard(changes("1,Graz,U", "2,Linz,U"), FEED | {"history": True})
    tenant.send(changes("2,,D"))

    tenant.backend.change_warehouse(tenant.id, script)

    assert f"{table} has " in tenant.fleet("verify", check=False).stdout
    tenant.operate("rebuild")


@pytest.mark.embedded
def test_reprocessing_reads_no_upload_of_another_version(tenant, first):
    other = tenant.onboard(FILE, CONTRACT, version="2.0.0")
    damage = "UPDATE items SET body = {} WHERE pk GLOB 'uploads#*' AND sk = '{}'"
    tenant.backend.change_registry(damage.format("'!' || body", other.id))
    upper = CONTRACT | {"columns": [ASSET, DEPOT | {"case": "upper"}, *CONTRACT["columns"][2:]]}

    tenant.fleet(*tenant.schema_arguments("amend", contract=upper), "--reprocess")

    assert tenant.status(first)["revision"] == 2
    tenant.backend.change_registry(damage.format("substr(body, 2)", other.id))
