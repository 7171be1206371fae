"""Watches the state machine's executions, without touching them."""

import json
from dataclasses import dataclass
from datetime import datetime

from tests.polling import eventually


@dataclass(frozen=True)
class Execution:
    arn: str
    input: str
    status: str
    stopped_at: datetime | None

    @property
    def key(self):
        return json.loads(self.input)["key"]


class Executions:
    def __init__(self, client, state_machine_arn):
        self._client, self._arn = client, state_machine_arn
        self._known = {}
        self._listed = set()

    def of(self, tenant_id):
        """Asks only about what can have changed: tests poll this, and the history grows long."""
        own = f"/tenant_id={tenant_id}/"
        for run in list(self._known.values()):
            # The emulator sets the last status a moment before the time of the stop.
            if run.stopped_at is None and own in run.input:
                self._describe(run.arn)
        # A listing comes last, so that an execution that has ended cannot hide one it started.
        while changed := set(self._started_or_ended()):
            for arn in changed - self._known.keys():
                self._describe(arn)
        return [run for run in self._known.values() if own in run.input]

    def _started_or_ended(self):
        """Yields each execution that has started or ended since it was last listed.

        One that ends moves to the head of the list, and so may be missed between two pages. All
        that are ahead of it then have changed too, so the next listing reads as far as it.
        """
        newest_first = self._client.get_paginator("list_executions")
        for page in newest_first.paginate(stateMachineArn=self._arn, maxResults=20):
            entries = {(it["executionArn"], it.get("stopDate")) for it in page["executions"]}
            changed = entries - self._listed
            if not changed:
                return
            self._listed |= changed
            yield from (arn for arn, _ in changed)

    def _describe(self, arn):
        found = self._client.describe_execution(executionArn=arn)
        self._known[arn] = Execution(arn, found["input"], found["status"], found.get("stopDate"))

    def ended(self, tenant_id):
        return eventually(
            lambda: self.of(tenant_id), lambda runs: all(run.status != "RUNNING" for run in runs)
        )

    def history(self, arn):
        pages = self._client.get_paginator("get_execution_history")
        return list(pages.paginate(executionArn=arn).search("events"))

    def states(self, arn, kind):
        """The names of the states of one kind, such as Task, that an execution entered."""
        events = [event for event in self.history(arn) if event["type"] == f"{kind}StateEntered"]
        return [event["stateEnteredEventDetails"]["name"] for event in events]

    def failures(self, arn):
        """Every failed attempt at a task, whether or not a retry cured it."""
        events = self.history(arn)
        return [event for event in events if event["type"].endswith(("Failed", "TimedOut"))]
