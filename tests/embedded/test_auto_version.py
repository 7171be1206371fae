"""Version `auto` takes the version that a file matches, and otherwise opens the next minor one."""

import gzip

import pytest

from tests.vehicles import (
    ASSET,
    CONTRACT,
    COST,
    DEPOT,
    DEPOTS,
    DEPOTS_QUERY,
    FILE,
    HEADER,
    SERVICED,
    csv,
    placed,
    with_columns,
)
from tests.workbooks import xlsx

pytestmark = pytest.mark.embedded

WAITING = "WaitingForSchemaApproval"
WITH_AXLES = csv("04,Graz,,,3", header=f"{HEADER},Axles")
WITH_DRIVER = csv("05,Linz,,,Kim", header=f"{HEADER},Driver")
MALMO = placed(("04", "Malmö"), ("05", "Besançon"))


def send_bare(tenant, data, name="export.csv", **stated):
    """Sends a manifest that says only where the file is, and what is `stated`."""
    package = tenant.package(data, version="auto")
    package.data_key = f"{package.prefix}source/{name}"
    package.manifest["data_file"] = {"file_name": name, "relative_path": f"source/{name}"} | stated
    tenant.deliver(package)
    return package


def source_of(tenant, version):
    return tenant.schema("show", version=version)["contract"]["source"]


def sheet(*assets):
    return [HEADER.split(","), *([asset, "Graz"] for asset in assets)]


def test_first_file_opens_the_first_version_and_each_new_layout_the_next_minor(tenant):
    uploads = [tenant.upload(data) for data in (FILE, WITH_AXLES, MALMO, WITH_DRIVER, WITH_AXLES)]

    versions = ["1.0.0", "1.1.0", "1.0.0", "1.2.0", "1.1.0"]
    assert [tenant.outcome(upload) for upload in uploads] == [(WAITING, one) for one in versions]


def test_new_version_is_above_the_highest_by_number(tenant, first):
    for version in ("2.10.3", "2.9.0"):
        tenant.send(WITH_AXLES, version=version)
    assert tenant.outcome(tenant.upload(WITH_DRIVER)) == (WAITING, "2.11.0")


def test_two_new_layouts_that_come_together_get_a_version_each(tenant, first):
    files = {f"{n}.csv": data for n, data in enumerate([WITH_AXLES, WITH_DRIVER] * 3)}

    versions = [tenant.outcome(upload)[1] for upload in tenant.drop_all(files)]

    assert (sorted(versions[:2]), versions) == (["1.1.0", "1.2.0"], versions[:2] * 3)


# Each case is a file's name and bytes, and what Fleet must find out about it.
UNSTATED = {
    "export.txt": (
        FILE.replace(",", "\t").encode("utf-16"),
        {"file_type": "csv", "delimiter": "\t"},
    ),
    "export.csv.gz": (gzip.compress(FILE.replace(",", ";").encode()), {"delimiter": ";"}),
    "export.xlsx": (xlsx({"March": sheet("01")}), {"file_type": "excel", "sheet_name": "March"}),
    "export.jsonl": ('{"a": 1}\n{"a": 2}\n', {"file_type": "jsonl"}),
    "export": ('{"results": [{"a": 1}, {"a": 2}]}', {"file_type": "json"}),
}


@pytest.mark.parametrize("name", UNSTATED)
def test_what_a_manifest_leaves_out_is_worked_out(tenant, name):
    data, found = UNSTATED[name]
    upload = send_bare(tenant, data, name)

    tenant.approve()

    assert tenant.outcome(upload) == ("Loaded", "1.0.0")
    assert found.items() <= source_of(tenant, "1.0.0").items()


@pytest.mark.parametrize(
    ("data", "name", "stated"),
    [
        ("a,b,c;d\n1,2,3;4\n", "export.csv", {"delimiter": ";"}),
        (FILE, "export.csv", {"has_header": False}),
        (xlsx({"A": sheet("01", "02"), "B": sheet("03")}), "export.xlsx", {"sheet_name": "B"}),
    ],
    ids=["delimiter", "header", "sheet"],
)
def test_what_a_manifest_states_is_obeyed(tenant, data, name, stated):
    send_bare(tenant, data, name, **stated)
    assert stated.items() <= source_of(tenant, "1.0.0").items()


def test_declared_version_is_still_held_to_its_layout_and_to_a_whole_manifest(tenant, first):
    semicolons = tenant.upload(FILE.replace(",", ";"), version="1.0.0")
    bare = tenant.package(FILE)
    del bare.manifest["data_file"]["delimiter"]
    tenant.deliver(bare)

    assert tenant.verdict(semicolons) == "SchemaDriftDetected"
    assert tenant.verdict(bare) == "InvalidUploadManifest"
    assert tenant.versions() == {"1.0.0": "Approved"}


SAVED_DIFFERENTLY = {
    "delimiter": (MALMO.replace(",", ";"), {}),
    "Unicode": (MALMO.encode("utf-16"), {}),
    "stated code page": (MALMO.encode("cp1252"), {"encoding": "windows-1252"}),
}


@pytest.mark.parametrize(("data", "stated"), SAVED_DIFFERENTLY.values(), ids=SAVED_DIFFERENTLY)
def test_file_that_is_only_saved_differently_is_approved_at_once(tenant, first, data, stated):
    upload = send_bare(tenant, data, **stated)

    assert tenant.outcome(upload) == ("Loaded", "1.1.0")
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Malmö"), ("05", "Besançon")]
    old, new = (tenant.schema("show", version=version) for version in ("1.0.0", "1.1.0"))
    assert [entry["by"] for entry in new["audit"]] == ["auto-approve"]
    assert {key: new["contract"][key] for key in CONTRACT} == {
        key: old["contract"][key] for key in CONTRACT
    }


def test_version_that_is_approved_at_once_keeps_the_rules(tenant):
    tenant.onboard(FILE, with_columns(ASSET, DEPOT, SERVICED, COST | {"max": 500}))
    tenant.upload(FILE.replace(",", ";"))

    upload = tenant.upload(csv("04,Graz,,501", "05,Graz,,1").replace(",", ";"))

    assert tenant.outcome(upload) == ("RowValidationFailed", "1.1.0")


DOUBTFUL = {
    "guessed code page": MALMO.encode("cp1252"),
    "decimal commas": FILE.replace(",", ";").replace(".", ","),
    "delimiter and a column": WITH_AXLES.replace(",", ";"),
}


@pytest.mark.parametrize("data", DOUBTFUL.values(), ids=DOUBTFUL)
def test_change_that_could_alter_a_value_waits(tenant, first, data):
    assert tenant.outcome(tenant.upload(data)) == (WAITING, "1.1.0")


def test_plain_ascii_matches_a_version_in_a_code_page(tenant):
    tenant.onboard(MALMO.encode("cp1252"), CONTRACT, declaring={"encoding": "windows-1252"})
    assert tenant.outcome(tenant.drop(placed(("06", "Graz")))) == ("Loaded", "1.0.0")


def test_file_that_matches_a_rejected_version_waits(tenant, first):
    semicolons = FILE.replace(",", ";")
    tenant.send(semicolons, version="1.1.0", declaring={"delimiter": ";"})
    tenant.operate(*tenant.schema_arguments("reject", version="1.1.0"), "--reason", "commas only")

    assert tenant.outcome(tenant.upload(semicolons)) == (WAITING, "1.2.0")


def test_file_that_matches_a_deprecated_version_waits(tenant, first):
    assert tenant.outcome(tenant.upload(FILE.replace(",", ";"))) == ("Loaded", "1.1.0")
    tenant.operate(*tenant.schema_arguments("deprecate"), "--reason", "semicolons only")

    assert tenant.outcome(tenant.upload(FILE)) == (WAITING, "1.2.0")


def test_of_versions_with_the_same_columns_the_one_that_the_values_fit_is_taken(tenant, first):
    dotted = with_columns(ASSET, DEPOT, SERVICED | {"formats": ["dd.MM.yyyy"]}, COST)
    tenant.onboard(csv("04,Graz,20.01.2026,"), dotted, version="1.1.0")

    for day, version in (("2026-03-15", "1.0.0"), ("15.03.2026", "1.1.0")):
        assert tenant.outcome(tenant.upload(csv(f"05,Linz,{day},"))) == ("Loaded", version)


REFUSED = {
    "open quote": (WITH_AXLES + '05,"Linz,,,2\n', "export.csv", "UnreadableFile"),
    "cut JSON": ('[{"a": 1}, {"a"', "export.json", "UnreadableFile"),
    "cut workbook": (xlsx({"Data": sheet("01")})[:900], "export.xlsx", "UnreadableFile"),
    "one bad row": (FILE + "04,Graz,soon,\n", "export.csv", "RowValidationFailed"),
}


@pytest.mark.parametrize(("data", "name", "code"), REFUSED.values(), ids=REFUSED)
def test_faulty_file_is_refused_and_opens_no_version(tenant, first, data, name, code):
    assert tenant.verdict(tenant.drop(data, name)) == code
    assert tenant.versions() == {"1.0.0": "Approved"}


def drop_book(tenant, sheets, hidden=()):
    return tenant.drop(xlsx(sheets, hidden), "depots.xlsx")


@pytest.fixture
def january(tenant):
    drop_book(tenant, {"January": sheet("01", "02")})
    tenant.approve(CONTRACT)


def test_renamed_sheet_is_approved_at_once(tenant, january):
    assert tenant.outcome(drop_book(tenant, {"February": sheet("03")})) == ("Loaded", "1.1.0")


def test_new_sheet_beside_the_approved_one_is_proposed_for_review(tenant, january):
    upload = drop_book(tenant, {"January": sheet("01", "02"), "February": sheet("03")})

    assert tenant.outcome(upload) == (WAITING, "1.1.0")
    shown = tenant.schema("show", version="1.1.0")
    assert shown["contract"]["source"]["sheet_name"] == "February"
    assert any("January" in note and "February" in note for note in shown["notes"]), shown["notes"]
    tenant.approve(version="1.1.0")
    assert tenant.sql(DEPOTS_QUERY) == [(asset, "Graz") for asset in ("01", "02", "03")]


def test_running_workbook_is_read_from_its_latest_approved_sheet(tenant, january):
    months = {"January": sheet("01", "02"), "February": sheet("03")}
    drop_book(tenant, months)
    tenant.approve(version="1.1.0")

    months["February"] = sheet("03", "04")
    assert tenant.outcome(drop_book(tenant, months)) == ("Loaded", "1.1.0")
    assert tenant.outcome(drop_book(tenant, months | {"March": sheet("05")})) == (WAITING, "1.2.0")
    assert source_of(tenant, "1.2.0")["sheet_name"] == "March"


def test_new_sheet_that_is_hidden_or_has_other_columns_opens_no_review(tenant, january):
    summary = [["Depot", "Vehicles"], *([f"D{n}", n] for n in range(9))]
    sheets = {"Summary": summary, "January": sheet("03"), "Backup": sheet("04")}

    assert tenant.outcome(drop_book(tenant, sheets, ["Backup"])) == ("Loaded", "1.0.0")
    assert tenant.sql(DEPOTS_QUERY)[2:] == [("03", "Graz")]


def test_sheet_that_the_versions_first_file_had_opens_no_review(tenant):
    drop_book(tenant, {"Data": sheet("01", "02"), "Example": sheet("99")})
    tenant.approve(CONTRACT)

    upload = drop_book(tenant, {"Data": sheet("03"), "Example": sheet("99")})

    assert tenant.outcome(upload) == ("Loaded", "1.0.0")
    assert tenant.sql(DEPOTS_QUERY) == [(asset, "Graz") for asset in ("01", "02", "03")]
