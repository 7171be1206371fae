"""Each export of a contract suits a tool of its kind, and agrees with what Fleet publishes."""

import io
import json
import subprocess
import sys
from datetime import date, datetime, time
from pathlib import Path

import openpyxl
import pytest
import sqlglot
from jsonschema import Draft202012Validator

from tests.driver import binary
from tests.vehicles import csv

pytestmark = pytest.mark.embedded

COLUMNS = {
    "Trip no.": {"target_name": "trip", "type": "string", "required": True, "pattern": "[0-9]+"},
    "Fuel": {"type": "string", "allowed_values": ["diesel", "gas, liquid"]},
    "Stops": {"type": "integer", "min": 0, "max": 99},
    "Toll": {"type": "decimal", "precision": 7, "scale": 2},
    "Litres": {"type": "float"},
    "Laden": {"type": "boolean", "true_values": ["ja"], "false_values": ["nei"]},
    "Day": {"type": "date", "formats": ["dd.MM.yyyy"]},
    "Departs": {"type": "time"},
    "Logged": {"type": "timestamp"},
    "Driver": {"type": "string", "sensitive": True, "max_length": 30},
    "=Remark": {"target_name": "", "type": "string", "ignore": True},
}
CONTRACT = {
    "entity": "trips",
    "load_strategy": "merge",
    "primary_key": ["trip"],
    "columns": [
        {"source_name": name, "target_name": name.lower()} | rest for name, rest in COLUMNS.items()
    ],
}
PUBLISHED = [column["target_name"] for column in CONTRACT["columns"] if column["target_name"]]
FILE = csv(
    "007,diesel,4,12.50,61.5,ja,29.02.2024,06:30:00,2026-02-28T23:59:01Z,Kim,late",
    "008,,,,,,,,,,",
    header=",".join(COLUMNS),
)


@pytest.fixture
def export(tenant):
    tenant.onboard(FILE, CONTRACT)

    def run(form, version="1.0.0"):
        path = tenant.scratch / f"export.{form}"
        tenant.fleet(
            *tenant.schema_arguments("export", version=version), "--format", form, "-o", path
        )
        return path

    return run


def test_json_schema_takes_the_published_records_and_no_broken_one(tenant, export):
    schema = json.loads(export("json-schema").read_text())
    Draft202012Validator.check_schema(schema)
    validator = Draft202012Validator(schema, format_checker=Draft202012Validator.FORMAT_CHECKER)
    full, empty = map(json.loads, tenant.read("raw", "data/records.jsonl").splitlines())
    breaches = [
        {"trip": None},
        {"trip": "7a"},
        {"fuel": "coal"},
        {"stops": 100},
        {"toll": "12.50"},
        {"laden": "ja"},
        {"day": "29.02.2024"},
        {"driver": "K" * 31},
        {"remark": "late"},
    ]

    validator.validate(full)
    validator.validate(empty)
    assert [breach for breach in breaches if validator.is_valid(full | breach)] == []


def test_datacontract_cli_takes_the_odcs_export_and_not_a_spoiled_one(export):
    def lint(path):
        # It has the standard's schemas with it, and references are all that it would fetch.
        command = [Path(sys.executable).with_name("datacontract"), "lint", "--no-inline-references"]
        return subprocess.run([*command, path], capture_output=True, text=True, check=False)

    path = export("odcs")
    done = lint(path)
    assert done.returncode == 0, done.stdout + done.stderr
    path.write_text(path.read_text().replace('"integer"', '"whole"'))
    assert lint(path).returncode == 1


def test_odcs_gives_the_table_its_key_and_its_rules(export):
    document = json.loads(export("odcs").read_text())

    head = [document[name] for name in ("apiVersion", "kind", "version", "status")]
    assert head == ["v3.1.0", "DataContract", "1.0.0", "active"]
    [table] = document["schema"]
    columns = {column["name"]: column for column in table["properties"]}
    assert (table["name"], list(columns)) == ("trips", PUBLISHED)
    assert [name for name in columns if columns[name].get("primaryKey")] == ["trip"]
    assert columns["stops"]["logicalTypeOptions"] == {"minimum": 0, "maximum": 99}
    assert columns["fuel"]["quality"][0]["arguments"]["validValues"] == ["diesel", "gas, liquid"]
    assert columns["driver"]["classification"] == "restricted"


def test_ddl_is_redshifts_and_has_the_curated_tables_columns(tenant, export):
    statement = sqlglot.parse_one(export("ddl").read_text(), read="redshift")

    types = {column.name: column.kind.sql("redshift") for column in statement.this.expressions}
    assert list(types) == list(tenant.ask("sql", "SELECT * FROM curated.trips")[0])
    assert (types["stops"], types["toll"], types["day"]) == ("BIGINT", "DECIMAL(7, 2)", "DATE")


def test_exported_contract_is_what_check_takes(tenant, export):
    (path := tenant.scratch / "trips.csv").write_text(FILE)
    assert "2 of 2 rows pass" in binary.run("check", path, "--contract", export("contract")).stdout


def test_template_has_the_headers_formats_and_drop_downs(export):
    book = openpyxl.load_workbook(export("xlsx"))
    sheet = book.active

    assert [(cell.value, cell.data_type) for cell in sheet[1]] == [(name, "s") for name in COLUMNS]
    formats = {
        sheet.cell(1, number).value: dimension.number_format
        for dimension in sheet.column_dimensions.values()
        for number in range(dimension.min, dimension.max + 1)
    }
    # Saved as CSV, a cell is written as it is shown, so it must be shown as the contract reads it.
    shown = [formats[name].replace("\\", "") for name in ("Trip no.", "Toll", "Day")]
    assert shown == ["@", "0.00", "dd.mm.yyyy"]
    lists = {}
    for validation in sheet.data_validations.dataValidation:
        if validation.type == "list":
            title, cells = validation.formula1.split("!")
            [area] = validation.sqref.ranges
            choices = [cell.value for [cell] in book[title.strip("='")][cells]]
            lists[sheet.cell(1, area.min_col).value] = choices
    assert lists == {"Fuel": ["diesel", "gas, liquid"], "Laden": ["ja", "nei"]}


def test_filled_template_is_accepted_under_a_workbooks_contract(tenant, export):
    def filled(version, trip):
        book = openpyxl.load_workbook(export("xlsx", version))
        moments = [date(2026, 3, 1), time(7, 15), datetime(2026, 3, 1, 18)]
        book.active.append([trip, "gas, liquid", 2, 3.5, 40.25, "nei", *moments, "Kim"])
        book.save(file := io.BytesIO())
        return file.getvalue()

    tenant.onboard(filled("1.0.0", "009"), None, version="2.0.0", extension="xlsx")
    tenant.send(filled("2.0.0", "010"), version="2.0.0", extension="xlsx")

    query = "SELECT trip, toll, laden, day FROM curated.trips WHERE stops = 2 ORDER BY 1"
    assert tenant.sql(query) == [(trip, "3.50", False, "2026-03-01") for trip in ("009", "010")]


def test_workbook_is_never_written_to_standard_output(tenant, first):
    assert "--output" in tenant.refusal(*tenant.schema_arguments("export"), "--format", "xlsx")
