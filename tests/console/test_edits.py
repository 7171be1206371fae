"""Edits of bad cells, through the API, and what becomes of them in the package."""

import hashlib
import json
import shutil
from datetime import date

import pytest

from tests import workbooks
from tests.polling import eventually
from tests.vehicles import ASSET, CONTRACT, COST, DEPOT, DEPOTS, DEPOTS_QUERY, FILE, HEADER, csv

pytestmark = pytest.mark.embedded


def edit(row, column, value, **more):
    return {"row": row, "column": column, "value": value, **more}


def fix(api, upload_id, *edits):
    return api.confirm(api.preview(upload_id, "edits", edits=edits))


def bad_cells(api, upload_id):
    """The row, the column and the value of each cell that can be edited."""
    grid = api.get(f"/v1/uploads/{upload_id}/bad-cells").json()
    return [
        (row["row"], column, cell["value"])
        for row in grid["rows"]
        for column, cell in zip(grid["columns"], row["cells"], strict=True)
        if cell["problems"]
    ]


def test_edits_are_pinned_named_in_the_report_and_read_again_from_raw(backend, tenant, first, api):
    refused = api.upload(csv("04,,,1.50"))["upload_id"]
    fixed = fix(api, refused, edit(2, "depot", "Graz"))["upload_id"]

    edits = api.get(f"/v1/uploads/{fixed}/files/edits.json").content
    assert json.loads(edits) == {"edits": [edit(2, "Depot", "Graz", was="")]}
    report = api.get(f"/v1/uploads/{fixed}/report").json()
    pin = {"relative_path": "original/edits.json", "sha256": hashlib.sha256(edits).hexdigest()}
    assert (report["edits"], report["warnings"]) == (pin | {"cells": 1}, [])
    assert api.get(f"/v1/uploads/{refused}/bad-cells").status_code == 409

    for folder in backend.bucket.glob(f"fleet/landing/*/*/*/upload_id={fixed}"):
        shutil.rmtree(folder)
    serviced = {"source_name": "Serviced", "target_name": "serviced", "type": "date"}
    wider = CONTRACT | {"columns": [ASSET, DEPOT, serviced, COST | {"precision": 12}]}
    tenant.fleet(*tenant.schema_arguments("amend", contract=wider), "--reprocess")

    eventually(lambda: len(tenant.keys("raw", "edits.json")) == 2)
    eventually(lambda: api.get(f"/v1/uploads/{fixed}").json()["customer_status"] == "Loaded")
    assert tenant.ask("status", "--upload", fixed)["revision"] == 2
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz")]


def test_verify_notices_edits_that_have_changed_in_raw(backend, tenant, first, api):
    fix(api, api.upload(csv("04,,,"))["upload_id"], edit(2, "Depot", "Graz"))
    [key] = tenant.keys("raw", "edits.json")
    tenant.is_damaged = True

    backend.put(key, backend.get(key).replace(b"Graz", b"Linz"))

    assert key in tenant.fleet("verify", check=False).stdout


def test_edits_add_up_over_corrections_and_a_replay_keeps_them(tenant, first, api):
    refused = api.upload(csv("04,,,", "05,,,", "06,,,"))["upload_id"]
    once = fix(api, refused, edit(2, "Depot", "Graz"))
    twice = fix(api, once["upload_id"], edit(3, "Depot", "Linz"))["upload_id"]
    assert (once["rejected_rows"], bad_cells(api, twice)) == (2, [(4, "Depot", "")])

    tenant.fleet(*tenant.schema_arguments("amend", contract=CONTRACT | {"max_rejected_rows": 1}))
    tenant.fleet("replay", "--upload", twice)

    eventually(lambda: tenant.verdicts()[twice] == "Loaded")
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz"), ("05", "Linz")]


def test_only_a_bad_cell_of_the_latest_preview_can_be_edited_and_then_the_reading_stays(first, api):
    earlier = api.look_at(csv("04,,,"))
    draft = earlier["upload_id"]
    path, latest = f"/v1/uploads/{draft}", api.preview(draft)["preview_id"]
    graz = [edit(2, "Depot", "Graz")]
    refused = [
        (latest, [edit(2, "Asset", "9")], 409),
        (latest, [edit(3, "Depot", "Graz")], 409),
        (latest, [], 400),
        (earlier["preview_id"], graz, 409),
        (None, graz, 409),
    ]

    for seen, edits, status in refused:
        answer = api.post(f"{path}/edits", json={"preview_id": seen, "edits": edits})
        assert answer.status_code == status
    tried = api.post(f"{path}/edits/check", json={"edits": [edit(2, "Depot", "")]}).json()
    assert tried[0]["problem"] == "is empty (expected a value, since it is required)"

    api.preview(draft, "edits", preview_id=latest, edits=graz)
    assert api.post(f"{path}/preview", json={"has_header": False}).status_code == 409
    assert api.preview(draft)["look"]["report"]["rejected_rows"] == 0
    assert api.act(draft, "complete")["customer_status"] == "Loaded"


def test_edits_cannot_undo_a_correction_that_was_sent_since(tenant, api):
    api.onboard(tenant, api.look_at(FILE), CONTRACT | {"max_rejected_rows": 2})
    partial = api.upload(csv("04,,,", "05,,,", "06,Wels,,"))["upload_id"]
    left_open = api.preview(partial, "edits", edits=[edit(2, "Depot", "Graz")])
    fix(api, partial, edit(3, "Depot", "Linz"))

    path = f"/v1/uploads/{left_open['upload_id']}/confirm"
    assert api.post(path, json={"preview_id": left_open["preview_id"]}).status_code == 409
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("05", "Linz"), ("06", "Wels")]


def test_check_across_columns_marks_each_cell_of_a_workbook(tenant, api):
    def book(*rows):
        return workbooks.xlsx(
            {"Cover": [["Company", "Haulage"]], "Data": [HEADER.split(","), *rows]}
        )

    check = {"name": "paid", "expression": "cost > 0 OR serviced IS NULL", "message": "Not paid"}
    good = ["01", "Graz", date(2026, 1, 2), 5]
    api.onboard(tenant, api.look_at(book(good), file_name="a.xlsx"), CONTRACT | {"checks": [check]})
    data = book(good, ["02", "Linz", date(2026, 3, 4), 0], ["03", "Wels", None, workbooks.ERROR])
    refused = api.upload(data, file_name="b.xlsx")["upload_id"]

    cells = bad_cells(api, refused)
    assert [cell[:2] for cell in cells] == [(3, "Serviced"), (3, "Cost"), (4, "Cost")]
    fix(api, refused, edit(3, "Cost", "2.5"), edit(4, "Cost", "1"))

    costs = tenant.sql("SELECT serviced, CAST(cost AS FLOAT8) FROM curated.vehicles ORDER BY asset")
    assert costs == [("2026-01-02", 5), ("2026-03-04", 2.5), (None, 1)]


def test_unpivoted_cells_are_edited_under_the_senders_own_headings(tenant, api):
    month = {"source_name": "Month", "target_name": "month", "type": "string"}
    unpivot = {"columns": "M[0-9]", "names_to": "Month", "values_to": "Cost"}
    contract = {"entity": "vehicles", "load_strategy": "replace", "columns": [ASSET, month, COST]}
    api.onboard(
        tenant, api.look_at("Asset,M1,M2\nA,1,2\n"), contract | {"source": {"unpivot": unpivot}}
    )
    refused = api.upload("Asset,M1,M2\nA,x,x\nB,3,4\n")["upload_id"]

    assert bad_cells(api, refused) == [(2, "M1", "x"), (2, "M2", "x")]
    fix(api, refused, edit(2, "M1", "7"), edit(2, "M2", "8"))

    costs = tenant.sql("SELECT CAST(cost AS FLOAT8) FROM curated.vehicles ORDER BY asset, month")
    assert costs == [(7,), (8,), (3,), (4,)]


def test_record_of_minified_json_gains_the_field_that_it_lacks(tenant, api):
    contract = CONTRACT | {"columns": [ASSET, DEPOT]}
    api.onboard(
        tenant, api.look_at('[{"Asset":"01","Depot":"Graz"}]', file_name="a.json"), contract
    )
    data = '[{"Asset":"02"},{"Asset":"03","Depot":"Wels"},{"Asset":"04"}]'
    refused = api.upload(data, file_name="b.json")["upload_id"]

    fix(api, refused, edit(1, "Depot", "Linz", record=1), edit(1, "Depot", "Steyr", record=3))

    assert [depot for _, depot in tenant.sql(DEPOTS_QUERY)] == ["Graz", "Linz", "Wels", "Steyr"]


def test_item_of_an_exploded_list_is_no_cell_but_its_records_field_is(tenant, api):
    def records(depot, cost):
        return json.dumps([{"Asset": "01", "Depot": depot, "Jobs": [{"Cost": cost}, {"Cost": 2}]}])

    columns = [ASSET, DEPOT, COST | {"source_name": "Jobs.Cost"}]
    source = {"record_path": "/*", "explode": "Jobs"}
    contract = {"entity": "vehicles", "load_strategy": "replace", "columns": columns}
    api.onboard(
        tenant, api.look_at(records("Graz", 1), file_name="a.json"), contract | {"source": source}
    )
    of_item, of_record = (
        api.upload(records(*cells), file_name="b.json")["upload_id"]
        for cells in [("Linz", "x"), ("", 1)]
    )

    assert api.get(f"/v1/uploads/{of_item}/bad-cells").status_code == 409
    fix(api, of_record, edit(1, "Depot", "Wels", record=1))
    assert tenant.sql(DEPOTS_QUERY) == [("01", "Wels"), ("01", "Wels")]


@pytest.mark.parametrize(
    ("edits", "verdict", "words"),
    [
        ([edit(2, "Depot", "Graz", was="Tromsø")], "Loaded", ""),
        ([edit(2, "Depot", "Graz", was="Oslo")], "UnreadableFile", "does not hold the value"),
        ([{"row": 2}], "UnreadableFile", "missing field `column`"),
    ],
)
def test_package_may_bring_its_own_edits(backend, tenant, first, edits, verdict, words):
    package = tenant.package(FILE)
    root = package.manifest_key.removesuffix("metadata/upload-manifest.json")
    objects = package.objects()
    manifest = json.loads(objects.pop(package.manifest_key))
    manifest["edits_file"] = {"relative_path": "source/fixes.json"}
    objects[root + "source/fixes.json"] = json.dumps({"edits": edits}).encode()
    for key, data in (objects | {package.manifest_key: json.dumps(manifest).encode()}).items():
        backend.put(key, data)

    assert tenant.process(package) == []

    assert tenant.verdict(package) == verdict
    assert words in (tenant.status(package)["message"] or "")
    assert tenant.sql(DEPOTS_QUERY)[0] == ("01", "Graz" if verdict == "Loaded" else "Tromsø")
