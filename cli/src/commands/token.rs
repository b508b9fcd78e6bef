//! `dee token`: named tokens for the HTTP API and the console.

use std::time::{Duration, UNIX_EPOCH};

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use dee_admin_protocol::RulesRequest;
use dee_admin_protocol::accounts::AccountRole;
use dee_operator::{Operator, WorldArgs, reply};
use serde_json::json;

use crate::args;
use crate::output::{self, Output};

#[derive(Subcommand)]
pub(crate) enum TokenCommand {
    /// Make a token and print it, in place of any of that name
    Create(CreateArgs),
    /// List the tokens, without their secrets
    List {
        #[command(flatten)]
        world: WorldArgs,
    },
    /// Make a token stop working
    Revoke {
        /// Its name
        name: String,
        #[command(flatten)]
        world: WorldArgs,
    },
}

#[derive(Args)]
pub(crate) struct CreateArgs {
    /// What the audit log calls it
    name: String,
    /// What it may do
    #[arg(long, value_parser = roles())]
    role: AccountRole,
    /// How long it lasts, such as 12h or 30days [default: for ever]
    #[arg(long, value_name = "TIME", value_parser = args::lifetime)]
    expires: Option<Duration>,
    #[command(flatten)]
    world: WorldArgs,
}

fn roles() -> impl TypedValueParser<Value = AccountRole> {
    let named =
        |name: String| AccountRole::ALL.into_iter().find(|role| role.name() == name).expect("it is listed");
    PossibleValuesParser::new(AccountRole::ALL.map(AccountRole::name)).map(named)
}

pub(crate) fn run(verb: &TokenCommand, output: Output) -> Result<()> {
    match verb {
        TokenCommand::Create(CreateArgs { name, role, expires, world }) => {
            let grant = Operator::find(world)?.make_token(name, *role, *expires)?;
            output.report(&json!(grant), &grant.token.0);
        }
        TokenCommand::List { world } => {
            let tokens = reply!(Operator::find(world)?.rules(RulesRequest::Tokens)?, Tokens);
            let date = |at: f64| {
                humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs_f64(at)).to_string()
            };
            let rows = tokens.iter().map(|it| {
                [
                    it.name.clone(),
                    it.role.name().to_owned(),
                    date(it.made),
                    it.expires.map_or("never".into(), date),
                ]
            });
            output.report(&json!(tokens), output::table(["NAME", "ROLE", "MADE", "EXPIRES"], rows));
        }
        TokenCommand::Revoke { name, world } => {
            Operator::find(world)?.rules(RulesRequest::RevokeToken(name.clone()))?;
            output.report(&json!({ "revoked": name }), format_args!("Revoked {name}"));
        }
    }
    Ok(())
}
