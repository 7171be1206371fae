"""What leaves the stack: events for each change, and never a customer's values."""

import uuid

import pytest

from tests.driver.stack import Listener
from tests.polling import eventually
from tests.vehicles import CONTRACT, FILE, csv, placed

pytestmark = pytest.mark.deployed


@pytest.fixture
def bus(stack, tenant):
    return lambda: stack.bus.heard(tenant.id)


@pytest.fixture
def review_topic(stack, tenant):
    listener, sns = Listener(stack.client("sqs"), "sns.amazonaws.com"), stack.client("sns")
    subscription = sns.subscribe(
        TopicArn=stack.outputs["ReviewTopicArn"], Protocol="sqs", Endpoint=listener.arn
    )
    yield lambda: listener.heard(tenant.id)
    sns.unsubscribe(SubscriptionArn=subscription["SubscriptionArn"])


def details(bus, detail_type):
    return [event["detail"] for event in bus() if event["detail-type"] == detail_type]


def changes(bus):
    return {(d["upload_id"], d["customer_status"]) for d in details(bus, "Upload Status Changed")}


def test_each_change_that_a_customer_sees_is_an_event(tenant, bus, review_topic):
    loaded = tenant.onboard(FILE, CONTRACT)
    refused = tenant.send(placed(("04", "")))

    steps = ("Uploaded", "WaitingForSchemaApproval", "AcceptedForEtl", "Loaded")
    expected = {(loaded.id, step) for step in steps}
    expected |= {(refused.id, "Uploaded"), (refused.id, "Rejected")}
    assert eventually(lambda: changes(bus), lambda seen: seen >= expected) == expected
    proposal = eventually(lambda: details(bus, "Schema Proposed"))[0]
    assert (proposal["dataset"], proposal["schema_version"]) == ("vehicles", "1.0.0")
    assert "vehicles" in eventually(review_topic)[0]["Message"]


def test_no_cell_value_reaches_logs_events_or_execution_history(stack, tenant, bus, review_topic):
    secret = f"x{uuid.uuid4().hex[:11]}"
    tenant.onboard(placed(("01", "Graz")), CONTRACT)
    uploads = [
        tenant.package(placed((secret, "Graz"))),
        tenant.package(csv(f"02,Graz,{secret},")),
        tenant.package(placed((secret, "Graz"), (secret, "Linz"))),
        tenant.package(csv(*(f"{n},Graz,,{secret}" for n in range(12)))),
        tenant.package(csv(f'02,"{secret},,')),
        tenant.package(f'[{{"a": {secret}}}]', extension="json", version="2.0.0"),
        tenant.package(placed(("02", secret)), version="3.0.0"),
    ]
    tenant.deliver(*uploads)
    with stack.refusing_long_depots(tenant.id):
        tenant.land(unloadable := tenant.package(placed(("03", secret))))
        assert tenant.process(unloadable)
    tenant.operate("replay", "--upload", unloadable.id)
    eventually(lambda: (unloadable.id, "Loaded") in changes(bus))

    logs = stack.client("logs")
    groups = logs.get_paginator("describe_log_groups").paginate().search("logGroups[].logGroupName")
    lines = logs.get_paginator("filter_log_events")
    outputs = {
        "logs": [
            line
            for group in groups
            for line in lines.paginate(logGroupName=group).search("events[].message")
        ],
        "history": [stack.executions.history(run.arn) for run in stack.executions.of(tenant.id)],
        "events": bus(),
        "review": eventually(review_topic),
    }
    for name, output in outputs.items():
        text = str(output)
        assert (tenant.id in text, secret in text) == (True, False), name
    batch_id = tenant.status(uploads[0])["batch_id"]
    assert any(
        all(name in line for name in (tenant.id, uploads[0].id, batch_id))
        for line in outputs["logs"]
    )
    assert any('"_aws"' in line and "StageMilliseconds" in line for line in outputs["logs"])
