// The HTTP API, sign-in and background trials, in each form that the settings allow.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Synthesized } from "./synthesize";
import { OIDC_SECRET, SECRET, VARIANTS } from "./variants";

const ENDPOINT = "<ConsoleApi.ApiEndpoint>";
const HOSTED = "https://<ConsoleSignInPoolDomain>.auth.<Region>.amazoncognito.com";
const stack = new Synthesized();
const existing = new Synthesized(VARIANTS["existing-resources"]);

function only(type: string): Record<string, unknown> {
  const [resource, ...others] = stack.ofType(`AWS::${type}`);
  assert(resource && others.length === 0, type);
  return resource;
}

function signIn(template: Synthesized, functionId = "ApiFunction") {
  const variables = Object.entries(template.variables(functionId));
  return Object.fromEntries(variables.filter(([name]) => name.startsWith("FLEET_OIDC_")));
}

test("every path reaches the api function, throttled, at the root of the console's address", () => {
  assert.equal(only("ApiGatewayV2::Route").RouteKey, "$default");
  const { IntegrationUri, PayloadFormatVersion } = only("ApiGatewayV2::Integration");
  assert.deepEqual([IntegrationUri, PayloadFormatVersion], ["<ApiFunction.Arn>", "2.0"]);
  const { StageName, AutoDeploy, DefaultRouteSettings } = only("ApiGatewayV2::Stage");
  assert.deepEqual([StageName, AutoDeploy], ["$default", true]);
  assert.deepEqual(DefaultRouteSettings, { ThrottlingRateLimit: 100, ThrottlingBurstLimit: 200 });
  assert.equal(stack.outputs.ConsoleUrl?.Value, ENDPOINT);
  assert.equal(stack.variables("ApiFunction").FLEET_CONSOLE_URL, ENDPOINT);
  const { Timeout, EphemeralStorage } = stack.properties("ApiFunction");
  assert.deepEqual([Timeout, EphemeralStorage], [29, { Size: 10240 }]);
});

test("the access log holds the path, and no query string or header", () => {
  const { Format } = only("ApiGatewayV2::Stage").AccessLogSettings as { Format: string };
  assert.match(Format, /"\$context\.path"/);
  assert.doesNotMatch(Format, /query|header|\$request|authorizer/i);
});

test("only the console's pages may PUT to the bucket", () => {
  assert.deepEqual(stack.properties("StorageBucket").CorsConfiguration, {
    CorsRules: [
      {
        AllowedOrigins: [ENDPOINT],
        AllowedMethods: ["PUT"],
        AllowedHeaders: ["content-type"],
        MaxAge: 3600,
      },
    ],
  });
  assert.deepEqual(stack.allowed("s3:ListMultipartUploadParts"), { Api: ["fleet/landing/*"] });
});

test("the stack's own pool admits only those invited, by the code flow and with no secret", () => {
  const pool = only("Cognito::UserPool");
  assert.deepEqual(pool.AdminCreateUserConfig, { AllowAdminCreateUserOnly: true });
  assert.equal(pool.MfaConfiguration, "ON");
  const client = only("Cognito::UserPoolClient");
  assert.notEqual(client.GenerateSecret, true);
  assert.deepEqual(client, {
    ...client,
    AllowedOAuthFlows: ["code"],
    AllowedOAuthScopes: ["openid", "email"],
    CallbackURLs: [`${ENDPOINT}/auth/callback`],
    ExplicitAuthFlows: ["ALLOW_REFRESH_TOKEN_AUTH"],
  });
  assert.equal(only("Cognito::UserPoolDomain").Domain, "fleet-test-<AccountId>");
  const groups = stack.ofType("AWS::Cognito::UserPoolGroup").map(({ GroupName }) => GroupName);
  assert.deepEqual(groups, ["fleet-viewers", "fleet-approvers"]);
  assert.deepEqual(signIn(stack), {
    FLEET_OIDC_ISSUER: "https://cognito-idp.<Region>.<URLSuffix>/<ConsoleSignInPool>",
    FLEET_OIDC_CLIENT_ID: "<ConsoleSignInPoolClient>",
    FLEET_OIDC_LOGOUT_URL: `${HOSTED}/logout?client_id=<ConsoleSignInPoolClient>&logout_uri=${ENDPOINT}/signed-out`,
    FLEET_OIDC_GROUPS_CLAIM: "cognito:groups",
    FLEET_OIDC_VIEWER_GROUP: groups[0],
    FLEET_OIDC_APPROVER_GROUP: groups[1],
  });
});

test("signing out returns to the console's own address, which the pool's client allows", () => {
  const custom = new Synthesized({ console: { url: "https://fleet.example.com" } });
  const logout = custom.variables("ApiFunction").FLEET_OIDC_LOGOUT_URL ?? "";
  const returnsTo = new URLSearchParams(logout.split("?")[1]).get("logout_uri");
  assert.equal(returnsTo, "https://fleet.example.com/signed-out");
  assert.deepEqual(custom.properties("ConsoleSignInPoolClient").LogoutURLs, [returnsTo]);
});

test("a first sign-in has as long as Cognito allows", () => {
  assert.equal(only("Cognito::UserPoolClient").AuthSessionValidity, 15);
});

test("another issuer replaces the pool, and its secret is a reference that only api gets", () => {
  assert.doesNotMatch(JSON.stringify(existing.resources), /cognito/i);
  assert.deepEqual(signIn(existing), {
    FLEET_OIDC_ISSUER: "https://login.example.com",
    FLEET_OIDC_CLIENT_ID: "fleet",
    FLEET_OIDC_CLIENT_SECRET: `{{resolve:secretsmanager:${OIDC_SECRET}:SecretString:::}}`,
    FLEET_OIDC_LOGOUT_URL: "https://login.example.com/logout?client_id=fleet",
    FLEET_OIDC_GROUPS_CLAIM: "roles",
    FLEET_OIDC_VIEWER_GROUP: "analysts",
    FLEET_OIDC_APPROVER_GROUP: "stewards",
  });
  assert.equal(JSON.stringify([existing.resources, existing.outputs]).split(OIDC_SECRET).length, 2);
});

test("a custom address and a tenant's rate reach the api function", () => {
  const { FLEET_CONSOLE_URL, FLEET_REQUESTS_PER_MINUTE } = existing.variables("ApiFunction");
  assert.deepEqual(
    [FLEET_CONSOLE_URL, FLEET_REQUESTS_PER_MINUTE],
    ["https://fleet.example.com", "60"],
  );
});

test("with no sign-in, there is an API but neither a pool nor an issuer", () => {
  const closed = new Synthesized({ console: { signIn: "none" } });
  assert.equal(closed.outputs.ConsoleUrl?.Value, ENDPOINT);
  assert.doesNotMatch(JSON.stringify(closed.resources), /cognito|OIDC/i);
});

test("with no console, nothing of it is deployed", () => {
  const { resources, outputs } = new Synthesized(VARIANTS["no-console"]);
  const template = JSON.stringify([resources, outputs]);
  assert.doesNotMatch(template, /console|cognito|apigateway|ApiRole|rehears|CorsRules/i);
});

test("a new trial or preview, and nothing else, invokes rehearse, which is as large as a reader", () => {
  const { EventSourceArn, BatchSize, FilterCriteria } = stack.properties(
    "RehearseFunctionRehearsals",
  );
  assert.deepEqual([EventSourceArn, BatchSize], ["<StorageTable.StreamArn>", 1]);
  const Filters = ["rehearsals#", "previews#"].map((prefix) => ({
    Pattern: JSON.stringify({
      eventName: ["INSERT"],
      dynamodb: { Keys: { pk: { S: [{ prefix }] } } },
    }),
  }));
  assert.deepEqual(FilterCriteria, { Filters });
  for (const size of ["MemorySize", "EphemeralStorage", "Timeout"]) {
    assert.deepEqual(
      stack.properties("RehearseFunction")[size],
      stack.properties("ValidateFunction")[size],
    );
  }
});

const warehouse = { workgroup: "main" };
const untraced = new Synthesized({ warehouse });
const traced = new Synthesized({ warehouse, console: { queriesWarehouse: true } });

function apiActions(template: Synthesized): string[] {
  return template.statements("ApiRoleDefaultPolicy").flatMap(({ Action }) => Action);
}

test("by default, a warehouse gives the api function no right, and it reads only part of raw", () => {
  assert.deepEqual(
    untraced.statements("ApiRoleDefaultPolicy"),
    stack.statements("ApiRoleDefaultPolicy"),
  );
  assert.doesNotMatch(apiActions(existing).join(), /redshift|secretsmanager|glue/);
  assert.equal(untraced.allowed("s3:GetObject").Api?.includes("raw/*"), false);
  assert.doesNotMatch(JSON.stringify(untraced.resources), /QUERIES_WAREHOUSE/);
  assert.equal(untraced.outputs.WarehouseConsoleUser, undefined);
});

test("a console that queries the warehouse gains batches and all of raw, and no other right", () => {
  const before = apiActions(untraced);
  assert.deepEqual(
    apiActions(traced).filter((action) => !before.includes(action)),
    [
      "redshift-data:BatchExecuteStatement",
      "redshift-serverless:GetCredentials",
      "redshift-data:DescribeStatement",
      "redshift-data:GetStatementResult",
    ],
  );
  for (const action of new Set(before)) {
    const gained = action.startsWith("s3:GetObject") ? ["raw/*"] : [];
    const usual = untraced.allowed(action).Api ?? [];
    assert.deepEqual(traced.allowed(action).Api, [...usual, ...gained], action);
  }
});

test("only the api function changes when the console queries, and the set-up learns its user", () => {
  const changed = Object.keys(traced.resources).filter(
    (id) => JSON.stringify(traced.resources[id]) !== JSON.stringify(untraced.resources[id]),
  );
  assert.deepEqual(changed, ["ApiRoleDefaultPolicy", "ApiFunction"]);
  assert.equal(traced.variables("ApiFunction").FLEET_CONSOLE_QUERIES_WAREHOUSE, "1");
  assert.equal(traced.outputs.WarehouseConsoleUser?.Value, "IAMR:<ApiRole>");
});

test("where the loader logs in with a secret, a console that queries does too", () => {
  const withSecret = new Synthesized({
    warehouse: { ...warehouse, secretArn: SECRET },
    console: { queriesWarehouse: true },
  });
  assert.deepEqual(withSecret.allowed("secretsmanager:GetSecretValue").Api, [SECRET]);
  assert.deepEqual(withSecret.allowed("redshift-serverless:GetCredentials"), {});
});

test("a console that is left out has no user in the warehouse", () => {
  const off = new Synthesized({ warehouse, console: { enabled: false, queriesWarehouse: true } });
  assert.doesNotMatch(JSON.stringify([off.resources, off.outputs]), /console|ApiRole/i);
});
