//! `fleet tenant credentials` issues AWS credentials with which a customer can put files in landing or in the inbox.

use anyhow::{Context, Result};
use clap::Args;
use fleet_model::{CompanyId, Dataset, TenantId};
use fleet_service::tenants;
use serde_json::{Map, Value};

use crate::backend::Backend;
use crate::exit::Exit;
use crate::global::Global;
use crate::{aws, terminal};

#[derive(Args)]
#[command(after_help = "Prints shell exports, or with --json an object of the same variables.

Example:
  fleet --stack fleet-dev tenant credentials --tenant acme-north --dataset orders")]
pub struct Credentials {
    #[arg(long)]
    tenant: TenantId,
    /// With this the registry is not read, so an issuer needs no right to it [default: the tenant's]
    #[arg(long)]
    company: Option<CompanyId>,
    /// Allow only this dataset. May be repeated
    #[arg(long = "dataset", value_name = "DATASET")]
    datasets: Vec<Dataset>,
    /// For the inbox, which takes files with no manifest, and not for landing
    #[arg(long)]
    inbox: bool,
    /// How long they last. AWS allows only one hour to a caller that is itself a role
    #[arg(long, default_value = "1", value_parser = clap::value_parser!(u8).range(1..=12))]
    hours: u8,
    /// Issue nothing, and print the policy that the credentials would be under
    #[arg(long, conflicts_with = "hours")]
    policy: bool,
}

impl Credentials {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let stack = global.stack.as_deref().context(
            "AWS credentials need --stack. In a home, a customer gets `fleet tenant key create` or `fleet tenant link`.",
        )?;
        let company = match self.company {
            Some(company) => company,
            None => tenants::require(Backend::open(global)?.fleet(), &self.tenant)?.company_id,
        };
        if self.policy {
            say!("{}", aws::customer_policy(stack, &company, &self.tenant, &self.datasets, self.inbox)?);
            return Ok(Exit::Done);
        }

        let variables =
            aws::customer_credentials(stack, &company, &self.tenant, &self.datasets, self.inbox, self.hours)?;
        if global.json {
            let object: Map<String, Value> =
                variables.into_iter().map(|(name, value)| (name.to_owned(), value.into())).collect();
            terminal::json(&object);
        } else {
            for (name, value) in variables {
                say!("export {name}={}", shlex::try_quote(&value)?);
            }
        }
        Ok(Exit::Done)
    }
}
