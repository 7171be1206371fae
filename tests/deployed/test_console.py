"""The customer's API and the console, through API Gateway and under the api function's role."""

import hashlib
import io
import json
import os
import re
import secrets
from datetime import UTC, datetime, timedelta
from html.parser import HTMLParser

import openpyxl
import pytest
import requests

from tests.driver import binary
from tests.polling import PATIENCE_SECONDS, eventually
from tests.vehicles import CONTRACT, DEPOTS, DEPOTS_QUERY, FILE, placed

pytestmark = pytest.mark.deployed

VERSION = "datasets/vehicles/versions/1.0.0"


class Form(HTMLParser):
    """The fields that a browser would send from a page that nobody has changed."""

    def __init__(self, page):
        super().__init__()
        self.fields, self._select = {}, None
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        is_sent = given.get("type") != "checkbox" or "checked" in given
        if tag == "input" and "name" in given and is_sent:
            self.fields[given["name"]] = given.get("value", "on" if "checked" in given else "")
        elif tag == "select":
            self._select = given["name"]
        elif tag == "option" and ("selected" in given or self._select not in self.fields):
            self.fields[self._select] = given.get("value")


class Caller(requests.Session):
    """Takes paths for addresses, and follows no redirect."""

    def __init__(self, stack, **headers):
        super().__init__()
        self.url, self.trust_env, self.verify = stack.url, False, os.environ["AWS_CA_BUNDLE"]
        self.headers.update(headers)

    def request(self, method, url, **options):
        address = self.url + url if url.startswith("/") else url
        assert address.startswith(os.environ["AWS_ENDPOINT_URL"] + "/")
        options |= {"allow_redirects": False, "timeout": PATIENCE_SECONDS}
        return super().request(method, address, **options)

    def page(self, path):
        answer = self.get(path)
        assert answer.status_code == 200, answer.text
        return answer.text

    def press(self, path, action, **fields):
        """Sends the page's form with an action, and returns where that leads."""
        answer = self.post(path, data=Form(self.page(path)).fields | fields | {"action": action})
        assert answer.status_code == 303, answer.text
        return answer.headers["Location"]


def download(stack, caller, path):
    """The presigned URL is fetched with no credentials."""
    answer = caller.get(path)
    assert answer.status_code == 303, answer.text
    file = Caller(stack).get(answer.headers["Location"])
    assert file.status_code == 200, file.text
    return file.content


@pytest.fixture
def key(tenant):
    return tenant.ask("tenant", "key", "create")["key"]


@pytest.fixture
def command(stack, key):
    """Runs `fleet` as a customer who has a key, and no AWS credentials."""
    environment = {name: value for name, value in os.environ.items() if "_ACCESS_KEY" not in name}

    def run(*arguments):
        arguments = (*arguments, "--url", stack.url, "--json")
        done = binary.run(*arguments, env=environment | {"FLEET_KEY": key}, check=False)
        assert done.returncode != 2, done.stderr
        return done.returncode, json.loads(done.stdout)

    return run


@pytest.fixture
def approver(stack):
    """The local stack has no issuer, so this writes the session that a sign-in would."""
    name = secrets.token_hex(6)
    token = f"fleet..{name}.{secrets.token_hex(32)}"
    record = {
        "tenant_id": None,
        "id": name,
        "grant": "approver",
        "hash": hashlib.sha256(token.encode()).hexdigest(),
        "label": "approver@example.com",
        "expires_at": f"{datetime.now(UTC) + timedelta(hours=1):%Y-%m-%dT%H:%M:%SZ}",
        "revoked": False,
        "audit": [],
    }
    body = json.dumps({"format": 1, "record": record})
    item = {"pk": {"S": "sessions"}, "sk": {"S": name}, "rev": {"N": "1"}, "body": {"S": body}}
    stack.client("dynamodb").put_item(TableName=stack.table, Item=item)
    return Caller(stack, Cookie=f"fleet_operator={token}")


def test_row_is_traced_and_its_dataset_reported_under_the_functions_role(tenant, first, approver):
    traced = approver.page(f"/tenants/{tenant.id}/datasets/vehicles/trace?key.asset=02")
    reported = approver.page(f"/report?since=2026-03-01&tenant={tenant.id}")

    assert all(text in traced for text in (first.id, "row 3", "Leeds", "Current"))
    assert "0 of 1 refused" in reported


def test_customer_sends_files_follows_them_and_downloads_the_errors(
    stack, tenant, first, key, command
):
    def send(name, data):
        (path := tenant.scratch / f"{name}.csv").write_text(data)
        return command("upload", path, "--dataset", "vehicles", "--upload-id", name, "--wait")[0]

    assert (send("good", placed(("04", "Graz"))), send("bad", placed(("05", "")))) == (0, 1)

    assert stack.finish(tenant.id) == []
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz")]
    assert "RowValidationFailed" in json.dumps(command("status", "--upload", "bad")[1])
    listed = json.dumps(command("status")[1])
    assert all(f'"{name}"' in listed for name in (first.id, "good", "bad"))
    customer = Caller(stack, Authorization=f"Bearer {key}")
    workbook = download(stack, customer, "/v1/uploads/bad/files/errors.xlsx")
    sheets = openpyxl.load_workbook(io.BytesIO(workbook))
    assert any("05" in row for sheet in sheets for row in sheet.values)
    template = customer.get("/v1/datasets/vehicles/template.xlsx").content
    assert "Depot" in next(openpyxl.load_workbook(io.BytesIO(template)).active.values)


def test_customer_fixes_a_cell_of_a_loaded_file_and_confirms_its_preview(stack, tenant, key):
    tenant.onboard(FILE, CONTRACT | {"max_rejected_rows": 1})
    partial = tenant.send(placed(("04", "Graz"), ("05", "")))
    customer = Caller(stack, Authorization=f"Bearer {key}")

    edits = [{"row": 3, "column": "Depot", "value": "Linz"}]
    started = customer.post(f"/v1/uploads/{partial.id}/edits", json={"edits": edits})
    assert started.status_code == 201, started.text
    path = f"/v1/uploads/{started.json()['upload_id']}"
    preview = eventually(
        lambda: customer.get(f"{path}/preview").json(), lambda it: it["state"] != "reading"
    )
    assert preview["look"]["report"]["accepted_rows"] == 2
    assert customer.post(f"{path}/confirm", json={"preview_id": preview["preview_id"]}).ok

    eventually(lambda: customer.get(path).json()["customer_status"] == "Loaded")
    assert stack.finish(tenant.id) == []
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz"), ("05", "Linz")]
    assert b"Linz" in download(stack, customer, f"{path}/files/edits.json")


def test_large_file_is_sent_in_parts(stack, tenant, command):
    path = tenant.scratch / "vehicles.csv"
    # Past the size of a part, in few rows.
    path.write_text(placed(*((f"{number:04}", "x" * 50_000) for number in range(700))))

    code, _ = command("upload", path, "--dataset", "vehicles", "--version", "1.0.0", "--wait")

    assert (code, list(tenant.verdicts().values())) == (3, ["WaitingForSchemaApproval"])
    [key] = tenant.keys("fleet/landing", "/source/")
    assert stack.get(key) == path.read_bytes()
    assert stack.client("s3").head_object(Bucket=stack.bucket, Key=key)["ETag"].endswith('-2"')
    assert stack.finish(tenant.id) == []


def test_approver_tries_approves_downloads_and_retracts(stack, tenant, approver):
    upload = tenant.send(FILE)
    tenant.operate(*tenant.schema_arguments("edit", contract=CONTRACT))
    review, page = (f"/tenants/{tenant.id}/{end}" for end in (VERSION, f"uploads/{upload.id}"))

    def trial():
        address = approver.press(review, "try")
        return eventually(lambda: approver.page(address), lambda text: "rows pass" in text)

    assert tenant.id in approver.page("/")
    assert "3 of 3 rows pass" in trial()
    assert "Tromsø" in approver.page(review)
    confirmation = approver.press(review, "propose")
    eventually(lambda: "Approve now" in approver.page(confirmation))
    outcome = approver.press(confirmation, "")
    assert stack.finish(tenant.id) == []
    assert tenant.sql(DEPOTS_QUERY) == DEPOTS
    assert tenant.schema("show")["audit"][-1]["by"] == "approver@example.com"
    assert "3 added" in approver.page(outcome)

    # Now the trial reads the original and the records in raw.
    assert "0 would change" in trial()
    assert download(stack, approver, f"{page}/files/original.csv") == FILE.encode()
    assert len(download(stack, approver, f"{page}/files/records.jsonl").splitlines()) == 3
    assert json.loads(download(stack, approver, f"{page}/files/validation-report.json"))

    approver.press(page, "retract", reason="sent by mistake")
    assert stack.finish(tenant.id) == []
    assert tenant.sql(DEPOTS_QUERY) == []


def test_approver_reads_a_file_anew_and_looks_after_tenants_and_models(stack, tenant, approver):
    tenant.upload(f"Fleet,North,a,b\n{FILE}", version="1.0.0")
    review = f"/tenants/{tenant.id}/{VERSION}"
    fields = Form(approver.page(review)).fields | {"edit": '{"ReadAgain": {"HeaderRow": 2}}'}
    read_anew = approver.post(review, data=fields)
    assert approver.post(review, data=Form(read_anew.text).fields | {"action": "approve"}).ok
    assert stack.finish(tenant.id) == []
    assert tenant.sql(DEPOTS_QUERY) == DEPOTS

    added = approver.press("/tenants", "", company=tenant.company, tenant=f"{tenant.id}b")
    issued = approver.post(
        added, data=Form(approver.page(added)).fields | {"action": "issue", "label": "finance"}
    )
    assert "/enter?token=" in issued.text
    model = {"name": f"m{tenant.id}", "columns": [{"name": "asset", "type": "string"}]}
    fields = Form(approver.page("/model-editor")).fields | {"model": json.dumps(model)}
    plan = approver.post("/model-editor", data=fields).text
    fields["planned"] = re.search(r'name="planned" value="(\w+)"', plan)[1]
    assert approver.post("/model-editor", data=fields).status_code == 303
    approver.press(f"{added}/datasets/vehicles", "", model=model["name"])
    assert f"{tenant.id}b" in approver.page(f"/models/{model['name']}")


def test_without_sign_in_nothing_of_an_operators_or_a_tenants_is_open(stack, tenant, key):
    upload, own = tenant.send(FILE), f"/tenants/{tenant.id}"
    forms = [f"{own}/{VERSION}", f"{own}/uploads/{upload.id}"]
    pages = ["/", "/uploads", f"{own}/datasets/vehicles", f"{forms[1]}/files/original.csv", *forms]
    anyone = Caller(stack)
    customer = Caller(stack, Authorization=f"Bearer {key}", Cookie=f"fleet_operator={key}")

    for caller in (anyone, customer):
        answers = [caller.get(path) for path in pages]
        answers += [caller.post(path, data={"action": "approve"}) for path in forms]
        assert {answer.status_code for answer in answers} == {401}
    for path in ("/portal", "/v1/uploads", f"/v1/uploads/{upload.id}", "/v1/datasets"):
        assert anyone.get(path).status_code == 401
    assert customer.get(f"/v1/uploads/{upload.id}").status_code == 200
    assert "FLEET_OIDC_ISSUER" not in stack.function("api")["Environment"]["Variables"]
    assert anyone.get("/auth/start").status_code == 404
