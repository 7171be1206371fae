//! Small charts as inline SVG. Sizes are attributes, since the page's policy allows no inline style.

use fleet_pipeline::status::Summary;
use maud::{Markup, html};
use serde_json::Value;

use super::layout::{number, or_blank, time, upload_path};

/// For the `chart` of a column in `data-profile.json`.
pub fn spread(bars: &[Value]) -> Markup {
    let count = |bar: &Value| bar["count"].as_u64().unwrap_or(0);
    let most = bars.iter().map(count).max().unwrap_or(0).max(1);
    let told = |bar: &Value| format!("{}: {}", bar["label"].as_str().unwrap_or_default(), count(bar));
    let label: Vec<String> = bars.iter().filter(|bar| count(bar) > 0).map(told).collect();
    html! {
        svg.spread viewBox="0 0 100 30" role="img" aria-label=(label.join(", ")) {
            line x1="0" x2="100" y1="29.5" y2="29.5" {}
            @for (index, bar) in bars.iter().enumerate() {
                @let height = (count(bar) * 28).div_ceil(most);
                rect x=(index * 10) y=(29 - height) width="8.5" height=(height) rx="1" { title { (told(bar)) } }
            }
        }
    }
}

/// One bar for each upload, oldest first: its accepted rows, and its rejected ones on top.
pub fn rows_over_time(uploads: &[&Summary]) -> Markup {
    let rows =
        |upload: &Summary| (upload.facts.row_count.unwrap_or(0), upload.facts.rejected_rows.unwrap_or(0));
    let most = uploads.iter().map(|upload| rows(upload).0 + rows(upload).1).max().unwrap_or(0).max(1);
    let (step, height) =
        (1000 / uploads.len().max(12), |count: u64| (count * 150).div_ceil(most).max(count.min(1) * 3));
    html! {
        figure.history {
            p.scale { (number(Some(most))) " rows" }
            svg viewBox="0 0 1000 160" preserveAspectRatio="none" role="group" aria-label="Rows of each upload" {
                line x1="0" x2="1000" y1="159.5" y2="159.5" {}
                @for (index, upload) in uploads.iter().enumerate() {
                    @let (accepted, rejected) = rows(upload);
                    // A file that was refused before its rows were read still shows.
                    @let (low, high) = (height(accepted), height(rejected).max(upload.facts.error_code.map_or(0, |_| 3)));
                    @let told = format!("{}: {accepted} accepted, {rejected} rejected {}", or_blank(&upload.upload_id), or_blank(&upload.facts.error_code));
                    a href=(upload_path(upload)) aria-label=(told) {
                        title { (told) }
                        rect x=(index * step) y=(159 - low) width=(step * 4 / 5) height=(low) {}
                        rect.bad x=(index * step) y=(159 - low - high) width=(step * 4 / 5) height=(high) {}
                    }
                }
            }
            figcaption {
                span { @if let (Some(first), Some(last)) = (uploads.first(), uploads.last()) { (time(first.created_at_utc)) " to " (time(last.created_at_utc)) } }
                span { span.key { "Accepted" } span.key.bad { "Rejected" } }
            }
        }
    }
}
