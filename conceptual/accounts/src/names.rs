//! Which names a new account may have. An account that exists keeps its name, whatever these rules now say.

use std::collections::BTreeSet;

use dee_admin_protocol::AdminError;

use crate::error::{conflict, invalid};
use crate::logs::ERASED;
use crate::rows::toggle;
use crate::text::{check_name_profile, name_skeletons};

/// The token that `dee run` makes for whoever runs it.
pub(crate) const OWNER: &str = "owner";
/// The audit log credits these with what no account did.
const RESERVED: [&str; 5] = [OWNER, "command line", "start-up", "rules", ERASED];
/// With an avatar's id, what others read in place of a name that is hidden.
pub(crate) const ALIAS_PREFIX: &str = "Guest ";

/// Names by their confusable skeletons.
#[derive(Default)]
pub(crate) struct LookalikeIndex(BTreeSet<(String, String)>);

impl LookalikeIndex {
    pub(crate) fn set(&mut self, name: &str, present: bool) {
        name_skeletons(name).into_iter().for_each(|it| toggle(&mut self.0, (it, name.to_owned()), present));
    }

    /// The names that could be taken for this one, which may be among them. Some may come more than once.
    pub(crate) fn like(&self, name: &str) -> impl Iterator<Item = &str> {
        name_skeletons(name).into_iter().flat_map(|wanted| {
            let from_there = self.0.range((wanted.clone(), String::new())..);
            from_there.take_while(move |(skeleton, _)| *skeleton == wanted).map(|(_, name)| &**name)
        })
    }
}

pub(crate) fn check_new_name(name: &str) -> Result<(), AdminError> {
    check_name_profile(name).map_err(invalid)?;
    if is_reserved(name) { Err(conflict(format!("the name {name:?} is reserved"))) } else { Ok(()) }
}

fn is_reserved(name: &str) -> bool {
    let bare = |name: &str| name_skeletons(&name.replace(|it: char| !it.is_alphanumeric(), ""));
    let looks_like = |name: &str, other: &str| bare(name).iter().any(|it| bare(other).contains(it));
    let is_alias = name
        .rsplit_once(char::is_whitespace)
        .is_some_and(|(word, number)| looks_like(word, ALIAS_PREFIX) && number.starts_with(char::is_numeric));
    is_alias || RESERVED.iter().any(|reserved| looks_like(name, reserved))
}
