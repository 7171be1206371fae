//! What must hold at the end of every run.

use std::collections::{BTreeMap, BTreeSet};

use fleet_etl::await_rows;
use fleet_model::ReasonCode::*;
use fleet_model::{Status, paths};
use fleet_pipeline::{Pipeline, Target, Verified};
use fleet_store::records::{EtlBatch, EventDetail, SchemaStatus, Tenant, Tombstone, Upload};
use serde_json::Value;

use crate::schedule::Run;
use crate::story::{Deed, ENTITIES, Kind, MARK, Row, Sent, Story, Strategy, tenant_id};

/// The curated table that these live batches give, in order.
fn model(strategy: Strategy, batches: &[&Sent]) -> Vec<Row> {
    let rows = batches.iter().flat_map(|batch| batch.rows.clone());
    let mut rows: Vec<Row> = match strategy {
        Strategy::Append => return rows.collect(),
        Strategy::Replace => return batches.last().map_or(Vec::new(), |last| last.rows.clone()),
        Strategy::Merge | Strategy::MergeByDay => rows.collect(),
    };
    rows.sort_by_key(|row| row.day.filter(|_| strategy == Strategy::MergeByDay));
    rows.into_iter().map(|row| (row.key, row)).collect::<BTreeMap<_, _>>().into_values().collect()
}

pub fn check(run: &Run) {
    let pipeline = run.pipeline();
    assert_eq!(run.world.memory.contents().breaches, Vec::<String>::new());
    values_stay_with_their_tenant(run);
    for (number, strategy) in run.story.tenants.iter().enumerate() {
        let tombstone: Option<Tombstone> =
            pipeline.services.registry.get(&Tombstone::key_of(&tenant_id(number).parse().unwrap())).unwrap();
        if let Some(tombstone) = tombstone {
            assert!(run.story.purges(number));
            nothing_is_left(run, &pipeline, &tombstone);
            continue;
        }
        let tenant =
            Tenant::require(&pipeline.services.registry, &tenant_id(number).parse().unwrap()).unwrap();
        let own = run.story.sent.iter().filter(|sent| sent.tenant == number);
        let published: Vec<(&Sent, Upload)> =
            own.filter_map(|sent| Some((sent, outcome(run, &pipeline, sent)?))).collect();

        for batch in published.iter().filter_map(|(_, upload)| upload.batch()) {
            let record: EtlBatch =
                pipeline.services.registry.get(&EtlBatch::key_at(&batch)).unwrap().unwrap();
            // A rebuild may find the package in raw before publish has recorded it.
            let rebuilds = run.story.deeds.iter().any(|(_, deed)| matches!(deed, Deed::Rebuild { .. }));
            assert!(
                record.checksum.is_some() || rebuilds,
                "convert need not take SHA-256 of the records again"
            );
        }
        let mut verified = Verified::default();
        pipeline.verify(&tenant, &mut verified).unwrap();
        assert_eq!(verified.mismatches, Vec::<String>::new());
        let runs: usize = published.iter().map(|(_, upload)| 1 + upload.reruns.len()).sum();
        assert_eq!(verified.raw_packages, runs as u64, "one raw package for each run of an accepted upload");
        let is_done = |deed: Deed| run.story.deeds.contains(&(number, deed));
        let mut standing: Vec<&Sent> = published.iter().map(|(sent, _)| *sent).collect();
        standing.retain(|sent| !is_done(Deed::Retract(sent.id.clone())));
        let live = live_packages(&run.story, standing);
        let strategy = if is_done(Deed::AmendToMerge) { Strategy::Merge } else { *strategy };
        for entity in BTreeSet::from_iter(published.iter().map(|(sent, _)| ENTITIES[sent.version])) {
            let own: Vec<&Sent> =
                live.iter().copied().filter(|sent| ENTITIES[sent.version] == entity).collect();
            let mut expected = model(strategy, &own);
            for row in &mut expected {
                let sent = own.iter().find(|sent| sent.rows.contains(row)).unwrap();
                if is_done(Deed::Amend(sent.version)) {
                    row.text.make_ascii_uppercase();
                }
            }
            expected.sort();
            assert_eq!(curated(&pipeline, &tenant, entity), expected, "curated.{entity}, under {strategy:?}");
            if own.iter().any(|sent| sent.version > 0 && is_done(Deed::Amend(sent.version))) {
                let texts = format!("SELECT note FROM curated.{entity} WHERE typeof(note) = 'text'");
                assert_eq!(
                    query(&pipeline, &tenant, &texts),
                    Vec::<Vec<Value>>::new(),
                    "the note stayed text"
                );
            }
        }
    }
}

/// Of each original and its corrections, the one that counts, in the order of the originals.
fn live_packages<'a>(story: &Story, mut standing: Vec<&'a Sent>) -> Vec<&'a Sent> {
    // Packages are two seconds apart, and a twin comes one second after the package whose id it has.
    let date = |sent: &Sent| sent.second / 2;
    // A correction counts as of its own date, or else as of the later date of what it corrects, and just after.
    let dates = |sent: &Sent| {
        let mut dates: Vec<u32> = Vec::new();
        for earlier in story.ancestry(sent) {
            if dates.first().is_none_or(|latest| date(earlier) > *latest) {
                dates.insert(0, date(earlier));
            }
        }
        dates
    };
    standing.sort_by_key(|sent| dates(sent));
    let place = |sent: &Sent| date(story.ancestry(sent).last().unwrap());
    let by_place: BTreeMap<u32, &Sent> = standing.into_iter().map(|sent| (place(sent), sent)).collect();
    by_place.into_values().collect()
}

fn nothing_is_left(run: &Run, pipeline: &Pipeline, tombstone: &Tombstone) {
    let (id, mut verified) = (&tombstone.tenant.tenant_id, Verified::default());
    pipeline.verify_purge(tombstone, &mut verified).unwrap();
    assert_eq!((verified.mismatches, tombstone.confirmed), (Vec::new(), true));
    let contents = run.world.memory.contents();
    let keys = contents.current.keys().chain(contents.versions.iter().flatten().map(|(key, _)| key));
    let is_own =
        |text: &str| [format!("tenant_id={id}/"), format!("\"{id}\"")].iter().any(|mark| text.contains(mark));
    assert_eq!(keys.filter(|key| is_own(key)).collect::<Vec<_>>(), Vec::<&String>::new());
    let items: Vec<_> =
        contents.items.values().filter(|item| is_own(&item.body)).map(|item| &item.key).collect();
    assert_eq!(items, [&Tombstone::key_of(id)]);
    assert!(contents.current.contains_key(&paths::receipt(id)));
}

/// Holds the package's end to what was sent. Returns its upload if it was published.
fn outcome(run: &Run, pipeline: &Pipeline, sent: &Sent) -> Option<Upload> {
    let landing = sent.landing();
    let target = pipeline.find_by_key(&landing.manifest()).unwrap();
    let target = target.unwrap_or_else(|| panic!("{} is lost", sent.id));
    let customer_status = target.status().for_customer();
    let is_told = run.world.state().events.iter().any(|event| match &event.detail {
        EventDetail::UploadStatusChanged { upload_id, customer_status: told, .. } => {
            *upload_id == landing.upload_id && *told == customer_status
        }
        _ => false,
    });
    assert!(is_told, "no event says that {} is {customer_status:?}", sent.id);
    let is_mailed = run
        .world
        .state()
        .mail
        .iter()
        .any(|mail| mail.text.contains(&format!("Upload {} was refused", sent.id)));
    assert!(is_mailed || !target.status().is_refused(), "the sender of {} was not told", sent.id);
    let upload = match target {
        Target::Upload(upload) => *upload,
        Target::TurnedAway(turned) => {
            let holder = Upload::require(&pipeline.services.registry, &landing.tenant_id, &landing.upload_id);
            match turned.refusal.code {
                DuplicateUploadId => assert_ne!(holder.unwrap().landing, landing, "it is its own duplicate"),
                code => assert_eq!((sent.kind, code), (Kind::NoManifest, MissingUploadManifest)),
            }
            return None;
        }
        Target::Batch(_) => unreachable!(),
    };
    assert_eq!(upload.landing, landing, "{} was neither taken nor turned away", sent.id);
    let code = upload.refusal().map(|refusal| refusal.code);
    // The file may have been replaced before it was read, and a correction may overtake its target.
    if code == Some(FileHashMismatch) && sent.kind == Kind::Replaced
        || code == Some(InvalidUploadManifest) && sent.corrects.is_some() && upload.corrects.is_none()
    {
        return None;
    }
    let version = upload.batch().and_then(|batch| pipeline.onboarding.version(&batch.schema).unwrap());
    let expected = match (sent.kind, version.map(|version| version.status)) {
        (Kind::BadManifest | Kind::IncompleteManifest, _) => Err(InvalidUploadManifest),
        (Kind::Unreadable, _) => Err(UnreadableFile),
        (_, Some(SchemaStatus::Pending)) => {
            assert!(
                !run.story.deeds.contains(&(sent.tenant, Deed::Approve(sent.version))),
                "an approval was lost"
            );
            Ok(Status::WaitingForSchemaApproval)
        }
        (_, Some(SchemaStatus::Rejected)) => Err(SchemaVersionNotApproved),
        (Kind::BadRow, _) => Err(RowValidationFailed),
        (Kind::Drifted, _) => Err(SchemaDriftDetected),
        _ => Ok(Status::StandardEtlSucceeded),
    };
    assert_eq!(code.map_or(Ok(upload.status), Err), expected, "the end of {}", sent.id);
    let raw = upload.batch().filter(|_| upload.status.is_published())?;
    let original = pipeline.services.objects.get(&raw.raw("original/original.csv")).unwrap();
    assert_eq!(original, Some(sent.file().into_bytes()));
    assert_eq!(upload.corrects.as_ref().map(|target| target.upload_id.to_string()), sent.corrects);
    let publications = upload.history.iter().filter(|change| change.status == Status::PublishedToRaw);
    assert_eq!(publications.count(), 1);
    Some(upload)
}

fn query(pipeline: &Pipeline, tenant: &Tenant, query: &str) -> Vec<Vec<Value>> {
    let warehouse = pipeline.etl.warehouse.as_deref().unwrap();
    await_rows(warehouse, &warehouse.submit_query(tenant, query).unwrap()).unwrap().unwrap().values
}

fn curated(pipeline: &Pipeline, tenant: &Tenant, entity: &str) -> Vec<Row> {
    let row = |values: Vec<Value>| Row {
        key: values[0].as_u64().unwrap() as u8,
        day: values[1].as_str().map(|day| day[8..].parse().unwrap()),
        text: values[2].as_str().unwrap().into(),
    };
    let rows =
        query(pipeline, tenant, &format!("SELECT key, day, text FROM curated.{entity} ORDER BY 1, 2, 3"));
    rows.into_iter().map(row).collect()
}

fn values_stay_with_their_tenant(run: &Run) {
    for (key, (_, bytes)) in &run.world.memory.contents().current {
        let text = String::from_utf8_lossy(bytes);
        for owner in
            text.split(MARK).skip(1).filter_map(|rest| rest.get(..2)).filter(|id| id.starts_with('t'))
        {
            assert!(
                key.contains(&format!("/tenant_id={owner}/")) || key.ends_with(".parquet"),
                "{key} has a value of {owner}"
            );
        }
        assert!(
            !key.starts_with(paths::RAW) || !text.contains("-never-"),
            "{key} has bytes that were not pinned"
        );
    }
    let state = run.world.state();
    let told = format!("{:?} {:?} {:?}", state.events, state.mail, state.trace);
    assert!(!told.contains(MARK), "an event or an execution's history has a cell's value");
}
