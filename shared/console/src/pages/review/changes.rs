//! Shows how the contract under review differs from the one before it.

use fleet_service::masking::Masking;
use fleet_service::records::SchemaVersion;
use fleet_service::versions::{Change, Class, Diff};
use maud::{Markup, html};

use crate::pages::badges::{Tone, badge};
use crate::pages::parts::table;

pub fn section(diff: &Diff, version: &SchemaVersion, masking: &Masking) -> Markup {
    let Some(previous) = &diff.previous_version else { return html! {} };
    let rows = html! { @for change in &diff.changes { (change_row(change, masking)) } };
    html! {
        @if !diff.changes.is_empty() {
            section #changes {
                @if *previous == version.id.schema_version {
                    h2 { "What this amendment changes" }
                } @else {
                    h2 { "Changes since " (previous) }
                }
                (table("Changes", &["Safety", "Change", "Effect on the table"], rows))
            }
        }
    }
}

fn change_row(change: &Change, masking: &Masking) -> Markup {
    // A rule may list a column's values.
    let description = match change.class {
        Class::RulesChanged => masking.message(&change.description),
        _ => &change.description,
    };
    html! {
        tr {
            td { @if change.breaking { (badge(Tone::Bad, "Breaking")) } @else { (badge(Tone::Good, "Safe")) } }
            td {
                strong.sentence { (label(change.class)) } ": " (description)
                @if !change.evidence.is_empty() { small { "Suggested, because: " (change.evidence.join(", ")) } }
            }
            td { (change.effect) }
        }
    }
}

fn label(class: Class) -> &'static str {
    match class {
        Class::NewDataset => "New Dataset",
        Class::OptionalColumnAdded => "Optional Column Added",
        Class::RequiredColumnAdded => "Required Column Added",
        Class::ColumnRenamed => "Column Renamed",
        Class::ColumnRemoved => "Column Removed",
        Class::TypeOrFormatChanged => "Type Or Format Changed",
        Class::RulesChanged => "Rules Changed",
        Class::PrimaryKeyChanged => "Primary Key Changed",
        Class::LoadStrategyChanged => "Load Strategy Changed",
        Class::FileFormatChanged => "File Format Changed",
        Class::EntityChanged => "Entity Changed",
        Class::ServingChanged => "Serving Changed",
    }
}
