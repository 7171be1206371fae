"""A contract that PostgreSQL cannot hold as it stands is either refused or made to fit.

What must not happen is that it is approved, and that its uploads then fail.
"""

import pytest

from tests.vehicles import csv

pytestmark = pytest.mark.postgres

# For each case: the names of the integer columns, and how many of them are the key.
CASES = {
    "row wider than a page": ([f"c{number}" for number in range(1100)], 1),
    "key wider than an index": ([f"c{number}" for number in range(33)], 33),
}


@pytest.mark.parametrize(("names", "key_length"), CASES.values(), ids=CASES)
def test_contract_is_refused_or_its_upload_is_loaded(tenant, names, key_length):
    values = tuple(range(len(names)))
    upload = tenant.send(csv(",".join(map(str, values)), header=",".join(names)))
    columns = [{"source_name": name, "target_name": name, "type": "integer"} for name in names]
    rule = {"load_strategy": "merge", "primary_key": names[:key_length]}
    contract = {"entity": "vehicles", "columns": columns} | rule

    done = tenant.fleet(*tenant.schema_arguments("approve", contract=contract), check=False)

    if tenant.verdict(upload) == "WaitingForSchemaApproval":
        assert (done.returncode, "PostgreSQL" in done.stderr) == (2, True), done.stderr
    else:
        assert tenant.verdict(upload) == "Loaded", tenant.status(upload)["fault"]
        assert tenant.sql(f"SELECT {', '.join(names)} FROM curated.vehicles") == [values]
