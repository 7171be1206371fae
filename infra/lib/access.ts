// What people may do: the customers' role and the operators' policy.
import { Duration, Stack } from "aws-cdk-lib";
import * as iam from "aws-cdk-lib/aws-iam";
import { Construct } from "constructs";
import { grant } from "./grant";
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

  constructor(scope: Construct, id: string, props: AccessProps) {
    super(scope, id);
    this.customerRole = this.newCustomerRole(props);
    this.operatorPolicy = this.newOperatorPolicy(props);
  }

  /** Customers never assume this themselves: an issuer does, with a session policy for one tenant. */
  private newCustomerRole({ settings, storage }: AccessProps): iam.Role {
    const issuers = settings.credentialIssuerArns.map((arn) => new iam.ArnPrincipal(arn));
    const role = new iam.Role(this, "Customer", {
      description: "Puts objects in landing. Assume it with a session policy for one tenant",
      assumedBy:
        issuers.length > 0
          ? new iam.CompositePrincipal(...issuers)
          : new iam.AccountRootPrincipal(),
      maxSessionDuration: Duration.hours(12),
    });
    storage.grantObjects(role, { writes: keysOf(["landing"]) });
    return role;
  }

  private newOperatorPolicy(props: AccessProps): iam.ManagedPolicy {
    const { storage } = props;
    const stack = Stack.of(this);
    const policy = new iam.ManagedPolicy(this, "Operator", {
      description: "Runs the fleet command against this stack",
    });
    storage.grantListing(policy);
    storage.grantObjects(policy, {
      // More than the command opens itself: `fleet status` sends the operator to the reports.
      reads: ["fleet/*", ...keysOf(["raw", "load", "curated", "failed"])],
      writes: keysOf(["landing", "schemas", "quarantine", "retractions"]),
    });
    storage.grantTable(policy);
    props.pipeline.grantStart(policy);
    props.warehouse?.grantBatches(policy);
    grant(policy, {
      actions: ["cloudformation:DescribeStacks"],
      resources: [
        stack.formatArn({ service: "cloudformation", resource: `stack/${stack.stackName}/*` }),
      ],
      wildcardReason: "The CLI asks for the stack by name, and the ARN ends in an id.",
    });
    return policy;
  }
}
