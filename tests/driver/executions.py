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
        self._inputs = {}

    def of(self, tenant_id):
        pages = self._client.get_paginator("list_executions")
        found = []
        for entry in pages.paginate(stateMachineArn=self._arn, maxResults=1000).search(
            "executions"
        ):
            arn = entry["executionArn"]
            if arn not in self._inputs:
                self._inputs[arn] = self._client.describe_execution(executionArn=arn)["input"]
            if f"/tenant_id={tenant_id}/" in self._inputs[arn]:
                found.append(
                    Execution(arn, self._inputs[arn], entry["status"], entry.get("stopDate"))
                )
        return found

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
