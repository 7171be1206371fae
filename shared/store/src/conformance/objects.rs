//! The rules that every adapter of [`Objects`] must keep.

use std::io::{Read, Write};

use fleet_model::Digest;

use super::race::count_winners;
use crate::{Copied, Mode, Objects, Page, Pin, Result};

/// This name has characters that an adapter must escape in a URL.
const ORIGINAL: &str = "a=1/å b+%20&.csv";
/// This name sorts just before [`ORIGINAL`], although a walk of folders would give `a=1/` first.
const COPY: &str = "a=1.copy";

/// Tests a bucket, with keys that all start with `scope`.
pub fn objects(objects: &dyn Objects, scope: &str) -> Result<()> {
    // The order matters, because each step starts from the objects that the steps before it left.
    let pin = create_only_keeps_the_first_write(objects, scope)?;
    a_state_is_never_mistaken_for_a_later_one(objects, scope, &pin)?;
    a_create_only_copy_keeps_its_target(objects, scope)?;
    a_stream_is_visible_only_once_committed(objects, scope)?;
    a_listing_is_in_key_order(objects, scope)?;
    a_delete_can_be_repeated(objects, scope)?;
    a_stream_can_be_taken_back_and_written_again(objects, scope)?;
    only_one_racing_writer_creates_a_key(objects, scope);
    erasing_removes_every_version_under_the_prefix(objects, scope)
}

fn key_in(scope: &str, name: &str) -> String {
    format!("{scope}/{name}")
}

/// Returns the pin of what it wrote.
fn create_only_keeps_the_first_write(objects: &dyn Objects, scope: &str) -> Result<Pin> {
    let original = key_in(scope, ORIGINAL);
    assert_eq!(objects.head(&original)?, None);
    assert!(objects.put(&original, b"one", Mode::CreateOnly)?);
    assert!(!objects.put(&original, b"two", Mode::CreateOnly)?);

    let pin = Pin::take(objects, &original)?.expect("the object was just written");
    assert_eq!(pin.object.size, 3);
    assert_eq!(pin.sha256, Digest::of(b"one"));
    Ok(pin)
}

fn a_state_is_never_mistaken_for_a_later_one(objects: &dyn Objects, scope: &str, pin: &Pin) -> Result<()> {
    let copy = key_in(scope, COPY);
    assert_eq!(objects.copy(&pin.object, &copy, Mode::CreateOnly)?, Copied::Done);
    assert!(objects.put(&key_in(scope, ORIGINAL), b"three", Mode::Overwrite)?);
    assert_eq!(objects.get(&copy)?, Some(b"one".to_vec()));

    // A bucket with versions still has the overwritten state, and one without has lost it. Both are right.
    let overwritten = objects.read(&pin.object, 10)?;
    if let Some(bytes) = &overwritten {
        assert_eq!(bytes, b"one", "a pinned state never reads as a later one");
    }
    assert_eq!(objects.holds(&pin.object)?, overwritten.is_some());
    Ok(())
}

fn a_create_only_copy_keeps_its_target(objects: &dyn Objects, scope: &str) -> Result<()> {
    let copy = key_in(scope, COPY);
    let current = objects.head(&key_in(scope, ORIGINAL))?.expect("the object was just written");
    assert_eq!(objects.copy(&current, &copy, Mode::CreateOnly)?, Copied::TargetExists);
    assert_eq!(objects.get(&copy)?, Some(b"one".to_vec()));
    Ok(())
}

fn a_stream_is_visible_only_once_committed(objects: &dyn Objects, scope: &str) -> Result<()> {
    // The listing in the next step shows that this leaves no object.
    let mut dropped = objects.create(&key_in(scope, "dropped"))?;
    dropped.write_all(b"never committed")?;
    drop(dropped);

    let large: Vec<u8> = (0..20_000_003_u32).map(|index| (index % 251) as u8).collect();
    stream_and_read_back(objects, &key_in(scope, "empty"), &[])?;
    stream_and_read_back(objects, &key_in(scope, "large"), &large)
}

fn stream_and_read_back(objects: &dyn Objects, key: &str, bytes: &[u8]) -> Result<()> {
    let mut writer = objects.create(key)?;
    for chunk in bytes.chunks(777_777) {
        writer.write_all(chunk)?;
    }
    assert_eq!(objects.head(key)?, None);

    let object = writer.commit()?;
    let mut body = objects.open(&object)?.expect("the object was just committed");
    let mut read_back = Vec::new();
    body.read_to_end(&mut read_back)?;
    // `assert_eq!` would print megabytes on a failure.
    assert!(read_back == bytes, "{key} does not read back as it was written");
    assert_eq!(object.size, bytes.len() as u64);
    Ok(())
}

fn a_stream_can_be_taken_back_and_written_again(objects: &dyn Objects, scope: &str) -> Result<()> {
    let key = key_in(scope, "taken-back");
    for length in [0, 5, 9_000_001_u32] {
        let bytes: Vec<u8> = (0..length).map(|index| (index % 241) as u8).collect();
        let mut first = objects.create(&key)?;
        first.write_all(&bytes)?;
        let mut second = objects.create(&key)?;

        let mut taken_back = Vec::new();
        first.take_back()?.read_to_end(&mut taken_back)?;
        assert!(taken_back == bytes, "{length} bytes do not come back as they were written");

        second.write_all(b"again")?;
        second.commit()?;
        assert_eq!(objects.get(&key)?, Some(b"again".to_vec()));
    }
    Ok(())
}

fn a_listing_is_in_key_order(objects: &dyn Objects, scope: &str) -> Result<()> {
    let all_keys = [COPY, ORIGINAL, "empty", "large"].map(|name| key_in(scope, name));
    assert_eq!(list_keys(objects, &key_in(scope, ""), None)?, all_keys);

    let copy = key_in(scope, COPY);
    let keys_after_copy = list_keys(objects, &key_in(scope, "a="), Some(copy.as_str()))?;
    assert_eq!(keys_after_copy, [key_in(scope, ORIGINAL)]);
    Ok(())
}

fn list_keys(objects: &dyn Objects, prefix: &str, start_after: Option<&str>) -> Result<Vec<String>> {
    let listed = Page::collect_all(|after| objects.list(prefix, after.or(start_after)))?;
    Ok(listed.into_iter().map(|object| object.key).collect())
}

fn a_delete_can_be_repeated(objects: &dyn Objects, scope: &str) -> Result<()> {
    let original = key_in(scope, ORIGINAL);
    objects.delete(&original)?;
    objects.delete(&original)?;
    assert_eq!(objects.head(&original)?, None);
    Ok(())
}

fn only_one_racing_writer_creates_a_key(objects: &dyn Objects, scope: &str) {
    let key = key_in(scope, "race");
    let winners = count_winners(|racer| objects.put(&key, &[racer], Mode::CreateOnly));
    assert_eq!(winners, 1);
}

fn erasing_removes_every_version_under_the_prefix(objects: &dyn Objects, scope: &str) -> Result<()> {
    for (name, bytes) in [("gone/a", b"1"), ("gone/a", b"2"), ("gone/b/c", b"3"), ("gone-not/a", b"4")] {
        objects.put(&key_in(scope, name), bytes, Mode::Overwrite)?;
    }
    let deleted_key = key_in(scope, "gone/b/c");
    let deleted = objects.head(&deleted_key)?.expect("the object was just written");
    objects.delete(&deleted_key)?;

    let prefix = key_in(scope, "gone/");
    let versions = objects.count_versions(&prefix)?;
    assert!(versions > 0);
    assert_eq!(objects.erase(&prefix)?, versions);

    assert_eq!(objects.count_versions(&prefix)?, 0);
    assert_eq!(objects.count_versions(&key_in(scope, "gone-not/"))?, 1);
    assert!(!objects.holds(&deleted)?);
    Ok(())
}
