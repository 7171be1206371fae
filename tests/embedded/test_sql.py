"""How `fleet sql` prints an answer, what it warns of, and what it refuses."""

import csv
import io
import json
import subprocess

import pytest

from tests import every_type
from tests.driver import binary
from tests.driver.embedded import Home
from tests.driver.model import Model
from tests.driver.tenant import Tenant
from tests.polling import PATIENCE_SECONDS
from tests.scenarios import parcels

pytestmark = pytest.mark.embedded

FORMS = {"table": [], "json": ["--json"], "csv": ["--csv"]}
TRIPS = f"SELECT {', '.join(every_type.TYPES)} FROM curated.trips ORDER BY name"
WARNING = "warning: The answer may be inexact."

every_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


@pytest.fixture(scope="module")
def trips(tmp_path_factory):
    """A tenant that these tests only read."""
    scratch = tmp_path_factory.mktemp("trips")
    tenant = Tenant(Home(scratch / "home"), scratch)
    tenant.onboard(every_type.FILE, every_type.CONTRACT)
    return tenant


def command(tenant, *arguments):
    return [
        binary.path(),
        "--home",
        tenant.backend.folder,
        "sql",
        "--tenant",
        tenant.id,
        *arguments,
    ]


def counting(limit, columns="n"):
    numbers = f"SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {limit}"
    return f"WITH RECURSIVE numbers (n) AS ({numbers}) SELECT {columns} FROM numbers"


def csv_rows(done):
    return list(csv.reader(io.StringIO(done.stdout)))


def test_csv_has_each_type_in_its_standard_spelling(trips):
    done = trips.fleet("sql", "--csv", TRIPS)

    assert csv_rows(done) == [list(every_type.TYPES), *every_type.CELLS]
    assert done.stderr == ""


def test_csv_quotes_only_what_needs_it(trips):
    query = (
        """SELECT 'a,b' AS "x,y", 'say "hi"' AS q, 'one' || char(10) || 'two' AS l, ' c ' AS s"""
    )

    assert trips.fleet("sql", "--csv", query).stdout == (
        '"x,y",q,l,s\n"a,b","say ""hi""","one\ntwo", c \n'
    )


def test_csv_row_of_one_null_is_no_blank_line(trips):
    assert csv_rows(trips.fleet("sql", "--csv", "SELECT NULL AS v")) == [["v"], [""]]


def test_csv_guards_formulas_and_no_numbers_unless_it_is_verbatim(trips):
    formulas, harmless = ["=1+1", "+A1", "-1+2", "@SUM(A1)", "\t=1"], ["-2.50", "+7", "a=b"]
    values = ", ".join(f"('{text}')" for text in formulas + harmless)
    query = f'SELECT column1 AS "=header" FROM (VALUES {values})'

    guarded = trips.fleet("sql", "--csv", query)
    verbatim = trips.fleet("sql", "--csv", "--verbatim", query)

    changed = ["=header", *formulas]
    assert [cell for [cell] in csv_rows(guarded)] == [f"'{text}" for text in changed] + harmless
    assert "6 cells" in guarded.stderr
    assert ([cell for [cell] in csv_rows(verbatim)], verbatim.stderr) == (changed + harmless, "")


def test_options_that_contradict_each_other_are_refused(trips):
    assert "not both" in trips.refusal("sql", "--csv", "--json", "SELECT 1")
    assert "--csv" in trips.refusal("sql", "--verbatim", "SELECT 1")


def test_json_has_columns_as_text_and_what_is_computed_as_numbers(trips):
    columns = "toll, max(toll), coalesce(NULL, toll), sum(toll), toll * 3, sum(balance), laden"
    query = f"SELECT {columns} FROM curated.trips WHERE stops > 0"

    assert trips.sql(query) == [(*["99999.90"] * 3, 99999.9, 299999.7, every_type.LONG, True)]


def test_json_keeps_columns_that_share_a_name(trips):
    assert trips.ask("sql", "SELECT 1 AS v, 2 AS v, 3 AS v") == [{"v": 1, "v_2": 2, "v_3": 3}]


def test_columns_are_named_as_the_query_has_them(trips):
    [row] = trips.ask("sql", "SELECT sum(toll)*2, MAX( logged ) FROM curated.trips")

    assert list(row) == ["sum(toll)*2", "MAX( logged )"]


@pytest.mark.parametrize("last_row", ["'total'", "sum(toll) FROM curated.trips"])
def test_column_keeps_its_scale_above_a_row_of_another_kind(trips, last_row):
    query = f"SELECT toll FROM curated.trips WHERE stops > 0 UNION ALL SELECT {last_row}"

    assert csv_rows(trips.fleet("sql", "--csv", query))[1] == ["99999.90"]


def test_empty_result_is_whole_in_each_form(trips):
    query = "SELECT name, toll FROM curated.trips WHERE toll > 100000"

    printed = {name: trips.fleet("sql", *form, query).stdout for name, form in FORMS.items()}

    assert printed["table"].split() == ["name", "toll", "(0", "rows)"]
    assert (printed["json"], printed["csv"]) == ("[]\n", "name,toll\n")


def test_result_of_several_blocks_has_each_row_once_in_each_form(trips):
    count = 20_001
    query, numbers = counting(count, "n, -n AS m"), range(1, count + 1)

    *lines, last = trips.fleet("sql", query).stdout.splitlines()

    table = [line.split() for line in lines]
    texts = [[str(n), str(-n)] for n in numbers]
    assert table.count(["n", "m"]) > 1
    assert [row for row in table if row != ["n", "m"]] == texts
    assert last.replace(",", "") == f"({count} rows)"
    assert csv_rows(trips.fleet("sql", "--csv", query)) == [["n", "m"], *texts]
    assert trips.sql(query) == [(n, -n) for n in numbers]


@every_form
def test_endless_result_stops_quietly_when_its_reader_goes(trips, form):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command(trips, *form, counting(2**62)), **streams) as process:
        try:
            assert process.stdout.readline()
            process.stdout.close()
            assert (process.wait(PATIENCE_SECONDS), process.stderr.read()) == (0, b"")
        finally:
            process.kill()


@every_form
def test_ten_times_the_rows_take_no_more_memory(trips, form):
    def peak(count):
        query = counting(count, "n, n + 1, n + 2, n + 3, hex(zeroblob(100))")
        exit_code, _, peak_mib = binary.run_measured(command(trips, *form, query))
        assert exit_code == 0
        return peak_mib

    assert peak(50_000) < 1.2 * peak(5_000)


@every_form
def test_query_that_fails_after_its_first_rows_is_an_error(trips, form):
    query = counting(5, "json(CASE WHEN n < 5 THEN n ELSE 'broken' END)")

    assert "malformed JSON" in trips.refusal("sql", *form, query)


def test_error_quotes_the_query_as_it_was_written(trips):
    complaint = trips.refusal("sql", "SELECT toll * 2 FROM curated.trips WHERE tol > 0.5")

    assert "no such column: tol" in complaint
    assert "toll * 2" in complaint


@pytest.mark.parametrize(
    "query",
    [
        "SELECT name FROM curated.trips ORDER BY coalesce(toll, 'none')",
        "SELECT name FROM curated.trips WHERE (balance, stops) > (0.1, -8) OR TRUE",
        "SELECT count(*) OVER (ORDER BY balance RANGE 1 PRECEDING) FROM curated.trips",
        "WITH a AS (SELECT * FROM b), b AS (SELECT toll FROM curated.trips) SELECT toll * 3 FROM a",
    ],
)
def test_answer_that_may_be_inexact_comes_with_one_warning_beside_it(trips, query):
    done = trips.fleet("sql", "--json", query)

    assert len(json.loads(done.stdout)) == len(every_type.CELLS)
    [line] = done.stderr.splitlines()
    assert line.startswith(WARNING)


def test_decimals_that_are_only_shown_beside_text_need_no_warning(trips):
    done = trips.fleet("sql", "--csv", "SELECT coalesce(toll, 'none') FROM curated.trips")

    assert (csv_rows(done)[1:], done.stderr) == ([["99999.90"], ["-0.05"], ["none"]], "")


def test_statement_that_writes_is_refused(trips):
    before, copy = trips.backend.everything(trips.id), trips.scratch / "copy.sqlite"
    statements = [
        "DELETE FROM curated.trips",
        "UPDATE curated.trips SET toll = toll * 2 RETURNING toll",
        "WITH t AS (SELECT 1) INSERT INTO curated.trips SELECT * FROM curated.trips",
        "SELECT toll FROM curated.trips; DELETE FROM curated.trips",
        "DROP TABLE curated.trips",
        "CREATE TEMP TABLE notes (toll)",
        "PRAGMA curated.user_version = 7",
        f"ATTACH '{copy}' AS other",
        f"VACUUM curated INTO '{copy}'",
    ]

    for statement in statements:
        trips.refusal("sql", statement)

    assert trips.backend.everything(trips.id) == before
    assert not copy.exists()


def test_decimals_are_exact_in_serving_views_and_across_tenants(backend, new_tenant, tmp_path):
    fee = parcels.FEE | {"precision": 38, "scale": 20}
    columns = (parcels.PARCEL, parcels.TOWN, fee)
    model = Model(backend, tmp_path, parcels.with_columns(*columns))
    north, south, above_tenth = new_tenant(), new_tenant(), "0.10000000000000000001"
    for tenant, dataset, rows in [
        (north, "vans", ["P1,Oslo,0.1", f"P2,Oslo,{above_tenth}"]),
        (north, "bikes", ["P3,Oslo,0.2", "P4,Oslo,"]),
        (south, "vans", ["P5,Riga,9.5", "P6,Riga,100"]),
    ]:
        model.onboard(tenant, parcels.csv(*rows), parcels.giving(*columns), dataset=dataset)
    dearer = "SELECT parcel FROM {} WHERE coalesce(fee, 0) > 0.1 ORDER BY fee DESC"
    tripled = "SELECT parcel, fee FROM {} WHERE fee * 3 = 0.3"
    totals = "SELECT sum(fee), max(fee) FROM {} GROUP BY town HAVING min(fee) < 1"

    assert model.within(north, dearer) == [("P3",), ("P2",)]
    assert model.across_tenants(dearer) == [("P6",), ("P5",), ("P3",), ("P2",)]
    for query, rows in [
        (tripled, [("P1", "0.10000000000000000000")]),
        (totals, [("0.40000000000000000001", "0.20000000000000000000")]),
    ]:
        assert model.within(north, query) == model.across_tenants(query) == rows


def test_short_decimals_keep_their_scale_in_a_view_of_several_datasets(backend, tenant, tmp_path):
    model = Model(backend, tmp_path, parcels.MODEL)
    without_fee = parcels.giving(parcels.PARCEL, parcels.TOWN)
    file = parcels.csv("P0,Riga", header="Waybill,Deliver to")
    model.onboard(tenant, file, without_fee, dataset="bikes")
    model.onboard(tenant, parcels.FILE, parcels.CONTRACT, dataset="vans")
    query = "SELECT fee, fee * 0.1 FROM {} WHERE coalesce(fee, 0) < 10 ORDER BY fee"

    assert model.within(tenant, query) == [(None, None), ("9.00", 0.9)]
    assert model.across_tenants(query) == [(None, None), ("9.00", 0.9)]
