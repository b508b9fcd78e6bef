//! Answers each kind of admin request. A new one needs an arm here, and one in `audit`.

use dee_admin_protocol::content::GameInfo;
use dee_admin_protocol::debugging::EvalOutput;
use dee_admin_protocol::{
    AdminError, AdminReply, AdminResult, KeyedRequest, KeyedStep, Outage, RequestId, RulesRequest,
};
use dee_client_protocol::message::GuestProof;
use dee_model::ids::NodeId;

use super::accounts::Recipient;
use super::{accounts, audit, classes, editing, entities, inspect, json, maps};
use crate::admin_errors::page;
use crate::export::export_world;
use crate::live;
use crate::live::{LiveContent, Offer, Preparation};
use crate::receipts::{ReceiptId, Receipts};
use crate::scripts;
use crate::sign_in::{Purpose, SignIn};
use crate::transaction::Transactions;

/// The parts of the rules that admin requests work on.
pub(crate) struct AdminTargets<'a> {
    pub(crate) tx: &'a mut Transactions,
    pub(crate) live: &'a mut LiveContent,
    pub(crate) sign_in: &'a mut SignIn,
    pub(crate) receipts: &'a mut Receipts,
    pub(crate) stopped: bool,
}

/// One attempt at a request.
pub(super) struct Attempt<'a> {
    /// The manager that brought it, and the id that the answer must have.
    pub(super) reply_to: (NodeId, RequestId),
    pub(super) author: &'a str,
    pub(super) preparation: &'a mut Preparation,
}

/// Gives nothing for a password or a provider, whose answer is sent once that has been checked or asked.
pub(super) fn execute(
    targets: &mut AdminTargets,
    attempt: &mut Attempt,
    request: RulesRequest,
) -> Option<AdminResult> {
    let (credentials, purpose) = match request {
        _ if targets.stopped => return Some(Err(Outage::Stopping.into())),
        RulesRequest::Keyed(keyed) => {
            return execute_once(targets, attempt, *keyed).unwrap_or_else(|error| Some(Err(error)));
        }
        RulesRequest::SignUp(name, password, address, token) => {
            ((name, password, address), Purpose::SignUp(GuestProof { token: token.clone(), pass: token }))
        }
        RulesRequest::SignIn(name, password, address) => ((name, password, address), Purpose::SignIn),
        RulesRequest::ChangePassword(name, old, new, address) => ((name, new, address), Purpose::Change(old)),
        RulesRequest::ResetPassword(code, password, address) => {
            match targets.tx.state.borrow().accounts().account_to_reset(&code) {
                Ok(name) => ((name.to_owned(), password, address), Purpose::Reset(code)),
                Err(error) => return Some(Err(error)),
            }
        }
        RulesRequest::Provider(step, address) => {
            return targets
                .sign_in
                .ask_provider(targets.tx, (step, address), attempt.reply_to)
                .err()
                .map(Err);
        }
        request => return Some(answer_and_audit(targets, attempt, request).map_err(json::plain_error)),
    };
    targets.sign_in.request(targets.tx, credentials, purpose, attempt.reply_to);
    None
}

/// A request and its receipt are written in one call, so no commit comes between them.
fn execute_once(
    targets: &mut AdminTargets,
    attempt: &mut Attempt,
    KeyedRequest { token, key, step }: KeyedRequest,
) -> Result<Option<AdminResult>, AdminError> {
    let (id, now) = (
        ReceiptId::new(targets.tx.state.borrow().accounts().authenticate(&token)?.name, key),
        targets.tx.now(),
    );
    let progress = match step {
        KeyedStep::Recall => targets.receipts.progress(&id)?,
        KeyedStep::Finish(steps, reply) => {
            targets.receipts.finish(&id, (steps, reply), now, targets.tx.journal.changes())?
        }
        KeyedStep::Run(step, request) => {
            let is_erasure = matches!(*request, RulesRequest::EraseOwnAccount(_));
            return Ok(targets.receipts.answer(&id, step, &token)?.or_else(|| {
                let result = execute(targets, attempt, *request)?;
                // A request whose content is still being prepared will be tried again. A receipt has its caller's
                // name, so an account that has erased itself gets none.
                if !attempt.preparation.is_unfinished() && !is_erasure {
                    targets.receipts.keep_answer(
                        (&id, step, &token),
                        &result,
                        now,
                        targets.tx.journal.changes(),
                    );
                }
                Some(result)
            }));
        }
    };
    Ok(Some(Ok(AdminReply::Progress(progress))))
}

/// Whatever changes anything is in the audit log, in the same commit.
fn answer_and_audit(targets: &mut AdminTargets, attempt: &mut Attempt, request: RulesRequest) -> AdminResult {
    let entry = audit::subject_and_action(&targets.tx.state.borrow(), &request);
    let mut reply = answer(targets, attempt.preparation, attempt.author, request)?;
    json::make_reply_plain(&mut reply);
    let did_nothing = matches!(&reply, AdminReply::Edited(change) if !change.changed);
    if let Some((subject, action)) = entry.filter(|_| !did_nothing) {
        targets.tx.audit(attempt.author, &subject, &action);
    }
    Ok(reply)
}

fn answer(
    AdminTargets { tx, live, sign_in, receipts, .. }: &mut AdminTargets,
    preparation: &mut Preparation,
    caller: &str,
    request: RulesRequest,
) -> AdminResult {
    let (state, secrets) = (tx.state.clone(), sign_in.secrets());
    Ok(match request {
        RulesRequest::SignUp(..)
        | RulesRequest::SignIn(..)
        | RulesRequest::ChangePassword(..)
        | RulesRequest::ResetPassword(..)
        | RulesRequest::Provider(..) => unreachable!("it is answered later"),
        RulesRequest::MakeReset(name) => {
            AdminReply::Grant(tx.change(|state| state.accounts_mut().issue_reset(secrets, &name))?)
        }
        RulesRequest::RedeemTicket(ticket, name, address) => {
            AdminReply::Grant(sign_in.redeem_ticket(tx, &ticket, &name, address)?)
        }
        RulesRequest::Link(ticket, name, token) => {
            tx.change(|state| state.accounts_mut().link(&ticket, &name, &token).map(|()| AdminReply::Done))?
        }
        RulesRequest::ExportAccount(name) => {
            AdminReply::Export(accounts::export(tx, &name, Recipient::Operator)?)
        }
        RulesRequest::ExportOwnAccount(token) => {
            AdminReply::Export(accounts::export_own(tx, sign_in, &token)?)
        }
        RulesRequest::EraseAccount(name) => {
            accounts::erase(tx, receipts, caller, &name).map(|()| AdminReply::Done)?
        }
        RulesRequest::EraseOwnAccount(token) => {
            accounts::erase_own(tx, receipts, &token).map(|()| AdminReply::Done)?
        }
        RulesRequest::SignOut(token) => {
            tx.change(|state| state.accounts_mut().sign_out(&token));
            AdminReply::Done
        }
        RulesRequest::Authenticate(token) => {
            AdminReply::Caller(state.borrow().accounts().authenticate(&token)?)
        }
        RulesRequest::MakeToken(name, role, seconds) => AdminReply::Grant(
            tx.change(|state| state.accounts_mut().issue_named_token(secrets, name, role, seconds))?,
        ),
        RulesRequest::MakePass => {
            AdminReply::Grant(tx.change(|state| state.accounts_mut().issue_pass(secrets)))
        }
        RulesRequest::Tokens => AdminReply::Tokens(state.borrow().accounts().named_tokens()),
        RulesRequest::RevokeToken(name) => {
            tx.change(|state| state.accounts_mut().revoke_token(&name).map(|()| AdminReply::Done))?
        }
        RulesRequest::Accounts(search, filter, window) => {
            AdminReply::Accounts(page(state.borrow().accounts().search(&search, filter, window.from), window))
        }
        RulesRequest::Account(name) => AdminReply::Account(state.borrow().accounts().find(&name)?),
        RulesRequest::Moderate(name, moderation, role) => AdminReply::Account(
            tx.change(|state| state.accounts_mut().moderate_as((caller, role), &name, moderation))?,
        ),
        RulesRequest::Records(log, filter, window) => {
            AdminReply::Records(page(state.borrow().accounts().search_log(log, &filter, window.from), window))
        }
        RulesRequest::CloseReport(number, closed) => tx.change(|state| {
            state.accounts_mut().close_report(caller, number, closed).map(|()| AdminReply::Done)
        })?,
        RulesRequest::Audit(_) => AdminReply::Done,

        RulesRequest::Search(search, window) => {
            AdminReply::EntityPage(entities::search(&state.borrow(), &search, window)?)
        }
        RulesRequest::Entity(id) => AdminReply::Entity(entities::detail(tx, id)?),
        RulesRequest::SetFields(id, fields) => AdminReply::Entity(entities::set_fields(tx, id, fields)?),
        RulesRequest::Spawn(spawn) => AdminReply::Entity(entities::spawn_entity(tx, spawn)?),
        RulesRequest::Move(id, spot) => {
            tx.change_entity(id, "a move from the console", |state| entities::move_entity(state, id, &spot))?;
            AdminReply::Done
        }
        RulesRequest::Destroy(id) => entities::destroy(tx, id).map(|()| AdminReply::Done)?,
        RulesRequest::Verb(id, verb, actor, args) => {
            entities::run_verb(tx, id, verb, actor, args).map(|()| AdminReply::Done)?
        }
        RulesRequest::AuditedEval(source) => {
            let (value, printed) = inspect::eval(tx, &source, Some(caller))?;
            AdminReply::Evaluated(EvalOutput { value: value.to_json(), printed })
        }
        RulesRequest::Trace(id, on) => entities::trace(tx, id, on).map(|()| AdminReply::Done)?,
        RulesRequest::Recording(number) => AdminReply::Recording(tx.tracer().recording(number)?),
        RulesRequest::Worlds(window) => AdminReply::Worlds(maps::list_worlds(&state.borrow(), window)),
        RulesRequest::Map(world, area, most) => {
            AdminReply::Map(maps::world_map(&state.borrow(), &world, area, most)?)
        }
        RulesRequest::ExportWorld(world) => {
            AdminReply::Files(vec![export_world(&state.borrow(), &world, tx.vm())?])
        }

        RulesRequest::Game => AdminReply::Game(GameInfo {
            title: tx.vm().content.title.clone(),
            content_version: live.history().version().0,
        }),
        RulesRequest::Title => accounts::title(tx),
        RulesRequest::TitleAsset(hash) => accounts::title_asset(tx, hash)?,
        RulesRequest::Classes => AdminReply::Classes(classes::describe_classes(tx, live)),
        RulesRequest::Types => AdminReply::Types(classes::describe_types(&state.borrow())),
        RulesRequest::FieldStats(family, field) => {
            AdminReply::FieldStats(maps::field_stats(&state.borrow(), &family, &field)?)
        }
        RulesRequest::Sheets => AdminReply::Sheets(classes::describe_sheets(live)),
        RulesRequest::SetCell(cell) => {
            AdminReply::Edited(editing::set_cell(tx, live, preparation, &cell, caller)?)
        }
        RulesRequest::Files => AdminReply::Files(editing::own_files(live)),
        RulesRequest::Edit(edit) => {
            AdminReply::Edited(editing::edit_files(tx, live, preparation, edit, caller)?)
        }
        RulesRequest::ExportContent => AdminReply::Files(editing::export_content(tx, live)),
        RulesRequest::ErrorDetails => AdminReply::ErrorDetails(tx.log.errors_with_locals()),

        RulesRequest::Eval(source) => {
            AdminReply::Value(inspect::eval(tx, &source, None).map_err(AdminError::failed)?.0)
        }
        RulesRequest::Inspect(name) => {
            AdminReply::Entities(Vec::from_iter(inspect::view(tx, inspect::named(tx, &name)?)))
        }
        RulesRequest::InspectType(family) => {
            let all = state.borrow().entities.all(&family).map_err(AdminError::failed)?;
            AdminReply::Entities(all.into_iter().filter_map(|id| inspect::view(tx, id)).collect())
        }
        RulesRequest::Assets => AdminReply::Assets(live.history().asset_hashes()),
        RulesRequest::Reload { files, known, source, mode, dry_run } => {
            let files = live.history().complete(files, known).map_err(AdminError::failed)?;
            let offer = Offer { folder: live::folder(&files), source, author: caller.to_owned() };
            let change = live.reload(tx, preparation, offer, mode, dry_run).map_err(AdminError::failed)?;
            if dry_run {
                AdminReply::Change(change)
            } else {
                editing::audit_change(tx, caller, "reload", change)
            }
        }
        RulesRequest::Pull { source } => AdminReply::Pull(live.begin_pull(source, &tx.vm().content)),
        RulesRequest::Pulled { source, version } => {
            let noted = live.end_pull(&source, version, tx.journal.changes());
            noted.ok_or_else(|| AdminError::failed("the rules have no such pull under way"))?;
            AdminReply::Done
        }
        RulesRequest::Rollback { version } => {
            let change =
                live.roll_back(tx, preparation, version, caller.to_owned()).map_err(AdminError::failed)?;
            editing::audit_change(tx, caller, "roll back", change)
        }
        RulesRequest::Tune { field, value } => {
            let change =
                live.tune(tx, preparation, &field, &value, caller.to_owned()).map_err(AdminError::failed)?;
            editing::audit_change(tx, caller, &format!("tune {field} {value}"), change)
        }
        RulesRequest::History { window, diffs } => {
            AdminReply::History(preparation.archive().views(window, diffs).map_err(AdminError::failed)?)
        }
        RulesRequest::Prune { keep } => {
            AdminReply::Pruned(live.prune(tx, preparation, keep, caller).map_err(AdminError::failed)?)
        }
        RulesRequest::Logs(after) => AdminReply::Logs(tx.log.after(after)),
        RulesRequest::Errors => AdminReply::Errors(tx.log.errors()),
        RulesRequest::Profile => AdminReply::Profile(tx.profile().costs()),
        RulesRequest::ScriptOwners => AdminReply::ScriptOwners(scripts::owners(&tx.state.borrow())),
        RulesRequest::Brains => AdminReply::Brains(tx.vm().content.brains.clone()),
        RulesRequest::Keyed(_) => unreachable!("its key has been taken off"),
    })
}
