// The HTTP API in front of the api function, which serves the console and the customer's API.
import { RemovalPolicy, Validations } from "aws-cdk-lib";
import { AccessLogFormat } from "aws-cdk-lib/aws-apigateway";
import * as gateway from "aws-cdk-lib/aws-apigatewayv2";
import { HttpLambdaIntegration } from "aws-cdk-lib/aws-apigatewayv2-integrations";
import * as logs from "aws-cdk-lib/aws-logs";
import { Construct } from "constructs";
import type { FleetFunction } from "./fleet-function";
import { keysOf } from "./prefixes";
import type { ConsoleSettings, Settings } from "./settings";
import { SignIn } from "./sign-in";
import type { Storage } from "./storage";
import type { Warehouse } from "./warehouse";

// No query string and no header: sign-in links and authorization codes travel in those.
const LOGGED = {
  requestId: "$context.requestId",
  time: "$context.requestTime",
  sourceIp: "$context.identity.sourceIp",
  method: "$context.httpMethod",
  path: "$context.path",
  status: "$context.status",
  milliseconds: "$context.responseLatency",
  error: "$context.integrationErrorMessage",
};

export class Console extends Construct {
  /** An origin, with no slash at its end. */
  readonly url: string;
  readonly api: gateway.HttpApi;
  readonly signIn: SignIn;

  constructor(
    scope: Construct,
    id: string,
    { stackName, retention }: Settings,
    private readonly settings: ConsoleSettings,
  ) {
    super(scope, id);
    this.api = new gateway.HttpApi(this, "Api", { apiName: stackName, createDefaultStage: false });
    const accessLogs = new logs.LogGroup(this, "Logs", {
      logGroupName: `/aws/vendedlogs/apigateway/${stackName}`,
      retention: retention.logDays,
      removalPolicy: RemovalPolicy.DESTROY,
    });
    new gateway.HttpStage(this, "Stage", {
      httpApi: this.api,
      autoDeploy: true,
      throttle: {
        rateLimit: settings.requestsPerSecond,
        burstLimit: 2 * settings.requestsPerSecond,
      },
      accessLogSettings: {
        destination: new gateway.LogGroupLogDestination(accessLogs),
        format: AccessLogFormat.custom(JSON.stringify(LOGGED)),
      },
    });
    this.url = settings.url ?? this.api.apiEndpoint;
    this.signIn = new SignIn(this, "SignIn", settings.signIn, this.url);
  }

  serve(api: FleetFunction, rehearse: FleetFunction, storage: Storage): void {
    const route = new gateway.HttpRoute(this, "Route", {
      httpApi: this.api,
      routeKey: gateway.HttpRouteKey.DEFAULT,
      integration: new HttpLambdaIntegration("Function", api.handler, {
        payloadFormatVersion: gateway.PayloadFormatVersion.VERSION_2_0,
      }),
    });
    Validations.of(route).acknowledge({
      id: "AwsSolutions-APIG4",
      reason: "The function checks each request's key or session against the table.",
    });
    const variables = {
      ...this.signIn.variables,
      FLEET_REQUESTS_PER_MINUTE: this.settings.tenantRequestsPerMinute?.toString(),
    };
    for (const [name, value] of Object.entries(variables)) {
      if (value !== undefined) {
        api.handler.addEnvironment(name, value);
      }
    }
    storage.allowBrowserUploads(this.url, api.role);
    storage.onInsert(rehearse, "Rehearsals", ["rehearsals#", "previews#"], {
      batchSize: 1,
      // A trial can take minutes, and must not hold up other tenants' on its shard.
      parallelizationFactor: 10,
      retryAttempts: 1,
    });
  }

  /** For the Trace page. The function faces the internet, so it has these rights only on request. */
  allowTracing(api: FleetFunction, storage: Storage, warehouse: Warehouse): void {
    warehouse.grantBatches(api.role);
    storage.grantObjects(api.role, { reads: keysOf(["raw"]) });
    api.handler.addEnvironment("FLEET_CONSOLE_QUERIES_WAREHOUSE", "1");
  }
}
