//! Answers admin requests. Whatever changes anything is in the audit log, in the same commit.

mod charts;
mod classes;
pub(crate) mod edit_mode;
mod editing;
mod entities;
mod export;
mod json;
mod rehearsal;
mod tracer;

use dee_admin_protocol::accounts::Caller;
use dee_admin_protocol::content::GameInfo;
use dee_admin_protocol::debugging::EvalOutput;
use dee_admin_protocol::paging::{MAX_PAGE_ITEMS, Page, PageRequest};
use dee_admin_protocol::{
    AdminError, AdminErrorKind, AdminReply, AdminResult, RequestId, RulesRequest, SourceError,
};
use dee_client_protocol::message::GuestProof;
use dee_model::ids::{EntityId, NodeId};
use dee_script::Diagnostic;
use serde_json::json;

pub(crate) use self::export::{is_identifier, literal};
pub(crate) use self::tracer::{Tracer, locals};
use crate::Conceptual;
use crate::live::{self, Offer};
use crate::runtime::Failure;

pub(crate) fn invalid(why: impl Into<String>) -> AdminError {
    AdminError::new(AdminErrorKind::Invalid, why)
}

pub(crate) fn missing(why: impl Into<String>) -> AdminError {
    AdminError::new(AdminErrorKind::NotFound, why)
}

fn mistake(Diagnostic { file, line, message }: Diagnostic) -> SourceError {
    SourceError { file, line, message }
}

/// Refuses content, or a chunk, for its mistakes.
fn mistaken(errors: Vec<Diagnostic>) -> AdminError {
    let detail = errors.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n");
    AdminError { errors: errors.into_iter().map(mistake).collect(), ..invalid(detail) }
}

impl From<Failure> for AdminError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Refused(reason) => Self::new(AdminErrorKind::Conflict, reason),
            Failure::Fault(fault) => Self { detail: fault.to_string(), ..mistaken(vec![fault.diagnostic]) },
        }
    }
}

/// The first items of a list, each of which comes with where a page would start at it.
pub(crate) fn page<T>(mut items: impl Iterator<Item = (u64, T)>, window: PageRequest) -> Page<T> {
    let taken = items.by_ref().take(window.limit.clamp(1, MAX_PAGE_ITEMS) as usize);
    Page { items: taken.map(|(_, item)| item).collect(), next: items.next().map(|(place, _)| place) }
}

impl Conceptual {
    /// Gives nothing for a password, whose answer is sent once it has been checked.
    pub(crate) fn take_ask(
        &mut self,
        caller: &str,
        ask: RulesRequest,
        from: (NodeId, RequestId),
    ) -> Option<AdminResult> {
        match ask {
            RulesRequest::SignUp(name, password, address, token) => {
                let proof = GuestProof { token: token.clone(), pass: token };
                self.sign_in((name, password, address), Some(proof), from);
            }
            RulesRequest::SignIn(name, password, address) => {
                self.sign_in((name, password, address), None, from)
            }
            ask => {
                let audited = self.privileged(&ask);
                let told = self.answer_ask(caller, ask);
                let did_nothing =
                    |told: &AdminReply| matches!(told, AdminReply::Edited(change) if !change.changed);
                if let Some((subject, action)) =
                    audited.filter(|_| told.as_ref().is_ok_and(|told| !did_nothing(told)))
                {
                    self.audit(caller, &subject, &action);
                }
                return Some(told);
            }
        }
        None
    }

    /// What the audit log is to say of an ask, unless it changes nothing or is noted where it is done.
    fn privileged(&self, ask: &RulesRequest) -> Option<(String, String)> {
        let entity = |id: &EntityId| self.state.borrow().describe_with_id(*id);
        Some(match ask {
            RulesRequest::MakeToken(name, role, _) => {
                (name.clone(), format!("make a token with the role {}", role.name()))
            }
            RulesRequest::RevokeToken(name) => (name.clone(), "revoke the token".to_owned()),
            RulesRequest::MakePass => ("pass".to_owned(), "make a pass for bots or for dee play".to_owned()),
            RulesRequest::Audit(action) => ("cluster".to_owned(), action.clone()),
            RulesRequest::SetFields(id, fields) => (entity(id), format!("set {}", json!(fields))),
            RulesRequest::Spawn(spawn) => (spawn.entity_type.clone(), format!("spawn {}", json!(spawn))),
            RulesRequest::Move(id, spot) => (entity(id), format!("move {}", json!(spot))),
            RulesRequest::Destroy(id) => (entity(id), "destroy".to_owned()),
            RulesRequest::Verb(id, verb, actor, args) => {
                (entity(id), format!("{verb} as {}, {}", entity(actor), json!(args)))
            }
            RulesRequest::Trace(id, true) => (entity(id), "trace".to_owned()),
            RulesRequest::SetCell(cell) => {
                (cell.sheet.clone(), format!("set {}.{} to {}", cell.row, cell.column, cell.value))
            }
            RulesRequest::Edit(edit) if !edit.dry_run => {
                let paths =
                    edit.write.iter().map(|file| &*file.path).chain(edit.delete.iter().map(String::as_str));
                (paths.collect::<Vec<_>>().join(", "), "edit".to_owned())
            }
            _ => return None,
        })
    }

    fn answer_ask(&mut self, caller: &str, ask: RulesRequest) -> AdminResult {
        let state = self.state.clone();
        Ok(match ask {
            RulesRequest::SignUp(..) | RulesRequest::SignIn(..) => {
                unreachable!("a password is answered later")
            }
            RulesRequest::SignOut(token) => {
                self.change(|state| state.sign_out(&token));
                AdminReply::Done
            }
            RulesRequest::Authenticate(token) => AdminReply::Caller(state.borrow().whose(&token)?),
            RulesRequest::MakeToken(name, role, seconds) => {
                AdminReply::Grant(self.make_token(name, role, seconds)?)
            }
            RulesRequest::MakePass => AdminReply::Grant(self.make_pass()),
            RulesRequest::Tokens => AdminReply::Tokens(state.borrow().named_tokens()),
            RulesRequest::RevokeToken(name) => {
                self.change(|state| state.revoke_token(&name).map(|()| AdminReply::Done))?
            }
            RulesRequest::Accounts(search, filter, window) => {
                AdminReply::Accounts(state.borrow().list_accounts(&search, filter, window))
            }
            RulesRequest::Account(name) => AdminReply::Account(state.borrow().known_account(&name)?),
            RulesRequest::Moderate(name, moderation, role) => {
                let caller = Caller { name: caller.to_owned(), role };
                AdminReply::Account(self.change(|state| state.moderate_as(&caller, &name, moderation))?)
            }
            RulesRequest::Records(ledger, filter, window) => {
                AdminReply::Records(state.borrow().list_records(ledger, &filter, window))
            }
            RulesRequest::CloseReport(number, closed) => {
                self.change(|state| state.close_report(caller, number, closed).map(|()| AdminReply::Done))?
            }
            RulesRequest::Audit(_) => AdminReply::Done,

            RulesRequest::Search(search, window) => {
                AdminReply::EntityPage(state.borrow().search(&search, window)?)
            }
            RulesRequest::Entity(id) => AdminReply::Entity(self.detail(id)?),
            RulesRequest::SetFields(id, fields) => AdminReply::Entity(self.set_fields(id, fields)?),
            RulesRequest::Spawn(spawn) => AdminReply::Entity(self.spawn_for_console(spawn)?),
            RulesRequest::Move(id, spot) => {
                self.change_entity(id, "a move from the console", |state| state.move_for_console(id, &spot))?;
                AdminReply::Done
            }
            RulesRequest::Destroy(id) => self.destroy_for_console(id).map(|()| AdminReply::Done)?,
            RulesRequest::Verb(id, verb, actor, args) => {
                self.verb_for_console(id, verb, actor, args).map(|()| AdminReply::Done)?
            }
            RulesRequest::AuditedEval(source) => {
                let (value, printed) = self.eval(&source, Some(caller))?;
                AdminReply::Evaluated(EvalOutput { value: value.to_json(), printed })
            }
            RulesRequest::Trace(id, on) => self.trace(id, on).map(|()| AdminReply::Done)?,
            RulesRequest::Recording(number) => AdminReply::Recording(self.profile.tracer.recording(number)?),
            RulesRequest::Worlds(window) => AdminReply::Worlds(state.borrow().list_worlds(window)),
            RulesRequest::Map(world, area, most) => {
                AdminReply::Map(state.borrow().chart(&world, area, most)?)
            }
            RulesRequest::ExportWorld(world) => {
                AdminReply::Files(vec![state.borrow().export_world(&world, &self.rules)?])
            }

            RulesRequest::Game => AdminReply::Game(GameInfo {
                title: self.rules.content.title.clone(),
                content_version: self.history.version().0,
            }),
            RulesRequest::Classes => AdminReply::Classes(self.describe_classes()),
            RulesRequest::Types => AdminReply::Types(state.borrow().describe_types()),
            RulesRequest::FieldStats(family, field) => {
                AdminReply::FieldStats(state.borrow().spread(&family, &field)?)
            }
            RulesRequest::Sheets => AdminReply::Sheets(self.describe_sheets()),
            RulesRequest::SetCell(cell) => AdminReply::Edited(self.set_cell(&cell, caller)?),
            RulesRequest::Files => AdminReply::Files(self.own_files()),
            RulesRequest::Edit(edit) => AdminReply::Edited(self.edit_files(edit, caller)?),
            RulesRequest::ExportContent => AdminReply::Files(self.export_content()),
            RulesRequest::ErrorDetails => AdminReply::ErrorDetails(self.log.faults_with_locals()),

            RulesRequest::Eval(source) => {
                AdminReply::Value(self.eval(&source, None).map_err(AdminError::failed)?.0)
            }
            RulesRequest::Inspect(name) => AdminReply::Entities(Vec::from_iter(
                self.view(self.named(&name).map_err(AdminError::failed)?),
            )),
            RulesRequest::InspectType(family) => {
                let all = state.borrow().all(&family).map_err(AdminError::failed)?;
                AdminReply::Entities(all.into_iter().filter_map(|id| self.view(id)).collect())
            }
            RulesRequest::Assets => AdminReply::Assets(self.history.asset_hashes()),
            RulesRequest::Reload { files, known, source, mode, dry_run } => {
                let files = self.history.complete(files, known).map_err(AdminError::failed)?;
                let offer = Offer { folder: live::folder(&files), source, author: caller.to_owned() };
                let change = self.reload(offer, mode, dry_run).map_err(AdminError::failed)?;
                if dry_run { AdminReply::Change(change) } else { self.audited(caller, "reload", change) }
            }
            RulesRequest::Pull { source } => AdminReply::Pull(self.history.pull(source, &self.rules.content)),
            RulesRequest::Pulled { source, version } => {
                let noted = self.history.authors.end_pull(&source, version, self.journal.changes());
                noted.ok_or_else(|| AdminError::failed("the rules have no such pull under way"))?;
                AdminReply::Done
            }
            RulesRequest::Rollback { version } => {
                let change = self.roll_back(version, caller.to_owned()).map_err(AdminError::failed)?;
                self.audited(caller, "roll back", change)
            }
            RulesRequest::Tune { field, value } => {
                let change = self.tune(&field, &value, caller.to_owned()).map_err(AdminError::failed)?;
                self.audited(caller, &format!("tune {field} {value}"), change)
            }
            RulesRequest::History { window, diffs } => {
                AdminReply::History(self.history.views(window, diffs).map_err(AdminError::failed)?)
            }
            RulesRequest::Prune { keep } => {
                AdminReply::Pruned(self.prune(keep, caller).map_err(AdminError::failed)?)
            }
            RulesRequest::Logs(after) => AdminReply::Logs(self.log.after(after)),
            RulesRequest::Errors => AdminReply::Errors(self.log.errors()),
            RulesRequest::Profile => AdminReply::Profile(self.profile.costs()),
            RulesRequest::Brains => AdminReply::Brains(self.rules.content.brains.clone()),
            RulesRequest::Keyed(_) => unreachable!("its key has been taken off"),
        })
    }
}
