//! Issues, finds and revokes API keys, sign-in links and operators' sessions.
//!
//! A token is `fleet.TENANT.ID.SECRET`, with no tenant in an operator's. Only its hash is kept.

use fleet_model::artifacts::Actor;
use fleet_model::{Digest, TenantId};
use fleet_store::records::{Credential, Grant, Tenant};
use fleet_store::{Error, Record, Result};
use jiff::Timestamp;

use crate::fleet::Fleet;
use crate::random;

const TOKEN_PREFIX: &str = "fleet.";
const ID_BYTES: usize = 6;
const SECRET_BYTES: usize = 32;
/// Each new session removes up to this many that have ended, so that they never pile up.
const SESSIONS_CLEARED: usize = 20;

/// How long a sign-in link lasts unless its issuer says otherwise.
pub const USUAL_LINK_LIFETIME: &str = "7d";

pub struct NewCredential<'a> {
    /// An operator's session belongs to no tenant.
    pub tenant: Option<&'a TenantId>,
    pub grant: Grant,
    /// Who or what the credential is for.
    pub label: &'a str,
    pub expires_at: Option<Timestamp>,
}

pub struct Issued {
    pub credential: Credential,
    /// This cannot be seen again.
    pub token: String,
}

pub fn issue(fleet: &Fleet, new: NewCredential, actor: &Actor) -> Result<Issued> {
    match new.tenant {
        Some(tenant) => {
            Tenant::require(fleet.registry(), tenant)?;
        }
        None => clear_ended_sessions(fleet)?,
    }
    let id = random::hex(ID_BYTES);
    let tenant_part = new.tenant.map_or("", TenantId::as_str);
    let token = format!("{TOKEN_PREFIX}{tenant_part}.{id}.{}", random::hex(SECRET_BYTES));
    let credential = Credential {
        tenant_id: new.tenant.cloned(),
        id,
        grant: new.grant,
        hash: Digest::of(token.as_bytes()),
        label: new.label.into(),
        expires_at: new.expires_at,
        revoked: false,
        audit: vec![actor.did("create", fleet.now())],
    };
    fleet.registry().put(&credential)?;
    Ok(Issued { credential, token })
}

fn clear_ended_sessions(fleet: &Fleet) -> Result<()> {
    let now = fleet.now();
    let has_ended = |session: &Credential| !session.is_valid(now);
    for session in fleet.registry().first(&Credential::key_of(None, ""), SESSIONS_CLEARED, has_ended)? {
        fleet.registry().delete(&session.key())?;
    }
    Ok(())
}

/// The tenant's keys and links, those that have ended included.
pub fn of_tenant(fleet: &Fleet, tenant: &TenantId) -> Result<Vec<Credential>> {
    Tenant::require(fleet.registry(), tenant)?;
    fleet.registry().all(&Credential::key_of(Some(tenant), ""))
}

pub fn revoke(fleet: &Fleet, tenant: Option<&TenantId>, id: &str, actor: &Actor) -> Result<Credential> {
    let unknown = || Error::Invalid(format!("There is no key or link {id}."));
    if !is_id(id) {
        return Err(unknown());
    }
    fleet.registry().transact(|transaction| {
        let mut credential: Credential =
            transaction.get(&Credential::key_of(tenant, id))?.ok_or_else(unknown)?;
        if !credential.revoked {
            credential.revoked = true;
            credential.audit.push(actor.did("revoke", transaction.now));
            transaction.put(&credential);
        }
        Ok(credential)
    })
}

/// Finds the credential whose token this is, if it is valid now. Only hashes are compared, so the time that this
/// takes tells an observer nothing of the secret.
pub fn find_valid(fleet: &Fleet, token: &str) -> Result<Option<Credential>> {
    let Some((tenant, id)) = tenant_and_id(token) else { return Ok(None) };
    let found: Option<Credential> = fleet.registry().get(&Credential::key_of(tenant.as_ref(), id))?;
    Ok(found.filter(|found| found.hash == Digest::of(token.as_bytes()) && found.is_valid(fleet.now())))
}

/// A tenant's id may hold dots, so the token is split from its end.
fn tenant_and_id(token: &str) -> Option<(Option<TenantId>, &str)> {
    let (without_secret, _) = token.strip_prefix(TOKEN_PREFIX)?.rsplit_once('.')?;
    let (tenant, id) = without_secret.rsplit_once('.')?;
    is_id(id).then(|| (tenant.parse().ok(), id))
}

/// An id goes into a key of the registry, so it is held to the form that Fleet gives it.
fn is_id(text: &str) -> bool {
    text.len() == 2 * ID_BYTES && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
