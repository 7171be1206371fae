// How news leaves: the table's outbox through notify to the event bus and the review topic.
import type * as dynamodb from "aws-cdk-lib/aws-dynamodb";
import * as events from "aws-cdk-lib/aws-events";
import * as kms from "aws-cdk-lib/aws-kms";
import { FilterCriteria, FilterRule, StartingPosition } from "aws-cdk-lib/aws-lambda";
import * as sns from "aws-cdk-lib/aws-sns";
import { EmailSubscription } from "aws-cdk-lib/aws-sns-subscriptions";
import { Construct } from "constructs";
import type { FleetFunction } from "./fleet-function";
import { grant, type Grantee } from "./grant";
import type { Settings } from "./settings";

export class Notifications extends Construct {
  readonly bus: events.EventBus;
  readonly reviewTopic: sns.Topic;

  constructor(scope: Construct, id: string, settings: Settings) {
    super(scope, id);
    this.bus = new events.EventBus(this, "Bus", { eventBusName: settings.stackName });
    this.reviewTopic = new sns.Topic(this, "Review", {
      displayName: `${settings.stackName}: schemas to review`,
      masterKey: kms.Alias.fromAliasName(this, "SnsKey", "alias/aws/sns"),
      enforceSSL: true,
    });
    const email = settings.reviewEmail ?? settings.alarmEmail;
    if (email !== undefined) {
      this.reviewTopic.addSubscription(new EmailSubscription(email));
    }
  }

  grantSend(grantee: Grantee): void {
    grant(grantee, { actions: ["events:PutEvents"], resources: [this.bus.eventBusArn] });
    grant(grantee, { actions: ["sns:Publish"], resources: [this.reviewTopic.topicArn] });
  }

  /** Invokes `notify` for each new outbox item. */
  watchOutbox(table: dynamodb.Table, notify: FleetFunction): void {
    const stream = table.tableStreamArn;
    if (stream === undefined) {
      throw new Error("The table has no stream");
    }
    grant(notify.role, {
      actions: ["dynamodb:DescribeStream", "dynamodb:GetRecords", "dynamodb:GetShardIterator"],
      resources: [stream],
    });
    grant(notify.role, {
      actions: ["dynamodb:ListStreams"],
      resources: ["*"],
      wildcardReason: "Lambda's poller lists streams, and that action takes no resource.",
    });
    notify.handler.addEventSourceMapping("Outbox", {
      eventSourceArn: stream,
      startingPosition: StartingPosition.TRIM_HORIZON,
      batchSize: 100,
      // An item stays in the outbox until it is sent, so giving up only leaves it to the sweep.
      retryAttempts: 3,
      filters: [
        FilterCriteria.filter({
          eventName: ["INSERT"],
          dynamodb: { Keys: { pk: { S: FilterRule.beginsWith("events#") } } },
        }),
      ],
    });
  }
}
