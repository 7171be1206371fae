//! Keeps a record's lists short, because the table limits the size of an item.

/// Appends `entry` to a list that may have at most `max_entries`. A full list keeps its first quarter, which shows
/// how things began, and makes room by dropping the oldest entry after that.
pub(super) fn push_bounded<T>(list: &mut Vec<T>, entry: T, max_entries: usize) {
    if list.len() >= max_entries {
        list.remove(max_entries / 4);
    }
    list.push(entry);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_list_keeps_its_first_and_its_latest_entries() {
        let cases = [
            (3, vec![1, 2, 3]),
            (8, vec![1, 2, 3, 4, 5, 6, 7, 8]),
            (9, vec![1, 2, 4, 5, 6, 7, 8, 9]),
            (20, vec![1, 2, 15, 16, 17, 18, 19, 20]),
        ];
        for (pushes, expected) in cases {
            let mut list: Vec<u32> = Vec::new();
            for entry in 1..=pushes {
                push_bounded(&mut list, entry, 8);
            }
            assert_eq!(list, expected);
        }
    }
}
