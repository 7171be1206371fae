// The alarms, and the topic that they report to.
import { Duration, Stack } from "aws-cdk-lib";
import * as cloudwatch from "aws-cdk-lib/aws-cloudwatch";
import { SnsAction } from "aws-cdk-lib/aws-cloudwatch-actions";
import * as iam from "aws-cdk-lib/aws-iam";
import * as sns from "aws-cdk-lib/aws-sns";
import { EmailSubscription } from "aws-cdk-lib/aws-sns-subscriptions";
import type * as sfn from "aws-cdk-lib/aws-stepfunctions";
import { Construct } from "constructs";
import type { Functions } from "./fleet-function";
import { FUNCTIONS } from "./function-specs";
import type { Intake } from "./intake";
import { fleetMetric } from "./metrics";
import type { Settings } from "./settings";

export interface Watched {
  readonly intake: Intake;
  readonly stateMachine: sfn.StateMachine;
  readonly functions: Functions;
}

export class Alarms extends Construct {
  readonly topic: sns.Topic;
  readonly all: cloudwatch.Alarm[] = [];

  constructor(scope: Construct, id: string, settings: Settings, watched: Watched) {
    super(scope, id);
    const { intake, stateMachine, functions } = watched;
    this.topic = this.newTopic(settings);
    // Longer than the time between sweeps, or the sweep's alarms would clear between its reports.
    const period = Duration.minutes(3 * settings.sweepMinutes);

    this.add("dead-letters", {
      alarmDescription: "S3 events could not be handled and are in the dead-letter queue.",
      metric: intake.deadLetters.metricApproximateNumberOfMessagesVisible(),
    });
    this.add("queue-backlog", {
      alarmDescription: "An S3 event has waited an hour for the trigger.",
      metric: intake.queue.metricApproximateAgeOfOldestMessage(),
      threshold: 3600,
    });
    this.add("executions-failed", {
      alarmDescription: "A stage failed after its retries. `fleet status` shows the fault.",
      metric: stateMachine.metricFailed(),
    });
    this.add("executions-timed-out", {
      alarmDescription: "An execution was still waiting after a day.",
      metric: stateMachine.metricTimedOut(),
    });
    this.add("stalled-uploads", {
      alarmDescription:
        "The sweep has given up restarting an upload, or a purge must be run again.",
      metric: fleetMetric(this, "StalledUploads", "Maximum").with({ period }),
    });
    this.add("overdue-approvals", {
      alarmDescription: `A schema has waited over ${String(settings.approvalAlarmHours)} hours for review.`,
      metric: fleetMetric(this, "OverdueApprovals", "Maximum").with({ period }),
    });
    this.add("overdue-datasets", {
      alarmDescription: "An expected file has not come. `fleet status --attention` lists them.",
      metric: fleetMetric(this, "OverdueDatasets", "Sum").with({ period }),
    });
    this.add("full-sweep", {
      alarmDescription: "A full listing of the inbox, landing and raw is unfinished after a day.",
      metric: fleetMetric(this, "FullSweepAgeHours", "Maximum").with({ period }),
      threshold: 24,
    });
    this.add("sweep-errors", {
      alarmDescription: "A sweep failed, crashed or ran out of time. Its log says why.",
      // Lambda dates an error by the start of the invocation, so a timeout is old when it is reported.
      metric: functions.sweep.handler.metricErrors({
        period: Duration.seconds(2 * FUNCTIONS.sweep.timeoutSeconds),
      }),
    });
    this.add("sweep-silent", {
      alarmDescription: "No sweep has finished lately, so the alarms that it feeds cannot fire.",
      metric: fleetMetric(this, "OpenUploads", "SampleCount").with({ period }),
      comparisonOperator: cloudwatch.ComparisonOperator.LESS_THAN_THRESHOLD,
      treatMissingData: cloudwatch.TreatMissingData.BREACHING,
      evaluationPeriods: 2,
    });
    this.add("notify-errors", {
      alarmDescription: "Events are not reaching the bus or the review topic.",
      metric: functions.notify.handler.metricErrors(),
      threshold: 4,
    });
  }

  private add(
    name: string,
    props: Partial<cloudwatch.AlarmProps> & Pick<cloudwatch.AlarmProps, "metric">,
  ): void {
    const alarm = new cloudwatch.Alarm(this, name, {
      alarmName: `${Stack.of(this).stackName}-${name}`,
      threshold: 1,
      evaluationPeriods: 1,
      treatMissingData: cloudwatch.TreatMissingData.NOT_BREACHING,
      ...props,
    });
    alarm.addAlarmAction(new SnsAction(this.topic));
    this.all.push(alarm);
  }

  // Not encrypted: CloudWatch cannot publish under the AWS-managed key, and alarms hold no data.
  private newTopic(settings: Settings): sns.Topic {
    const topic = new sns.Topic(this, "Topic", {
      displayName: `${settings.stackName}: alarms`,
      enforceSSL: true,
    });
    // The TLS statement replaces the default topic policy, which is what let CloudWatch in.
    topic.addToResourcePolicy(
      new iam.PolicyStatement({
        principals: [new iam.ServicePrincipal("cloudwatch.amazonaws.com")],
        actions: ["sns:Publish"],
        resources: [topic.topicArn],
        conditions: { StringEquals: { "aws:SourceAccount": Stack.of(this).account } },
      }),
    );
    if (settings.alarmEmail !== undefined) {
      topic.addSubscription(new EmailSubscription(settings.alarmEmail));
    }
    return topic;
  }
}
