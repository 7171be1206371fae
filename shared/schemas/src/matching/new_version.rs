//! Plans the version that a file opens when it matches none: what it starts from, and whether it needs a reviewer.

use std::cmp::Reverse;

use fleet_engine::ambiguity::{self, Support};
use fleet_engine::drift;
use fleet_formats::{Error, Result};
use fleet_model::contract::Contract;
use fleet_model::parsing::Guess;
use fleet_model::structure::Binding;
use fleet_model::{Parsing, Version};
use fleet_store::records::{Review, SchemaStatus, SchemaVersion};

use super::matcher::{MAX_CONTRACTS_TRIED, Matcher};

pub struct NewVersion {
    pub parsing: Parsing,
    pub previous: Option<Version>,
    pub review: Review,
}

/// `versions` are all of the dataset's, the latest first. The `closed` ones are rejected or deprecated.
pub fn plan(
    matcher: &mut Matcher,
    versions: &[&SchemaVersion],
    closed: &[&SchemaVersion],
) -> Result<NewVersion> {
    let mut new =
        NewVersion { parsing: matcher.readings.unaided.clone(), previous: None, review: Review::Usual };
    if let Some((previous, contract)) = most_like(matcher, versions)? {
        new.parsing = parsing_after(matcher, previous, &contract)?;
        new.previous = Some(previous.id.schema_version.clone());
        new.review = review_after(matcher, &new.parsing, previous, &contract)?;
    }
    for (version, parsing) in matcher.read_alike(closed)? {
        if matcher.fit(version, matcher.contract_of(version)?, parsing)?.is_some() {
            new.review = Review::Always;
            break;
        }
    }
    Ok(new)
}

/// The approved version whose columns differ least from the file's. Among equals, one that is read alike comes first,
/// and then the one last approved or amended, since a copy for another delimiter may have missed an amendment.
fn most_like<'v>(
    matcher: &Matcher,
    versions: &[&'v SchemaVersion],
) -> Result<Option<(&'v SchemaVersion, Contract)>> {
    let unaided = &matcher.readings.unaided;
    let names = matcher.names_under(unaided)?;
    let mut candidates = Vec::new();
    let approved = versions.iter().filter(|version| version.status == SchemaStatus::Approved);
    for &version in approved.take(MAX_CONTRACTS_TRIED) {
        let contract = matcher.contract_of(version)?;
        let shared = count_shared(&names, &contract);
        let differing = names.len() - shared + contract.columns.len().saturating_sub(shared);
        let decided_at = version.audit.last().map(|audit| audit.at_utc);
        let distance = (differing, !drift::is_read_alike(unaided, &version.source), Reverse(decided_at));
        candidates.push((distance, version, contract));
    }
    let nearest = candidates.into_iter().min_by_key(|(distance, ..)| *distance);
    Ok(nearest.map(|(_, version, contract)| (version, contract)))
}

fn count_shared(names: &[String], contract: &Contract) -> usize {
    let binding = Binding::of(contract);
    names.iter().filter(|name| binding.find(name).is_some()).count()
}

/// The previous version's rules hold wherever the file does not speak against them.
fn parsing_after(matcher: &mut Matcher, previous: &SchemaVersion, contract: &Contract) -> Result<Parsing> {
    let mut parsing = matcher.readings.like(&previous.source)?;
    let unaided = &matcher.readings.unaided;
    if matcher.has_other_code_page(previous, &parsing)? {
        parsing.encoding.clone_from(&unaided.encoding);
    }
    // A template has a header if its contract has one, whatever has been typed into it.
    if matcher.readings.is_template() && parsing.guessed.contains(&Guess::HasHeader) {
        parsing.has_header = previous.source.has_header.or(Some(true));
    }
    // A first row of values must not become names, which are shown to people who may not see the values.
    let has_lost_header = unaided.has_header == Some(false)
        && parsing.has_header == Some(true)
        && count_shared(&matcher.names_under(&parsing)?, contract) == 0;
    if has_lost_header || matcher.has_gained_header(contract, &parsing)? {
        parsing.has_header = unaided.has_header;
    }
    Ok(parsing)
}

fn review_after(
    matcher: &Matcher,
    parsing: &Parsing,
    previous: &SchemaVersion,
    contract: &Contract,
) -> Result<Review> {
    let knows_no_other_workbook =
        !previous.source.file_type.is_workbook() || matcher.takes_only_templates(previous)?;
    if parsing.file_type.is_workbook() && knows_no_other_workbook {
        let is_its_template =
            matcher.readings.is_template() && contract.has_source_names(&matcher.names_under(parsing)?);
        return Ok(if is_its_template { Review::UnlessTemplate } else { Review::Usual });
    }
    let may_be_resaved =
        has_proven_encoding(parsing, &previous.source) && keeps_locale(matcher, parsing, previous, contract)?;
    Ok(if may_be_resaved { Review::UnlessResaved } else { Review::Usual })
}

/// Bytes can prove a form of Unicode, but never a code page.
fn has_proven_encoding(parsing: &Parsing, approved: &Parsing) -> bool {
    let is_unicode = parsing.encoding.as_deref().is_none_or(|name| name.starts_with("UTF-"));
    is_unicode || parsing.encoding == approved.encoding || !parsing.guessed.contains(&Guess::Encoding)
}

/// Another delimiter may mean another locale, with other decimal marks and another order of day and month. So the
/// values must then rule those out.
fn keeps_locale(
    matcher: &Matcher,
    parsing: &Parsing,
    previous: &SchemaVersion,
    contract: &Contract,
) -> Result<bool> {
    if parsing.file_type != previous.source.file_type || parsing.delimiter == previous.source.delimiter {
        return Ok(true);
    }
    match ambiguity::support(&matcher.file.content, &parsing.normalized(), contract) {
        Ok(support) => Ok(!support.contains(&Support::Assumed)),
        Err(Error::Unreadable(_)) => Ok(false),
        Err(error) => Err(error),
    }
}
