//! Finds out whether the customer has already sent a refused file again, before it is judged afresh.

use std::collections::BTreeSet;
use std::fmt;

use fleet_model::contract::LoadStrategy;
use fleet_model::manifest::{self, Manifest};
use fleet_model::paths::Landing;
use fleet_model::{Digest, Order, TenantId, UploadId};
use fleet_store::Result;
use fleet_store::records::Upload;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use crate::Onboarding;
use crate::intake::Snapshot;

/// A file that comes later than this after a refusal is taken to be the next one, unless it is identical.
const LIKELY_WITHIN: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Resend {
    /// The refused upload.
    pub upload_id: UploadId,
    pub resent_as: UploadId,
    pub evidence: Evidence,
    /// What the refused upload was to correct.
    pub corrects: Option<UploadId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    SameBytes,
    /// Only one of the two names the sheet or list to read, which may be the one that Fleet would choose.
    SameBytesOtherManifest,
    SameFileName,
    SameRowCount,
}

impl Resend {
    /// The refused upload is then left as it is. Anything less is for the operator to judge.
    pub fn is_certain(&self) -> bool {
        self.evidence == Evidence::SameBytes
    }
}

impl fmt::Display for Resend {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { upload_id, resent_as, evidence, corrects } = self;
        let shared = match evidence {
            Evidence::SameBytes => {
                write!(f, "{upload_id} stays refused, since {resent_as} is the same file.")?;
                let Some(corrected) = corrects else { return Ok(()) };
                return write!(
                    f,
                    " It was to correct {corrected}, whose rows stay unless that is retracted."
                );
            }
            Evidence::SameBytesOtherManifest => "bytes",
            Evidence::SameFileName => "file name",
            Evidence::SameRowCount => "number of rows",
        };
        write!(
            f,
            "{upload_id} may have been sent again as {resent_as}, which has the same {shared}. If both are \
             loaded, retract one."
        )
    }
}

/// What is compared of one upload.
#[derive(Debug, Clone)]
pub struct SentFile {
    landing: Landing,
    order: Order,
    place: Order,
    /// When Fleet first saw it, whatever its `received_at` claims.
    arrived_at: Timestamp,
    corrects: Option<UploadId>,
    file_name: String,
    sha256: Digest,
    /// The sheet or list to read, if the manifest names one.
    part: Option<String>,
    total_rows: Option<u64>,
    was_reopened: bool,
    /// Only then would two loads of one file give each row twice.
    is_appended: bool,
}

impl SentFile {
    fn new(
        landing: &Landing,
        order: Order,
        arrived_at: Timestamp,
        manifest: &Manifest,
        sha256: Digest,
    ) -> Self {
        let file = &manifest.data_file;
        Self {
            landing: landing.clone(),
            place: order.clone(),
            order,
            arrived_at,
            corrects: manifest.corrects().cloned(),
            file_name: file.file_name.clone(),
            sha256,
            part: file.sheet_name.clone().or(file.record_path.clone()),
            total_rows: None,
            was_reopened: false,
            is_appended: true,
        }
    }

    fn pinned(upload: &Upload) -> Option<Self> {
        let package = upload.package.as_ref()?;
        let sha256 = package.data.sha256.clone();
        Some(Self {
            place: upload.position.place.clone(),
            total_rows: upload.report.as_ref().map(|report| report.findings.total_rows),
            was_reopened: upload.attempt > 0,
            ..Self::new(&upload.landing, upload.order.clone(), upload.created_at, &package.manifest, sha256)
        })
    }

    /// Uploads that share a place never both count, whatever they hold.
    fn is_rival_of(&self, other: &Self) -> bool {
        self.landing.dataset == other.landing.dataset
            && self.landing.upload_id != other.landing.upload_id
            && self.place != other.place
    }

    /// Of identical refused files, the one that ranks highest is loaded. A correction has rows to end as well.
    fn rank(&self) -> (bool, &Order) {
        (self.is_appended && self.corrects.is_some(), &self.order)
    }
}

impl Onboarding {
    /// The file of a refused upload. None if its package is not sound, so that it would be refused again.
    pub fn refused_file(&self, upload: &Upload) -> Result<Option<SentFile>> {
        let file = match SentFile::pinned(upload) {
            Some(file) => Some(file),
            None => self.landed_file(&upload.landing)?,
        };
        let Some(mut file) = file else { return Ok(None) };
        file.order = upload.order.clone();
        file.place = upload.position.place.clone();
        if let Some(batch) = upload.batch()
            && let Some(version) = self.version(&batch.schema)?
        {
            file.is_appended = version.load_strategy == LoadStrategy::Append;
        }
        Ok(Some(file))
    }

    /// The same for a package whose files were never pinned.
    pub fn landed_file(&self, landing: &Landing) -> Result<Option<SentFile>> {
        let objects = &*self.services.objects;
        let Some(snapshot) = Snapshot::take(objects, landing)? else { return Ok(None) };
        let Ok(manifest) = manifest::check(&snapshot.manifest_bytes, landing).manifest else {
            return Ok(None);
        };
        let sha256 = match manifest.data_file.sha256.clone() {
            Some(declared) => declared,
            None => match snapshot.pin(objects, landing, &manifest)? {
                Ok(package) => package.data.sha256,
                Err(_) => return Ok(None),
            },
        };
        let order = Order::new(landing.received_at, snapshot.manifest.modified, landing.upload_id.as_str());
        Ok(Some(SentFile::new(landing, order, snapshot.manifest.modified, &manifest, sha256)))
    }

    /// Of refused files that are about to be judged afresh together, those that have been sent again.
    pub fn resends(&self, tenant: &TenantId, refused: &[SentFile]) -> Result<Vec<Resend>> {
        if refused.is_empty() {
            return Ok(Vec::new());
        }
        let datasets: BTreeSet<_> = refused.iter().map(|file| &file.landing.dataset).collect();
        let mut standing = Vec::new();
        self.services.registry.each(&Upload::all_of(tenant), |upload: Upload| {
            let is_sent = upload.reruns_upload.is_none() && datasets.contains(&upload.landing.dataset);
            if is_sent && !upload.status.is_refused() {
                standing.extend(SentFile::pinned(&upload));
            }
            Ok(())
        })?;
        standing.sort_by(|a, b| a.order.cmp(&b.order));
        Ok(refused.iter().filter_map(|file| resend_of(file, refused, &standing)).collect())
    }
}

/// The identical file that is loaded in place of `file`. `standing` has the uploads that are not refused.
fn twin_of<'a>(file: &SentFile, refused: &'a [SentFile], standing: &'a [SentFile]) -> Option<&'a SentFile> {
    // Under `merge` and `replace` a second load doubles nothing, and a correction still has rows to end.
    if !file.is_appended && file.corrects.is_some() {
        return None;
    }
    let is_twin =
        |other: &&SentFile| other.sha256 == file.sha256 && other.part == file.part && file.is_rival_of(other);
    // One that came first and was accepted at once is an upload of its own, which happens to have the same bytes.
    let is_resend = |twin: &&SentFile| {
        twin.order > file.order
            || file.is_appended && (twin.was_reopened || twin.arrived_at > file.arrived_at)
    };
    let accepted = standing.iter().filter(is_twin).rfind(is_resend);
    let best_refused = refused.iter().filter(is_twin).max_by_key(|twin| twin.rank());
    accepted.or(best_refused.filter(|twin| twin.rank() > file.rank()))
}

/// `standing` is in batch order.
fn resend_of(file: &SentFile, refused: &[SentFile], standing: &[SentFile]) -> Option<Resend> {
    let resend = |other: &SentFile, evidence| Resend {
        upload_id: file.landing.upload_id.clone(),
        resent_as: other.landing.upload_id.clone(),
        evidence,
        corrects: file.corrects.clone().filter(|_| other.corrects != file.corrects),
    };
    if let Some(twin) = twin_of(file, refused, standing) {
        return Some(resend(twin, Evidence::SameBytes));
    }
    let is_corrected = standing.iter().any(|other| other.place == file.place && other.order > file.order);
    if is_corrected {
        return None;
    }
    let may_read_the_same = |other: &&SentFile| {
        let only_one_names_a_part = other.part.is_some() != file.part.is_some();
        other.sha256 == file.sha256
            && only_one_names_a_part
            && file.is_rival_of(other)
            && other.order > file.order
    };
    if let Some(other) = standing.iter().chain(refused).find(may_read_the_same) {
        return Some(resend(other, Evidence::SameBytesOtherManifest));
    }
    let follows_soon = |other: &&SentFile| {
        let delay = other.landing.received_at.duration_since(file.landing.received_at);
        file.is_rival_of(other) && other.order > file.order && delay <= LIKELY_WITHIN
    };
    standing.iter().filter(follows_soon).find_map(|other| {
        if other.file_name == file.file_name {
            Some(resend(other, Evidence::SameFileName))
        } else if other.total_rows.is_some() && other.total_rows == file.total_rows {
            Some(resend(other, Evidence::SameRowCount))
        } else {
            None
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The upload's id is its day.
    fn file(day: u8, name: &str, bytes: &str) -> SentFile {
        let key = format!(
            "fleet/landing/company_id=c/tenant_id=t/dataset=d/upload_id={day}/received_at=2026-05-{day:02}T00-00-00Z/"
        );
        let landing = Landing::parse(&key).unwrap().0;
        let order = Order::new(landing.received_at, landing.received_at, landing.upload_id.as_str());
        SentFile {
            arrived_at: landing.received_at,
            landing,
            place: order.clone(),
            order,
            corrects: None,
            file_name: name.into(),
            sha256: Digest::of(bytes.as_bytes()),
            part: None,
            total_rows: Some(bytes.len() as u64),
            was_reopened: false,
            is_appended: true,
        }
    }

    #[test]
    fn a_resend_is_known_by_its_bytes_and_suspected_by_its_name_or_size() {
        let refused = file(5, "may.csv", "abc");
        let sheet = Some("June".to_owned());
        let later = file(6, "", "").arrived_at;
        let cases = [
            (file(20, "other.csv", "abc"), Some(Evidence::SameBytes)),
            (SentFile { was_reopened: true, ..file(4, "other.csv", "abc") }, Some(Evidence::SameBytes)),
            (file(4, "may.csv", "abc"), None),
            (SentFile { arrived_at: later, ..file(4, "may.csv", "abc") }, Some(Evidence::SameBytes)),
            (SentFile { part: sheet, ..file(20, "may.csv", "abc") }, Some(Evidence::SameBytesOtherManifest)),
            (SentFile { place: refused.place.clone(), ..file(6, "may.csv", "abc") }, None),
            (file(6, "may.csv", "abcd"), Some(Evidence::SameFileName)),
            (file(6, "may (2).csv", "abd"), Some(Evidence::SameRowCount)),
            (file(6, "june.csv", "abcd"), None),
            (file(20, "may.csv", "abd"), None),
        ];
        for (other, evidence) in cases {
            let found = resend_of(&refused, &[], std::slice::from_ref(&other));
            assert_eq!(found.map(|resend| resend.evidence), evidence, "{other:?}");
        }
    }

    #[test]
    fn of_identical_refused_files_only_the_last_is_judged_again() {
        let refused = [1, 2, 3].map(|day| file(day, "may.csv", "abc"));
        let resent_as =
            refused.iter().map(|file| Some(resend_of(file, &refused, &[])?.resent_as.to_string()));
        assert_eq!(resent_as.collect::<Vec<_>>(), [Some("3".into()), Some("3".into()), None]);
    }

    #[test]
    fn two_sheets_of_one_workbook_are_two_files() {
        let sheet = |day, name: &str| SentFile { part: Some(name.into()), ..file(day, "year.xlsx", "abc") };
        assert_eq!(resend_of(&sheet(1, "May"), &[], &[sheet(20, "June")]), None);
    }

    #[test]
    fn of_identical_refused_files_a_correction_is_always_judged_again() {
        for (is_appended, left_refused) in [(true, [false, true]), (false, [false, false])] {
            let correction = SentFile { corrects: "april".parse().ok(), ..file(1, "may.csv", "abc") };
            let refused =
                [correction, file(2, "may.csv", "abc")].map(|file| SentFile { is_appended, ..file });
            assert_eq!(refused.each_ref().map(|file| resend_of(file, &refused, &[]).is_some()), left_refused);
        }
    }
}
