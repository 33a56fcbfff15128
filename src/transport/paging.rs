use std::collections::HashSet;

use crate::engine::Error;

/// Several times the longest list that users have reported.
const MOST_PAGES: usize = 500;
/// Full pages would fill memory long before the last.
const MOST_ITEMS: usize = 20_000;

#[derive(Debug)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Absent or empty on the last page.
    pub next: Option<String>,
}

/// Follows page tokens to the end, or until there are `enough` items.
pub async fn pages<T, E, F>(
    enough: usize,
    mut fetch: impl FnMut(Option<String>) -> F,
) -> Result<Vec<T>, E>
where
    F: Future<Output = Result<Page<T>, E>>,
    E: From<Error>,
{
    let (mut items, mut seen, mut token) = (Vec::new(), HashSet::new(), None);
    for _ in 0..MOST_PAGES {
        let page = fetch(token).await?;
        items.extend(page.items);
        let Some(next) = page
            .next
            .filter(|next| !next.is_empty() && items.len() < enough)
        else {
            return Ok(items);
        };
        if !seen.insert(next.clone()) {
            return Err(Error::failed(
                "The cloud's list never ends: it gave the same page token twice.",
            )
            .into());
        }
        if items.len() > MOST_ITEMS {
            return Err(over_the_limit(MOST_ITEMS, "objects").into());
        }
        token = Some(next);
    }
    Err(over_the_limit(MOST_PAGES, "pages").into())
}

fn over_the_limit(most: usize, unit: &str) -> Error {
    Error::failed(format!(
        "The cloud's list is over the limit of {most} {unit}. If this is a query, narrow its filter."
    ))
}
