//! The browser client's WebAssembly: the core and the presentation.
