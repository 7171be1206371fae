"""The customer's API, called directly and by `fleet upload --url`."""

import io
import json
import os
import socket
from contextlib import ExitStack
from urllib.parse import urlsplit

import openpyxl
import pytest
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate

from tests.console.server import BODIES, serving
from tests.driver import binary
from tests.polling import PATIENCE_SECONDS, eventually
from tests.vehicles import ASSET, DEPOTS, DEPOTS_QUERY, FILE, csv, placed, with_columns

pytestmark = pytest.mark.embedded

BAD = csv("04,Graz,soon,")


def problem(answer):
    assert answer.headers["Content-Type"] == "application/problem+json"
    body = answer.json()
    assert body["status"] == answer.status_code and body["title"]
    return f"{body['status']} {body['detail']}"


def test_every_step_can_be_repeated(tenant, first, api):
    data = placed(("04", "Graz"))
    starts = [api.start(data, upload_id="once") for _ in range(2)]
    assert [api.put_parts(started, data).status_code for started in starts] == [200, 200]
    assert api.get("/v1/uploads/once").json()["customer_status"] is None
    assert tenant.keys("fleet/landing", "=once/", "manifest") == []

    assert [api.post("/v1/uploads/once/complete").status_code for _ in range(2)] == [200, 200]
    eventually(lambda: api.get("/v1/uploads/once").json()["customer_status"] == "Loaded")

    assert api.start(data, upload_id="once").json()["parts"] == []
    assert api.post("/v1/uploads/once/complete").json()["customer_status"] == "Loaded"
    assert problem(api.put_parts(starts[0], placed(("04", "Oslo")))).startswith("403")
    for taken in ("once", first.id):
        assert problem(api.start(FILE, upload_id=taken)).startswith("409")
    assert tenant.verdicts() == {first.id: "Loaded", "once": "Loaded"}
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz")]


def test_file_must_be_the_one_that_was_declared(first, api):
    started = api.start(FILE, upload_id="cut")
    for data in (FILE[:-1], FILE + "\n"):
        assert problem(api.put_parts(started, data)).startswith("400 The file was declared")
        assert problem(api.post("/v1/uploads/cut/complete")).startswith("409 The whole file")
    assert problem(api.put("/v1/transfers?unknown", data="x")).startswith("403")

    assert api.upload(FILE, sha256="0" * 64)["error_code"] == "FileHashMismatch"


def test_bad_request_is_a_problem_that_names_its_cause(tenant, api):
    cases = [
        (api.start(FILE, dataset="a/b"), "400", "dataset"),
        (api.start(FILE, colour="red"), "400", "colour"),
        (api.start(FILE, delimiter="abc"), "400", "delimiter"),
        (api.start(FILE, file_name=""), "400", "file_name"),
        (api.start(FILE, size=(5 << 30) + 1), "413", "5 GiB. Split the file, unless"),
        (api.start(FILE, change_description="x" * (64 << 10)), "413", "64 KiB"),
        (api.post("/v1/uploads", data="{"), "400", "line 1"),
        (api.get("/v1/uploads?status=Lost"), "400", "status"),
        (api.get("/v1/uploads?limit=many"), "400", "limit"),
        (api.get("/v1/uploads?after=" + "x" * 99), "400", "after"),
        (api.get("/v1/nothing"), "404", "nothing"),
        (api.delete("/v1/uploads"), "405", "method"),
        (api.get("/v1/uploads", headers={"Authorization": None}), "401", "Bearer"),
        (api.start(FILE, received_at="2999-01-01T00:00:00Z"), "400", "future"),
    ]
    tenant.fleet("tenant", "suspend")
    cases.append((api.start(FILE), "403", "suspended"))

    for answer, status, cause in cases:
        assert problem(answer).startswith(status) and cause in problem(answer)
    assert tenant.keys("fleet/landing") == []


def test_rate_is_limited_for_each_tenant_over_all_its_keys(backend, tenant, new_tenant):
    other = new_tenant()
    with serving(backend, "--requests-per-minute", "3") as server:
        keys = [server.customer(tenant) for _ in range(7)]
        # Seven, since a minute may end among them.
        refused = [answer for key in keys if not (answer := key.get("/v1/datasets")).ok]
        assert server.customer(other).get("/v1/datasets").ok

    assert 1 <= len(refused) <= 4
    assert problem(refused[0]) == "429 A tenant may make 3 requests a minute."
    assert refused[0].headers["Retry-After"] == "60"


def test_pages_hold_each_upload_once_with_the_latest_first(first, api):
    days = {f"2026-04-0{day}T00:00:00Z": data for day, data in enumerate([FILE, BAD] * 2, 1)}
    sent = [api.upload(data, received_at=day)["upload_id"] for day, data in days.items()]

    def listed(**query):
        page = api.get("/v1/uploads", params=query | {"limit": 2}).json()
        assert len(page["uploads"]) <= 2
        rest = listed(**query | {"after": page["next"]}) if page["next"] else []
        return [upload["upload_id"] for upload in page["uploads"]] + rest

    assert listed() == [*reversed(sent), first.id]
    assert listed(status="Rejected") == [sent[3], sent[1]]
    assert listed(dataset="trailers") == []


def test_version_is_the_approved_one_that_the_file_matches(tenant, first, api):
    short = csv("07", header="Asset")
    assert api.upload(short)["error_code"] == "SchemaDriftDetected"
    waiting = api.upload(short, schema_version="2.0.0")
    assert waiting["customer_status"] == "WaitingForSchemaApproval"
    assert api.get("/v1/datasets/vehicles/contract?version=2.0.0").status_code == 404
    tenant.approve(with_columns(ASSET, entity="assets"), "--breaking", version="2.0.0")

    for data, version in ((FILE, "1.0.0"), (short, "2.0.0")):
        status = api.upload(data)
        assert (status["schema_version"], status["customer_status"]) == (version, "Loaded")
    assert api.get("/v1/datasets/vehicles/contract").json()["entity"] == "assets"
    template = api.get("/v1/datasets/vehicles/template.xlsx?version=1.0.0").content
    header = next(openpyxl.load_workbook(io.BytesIO(template)).worksheets[0].values)
    assert header == ("Asset", "Depot", "Serviced", "Cost")


def test_openapi_document_is_valid_and_describes_the_real_answers(backend, first, api):
    document = api.get("/v1/openapi.json").json()
    validate(document)
    bad = api.confirm(api.look_at(csv("04,,,")))["upload_id"]
    ids = {"upload": bad, "dataset": "vehicles", "name": "errors.xlsx"}

    def check(value, content):
        Draft202012Validator(document | content["schema"]).validate(value)

    assert len(document["paths"]) >= 8
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            body = BODIES[path] if "requestBody" in operation else None
            if body:
                check(body, operation["requestBody"]["content"]["application/json"])
            for status, headers in ((None, {}), ("default", {"Authorization": None})):
                answer = api.request(method, path.format(**ids), json=body, headers=headers)
                # An upload that has been sent cannot be previewed, confirmed or taken back.
                is_too_late = method == "post" and answer.status_code == 409
                code = "default" if is_too_late else status or str(answer.status_code)
                described = operation["responses"][code]
                content = described["content"][answer.headers["Content-Type"]]
                if "schema" in content:
                    check(answer.json(), content)
                    assert str(backend.folder) not in answer.text


def test_command_sends_and_reports_through_the_api(tenant, first, server, tmp_path):
    key = tenant.ask("tenant", "key", "create")["key"]

    def fleet(*arguments, key=key):
        environment = os.environ | {"FLEET_KEY": key}
        return binary.run(*arguments, "--url", server.url, check=False, env=environment)

    def upload(data, name, *flags):
        (tmp_path / "file.csv").write_text(data)
        given = ("--dataset", "vehicles", "--upload-id", name, "--wait", *flags)
        done = fleet("upload", tmp_path / "file.csv", *given)
        return done.returncode, (done.stdout or done.stderr).splitlines()[0]

    assert upload(BAD, "bad") == (1, "bad: Rejected (RowValidationFailed)")
    for _ in range(2):
        assert upload(FILE, "good", "--corrects", "bad") == (0, "good: Loaded (3 rows)")
    assert upload(FILE, "new", "--version", "2.0.0") == (3, "new: WaitingForSchemaApproval")
    assert upload(BAD, "good")[0] == 2

    assert '"soon" is not a date' in fleet("status", "--upload", "bad").stdout
    loaded = json.loads(fleet("status", "--status", "Loaded", "--json").stdout)
    assert [status["upload_id"] for status in loaded] == ["good", first.id]
    refused = fleet("status", key="wrong")
    assert refused.returncode == 2 and "401" in refused.stderr


def test_failed_load_looks_the_same_from_every_side(tenant, first, server, tmp_path):
    key = tenant.ask("tenant", "key", "create")["key"]
    api = server.anyone(key=key)
    (file := tmp_path / "file.csv").write_text(placed(("02", "Kristiansand")))
    upload = ("upload", file, "--dataset", "vehicles", "--version", "1.0.0", "--wait")

    with tenant.backend.refusing_long_depots(tenant.id):
        direct = tenant.fleet(*upload, "--upload-id", "direct", check=False)
        remote = binary.run(
            *(*upload, "--upload-id", "remote", "--url", server.url),
            check=False,
            env=os.environ | {"FLEET_KEY": key},
        )

    assert (direct.returncode, remote.returncode) == (1, 1), direct.stderr + remote.stderr
    listed = {one["upload_id"]: one for one in api.get("/v1/uploads").json()["uploads"]}
    for name in ("direct", "remote"):
        assert listed[name] == api.get(f"/v1/uploads/{name}").json()
        assert (listed[name]["at_rest"], listed[name]["failed"]) == (True, True)
    tenant.backend.sweep()
    assert set(tenant.verdicts().values()) == {"Loaded"}


def test_requests_that_never_send_their_body_hold_up_no_other(first, server, api):
    address = urlsplit(server.url)
    head = f"POST /v1/uploads HTTP/1.1\r\nHost: {address.netloc}\r\nContent-Length: 9\r\n"
    key = f"Authorization: {api.headers['Authorization']}\r\n"

    with ExitStack() as open_sockets:
        # There are more than the runtime has threads for blocking work.
        for credential in [""] * 100 + [key] * 520:
            silent = socket.create_connection((address.hostname, address.port), PATIENCE_SECONDS)
            open_sockets.enter_context(silent).sendall(f"{head}{credential}\r\n".encode())

        assert api.upload(placed(("04", "Graz")))["customer_status"] == "Loaded"
        assert silent.recv(100).startswith(b"HTTP/1.1 408")
