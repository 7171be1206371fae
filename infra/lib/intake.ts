// How work arrives: S3's events through a queue to the trigger, and the sweep's schedules.
import { Duration } from "aws-cdk-lib";
import * as events from "aws-cdk-lib/aws-events";
import * as targets from "aws-cdk-lib/aws-events-targets";
import type * as s3 from "aws-cdk-lib/aws-s3";
import * as sqs from "aws-cdk-lib/aws-sqs";
import { Construct } from "constructs";
import type { Functions } from "./fleet-function";
import { FUNCTIONS } from "./function-specs";
import { grant } from "./grant";
import { PREFIX, RAW_MANIFESTS, RETRACTIONS } from "./prefixes";
import type { Settings } from "./settings";

export class Intake extends Construct {
  readonly queue: sqs.Queue;
  readonly deadLetters: sqs.Queue;

  constructor(
    scope: Construct,
    id: string,
    settings: Settings,
    bucket: s3.IBucket,
    { trigger, sweep }: Functions,
  ) {
    super(scope, id);
    const protectedQueue = { encryption: sqs.QueueEncryption.SQS_MANAGED, enforceSSL: true };
    // A dead letter keeps its first timestamp, so this queue must hold messages for longer.
    this.deadLetters = new sqs.Queue(this, "DeadLetters", {
      ...protectedQueue,
      retentionPeriod: Duration.days(14),
    });
    this.queue = new sqs.Queue(this, "Queue", {
      ...protectedQueue,
      retentionPeriod: Duration.days(4),
      visibilityTimeout: Duration.seconds(6 * FUNCTIONS.trigger.timeoutSeconds),
      deadLetterQueue: { queue: this.deadLetters, maxReceiveCount: 5 },
    });

    const key = [
      { prefix: PREFIX.inbox },
      { prefix: PREFIX.landing },
      { wildcard: RAW_MANIFESTS },
      { wildcard: RETRACTIONS },
    ];
    new events.Rule(this, "ObjectCreated", {
      description: "Inbox files, landed objects, raw manifests and retractions",
      eventPattern: {
        source: ["aws.s3"],
        detailType: ["Object Created"],
        detail: { bucket: { name: [bucket.bucketName] }, object: { key } },
      },
      targets: [new targets.SqsQueue(this.queue, { deadLetterQueue: this.deadLetters })],
    });

    grant(trigger.role, {
      actions: ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"],
      resources: [this.queue.queueArn],
    });
    trigger.handler.addEventSourceMapping("Queue", {
      eventSourceArn: this.queue.queueArn,
      batchSize: 10,
      reportBatchItemFailures: true,
      // Unlike reserved concurrency, this cap throttles nothing, so a burst spends no receives.
      maxConcurrency: settings.concurrency.trigger,
    });

    const schedule = (name: string, when: events.Schedule, payload: object) => {
      const event = events.RuleTargetInput.fromObject(payload);
      const target = new targets.LambdaFunction(sweep.handler, { event });
      new events.Rule(this, name, { schedule: when, targets: [target] });
    };
    schedule("Sweep", events.Schedule.rate(Duration.minutes(settings.sweepMinutes)), {});
    schedule("FullSweep", events.Schedule.cron({ hour: "3", minute: "17" }), { full: true });
    // The next sweep is the retry.
    sweep.handler.configureAsyncInvoke({ retryAttempts: 0 });
  }
}
