"""A file in each of the five formats waits, is approved, and arrives with every value intact."""

import io
import json
from datetime import UTC, date, datetime, time
from decimal import Decimal

import openpyxl
import pytest

TYPES = {
    "code": {"type": "string", "required": True},
    "stops": {"type": "integer"},
    "toll": {"type": "decimal", "precision": 7, "scale": 3},
    "litres": {"type": "float"},
    "laden": {"type": "boolean"},
    "day": {"type": "date"},
    "departs": {"type": "time"},
    "logged": {"type": "timestamp"},
}
CONTRACT = {
    "entity": "trips",
    "load_strategy": "append",
    "columns": [{"source_name": name, "target_name": name} | rest for name, rest in TYPES.items()],
}
LOGGED = datetime(2026, 2, 28, 23, 59, 1, tzinfo=UTC)
VALUES = ["0042", -3, Decimal("12.125"), 61.5, True, date(2024, 2, 29), time(6, 30), LOGGED]
ROWS = [dict(zip(TYPES, VALUES, strict=True)), dict.fromkeys(TYPES) | {"code": 'Ø & "Å", <b>'}]


def workbook():
    book = openpyxl.Workbook()
    book.active.title = "Data"
    book.active.append(list(TYPES))
    book.active.append([*VALUES[:-1], LOGGED.replace(tzinfo=None)])
    book.active.append([ROWS[1]["code"]])
    book.save(file := io.BytesIO())
    return file.getvalue()


OBJECTS = [
    '{"code": "0042", "stops": -3, "toll": 12.125, "litres": 61.5, "laden": true,'
    ' "day": "2024-02-29", "departs": "06:30:00", "logged": "2026-03-01T00:59:01+01:00"}',
    json.dumps({"code": ROWS[1]["code"], "stops": None}),
]
FILES = {
    "csv": (
        f"{','.join(TYPES)}\r\n0042,-3,12.125,61.5,true,2024-02-29,06:30:00,2026-02-28T23:59:01Z\r\n"
        '"Ø & ""Å"", <b>",,,,,,,\r\n'
    ),
    "xlsx": workbook(),
    "json": f'{{"trips": [{", ".join(OBJECTS)}]}}',
    "jsonl": "\n".join(OBJECTS),
    "xml": (
        '<trips><trip code="0042"><stops>-3</stops><toll>12.125</toll><litres>61.5</litres>'
        "<laden>true</laden><day>2024-02-29</day><departs>06:30:00</departs>"
        "<logged>2026-02-28T23:59:01Z</logged></trip>"
        '<trip code="Ø &amp; &quot;Å&quot;, &lt;b>"><stops/></trip></trips>'
    ),
}


@pytest.mark.parametrize("extension", FILES)
def test_file_waits_for_approval_and_becomes_parquet(tenant, extension):
    upload = tenant.send(FILES[extension], extension=extension)
    assert tenant.verdict(upload) == "WaitingForSchemaApproval"
    assert tenant.keys("raw") == []

    tenant.approve(CONTRACT)

    assert tenant.verdict(upload) == "Loaded"
    assert tenant.read("raw", f"/original/original.{extension}") == upload.data
    assert tenant.parquet("load", upload).select(list(TYPES)).to_pylist() == ROWS
    assert tenant.sql("SELECT code, stops, toll, litres, day FROM curated.trips ORDER BY _row") == [
        ("0042", -3, "12.125", 61.5, "2024-02-29"),
        (ROWS[1]["code"], None, None, None, None),
    ]


@pytest.mark.parametrize("extension", FILES)
def test_upload_command_and_unchanged_proposal_take_the_file(tenant, extension):
    path = tenant.scratch / f"trips.{extension}"
    data = FILES[extension]
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    upload = ["upload", path, "--dataset", tenant.dataset, "--version", "1.0.0", "--wait"]
    waited = tenant.fleet(*upload, check=False)
    assert waited.returncode == 3, waited.stdout + waited.stderr
    assert tenant.backend.finish(tenant.id) == []

    tenant.approve()

    codes = tenant.sql("SELECT code FROM curated.vehicles ORDER BY _row")
    assert codes == [(row["code"],) for row in ROWS]
