//! Decides whether another upload is a resend of a refused file, and how sure that is.

use fleet_model::Order;
use jiff::SignedDuration;

use super::resend::{Evidence, Resend};
use super::sent_file::SentFile;

/// A file that comes later than this after a refusal is taken to be the next one, unless it is identical.
const RESEND_WINDOW: SignedDuration = SignedDuration::from_hours(7 * 24);

/// `refused` has the files that are judged afresh together with `file`. `standing` has the uploads that are not
/// refused, in batch order.
pub(super) fn resend_of(file: &SentFile, refused: &[SentFile], standing: &[SentFile]) -> Option<Resend> {
    let (other, evidence) = strongest_evidence(file, refused, standing)?;
    let is_correction_lost = other.corrects != file.corrects;
    Some(Resend {
        upload_id: file.landing.upload_id.clone(),
        resent_as: other.landing.upload_id.clone(),
        evidence,
        corrects: if is_correction_lost { file.corrects.clone() } else { None },
    })
}

fn strongest_evidence<'a>(
    file: &SentFile,
    refused: &'a [SentFile],
    standing: &'a [SentFile],
) -> Option<(&'a SentFile, Evidence)> {
    if let Some(twin) = twin_of(file, refused, standing) {
        return Some((twin, Evidence::SameBytes));
    }
    let is_corrected = standing.iter().any(|other| other.place == file.place && other.order > file.order);
    if is_corrected {
        return None;
    }
    let is_later_rival = |other: &&SentFile| are_rivals(file, other) && other.order > file.order;

    for other in standing.iter().chain(refused).filter(is_later_rival) {
        let only_one_names_a_part = other.part.is_some() != file.part.is_some();
        if other.sha256 == file.sha256 && only_one_names_a_part {
            return Some((other, Evidence::SameBytesOtherManifest));
        }
    }
    for other in standing.iter().filter(is_later_rival) {
        if other.landing.received_at.duration_since(file.landing.received_at) > RESEND_WINDOW {
            continue;
        }
        if other.file_name == file.file_name {
            return Some((other, Evidence::SameFileName));
        }
        if other.total_rows.is_some() && other.total_rows == file.total_rows {
            return Some((other, Evidence::SameRowCount));
        }
    }
    None
}

/// Whether both files could be live at once. Uploads that share a place never are, whatever they hold.
fn are_rivals(a: &SentFile, b: &SentFile) -> bool {
    a.landing.dataset == b.landing.dataset && a.landing.upload_id != b.landing.upload_id && a.place != b.place
}

/// The identical file that is loaded in place of `file`.
fn twin_of<'a>(file: &SentFile, refused: &'a [SentFile], standing: &'a [SentFile]) -> Option<&'a SentFile> {
    // Under `merge` and `replace` a second load doubles nothing, and a correction still has rows to end.
    if !file.is_appended && file.corrects.is_some() {
        return None;
    }
    let is_twin =
        |other: &&SentFile| other.sha256 == file.sha256 && other.part == file.part && are_rivals(file, other);
    // One that came first and was accepted at once is an upload of its own, which happens to have the same bytes.
    let is_resend = |twin: &&SentFile| {
        let was_accepted_later = twin.was_reopened || twin.arrived_at > file.arrived_at;
        twin.order > file.order || (file.is_appended && was_accepted_later)
    };
    if let Some(accepted) = standing.iter().filter(is_twin).rfind(is_resend) {
        return Some(accepted);
    }
    let best_refused = refused.iter().filter(is_twin).max_by_key(|twin| rank(twin))?;
    (rank(best_refused) > rank(file)).then_some(best_refused)
}

/// Of identical refused files, the one that ranks highest is loaded: a correction, which has rows to end as well,
/// and then the latest.
fn rank(file: &SentFile) -> (bool, &Order) {
    (file.is_appended && file.corrects.is_some(), &file.order)
}

#[cfg(test)]
mod tests {
    use fleet_model::Digest;

    use super::*;
    use crate::samples;

    /// The upload's id is its day.
    fn file(day: u8, name: &str, bytes: &str) -> SentFile {
        let landing = samples::landing(day);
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
