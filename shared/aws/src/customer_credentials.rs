//! Issues temporary credentials for one tenant's part of landing, or of the inbox.
//!
//! They are a session of the stack's customer role, which may write for every tenant, under a session
//! policy that narrows it. `scripts/customer_credentials.py` builds the same policy, and a test holds the two equal.

use fleet_model::{CompanyId, Dataset, TenantId, paths};
use fleet_store::{Error, Result};
use jiff::Timestamp;
use serde_json::json;

use crate::Deployment;
use crate::errors::request_error;
use crate::sdk::{CONFIG, block_on};

const MAX_POLICY_CHARACTERS: usize = 2048;
const MAX_SESSION_NAME_CHARACTERS: usize = 64;

/// Where the credentials may put objects. No id can hold a character that would widen a policy.
pub struct CustomerScope<'a> {
    pub company: &'a CompanyId,
    pub tenant: &'a TenantId,
    /// If there are none, every dataset of the tenant is meant.
    pub datasets: &'a [Dataset],
    /// They are for the inbox, and not for landing.
    pub is_inbox: bool,
}

impl Deployment {
    /// The policy that allows sending files in the scope, and nothing else.
    pub fn customer_policy(&self, scope: &CustomerScope) -> Result<String> {
        let partition = self.output("CustomerRoleArn")?.split(':').nth(1).unwrap_or_default();
        let bucket = self.required("FLEET_BUCKET")?;
        let bucket = format!("arn:{partition}:s3:::{bucket}");
        let zone = if scope.is_inbox { paths::INBOX_ZONE } else { paths::LANDING_ZONE };
        let folder = paths::tenant_zone(zone, scope.company, scope.tenant);
        let mut keys: Vec<String> =
            scope.datasets.iter().map(|dataset| format!("{folder}dataset={dataset}/*")).collect();
        if keys.is_empty() {
            keys.push(format!("{folder}*"));
        }
        let resources: Vec<String> = keys.iter().map(|key| format!("{bucket}/{key}")).collect();

        let mut statements = if scope.is_inbox {
            // A tool that syncs must see what is there, and a rename is a copy and a delete.
            let actions = ["s3:PutObject", "s3:AbortMultipartUpload", "s3:GetObject", "s3:DeleteObject"];
            let condition = json!({"StringLike": {"s3:prefix": keys}});
            vec![
                json!({"Effect": "Allow", "Action": actions, "Resource": resources}),
                json!({"Effect": "Allow", "Action": ["s3:ListBucket"], "Resource": bucket, "Condition": condition}),
            ]
        } else {
            vec![
                json!({"Effect": "Allow", "Action": ["s3:PutObject", "s3:AbortMultipartUpload"], "Resource": resources}),
            ]
        };
        // A session policy grants nothing: this only keeps the role's use of the bucket's key.
        statements.push(
            json!({"Effect": "Allow", "Action": ["kms:GenerateDataKey", "kms:Decrypt"], "Resource": "*"}),
        );
        let policy = json!({"Version": "2012-10-17", "Statement": statements}).to_string();
        if policy.len() > MAX_POLICY_CHARACTERS {
            return Err(Error::Invalid(format!(
                "A session policy holds {MAX_POLICY_CHARACTERS} characters. Name fewer datasets."
            )));
        }
        Ok(policy)
    }

    /// Returns the credentials, their expiry, the region and the bucket, as environment variables.
    pub fn issue_customer_credentials(
        &self,
        scope: &CustomerScope,
        hours: u8,
    ) -> Result<Vec<(&'static str, String)>> {
        // CloudTrail and the bucket's access logs show this name.
        let mut session_name = format!("tenant={}", scope.tenant);
        session_name.truncate(MAX_SESSION_NAME_CHARACTERS);

        let request = aws_sdk_sts::Client::new(&CONFIG)
            .assume_role()
            .role_arn(self.output("CustomerRoleArn")?)
            .role_session_name(session_name)
            .policy(self.customer_policy(scope)?)
            .duration_seconds(i32::from(hours) * 3600);
        let response =
            block_on(request.send()).map_err(|error| request_error("assuming the customer role", error))?;
        let Some(credentials) = response.credentials else {
            return Err(Error::Fault("STS gave no credentials".into()));
        };

        let expiry = Timestamp::from_second(credentials.expiration.secs()).unwrap_or_default();
        let region = CONFIG.region().map(ToString::to_string).unwrap_or_default();
        Ok(vec![
            ("AWS_ACCESS_KEY_ID", credentials.access_key_id),
            ("AWS_SECRET_ACCESS_KEY", credentials.secret_access_key),
            ("AWS_SESSION_TOKEN", credentials.session_token),
            ("AWS_CREDENTIAL_EXPIRATION", expiry.to_string()),
            ("AWS_REGION", region),
            ("BUCKET", self.required("FLEET_BUCKET")?.to_owned()),
        ])
    }
}
