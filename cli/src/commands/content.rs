//! `dee reload`, `dee history`, `dee rollback` and `dee tune`: a running world's content versions.

use std::path::PathBuf;

use anyhow::{Context, Result};
use dee_admin_protocol::RulesRequest;
use dee_admin_protocol::paging::{MAX_PAGE_ITEMS, PageRequest};
use dee_admin_protocol::versions::{ContentChange, Pruned, ReloadMode, VersionView};
use dee_compiler::Folder;
use dee_model::ids::ContentVersion;
use dee_operator::{DataFolder, Operator, WorldArgs, reply};
use serde_json::json;

use crate::game::load_error;
use crate::output::{self, Output, timestamp};

pub(crate) fn reload(
    game: Option<PathBuf>,
    overwrite: bool,
    dry_run: bool,
    world: &WorldArgs,
    output: Output,
) -> Result<()> {
    let mut operator = Operator::find(world)?;
    let game = match game {
        Some(game) => game,
        None => {
            DataFolder::at(world.data.as_ref().context("name the game's folder: `dee reload --game DIR`")?)
                .game()?
        }
    };
    let folder = Folder::read(&game).map_err(|errors| load_error(&game, &errors))?;
    let mode = if overwrite { ReloadMode::Overwrite } else { ReloadMode::Asked };
    let request =
        dee_operator::reload_request(&mut operator, &folder, dee_operator::source_of(&game)?, mode, dry_run)?;
    change_content(&mut operator, request, dry_run, output)
}

pub(crate) fn rollback(version: Option<u64>, world: &WorldArgs, output: Output) -> Result<()> {
    let request = RulesRequest::Rollback { version: version.map(ContentVersion) };
    change_content(&mut Operator::find(world)?, request, false, output)
}

pub(crate) fn tune(field: String, value: String, world: &WorldArgs, output: Output) -> Result<()> {
    let request = RulesRequest::Tune { field, value };
    change_content(&mut Operator::find(world)?, request, false, output)
}

fn change_content(
    operator: &mut Operator,
    request: RulesRequest,
    dry_run: bool,
    output: Output,
) -> Result<()> {
    let answer = operator.send_to_rules(request)?;
    let change = reply!(
        answer.map_err(|errors| anyhow::anyhow!("refused, so nothing has changed\n{errors}"))?,
        Change
    );
    let report = json!({
        "content_version": change.version,
        "changed": change.changed,
        "dry_run": dry_run,
        "changes": change.changes,
        "entities": change.entities,
        "pause_ms": change.pause_ms,
    });
    output.report(&report, describe(&change, dry_run));
    Ok(())
}

fn describe(change: &ContentChange, dry_run: bool) -> String {
    let ContentChange { version, entities, .. } = change;
    let touched = format!("{entities} {}", if *entities == 1 { "entity" } else { "entities" });
    let heading = match (change.changed, dry_run) {
        (false, _) if change.changes.is_empty() => format!("nothing differs from content version {version}"),
        (false, _) => format!("the folder adds nothing to content version {version}"),
        (true, true) => format!("a reload would replace content version {version}, touching {touched}"),
        (true, false) => format!("content version {version} is live, touching {touched}"),
    };
    output::lines([heading].into_iter().chain(change.changes.iter().map(|sentence| format!("  {sentence}"))))
}

pub(crate) fn history(diff: bool, world: &WorldArgs, output: Output) -> Result<()> {
    let (mut operator, mut versions, mut next) = (Operator::find(world)?, Vec::new(), Some(u64::MAX));
    while next.is_some() {
        let (window, diffs) = (PageRequest { from: next, limit: MAX_PAGE_ITEMS }, diff || output.json);
        let page = reply!(operator.rules(RulesRequest::History { window, diffs })?, History);
        versions.extend(page.items);
        next = page.next;
    }
    versions.reverse();
    let to_json = |VersionView { version, time, author, summary, files, diff }: &VersionView| {
        json!({
            "version": version,
            "time": timestamp(*time),
            "author": author,
            "summary": summary,
            "files": files,
            "diff": diff,
        })
    };
    let row = |view: &VersionView| {
        let (author, summary) = (view.author.clone(), view.summary.clone());
        [view.version.to_string(), timestamp(view.time), author, summary, first_few(&view.files)]
    };
    let text = if diff {
        output::lines(versions.iter().map(|view| format!("version {}\n{}", row(view).join("  "), view.diff)))
    } else {
        output::table(["VERSION", "TIME", "AUTHOR", "CHANGE", "FILES"], versions.iter().map(row))
    };
    output.report(&versions.iter().map(to_json).collect(), text);
    Ok(())
}

fn first_few(files: &[String]) -> String {
    const NAMED: usize = 5;
    match files.split_at_checked(NAMED) {
        Some((named, rest)) if !rest.is_empty() => format!("{} and {} more", named.join(", "), rest.len()),
        _ => files.join(", "),
    }
}

pub(crate) fn prune(keep: u64, world: &WorldArgs, output: Output) -> Result<()> {
    let request = RulesRequest::Prune { keep };
    let Pruned { versions, files, first } = reply!(Operator::find(world)?.rules(request)?, Pruned);
    let deleted =
        [(versions, "content version"), (files, "old file")].map(|(n, noun)| output::count(n as usize, noun));
    let text = format!("deleted {}; the oldest version is now {first}", deleted.join(" and "));
    output.report(&json!({ "versions": versions, "files": files, "oldest_version": first }), text);
    Ok(())
}
