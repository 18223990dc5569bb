//! A list of any length, as much of it as a page can draw.

use serde::Serialize;
use ts_rs::TS;

#[derive(Clone, PartialEq, Serialize, TS)]
pub struct Sample<T> {
    first: Vec<T>,
    total: usize,
}

impl<T> Sample<T> {
    pub fn of(items: impl IntoIterator<Item = T>, limit: usize) -> Self {
        let mut items = items.into_iter();
        let first: Vec<T> = items.by_ref().take(limit).collect();
        Self { total: first.len() + items.count(), first }
    }
}
