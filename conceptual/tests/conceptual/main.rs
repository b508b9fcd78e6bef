//! The rules, driven alone: each test plays the manager and a gateway, over a real store.

mod custody;
mod entities;
mod fields;
mod history;
mod items;
mod lua_tests;
mod migrations;
mod properties;
mod reload;
mod requests;
mod rig;
mod scripts;
mod sessions;
mod timers;
mod verbs;
