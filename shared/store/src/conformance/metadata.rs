//! The rules that every adapter of [`Metadata`] must keep.

use super::race::count_winners;
use crate::{Change, Expect, Key, Metadata, Page, Result, Write};

/// Tests a table, with items that are all in the partition `scope`.
pub fn metadata(metadata: &dyn Metadata, scope: &str) -> Result<()> {
    // The order matters, because each step starts from the items that the steps before it left.
    a_write_makes_all_its_changes_or_none(metadata, scope)?;
    only_one_racing_writer_replaces_a_revision(metadata, scope);
    a_query_gives_exactly_its_prefix_in_order(metadata, scope)
}

fn put(key: &Key, expect: Expect, revision: u64, body: &str) -> Write {
    Write { key: key.clone(), expect, change: Change::Put { revision, body: body.into() } }
}

fn body_of(metadata: &dyn Metadata, key: &Key) -> Result<Option<String>> {
    let item = metadata.get(key)?;
    Ok(item.map(|item| item.body))
}

fn a_write_makes_all_its_changes_or_none(metadata: &dyn Metadata, scope: &str) -> Result<()> {
    let a = Key::new(scope, "a");
    let b = Key::new(scope, "b");
    assert!(metadata.write(&[put(&a, Expect::Absent, 1, "first"), put(&b, Expect::Anything, 1, "first")])?);

    let stale_check = Write { key: b.clone(), expect: Expect::Revision(7), change: Change::Keep };
    assert!(!metadata.write(&[put(&a, Expect::Revision(1), 2, "second"), stale_check])?);
    assert!(!metadata.write(&[put(&a, Expect::Absent, 1, "second")])?);
    assert_eq!(body_of(metadata, &a)?.as_deref(), Some("first"), "a write that fails changes nothing");

    let delete = Write { key: b.clone(), expect: Expect::Revision(1), change: Change::Delete };
    assert!(metadata.write(&[put(&a, Expect::Revision(1), 2, "second"), delete])?);
    assert_eq!(body_of(metadata, &a)?.as_deref(), Some("second"));
    assert_eq!(body_of(metadata, &b)?, None);
    Ok(())
}

fn only_one_racing_writer_replaces_a_revision(metadata: &dyn Metadata, scope: &str) {
    let key = Key::new(scope, "a");
    let winners = count_winners(|_| metadata.write(&[put(&key, Expect::Revision(2), 3, "third")]));
    assert_eq!(winners, 1);
}

fn a_query_gives_exactly_its_prefix_in_order(metadata: &dyn Metadata, scope: &str) -> Result<()> {
    // The items are so many and so large that any backend needs several pages for them.
    let sort_keys: Vec<String> = (0..600).map(|number| format!("p_#{number:03}")).collect();
    let large_body = "x".repeat(3000);
    for chunk in sort_keys.chunks(50).rev() {
        let mut writes = Vec::new();
        for sort_key in chunk {
            writes.push(put(&Key::new(scope, sort_key), Expect::Absent, 1, &large_body));
        }
        assert!(metadata.write(&writes)?);
    }

    // A query that took `_` for a wildcard or ignored letter case, as SQL's LIKE does, would find these too.
    let lookalikes = ["pX#", "P_#"].map(|sort_key| put(&Key::new(scope, sort_key), Expect::Absent, 1, ""));
    assert!(metadata.write(&lookalikes)?);

    let items = Page::collect_all(|after| metadata.query(scope, "p_#", after))?;
    let found: Vec<String> = items.into_iter().map(|item| item.key.sort).collect();
    assert_eq!(found, sort_keys);
    Ok(())
}
