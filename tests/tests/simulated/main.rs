//! Tests of the whole engine on the virtual clock.
