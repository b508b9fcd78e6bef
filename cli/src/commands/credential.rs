//! `dee credential`: a credential for one role, so that a node or a person need not hold the cluster secret.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use dee_model::node::Role;
use dee_operator::{WorldArgs, keys};
use dee_transport::RoleCredential;
use serde_json::json;
use tempfile::NamedTempFile;

use crate::output::Output;

#[derive(Args)]
pub(crate) struct CredentialArgs {
    /// What its holder may be
    role: Holder,
    /// The file to write, which only you can read. It may replace a credential, but no other file
    file: PathBuf,
    #[command(flatten)]
    world: WorldArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Holder {
    Manager,
    Conceptual,
    Dynamic,
    Gateway,
    Brain,
    /// Gives commands such as `dee eval`, and cannot run a node
    Operator,
}

pub(crate) fn run(CredentialArgs { role, file, world }: &CredentialArgs, output: Output) -> Result<()> {
    let role = match role {
        Holder::Manager => Role::Manager,
        Holder::Conceptual => Role::Conceptual,
        Holder::Dynamic => Role::Dynamic,
        Holder::Gateway => Role::Gateway,
        Holder::Brain => Role::Brain,
        Holder::Operator => Role::Operator,
    };
    ensure!(
        world.credential.is_none(),
        "one credential cannot make another; pass the cluster secret with --secret-file FILE"
    );
    let pem = keys::authority(world)?.issue(role)?;
    let holds_credential =
        || std::fs::read_to_string(file).is_ok_and(|old| RoleCredential::from_pem(&old).is_ok());
    ensure!(
        !file.exists() || holds_credential(),
        "{} is not a credential; name another file",
        file.display()
    );
    write_private(file, &pem).with_context(|| format!("cannot write {}", file.display()))?;
    output.report(
        &json!({ "role": role, "file": file.to_string_lossy() }),
        format_args!("Wrote {0}. Pass --credential {0} in place of the cluster secret.", file.display()),
    );
    Ok(())
}

fn write_private(file: &Path, text: &str) -> Result<()> {
    let file = std::path::absolute(file)?;
    let mut draft = NamedTempFile::new_in(file.parent().context("it names no file")?)?;
    draft.write_all(text.as_bytes())?;
    draft.persist(file)?;
    Ok(())
}
