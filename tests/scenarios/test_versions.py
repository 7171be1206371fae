"""Many versions of a dataset share one curated table, unless a change is breaking."""

from tests.vehicles import (
    ASSET,
    CONTRACT,
    COST,
    DEPOT,
    DEPOTS,
    DEPOTS_QUERY,
    HEADER,
    SERVICED,
    csv,
    placed,
)

BY_ASSET_AND_DEPOT = CONTRACT | {"primary_key": ["asset", "depot"]}


def test_added_renamed_removed_and_widened_columns_load_into_one_table(tenant, first):
    axles = {"source_name": "Axles", "target_name": "axles", "type": "integer", "required": True}
    added = CONTRACT | {"columns": [*CONTRACT["columns"], axles]}
    tenant.onboard(csv("04,Graz,,,3", header=f"{HEADER},Axles"), added, version="1.1.0")
    reshaped = [
        COST | {"precision": 14, "scale": 4},
        ASSET | {"source_name": "Unit"},
        SERVICED | {"formats": ["dd.MM.yyyy"]},
    ]
    tenant.onboard(
        csv("1234567890.1234,02,05.03.2026", header="Cost,Unit,Serviced"),
        CONTRACT | {"columns": reshaped},
        version="2.0.0",
    )
    tenant.send(placed(("03", "Linz")))

    query = "SELECT asset, depot, serviced, cost, axles FROM curated.vehicles ORDER BY 1"
    assert tenant.sql(query) == [
        ("01", "Tromsø", "2026-01-20", "310.4000", None),
        ("02", None, "2026-03-05", "1234567890.1234", None),
        ("03", "Linz", None, None, None),
        ("04", "Graz", None, None, 3),
    ]


def test_new_key_needs_the_breaking_flag_and_then_rebuilds_the_entity(tenant, first):
    tenant.send(placed(("01", "Graz")))
    upload = tenant.send(placed(("01", "Linz")), version="2.0.0")
    approve = tenant.schema_arguments("approve", version="2.0.0", contract=BY_ASSET_AND_DEPOT)

    refused = tenant.fleet(*approve, check=False)
    assert refused.returncode != 0
    assert "--breaking" in refused.stderr
    assert tenant.verdict(upload) == "WaitingForSchemaApproval"

    tenant.operate(*approve, "--breaking")
    assert tenant.sql(DEPOTS_QUERY) == [("01", "Graz"), ("01", "Linz"), *DEPOTS]


def test_incompatible_type_is_breaking_but_may_go_to_a_new_entity(tenant, first):
    tenant.send(csv("04,Graz,true,"), version="2.0.0")
    retyped = CONTRACT | {"columns": [ASSET, DEPOT, SERVICED | {"type": "boolean"}, COST]}
    approve = tenant.schema_arguments("approve", version="2.0.0", contract=retyped)
    refused = tenant.fleet(*approve, check=False)
    assert refused.returncode != 0
    assert "serviced" in refused.stderr.lower()

    tenant.approve(retyped | {"entity": "vehicle_checks"}, version="2.0.0")

    assert tenant.sql("SELECT asset FROM curated.vehicle_checks WHERE serviced") == [("04",)]
    assert tenant.sql(DEPOTS_QUERY) == DEPOTS
