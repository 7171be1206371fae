"""A burst queues and does not fail, and one tenant's burst does not hold up another."""

import json
from datetime import UTC, datetime

import pytest

from tests.polling import eventually
from tests.vehicles import CONTRACT, DEPOTS, DEPOTS_QUERY, FILE, placed

pytestmark = pytest.mark.deployed

APPEND = CONTRACT | {"load_strategy": "append"}
TENANTS, UPLOADS_EACH = 5, 40
BURST_PATIENCE_SECONDS = 900


def repeat_events(stack, package):
    """Puts a second Object Created event for each object on the trigger's queue."""
    [mapping] = stack.client("lambda").list_event_source_mappings(
        FunctionName=stack.function("trigger")["FunctionName"]
    )["EventSourceMappings"]
    sqs = stack.client("sqs")
    queue = sqs.get_queue_url(QueueName=mapping["EventSourceArn"].split(":")[-1])["QueueUrl"]
    for key, data in reversed(package.objects().items()):
        event = {
            "version": "0",
            "id": package.id,
            "source": "aws.s3",
            "detail-type": "Object Created",
            "time": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
            "detail": {"bucket": {"name": stack.bucket}, "object": {"key": key, "size": len(data)}},
        }
        sqs.send_message(QueueUrl=queue, MessageBody=json.dumps(event))


def await_burst(stack, tenant, packages):
    keys = {package.manifest_key for package in packages}
    eventually(
        lambda: keys - {run.key for run in stack.executions.of(tenant.id) if run.stopped_at},
        lambda unfinished: not unfinished,
        every=2,
        patience=BURST_PATIENCE_SECONDS,
    )
    assert stack.finish(tenant.id) == []


@pytest.mark.burst
def test_200_uploads_with_doubled_events_are_each_loaded_once(stack, new_tenant):
    rows = [(f"burst-{n:02d}", "Graz") for n in range(UPLOADS_EACH)]
    bursts = {}
    for _ in range(TENANTS):
        tenant = new_tenant()
        tenant.onboard(FILE, APPEND)
        bursts[tenant] = [tenant.package(placed(row)) for row in rows]

    for tenant, packages in bursts.items():
        for package in packages:
            tenant.land(package)
            repeat_events(stack, package)

    for tenant, packages in bursts.items():
        await_burst(stack, tenant, packages)
        assert set(tenant.verdicts().values()) == {"Loaded"}
        assert tenant.sql(DEPOTS_QUERY) == DEPOTS + rows
    dead_letters = stack.client("sqs").receive_message(QueueUrl=stack.outputs["DeadLetterQueueUrl"])
    assert not dead_letters.get("Messages")


def test_single_upload_overtakes_another_tenants_burst(stack, new_tenant):
    busy, quiet = new_tenant(), new_tenant()
    busy.onboard(FILE, APPEND)
    quiet.onboard(FILE, APPEND)
    burst = [busy.package(placed((f"burst-{n}", "Graz"))) for n in range(24)]

    busy.land(*burst)
    single = quiet.send(placed(("04", "Graz")))
    await_burst(stack, busy, burst)

    def waits_for_a_turn(run):
        return bool(set(stack.executions.states(run.arn, "Wait")) - {"load-warehouse wait"})

    [overtaker] = [run for run in stack.executions.of(quiet.id) if run.key == single.manifest_key]
    queued = stack.executions.of(busy.id)
    assert not waits_for_a_turn(overtaker)
    assert any(waits_for_a_turn(run) for run in queued)
    assert any(run.stopped_at > overtaker.stopped_at for run in queued)
    assert [stack.executions.failures(run.arn) for run in queued] == [[]] * len(queued)
    assert set(busy.verdicts().values()) == {"Loaded"}
