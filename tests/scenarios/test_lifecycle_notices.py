"""A file never came, or was refused: the operator and the customer both hear of it."""

import base64
import hmac
import json
import threading
from datetime import datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.polling import eventually
from tests.vehicles import CONTRACT, FILE, csv, numbered, placed


class Receiver(HTTPServer):
    """A customer's webhook. It answers with `status`, and keeps each call."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/fleet"
        self.status, self.calls, self.secret = 204, [], None

    def taken(self):
        """Each message once, checked as Standard Webhooks tells a receiver to."""
        key, messages = base64.b64decode(self.secret.removeprefix("whsec_")), {}
        for status, headers, body in list(self.calls):
            signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
            signature = base64.b64encode(hmac.digest(key, signed, "sha256")).decode()
            assert f"v1,{signature}" in headers["webhook-signature"].split()
            if status == 204:
                messages[headers["webhook-id"]] = json.loads(body)
        return list(messages.values())


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, status = self.rfile.read(int(self.headers["content-length"])), self.server.status
        self.server.calls.append((status, self.headers, body))
        self.send_response(status)
        self.send_header("content-length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver(tenant):
    with Receiver() as receiver:
        threading.Thread(target=receiver.serve_forever, args=[0.05], daemon=True).start()
        contact = ["--webhook", receiver.url, "--email", f"{tenant.id}@example.com"]
        receiver.secret = tenant.ask("tenant", "contact", *contact)["secret"]
        yield receiver
        tenant.fleet("tenant", "contact", "--webhook", "off")
        receiver.shutdown()


def mail(tenant, count):
    address = f"{tenant.id}@example.com"
    return eventually(lambda: tenant.backend.mail(address), lambda sent: len(sent) >= count)


def attention(tenant):
    return [(item["kind"], item["upload_id"]) for item in tenant.ask("status", "--attention")]


def silences(tenant):
    events = tenant.backend.events(tenant.id)
    found = {event["event_id"]: event for event in events if event["type"] == "DatasetOverdue"}
    return [found[name] for name in sorted(found)]


def sweep_until(tenant, look):
    def sweep_and_look():
        tenant.backend.sweep()
        return look()

    return eventually(sweep_and_look)


def test_each_silence_is_raised_once_and_counted_from_the_last_accepted_upload(
    tenant, first, receiver
):
    expect = ["dataset", "--dataset", "vehicles", "--expect-every"]
    tenant.fleet(*expect, "1s", "--grace", "1d")
    tenant.backend.sweep()
    assert attention(tenant) == []

    tenant.fleet(*expect, "1s", "--grace", "1s")
    [silence] = sweep_until(tenant, lambda: silences(tenant))

    due, last = (datetime.fromisoformat(silence[name]) for name in ("due_at", "last_accepted_at"))
    assert (due - last).total_seconds() == 2
    assert [message["type"] for message in eventually(receiver.taken)] == ["dataset.overdue"]
    assert mail(tenant, 1)[0]["subject"] == "Your vehicles file is overdue"

    refused = tenant.send(placed(("04", "")))
    tenant.backend.sweep()
    assert attention(tenant) == [("overdue", None), ("refused", refused.id)]

    tenant.send(placed(("04", "Graz")), corrects=refused)
    _, second = sweep_until(tenant, lambda: silences(tenant)[1:] and silences(tenant))
    assert datetime.fromisoformat(second["last_accepted_at"]) > due

    tenant.fleet(*expect, "off")
    assert attention(tenant) == []


def test_attention_lists_what_needs_an_operator_over_all_tenants(backend, new_tenant):
    waiting, holding, failing, well = (new_tenant() for _ in range(4))
    waiting.send(FILE)
    holding.onboard(numbered(4), CONTRACT | {"load_strategy": "replace"})
    holding.fleet("dataset", "--dataset", "vehicles", "--max-drop", "50%")
    held = holding.send(numbered(1))
    well.onboard(FILE, CONTRACT)
    failing.onboard(FILE, CONTRACT)
    refused = failing.send(placed(("04", "")))
    with backend.refusing_long_depots(failing.id):
        failing.land(failed := failing.package(placed(("04", "Kristiansand"))))
        assert failing.process(failed) != []

        items = json.loads(backend.fleet("status", "--attention", "--json").stdout)

    ours = {one.id for one in (waiting, holding, failing, well)}
    assert [
        (i["kind"], i["tenant_id"], i["upload_id"]) for i in items if i["tenant_id"] in ours
    ] == [
        ("waiting", waiting.id, None),
        ("held", holding.id, held.id),
        ("failed", failing.id, failed.id),
        ("refused", failing.id, refused.id),
    ]
    failing.operate("replay", "--upload", failed.id)
    assert attention(failing) == [("refused", refused.id)]


def test_customer_hears_of_refusals_and_rows_left_out_but_of_no_value(tenant, receiver):
    tenant.onboard(FILE, CONTRACT | {"max_rejected_rows": 1})
    partial = tenant.send(csv("04,Secretville,,", "05,Secretville,secret day,"))
    refused = tenant.send(csv("06,Secretville,secret day,", "07,Secretville,,secret cost"))

    messages = eventually(receiver.taken, lambda taken: len(taken) >= 2)
    letters = mail(tenant, 2)

    told = [(m["type"], m["data"]["upload_id"], m["data"]["rejected_rows"]) for m in messages]
    assert sorted(told) == [
        ("upload.refused", refused.id, 2),
        ("upload.rows_left_out", partial.id, 1),
    ]
    texts = {letter["subject"]: letter["text"] for letter in letters}
    assert texts.keys() == {
        "Your vehicles file was refused",
        "Your vehicles file was accepted with rows left out",
    }
    assert (
        f"{refused.id} was refused: RowValidationFailed" in texts["Your vehicles file was refused"]
    )
    assert "secret" not in json.dumps([messages, letters, tenant.backend.events(tenant.id)]).lower()
    for which in ([], ["--upload", partial.id]):
        assert "Loaded (1 row, 1 bad row left out)" in tenant.fleet("status", *which).stdout


def test_webhook_is_tried_again_under_the_same_id_until_it_is_taken(tenant, first, receiver):
    receiver.status = 503
    refused = tenant.send(placed(("04", "")))
    eventually(lambda: ("undelivered", None) in attention(tenant))
    assert (receiver.taken(), len(mail(tenant, 1))) == ([], 1)

    receiver.status = 204
    [message] = sweep_until(tenant, receiver.taken)

    ids = {headers["webhook-id"] for _, headers, _ in receiver.calls}
    assert ids == {message["data"]["event_id"]}
    eventually(lambda: attention(tenant), lambda items: items == [("refused", refused.id)])


def test_signing_secret_is_shown_once(tenant, receiver):
    shown = tenant.ask("tenant", "contact")
    assert (shown["webhook"], shown["secret"]) == (receiver.url, None)
    assert receiver.secret not in tenant.backend.fleet("tenant", "list", "--json").stdout
    assert tenant.ask("tenant", "contact", "--webhook", receiver.url)["secret"] != receiver.secret
