"""What the commands say of a report, and how a sender or an operator overrules each guess."""

import json

import openpyxl
import pytest

from tests.driver import binary
from tests.reports import COSTS_QUERY, HEADER, ROWS, report
from tests.vehicles import CONTRACT, DEPOTS, DEPOTS_QUERY, FILE, csv

pytestmark = pytest.mark.embedded

WAITING = "WaitingForSchemaApproval"
# Nothing in it shows that the first line is a label and its value.
LABELLED = csv("Asset,Depot", "V1,Graz", "V2,Oslo", header="Region,North")
PLACES = [("V1", "Graz"), ("V2", "Oslo")]
TWO_ROW_HEADER = csv("Asset,Parts,Labour", "V1,10,20", "V2,30,40", header=",Cost,")
DECLARED = {"file_type": "csv", "delimiter": ",", "encoding": "UTF-8", "has_header": True}


def contract_of(source, **types):
    columns = [
        {"source_name": name, "target_name": name.lower(), "type": kind}
        for name, kind in types.items()
    ]
    return {"entity": "vehicles", "source": source, "columns": columns}


def places_contract(**source):
    return contract_of(source, Asset="string", Depot="string")


def proposal(tenant, version="1.0.0"):
    return tenant.schema("show", version=version)["contract"]


def names_in(contract):
    return [column["source_name"] for column in contract["columns"]]


def saved(folder, data, name="export.csv"):
    path = folder / name
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def saved_workbook(folder, **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(folder / "export.xlsx")
    return folder / "export.xlsx"


def upload(tenant, path, *flags, name="sent"):
    """Sends a file with `fleet upload`, and waits until it has come to rest."""
    which = ("--dataset", tenant.dataset, "--version", "1.0.0", "--upload-id", name)
    done = tenant.fleet("upload", path, *which, "--wait", *flags, check=False)
    assert done.returncode != 2, done.stderr
    return done


def declared(tenant, name="sent"):
    manifest = tenant.read("fleet/landing", f"/upload_id={name}/", "upload-manifest.json")
    return json.loads(manifest)["data_file"]


def test_profile_shows_the_layout(tmp_path):
    path = saved(tmp_path, report())

    shown = binary.run("profile", path).stdout
    profile = json.loads(binary.run("profile", path, "--json").stdout)

    assert (
        "Layout: preamble in rows 1 to 2, header in row 4, data in rows 5 to 8, total in row 9,"
        " notes in row 11."
    ) in shown
    parts = ("preamble", "header", "data", "total", "notes")
    spans = [(profile["layout"][part]["first"], profile["layout"][part]["last"]) for part in parts]
    assert spans == [(1, 2), (4, 4), (5, 8), (9, 9), (11, 11)]
    assert (profile["rows"], profile["source"]["total_row"]["sums"]) == (4, ["Cost"])


def test_operator_takes_back_a_total_that_is_a_record(tenant):
    rows = ("Shell,20", "Aral,30", "Esso,15", "Total,65")
    tenant.send(csv(*rows, header="Supplier,Cost"))
    proposed = proposal(tenant)
    assert proposed["source"]["total_row"]["sums"] == ["Cost"]

    tenant.approve(proposed | {"source": {"total_row": None}})

    assert tenant.sql(COSTS_QUERY) == [(4, 130)]


def test_operator_names_a_total_that_was_not_found_and_it_is_checked(tenant):
    rows = ("Shell,20", "Aral,30", "Esso,15")
    wrong = tenant.send(csv(*rows, "Owed,66", header="Supplier,Cost"))
    right = tenant.send(csv(*rows, "Owed,65", header="Supplier,Cost"))
    proposed = proposal(tenant)
    assert "total_row" not in proposed["source"]

    total_row = {"column": "Supplier", "pattern": "Owed", "sums": ["Cost"]}
    tenant.approve(proposed | {"source": {"total_row": total_row}})

    assert tenant.verdicts() == {wrong.id: "SchemaValidationFailed", right.id: "Loaded"}
    assert tenant.sql(COSTS_QUERY) == [(3, 65)]


def test_operator_overrules_a_guess_that_there_is_no_header(tenant, tmp_path):
    upload(tenant, saved(tmp_path, csv("11,5", "12,7", "13,9", header="10,20")))
    assert declared(tenant)["has_header"] is False
    columns = [
        {"source_name": name, "target_name": f"size_{name}", "type": "integer"}
        for name in ("10", "20")
    ]

    tenant.approve({"entity": "vehicles", "source": {"has_header": True}, "columns": columns})

    assert tenant.verdicts() == {"sent": "Loaded"}
    assert tenant.sql("SELECT SUM(size_10), SUM(size_20) FROM curated.vehicles") == [(36, 21)]


def test_operator_overrules_a_guess_that_there_is_a_header(tenant, tmp_path):
    path = saved(tmp_path, "Crane,Graz\nTipper,Oslo\n")
    upload(tenant, path)
    assert declared(tenant)["has_header"] is True
    headerless = json.loads(binary.run("profile", path, "--no-header", "--emit-contract").stdout)

    tenant.approve(headerless | {"entity": "vehicles", "source": {"has_header": False}})

    assert tenant.verdicts() == {"sent": "Loaded"}
    assert tenant.sql("SELECT COUNT(*) FROM curated.vehicles") == [(2,)]


@pytest.fixture
def workbook(tmp_path):
    return saved_workbook(
        tmp_path,
        Cover=[["Fleet list"]],
        Current=[("Asset", "Depot"), *PLACES],
        Sold=[("Asset", "Depot"), *((f"S{n}", "Linz") for n in range(9))],
    )


def test_upload_takes_the_largest_table_and_names_the_other_sheets_with_one(tenant, workbook):
    guessed = upload(tenant, workbook)
    stated = upload(tenant, workbook, "--sheet", "Current", name="stated")

    assert declared(tenant)["sheet_name"] == "Sold"
    assert 'Only the sheet "Sold" is read. There are tables in "Current" too' in guessed.stderr
    assert "Cover" not in guessed.stderr
    assert "Only the sheet" not in stated.stderr


def test_operator_overrules_a_guessed_sheet_but_not_a_stated_one(tenant, workbook):
    upload(tenant, workbook)
    upload(tenant, workbook, "--sheet", "Sold", name="stated")

    tenant.approve(places_contract(sheet_name="Current"))
    upload(tenant, workbook, name="later")

    expected = {"sent": "Loaded", "stated": "SchemaDriftDetected", "later": "Loaded"}
    assert tenant.verdicts() == expected
    assert tenant.sql(DEPOTS_QUERY) == sorted(PLACES * 2)


def test_operator_overrules_a_guessed_encoding(tenant, tmp_path):
    data = csv("V1,Tromsø", "V2,Besançon", "V3,Zürich", header="Asset,Depot").encode("cp1252")
    upload(tenant, saved(tmp_path, data))
    assert declared(tenant)["encoding"] == "windows-1252"

    tenant.approve(places_contract(encoding="windows-1250"))

    assert tenant.sql(DEPOTS_QUERY) == [("V1", "Tromsř"), ("V2", "Besançon"), ("V3", "Zürich")]


def encoding_warnings(described):
    return [one["message"] for one in described["issues"] if one["kind"] == "guessed_encoding"]


def test_guessed_code_page_is_a_warning_that_shows_a_value(tenant, tmp_path):
    data = csv("V1,Leeds", "V2,Besançon", "V3,Zürich", header="Asset,Depot").encode("cp1252")
    path = saved(tmp_path, data)
    upload(tenant, path)

    guessed = json.loads(binary.run("profile", path, "--json").stdout)
    stated = json.loads(binary.run("profile", path, "--encoding", "windows-1252", "--json").stdout)

    [warning] = encoding_warnings(guessed)
    assert 'windows-1252, in which row 3 has "Besançon"' in warning
    assert encoding_warnings(tenant.schema("show")) == [warning]
    assert encoding_warnings(stated) == []


def assert_is_shown_nowhere(tenant, secret):
    shown = tenant.contents("fleet/profiling") | tenant.contents("fleet/schemas")
    shown["show"] = json.dumps(tenant.schema("show")).encode()
    shown["status"] = tenant.fleet("status", "--upload", "sent").stdout.encode()
    assert [place for place, content in shown.items() if secret.encode() in content] == []


def test_guessed_code_page_shows_no_value_that_looks_personal(tenant, tmp_path):
    rows = [f"V{n},hush{n}@example.com" for n in range(30)]
    data = csv("V30,hush.müller@example.com", *rows, header="Asset,Email").encode("cp1252")
    upload(tenant, saved(tmp_path, data))

    assert proposal(tenant)["columns"][1]["sensitive"]
    assert len(encoding_warnings(tenant.schema("show"))) == 1
    assert_is_shown_nowhere(tenant, "hush")


def test_uploads_warning_of_a_code_page_shows_no_sensitive_value(tenant, tmp_path):
    data = csv("V1,hush Besançon", "V2,hush Zürich", header="Asset,Depot").encode("cp1252")
    upload(tenant, saved(tmp_path, data))
    contract = proposal(tenant)
    contract["columns"][1]["sensitive"] = True

    tenant.approve(contract)

    assert tenant.verdicts() == {"sent": "Loaded"}
    status = tenant.fleet("status", "--upload", "sent").stdout
    assert "The encoding is guessed" in status
    assert "hush" not in status


# Each case is a file, where its header is, and the names that are then read.
HEADERS = {
    "row": (LABELLED, {"header_row": 2}, ["Asset", "Depot"]),
    "height": (TWO_ROW_HEADER, {"header_rows": 2}, ["Asset", "Cost Parts", "Cost Labour"]),
    "both": (
        "Region,North,East\n" + TWO_ROW_HEADER,
        {"header_row": 2, "header_rows": 2},
        ["Asset", "Cost Parts", "Cost Labour"],
    ),
}


@pytest.mark.parametrize(("data", "fields", "names"), HEADERS.values(), ids=HEADERS)
def test_manifest_places_the_header(tenant, data, fields, names):
    package = tenant.onboard(data, None, declaring=fields)

    assert names_in(proposal(tenant)) == names
    assert tenant.status(package)["row_count"] == 2


@pytest.mark.parametrize(("data", "fields", "names"), HEADERS.values(), ids=HEADERS)
def test_flags_place_the_header(tenant, tmp_path, data, fields, names):
    path = saved(tmp_path, data)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in fields.items()]

    upload(tenant, path, *flags)
    emitted = json.loads(binary.run("profile", path, *flags, "--emit-contract").stdout)

    assert declared(tenant).items() >= fields.items()
    assert names_in(proposal(tenant)) == names_in(emitted) == names


MANIFEST_FAULTS = [
    ({"header_row": 0}, "data_file.header_row"),
    ({"header_row": "two"}, "data_file.header_row"),
    ({"header_rows": 0}, "from 1 to 3"),
    ({"header_rows": 4}, "from 1 to 3"),
    ({"header_row": 2, "has_header": False}, "has_header is false"),
    ({"guessed": ["colour"]}, "data_file.guessed"),
]


def test_manifest_that_misplaces_the_header_is_refused_with_its_fault(tenant):
    packages = [tenant.package(LABELLED, declaring=fields) for fields, _ in MANIFEST_FAULTS]
    beyond = tenant.package(LABELLED, declaring={"header_row": 9})

    tenant.deliver(*packages, beyond)

    for package, (fields, words) in zip(packages, MANIFEST_FAULTS, strict=True):
        status = tenant.status(package)
        assert status["error_code"] == "InvalidUploadManifest", fields
        assert words in status["message"], fields
    assert tenant.verdict(beyond) == "UnreadableFile"
    assert "row 9" in tenant.status(beyond)["message"]


@pytest.mark.parametrize(
    "flags", ["--header-row=0", "--header-rows=4", "--header-row=2 --no-header"]
)
def test_flag_that_misplaces_the_header_sends_nothing(tenant, tmp_path, flags):
    which = ("--dataset", tenant.dataset, "--version", "1.0.0")

    complaint = tenant.refusal("upload", saved(tmp_path, LABELLED), *which, *flags.split())

    assert "--header-row" in complaint
    assert tenant.keys("fleet/landing") == []


def check(folder, data, contract):
    arguments = (saved(folder, data), "--contract", saved(folder, json.dumps(contract), "c.json"))
    return json.loads(binary.run("check", *arguments, "--json", check=False).stdout)


def test_check_completes_a_partial_source_from_the_file(tmp_path):
    semicolons = LABELLED.replace(",", ";")

    placed = check(tmp_path, semicolons, places_contract(header_row=2))

    assert (placed["error_code"], placed["report"]["accepted_rows"]) == (None, 2)


def test_check_holds_a_file_to_the_total_of_a_partial_source(tmp_path):
    emitted = binary.run("profile", saved(tmp_path, report()), "--emit-contract").stdout
    contract = json.loads(emitted)
    contract["source"] = {"total_row": contract["source"]["total_row"]}

    assert check(tmp_path, report(), contract)["summary"] == "4 of 4 rows pass; 2 more skipped"
    assert (
        check(tmp_path, report(total="$9.00"), contract)["error_code"] == "SchemaValidationFailed"
    )


def test_try_reads_a_waiting_file_by_a_partial_source_and_changes_nothing(tenant):
    package = tenant.send(LABELLED)
    before = proposal(tenant)

    tried = tenant.fleet(*tenant.schema_arguments("try", contract=places_contract(header_row=2)))
    unsound = tenant.schema_arguments("try", contract=places_contract(header_rows=4))

    assert "2 of 2 rows pass" in tried.stdout
    assert "`header_rows` must be from 1 to 3" in tenant.refusal(*unsound)
    assert (tenant.verdict(package), proposal(tenant)) == (WAITING, before)


def test_new_version_keeps_the_rules_that_reshape_its_rows(tenant):
    rules = {
        "skip_rows": [{"column": "Asset", "pattern": "All .*"}],
        "unpivot": {"columns": "Jan|Feb|Mar", "names_to": "Month", "values_to": "Cost"},
    }
    first = csv("V1,1,2", "All vans,1,2", "V2,3,4", header="Asset,Jan,Feb")
    tenant.onboard(first, contract_of(rules, Asset="string", Month="string", Cost="integer"))
    assert tenant.sql(COSTS_QUERY) == [(4, 10)]

    wider = csv("V3,Graz,5,6", "All vans,,5,6", "V4,Oslo,7,8", header="Asset,Depot,Feb,Mar")
    tenant.onboard(wider, None, version="1.1.0")

    approved = proposal(tenant, "1.1.0")
    assert approved["source"].items() >= rules.items()
    assert names_in(approved) == ["Asset", "Depot", "Month", "Cost"]
    assert tenant.sql(COSTS_QUERY) == [(8, 36)]


def test_new_version_is_proposed_from_the_header_row_that_the_operator_chose(tenant):
    tenant.onboard(LABELLED, places_contract(header_row=2))

    wider = csv("Asset,Depot,Driver", "V1,Graz,Ines", "V2,Oslo,Per", header="Region,North,")
    tenant.send(wider, version="1.1.0")

    assert names_in(proposal(tenant, "1.1.0")) == ["Asset", "Depot", "Driver"]


@pytest.mark.parametrize("title", ["", "Vehicles by depot\n\n"], ids=["plain", "titled"])
def test_added_column_is_approved_by_itself_after_a_source_with_no_layout_rules(tenant, title):
    tenant.onboard(title + FILE, CONTRACT | {"source": DECLARED})
    assert proposal(tenant)["source"] == DECLARED
    tenant.fleet("dataset", "--dataset", tenant.dataset, "--auto-approve", "on")

    wider = csv("04,Graz,,,3", header="Asset,Depot,Serviced,Cost,Axles")
    package = tenant.send(title + wider, version="1.1.0")

    assert tenant.verdict(package) == "Loaded"
    assert proposal(tenant, "1.1.0")["source"] == DECLARED
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz")]


def test_column_added_to_a_report_is_approved_by_itself(tenant):
    tenant.onboard(report(), None)
    tenant.fleet("dataset", "--dataset", tenant.dataset, "--auto-approve", "on")

    wider = report(header=f"{HEADER},Mechanic", rows=[f"{row},Ines" for row in ROWS])
    package = tenant.send(wider, version="1.1.0")

    assert tenant.verdict(package) == "Loaded"
    assert tenant.sql(COSTS_QUERY) == [(8, 3000)]
