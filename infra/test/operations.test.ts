// Queues, schedules, limits and alarms: the wiring that matters under load and at night.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Synthesized } from "./synthesize";
import { VARIANTS } from "./variants";

const ROOT = join(__dirname, "..", "..");
const stack = new Synthesized({
  alarmEmail: "on-call@example.com",
  concurrency: { perTenant: 7, trigger: 5, perStage: 20 },
  sweepMinutes: 10,
});
const alarms = stack.ofType("AWS::CloudWatch::Alarm");

test("the rule matches the inbox, landing, raw manifests and retractions, in this bucket only", () => {
  assert.deepEqual(stack.properties("IntakeObjectCreated").EventPattern, {
    source: ["aws.s3"],
    "detail-type": ["Object Created"],
    detail: {
      bucket: { name: ["<StorageBucket>"] },
      object: {
        key: [
          { prefix: "fleet/inbox/" },
          { prefix: "fleet/landing/" },
          { wildcard: "raw/*/manifest.json" },
          { wildcard: "raw/*/retraction.json" },
        ],
      },
    },
  });
});

test("events queue for the trigger, and go to the dead-letter queue one by one", () => {
  const queue = stack.properties("IntakeQueue");
  const timeout = Number(stack.properties("TriggerFunction").Timeout);
  assert(Number(queue.VisibilityTimeout) >= 6 * timeout);
  assert.deepEqual(queue.RedrivePolicy, {
    deadLetterTargetArn: "<IntakeDeadLetters.Arn>",
    maxReceiveCount: 5,
  });
  const mapping = stack.properties("TriggerFunctionQueue");
  assert.deepEqual(mapping.FunctionResponseTypes, ["ReportBatchItemFailures"]);
  assert.deepEqual(mapping.ScalingConfig, { MaximumConcurrency: 5 });
});

test("the stage cap leaves the trigger and the sweep unthrottled", () => {
  assert.equal(stack.properties("ValidateFunction").ReservedConcurrentExecutions, 20);
  assert.equal(stack.properties("TriggerFunction").ReservedConcurrentExecutions, undefined);
  assert.equal(stack.properties("SweepFunction").ReservedConcurrentExecutions, undefined);
});

test("the sweep runs on its schedule, and in full once a day", () => {
  const schedules = ["IntakeSweep", "IntakeFullSweep"].map((id) => {
    const { ScheduleExpression, Targets } = stack.properties(id);
    return [ScheduleExpression, (Targets as { Input: string }[])[0]?.Input];
  });
  assert.deepEqual(schedules, [
    ["rate(10 minutes)", "{}"],
    ["cron(17 3 * * ? *)", '{"full":true}'],
  ]);
});

test("notify has half a minute for each event of a batch", () => {
  const batch = Number(stack.properties("NotifyFunctionOutbox").BatchSize);
  assert(Number(stack.properties("NotifyFunction").Timeout) >= 30 * batch);
});

test("webhooks go only to public addresses unless the settings say otherwise", () => {
  const allowed = new Synthesized({ allowPrivateWebhooks: true });
  assert.equal(allowed.variables("NotifyFunction").FLEET_ALLOW_PRIVATE_WEBHOOKS, "1");
  assert.doesNotMatch(JSON.stringify([stack.resources, stack.outputs]), /private_?webhooks/i);
});

test("with no warehouse, nothing names one or has rights to one", () => {
  assert.doesNotMatch(JSON.stringify(stack.resources), /FLEET_WAREHOUSE|redshift|glue:/);
  assert.doesNotMatch(Object.keys(stack.outputs).join(), /Warehouse/);
});

test("the stack has each output that the command reads, equal to the functions' variable", () => {
  const source = readFileSync(join(ROOT, "shared", "aws", "src", "deployment.rs"), "utf8");
  const pairs = [...source.matchAll(/^ +\("(\w+)", "(FLEET_\w+)"\),$/gm)];
  const full = new Synthesized(VARIANTS["existing-resources"]);
  const Variables = full.variables("SweepFunction");
  assert(pairs.length > 0);
  for (const [, output = "", variable = ""] of pairs) {
    assert(full.outputs[output], output);
    // Only the command places tenants in warehouses.
    if (output === "WarehouseOtherDatabases") {
      continue;
    }
    assert(Variables[variable], variable);
    // The functions' is built from the machine's name.
    if (output !== "StateMachineArn") {
      assert.equal(full.outputs[output].Value, Variables[variable]);
    }
  }
});

test("every alarm reaches the alarm address", () => {
  assert.equal(alarms.length, 11);
  for (const alarm of alarms) {
    assert.deepEqual(alarm.AlarmActions, ["<AlarmsTopic>"]);
  }
  assert.match(JSON.stringify(stack.statements("AlarmsTopicPolicy")), /cloudwatch\.amazonaws/);
  const subscriptions = stack.ofType("AWS::SNS::Subscription");
  assert.deepEqual(
    subscriptions.map(({ TopicArn, Endpoint }) => [TopicArn, Endpoint]),
    [
      ["<NotificationsReview>", "on-call@example.com"],
      ["<AlarmsTopic>", "on-call@example.com"],
    ],
  );
});

test("alarms on the sweep's metrics read this stack's, over more than one sweep", () => {
  const fed = alarms.filter((alarm) => alarm.Namespace === "Fleet");
  assert.deepEqual(
    fed.map((alarm) => alarm.MetricName),
    ["StalledUploads", "OverdueApprovals", "OverdueDatasets", "FullSweepAgeHours", "OpenUploads"],
  );
  for (const alarm of fed) {
    assert.deepEqual(alarm.Dimensions, [{ Name: "Stack", Value: "fleet-test" }]);
    assert(Number(alarm.Period) > 10 * 60);
  }
});

test("a full sweep that is unfinished after a day raises an alarm, and is on the dashboard", () => {
  const alarm = alarms.find(({ AlarmName }) => AlarmName === "fleet-test-full-sweep");
  assert.deepEqual(alarm, {
    ...alarm,
    MetricName: "FullSweepAgeHours",
    Statistic: "Maximum",
    ComparisonOperator: "GreaterThanOrEqualToThreshold",
    Threshold: 24,
  });
  const dashboard = String(stack.properties("Dashboard").DashboardBody);
  assert.match(dashboard, /<Alarmsfullsweep\.Arn>/);
  assert.match(dashboard, /"FullSweepAgeHours"/);
});

test("one sweep that crashes or times out raises an alarm, however long it ran", () => {
  const alarm = alarms.find(({ AlarmName }) => AlarmName === "fleet-test-sweep-errors");
  assert(Number(alarm?.Period) > Number(stack.properties("SweepFunction").Timeout));
  assert.deepEqual(alarm, {
    ...alarm,
    MetricName: "Errors",
    Dimensions: [{ Name: "FunctionName", Value: "<SweepFunction>" }],
    Threshold: 1,
    EvaluationPeriods: 1,
  });
});

test("every alarm has a row in the runbook", () => {
  const docs = readFileSync(join(ROOT, "docs", "runbook.md"), "utf8");
  for (const { AlarmName } of alarms) {
    const name = String(AlarmName).replace("fleet-test-", "");
    assert(docs.includes(`| \`${name}\` |`), name);
  }
});

test("two environments in one account share no resource name", () => {
  const names = (template: Synthesized) =>
    Object.values(template.resources)
      // These are named within a role, a pool or an API.
      .filter(({ Type }) => !/::(IAM::Policy|UserPoolGroup|Stage)$/.test(Type))
      .flatMap(({ Properties }) => Object.entries(Properties))
      .filter(([property]) => property.endsWith("Name") && property !== "MetricName")
      .map(([, name]) => String(name))
      .filter((name) => !name.startsWith("<"));
  const others = names(new Synthesized({ stackName: "fleet-other" }));
  assert(others.includes("fleet-other-publish"));
  assert.deepEqual(
    names(stack).filter((name) => others.includes(name)),
    [],
  );
});
