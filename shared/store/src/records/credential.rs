//! The keys, sign-in links and sessions by which the API and the console know a caller.

use fleet_model::artifacts::Audit;
use fleet_model::{Digest, TenantId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Key, Record};

/// A `Grant` says what kind of caller holds a credential, and so what that caller may do.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Grant {
    /// An API key, for a tenant's program.
    Key,
    /// A sign-in link, for a tenant's person in a browser.
    Link,
    /// The session of an operator who may only look.
    Viewer,
    /// The session of an operator who may also decide.
    Approver,
}

fleet_model::display_as_stored!(Grant);

/// A `Credential` stands for one token that Fleet has issued. The token itself is never stored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Credential {
    /// The tenant for which the holder acts. It is `None` for an operator's session.
    pub tenant_id: Option<TenantId>,
    /// The part of the token that is not secret, by which the credential is found.
    pub id: String,
    pub grant: Grant,
    /// The SHA-256 of the whole token.
    pub hash: Digest,
    /// The name of the person or program that holds it.
    pub label: String,
    pub expires_at: Option<Timestamp>,
    pub revoked: bool,
    pub audit: Vec<Audit>,
}

impl Credential {
    /// The key of a tenant's credential or, without a tenant, of an operator's session. An empty `id` gives the
    /// prefix of all of them.
    pub fn key_of(tenant: Option<&TenantId>, id: &str) -> Key {
        match tenant {
            Some(tenant) => Key::new(format!("credentials#{tenant}"), id),
            None => Key::new("sessions", id),
        }
    }

    pub fn is_valid(&self, now: Timestamp) -> bool {
        let has_expired = self.expires_at.is_some_and(|expires_at| now >= expires_at);
        !self.revoked && !has_expired
    }
}

impl Record for Credential {
    fn key(&self) -> Key {
        Self::key_of(self.tenant_id.as_ref(), &self.id)
    }
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;

    use super::*;
    use crate::records::tests::noon;

    #[test]
    fn a_credential_is_valid_until_it_expires_or_is_revoked() {
        let lasting = Credential {
            tenant_id: None,
            id: "id".into(),
            grant: Grant::Viewer,
            hash: Digest::of(b"token"),
            label: "ops".into(),
            expires_at: None,
            revoked: false,
            audit: Vec::new(),
        };
        let just_after_noon = noon() + SignedDuration::from_secs(1);
        let cases = [
            (lasting.clone(), true),
            (Credential { expires_at: Some(just_after_noon), ..lasting.clone() }, true),
            (Credential { expires_at: Some(noon()), ..lasting.clone() }, false),
            (Credential { revoked: true, ..lasting }, false),
        ];
        for (credential, is_valid) in cases {
            assert_eq!(credential.is_valid(noon()), is_valid, "{credential:?}");
        }
    }
}
