//! Bulk data that the page reads straight from the WebAssembly's memory.

use serde::Serialize;
use tsify::Tsify;

/// A range of the WebAssembly's memory. It is valid until the next call into the WebAssembly.
#[derive(Clone, Copy, Serialize, Tsify)]
pub(crate) struct Span {
    address: u32,
    bytes: u32,
}

impl Span {
    /// The items must be plain numbers, or have a C layout with no padding, and must outlive the call.
    pub(crate) fn of<T: Copy>(items: &[T]) -> Self {
        Self { address: address_of(items), bytes: size_of_val(items) as u32 }
    }
}

pub(crate) fn address_of<T>(items: &[T]) -> u32 {
    items.as_ptr().expose_provenance() as u32
}
