//! Checks that the rows of each file in the inbox are loaded once and whole, and that one layout got one version.

use std::collections::{BTreeMap, BTreeSet};

use fleet_model::{Digest, Status};
use fleet_service::versions;
use fleet_store::records::{PendingFile, Upload};

use super::curated::query;
use crate::scenario::{Content, Layout, ROWS_PER_FILE, inbox_dataset, tenant_id};
use crate::scheduler::Run;

/// Returns how many of the files were published.
pub fn check(run: &Run) -> u64 {
    let registry = run.world.direct_registry();
    assert_eq!(registry.all::<PendingFile>(&PendingFile::all_of(None)).unwrap(), []);
    let mut uploads: Vec<Upload> = registry.all(&Upload::all_of(&tenant_id(0))).unwrap();
    uploads.retain(|upload| upload.landing.dataset == inbox_dataset());
    uploads.sort_by(|a, b| a.order.cmp(&b.order));

    let mut loaded = Vec::new();
    for file in &run.scenario.dropped_files {
        let mut taken = Vec::new();
        for upload in uploads
            .iter()
            .filter(|upload| upload.package.as_ref().unwrap().manifest.data_file.file_name == file.name)
        {
            let content = content_of(upload, &file.contents);
            match upload.hold.as_ref().and_then(|hold| hold.repeated_upload()) {
                Some(twin) => check_twin(upload, &Upload::require(&registry, &tenant_id(0), twin).unwrap()),
                None => {
                    assert_eq!(upload.status, Status::StandardEtlSucceeded, "{}", upload.landing.upload_id);
                    loaded.push(content);
                }
            }
            taken.push((count_of(upload), content));
        }
        taken.sort_by_key(|(count, _)| *count);
        check_taken(&file.contents, taken.into_iter().map(|(_, content)| content).collect());
    }

    check_table(run, &loaded);
    check_versions(run);
    loaded.len() as u64
}

/// A package that has no state of its file whole has none of these hashes.
fn content_of(upload: &Upload, contents: &[Content]) -> Content {
    let sha256 = &upload.package.as_ref().unwrap().data.sha256;
    *contents
        .iter()
        .find(|content| Digest::of(content.csv().as_bytes()) == *sha256)
        .expect("a file was mixed")
}

fn count_of(upload: &Upload) -> u32 {
    upload.landing.upload_id.as_str().rsplit('-').nth(1).unwrap().parse().unwrap()
}

fn check_twin(held: &Upload, twin: &Upload) {
    assert_eq!(twin.status, Status::StandardEtlSucceeded, "{} is held for nothing", held.landing.upload_id);
    assert_eq!(twin.verdict.as_ref().unwrap().records.sha256, held.verdict.as_ref().unwrap().records.sha256);
}

/// A state that was overwritten may have been missed. Otherwise each change of contents is one upload, in order.
fn check_taken(written: &[Content], taken: Vec<Content>) {
    let mut changes = written.to_vec();
    changes.dedup();
    assert_eq!(taken.last(), changes.last(), "the file as it is now was not taken last");
    let mut remaining = changes.iter();
    assert!(
        taken.iter().all(|content| remaining.any(|change| change == content)),
        "{taken:?} of {written:?}"
    );
}

fn check_table(run: &Run, loaded: &[Content]) {
    let mut expected: BTreeMap<String, u64> = BTreeMap::new();
    for content in loaded {
        *expected.entry(content.text()).or_default() += ROWS_PER_FILE as u64;
    }
    let rows = query(run, 0, "SELECT text, count(*) FROM curated.drops GROUP BY 1");
    let found =
        rows.iter().map(|row| (row[0].as_str().unwrap().to_owned(), row[1].as_u64().unwrap())).collect();
    assert_eq!(expected, found);
    assert!(
        expected.values().all(|rows| *rows == ROWS_PER_FILE as u64),
        "rows were loaded twice: {expected:?}"
    );
}

fn check_versions(run: &Run) {
    let contents = run.scenario.dropped_files.iter().flat_map(|file| &file.contents);
    let layouts: BTreeSet<Layout> = contents.map(|content| content.layout).collect();
    let versions = versions::all(&run.ports().fleet(), &tenant_id(0), Some(&inbox_dataset())).unwrap();
    assert!(versions.len() <= layouts.len(), "{} versions for {layouts:?}", versions.len());
}
