//! A client without graphics.
