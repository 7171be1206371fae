"""No name or value that a customer sends changes a statement, or reaches another tenant."""

import csv
import io
import json
import uuid

from tests.vehicles import CONTRACT, DEPOTS, DEPOTS_QUERY, FILE, placed

HEADERS = [
    'x"; DROP TABLE curated.vehicles; --',
    "it's",
    "back\\",
    "select",
    "user",
    "xmin",
    "_row",
    "_batch_id",
    "1st",
    "価格",
    "n" * 130 + "a",
    "n" * 130 + "b",
]
VALUES = [
    "'); DELETE FROM curated.vehicles; --",
    "ends with \\",
    "\\'",
    'a "quoted"\nline',
    ":name $1 ? %s",
    "NULL",
    "🚚" * 300,
]


def test_names_and_values_that_look_like_sql_are_only_data(tenant):
    tenant.dataset = "Order.select-1"
    rows = [[f"{n}:{value}" for n in range(len(HEADERS))] for value in VALUES]
    csv.writer(text := io.StringIO()).writerows([HEADERS, *rows])

    upload = tenant.onboard(text.getvalue(), None, upload_id="a--b.select_1")

    contract = json.loads(tenant.read("fleet/schemas", "=1.0.0/schema.json"))
    assert [column["source_name"] for column in contract["columns"]] == HEADERS
    targets = [column["target_name"] for column in contract["columns"]]
    quoted = ", ".join(f'"{name}"' for name in targets)
    loaded = tenant.sql(f'SELECT {quoted} FROM curated."{contract["entity"]}" ORDER BY _row')
    assert loaded == [tuple(row) for row in rows]
    exported = tenant.parquet("curated", upload).sort_by("_row").select(targets).to_pylist()
    assert [list(row.values()) for row in exported] == rows


def test_reserved_words_serve_as_entity_and_key(tenant):
    columns = [
        {"source_name": name, "target_name": name, "type": "string", "required": True}
        for name in ("order", "tag")
    ]
    contract = CONTRACT | {"entity": "table", "primary_key": ["order"], "columns": columns}
    tenant.onboard("order,tag\nit's,old\n", contract)
    tenant.send("order,tag\nit's,new\n")
    assert tenant.sql('SELECT "order", "tag" FROM curated."table"') == [("it's", "new")]


def test_widest_values_arrive_whole_and_one_byte_more_is_a_bad_row(tenant):
    kinds = {
        "note": {"type": "string"},
        "amount": {"type": "decimal", "precision": 38, "scale": 10},
        "serial": {"type": "integer"},
        "parts": {"type": "json"},
    }
    columns = [{"source_name": name, "target_name": name} | kind for name, kind in kinds.items()]
    contract = {"entity": "limits", "load_strategy": "append", "columns": columns}
    note, amount, parts = "€" * 21_845, "9" * 28 + ".0000000001", ["it's", {"n": "\\"}]
    record = {"note": note, "amount": amount, "serial": -(2**63), "parts": parts}

    tenant.onboard(json.dumps(record), contract, extension="jsonl")
    too_long = tenant.send(json.dumps(record | {"note": note + "x"}), extension="jsonl")

    assert tenant.verdict(too_long) == "RowValidationFailed"
    [row] = tenant.sql('SELECT note, amount, "serial", parts FROM curated.limits')
    assert row[:3] == (note, amount, -(2**63))
    assert json.loads(row[3]) == parts


def test_tenants_whose_names_fold_together_share_nothing(new_tenant):
    stem = uuid.uuid4().hex[:8]
    upper, lower = new_tenant(tenant_id=f"Cargo-{stem}"), new_tenant(tenant_id=f"cargo_{stem}")
    upper.onboard(FILE, CONTRACT)

    upload = lower.send(placed(("01", "Graz")))
    assert lower.verdict(upload) == "WaitingForSchemaApproval"
    lower.approve(CONTRACT)

    assert (upper.sql(DEPOTS_QUERY), lower.sql(DEPOTS_QUERY)) == (DEPOTS, [("01", "Graz")])


def test_sql_command_cannot_write(tenant, first):
    for statement in (
        "DELETE FROM curated.vehicles",
        "DROP TABLE curated.vehicles",
        "COMMIT; DELETE FROM curated.vehicles",
    ):
        assert tenant.fleet("sql", statement, check=False).returncode != 0
    assert tenant.sql(DEPOTS_QUERY) == DEPOTS
