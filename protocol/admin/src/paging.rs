//! Lists that are read a page at a time.

use serde::{Deserialize, Serialize};

pub const MAX_PAGE_ITEMS: u32 = 500;

/// The items in a [`PageRequest`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Where the next page starts, if there is one.
    pub next: Option<u64>,
}

/// Which page of a list to read.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PageRequest {
    /// The `next` of the page before; nothing for the first.
    pub from: Option<u64>,
    /// At most [`MAX_PAGE_ITEMS`].
    pub limit: u32,
}
