//! Answers each kind of admin request. A new one needs an arm here, and one in `audit`.

use dee_accounts::SecretSource;
use dee_admin_protocol::accounts::Caller;
use dee_admin_protocol::content::GameInfo;
use dee_admin_protocol::debugging::EvalOutput;
use dee_admin_protocol::{
    AdminError, AdminReply, AdminResult, KeyedRequest, KeyedStep, Outage, RequestId, RulesRequest,
};
use dee_client_protocol::message::GuestProof;
use dee_model::ids::NodeId;

use super::{audit, classes, editing, entities, inspect, maps};
use crate::admin_errors::page;
use crate::export::export_world;
use crate::live;
use crate::live::{LiveContent, Offer, Preparation};
use crate::receipts::{ReceiptId, Receipts};
use crate::sign_in::SignIn;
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

/// Gives nothing for a password, whose answer is sent once it has been checked.
pub(super) fn execute(
    targets: &mut AdminTargets,
    attempt: &mut Attempt,
    request: RulesRequest,
) -> Option<AdminResult> {
    let (credentials, sign_up) = match request {
        _ if targets.stopped => return Some(Err(Outage::Stopping.into())),
        RulesRequest::Keyed(keyed) => {
            return execute_once(targets, attempt, *keyed).unwrap_or_else(|error| Some(Err(error)));
        }
        RulesRequest::SignUp(name, password, address, token) => {
            ((name, password, address), Some(GuestProof { token: token.clone(), pass: token }))
        }
        RulesRequest::SignIn(name, password, address) => ((name, password, address), None),
        request => return Some(answer_and_audit(targets, attempt, request)),
    };
    targets.sign_in.request(targets.tx, credentials, sign_up, attempt.reply_to);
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
            return Ok(targets.receipts.answer(&id, step, &token)?.or_else(|| {
                let result = execute(targets, attempt, *request)?;
                // A request whose content is still being prepared will be tried again.
                if !attempt.preparation.is_unfinished() {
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
    let AdminTargets { tx, live, sign_in, .. } = targets;
    let entry = audit::subject_and_action(&tx.state.borrow(), &request);
    let reply = answer(tx, live, attempt.preparation, sign_in.secrets(), attempt.author, request)?;
    let did_nothing = matches!(&reply, AdminReply::Edited(change) if !change.changed);
    if let Some((subject, action)) = entry.filter(|_| !did_nothing) {
        tx.audit(attempt.author, &subject, &action);
    }
    Ok(reply)
}

fn answer(
    tx: &mut Transactions,
    live: &mut LiveContent,
    preparation: &mut Preparation,
    secrets: &mut SecretSource,
    caller: &str,
    request: RulesRequest,
) -> AdminResult {
    let state = tx.state.clone();
    Ok(match request {
        RulesRequest::SignUp(..) | RulesRequest::SignIn(..) => {
            unreachable!("a password is answered later")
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
        RulesRequest::Moderate(name, moderation, role) => {
            let caller = Caller { name: caller.to_owned(), role };
            AdminReply::Account(
                tx.change(|state| state.accounts_mut().moderate_as(&caller, &name, moderation))?,
            )
        }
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
        RulesRequest::Brains => AdminReply::Brains(tx.vm().content.brains.clone()),
        RulesRequest::Keyed(_) => unreachable!("its key has been taken off"),
    })
}
