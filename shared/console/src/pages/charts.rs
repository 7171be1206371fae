//! Small charts as inline SVG. Sizes are attributes, since the page's policy allows no inline style.

use fleet_model::names::grouped;
use fleet_service::status::Summary;
use maud::{Markup, html};
use serde_json::Value;

use super::links;
use super::parts::{or_blank, time};

/// In the chart of a column's values, the bars stand on this line and are at most this high.
const DISTRIBUTION_BASELINE: u64 = 29;
const DISTRIBUTION_HEIGHT: u64 = 28;

/// In the chart of a dataset's uploads, the bars stand on this line and are at most this high.
const HISTORY_BASELINE: u64 = 159;
const HISTORY_HEIGHT: u64 = 150;
const HISTORY_WIDTH: usize = 1000;
/// With fewer uploads than this, the bars do not grow wider.
const HISTORY_MIN_SLOTS: usize = 12;
/// A bar for a single row must still be seen.
const MIN_BAR_HEIGHT: u64 = 3;

/// Draws the `chart` of a column in `data-profile.json`.
pub fn value_distribution(bars: &[Value]) -> Markup {
    let count = |bar: &Value| bar["count"].as_u64().unwrap_or(0);
    let caption = |bar: &Value| format!("{}: {}", bar["label"].as_str().unwrap_or_default(), count(bar));
    let greatest = bars.iter().map(count).max().unwrap_or(0).max(1);
    let captions: Vec<String> = bars.iter().filter(|bar| count(bar) > 0).map(caption).collect();
    html! {
        svg.spread viewBox="0 0 100 30" role="img" aria-label=(captions.join(", ")) {
            line x1="0" x2="100" y1="29.5" y2="29.5" {}
            @for (index, bar) in bars.iter().enumerate() {
                @let height = (count(bar) * DISTRIBUTION_HEIGHT).div_ceil(greatest);
                rect x=(index * 10) y=(DISTRIBUTION_BASELINE - height) width="8.5" height=(height) rx="1" {
                    title { (caption(bar)) }
                }
            }
        }
    }
}

/// Draws one bar for each upload, oldest first: its accepted rows, and its rejected ones on top.
pub fn rows_over_time(uploads: &[&Summary]) -> Markup {
    let all_rows =
        |upload: &&Summary| upload.facts.row_count.unwrap_or(0) + upload.facts.rejected_rows.unwrap_or(0);
    let greatest = uploads.iter().map(all_rows).max().unwrap_or(0).max(1);
    let slot_width = HISTORY_WIDTH / uploads.len().max(HISTORY_MIN_SLOTS);
    html! {
        figure.history {
            p.scale { (grouped(greatest)) " rows" }
            svg viewBox="0 0 1000 160" preserveAspectRatio="none" role="group" aria-label="Rows of each upload" {
                line x1="0" x2="1000" y1="159.5" y2="159.5" {}
                @for (index, upload) in uploads.iter().enumerate() {
                    (upload_bar(upload, index * slot_width, slot_width * 4 / 5, greatest))
                }
            }
            figcaption {
                span {
                    @if let (Some(first), Some(last)) = (uploads.first(), uploads.last()) {
                        (time(first.created_at_utc)) " to " (time(last.created_at_utc))
                    }
                }
                span { span.key { "Accepted" } span.key.bad { "Rejected" } }
            }
        }
    }
}

fn upload_bar(upload: &Summary, x: usize, width: usize, greatest: u64) -> Markup {
    let height_of = |rows: u64| match rows {
        0 => 0,
        _ => (rows * HISTORY_HEIGHT).div_ceil(greatest).max(MIN_BAR_HEIGHT),
    };
    let accepted = upload.facts.row_count.unwrap_or(0);
    let rejected = upload.facts.rejected_rows.unwrap_or(0);
    let accepted_height = height_of(accepted);
    let mut rejected_height = height_of(rejected);
    // A file that was refused before its rows were read still shows.
    if upload.facts.error_code.is_some() {
        rejected_height = rejected_height.max(MIN_BAR_HEIGHT);
    }
    let accepted_top = HISTORY_BASELINE - accepted_height;
    let caption = format!(
        "{}: {accepted} accepted, {rejected} rejected {}",
        or_blank(&upload.upload_id),
        or_blank(&upload.facts.error_code)
    );
    html! {
        a href=(links::of_summary(upload)) aria-label=(caption) {
            title { (caption) }
            rect x=(x) y=(accepted_top) width=(width) height=(accepted_height) {}
            rect.bad x=(x) y=(accepted_top - rejected_height) width=(width) height=(rejected_height) {}
        }
    }
}
