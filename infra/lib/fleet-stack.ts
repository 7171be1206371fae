// Puts one environment's parts together, and names the outputs that the CLI reads.
import { CfnOutput, Stack, Validations, type App } from "aws-cdk-lib";
import { AwsSolutionsChecks } from "cdk-nag";
import { Access } from "./access";
import { Alarms } from "./alarms";
import { guardBucket } from "./bucket-policy";
import { addDashboard } from "./dashboard";
import { FleetFunction, type Functions } from "./fleet-function";
import { FUNCTION_NAMES } from "./function-specs";
import { Intake } from "./intake";
import { Notifications } from "./notifications";
import { Pipeline } from "./pipeline";
import type { Settings } from "./settings";
import { Storage } from "./storage";
import { Warehouse } from "./warehouse";

export class FleetStack extends Stack {
  constructor(app: App, settings: Settings, codeFolder: string) {
    super(app, settings.stackName, {
      description: "Fleet: gates customers' data files into the warehouse",
      env: { account: settings.account, region: settings.region },
      terminationProtection: settings.terminationProtection,
      tags: { "fleet:stack": settings.stackName },
    });
    Validations.of(app).addPlugins(new AwsSolutionsChecks(app));

    const storage = new Storage(this, "Storage", settings);
    const notifications = new Notifications(this, "Notifications", settings);
    const warehouse =
      settings.warehouse && new Warehouse(this, "Redshift", settings.warehouse, storage);

    const environment = present({
      FLEET_STACK: settings.stackName,
      FLEET_BUCKET: storage.bucket.bucketName,
      FLEET_TABLE: storage.table.tableName,
      FLEET_TENANT_CONCURRENCY: String(settings.concurrency.perTenant),
      FLEET_FILE_WAIT_SECONDS: String(settings.fileWaitSeconds),
      FLEET_APPROVAL_ALARM_HOURS: String(settings.approvalAlarmHours),
      FLEET_EVENT_BUS: notifications.bus.eventBusName,
      FLEET_REVIEW_TOPIC_ARN: notifications.reviewTopic.topicArn,
      FLEET_WAREHOUSE: warehouse?.address,
      FLEET_WAREHOUSE_DATABASE: warehouse?.settings.database,
      FLEET_WAREHOUSE_ROLE_ARN: warehouse?.role.roleArn,
      FLEET_WAREHOUSE_SECRET_ARN: warehouse?.settings.secretArn,
    });
    const shared = { settings, storage, codeFolder, environment };
    const functions = Object.fromEntries(
      FUNCTION_NAMES.map((name) => [name, new FleetFunction(this, name, shared)]),
    ) as Functions;

    guardBucket(storage.bucket, functions.publish.role, settings);
    warehouse?.grantLoading(functions["load-warehouse"].role);
    notifications.watchOutbox(storage.table, functions.notify);
    notifications.grantSend(functions.notify.role);
    notifications.grantSend(functions.sweep.role);

    const pipeline = new Pipeline(this, "Pipeline", settings, functions);
    const intake = new Intake(this, "Intake", settings, storage.bucket, functions);
    const access = new Access(this, "Access", { settings, storage, pipeline, warehouse });
    const watched = { intake, functions, stateMachine: pipeline.stateMachine };
    const alarms = new Alarms(this, "Alarms", settings, watched);
    addDashboard(this, alarms.all, watched);

    const outputs = present({
      BucketName: storage.bucket.bucketName,
      TableName: storage.table.tableName,
      StateMachineArn: pipeline.stateMachine.stateMachineArn,
      DeadLetterQueueUrl: intake.deadLetters.queueUrl,
      CustomerRoleArn: access.customerRole.roleArn,
      OperatorPolicyArn: access.operatorPolicy.managedPolicyArn,
      EventBusName: notifications.bus.eventBusName,
      ReviewTopicArn: notifications.reviewTopic.topicArn,
      AlarmTopicArn: alarms.topic.topicArn,
      ApprovalAlarmHours: String(settings.approvalAlarmHours),
      Warehouse: warehouse?.address,
      WarehouseDatabase: warehouse?.settings.database,
      WarehouseRoleArn: warehouse?.role.roleArn,
      WarehouseSecretArn: warehouse?.settings.secretArn,
      WarehouseLoaderUser: warehouse && `IAMR:${functions["load-warehouse"].role.roleName}`,
    });
    for (const [name, value] of Object.entries(outputs)) {
      new CfnOutput(this, name, { value });
    }
  }
}

function present(values: Record<string, string | undefined>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).filter((entry): entry is [string, string] => entry[1] !== undefined),
  );
}
