//! Reads the key of a file in the inbox.

use super::segments::Segments;
use super::zones::INBOX;
use crate::{CompanyId, TenantId};

/// Whose inbox a file lies in, and where.
#[derive(Debug, PartialEq)]
pub struct InboxKey<'a> {
    pub company_id: CompanyId,
    pub tenant_id: TenantId,
    /// The rest of the key, as its sender chose it.
    pub path: &'a str,
}

impl<'a> InboxKey<'a> {
    pub fn parse(key: &'a str) -> Result<Self, String> {
        let mut segments = Segments::new(key.strip_prefix(INBOX).ok_or("the key is not in the inbox")?);
        let company_id = segments.take("company_id")?;
        let tenant_id = segments.take("tenant_id")?;
        Ok(Self { company_id, tenant_id, path: segments.rest() })
    }

    /// The name in the `dataset=` folder that the path starts with, if it does. It need not be a valid one.
    pub fn dataset_folder(&self) -> Option<&'a str> {
        let (folder, _) = self.path.split_once('/')?;
        folder.strip_prefix("dataset=")
    }
}
