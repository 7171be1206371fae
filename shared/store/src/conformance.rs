//! What every adapter of a port must do. Each backend's tests run this suite, under a `scope` that
//! nothing else uses. A broken rule panics.

use std::io::{Read, Write as _};
use std::sync::Arc;
use std::thread;

use serde::{Deserialize, Serialize};

use crate::{
    Change, Copied, Expect, Key, Metadata, Mode, Objects, Page, Pin, Record, Registry, Result, SystemClock,
    Write,
};

/// How many of eight racing writers were told that they won.
fn winners(write: impl Fn(u8) -> Result<bool> + Sync) -> usize {
    thread::scope(|scope| {
        let write = &write;
        let racers: Vec<_> = (0..8).map(|racer| scope.spawn(move || write(racer))).collect();
        racers.into_iter().map(|racer| racer.join()).filter(|won| matches!(won, Ok(Ok(true)))).count()
    })
}

pub fn objects(objects: &dyn Objects, scope: &str) -> Result<()> {
    let key = |name: &str| format!("{scope}/{name}");
    let odd = key("a=1/å b+%20&.csv");
    assert_eq!(objects.head(&odd)?, None);
    assert!(objects.put(&odd, b"one", Mode::CreateOnly)?);
    assert!(!objects.put(&odd, b"two", Mode::CreateOnly)?);
    let pin = Pin::take(objects, &odd)?.expect("the object was just written");
    assert_eq!((pin.object.size, &pin.sha256), (3, &fleet_model::Digest::of(b"one")));

    assert_eq!(objects.copy(&pin.object, &key("a=1.copy"), Mode::CreateOnly)?, Copied::Done);
    assert!(objects.put(&odd, b"three", Mode::Overwrite)?);
    assert_eq!(objects.get(&key("a=1.copy"))?.as_deref(), Some(&b"one"[..]));
    let replaced = objects.read(&pin.object, 10)?;
    assert!(
        replaced.as_ref().is_none_or(|bytes| bytes == b"one"),
        "a pinned state never reads as a later one"
    );
    assert_eq!(objects.holds(&pin.object)?, replaced.is_some());
    let current = objects.head(&odd)?.expect("the object was just written");
    assert_eq!(objects.copy(&current, &key("a=1.copy"), Mode::CreateOnly)?, Copied::TargetExists);
    assert_eq!(objects.get(&key("a=1.copy"))?.as_deref(), Some(&b"one"[..]));

    let mut dropped = objects.create(&key("dropped"))?;
    dropped.write_all(b"never committed")?;
    drop(dropped);
    let large: Vec<u8> = (0..20_000_003_u32).map(|n| (n % 251) as u8).collect();
    for (name, bytes) in [("empty", &[][..]), ("large", &large)] {
        let mut writer = objects.create(&key(name))?;
        bytes.chunks(777_777).try_for_each(|chunk| writer.write_all(chunk))?;
        assert_eq!(objects.head(&key(name))?, None);
        let (object, mut read) = (writer.commit()?, Vec::new());
        objects.open(&object)?.expect("the object was just committed").read_to_end(&mut read)?;
        assert!(read == bytes && object.size == bytes.len() as u64);
    }

    let listed = |prefix: &str, after: Option<&str>| {
        let (mut keys, prefix) = (Vec::new(), key(prefix));
        let add = |object: crate::Object| {
            keys.push(object.key);
            Ok(())
        };
        crate::Page::each(|next| objects.list(&prefix, next.or(after)), add).map(|()| keys)
    };
    assert_eq!(listed("", None)?, [key("a=1.copy"), odd.clone(), key("empty"), key("large")]);
    assert_eq!(listed("a=", Some(&key("a=1.copy")))?, [odd.as_str()]);
    objects.delete(&odd)?;
    objects.delete(&odd)?;
    assert_eq!(objects.head(&odd)?, None);
    assert_eq!(winners(|racer| objects.put(&key("race"), &[racer], Mode::CreateOnly)), 1);

    for (name, bytes) in [("gone/a", b"1"), ("gone/a", b"2"), ("gone/b/c", b"3"), ("gone-not/a", b"4")] {
        objects.put(&key(name), bytes, Mode::Overwrite)?;
    }
    let last = objects.head(&key("gone/b/c"))?;
    objects.delete(&key("gone/b/c"))?;
    let versions = objects.count_versions(&key("gone/"))?;
    assert!(versions > 0 && objects.erase(&key("gone/"))? == versions);
    assert_eq!((objects.count_versions(&key("gone/"))?, objects.count_versions(&key("gone-not/"))?), (0, 1));
    assert_eq!(last.map(|deleted| objects.holds(&deleted)).transpose()?, Some(false));
    Ok(())
}

pub fn metadata(metadata: &dyn Metadata, scope: &str) -> Result<()> {
    let key = |sort: &str| Key::new(scope, sort);
    let put = |sort: &str, expect, revision, body: &str| Write {
        key: key(sort),
        expect,
        change: Change::Put { revision, body: body.into() },
    };
    let body = |sort: &str| Ok::<_, crate::Error>(metadata.get(&key(sort))?.map(|item| item.body));

    assert!(metadata.write(&[put("a", Expect::Absent, 1, "first"), put("b", Expect::Anything, 1, "first")])?);
    let stale = Write { key: key("b"), expect: Expect::Revision(7), change: Change::Keep };
    assert!(!metadata.write(&[put("a", Expect::Revision(1), 2, "second"), stale])?);
    assert!(!metadata.write(&[put("a", Expect::Absent, 1, "second")])?);
    assert_eq!(body("a")?.as_deref(), Some("first"), "a write that fails changes nothing");
    let delete = Write { key: key("b"), expect: Expect::Revision(1), change: Change::Delete };
    assert!(metadata.write(&[put("a", Expect::Revision(1), 2, "second"), delete])?);
    assert_eq!((body("a")?.as_deref(), body("b")?), (Some("second"), None));
    assert_eq!(winners(|_| metadata.write(&[put("a", Expect::Revision(2), 3, "third")])), 1);

    // Enough, and large enough, to need several pages in any store.
    let sorts: Vec<String> = (0..600).map(|number| format!("p_#{number:03}")).collect();
    for chunk in sorts.chunks(50).rev() {
        assert!(metadata.write(
            &chunk.iter().map(|sort| put(sort, Expect::Absent, 1, &"x".repeat(3000))).collect::<Vec<_>>()
        )?);
    }
    assert!(metadata.write(&[put("pX#", Expect::Absent, 1, ""), put("P_#", Expect::Absent, 1, "")])?);
    let mut found = Vec::new();
    let visit = |item: crate::Item| {
        found.push(item.key.sort);
        Ok(())
    };
    Page::each(|after| metadata.query(scope, "p_#", after), visit)?;
    assert_eq!(found, sorts);
    Ok(())
}

/// A transaction runs again if an item that it read is rewritten unread, or is deleted and made anew.
pub fn registry(metadata: Arc<dyn Metadata>, scope: &str) -> Result<()> {
    let registry = Registry::new(metadata, Arc::new(SystemClock));
    let counter = |count| Counter { scope: scope.into(), count };
    let key = counter(0).key();
    for is_deleted_first in [false, true] {
        registry.delete(&key)?;
        registry.put(&counter(1))?;
        let mut is_first_attempt = true;
        registry.transact(|transaction| {
            let read: Option<Counter> = transaction.get(&key)?;
            if std::mem::take(&mut is_first_attempt) {
                if is_deleted_first {
                    registry.delete(&key)?;
                }
                registry.put(&counter(10))?;
            }
            transaction.put(&counter(read.map_or(0, |read| read.count) + 1));
            Ok(())
        })?;
        assert_eq!(registry.get::<Counter>(&key)?.map(|stored| stored.count), Some(11));
    }
    Ok(())
}

#[derive(Serialize, Deserialize)]
struct Counter {
    scope: String,
    count: u32,
}

impl Record for Counter {
    fn key(&self) -> Key {
        Key::new(&self.scope, "counter")
    }
}
