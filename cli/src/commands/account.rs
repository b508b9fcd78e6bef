//! `dee account`: resetting a player's password, and exporting or erasing their account.

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use dee_admin_protocol::RulesRequest;
use dee_operator::{Operator, WorldArgs, reply};
use dee_web::Origin;
use serde_json::json;

use crate::output::Output;

#[derive(Subcommand)]
pub(crate) enum AccountCommand {
    /// Print a link that sets a new password, once, within a day
    Reset {
        #[command(flatten)]
        account: AccountArgs,
        /// Where players open the game, such as https://play.example.com [default: a gateway's own address]
        #[arg(long, value_name = "URL", env = "DEE_PAGE_URL")]
        page_url: Option<Origin>,
    },
    /// Print all that is stored of a player, as JSON
    Export(AccountArgs),
    /// Destroy a player's avatar, and remove their credentials, name, chat and reports; backups keep them
    Erase(AccountArgs),
}

#[derive(Args)]
pub(crate) struct AccountArgs {
    /// The account's name
    name: String,
    #[command(flatten)]
    world: WorldArgs,
}

pub(crate) fn run(command: AccountCommand, output: Output) -> Result<()> {
    match command {
        AccountCommand::Reset { account: AccountArgs { name, world }, page_url } => {
            let mut operator = Operator::find(&world)?;
            let page = page_url.map_or_else(|| gateway_page(&mut operator), |url| Ok(format!("{url}/")))?;
            let grant = reply!(operator.rules(RulesRequest::MakeReset(name))?, Grant);
            let link = format!("{page}#reset={}", grant.token.0);
            output.report(&json!({ "name": grant.name, "link": link, "expires": grant.expires }), &link);
        }
        AccountCommand::Export(AccountArgs { name, world }) => {
            let export = reply!(Operator::find(&world)?.rules(RulesRequest::ExportAccount(name))?, Export);
            output.report(&export, format_args!("{export:#}"));
        }
        AccountCommand::Erase(AccountArgs { name, world }) => {
            Operator::find(&world)?.rules(RulesRequest::EraseAccount(name.clone()))?;
            output.report(
                &json!({ "erased": name }),
                format_args!("Erased {name}. Earlier backups still have it."),
            );
        }
    }
    Ok(())
}

fn gateway_page(operator: &mut Operator) -> Result<String> {
    let page = operator.status()?.nodes.into_iter().find_map(|node| node.peer.web);
    let mut page = page.context("no gateway is running; say where players open the game with --page-url")?;
    if page.address.ip().is_unspecified() {
        page.address.set_ip(operator.address.ip());
    }
    Ok(page.to_string())
}
