//! The names of a tenant's datasets, as a customer chooses among them.

use std::collections::BTreeSet;

use fleet_model::{Dataset, TenantId};
use fleet_store::Result;
use fleet_store::records::Policy;

use crate::fleet::Fleet;
use crate::versions;

/// The datasets that have a version, and those that an operator has set up before their first file.
pub fn names(fleet: &Fleet, tenant: &TenantId) -> Result<BTreeSet<Dataset>> {
    let mut names = BTreeSet::new();
    for version in versions::all(fleet, tenant, None)? {
        names.insert(version.id.dataset);
    }
    for policy in fleet.registry().all::<Policy>(&Policy::all_of(tenant))? {
        names.insert(policy.dataset);
    }
    Ok(names)
}

/// The dataset that someone means by `typed`. A new one under another spelling would have none of its rules.
pub(crate) fn meant_by(fleet: &Fleet, tenant: &TenantId, typed: &Dataset) -> Result<Dataset> {
    Ok(spelled_alike(&names(fleet, tenant)?, typed).unwrap_or(typed).clone())
}

fn spelled_alike<'a>(known: &'a BTreeSet<Dataset>, typed: &Dataset) -> Option<&'a Dataset> {
    let plain = |name: &Dataset| name.as_str().to_ascii_lowercase().replace(['-', '.'], "_");
    known.get(typed).or_else(|| known.iter().find(|name| plain(name) == plain(typed)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_and_the_sign_between_words_make_no_new_dataset() {
        let known = ["hr", "Sales", "sales", "stock_list"].map(|name| name.parse().unwrap()).into();
        let cases = [
            ("HR", Some("hr")),
            ("sales", Some("sales")),
            ("Stock-List", Some("stock_list")),
            ("stocklist", None),
        ];
        for (typed, expected) in cases {
            assert_eq!(spelled_alike(&known, &typed.parse().unwrap()).map(Dataset::as_str), expected);
        }
    }
}
