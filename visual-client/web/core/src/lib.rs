//! A client's replica and dialer, as WebAssembly.
