// The state machine, from its definition file and the functions that it calls.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ArnFormat, RemovalPolicy, Stack, Validations } from "aws-cdk-lib";
import * as iam from "aws-cdk-lib/aws-iam";
import * as logs from "aws-cdk-lib/aws-logs";
import * as sfn from "aws-cdk-lib/aws-stepfunctions";
import { Construct } from "constructs";
import type { Functions } from "./fleet-function";
import { pascalCase, STARTERS, TASKS } from "./function-specs";
import { acknowledgeWildcard, grant, type Grantee } from "./grant";
import type { Settings } from "./settings";

export const DEFINITION = join(__dirname, "..", "..", "statemachine", "fleet.asl.json");

export class Pipeline extends Construct {
  readonly stateMachine: sfn.StateMachine;
  /** Built from the name: some stages start the machine that calls them, and a reference would be a cycle. */
  private readonly arn: string;

  constructor(scope: Construct, id: string, settings: Settings, functions: Functions) {
    super(scope, id);
    this.arn = Stack.of(this).formatArn({
      service: "states",
      resource: "stateMachine",
      resourceName: settings.stackName,
      arnFormat: ArnFormat.COLON_RESOURCE_NAME,
    });
    const arns = Object.fromEntries(
      TASKS.map((name) => [`${pascalCase(name)}Arn`, functions[name].handler.functionArn]),
    );
    const role = new iam.Role(this, "Role", {
      description: "Lets the state machine call its stages",
      assumedBy: new iam.ServicePrincipal("states.amazonaws.com"),
    });
    grant(role, { actions: ["lambda:InvokeFunction"], resources: Object.values(arns) });
    acknowledgeWildcard(role, "*", "The actions that set up log delivery take no resource.");

    this.stateMachine = new sfn.StateMachine(this, "StateMachine", {
      stateMachineName: settings.stackName,
      definitionBody: sfn.DefinitionBody.fromString(readFileSync(DEFINITION, "utf8")),
      definitionSubstitutions: arns,
      role,
      logs: {
        level: sfn.LogLevel.ALL,
        includeExecutionData: false,
        destination: new logs.LogGroup(this, "Logs", {
          // One resource policy covers this prefix; other names each use up part of a small quota.
          logGroupName: `/aws/vendedlogs/states/${settings.stackName}`,
          retention: settings.retention.logDays,
          removalPolicy: RemovalPolicy.DESTROY,
        }),
      },
    });
    Validations.of(this.stateMachine).acknowledge({
      id: "AwsSolutions-SF2",
      reason: "The functions emit no X-Ray segments. Each stage records its timing as a metric.",
    });

    for (const starter of STARTERS.flatMap((name) => functions[name] ?? [])) {
      this.grantStart(starter.role);
      starter.handler.addEnvironment("FLEET_STATE_MACHINE_ARN", this.arn);
    }
  }

  grantStart(grantee: Grantee): void {
    grant(grantee, { actions: ["states:StartExecution"], resources: [this.arn] });
  }
}
