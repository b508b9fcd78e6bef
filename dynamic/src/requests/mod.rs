//! The rules' requests to a body. Each is applied once, in order, or refused with a reason.
//!
//! To add one, add a variant to the protocol's `Action`. The compiler then asks for an arm in `validate.rs`, which
//! checks its arguments, and one in `handler.rs`, which applies it. New reasons to refuse go in `Refusal`.

mod handler;
mod mounting;
mod validate;

pub(crate) use handler::apply_requests;
