//! Keys, sign-in links and sessions. A token is `fleet.TENANT.ID.SECRET`, and only its hash is kept.

use fleet_model::artifacts::Actor;
use fleet_model::{Digest, TenantId};
use fleet_store::records::{Credential, Grant, Tenant};
use fleet_store::{Error, Record, Registry, Result};
use jiff::Timestamp;

pub fn random_hex(bytes: usize) -> String {
    hex::encode(&fleet_outbound::random_bytes()[..bytes])
}

/// Returns the token, which cannot be seen again.
pub fn issue(
    registry: &Registry,
    tenant: Option<&TenantId>,
    grant: Grant,
    label: &str,
    expires_at: Option<Timestamp>,
    actor: &Actor,
) -> Result<(Credential, String)> {
    let (id, now) = (random_hex(6), registry.now());
    match tenant {
        Some(tenant) => drop(Tenant::require(registry, tenant)?),
        None => {
            let ended =
                registry.first(&Credential::key_of(None, ""), 20, |old: &Credential| !old.is_valid(now))?;
            ended.iter().try_for_each(|old| registry.delete(&old.key()))?;
        }
    }
    let token = format!("fleet.{}.{id}.{}", tenant.map_or("", TenantId::as_str), random_hex(32));
    let (tenant_id, hash, audit) =
        (tenant.cloned(), Digest::of(token.as_bytes()), vec![actor.did("create", now)]);
    let credential =
        Credential { tenant_id, id, grant, hash, label: label.into(), expires_at, revoked: false, audit };
    registry.put(&credential).map(|()| (credential, token))
}

pub fn revoke(registry: &Registry, tenant: Option<&TenantId>, id: &str, actor: &Actor) -> Result<Credential> {
    registry.transact(|transaction| {
        let known: Option<Credential> =
            if is_id(id) { transaction.get(&Credential::key_of(tenant, id))? } else { None };
        let mut credential = known.ok_or_else(|| Error::Invalid(format!("There is no key or link {id}.")))?;
        if !std::mem::replace(&mut credential.revoked, true) {
            credential.audit.push(actor.did("revoke", transaction.now));
        }
        transaction.put(&credential);
        Ok(credential)
    })
}

/// Where a browser is signed in with this token.
pub fn link(console_url: &str, token: &str) -> String {
    format!("{}/enter?token={token}", console_url.trim_end_matches('/'))
}

fn is_id(text: &str) -> bool {
    text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// None unless the token is one that holds now. Comparing hashes tells an observer nothing of the secret.
pub(crate) fn find(registry: &Registry, token: &str) -> Result<Option<Credential>> {
    let parts = token.strip_prefix("fleet.").and_then(|rest| rest.rsplit_once('.')?.0.rsplit_once('.'));
    let Some((tenant, id)) = parts.filter(|(_, id)| is_id(id)) else { return Ok(None) };
    let found: Option<Credential> = registry.get(&Credential::key_of(tenant.parse().ok().as_ref(), id))?;
    Ok(found.filter(|found| found.hash == Digest::of(token.as_bytes()) && found.is_valid(registry.now())))
}
