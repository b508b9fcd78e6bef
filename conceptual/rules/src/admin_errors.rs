//! Errors and pages for the answers to admin requests.

use dee_admin_protocol::content::TextFile;
use dee_admin_protocol::paging::{MAX_PAGE_ITEMS, Page, PageRequest};
use dee_admin_protocol::{AdminError, AdminErrorKind, SourceError};
use dee_script::Diagnostic;

use crate::runtime::Failure;

pub(crate) fn invalid(why: impl Into<String>) -> AdminError {
    AdminError::new(AdminErrorKind::Invalid, why)
}

pub(crate) fn missing(why: impl Into<String>) -> AdminError {
    AdminError::new(AdminErrorKind::NotFound, why)
}

pub(crate) fn source_error(Diagnostic { file, line, message }: Diagnostic) -> SourceError {
    SourceError { file, line, message }
}

/// Refuses content, or a chunk, for its mistakes.
pub(crate) fn invalid_source(errors: Vec<Diagnostic>) -> AdminError {
    let detail = errors.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n");
    AdminError { errors: errors.into_iter().map(source_error).collect(), ..invalid(detail) }
}

impl From<Failure> for AdminError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Refused(reason) => Self::new(AdminErrorKind::Conflict, reason),
            Failure::Fault(fault) => {
                Self { detail: fault.to_string(), ..invalid_source(vec![fault.diagnostic]) }
            }
        }
    }
}

/// The first items of a list, each of which comes with where a page would start at it.
pub(crate) fn page<T>(mut items: impl Iterator<Item = (u64, T)>, window: PageRequest) -> Page<T> {
    let taken = items.by_ref().take(window.limit.clamp(1, MAX_PAGE_ITEMS) as usize);
    Page { items: taken.map(|(_, item)| item).collect(), next: items.next().map(|(place, _)| place) }
}

pub(crate) fn text_file(path: &str, bytes: &[u8]) -> TextFile {
    TextFile { path: path.to_owned(), text: String::from_utf8_lossy(bytes).into() }
}
