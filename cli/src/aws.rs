//! All that the command needs of AWS. A build without the `aws` feature has `without_aws.rs` in its place.

use anyhow::{Context, Result, ensure};
use fleet_aws::{Bucket, CustomerScope, Deployment, Members, Redshift, database_user};
use fleet_model::{CompanyId, Dataset, TenantId};
use fleet_service::Fleet;
use fleet_service::sending::Destination;

use crate::terminal;

pub fn open_stack(name: &str) -> Result<Fleet> {
    Ok(Deployment::of_stack(name)?.fleet()?)
}

pub fn console_url(stack: &str) -> Result<String> {
    let deployment = Deployment::of_stack(stack)?;
    let url = deployment.optional("FLEET_CONSOLE_URL").context("The stack has no console.")?;
    Ok(url.to_owned())
}

/// The ARN of whoever runs the command, for audit records.
pub fn caller() -> Result<String> {
    Ok(fleet_aws::caller()?)
}

pub fn bucket(name: &str) -> Result<Destination> {
    Ok(Destination::bucket(Bucket::new(name)))
}

pub fn customer_policy(
    stack: &str,
    company: &CompanyId,
    tenant: &TenantId,
    datasets: &[Dataset],
    is_inbox: bool,
) -> Result<String> {
    Ok(Deployment::of_stack(stack)?.customer_policy(&CustomerScope {
        company,
        tenant,
        datasets,
        is_inbox,
    })?)
}

/// Returns the credentials as environment variables.
pub fn customer_credentials(
    stack: &str,
    company: &CompanyId,
    tenant: &TenantId,
    datasets: &[Dataset],
    is_inbox: bool,
    hours: u8,
) -> Result<Vec<(&'static str, String)>> {
    Ok(Deployment::of_stack(stack)?
        .issue_customer_credentials(&CustomerScope { company, tenant, datasets, is_inbox }, hours)?)
}

/// A sentence that says what some statements are for, and those statements.
type SetupStep = (&'static str, Vec<String>);

/// Returns the warehouse's address and its set-up. Unless operators are named, the caller is one.
pub fn warehouse_setup(
    stack: &str,
    warehouse: Option<&str>,
    readers: Vec<String>,
    mut operators: Vec<String>,
) -> Result<(String, Vec<SetupStep>)> {
    let deployment = Deployment::of_stack(stack)?;
    let redshift = redshift_of(&deployment)?;
    let address = match warehouse {
        Some(text) => text.parse()?,
        None => redshift.default_address.clone(),
    };
    ensure!(redshift.addresses().contains(&&address), "{address} is not in the stack's `warehouse.others`.");

    // With a secret, operators act as the loader and need no role.
    if operators.is_empty() && redshift.secret_for(&address).is_none() {
        if redshift.roles.operators.is_empty() {
            terminal::warn(
                "warning: the stack's settings have no `warehouse.operatorRoles`, so only a superuser can run \
                 `fleet doctor`, `sql`, `verify` and `rebuild`.",
            );
        } else {
            operators.extend(database_user(&caller()?));
        }
    }

    let steps = deployment.warehouse_setup(&redshift, &address, &Members { readers, operators })?;
    Ok((address.to_string(), steps.into_iter().map(|step| (step.purpose, step.statements)).collect()))
}

pub fn check_copy_role_is_closed(stack: &str) -> Result<()> {
    let redshift = redshift_of(&Deployment::of_stack(stack)?)?;
    for address in redshift.addresses() {
        redshift.check_copy_role_is_closed(address)?;
    }
    Ok(())
}

pub fn check_long_transaction(stack: &str) -> Result<()> {
    let redshift = redshift_of(&Deployment::of_stack(stack)?)?;
    Ok(redshift.check_long_transaction(&redshift.default_address)?)
}

fn redshift_of(deployment: &Deployment) -> Result<Redshift> {
    deployment.redshift()?.context("This stack has no warehouse.")
}
