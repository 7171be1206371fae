// The definition's handling of errors, most of which only AWS can raise.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { FUNCTIONS, TASKS } from "../lib/function-specs";
import { DEFINITION } from "../lib/pipeline";

interface Task {
  readonly TimeoutSeconds: number;
  readonly Retry: { ErrorEquals: string[]; MaxAttempts: number }[];
  readonly Catch?: { ErrorEquals: string[]; Next: string; Output: { stage: string } }[];
}

const { States } = JSON.parse(readFileSync(DEFINITION, "utf8")) as { States: Record<string, Task> };

function task(name: string): Task {
  const state = States[name];
  assert(state, `there is no state ${name}`);
  return state;
}

function retrier(name: string, error: string) {
  return task(name).Retry.find(({ ErrorEquals }) =>
    ErrorEquals.some((listed) => [error, "States.ALL", "States.TaskFailed"].includes(listed)),
  );
}

test("outages and crashes are retried, and faults are not", () => {
  const passing = [
    "Fleet.Outage",
    "Lambda.ServiceException",
    "Lambda.AWSLambdaException",
    "Lambda.SdkClientException",
    "Lambda.ClientExecutionTimeoutException",
    "Lambda.Unknown",
    "Sandbox.Timedout",
    "Runtime.ExitError",
    "Runtime.OutOfMemory",
  ];
  for (const name of TASKS) {
    for (const error of passing) {
      assert(retrier(name, error), `${name} does not retry ${error}`);
    }
    assert.equal(retrier(name, "Fleet.Fault"), undefined, name);
  }
});

test("throttling spends none of the retries that an outage needs", () => {
  for (const name of TASKS) {
    const throttled = retrier(name, "Lambda.TooManyRequestsException");
    assert.deepEqual(throttled?.ErrorEquals, ["Lambda.TooManyRequestsException"]);
    assert(throttled.MaxAttempts >= 1000);
  }
});

test("a stage's failure is recorded under its own name", () => {
  for (const name of TASKS.filter((stage) => stage !== "record-failure")) {
    const caught = task(name).Catch?.map((c) => [c.ErrorEquals, c.Next, c.Output.stage]);
    assert.deepEqual(caught, [[["States.ALL"], "record-failure", name]]);
  }
});

test("a task outlasts its function, so a retry never runs beside a live attempt", () => {
  for (const name of TASKS) {
    assert(task(name).TimeoutSeconds > FUNCTIONS[name].timeoutSeconds, name);
  }
});
