//! The request that makes a game folder live.

use std::path::Path;

use anyhow::Result;
use dee_admin_protocol::RulesRequest;
use dee_admin_protocol::versions::ReloadMode;
use dee_compiler::Folder;
use dee_model::asset::Hash;

use crate::operator::Operator;
use crate::reply;

/// The name by which a world knows a folder. A link that is the folder's own name is not followed, since pointing it at a
/// new release is a change to the same folder.
pub fn source_of(game: &Path) -> Result<String> {
    let path = std::path::absolute(game)?;
    let real = match path.parent().zip(path.file_name()) {
        Some((parent, name)) => parent.canonicalize().map(|parent| parent.join(name)),
        None => path.canonicalize(),
    };
    Ok(format!("{}:{}", dee_os::host_name(), real.unwrap_or(path).display()))
}

/// Assets that the world has already are only named, so that saving a rule does not send them all again.
pub fn reload_request(
    operator: &mut Operator,
    folder: &Folder,
    source: String,
    mode: ReloadMode,
    dry_run: bool,
) -> Result<RulesRequest> {
    let stored = reply!(operator.rules(RulesRequest::Assets)?, Assets);
    let (mut files, mut known) = (Vec::new(), Vec::new());
    for (path, bytes) in folder.files() {
        match Hash::of(bytes) {
            hash if stored.binary_search(&hash).is_ok() => known.push((path.to_owned(), hash)),
            _ => files.push((path.to_owned(), bytes.clone())),
        }
    }
    Ok(RulesRequest::Reload { files, known, source, mode, dry_run })
}
