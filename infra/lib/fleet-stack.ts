// Puts one environment's parts together, and names the outputs that the CLI reads.
import { CfnOutput, Stack, Validations, type App } from "aws-cdk-lib";
import { AwsSolutionsChecks } from "cdk-nag";
import { Access } from "./access";
import { Alarms } from "./alarms";
import { guardBucket } from "./bucket-policy";
import { Console } from "./console";
import { addDashboard } from "./dashboard";
import { FleetFunction, type Functions } from "./fleet-function";
import { CORE_NAMES, FUNCTION_NAMES } from "./function-specs";
import { Intake } from "./intake";
import { Notifications } from "./notifications";
import { Pipeline } from "./pipeline";
import type { Settings } from "./settings";
import { retentionPeriods, Storage } from "./storage";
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
    const web = settings.console.enabled
      ? new Console(this, "Console", settings, settings.console)
      : undefined;

    const periods = retentionPeriods(settings);
    const allowPrivateWebhooks = settings.allowPrivateWebhooks ? "1" : undefined;
    const environment = present({
      FLEET_STACK: settings.stackName,
      FLEET_BUCKET: storage.bucket.bucketName,
      FLEET_TABLE: storage.table.tableName,
      FLEET_TENANT_CONCURRENCY: String(settings.concurrency.perTenant),
      FLEET_ENTITY_CONCURRENCY: String(settings.concurrency.perEntity),
      FLEET_FILE_WAIT_SECONDS: String(settings.fileWaitSeconds),
      FLEET_APPROVAL_ALARM_HOURS: String(settings.approvalAlarmHours),
      FLEET_EVENT_BUS: notifications.bus.eventBusName,
      FLEET_REVIEW_TOPIC_ARN: notifications.reviewTopic.topicArn,
      FLEET_ALLOW_PRIVATE_WEBHOOKS: allowPrivateWebhooks,
      FLEET_MAIL_FROM: settings.mailFrom,
      FLEET_CONSOLE_URL: web?.url,
      FLEET_PROFILING_DAYS: periods.profiling?.toString(),
      FLEET_VALIDATION_DAYS: periods.validation?.toString(),
      FLEET_QUARANTINE_DAYS: periods.quarantine?.toString(),
      FLEET_WAREHOUSE: warehouse?.address,
      FLEET_WAREHOUSE_DATABASE: warehouse?.settings.database,
      FLEET_WAREHOUSE_ROLE_ARN: warehouse?.role.roleArn,
      FLEET_WAREHOUSE_SECRET_ARN: warehouse?.settings.secretArn,
      FLEET_WAREHOUSE_KEY_ARN: warehouse?.keyArn,
      FLEET_WAREHOUSE_READER_ROLES: warehouse?.readerRoles,
      FLEET_WAREHOUSE_OPERATOR_ROLES: warehouse?.operatorRoles,
    });
    const shared = { settings, storage, codeFolder, environment };
    const functions = Object.fromEntries(
      (web ? FUNCTION_NAMES : CORE_NAMES).map((name) => [
        name,
        new FleetFunction(this, name, shared),
      ]),
    ) as Functions;

    if (functions.api && functions.rehearse) {
      web?.serve(functions.api, functions.rehearse, storage);
    }
    const tracer = settings.console.queriesWarehouse ? functions.api : undefined;
    if (tracer && warehouse) {
      web?.allowTracing(tracer, storage, warehouse);
    }
    storage.grantVersionListing(functions.sweep.role);
    warehouse?.grantLoading(functions["load-warehouse"].role);
    notifications.watchOutbox(storage, functions.notify);
    notifications.grantSend(functions.notify.role);
    notifications.grantSend(functions.sweep.role);

    const pipeline = new Pipeline(this, "Pipeline", settings, functions);
    const intake = new Intake(this, "Intake", settings, storage.bucket, functions);
    const access = new Access(this, "Access", { settings, storage, pipeline, warehouse });
    const exempt = {
      publish: functions.publish.role,
      sweep: functions.sweep.role,
      api: functions.api?.role,
      purge: access.purgeRole,
    };
    guardBucket(storage.bucket, exempt, settings);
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
      PurgeRoleArn: access.purgeRole.roleArn,
      ConsoleUrl: web?.url,
      ApiId: web?.api.apiId,
      UserPoolId: web?.signIn.pool?.userPoolId,
      AllowPrivateWebhooks: allowPrivateWebhooks,
      MailFrom: settings.mailFrom,
      ProfilingDays: periods.profiling?.toString(),
      ValidationDays: periods.validation?.toString(),
      QuarantineDays: periods.quarantine?.toString(),
      EventBusName: notifications.bus.eventBusName,
      ReviewTopicArn: notifications.reviewTopic.topicArn,
      AlarmTopicArn: alarms.topic.topicArn,
      ApprovalAlarmHours: String(settings.approvalAlarmHours),
      Warehouse: warehouse?.address,
      WarehouseDatabase: warehouse?.settings.database,
      WarehouseRoleArn: warehouse?.role.roleArn,
      WarehouseSecretArn: warehouse?.settings.secretArn,
      WarehouseKeyArn: warehouse?.keyArn,
      WarehouseReaderRoles: warehouse?.readerRoles,
      WarehouseOperatorRoles: warehouse?.operatorRoles,
      WarehouseOtherDatabases: warehouse?.otherDatabases,
      WarehouseLoaderUser: warehouse && `IAMR:${functions["load-warehouse"].role.roleName}`,
      WarehousePurgeUser: warehouse && `IAMR:${access.purgeRole.roleName}`,
      WarehouseConsoleUser: tracer && `IAMR:${tracer.role.roleName}`,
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
