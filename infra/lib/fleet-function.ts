// One Lambda function, with a log group and a role of its own.
import { Duration, RemovalPolicy, Size } from "aws-cdk-lib";
import * as iam from "aws-cdk-lib/aws-iam";
import * as lambda from "aws-cdk-lib/aws-lambda";
import * as logs from "aws-cdk-lib/aws-logs";
import { Construct } from "constructs";
import { functionCode } from "./function-code";
import {
  FUNCTIONS,
  pascalCase,
  TASKS,
  type CoreName,
  type FunctionName,
  type FunctionSpec,
} from "./function-specs";
import { grant } from "./grant";
import { keysOf } from "./prefixes";
import type { Settings } from "./settings";
import type { Storage } from "./storage";

export interface FleetFunctionProps {
  readonly settings: Settings;
  readonly storage: Storage;
  readonly codeFolder: string;
  readonly environment: Record<string, string>;
}

export type Functions = Readonly<
  Record<CoreName, FleetFunction> & Partial<Record<FunctionName, FleetFunction>>
>;

export class FleetFunction extends Construct {
  readonly handler: lambda.Function;
  readonly role: iam.Role;

  constructor(scope: Construct, name: FunctionName, props: FleetFunctionProps) {
    super(scope, pascalCase(name));
    const { settings, storage } = props;
    const spec: FunctionSpec = FUNCTIONS[name];
    const logGroup = new logs.LogGroup(this, "Logs", {
      logGroupName: `/fleet/${settings.stackName}/${name}`,
      retention: settings.retention.logDays,
      removalPolicy: RemovalPolicy.DESTROY,
    });

    this.role = new iam.Role(this, "Role", {
      description: spec.description,
      assumedBy: new iam.ServicePrincipal("lambda.amazonaws.com"),
    });
    grant(this.role, {
      actions: ["logs:CreateLogStream", "logs:PutLogEvents"],
      resources: [logGroup.logGroupArn],
    });
    storage.grantTable(this.role);
    if (spec.reads.length > 0) {
      storage.grantListing(this.role);
    }
    storage.grantObjects(this.role, {
      reads: keysOf(spec.reads),
      writes: keysOf(spec.writes),
      deletes: keysOf(spec.deletes ?? []),
    });

    // Memory buys processor time and bandwidth: 1,769 MB is one whole core.
    const memory = { reader: settings.readerMemoryMb, copier: 1769, small: 256 };
    this.handler = new lambda.Function(this, "Function", {
      functionName: `${settings.stackName}-${name}`,
      description: spec.description,
      runtime: lambda.Runtime.PROVIDED_AL2023,
      handler: "bootstrap",
      code: functionCode(props.codeFolder, name, settings.architecture),
      architecture:
        settings.architecture === "arm64" ? lambda.Architecture.ARM_64 : lambda.Architecture.X86_64,
      memorySize: memory[spec.size],
      ephemeralStorageSize: spec.scratchGib ? Size.gibibytes(spec.scratchGib) : undefined,
      timeout: Duration.seconds(spec.timeoutSeconds),
      reservedConcurrentExecutions: TASKS.some((task) => task === name)
        ? settings.concurrency.perStage
        : undefined,
      environment: props.environment,
      role: this.role,
      logGroup,
    });
  }
}
