"""One dataset goes through every kind of upload and of change, and stays one curated table."""

from typing import NamedTuple

from tests.vehicles import CONTRACT, FILE, csv, placed

QUERY = "SELECT asset, depot, serviced, plate, axles FROM curated.vehicles ORDER BY 1, 2"


class Step(NamedTuple):
    version: str
    change: str
    header: str
    row: str
    declaring: dict | None = None


# Each follows the one before, and is approved as it is proposed.
SAFE_STEPS = [
    Step("1.1.0", "OptionalColumnAdded", "Asset,Depot,Serviced,Cost,Plate", "05,Linz,,,L-5"),
    Step(
        "1.2.0",
        "RequiredColumnAdded",
        "Asset,Depot,Serviced,Cost,Plate,Axles",
        "06,Linz,,,L-6,3",
        {"schema_file": [{"name": "Axles", "type": "integer", "required": True}]},
    ),
    Step("1.3.0", "ColumnRenamed", "Asset no,Depot,Serviced,Cost,Plate,Axles", "06,Wels,,,W-6,4"),
    Step(
        "1.4.0",
        "TypeOrFormatChanged",
        "Asset no,Depot,Serviced,Cost,Plate,Axles",
        "07,Linz,05.03.2026,,L-7,2",
    ),
    Step("1.5.0", "ColumnRemoved", "Asset no,Depot,Serviced,Plate,Axles", "08,Linz,,L-8,2"),
    Step(
        "1.6.0",
        "FileFormatChanged",
        "Asset no;Depot;Serviced;Plate;Axles",
        "09;Linz;;L-9;2",
        {"delimiter": ";"},
    ),
]


def changes(tenant, **which):
    diff = tenant.schema("diff", **which)
    return [(change["class"], change["breaking"]) for change in diff["changes"]]


def test_dataset_lives_through_every_kind_of_upload_and_change(tenant):
    # A new dataset.
    described = {
        "change_description": "The first export.",
        "schema_file": [{"name": "Asset", "type": "string", "required": True}],
    }
    first = tenant.send(FILE, declaring=described)
    assert tenant.verdict(first) == "WaitingForSchemaApproval"
    assert tenant.schema("show")["change_description"] == "The first export."
    assert changes(tenant) == [("NewDataset", False)]
    tenant.approve(CONTRACT)

    # The same structure again, and then with corrected values.
    repeated = tenant.send(placed(("04", "Gratz"), ("44", "Gratz")))
    assert "WaitingForSchemaApproval" not in tenant.history(repeated)
    tenant.send(placed(("04", "Graz")), corrects=repeated)

    # Another structure under the same version.
    drifted = tenant.send(FILE.replace("Asset", "Asset no"))
    assert tenant.verdict(drifted) == "SchemaDriftDetected"

    previous = "1.0.0"
    for version, change, header, row, declaring in SAFE_STEPS:
        declaring = {"previous_version": previous} | (declaring or {})
        upload = tenant.send(csv(row, header=header), version=version, declaring=declaring)
        assert tenant.keys("raw", f"/schema_version={version}/") == []
        assert changes(tenant, version=version) == [(change, False)], version
        tenant.approve(version=version)
        assert tenant.verdict(upload) == "Loaded"
        previous = version

    # Another key.
    last = SAFE_STEPS[-1]
    moved = csv("09;Wels;;W-9;2", header=last.header)
    tenant.send(moved, version="2.0.0", declaring=last.declaring)
    rekeyed = tenant.schema("show", version="2.0.0")["contract"]
    rekeyed["primary_key"] = ["asset", "depot"]
    assert changes(tenant, version="2.0.0", contract=rekeyed) == [("PrimaryKeyChanged", True)]
    approve = tenant.schema_arguments("approve", version="2.0.0", contract=rekeyed)
    assert "--breaking" in tenant.refusal(*approve)
    assert tenant.sql("SELECT depot FROM curated.vehicles WHERE asset = '06'") == [("Wels",)]
    tenant.operate(*approve, "--breaking")

    assert tenant.sql(QUERY) == [
        ("01", "Tromsø", "2026-01-20", None, None),
        ("02", "Leeds", "2026-02-03", None, None),
        ("03", "Gdańsk", None, None, None),
        ("04", "Graz", None, None, None),
        ("05", "Linz", None, "L-5", None),
        ("06", "Linz", None, "L-6", 3),
        ("06", "Wels", None, "W-6", 4),
        ("07", "Linz", "2026-03-05", "L-7", 2),
        ("08", "Linz", None, "L-8", 2),
        ("09", "Linz", None, "L-9", 2),
        ("09", "Wels", None, "W-9", 2),
    ]
