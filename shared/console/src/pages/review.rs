//! The review page: what the file holds, what has changed, and the contract, edited in place.

use fleet_model::Digest;
use fleet_model::paths::SchemaKey;
use fleet_model::structure::Binding;
use fleet_onboarding::resends::Resend;
use fleet_onboarding::review::diff::Diff;
use fleet_store::records::{Delivery, Rehearsal, SchemaStatus, SchemaVersion, Tenant, Upload};
use fleet_tabular::{Issue, MASK};
use maud::{Markup, html};
use serde_json::{Value, json};

use super::charts::spread;
use super::form::{FLAGS, NAME_AND_TYPE, OF_FILE, OPTIONS, TYPES, foreign_options, input};
use super::layout::{self, audit_trail, badge, dataset_path, facts, form_token, number, table, time};
use crate::call::{Answer, Call};
use crate::problem::{Problem, Result};
use crate::secrecy::Secrecy;

/// Longer than a function can run.
const MOST_MINUTES: i64 = 16;

pub fn status_badge(status: SchemaStatus) -> Markup {
    let tone = match status {
        SchemaStatus::Pending => "wait",
        SchemaStatus::Approved => "good",
        SchemaStatus::Rejected => "bad",
        SchemaStatus::Deprecated => "plain",
    };
    badge(tone, &format!("{status:?}"))
}

pub fn version(call: &Call) -> Result<SchemaVersion> {
    let tenant: Tenant =
        call.registry().get(&Tenant::key_of(&call.tenant_id()?))?.ok_or_else(Problem::not_found)?;
    let id = SchemaKey {
        company_id: tenant.company_id,
        tenant_id: tenant.tenant_id,
        dataset: call.id("dataset")?,
        schema_version: call.id("version")?,
    };
    call.pipeline().onboarding.version(&id)?.ok_or_else(Problem::not_found)
}

/// What the page shows in place of the stored contract.
pub struct Shown {
    pub contract: Value,
    /// The stored contract that the form's changes are made to.
    pub base: Digest,
    /// The version's contract when the reviewer began.
    pub seen: Digest,
    pub rehearsal: Option<Rehearsal>,
    pub fault: Option<String>,
    /// What the operator should know before refused uploads are judged again.
    pub resends: Vec<Resend>,
}

pub fn page(call: &Call) -> Answer {
    let version = version(call)?;
    // A draft that is being tried may unmask a column.
    let id = call.query.text("trial").filter(|id| call.may_approve() && id.len() == 16);
    let rehearsal: Option<Rehearsal> =
        id.map(|id| call.registry().get(&Rehearsal::key_of(&version.id, id))).transpose()?.flatten();
    let base = rehearsal.as_ref().map_or(&version.contract, |rehearsal| &rehearsal.contract).clone();
    let contract = json!(call.pipeline().onboarding.contract(&version.id, &base)?);
    let seen = match (call.query.text("seen"), &rehearsal) {
        (Some(seen), Some(_)) => seen.to_owned().try_into().map_err(Problem::invalid)?,
        _ => version.contract.clone(),
    };
    render(call, &version, Shown { contract, base, seen, rehearsal, fault: None, resends: Vec::new() })
}

/// Of the upload that proposed the version or, since profiles expire, of its dataset's latest.
fn profile(call: &Call, version: &SchemaVersion) -> Result<Value> {
    let (registry, id) = (call.registry(), &version.id);
    let latest = registry.first(&Delivery::all_of(&id.tenant_id, &id.dataset), 1, |_: &Delivery| true)?;
    for upload in
        [&version.proposed_from].into_iter().chain(latest.iter().map(|delivery| &delivery.upload_id))
    {
        let upload = Upload::require(registry, &id.tenant_id, upload)?;
        let is_own = upload.version.as_ref() == Some(&id.schema_version);
        if let Some(profile) = call
            .pipeline()
            .services
            .objects
            .get_json(&upload.landing.profiling("data-profile.json"))?
            .filter(|_| is_own)
        {
            return Ok(profile);
        }
    }
    Ok(Value::Null)
}

fn values(profile: &Value, is_masked: bool) -> Markup {
    let count = |name: &str| profile[name].as_u64().unwrap_or(0);
    let (rows, list) = (count("values") + count("nulls") + count("broken"), |name: &str| {
        profile[name].as_array().map_or(&[][..], Vec::as_slice)
    });
    html! {
        @if profile.is_null() { p.muted { "Not in the profiled file." } } @else {
            div.spreads {
                @if !is_masked { (spread(list("chart"))) }
                div {
                    progress max=(rows.max(1)) value=(count("values")) aria-label="Share of filled values" {}
                    small { ((count("nulls") * 100).div_ceil(rows.max(1))) "% empty · " @if profile["distinct_is_exact"] == false { "about " } (number(Some(count("distinct")))) " distinct" }
                }
            }
            p.samples {
                @if is_masked { code { (MASK) } span.muted { "masked" } } @else { @for sample in list("samples").iter().take(4) { code { (sample.as_str().unwrap_or_default()) } } }
            }
        }
    }
}

fn column(
    index: usize,
    contract: &Value,
    profile: &Value,
    issues: &[Issue],
    secrecy: &Secrecy,
    is_viewer: bool,
) -> Markup {
    let (column, prefix) = (&contract["columns"][index], format!("c{index}."));
    let name = column["source_name"].as_str().unwrap_or_default();
    let is_masked = column["sensitive"] == true || profile["masked"] == true || secrecy.hides(name);
    let is_key = contract["primary_key"].as_array().is_some_and(|key| key.contains(&column["target_name"]));
    let foreign = foreign_options(&column["type"]);
    let set: Vec<&str> = OPTIONS
        .iter()
        .filter(|(name, ..)| column.get(name).is_some_and(|value| *value != false))
        .map(|(_, label, _)| *label)
        .collect();
    html! {
        div.column role="group" aria-label=(name) data-column {
            div {
                h3 { (name) }
                p.tags {
                    @if let Some(found) = profile["type"].as_str() { span.muted { "reads as " (found) } }
                    @if profile["key_candidate"] == true { (badge("plain", "could be a key")) }
                    @if let Some(kind) = profile["looks_personal"].as_str() { (badge("wait", kind)) }
                }
            }
            div { (values(profile, is_masked)) }
            div.settings {
                div.fields { @for field in NAME_AND_TYPE { (input(&prefix, field, column, false)) } }
                div.checks {
                    label.check { input type="checkbox" name={ (prefix) "key" } checked[is_key]; "Key" }
                    @for field in FLAGS { (input(&prefix, field, column, foreign.contains(&field.0))) }
                }
                @if !(is_viewer && is_masked) {
                    details { summary { "Formats and rules" @if !set.is_empty() { span.muted { ": " (set.join(", ").to_lowercase()) } } }
                        div.fields { @for field in OPTIONS { (input(&prefix, field, column, foreign.contains(&field.0))) } }
                    }
                }
            }
            @for issue in issues.iter().filter(|issue| issue.column.as_deref() == Some(name) && !is_masked) {
                p.alert.wait { (issue.message) @for choice in &issue.choices { " " button.choice type="button" data-choice=(choice) { (describe(choice)) } } }
            }
        }
    }
}

/// `date, dd/MM/yyyy`, for a choice of type and reading options.
fn describe(choice: &Value) -> String {
    let part = |(name, value): (&String, &Value)| match (name.as_str(), value) {
        ("type", _) => value.as_str().map(str::to_owned),
        ("formats", _) => value[0].as_str().map(str::to_owned),
        (_, Value::String(mark)) => Some(format!("{} “{mark}”", name.replace('_', " "))),
        _ => None,
    };
    format!(
        "Read as {}",
        choice.as_object().into_iter().flatten().filter_map(part).collect::<Vec<_>>().join(", ")
    )
}

fn changes(diff: &Diff, version: &SchemaVersion, secrecy: &Secrecy) -> Markup {
    let Some(previous) = diff.previous_version.as_ref().filter(|_| !diff.changes.is_empty()) else {
        return html! {};
    };
    html! {
        section { h2 { @if *previous == version.id.schema_version { "What this amendment changes" } @else { "Changes since " (previous) } }
            (table("Changes", &["Safety", "Change", "Effect on the table"], html! { @for change in &diff.changes { tr {
                td { @if change.breaking { (badge("bad", "Breaking")) } @else { (badge("good", "Safe")) } }
                td {
                    @let class: String = format!("{:?}", change.class).chars().flat_map(|c| c.is_uppercase().then_some(' ').into_iter().chain([c])).collect();
                    @let is_rule = change.class == fleet_onboarding::review::diff::Class::RulesChanged;
                    strong.sentence { (class.trim()) } ": " (if is_rule { secrecy.message(&change.description) } else { &change.description })
                    @if !change.evidence.is_empty() { small { "Suggested, because: " (change.evidence.join(", ")) } }
                }
                td { (change.effect) }
            } } }))
        }
    }
}

fn results(call: &Call, rehearsal: &Rehearsal) -> Markup {
    let is_running = rehearsal.results.is_none()
        && call.registry().now().duration_since(rehearsal.started_at).as_mins() < MOST_MINUTES;
    html! {
        section #trial data-follow[is_running] aria-live="polite" { h2 { "Trial" }
            @match &rehearsal.results {
                None if is_running => p.alert.plain { progress aria-label="Trying" {} " Reading every row. Nothing is published." },
                None => p.alert.bad { "The trial did not end in time. " code { "fleet schema try" } " has no limit." },
                Some(Err(fault)) => p.alert.bad { (fault) },
                Some(Ok(tried)) if tried.is_empty() => p.alert.plain { "There is no upload to try it on." },
                Some(Ok(tried)) => (table("Trial", &["Upload", "Would be", "Rows"], html! { @for one in tried { tr {
                    td { a href={ "/tenants/" (rehearsal.version.tenant_id) "/uploads/" (one.upload_id) } { (one.upload_id) } }
                    td { @if one.refusal.is_some() { (badge("bad", "Refused")) } @else { (badge("good", "Accepted")) } }
                    td { (one.summary) @if let Some(refusal) = &one.refusal { small { (refusal) } } }
                } } })),
            }
        }
    }
}

/// A form that comes back keeps what was ticked and typed.
fn decisions(call: &Call, version: &SchemaVersion) -> Markup {
    let is_ticked = |name: &str| call.form.text(name).is_some();
    let button = |class: &str, action: &str, label: &str, question: Option<&str>| html! { button class=(class) name="action" value=(action) data-confirm=[question] { (label) } };
    let is_open = matches!(version.status, SchemaStatus::Pending | SchemaStatus::Approved);
    html! {
        div.decisions #decide tabindex="-1" role="group" aria-label="Decision" {
            @if is_open { (button("", "try", "Try", None)) }
            @if version.status == SchemaStatus::Pending { (button("", "save", "Save draft", None)) }
            input name="reason" value=[call.form.text("reason")] maxlength="1000" aria-label="Reason" placeholder="Reason, for the audit record";
            @if is_open { label.check { input type="checkbox" name="breaking" checked[is_ticked("breaking")]; "Allow breaking" } }
            @match version.status {
                SchemaStatus::Pending => {
                    (button("danger", "reject", "Reject", Some("Reject this version? Its uploads will be refused.")))
                    (button("primary", "approve", "Approve", None))
                },
                SchemaStatus::Approved => {
                    label.check { input type="checkbox" name="reprocess" checked[is_ticked("reprocess")]; "Reprocess uploads" }
                    (button("danger", "deprecate", "Deprecate", Some("Refuse further uploads of this version?")))
                    (button("primary", "amend", "Amend", Some("Approve this as a further revision?")))
                },
                _ => (button("primary", "reopen", "Reopen", None)),
            }
        }
    }
}

pub fn render(call: &Call, version: &SchemaVersion, shown: Shown) -> Answer {
    let (onboarding, id, contract) = (&call.pipeline().onboarding, &version.id, &shown.contract);
    let (profile, secrecy) =
        (profile(call, version)?, Secrecy::for_caller(call, &id.tenant_id, &id.dataset)?);
    let profiles = profile["columns"].as_array().map_or(&[][..], Vec::as_slice);
    let binding = Binding::new(profiles.iter().map(|column| column["name"].as_str().unwrap_or_default()));
    let is_pending = version.status == SchemaStatus::Pending;
    let is_locked = !call.may_approve() || !(is_pending || version.status == SchemaStatus::Approved);
    let issues =
        onboarding.proposal(version)?.filter(|_| is_pending).map_or(Vec::new(), |proposal| proposal.issues);
    let draft = onboarding.draft(version, Some(contract.to_string().as_bytes())).ok();
    let diff = draft.as_ref().map(|draft| onboarding.diff(version, draft)).transpose()?;
    // A warning may quote a value that the contract lists.
    let warnings = draft.filter(|_| !secrecy.hides_messages).map_or(Vec::new(), |draft| draft.warnings());
    let (waiting, columns) =
        (onboarding.parked(id)?.len(), contract["columns"].as_array().map_or(0, Vec::len));
    let of_file = issues
        .iter()
        .filter(|issue| issue.column.is_none() && !secrecy.hides_messages)
        .map(|issue| &issue.message);
    let notes: Vec<&String> =
        version.notes.iter().filter(|_| is_pending).chain(of_file).chain(&warnings).collect();
    let foreign: serde_json::Map<String, Value> =
        TYPES.iter().map(|name| (name.to_string(), json!(foreign_options(&json!(name))))).collect();
    Ok(layout::page(
        call,
        &format!("{} {}", id.dataset, id.schema_version),
        html! {
            header.title {
                p.crumbs { a href={ "/uploads?tenant=" (id.tenant_id) } { (id.tenant_id) } " / " a href=(dataset_path(&id.tenant_id, &id.dataset)) { (id.dataset) } }
                h1 { (id.dataset) " " (id.schema_version) " " (status_badge(version.status)) }
                @if let Some(text) = &version.change_description { p { "The sender says: " q { (text) } } }
            }
            @if let Some(fault) = &shown.fault { p.alert.bad.lines role="alert" { (fault) } }
            @else if !shown.resends.is_empty() {
                div.alert.wait role="alert" {
                    p { "Nothing is changed yet. Some refused uploads have been sent again:" }
                    ul { @for resend in &shown.resends { li { (resend) } } }
                    p { "To go on, press the same button again." }
                }
            }
            @else if call.query.text("saved").is_some() { p.alert.good role="status" { "The draft is saved." } }
            (facts(&[
                ("Read as", html! { (version.source) }),
                ("Rows profiled", html! { (number(profile["rows"].as_u64())) }),
                ("Uploads waiting", html! { @if is_pending { (waiting) } }),
                ("Revision", html! { @if !is_pending { (version.revision()) } }),
                ("Proposed", time(version.created_at_utc)),
            ]))
            @if let Some(rehearsal) = &shown.rehearsal { (results(call, rehearsal)) }
            @if let Some(diff) = &diff { (changes(diff, version, &secrecy)) }
            @if !notes.is_empty() { section { h2 { "Worth a look" } ul.notes { @for note in notes { li { (note) } } } } }
            form method="post" action=(layout::version_path(id)) data-foreign=(Value::Object(foreign)) {
                (form_token(call))
                input type="hidden" name="base" value=(shown.base);
                input type="hidden" name="seen" value=(shown.seen);
                @if !shown.resends.is_empty() { input type="hidden" name="resends_seen" value="1"; }
                @if call.may_approve() { a.skip href="#decide" { "Skip to the decision" } }
                section { h2 { "The file as a whole" }
                    fieldset.card.fields disabled[is_locked] { @for field in OF_FILE { (input("", field, contract, false)) } }
                }
                section {
                    div.spaced { h2 { (columns) @if columns == 1 { " column" } @else { " columns" } } @if columns > 8 { input type="search" data-filter placeholder="Find a column" aria-label="Find a column"; } }
                    fieldset.columns disabled[is_locked] { @for index in 0..columns {
                        @let found = contract["columns"][index]["source_name"].as_str().and_then(|name| binding.find(name));
                        (column(index, contract, found.map_or(&Value::Null, |at| &profiles[at]), &issues, &secrecy, !call.may_approve()))
                    } }
                }
                @if call.may_approve() { (decisions(call, version)) }
            }
            (audit_trail(&version.audit))
        },
    ))
}
