//! The abbreviations of time zones that have one meaning in business files.
//!
//! `CST`, `IST`, `BST` and `AST` are left out, since each is in common use for several zones.

/// Each name with its offset, in minutes east of UTC.
const ZONES: [(&str, i32); 31] = [
    ("HST", -600),
    ("AKST", -540),
    ("AKDT", -480),
    ("PST", -480),
    ("PDT", -420),
    ("MST", -420),
    ("MDT", -360),
    ("CDT", -300),
    ("EST", -300),
    ("EDT", -240),
    ("WET", 0),
    ("WEST", 60),
    ("CET", 60),
    ("MEZ", 60),
    ("CEST", 120),
    ("MESZ", 120),
    ("EET", 120),
    ("SAST", 120),
    ("EEST", 180),
    ("MSK", 180),
    ("AWST", 480),
    ("HKT", 480),
    ("SGT", 480),
    ("JST", 540),
    ("KST", 540),
    ("ACST", 570),
    ("AEST", 600),
    ("ACDT", 630),
    ("AEDT", 660),
    ("NZST", 720),
    ("NZDT", 780),
];

/// Takes a zone's name from the start of `rest`, and returns its offset in seconds east of UTC.
#[inline(never)]
pub fn take_zone_name(rest: &mut &[u8]) -> Option<i32> {
    let length = rest.iter().take_while(|byte| byte.is_ascii_uppercase()).count();
    let (_, minutes) = ZONES.iter().find(|(name, _)| name.as_bytes() == &rest[..length])?;
    *rest = &rest[length..];
    Some(minutes * 60)
}
