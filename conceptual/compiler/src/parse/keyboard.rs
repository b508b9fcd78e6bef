//! Reads the key or the mouse button that a verb or a mode is bound to.

use dee_script::did_you_mean;

use crate::tree::node::ValueNode;
use crate::tree::report::Report;

/// The keys and buttons that go by a name, and not by the character on them.
const NAMED_KEYS: &str = "Enter Tab Space Backspace Delete Insert Home End PageUp PageDown Up Down Left Right \
                          F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12 Shift Ctrl MouseLeft MouseRight";

/// The key as clients spell it, however it was written.
pub(crate) fn read_key(node: &ValueNode, report: &Report) -> Option<String> {
    let key = node.text(report)?;
    if key.chars().count() == 1 && !key.contains(|it: char| it.is_whitespace() || it.is_control()) {
        return Some(key.to_uppercase());
    }
    if let Some(name) = NAMED_KEYS.split(' ').find(|name| name.eq_ignore_ascii_case(key)) {
        return Some(name.to_owned());
    }
    let (names, hint) = (NAMED_KEYS.replace(' ', ", "), did_you_mean(key, NAMED_KEYS.split(' ')));
    let key_path = &node.key_path;
    report.error(key_path, format!("{key_path} must be one character, or one of {names}, not {key:?}{hint}"))
}
