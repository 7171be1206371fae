//! What the names of XML elements say of which are records, and which are a record's fields.

/// Elements that are records by their very name, in lower case.
const RECORD_NAMES: [&str; 4] = ["item", "entry", "row", "record"];
/// A feed's own `link` or `category` may repeat, but only its items are records.
const FEED_NAMES: [&str; 2] = ["channel", "feed"];
const FEED_DETAILS: [&str; 6] = ["link", "category", "author", "contributor", "owner", "image"];

/// Elements that stand for any field, and take its name from an attribute or a child.
const FIELD_NAMES: [&str; 12] = [
    "field",
    "column",
    "col",
    "cell",
    "property",
    "prop",
    "attribute",
    "attr",
    "param",
    "parameter",
    "value",
    "data",
];
const NAME_HOLDERS: [&str; 3] = ["name", "key", "id"];
const VALUE_HOLDERS: [&str; 2] = ["value", "val"];

fn is_one_of(names: &[&str], name: &str) -> bool {
    names.iter().any(|known| known.eq_ignore_ascii_case(name))
}

pub fn is_record_name(name: &str) -> bool {
    is_one_of(&RECORD_NAMES, name)
}

/// Whether `parent` is named as a list of `name`s is, like `Orders`, `OrderList` or `ArrayOfOrder`.
pub fn is_list_of(parent: &str, name: &str) -> bool {
    let parent = parent.to_lowercase().replace(['_', '-'], "");
    let name = name.to_lowercase().replace(['_', '-'], "");
    let is_plural = parent.strip_suffix("ies").is_some_and(|stem| name.strip_suffix('y') == Some(stem));
    let ending = parent.strip_prefix(&name);
    is_plural
        || matches!(ending, Some("s" | "es" | "list" | "set" | "collection"))
        || matches!(parent.strip_suffix(&name), Some("arrayof" | "listof"))
}

/// Whether the element can only be a record. Outside a feed, an `item` or `entry` may be a line of one.
pub fn is_never_a_detail(parent: &str, name: &str) -> bool {
    is_feed(parent) || is_one_of(&["row", "record"], name)
}

fn is_feed(name: &str) -> bool {
    is_one_of(&FEED_NAMES, name)
}

pub fn describes_feed(parent: &str, name: &str) -> bool {
    is_feed(parent) && is_one_of(&FEED_DETAILS, name)
}

pub fn is_field_name(name: &str) -> bool {
    is_one_of(&FIELD_NAMES, name)
}

pub fn holds_name(name: &str) -> bool {
    is_one_of(&NAME_HOLDERS, name)
}

pub fn holds_value(name: &str) -> bool {
    is_one_of(&VALUE_HOLDERS, name)
}
