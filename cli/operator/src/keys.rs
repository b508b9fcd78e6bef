//! The cluster secret, the credentials that it issues, and the keys that a data folder holds.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use dee_model::node::Role;
use dee_transport::{Authority, KeySeed, RoleCredential};
use tempfile::NamedTempFile;

use crate::data_folder::DataFolder;
use crate::world_args::WorldArgs;

/// Anyone who can reach a node sees a certificate that the secret has signed, and can try guesses against it.
const MIN_SECRET_BYTES: usize = 16;
const MAX_SECRET_BYTES: usize = 1024;
/// Within a data folder.
const KEYS: &str = "keys";
const PLAYERS_KEY: &str = "players.key";

/// What a process shows on its links: the credential that it was given or else one for `role`, made from the secret.
pub fn credential(world: &WorldArgs, role: Role) -> Result<Arc<RoleCredential>> {
    let credential = match &world.credential {
        Some(file) => RoleCredential::from_pem(&read(file)?)
            .with_context(|| format!("{} is not a credential from `dee credential`", file.display()))?,
        None => RoleCredential::from_pem(&authority(world)?.issue(role)?)?,
    };
    Ok(credential.into())
}

/// As [`credential`], for a node, which can use no other role's.
pub fn node_credential(world: &WorldArgs, role: Role) -> Result<Arc<RoleCredential>> {
    let credential = credential(world, role)?;
    let given = credential.role();
    ensure!(
        given == role,
        "the credential is for the {given} role; make one for this node with `dee credential {role} FILE`"
    );
    Ok(credential)
}

/// The cluster's authority, from wherever a command has been told to find the secret.
pub fn authority(world: &WorldArgs) -> Result<Authority> {
    if let Some(token) = &world.token {
        return authority_of(token);
    }
    let file = world.secret_file.clone().or_else(|| Some(DataFolder::at(world.data.as_ref()?).token()));
    let file =
        file.context("pass the cluster secret with --secret-file FILE; `dee run` keeps it in DATA/token")?;
    authority_of(&read(&file)?).with_context(|| file.display().to_string())
}

/// Whitespace around a secret, such as a file's last newline, is no part of it.
fn authority_of(secret: &str) -> Result<Authority> {
    let secret = secret.trim();
    ensure!(
        (MIN_SECRET_BYTES..=MAX_SECRET_BYTES).contains(&secret.len()),
        "the cluster secret is wrong: it must have {MIN_SECRET_BYTES} to {MAX_SECRET_BYTES} characters"
    );
    Ok(Authority::from_secret(secret)?)
}

fn read(file: &Path) -> Result<String> {
    fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))
}

/// Where `dee run` keeps the credential of its nodes of one role.
pub fn credential_file(data: &Path, role: Role) -> PathBuf {
    data.join(credential_name(role))
}

fn credential_name(role: Role) -> String {
    format!("{KEYS}/{role}.pem")
}

/// Makes whichever of a folder's secret and players' key it lacks, and a new credential for each role of node.
pub fn prepare(data: &DataFolder) -> Result<()> {
    players_key(data)?;
    data.make_token()?;
    let authority = authority(&WorldArgs { secret_file: Some(data.token()), ..WorldArgs::default() })?;
    [Role::Manager, Role::Conceptual, Role::Dynamic, Role::Gateway, Role::Brain]
        .into_iter()
        .try_for_each(|role| data.write(&credential_name(role), &authority.issue(role)?))
}

/// The key of the players' certificate, which is made if the folder has none.
pub fn players_key(data: &DataFolder) -> Result<KeySeed> {
    let folder = data.path().join(KEYS);
    let file = folder.join(PLAYERS_KEY);
    if !file.exists() {
        let pinned = (!folder.exists()).then(|| key_from_token(data)).flatten();
        let write = || -> io::Result<()> {
            let mut draft = NamedTempFile::new_in(data.path())?;
            writeln!(draft, "{}", pinned.unwrap_or_else(KeySeed::random).to_hex())?;
            draft.as_file().sync_all()?;
            fs::create_dir_all(&folder)?;
            match draft.persist_noclobber(&file) {
                // Another process of this world was quicker, and its key stands.
                Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error),
                _ => Ok(()),
            }
        };
        write().with_context(|| format!("cannot write {}", file.display()))?;
    }
    KeySeed::from_hex(read(&file)?.trim()).with_context(|| {
        format!("{} is damaged; restore it, or delete it to give players a new fingerprint", file.display())
    })
}

/// The key that players have pinned, in a folder that was served before it had a `keys` folder. The certificate is
/// public, so it is kept only if the token is 32 random bytes, which nobody could find by trying guesses against it.
fn key_from_token(data: &DataFolder) -> Option<KeySeed> {
    let token = fs::read_to_string(data.token()).ok().filter(|_| data.manager().is_ok())?;
    KeySeed::from_hex(token.trim()).map(|_| KeySeed::derive(token.trim(), "players"))
}
