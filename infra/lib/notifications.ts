// How news leaves: the table's outbox through notify to the event bus, the review topic and SES.
import * as events from "aws-cdk-lib/aws-events";
import * as kms from "aws-cdk-lib/aws-kms";
import * as sns from "aws-cdk-lib/aws-sns";
import { EmailSubscription } from "aws-cdk-lib/aws-sns-subscriptions";
import { Construct } from "constructs";
import type { FleetFunction } from "./fleet-function";
import { grant, type Grantee } from "./grant";
import type { Settings } from "./settings";
import type { Storage } from "./storage";

export class Notifications extends Construct {
  readonly bus: events.EventBus;
  readonly reviewTopic: sns.Topic;

  constructor(
    scope: Construct,
    id: string,
    private readonly settings: Settings,
  ) {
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
    const { mailFrom } = this.settings;
    if (mailFrom !== undefined) {
      grant(grantee, {
        actions: ["ses:SendEmail"],
        resources: ["*"],
        // SES sets the key for every message. The emulator never does.
        conditions: { StringEqualsIfExists: { "ses:FromAddress": mailFrom } },
        wildcardReason:
          "SES also checks the identity's configuration set and, in its sandbox, each recipient. The condition pins the sender.",
      });
    }
  }

  /** Invokes `notify` for each new outbox item. */
  watchOutbox(storage: Storage, notify: FleetFunction): void {
    storage.onInsert(notify, "Outbox", ["events#"], {
      // Each may be another tenant's, whose webhook can take half a minute. All fit in one call.
      batchSize: 25,
      // An item stays in the outbox until it is sent, so giving up only leaves it to the sweep.
      retryAttempts: 3,
    });
  }
}
