// What people may do: the customers' role, the operators' policy and the purge role.
import { Duration, Stack } from "aws-cdk-lib";
import * as iam from "aws-cdk-lib/aws-iam";
import { Construct } from "constructs";
import { grant, type Grantee } from "./grant";
import type { Pipeline } from "./pipeline";
import { keysOf } from "./prefixes";
import type { Settings } from "./settings";
import type { Storage } from "./storage";
import type { Warehouse } from "./warehouse";

export interface AccessProps {
  readonly settings: Settings;
  readonly storage: Storage;
  readonly pipeline: Pipeline;
  readonly warehouse: Warehouse | undefined;
}

export class Access extends Construct {
  readonly customerRole: iam.Role;
  readonly operatorPolicy: iam.ManagedPolicy;
  readonly purgeRole: iam.Role;

  constructor(scope: Construct, id: string, props: AccessProps) {
    super(scope, id);
    this.customerRole = this.newCustomerRole(props);
    this.operatorPolicy = this.newOperatorPolicy(props);
    this.purgeRole = this.newPurgeRole(props);
  }

  /** Customers never assume this themselves: an issuer does, with a session policy for one tenant. */
  private newCustomerRole({ settings, storage }: AccessProps): iam.Role {
    const role = new iam.Role(this, "Customer", {
      description:
        "Sends files to landing or the inbox. Assume it with a session policy for one tenant",
      assumedBy: namedOrAccount(settings.credentialIssuerArns),
      maxSessionDuration: Duration.hours(12),
    });
    storage.grantObjects(role, { writes: keysOf(["inbox", "landing"]) });
    storage.grantSyncing(role, "inbox");
    return role;
  }

  private newOperatorPolicy(props: AccessProps): iam.ManagedPolicy {
    const { storage } = props;
    const policy = new iam.ManagedPolicy(this, "Operator", {
      description: "Runs the fleet command against this stack",
    });
    storage.grantListing(policy);
    storage.grantVersionListing(policy);
    storage.grantObjects(policy, {
      // More than the command opens itself: `fleet status` sends the operator to the reports.
      reads: ["fleet/*", ...keysOf(["raw", "load", "curated", "failed"])],
      writes: keysOf(["inbox", "landing", "schemas", "quarantine", "retractions", "loadRules"]),
      deletes: keysOf(["templates"]),
    });
    storage.grantTable(policy);
    props.pipeline.grantStart(policy);
    props.warehouse?.grantBatches(policy);
    // `fleet tenant credentials` needs this. Where issuers are named, the role still trusts only them.
    grant(policy, { actions: ["sts:AssumeRole"], resources: [this.customerRole.roleArn] });
    this.grantOutputs(policy);
    return policy;
  }

  private newPurgeRole({ settings, storage, warehouse }: AccessProps): iam.Role {
    const role = new iam.Role(this, "Purge", {
      description: "Runs fleet tenant purge, which erases a tenant for good",
      assumedBy: namedOrAccount(settings.purgerArns),
      maxSessionDuration: Duration.hours(12),
    });
    storage.grantErasing(role);
    storage.grantObjects(role, { writes: keysOf(["receipts"]) });
    storage.grantTable(role);
    warehouse?.grantDropping(role);
    this.grantOutputs(role);
    return role;
  }

  private grantOutputs(grantee: Grantee): void {
    const stack = Stack.of(this);
    grant(grantee, {
      actions: ["cloudformation:DescribeStacks"],
      resources: [
        stack.formatArn({ service: "cloudformation", resource: `stack/${stack.stackName}/*` }),
      ],
      wildcardReason: "The CLI asks for the stack by name, and the ARN ends in an id.",
    });
  }
}

/** Trusting the account leaves the choice to its IAM policies. */
function namedOrAccount(arns: string[]): iam.IPrincipal {
  return arns.length > 0
    ? new iam.CompositePrincipal(...arns.map((arn) => new iam.ArnPrincipal(arn)))
    : new iam.AccountRootPrincipal();
}
