//! One page of a listing, as both the bucket and the table give it.

use crate::Result;

/// A page may be short, or even empty, and still have a `next`.
pub struct Page<T> {
    pub items: Vec<T>,
    /// What to pass as `after` to get the next page. It is `None` on the last page.
    pub next: Option<String>,
}

impl<T> Page<T> {
    /// Visits every item of a listing, in order. `fetch` is given `None` for the first page, and from then on
    /// the `next` of the page before.
    pub fn each(
        mut fetch: impl FnMut(Option<&str>) -> Result<Self>,
        mut visit: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let mut after: Option<String> = None;
        loop {
            let page = fetch(after.as_deref())?;
            for item in page.items {
                visit(item)?;
            }

            after = page.next;
            if after.is_none() {
                return Ok(());
            }
        }
    }

    /// Gathers every item of a listing, in order. `fetch` is as for [`Page::each`].
    pub(crate) fn collect_all(fetch: impl FnMut(Option<&str>) -> Result<Self>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        Self::each(fetch, |item| {
            items.push(item);
            Ok(())
        })?;
        Ok(items)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fetch_with_an_empty_page(after: Option<&str>) -> Result<Page<u8>> {
        let page = match after {
            None => Page { items: vec![1, 2], next: Some("empty".into()) },
            Some("empty") => Page { items: Vec::new(), next: Some("last".into()) },
            Some(_) => Page { items: vec![3], next: None },
        };
        Ok(page)
    }

    #[test]
    fn an_empty_page_does_not_end_a_listing() {
        assert_eq!(Page::collect_all(fetch_with_an_empty_page).unwrap(), [1, 2, 3]);
    }
}
