//! Small charts as inline SVG. Sizes are attributes, since the page's policy allows no inline style.

use fleet_model::names::grouped;
use fleet_service::report::DatasetReport;
use fleet_service::status::Summary;
use maud::{Markup, html};
use serde_json::Value;

use super::links;
use super::parts::{counted, time};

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

/// What has become of some of a file's rows. Each has a colour and a key in the chart.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Fate {
    Accepted,
    Bad,
    Refused,
    TakenBack,
    Undecided,
    LeftOut,
}

impl Fate {
    const ALL: [Self; 6] =
        [Self::Accepted, Self::Bad, Self::Refused, Self::TakenBack, Self::Undecided, Self::LeftOut];

    fn class(self) -> &'static str {
        match self {
            Self::Accepted => "accepted",
            Self::Bad => "bad-rows",
            Self::Refused => "refused",
            Self::TakenBack => "taken-back",
            Self::Undecided => "undecided",
            Self::LeftOut => "left-out",
        }
    }

    fn label(self) -> &'static str {
        match self {
            Self::Accepted => "accepted",
            Self::Bad => "bad",
            Self::Refused => "refused",
            Self::TakenBack => "retracted, corrected or withdrawn",
            Self::Undecided => "waiting or held",
            Self::LeftOut => "filtered out or repeated",
        }
    }
}

/// Divides all the file's rows among their fates, from the foot of its bar upwards. The number is `None` for a file
/// that has not been read to its end.
fn fates_of(upload: &Summary) -> Vec<(Fate, Option<u64>)> {
    let facts = &upload.facts;
    let all_rows = facts.file_rows.or(facts.row_count);
    if facts.retracted || facts.superseded || facts.withdrawn {
        return vec![(Fate::TakenBack, all_rows)];
    }
    if upload.status.is_refused() {
        return vec![(Fate::Refused, all_rows)];
    }
    if !upload.status.is_published() {
        return vec![(Fate::Undecided, all_rows)];
    }
    let accepted = facts.row_count.unwrap_or(0);
    let bad = facts.rejected_rows.unwrap_or(0);
    let left_out = all_rows.unwrap_or(0).saturating_sub(accepted + bad);
    let mut fates =
        vec![(Fate::Accepted, Some(accepted)), (Fate::LeftOut, Some(left_out)), (Fate::Bad, Some(bad))];
    fates.retain(|(fate, rows)| *fate == Fate::Accepted || *rows != Some(0));
    fates
}

/// Draws one bar for each upload, oldest first, as high as its file has rows.
pub fn rows_over_time(uploads: &[&Summary]) -> Markup {
    let fates: Vec<_> = uploads.iter().map(|upload| fates_of(upload)).collect();
    let all_rows = |fates: &Vec<(Fate, Option<u64>)>| fates.iter().filter_map(|(_, rows)| *rows).sum::<u64>();
    let greatest = fates.iter().map(all_rows).max().unwrap_or(0).max(1);
    let slot_width = HISTORY_WIDTH / uploads.len().max(HISTORY_MIN_SLOTS);
    let is_shown = |wanted: &Fate| fates.iter().flatten().any(|(fate, _)| fate == wanted);
    html! {
        figure.history {
            p.scale { (counted(greatest, "row")) }
            svg viewBox="0 0 1000 160" preserveAspectRatio="none" role="group" aria-label="Rows of each upload" {
                line x1="0" x2="1000" y1="159.5" y2="159.5" {}
                @for (index, upload) in uploads.iter().enumerate() {
                    (upload_bar(upload, &fates[index], index * slot_width, slot_width * 4 / 5, greatest))
                }
            }
            figcaption {
                span {
                    @if let [first, .., last] = uploads {
                        (time(first.created_at_utc)) " to " (time(last.created_at_utc))
                    }
                }
                span {
                    @for fate in Fate::ALL.into_iter().filter(is_shown) { span.key.(fate.class()) { (fate.label()) } }
                    @if fates.iter().flatten().any(|(_, rows)| rows.is_none()) { span.key.uncounted { "not counted" } }
                }
            }
        }
    }
}

/// A file whose rows were never counted gets an outline of the full height, so that it is not taken for a small one.
fn upload_bar(
    upload: &Summary,
    fates: &[(Fate, Option<u64>)],
    x: usize,
    width: usize,
    greatest: u64,
) -> Markup {
    let mut top = HISTORY_BASELINE;
    let mut segments = Vec::new();
    let mut phrases = Vec::new();
    for (fate, rows) in fates {
        let height =
            rows.map_or(HISTORY_HEIGHT, |rows| (rows * HISTORY_HEIGHT / greatest).max(MIN_BAR_HEIGHT));
        top = top.saturating_sub(height);
        segments.push(html! {
            rect.(fate.class()).uncounted[rows.is_none()] x=(x) y=(top) width=(width) height=(height) {}
        });
        phrases.push(match rows {
            Some(rows) => format!("{} {}", grouped(*rows), fate.label()),
            None => format!("{}, rows not counted", fate.label()),
        });
    }
    let caption = format!("{}: {}", upload.name(), phrases.join(", "));
    html! {
        a href=(links::of_summary(upload)) aria-label=(caption) {
            title { (caption) }
            @for segment in segments { (segment) }
        }
    }
}

/// Draws one bar for each dataset, divided by what became of its uploads.
pub fn shares_of_uploads(datasets: &[&DatasetReport]) -> Markup {
    let parts_of = |dataset: &DatasetReport| {
        let counts = dataset.counts;
        [
            (Fate::Refused, "refused", counts.refused),
            (Fate::TakenBack, "withdrawn", counts.withdrawn),
            (Fate::Undecided, "undecided", counts.undecided),
            (Fate::Accepted, "accepted", counts.accepted),
        ]
    };
    html! {
        figure.history {
            div.shares {
                @for dataset in datasets {
                    a.soft href=(links::dataset(&dataset.tenant_id, &dataset.dataset)) { (dataset.tenant_id) " / " (dataset.dataset) }
                    (divided_bar(&parts_of(dataset)))
                    span { (grouped(dataset.counts.refused)) " of " (grouped(dataset.counts.uploads)) " refused" }
                }
            }
            figcaption {
                span { "Each bar is all of a dataset's uploads." }
                span { @for (fate, label, _) in datasets.iter().take(1).flat_map(|it| parts_of(it)) { span.key.(fate.class()) { (label) } } }
            }
        }
    }
}

fn divided_bar(parts: &[(Fate, &str, u64)]) -> Markup {
    let mut segments = Vec::new();
    let mut phrases = Vec::new();
    let mut start = 0;
    for (fate, label, count) in parts.iter().filter(|(.., count)| *count > 0) {
        let phrase = format!("{} {label}", grouped(*count));
        segments
            .push(html! { rect.(fate.class()) x=(start) width=(count) height="1" { title { (phrase) } } });
        phrases.push(phrase);
        start += count;
    }
    html! {
        svg viewBox={ "0 0 " (start) " 1" } preserveAspectRatio="none" role="img" aria-label=(phrases.join(", ")) {
            @for segment in segments { (segment) }
        }
    }
}
